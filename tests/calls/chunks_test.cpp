// Host arrays under a limit on device memory. The suite `chunks` of the sort tests has the variety of inputs.
#include "calls/fixture.h"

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
TEST_CASE("free memory is the default limit") {
    Memory memory(false);
    for (const size_t limit : {size_t{0}, 2 * LIMIT, SIZE_MAX}) {
        CAPTURE(limit);
        const Case spec = long_case(false);
        Trial trial(spec, memory);
        trial.exec.gpu_memory_limit = limit;
        emulator::device.available_memory = LIMIT;
        check_right_answer(trial, memory);
    }
}

// A real device cannot hand out all that it says is free. The largest of these would hold the whole sort.
TEST_CASE("less can be had than is free") {
    Memory memory(false);
    for (size_t allocatable = LIMIT / 2; allocatable < 8 * LIMIT; allocatable += allocatable / 3) {
        CAPTURE(allocatable);
        const Case spec = long_case(false);
        Trial trial(spec, memory);
        emulator::device.available_memory = 2 * allocatable;
        emulator::device.hidden_memory = allocatable;
        check_right_answer(trial, memory);
    }
}

TEST_CASE("interrupted") {
    Memory memory(false);
    Case spec = long_case(false);
    spec.keys_out = Output::separate;
    spec.cpu_threads = 1;
    Trial trial(spec, memory);
    int questions = 0;
    trial.exec.gpu_memory_limit = LIMIT;
    trial.exec.interrupted = [](void *count) { return ++*static_cast<int *>(count) == 20; };
    trial.exec.interrupt_context = &questions;
    memory.upload();
    REQUIRE(trial.call() == LANESORT_INTERRUPTED);
    memory.download();
    CHECK(questions == 20);
    // The inputs are intact if they still give the answer.
    REQUIRE(lanesort_sort(&trial.args, &trial.exec) == LANESORT_OK);
    memory.download();
    CHECK(trial.check() == "");
}

TEST_CASE("a sort in place is not interrupted") {
    Memory memory(false);
    Case spec = long_case(false);
    spec.keys_out = Output::in_place;
    Trial trial(spec, memory);
    trial.exec.gpu_memory_limit = LIMIT;
    trial.exec.interrupted = [](void *) { return true; };
    check_right_answer(trial, memory);
}

TEST_CASE("limit bounds the allocation") {
    Memory memory(false);
    const Case spec = long_case(false);
    Trial trial(spec, memory);
    trial.exec.gpu_memory_limit = LIMIT;
    check_right_answer(trial, memory);
    const size_t largest = emulator::device.largest_allocation;
    CHECK(largest <= LIMIT);
    CHECK(largest > LIMIT / 4 * 3);
}

// Only long pieces bypass the cache. Falling keys put most runs where merges would overwrite them.
TEST_CASE("long pieces") {
    Memory memory(false);
    for (const char *pattern : {"uniform", "reversed"}) {
        INFO(std::string(pattern));
        Case spec = long_case(false, 300'001);
        tuning_force(&TUNING_227K);
        spec.pattern = &pattern_named(pattern);
        spec.ordering.type = &key_type(LANESORT_INT16);
        spec.keys_out = Output::separate;
        spec.keys_shift = spec.keys_out_shift = 1;
        spec.payloads.clear();
        spec.memory_percent = 60;
        Trial trial(spec, memory);
        check_right_answer(trial, memory);
    }
}

TEST_CASE("workspace must match the query") {
    Memory memory(false);
    Case spec = long_case(true);
    spec.memory_percent = 30;
    Trial trial(spec, memory);
    CHECK(trial.exec.workspace_size == trial.exec.gpu_memory_limit);
    trial.exec.workspace_size--;
    check_refused(trial, memory, LANESORT_WORKSPACE_TOO_SMALL, "workspace");
}

TEST_CASE("too small a limit is refused") {
    Memory memory(false);
    const Case spec = long_case(false, 200'000);
    for (const size_t limit : {1u, 100u, 8000u}) {
        CAPTURE(limit);
        Trial trial(spec, memory);
        trial.exec.gpu_memory_limit = limit;
        check_refused(trial, memory, LANESORT_OUT_OF_MEMORY, "gpu_memory_limit");
    }
}

}  // namespace
