#include "gpu/top_k/clusters/clusters.h"

#include "gpu/top_k/groups/groups.h"
#include "gpu/top_k/tiles/tiles.h"

enum {
    VECTOR_SIZE = 16,         // bytes of the smallest group
    RESIDENT_THREADS = 1024,  // that the kernel's registers allow a multiprocessor
    RANKED_SHARE = 4,  // the winners of a shorter row than this many times k lie too far apart for even bins
    MOST_ALONE = 256,  // the largest k whose groups one block may take for its whole cluster
    MOST_SPARE = 256,  // winners or groups, beyond half of k, that cost less than another round
};

static kernel_id kernel_for(const top_k_arrays *arrays) {
    return by_key_width(arrays, KERNEL_top_k_clusters_8);
}

// Clusters serve only to fill the card, so all of them must run at once.
static uint64_t cluster_size_for(gpu_plan *plan, const top_k_arrays *arrays, uint64_t rows, uint64_t length) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t to_fill = plan->queue->limits.multiprocessors / rows;
    uint64_t size = min_of(min_of(to_fill, tuning->largest_cluster), length / tuning->top_k_min_share);
    while (size > 1 && plan_clusters_at_once(plan, kernel_for(arrays), size) < rows) size--;
    return max_of(size, 1);
}

// With groups near the square root of length / k, both selections are equally long.
static uint32_t group_bits_for(const top_k_arrays *arrays, uint64_t length, uint64_t capacity) {
    const uint32_t even = (bit_length(length) - bit_length(arrays->k)) / 2,
                   least = bit_length(VECTOR_SIZE / arrays->order.width) - 1;
    return top_k_group_bits_to_fit((uint32_t)max_of(even, least), length, capacity);
}

static uint64_t keys_in_both_selections(const top_k_arrays *arrays, uint64_t length, uint32_t group_bits) {
    return (length >> group_bits) + (arrays->k << group_bits);
}

static uint64_t entry_size(const top_k_arrays *arrays) { return arrays->order.width == 8 ? 16 : 8; }

// Each warp repeats a block's fixed work, so blocks are small where there are enough of them.
static uint64_t threads_for(const gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters,
                            uint64_t length) {
    const uint64_t multiprocessors = plan->queue->limits.multiprocessors,
                   blocks = clusters->rows * clusters->size;
    const uint64_t keys_a_thread = top_k_thread_keys(arrays->order.width) * clusters->size;
    uint64_t threads = divide_up(length, keys_a_thread);
    if (clusters->group_bits && !arrays->offsets) {
        const uint64_t held = max_of(length >> clusters->group_bits, arrays->k << clusters->group_bits);
        const uint64_t to_read = clusters->has_bests_launch ? 0 : multiprocessors * RESIDENT_THREADS / blocks;
        threads = min_of(threads, max_of(divide_up(held + held / 2, keys_a_thread), to_read));
    }
    threads = min_of(
        threads, blocks <= multiprocessors ? plan->tuning->top_k_most_threads : plan->tuning->top_k_threads);
    if (clusters->can_sort && !arrays->unsorted)
        threads = max_of(threads, divide_up(arrays->k * entry_size(arrays), TOP_K_RANKED_SIZE));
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

cluster_plan top_k_plan_clusters(gpu_plan *plan, const top_k_arrays *arrays, uint64_t rows, uint64_t length) {
    cluster_plan clusters = {.lengths.longest = UINT64_MAX,
                             .rows = rows,
                             .size = cluster_size_for(plan, arrays, rows, length),
                             .selected_keys = length};
    if (arrays->k < length && arrays->k <= clusters.size * plan->tuning->top_k_groups) {
        const uint32_t bits = group_bits_for(arrays, length, UINT64_MAX);
        if (keys_in_both_selections(arrays, length, bits) <= length / 4 * 3) clusters.group_bits = bits;
    }
    // An entry's position has 32 bits, which must also hold those of the padding.
    clusters.can_sort = arrays->k * entry_size(arrays) <= plan->tuning->top_k_ranked_size &&
                        arrays->length <= INT32_MAX &&
                        (arrays->k <= MOST_SPARE || arrays->k <= length / RANKED_SHARE);
    clusters.threads = threads_for(plan, arrays, &clusters, length);
    if (!clusters.group_bits) return clusters;

    const uint64_t capacity = clusters.size * clusters.threads * top_k_thread_keys(arrays->order.width);
    clusters.has_bests_launch = wants_bests_launch(plan, arrays, &clusters, capacity);
    if (clusters.has_bests_launch) clusters.threads = threads_for(plan, arrays, &clusters, length);
    const uint32_t bits =
        clusters.has_bests_launch ? clusters.group_bits : group_bits_for(arrays, length, capacity);
    clusters.selected_keys = min_of(keys_in_both_selections(arrays, length, bits), length);
    return clusters;
}

static block_shape lay_out(top_k_cluster_params *params, const cluster_plan *clusters) {
    const uint32_t width = params->arrays.order.width;
    const uint64_t bins_size = (((uint64_t)1 << params->bin_bits) + 1) * sizeof(uint32_t);
    const uint64_t winners_size =
        round_up(params->most_winners * entry_size(&params->arrays), WARP_THREADS * TOP_K_RANKED_SIZE);
    block_shape shape = lay_out_top_k_tile(&params->shared.tile, width, clusters->threads, winners_size);
    params->shared.counts = shared_take(&shape, bins_size);
    for (int i = 0; i < 2; i++) params->shared.ends[i] = shared_take(&shape, TOP_K_ENDS_SIZE + bins_size);
    params->shared.sums = shared_take(&shape, TOP_K_SUMS_SIZE);
    params->shared.row = shared_take(&shape, TOP_K_ROW_SIZE);
    // A share is a power of two, except that of a block alone. A thread's keys are completed.
    const uint64_t sharers = params->may_end_alone ? 1 : clusters->size,
                   share = divide_up(params->most_groups + 1, sharers);
    const uint64_t groups =
        (clusters->size > 1 ? power_of_two_from(share) : share) + 2 * (uint64_t)ITEMS_PER_THREAD;
    params->shared.groups = shared_take(&shape, groups * sizeof(uint32_t));
    params->shared.winners = shared_take(&shape, winners_size);
    return shape;
}

// Where a block has one row, more groups only fill a tile that it reads anyway.
static uint64_t most_groups(const gpu_plan *plan, const top_k_cluster_params *params, uint64_t with_spare) {
    if (!params->group_bits) return 0;
    const uint64_t k = params->arrays.k, most = params->arrays.rows <= plan->queue->limits.multiprocessors
                                                    ? 4 * k + MOST_SPARE
                                                    : with_spare;
    return max_of(min_of(most, params->capacity >> params->group_bits), k);
}

void top_k_by_clusters(gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters) {
    const uint64_t bins = clusters->threads * TOP_K_BINS_PER_THREAD,
                   threads = clusters->size * clusters->threads;
    const uint32_t with_spare = (uint32_t)(arrays->k + arrays->k / 2 + min_of(threads / 2, MOST_SPARE));
    const uint64_t ranked_size =
        min_of(clusters->threads * TOP_K_RANKED_SIZE, plan->tuning->top_k_ranked_size);
    top_k_cluster_params params = {
        .arrays = *arrays,
        .size = (uint32_t)clusters->size,
        .reciprocal = (uint32_t)divide_up((uint64_t)1 << 31, clusters->size),
        .capacity = (uint32_t)threads * top_k_thread_keys(arrays->order.width),
        .group_bits = clusters->group_bits,
        .bin_bits = (uint32_t)min_of(bit_length(bins) - 1, plan->tuning->top_k_bin_bits),

        .most_winners = arrays->unsorted ? 0 : (uint32_t)min_of(with_spare, ranked_size / entry_size(arrays)),
        .may_end_alone = clusters->size > 1 && clusters->group_bits && arrays->k <= MOST_ALONE,

        .lengths = clusters->lengths,
        .tasks = clusters->lengths.are_giants ? (arrays->length >> clusters->lengths.giant_bits) + 1
                                              : arrays->rows,
    };
    // Large blocks start and describe their rows while the previous kernel ends. Small ones would bunch up
    // where multiprocessors come free first.
    if (clusters->has_bests_launch || clusters->threads >= plan->tuning->top_k_threads) plan->chained = true;
    if (clusters->has_bests_launch) params.bests = top_k_find_bests(plan, arrays, clusters->group_bits);
    params.most_groups = (uint32_t)most_groups(plan, &params, with_spare);
    params.full_row = top_k_plan_row(&params, arrays->length);

    const block_shape shape = lay_out(&params, clusters);
    if (clusters->size > 1) {
        plan_launch_clusters(plan, kernel_for(arrays), shape, clusters->size, clusters->rows, &params);
    } else {
        plan_launch(plan, kernel_for(arrays), shape, arrays->rows, &params);
    }
}
