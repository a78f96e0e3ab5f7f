// How many launches and allocations a sort takes.
#include "calls/fixture.h"

namespace {

TEST_CASE("short arrays take one launch") {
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
                INFO(describe(spec));
                CHECK(check_right_answer(trial, memory) == 1);
                CHECK(emulator::device.allocations == 0);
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

TEST_CASE("a given workspace spares the allocation") {
    tuning_force(&TUNING_TINY);
    Memory memory(false);
    for (const Case &spec : long_cases()) {
        Trial trial(spec, memory);
        emulator::device = {};
        INFO(describe(spec));
        check_right_answer(trial, memory);
        CHECK(emulator::device.allocations == 0);
    }
}

}  // namespace
