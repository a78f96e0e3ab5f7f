#include "gpu/kth/threads/threads.h"

#include "gpu/kth/threads/params.h"

enum {
    BLOCK_ROWS = 128,
    MOST_OUTPUTS = 8,  // of a row; each takes two scans of it, and a scattered store
};

static uint64_t register_width(const kth_job *job) { return max_of(job->order.width, 4); }

bool threads_suit(const kth_job *job) {
    return job->in.length && job->in.length * register_width(job) <= THREAD_ROW_SIZE &&
           job->out.length <= MOST_OUTPUTS;
}

void kth_by_threads(gpu_plan *plan, const kth_rows *rows) {
    const kth_job *job = &rows->job;
    block_shape shape = {BLOCK_ROWS, 0};
    shared_take(&shape, register_width(job) * BLOCK_ROWS * staged_row_length((uint32_t)job->in.length));
    plan_launch(plan, job->order.width == 8 ? KERNEL_kth_threads_64 : KERNEL_kth_threads_32, shape,
                divide_up(kth_row_count(job), BLOCK_ROWS), rows);
}
