// Picks the method of a top-k from its shape. A selection leaves the winners in input order, so a stable sort
// of them gives the sorted answer. Where k is small, the selection sorts them itself.
#include "gpu/top_k/top_k.h"

#include "gpu/sort/compare/compare.h"
#include "gpu/sort/rows.h"
#include "gpu/sort/sort.h"
#include "gpu/top_k/clusters/clusters.h"
#include "gpu/top_k/networks/networks.h"
#include "gpu/top_k/networks/params.h"
#include "gpu/top_k/parts/parts.h"
#include "gpu/top_k/take/take.h"
#include "gpu/top_k/tiles/tiles.h"
#include "gpu/transpose/transpose.h"

enum {
    NEAR_KEYS = 2048,        // that parts read again for each winner: several warps' keys
    PASSED_KEYS = 3,         // passing over so many keys takes parts as long as reading one
    GIANT_SHARE = 64,        // a giant holds at least all keys over this
    GIANT_CLUSTERS = 7,      // so many clusters of the largest size run at once on an H100
    ON_CHIP_LENGTH = 16384,  // rows that one launch sorts, in less than twice the time of selecting from them
    FEW_WINNERS = 64,        // which a selection sorts faster, whatever their share of the row
};

// The host cannot know the lengths of segments, so they take up to three launches: for the short ones, for
// the long ones, and for giants, which one block would still be reading long after the others.
typedef struct selection {
    bool has_networks, has_parts;
    cluster_plan clusters[3];
    uint32_t cluster_launches;
} selection;

static top_k_arrays arrays_of(const top_k_job *job) {
    return (top_k_arrays){.order = job->order,
                          .rows = job->out.rows * job->out.inner,
                          .length = job->in.length,
                          .k = job->out.length,
                          .in = {job->offsets ? 0 : job->in.stride, job->in.inner},
                          .out = {job->out.stride, job->out.inner},
                          .keys = job->keys,
                          .keys_out = job->keys_out,
                          .indices_out = job->indices_out,
                          .lengths = job->lengths,
                          .offsets = job->offsets,
                          .index_width = job->index_width,
                          .length_width = job->length_width,
                          .fill = job->fill,
                          .last_key = last_key(&job->order),
                          .unsorted = job->unsorted};
}

static bool is_ragged(const top_k_arrays *arrays) { return arrays->lengths || arrays->offsets; }

static sort_job as_sort(const top_k_job *job) {
    return (sort_job){.order = job->order,
                      .rows = job->in.rows,
                      .length = job->in.length,
                      .inner = job->in.inner,
                      .in_stride = job->in.stride,
                      .out_stride = job->out.stride,
                      .keys = job->keys,
                      .keys_out = job->keys_out,
                      .indices_out = job->indices_out,
                      .index_width = job->index_width};
}

// For a few short rows, which would keep one warp or block each busy and leave the device idle. Returns
// false, with nothing enqueued, for other shapes.
static bool by_comparing_all(gpu_plan *plan, const top_k_arrays *arrays) {
    const sort_task rows = {
        .order = arrays->order,
        .rows = arrays->rows,
        .length = arrays->length,
        .source.keys = column_of(arrays->keys, arrays->in.stride, arrays->order.width),
        .target.keys = column_of(arrays->keys_out, arrays->out.stride, arrays->order.width),
        .indices = column_of(arrays->indices_out, arrays->out.stride, arrays->index_width)};
    if (is_ragged(arrays) || arrays->unsorted || arrays->in.inner > 1 || !compare_all_suits(plan, &rows))
        return false;
    sort_by_comparing_all(plan, &rows, arrays->k);
    return true;
}

// Parts read a key again only if one that may win lies near it. Passing over the others is not free.
static bool parts_win(const gpu_plan *plan, const top_k_arrays *arrays, const cluster_plan *clusters) {
    const uint64_t length = top_k_usual_length(arrays);
    const uint64_t reread = arrays->offsets || arrays->k > length / NEAR_KEYS
                                ? length
                                : min_of(arrays->k * NEAR_KEYS + length / PASSED_KEYS, length);
    const uint64_t spread = arrays->rows * reread / plan->queue->limits.multiprocessors;
    return (!arrays->offsets && clusters->selected_keys > TOP_K_LONGEST_SHARE) ||
           clusters->selected_keys / clusters->size > spread + plan->tuning->top_k_parts_cost;
}

// Each doubling of k beyond a thread's entries costs the networks more steps for every key. Unlike a block,
// they read rows that lie side by side together.
static bool networks_suit(const gpu_plan *plan, const top_k_arrays *arrays, uint64_t length) {
    const bool are_cheap = arrays->k <= TOP_K_NETWORK_ENTRIES || arrays->in.inner > 1;
    return arrays->k <= plan->tuning->top_k_network_k &&
           (are_cheap || length <= plan->tuning->top_k_network_length * 3 / 8);
}

// Adds the launch for giants. Returns the logarithm of their least length, or 0 if they would get no larger
// clusters than the other segments.
static uint32_t add_giants(gpu_plan *plan, const top_k_arrays *arrays, selection *chosen,
                           uint64_t usual_size) {
    const uint64_t least = max_of(arrays->length / GIANT_SHARE, 4 * top_k_usual_length(arrays));
    const uint32_t bits = bit_length(max_of(least, plan->tuning->top_k_giant) - 1);
    if (!(arrays->length >> bits)) return 0;
    cluster_plan giants = top_k_plan_clusters(plan, arrays, GIANT_CLUSTERS, (uint64_t)1 << bits);
    if (giants.size <= usual_size) return 0;
    giants.lengths = (top_k_lengths){.giant_bits = bits, .are_giants = true};
    chosen->clusters[chosen->cluster_launches++] = giants;
    return bits;
}

static selection choose_selection(gpu_plan *plan, const top_k_arrays *arrays) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t short_length = tuning->top_k_network_length, usual = top_k_usual_length(arrays);
    const bool has_short = arrays->offsets ? usual <= short_length : arrays->length <= short_length;
    selection chosen = {.has_networks = has_short && networks_suit(plan, arrays, usual)};
    if (has_short && !chosen.has_networks) {
        chosen.clusters[0] = top_k_plan_clusters(plan, arrays, arrays->rows, usual);
        chosen.clusters[chosen.cluster_launches++].lengths.longest = short_length;
    }
    if (arrays->length <= short_length) return chosen;

    // Segments beside short ones get blocks that would suit any length.
    const uint64_t length =
        has_short ? min_of(arrays->length, 2 * tuning->top_k_threads * ITEMS_PER_THREAD) : usual;
    cluster_plan clusters = top_k_plan_clusters(plan, arrays, arrays->rows, length);
    if (has_short) clusters.lengths.shortest = short_length + 1;
    chosen.has_parts = !has_short && parts_win(plan, arrays, &clusters);
    if (chosen.has_parts) return chosen;
    if (arrays->offsets) clusters.lengths.giant_bits = add_giants(plan, arrays, &chosen, clusters.size);
    chosen.clusters[chosen.cluster_launches++] = clusters;
    return chosen;
}

static bool can_sort(const selection *chosen) {
    bool all_can = !chosen->has_parts;
    for (uint32_t i = 0; i < chosen->cluster_launches; i++) all_can &= chosen->clusters[i].can_sort;
    return all_can;
}

// The rounds of parts each read the keys, which repays a copy that they can read in vectors.
static void transpose_into_rows(gpu_plan *plan, top_k_arrays *arrays) {
    const sort_task rows = {.rows = arrays->rows, .length = arrays->length};
    const column keys = take_column(plan, &rows, arrays->order.width);
    transpose(plan, column_of(arrays->keys, arrays->in.stride, arrays->order.width), keys,
              arrays->rows / arrays->in.inner, arrays->length, arrays->in.inner);
    arrays->keys = keys.base;
    arrays->in = (row_layout){arrays->length, 1};
}

static void select_winners(gpu_plan *plan, top_k_arrays arrays, const selection *chosen) {
    const size_t before_scratch = plan->workspace->used;
    if (chosen->has_networks) top_k_by_networks(plan, &arrays);
    for (uint32_t i = 0; i < chosen->cluster_launches; i++)
        top_k_by_clusters(plan, &arrays, &chosen->clusters[i]);
    if (chosen->has_parts && arrays.in.inner > 1) transpose_into_rows(plan, &arrays);
    if (chosen->has_parts) top_k_by_parts(plan, &arrays);
    plan->workspace->used = before_scratch;
}

// The winners are sorted within the outputs if those are plain rows of keys. Padding must stay last, so it
// gets its true key only after the sort.
static void select_and_sort(gpu_plan *plan, const top_k_arrays *arrays, const selection *chosen) {
    top_k_arrays lists = *arrays;
    lists.unsorted = true;
    const bool is_in_place = arrays->keys_out && arrays->out.inner == 1 && !is_ragged(arrays);
    if (!is_in_place) {
        lists.k = min_of(arrays->k, max_of(arrays->length, 1));
        lists.out = (row_layout){lists.k, 1};
        lists.fill = arrays->last_key;
        lists.index_width = carried_index_width(plan, arrays->length, arrays->index_width);
        lists.keys_out = arena_take(plan->workspace, lists.rows * lists.k * lists.order.width);
        if (arrays->indices_out)
            lists.indices_out = arena_take(plan->workspace, lists.rows * lists.k * lists.index_width);
    }
    select_winners(plan, lists, chosen);
    const item_columns winners = {column_of(lists.keys_out, lists.out.stride, lists.order.width),
                                  column_of(lists.indices_out, lists.out.stride, lists.index_width)};
    const sort_task task = {
        .order = lists.order, .rows = lists.rows, .length = lists.k, .source = winners, .target = winners};
    sort_rows(plan, &task, LANESORT_ALGORITHM_AUTO);
    if (!is_in_place) top_k_take(plan, arrays, winners.keys, winners.values);
}

// Where most keys win, dropping the others first would cost more than it saves the sort.
static bool by_sorting_all(gpu_plan *plan, const top_k_arrays *arrays) {
    const uint64_t least = arrays->length <= ON_CHIP_LENGTH ? arrays->length / 2 : arrays->length / 3 * 2 + 1;
    if (is_ragged(arrays) || arrays->unsorted || arrays->in.inner > 1 || arrays->k < least ||
        arrays->k <= FEW_WINNERS)
        return false;
    sort_task rows = {.order = arrays->order,
                      .rows = arrays->rows,
                      .length = arrays->length,
                      .source.keys = column_of(arrays->keys, arrays->in.stride, arrays->order.width)};
    if (arrays->keys_out) rows.target.keys = take_column(plan, &rows, arrays->order.width);
    if (arrays->indices_out)
        rows.indices = take_column(plan, &rows, carried_index_width(plan, rows.length, arrays->index_width));
    sort_rows(plan, &rows, LANESORT_ALGORITHM_AUTO);
    top_k_take(plan, arrays, rows.target.keys, rows.indices);
    return true;
}

lanesort_status device_top_k(const top_k_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    const top_k_arrays arrays = arrays_of(job);
    if (job->status_out) top_k_check_lengths(&plan, &arrays, job->status_out);
    if (plan.status != LANESORT_OK || !top_k_has_outputs(job)) return plan.status;

    if (arrays.k == arrays.length && !is_ragged(&arrays) && !arrays.unsorted) {
        const sort_job sort = as_sort(job);
        return device_sort(&sort, queue, workspace);
    }
    if (by_comparing_all(&plan, &arrays) || by_sorting_all(&plan, &arrays)) return plan.status;
    const selection chosen = choose_selection(&plan, &arrays);
    if (arrays.unsorted || can_sort(&chosen)) {
        select_winners(&plan, arrays, &chosen);
    } else {
        select_and_sort(&plan, &arrays, &chosen);
    }
    return plan.status;
}
