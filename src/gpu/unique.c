#include "gpu/unique.h"

#include "error.h"
#include "gpu/lexsort.h"

lanesort_status device_unique(const unique_job *job, gpu_queue *queue, arena *workspace) {
    (void)job, (void)queue, (void)workspace;
    return fail(LANESORT_NO_GPU, "lanesort_unique has no GPU kernels yet");
}

lanesort_status device_lexsort(const lexsort_job *job, gpu_queue *queue, arena *workspace) {
    (void)job, (void)queue, (void)workspace;
    return fail(LANESORT_NO_GPU, "lanesort_lexsort has no GPU kernels yet");
}
