#include "gpu/top_k/take/take.h"

#include "gpu/top_k/take/params.h"

enum { TAKE_THREADS = 256 };

void top_k_check_lengths(gpu_plan *plan, const top_k_arrays *arrays, uint32_t *status_out) {
    _Static_assert(LANESORT_OK == 0, "zeroing the status says that all is well");
    plan_zero(plan, status_out, sizeof *status_out);
    if (!arrays->lengths && !arrays->offsets) return;
    const top_k_check_params params = {*arrays, status_out};
    plan_launch(plan, KERNEL_top_k_check_lengths, (block_shape){TAKE_THREADS, 0},
                divide_up(arrays->rows, TAKE_THREADS), &params);
}

void top_k_take(gpu_plan *plan, const top_k_arrays *arrays, column keys, column indices) {
    const uint64_t threads = divide_up(arrays->k, TOP_K_TAKEN_PER_THREAD);
    top_k_take_params params = {.arrays = *arrays,
                                .keys = keys,
                                .indices = indices,
                                .row_tiles = divide_up(threads, TAKE_THREADS),
                                .tile_thread_bits = bit_length(min_of(threads, TAKE_THREADS) - 1)};
    plan_launch(plan, KERNEL_top_k_take, (block_shape){TAKE_THREADS, 0},
                divide_up(arrays->rows * params.row_tiles, TAKE_THREADS >> params.tile_thread_bits), &params);
}
