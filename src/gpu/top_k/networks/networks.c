#include "gpu/top_k/networks/networks.h"

#include "gpu/top_k/networks/params.h"
#include "gpu/top_k/tiles/tiles.h"

enum {
    NETWORK_THREADS = 128,
    MIN_ROW_THREADS = 4,  // with fewer, a load would waste most of each 32-byte sector
};

// Each thread more on a row adds a merge at the end, so a row gets few threads unless the device would be
// idle.
void top_k_by_networks(gpu_plan *plan, const top_k_arrays *arrays) {
    const uint64_t run_threads = power_of_two_from(divide_up(arrays->k, TOP_K_NETWORK_ENTRIES));
    const uint64_t to_fill =
        divide_up(plan->queue->limits.multiprocessors * plan->tuning->top_k_network_fill, arrays->rows);
    const uint64_t useful =
        min_of(divide_up(top_k_usual_length(arrays), TOP_K_NETWORK_ENTRIES), WARP_THREADS);
    const uint64_t wanted = max_of(to_fill, arrays->in.inner == 1 ? MIN_ROW_THREADS : 1);
    const top_k_network_params params = {*arrays, bit_length(max_of(min_of(wanted, useful), run_threads) - 1),
                                         (uint32_t)run_threads, plan->tuning->top_k_network_length};
    const block_shape shape = {NETWORK_THREADS, NETWORK_THREADS * TOP_K_NETWORK_ENTRIES * sizeof(uint32_t)};
    plan_launch(plan, arrays->order.width == 8 ? KERNEL_top_k_networks_64 : KERNEL_top_k_networks_32, shape,
                divide_up(arrays->rows, NETWORK_THREADS >> params.row_thread_bits), &params);
}
