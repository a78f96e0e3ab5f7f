// How many launches and allocations a sort takes.
#include <utility>

#include "calls/fixture.h"

extern "C" {
#include "gpu/runtime/step_list.h"
}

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

// Lends a trial's own workspace through `allocate`.
struct Lender {
    explicit Lender(lanesort_exec &exec) : workspace(std::exchange(exec.workspace, nullptr)) {
        exec.workspace_size = 0;
        exec.allocate_context = this;
        exec.allocate = [](void *context, size_t size) {
            Lender &self = *static_cast<Lender *>(context);
            self.requests.push_back(size);
            return self.workspace;
        };
    }

    void *workspace;
    std::vector<size_t> requests;
};

TEST_CASE("allocate is asked once, for what the query says") {
    tuning_force(&TUNING_TINY);
    Memory memory(false);
    for (const Path path : PATHS)
        for (const size_t limit : {size_t{0}, size_t{40'000}}) {
            Case spec = plain_case(path, 3000);
            if (limit && path != Path::staged) continue;
            INFO(describe(spec), ", limit ", limit);
            Trial trial(spec, memory);
            trial.exec.gpu_memory_limit = limit;
            const std::vector<size_t> wanted = {limit ? limit : trial.exec.workspace_size};
            Lender lender(trial.exec);
            emulator::device = {};
            check_right_answer(trial, memory);
            CHECK(lender.requests == wanted);
            CHECK(emulator::device.allocations == 0);
        }
}

TEST_CASE("allocate has no memory") {
    tuning_force(&TUNING_TINY);
    Memory memory(false);
    for (const Path path : PATHS) {
        const Case spec = plain_case(path, 3000);
        Trial trial(spec, memory);
        Lender lender(trial.exec);
        lender.workspace = nullptr;
        check_refused(trial, memory, LANESORT_OUT_OF_MEMORY, "allocate");
    }
}

TEST_CASE("allocate is not asked for nothing") {
    tuning_force(nullptr);
    Memory memory(false);
    Case spec = plain_case(Path::device, 300);
    spec.payloads.clear();
    Trial trial(spec, memory);
    Lender lender(trial.exec);
    check_right_answer(trial, memory);
    CHECK(lender.requests.empty());
}

TEST_CASE("a plan of more steps than a list holds") {
    tuning_force(&TUNING_TINY);
    Memory memory(false);
    Case spec = plain_case(Path::device, 100);
    spec.payloads.assign(MOST_STEPS, {4, Output::separate});
    Trial trial(spec, memory);
    CHECK(check_right_answer(trial, memory) > MOST_STEPS);
}

}  // namespace
