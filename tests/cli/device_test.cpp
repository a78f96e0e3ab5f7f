// The choice that `--device auto` makes, against a library call whose GPU answers as each case says.
#include <string>

#include "support/test.h"

extern "C" {
#include "device.h"
}

struct Scenario {
    lanesort_backend asked;
    lanesort_status gpu_answer;
    uint64_t bytes;
    const char *calls;  // 'g' for the GPU, 'c' for the CPU
    bool succeeds;
};

static constexpr Scenario SCENARIOS[] = {
    {LANESORT_BACKEND_AUTO, LANESORT_OK, GPU_BREAK_EVEN_BYTES - 1, "c", true},
    {LANESORT_BACKEND_AUTO, LANESORT_OK, GPU_BREAK_EVEN_BYTES, "g", true},
    {LANESORT_BACKEND_AUTO, LANESORT_NO_GPU, GPU_BREAK_EVEN_BYTES, "gc", true},
    {LANESORT_BACKEND_AUTO, LANESORT_OUT_OF_MEMORY, GPU_BREAK_EVEN_BYTES, "gc", true},
    {LANESORT_BACKEND_AUTO, LANESORT_DRIVER_TOO_OLD, GPU_BREAK_EVEN_BYTES, "gc", true},
    {LANESORT_BACKEND_AUTO, LANESORT_UNSUPPORTED_GPU, GPU_BREAK_EVEN_BYTES, "gc", true},
    {LANESORT_BACKEND_AUTO, LANESORT_GPU_FAILURE, GPU_BREAK_EVEN_BYTES, "g", false},
    {LANESORT_BACKEND_CPU, LANESORT_OK, GPU_BREAK_EVEN_BYTES, "c", true},
    {LANESORT_BACKEND_CUDA, LANESORT_OK, 1, "g", true},
    {LANESORT_BACKEND_CUDA, LANESORT_OUT_OF_MEMORY, 1, "g", false},
};

static constexpr size_t MEMORY_LIMIT = 12345;
static std::string calls;

static lanesort_status record_call(const void *args, const lanesort_exec *exec) {
    const bool on_gpu = exec->backend == LANESORT_BACKEND_CUDA;
    calls += on_gpu ? 'g' : 'c';
    CHECK(exec->gpu_memory_limit == MEMORY_LIMIT);
    return on_gpu ? static_cast<const Scenario *>(args)->gpu_answer : LANESORT_OK;
}

TEST_CASE("the CPU takes over only unasked, and only after a failure that changed nothing") {
    for (const Scenario &expected : SCENARIOS) {
        CAPTURE(&expected - SCENARIOS);
        calls.clear();
        device chosen = {expected.asked, 0, 0, MEMORY_LIMIT};
        CHECK(device_run(&chosen, expected.bytes, record_call, &expected) == expected.succeeds);
        REQUIRE(calls == expected.calls);
        CHECK(chosen.backend == (calls.back() == 'c' ? LANESORT_BACKEND_CPU : LANESORT_BACKEND_CUDA));
    }
}
