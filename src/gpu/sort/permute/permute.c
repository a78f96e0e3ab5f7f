#include "gpu/sort/permute/permute.h"

#include "gpu/sort/permute/params.h"

enum { PERMUTE_THREADS = 256, MAX_WORD = 16 };

uint32_t payload_word(const sort_payload *payload) {
    const uintptr_t bits = (uintptr_t)payload->in | (uintptr_t)payload->out | payload->width | MAX_WORD;
    return (uint32_t)(bits & (~bits + 1));
}

// A gather cannot work in place, so such a payload goes through the workspace and is copied back.
void permute_payload(gpu_plan *plan, const sort_job *job, column indices, const sort_payload *payload) {
    const uint32_t word = payload_word(payload);
    const uint64_t words = payload->width / word, row_words = job->length * job->inner * words;
    const column output = column_of(payload->out, job->out_stride * words, word);
    const block_shape block = {PERMUTE_THREADS, 0};
    const uint64_t tiles = divide_up(job->rows * row_words, PERMUTE_THREADS);
    permute_params params = {column_of(payload->in, job->in_stride * words, word),
                             output,
                             indices,
                             job->rows,
                             job->length,
                             job->inner,
                             words};
    if (payload->in == payload->out) {
        params.target = column_of(arena_take(plan->workspace, job->rows * row_words * word), row_words, word);
        plan_launch(plan, KERNEL_permute, block, tiles, &params);
        params.source = params.target;
        params.target = output;
        params.indices = (column){0};
    }
    plan_launch(plan, KERNEL_permute, block, tiles, &params);
}
