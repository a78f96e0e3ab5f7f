#include "gpu/top_k/clusters/clusters.h"

#include "gpu/top_k/groups/groups.h"
#include "gpu/top_k/tiles/tiles.h"

enum {
    VECTOR_SIZE = 16,        // bytes of the smallest group
    THREADS_AT_ONCE = 1024,  // that the kernel's registers allow a multiprocessor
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

// Both selections together must take at most half the row, and less if the groups that win outgrow one tile.
// `length` is only the usual one for segments.
static bool groups_win(const gpu_plan *plan, const top_k_arrays *arrays, uint64_t size, uint64_t length) {
    const gpu_tuning *tuning = plan->tuning;
    if (arrays->k >= length || arrays->k > size * tuning->top_k_groups) return false;
    if (length < tuning->top_k_grouped_min && !arrays->offsets) return false;
    const uint32_t bits = group_bits_for(arrays, length, UINT64_MAX);
    const bool fits =
        arrays->k << bits <= size * tuning->top_k_threads * top_k_thread_keys(arrays->order.width);
    return keys_in_both_selections(arrays, length, bits) <= (fits ? length / 2 : length / 20 * 9);
}

static uint64_t entry_size(const top_k_arrays *arrays) { return arrays->order.width == 8 ? 16 : 8; }

// Each warp repeats a block's fixed work. So unless one tile holds a block's share, it gets only the threads
// that its selections need, or that keep enough loads in flight on the card.
static uint64_t threads_for(const gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters,
                            uint64_t length) {
    const uint64_t multiprocessors = plan->queue->limits.multiprocessors,
                   blocks = clusters->rows * clusters->size;
    const uint64_t most =
        blocks <= multiprocessors ? plan->tuning->top_k_most_threads : plan->tuning->top_k_threads;
    const uint64_t keys_a_thread = top_k_thread_keys(arrays->order.width) * clusters->size;
    uint64_t threads = divide_up(length, keys_a_thread);
    if (clusters->group_bits && !arrays->offsets) {
        const uint64_t held = max_of(length >> clusters->group_bits, arrays->k << clusters->group_bits);
        uint64_t to_read = clusters->has_bests_launch ? 0 : multiprocessors * THREADS_AT_ONCE / blocks;
        if (threads > most) to_read = min_of(to_read, threads / 2);
        threads = min_of(threads, max_of(divide_up(held + held / 2, keys_a_thread), to_read));
    }
    threads = min_of(threads, most);
    if (clusters->can_sort && !arrays->unsorted)
        threads = max_of(threads, divide_up(arrays->k * entry_size(arrays), TOP_K_RANKED_SIZE));
    return max_of(round_up(threads, WARP_THREADS), clusters->size * WARP_THREADS);
}

// A row's own blocks read it slowly if they are few, or if its keys lie apart. They also have room for only
// so many groups' best keys, so a very long row would need groups that are too large.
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
    if (groups_win(plan, arrays, clusters.size, length))
        clusters.group_bits = group_bits_for(arrays, length, UINT64_MAX);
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

// The most winning groups that one block is dealt: a power of two, unless it takes them all.
static uint64_t dealt_groups(const top_k_cluster_params *params) {
    if (params->size == 1) return params->most_groups;
    return power_of_two_from(max_of(divide_up(params->most_groups, params->size), 1));
}

// Whether every share of every row has one tile. A shorter row has no larger groups than a full one.
static bool is_resident(const top_k_cluster_params *params) {
    const top_k_row_plan *full = &params->full_row;
    if (params->arrays.offsets || full->count > params->capacity) return false;
    if (!full->group_bits) return true;
    const uint64_t longest_without_groups =
        params->arrays.lengths ? 2 * params->arrays.k << full->group_bits : 0;
    return longest_without_groups <= params->capacity &&
           dealt_groups(params) << full->group_bits <= params->capacity / params->size;
}

static kernel_id kernel_to_launch(const top_k_cluster_params *params) {
    const uint32_t width = params->arrays.order.width;
    if ((width != 2 && width != 4) || !is_resident(params)) return kernel_for(&params->arrays);
    return width == 2 ? KERNEL_top_k_resident_16 : KERNEL_top_k_resident_32;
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
    // The list is padded, so that its last thread has a full share of keys.
    const uint64_t groups = max_of(dealt_groups(params), params->may_end_alone ? params->most_groups : 0) +
                            2 * (uint64_t)ITEMS_PER_THREAD;
    params->shared.groups = shared_take(&shape, groups * sizeof(uint32_t));
    params->shared.winners = shared_take(&shape, winners_size);
    return shape;
}

// Letting more than k groups win saves a round, as long as they fit one tile. With few rows, reading them
// costs next to nothing.
static uint64_t most_groups(const gpu_plan *plan, const top_k_cluster_params *params, uint64_t with_spare) {
    if (!params->group_bits) return 0;
    const uint64_t k = params->arrays.k, in_tile = params->capacity / params->size >> params->group_bits;
    const uint64_t fitting =
        params->size == 1 ? in_tile : params->size * (power_of_two_from(in_tile + 1) / 2);
    const bool has_few_rows = params->arrays.rows <= plan->queue->limits.multiprocessors;
    return max_of(min_of(has_few_rows ? 4 * k + MOST_SPARE : with_spare, fitting), k);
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
        plan_launch_clusters(plan, kernel_to_launch(&params), shape, clusters->size, clusters->rows, &params);
    } else {
        plan_launch(plan, kernel_to_launch(&params), shape, arrays->rows, &params);
    }
}
