#include "gpu/unique/short/short.h"

#include "gpu/unique/short/params.h"

// The one block also writes the padding, so there must be little of that.
bool is_short_array(const gpu_plan *plan, const unique_job *job) {
    const uint64_t limit = plan->tuning->short_array;
    return is_dense_array(&job->rows) && job->rows.count <= limit &&
           (!job->out.padded || job->out.capacity <= 4 * limit);
}

void group_short_array(gpu_plan *plan, const unique_job *job) {
    const uint64_t bits_size = job->rows.first.order.width == 8 ? 8 : 4;
    const uint64_t threads = power_of_two_from(max_of(job->rows.count, WARP_THREADS));
    const block_shape block = {(uint32_t)threads, (uint32_t)(sizeof(short_array_shared) +
                                                             threads * 2 * (bits_size + sizeof(uint32_t)))};
    plan_launch(plan, bits_size == 8 ? KERNEL_group_short_array_64 : KERNEL_group_short_array_32, block, 1,
                job);
}
