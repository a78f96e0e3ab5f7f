#include "gpu/top_k/clusters/clusters.h"

#include "gpu/top_k/clusters/params.h"
#include "gpu/top_k/groups/groups.h"
#include "gpu/top_k/tiles/tiles.h"

enum {
    VECTOR_SIZE = 16,         // bytes of the smallest group
    RESIDENT_THREADS = 1024,  // that the kernel's registers allow a multiprocessor
    ALWAYS_RANKED = 128,  // so many winners for each block are ranked sooner than another launch sorts them
    SPARE = 64,           // winners or groups beyond k that cost less than another round
};

static kernel_id kernel_for(const top_k_arrays *arrays) {
    return by_key_width(arrays, KERNEL_top_k_clusters_8);
}

// Clusters serve only to fill the card, so all of them must run at once.
static uint64_t cluster_size_for(gpu_plan *plan, const top_k_arrays *arrays, uint64_t length) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t to_fill = plan->queue->limits.multiprocessors * tuning->top_k_blocks / arrays->rows;
    uint64_t size = min_of(min_of(to_fill, tuning->largest_cluster), length / tuning->top_k_min_share);
    while (size > 1 &&
           plan_clusters_at_once(plan, kernel_for(arrays), size) * tuning->top_k_blocks < arrays->rows)
        size--;
    return max_of(size, 1);
}

static uint64_t with_spare(uint64_t k) { return k + k / 2 + SPARE; }

// With groups near the square root of length / k, both selections are equally long.
static uint32_t group_bits_for(const top_k_arrays *arrays, uint64_t length, uint64_t capacity) {
    const uint32_t even = (bit_length(length) - bit_length(arrays->k)) / 2,
                   least = bit_length(VECTOR_SIZE / arrays->order.width) - 1;
    return top_k_group_bits_to_fit((uint32_t)max_of(even, least), length, capacity);
}

static uint64_t keys_in_both_selections(const top_k_arrays *arrays, uint64_t length, uint32_t group_bits) {
    return (length >> group_bits) + (arrays->k << group_bits);
}

// Each warp repeats a block's fixed work, so blocks are small where there are enough of them.
static uint64_t threads_for(const gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters,
                            uint64_t length) {
    const uint64_t multiprocessors = plan->queue->limits.multiprocessors,
                   blocks = arrays->rows * clusters->size;
    const uint64_t keys_a_thread = top_k_thread_keys(arrays->order.width) * clusters->size;
    uint64_t threads = divide_up(length, keys_a_thread);
    if (clusters->group_bits && !arrays->offsets) {
        const uint64_t held = max_of(length >> clusters->group_bits, arrays->k << clusters->group_bits);
        threads = min_of(threads,
                         max_of(divide_up(held, keys_a_thread), multiprocessors * RESIDENT_THREADS / blocks));
    }
    threads = min_of(
        threads, blocks <= multiprocessors ? plan->tuning->top_k_most_threads : plan->tuning->top_k_threads);
    return max_of(round_up(threads, WARP_THREADS), clusters->size * WARP_THREADS);
}

// The row's own blocks read it slowly if they are few, or if its keys lie apart. They also hold few bests, so
// that the groups of a very long row would be too large.
static bool wants_bests_launch(const gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters,
                               uint64_t capacity) {
    const uint64_t length = arrays->length, multiprocessors = plan->queue->limits.multiprocessors;
    if (arrays->offsets) return false;
    if (arrays->in.inner > 1)
        return arrays->rows * length > multiprocessors * plan->tuning->top_k_min_share || length > capacity;
    if (length <= capacity) return false;
    return group_bits_for(arrays, length, capacity) > clusters->group_bits + 1 ||
           (2 * arrays->rows * clusters->size <= multiprocessors &&
            length * arrays->order.width / clusters->size > plan->tuning->top_k_own_read);
}

// Ranking is quadratic, but spares a launch, which matters where the rows are few.
static bool ranking_pays(const gpu_plan *plan, const top_k_arrays *arrays, uint64_t size) {
    const uint64_t share = divide_up(arrays->k, size),
                   waves = divide_up(arrays->rows, plan->queue->limits.multiprocessors);
    return arrays->k <= plan->tuning->top_k_ranked &&
           (share <= ALWAYS_RANKED ||
            waves * arrays->k * (share - ALWAYS_RANKED) <= plan->tuning->top_k_comparisons);
}

cluster_plan top_k_plan_clusters(gpu_plan *plan, const top_k_arrays *arrays, uint64_t shortest,
                                 uint64_t length, uint64_t longest) {
    cluster_plan clusters = {shortest, longest, .size = cluster_size_for(plan, arrays, length),
                             .selected_keys = length};
    if (arrays->k < length && arrays->k <= clusters.size * plan->tuning->top_k_groups) {
        const uint32_t bits = group_bits_for(arrays, length, UINT64_MAX);
        if (keys_in_both_selections(arrays, length, bits) <= length / 2) clusters.group_bits = bits;
    }
    clusters.threads = threads_for(plan, arrays, &clusters, length);
    clusters.can_sort = ranking_pays(plan, arrays, clusters.size);
    if (!clusters.group_bits) return clusters;

    const uint64_t capacity = clusters.size * clusters.threads * top_k_thread_keys(arrays->order.width);
    clusters.has_bests_launch = wants_bests_launch(plan, arrays, &clusters, capacity);
    const uint32_t bits =
        clusters.has_bests_launch ? clusters.group_bits : group_bits_for(arrays, length, capacity);
    clusters.selected_keys = min_of(keys_in_both_selections(arrays, length, bits), length);
    return clusters;
}

static block_shape lay_out(top_k_cluster_params *params, const cluster_plan *clusters) {
    const uint32_t width = params->arrays.order.width;
    block_shape shape = lay_out_top_k_tile(&params->shared.tile, width, clusters->threads);
    for (int i = 0; i < 2; i++) {
        params->shared.histograms[i] =
            shared_take(&shape, (3 * TOP_K_FAN + 1 + ((uint64_t)1 << params->bin_bits)) * sizeof(uint32_t));
    }
    params->shared.notes = shared_take(&shape, TOP_K_NOTES_SIZE);
    params->shared.row = shared_take(&shape, TOP_K_ROW_SIZE);
    // A share is a power of two, except that of a block alone. A thread's keys are completed.
    const uint64_t share = divide_up(params->most_groups + 1, clusters->size);
    const uint64_t groups =
        (clusters->size > 1 ? power_of_two_from(share) : share) + 2 * (uint64_t)ITEMS_PER_THREAD;
    const uint64_t winners = round_up(divide_up(params->most_winners, clusters->size), WARP_THREADS);
    params->shared.groups = shared_take(&shape, groups * sizeof(uint32_t));
    params->shared.rivals =
        shared_take(&shape, round_up(params->most_winners, WARP_THREADS) * max_of(width, 4));
    params->shared.winners = shared_take(&shape, winners * TOP_K_WINNER_SIZE);
    return shape;
}

void top_k_by_clusters(gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters) {
    const uint64_t k = arrays->k, bins = clusters->threads * TOP_K_BINS_PER_THREAD;
    top_k_cluster_params params = {
        .arrays = *arrays,
        .shortest = clusters->shortest,
        .longest = clusters->longest,
        .most_groups = clusters->group_bits ? (uint32_t)with_spare(k) : 0,
        .most_winners = arrays->unsorted
                            ? 0
                            : (uint32_t)max_of(k + k / 16, min_of(k + SPARE * clusters->size,
                                                                  plan->tuning->top_k_spare_winners)),
        .group_bits = clusters->group_bits,
        .reciprocal = (uint32_t)divide_up((uint64_t)1 << 31, clusters->size),
        .bin_bits = (uint32_t)min_of(bit_length(bins) - 1, plan->tuning->top_k_bin_bits),
    };
    if (clusters->has_bests_launch) params.bests = top_k_find_bests(plan, arrays, clusters->group_bits);
    const block_shape shape = lay_out(&params, clusters);
    if (plan->tuning->top_k_chains) plan->chained = true;
    if (clusters->size > 1) {
        plan_launch_clusters(plan, kernel_for(arrays), shape, clusters->size, arrays->rows, &params);
    } else {
        plan_launch(plan, kernel_for(arrays), shape, arrays->rows, &params);
    }
}
