#include "gpu/top_k/parts/parts.h"

#include "gpu/top_k/parts/params.h"
#include "gpu/top_k/tiles/tiles.h"

enum { BLOCKS_PER_MULTIPROCESSOR = 2 };

void top_k_by_parts(gpu_plan *plan, const top_k_arrays *arrays) {
    const uint32_t width = arrays->order.width;
    const uint64_t threads = plan->tuning->top_k_threads, bins = threads * TOP_K_PART_BINS;
    const uint64_t to_fill =
        (uint64_t)plan->queue->limits.multiprocessors * BLOCKS_PER_MULTIPROCESSOR / arrays->rows;
    const uint64_t tiles = divide_up(arrays->length, threads * top_k_thread_keys(width));
    top_k_part_params params = {
        .arrays = *arrays,
        .parts = (uint32_t)max_of(min_of(to_fill, tiles), divide_up(arrays->length, TOP_K_LONGEST_SHARE)),
        .rounds = (uint32_t)divide_up(8 * (uint64_t)width, bit_length(bins) - 1),
    };
    params.starts = PLAN_TAKE(plan, uint32_t, arrays->rows * params.parts * (bins + 1));
    const uint64_t warps = divide_up(arrays->length, (uint64_t)WARP_THREADS * top_k_thread_keys(width));
    if (!arrays->offsets)
        params.leasts = arena_take(plan->workspace, arrays->rows * warps * max_of(width, sizeof(uint32_t)));
    params.totals = plan_take_zeroed(plan, arrays->rows * params.rounds * bins * sizeof(counter64));
    block_shape shape = lay_out_top_k_tile(&params.shared.tile, width, threads, 0);
    params.shared.bins = shared_take(&shape, (bins + 1) * sizeof(uint32_t));
    params.shared.notes = shared_take(&shape, TOP_K_PART_NOTES_SIZE);
    for (; params.round <= params.rounds; params.round++) {
        plan_launch_each(plan, by_key_width(arrays, KERNEL_top_k_parts_8), shape, arrays->rows * params.parts,
                         &params);
    }
}
