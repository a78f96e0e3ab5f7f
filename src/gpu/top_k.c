#include "gpu/top_k.h"

#include "error.h"

lanesort_status device_top_k(const top_k_job *job, gpu_queue *queue, arena *workspace) {
    (void)job, (void)queue, (void)workspace;
    return fail(LANESORT_UNSUPPORTED_GPU, "this build holds no top-k kernels");
}
