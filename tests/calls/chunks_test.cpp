// Host arrays under a limit on device memory. The suite `chunks` of the sort tests has the variety of inputs.
#include "calls/fixture.h"
#include "emulator/emulator.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

namespace {

constexpr size_t LIMIT = 40'000;

// Each test starts with the tiny row and a fresh device.
Case long_case(bool own_workspace, uint64_t length = 3000) {
    tuning_force(&TUNING_TINY);
    emulator::device = {};
    Case spec = plain_case(Path::staged, length);
    spec.keys_out = Output::in_place;
    spec.cpu_threads = 3;
    spec.own_workspace = own_workspace;
    return spec;
}

// The emulator refuses a larger allocation, so success shows that the call kept within it.
void free_memory_is_the_default_limit() {
    Memory memory(false);
    for (const size_t limit : {size_t{0}, 2 * LIMIT, SIZE_MAX}) {
        const Case spec = long_case(false);
        Trial trial(spec, memory);
        trial.exec.gpu_memory_limit = limit;
        emulator::device.available_memory = LIMIT;
        expect_status(sort_and_download(trial), LANESORT_OK, describe(spec));
        expect_no_problem(trial.check_sorted(), describe(spec));
    }
}

// A real device cannot hand out all that it says is free. The largest of these would hold the whole sort.
void less_can_be_had_than_is_free() {
    Memory memory(false);
    for (size_t allocatable = LIMIT / 2; allocatable < 8 * LIMIT; allocatable += allocatable / 3) {
        const Case spec = long_case(false);
        Trial trial(spec, memory);
        emulator::device.available_memory = 2 * allocatable;
        emulator::device.hidden_memory = allocatable;
        expect_status(sort_and_download(trial), LANESORT_OK, describe(spec));
        expect_no_problem(trial.check_sorted(), describe(spec));
    }
}

void interrupted() {
    Memory memory(false);
    Case spec = long_case(false);
    spec.keys_out = Output::separate;
    spec.cpu_threads = 1;
    Trial trial(spec, memory);
    int questions = 0;
    trial.exec.gpu_memory_limit = LIMIT;
    trial.exec.interrupted = [](void *count) { return ++*static_cast<int *>(count) == 20; };
    trial.exec.interrupt_context = &questions;
    expect_status(sort_and_download(trial), LANESORT_INTERRUPTED, describe(spec));
    expect(questions == 20, "the call asked again");
    // The inputs are intact if they still give the answer.
    expect_status(lanesort_sort(&trial.args, &trial.exec), LANESORT_OK, describe(spec));
    trial.download();
    expect_no_problem(trial.check_sorted(), describe(spec));
}

void limit_bounds_the_allocation() {
    Memory memory(false);
    const Case spec = long_case(false);
    Trial trial(spec, memory);
    trial.exec.gpu_memory_limit = LIMIT;
    expect_status(sort_and_download(trial), LANESORT_OK, describe(spec));
    expect_no_problem(trial.check_sorted(), describe(spec));
    const size_t largest = emulator::device.largest_allocation;
    expect(largest <= LIMIT && largest > LIMIT / 4 * 3, "it allocated " + std::to_string(largest) + " bytes");
}

// Only long pieces bypass the cache. Falling keys put most runs where merges would overwrite them.
void long_pieces() {
    Memory memory(false);
    for (const char *pattern : {"uniform", "reversed"}) {
        Case spec = long_case(false, 300'001);
        tuning_force(&TUNING_HOPPER);
        spec.pattern = &pattern_named(pattern);
        spec.ordering.type = &key_type(LANESORT_INT16);
        spec.keys_out = Output::separate;
        spec.keys_shift = spec.keys_out_shift = 1;
        spec.payloads.clear();
        spec.memory_percent = 60;
        Trial trial(spec, memory);
        expect_status(sort_and_download(trial), LANESORT_OK, describe(spec));
        expect_no_problem(trial.check_sorted(), describe(spec));
    }
}

void workspace_must_match_the_query() {
    Memory memory(false);
    Case spec = long_case(true);
    spec.memory_percent = 30;
    Trial trial(spec, memory);
    expect(trial.exec.workspace_size == trial.exec.gpu_memory_limit, "the query does not give the limit");
    trial.exec.workspace_size--;
    expect_status(sort_and_download(trial), LANESORT_WORKSPACE_TOO_SMALL, describe(spec));
    expect_no_problem(trial.check_unchanged(), describe(spec));
}

void too_small_a_limit_is_refused() {
    Memory memory(false);
    const Case spec = long_case(false, 200'000);
    for (const size_t limit : {1u, 100u, 8000u}) {
        Trial trial(spec, memory);
        trial.exec.gpu_memory_limit = limit;
        expect_status(sort_and_download(trial), LANESORT_OUT_OF_MEMORY, describe(spec));
        expect(std::strstr(lanesort_last_error(), "gpu_memory_limit"), lanesort_last_error());
        expect_no_problem(trial.check_unchanged(), describe(spec));
    }
}

}  // namespace

int main(int count, char **words) {
    const std::vector<Test> tests = {
        {"free_memory_is_the_default_limit", free_memory_is_the_default_limit},
        {"less_can_be_had_than_is_free", less_can_be_had_than_is_free},
        {"interrupted", interrupted},
        {"limit_bounds_the_allocation", limit_bounds_the_allocation},
        {"long_pieces", long_pieces},
        {"workspace_must_match_the_query", workspace_must_match_the_query},
        {"too_small_a_limit_is_refused", too_small_a_limit_is_refused},
    };
    return run_tests(tests, count, words, 120);
}
