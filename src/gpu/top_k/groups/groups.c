#include "gpu/top_k/groups/groups.h"

#include "gpu/top_k/tiles/tiles.h"

enum { GROUP_THREADS = 256, VECTOR_SIZE = 16 };

top_k_bests top_k_find_bests(gpu_plan *plan, const top_k_arrays *arrays, uint32_t group_bits) {
    const uint32_t width = arrays->order.width;
    const uint64_t groups = divide_up(arrays->length, (uint64_t)1 << group_bits),
                   stride = round_up(groups, arrays->in.inner == 1 ? TOP_K_GROUP_UNIT : VECTOR_SIZE);
    top_k_group_params params = {
        .arrays = *arrays,
        .bests = {arena_take(plan->workspace, arrays->rows * stride * width), stride, group_bits},
        .parts = groups,
    };
    uint64_t blocks = divide_up(arrays->rows * groups, GROUP_THREADS);
    if (arrays->in.inner == 1) {
        // A part is what a block has in flight at once, or a group for each such load.
        const uint64_t groups_a_load = max_of(WARP_THREADS * VECTOR_SIZE / width >> group_bits, 1);
        params.part_groups = (uint32_t)(GROUP_THREADS / WARP_THREADS * TOP_K_GROUP_LOADS * groups_a_load);
        params.parts = divide_up(groups, params.part_groups);
        blocks = arrays->rows * params.parts;
    }
    plan_launch(plan, by_key_width(arrays, KERNEL_top_k_groups_8), (block_shape){GROUP_THREADS, 0}, blocks,
                &params);
    return params.bests;
}
