// Places of very short rows. A thread sorts the ordered bits of one row in its registers, and then looks in
// the unsorted row for the position of each wanted key. The time does not depend on the keys.
#include "gpu/device/keys.cuh"
#include "gpu/device/thread_network.cuh"
#include "gpu/kth/rows/place.cuh"
#include "gpu/kth/threads/params.h"

// Copies the keys of a warp's rows to shared memory, with loads that coalesce: along the rows if those are
// contiguous, and otherwise across them.
template <class Key, class Bits>
DEVICE void stage_rows(const kth_job &job, uint64_t first_row, Bits *staged) {
    constexpr int IN_FLIGHT = 16;
    const auto length = static_cast<uint32_t>(job.in.length), pitch = staged_row_length(length);
    const auto rows = static_cast<uint32_t>(lesser<uint64_t>(kth_row_count(&job) - first_row, WARP_THREADS));
    const bool along = job.in.inner == 1;
    const Key *const keys = static_cast<const Key *>(job.keys) +
                            kth_offset(&job, job.in.stride, first_row + (along ? 0 : lane_id()), 0);
    // A product with this divides by the length, exactly for any element of the warp's rows.
    const uint32_t reciprocal = (1u << 20) / length + 1;
    const auto copy = [&](auto offset_of, auto slot_of, uint32_t steps) {
        KEEP_ROLLED for (uint32_t first = 0; first < steps; first += IN_FLIGHT) {
            Key loaded[IN_FLIGHT];
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) loaded[i] =
                first + i < steps ? keys[offset_of(first + i)] : 0;
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                if (first + i < steps) staged[slot_of(first + i)] = loaded[i];
            }
        }
    };
    const uint32_t lane = lane_id();
    const auto element = [&](uint32_t step) { return step * WARP_THREADS + lane; };
    const auto row_of = [&](uint32_t step) { return element(step) * reciprocal >> 20; };
    const uint32_t steps = (rows * length + WARP_THREADS - 1 - lane) / WARP_THREADS;
    const auto slot = [&](uint32_t step) { return element(step) + row_of(step) * (pitch - length); };
    if (!along) {
        copy([&](uint32_t step) { return step * job.in.inner; },
             [&](uint32_t step) { return lane * pitch + step; }, lane < rows ? length : 0);
    } else {
        copy([&](uint32_t step) { return element(step) + row_of(step) * (job.in.stride - length); }, slot,
             steps);
    }
}

// The item at a rank that only the run knows. Indexing would move the items out of the registers.
template <int Count, int First = 0, class Bits, int N>
DEVICE Bits item_at(const Bits (&items)[N], uint32_t rank) {
    if constexpr (Count == 1) {
        return items[First];
    } else {
        const Bits low = item_at<Count / 2, First>(items, rank),
                   high = item_at<Count / 2, First + Count / 2>(items, rank);
        return rank & Count / 2 ? high : low;
    }
}

// `own` holds the row's keys, and afterwards their ordered bits. N doubles until the network holds them.
template <int N, class Bits>
DEVICE void select_in_row(const kth_rows &rows, uint64_t row, Bits *own) {
    const kth_job &job = rows.job;
    const auto length = static_cast<uint32_t>(job.in.length);
    if constexpr (N * sizeof(Bits) < THREAD_ROW_SIZE) {
        if (length > N) return select_in_row<2 * N>(rows, row, own);
    }
    const OrderedBits<Bits> to_ordered(job.order);
    Bits sorted[N];
    UNROLL for (int i = 0; i < N; i++) {
        sorted[i] = ~Bits{0};
        if (static_cast<uint32_t>(i) < length) sorted[i] = own[i] = to_ordered(own[i]);
    }
    sort_in_thread(sorted);
    uint32_t nans = 0;
    if (counts_nans(&job) && item_at<N>(sorted, length - 1) == to_ordered.ordered_nan) {
        KEEP_ROLLED for (uint32_t i = 0; i < length; i++) nans += own[i] == to_ordered.ordered_nan;
    }
    KEEP_ROLLED for (uint32_t output = 0; output < job.out.length; output++) {
        const uint32_t side = output & (outputs_per_place(&job) - 1);
        const Place place{rows, row, output >> (outputs_per_place(&job) - 1)};
        const place_ranks ranks = place.ranks(length, nans);
        if (ranks.first == NO_RANK) {
            place.write(side, 0, NO_RANK, ranks.weight);
            continue;
        }
        // The lesser keys come before the wanted one, and then its ties in input order.
        const auto rank = static_cast<uint32_t>(side ? ranks.last : ranks.first);
        const Bits wanted = item_at<N>(sorted, rank);
        uint32_t before = 0, position = 0;
        UNROLL for (const Bits key : sorted) before += key < wanted;
        _Pragma("unroll 4") for (uint32_t i = 0; i < length; i++) {
            if (before <= rank) position = i;
            before += own[i] == wanted;
        }
        const uint64_t key =
            load_element(job.keys, job.order.width, kth_offset(&job, job.in.stride, row, position));
        place.write(side, key, position, ranks.weight);
    }
}

template <class Bits>
DEVICE void select_in_rows(const kth_rows &rows) {
    constexpr int LONGEST = THREAD_ROW_SIZE / sizeof(Bits);
    wait_for_previous_kernel();
    const kth_job &job = rows.job;
    const uint32_t pitch = staged_row_length(static_cast<uint32_t>(job.in.length));
    Bits *const staged = shared_at<Bits>(0) + warp_id() * WARP_THREADS * pitch, *const own =
                                                                                    staged +
                                                                                    lane_id() * pitch;
    for (uint64_t row = grid_thread(); row - lane_id() < kth_row_count(&job); row += grid_threads()) {
        with_word<sizeof(Bits) == 8 ? 8 : 1, sizeof(Bits)>(
            job.order.width, [&](auto word) { stage_rows<decltype(word)>(job, row - lane_id(), staged); });
        __syncwarp();
        if (row < kth_row_count(&job)) select_in_row<LONGEST / 4>(rows, row, own);
        __syncwarp();
    }
}

KERNEL(kth_threads_32, kth_rows, 128, 4) { select_in_rows<uint32_t>(params); }
KERNEL(kth_threads_64, kth_rows, 128, 4) { select_in_rows<uint64_t>(params); }
