#include "api/exec.h"

#include "api/sized_struct.h"
#include "core/error.h"

lanesort_status read_exec(lanesort_exec *exec, const lanesort_exec *given) {
    if (!given) {
        *exec = (lanesort_exec)LANESORT_EXEC(.backend = LANESORT_BACKEND_CPU);
        return LANESORT_OK;
    }
    RETURN_IF_FAILED(
        read_sized_struct(exec, sizeof *exec, SIZE_THROUGH(lanesort_exec, gpu_memory_limit), given, "exec"));
    if ((unsigned)exec->backend > LANESORT_BACKEND_CUDA) {
        return fail(LANESORT_INVALID_ARGUMENT, "backend is %d, which names no back end", (int)exec->backend);
    }
    if ((unsigned)exec->memory > LANESORT_MEMORY_DEVICE) {
        return fail(LANESORT_INVALID_ARGUMENT, "memory is %d, neither host nor device", (int)exec->memory);
    }
    if (exec->gpu < 0) {
        return fail(LANESORT_INVALID_ARGUMENT, "gpu is %d, but ordinals start at 0", exec->gpu);
    }

    const bool on_device = exec->memory == LANESORT_MEMORY_DEVICE;
    if (on_device && exec->backend == LANESORT_BACKEND_CPU) {
        return fail(LANESORT_INVALID_ARGUMENT, "backend is the CPU, which cannot reach device memory");
    }
    if (exec->backend == LANESORT_BACKEND_AUTO) {
        exec->backend = on_device ? LANESORT_BACKEND_CUDA : LANESORT_BACKEND_CPU;
    }
    return LANESORT_OK;
}
