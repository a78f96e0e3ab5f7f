// Reads places from sorted rows or segments.
#include "gpu/device/keys.cuh"
#include "gpu/kth/rows/place.cuh"
#include "gpu/kth/sorted/params.h"

DEVICE uint64_t ordered_at(const kth_sorted_params &params, uint64_t at) {
    const key_order &order = params.rows.job.order;
    return OrderedBits<uint64_t>{order}(load_element(params.keys, order.width, at));
}

// How many keys tie with the one at `at`, among the `most` that follow it in `direction`. It takes about
// 2 * log2 of that many reads, so the common short runs are cheap.
DEVICE uint64_t count_ties(const kth_sorted_params &params, uint64_t at, int64_t direction, uint64_t most) {
    const uint64_t ordered = ordered_at(params, at);
    const auto ties = [&](uint64_t distance) {
        return distance <= most && ordered_at(params, at + distance * direction) == ordered;
    };
    uint64_t count = 0, step = 1;
    KEEP_ROLLED for (; ties(count + step); step *= 2) count += step;
    KEEP_ROLLED while (step /= 2) count += ties(count + step) ? step : 0;
    return count;
}

DEVICE bool is_nan_at(const kth_sorted_params &params, uint64_t at) {
    const key_order &order = params.rows.job.order;
    return order.kind == KEY_FLOAT && ordered_at(params, at) == order.ordered_nan;
}

KERNEL(kth_find_commonest, kth_sorted_params, 256, 8) {
    wait_for_previous_kernel();
    const kth_job &job = params.rows.job;
    for (uint64_t at = grid_thread(); at < kth_row_count(&job) * job.in.length; at += grid_threads()) {
        const uint64_t row = at / job.in.length, rank = at - row * job.in.length;
        if ((rank && ordered_at(params, at - 1) == ordered_at(params, at)) || is_nan_at(params, at)) continue;
        const uint64_t ties = count_ties(params, at, 1, job.in.length - 1 - rank);
        const counter64 run = ties << 32 | ~static_cast<uint32_t>(rank);
        if (ties && run > load_relaxed(&params.longest_runs[row])) atomicMax(&params.longest_runs[row], run);
    }
}

// A negative offset comes out beyond any length.
DEVICE uint64_t offset_at(const kth_job &job, uint64_t index) {
    return static_cast<uint64_t>(job.offset_width == 4 ? static_cast<const int32_t *>(job.offsets)[index]
                                                       : static_cast<const int64_t *>(job.offsets)[index]);
}

DEVICE void take_place(const kth_sorted_params &params, const Place &place) {
    const kth_job &job = params.rows.job;
    uint64_t start = place.row * job.in.length, length = job.in.length;
    if (job.offsets) {
        const uint64_t end = lesser(offset_at(job, place.row + 1), job.in.length);
        start = lesser(offset_at(job, place.row), end);
        length = end - start;
    }
    const uint64_t last = start + length - 1;
    const bool has_nans = length && counts_nans(&job) && is_nan_at(params, last);
    place_ranks ranks = place.ranks(length, has_nans ? 1 + count_ties(params, last, -1, length - 1) : 0);
    if (params.longest_runs && params.longest_runs[place.row])
        ranks.first = ~static_cast<uint32_t>(params.longest_runs[place.row]);
    KEEP_ROLLED for (uint32_t side = 0; side < outputs_per_place(&job); side++) {
        const uint64_t at = start + (side ? ranks.last : ranks.first);
        uint64_t key = 0, index = NO_RANK;
        if (ranks.first != NO_RANK) {
            key = load_element(params.keys, job.order.width, at);
            index = params.indices ? load_index(params.indices, params.index_width, at) : 0;
        }
        place.write(side, key, index, ranks.weight);
    }
}

KERNEL(kth_take, kth_sorted_params, 256, 4) {
    wait_for_previous_kernel();
    const kth_rows &rows = params.rows;
    for (uint64_t task = grid_thread(); task < kth_row_count(&rows.job) * rows.places;
         task += grid_threads()) {
        take_place(params, {rows, task / rows.places, rows.first_place + task % rows.places});
    }
}
