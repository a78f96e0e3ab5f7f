// How many launches and allocations a sort takes.
#include "calls/fixture.h"
#include "emulator/emulator.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

namespace {

void short_arrays_take_one_launch() {
    tuning_force(nullptr);
    Memory memory(false);
    for (const KeyType &type : KEY_TYPES)
        for (const uint64_t length : {2u, 300u, 8192u})
            for (const int outputs : {0, 1, 2}) {
                Case spec = plain_case(Path::device, length);
                spec.ordering.type = &type;
                spec.own_workspace = false;
                spec.indices = outputs == 1;
                spec.payloads.assign(outputs == 2, {8, Output::separate});
                Trial trial(spec, memory);
                emulator::device = {};
                expect_status(sort_and_download(trial), LANESORT_OK, describe(spec));
                expect_no_problem(trial.check_sorted(), describe(spec));
                expect(emulator::device.launches == 1 && emulator::device.allocations == 0,
                       describe(spec) + ": " + std::to_string(emulator::device.launches) + " launches and " +
                           std::to_string(emulator::device.allocations) + " allocations");
            }
}

// Calls that sort in place, in many launches.
std::vector<Case> long_cases() {
    std::vector<Case> cases;
    for (const Path path : {Path::device, Path::staged})
        for (const lanesort_layout layout :
             {LANESORT_LAYOUT_ARRAY, LANESORT_LAYOUT_AXIS, LANESORT_LAYOUT_SEGMENTS}) {
            Case spec = plain_case(path, 3000);
            spec.keys_out = spec.payloads[0].output = Output::in_place;
            spec.layout = layout;
            if (layout == LANESORT_LAYOUT_AXIS) spec.inner = 2;
            spec.segments.lengths = Lengths::one;
            spec.segments.count = 1;
            spec.segments.with_status = true;
            cases.push_back(spec);
        }
    return cases;
}

void given_workspace_spares_allocation() {
    tuning_force(&TUNING_TINY);
    Memory memory(false);
    for (const Case &spec : long_cases()) {
        Trial trial(spec, memory);
        emulator::device = {};
        expect_status(sort_and_download(trial), LANESORT_OK, describe(spec));
        expect(emulator::device.allocations == 0, describe(spec) + ": the call allocated");
    }
}

}  // namespace

int main(int count, char **words) {
    const std::vector<Test> tests = {
        {"short_arrays_take_one_launch", short_arrays_take_one_launch},
        {"given_workspace_spares_allocation", given_workspace_spares_allocation},
    };
    return run_tests(tests, count, words, 300);
}
