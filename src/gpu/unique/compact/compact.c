#include "gpu/unique/compact/compact.h"

#include "gpu/marks/grids.h"

// Narrow keys cost little to read twice, and padding needs the count first.
bool compacting_suits(const gpu_plan *plan, const unique_job *job) {
    const group_outputs *out = &job->out;
    if (!out->keys || out->counts || out->first_indices || out->offsets || out->inverse || out->indices ||
        out->padded)
        return false;
    // L2 holds twice as many keys of four bytes as of eight.
    const uint32_t width = job->rows.first.order.width;
    return width >= 4 && job->rows.count >= plan->tuning->compact_min * (8 / width) &&
           job->rows.count < INT32_MAX;
}

compact_params choose_compacting(gpu_plan *plan, const unique_job *job, const mark_keys_params *source) {
    const uint64_t tile_size = plan->tuning->compact_threads * COMPACT_STEPS * OWN_KEYS_SIZE;
    const uint64_t tiles = divide_up(job->rows.count * source->order.width, tile_size);
    compact_params params = {.source = *source,
                             .target = job->out.keys,
                             .capacity = job->out.capacity,
                             .count = job->out.count,
                             .tiles = (uint32_t)tiles,
                             .buffer_size = (uint32_t)(tile_size + tile_size / COMPACT_GAP)};
    params.state = PLAN_TAKE(plan, compact_state, 1);
    params.sums = PLAN_TAKE(plan, tile_sum, tiles);
    const block_shape block = group_block(plan, sizeof(compact_shared));
    plan_launch(plan, KERNEL_choose_compacting, block, divide_up(tiles, block.threads), &params);
    return params;
}

void compact_keys(gpu_plan *plan, const compact_params *params) {
    const block_shape block = {(uint32_t)plan->tuning->compact_threads,
                               (uint32_t)sizeof(compact_shared) + COMPACT_BUFFERS * params->buffer_size};
    plan_launch_resident(plan,
                         params->source.order.width == 8 ? KERNEL_compact_keys_64 : KERNEL_compact_keys_32,
                         block, params->tiles, params);
}
