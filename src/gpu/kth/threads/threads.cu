// Places of very short rows. A thread sorts the ordered bits of one row in its registers, and then looks in
// the unsorted row for the position of each wanted key.
#include "gpu/device/thread_network.cuh"
#include "gpu/kth/entries/order.cuh"
#include "gpu/kth/rows/place.cuh"
#include "gpu/kth/threads/params.h"

// Copies the ordered bits of a warp's rows to shared memory, with loads that coalesce: along the rows if
// those are contiguous, and otherwise across them. Returns false if this thread has met no NaN.
template <class Bits>
DEVICE bool stage_rows(const kth_job &job, uint64_t first_row, Bits *staged) {
    constexpr int IN_FLIGHT = 16;
    const auto length = static_cast<uint32_t>(job.in.length), pitch = staged_row_length(length),
               lane = lane_id();
    const auto rows = static_cast<uint32_t>(lesser<uint64_t>(kth_row_count(&job) - first_row, WARP_THREADS));
    const bool along = job.in.inner == 1;
    const uint64_t start = kth_offset(&job, job.in.stride, first_row + (along ? 0 : lane), 0),
                   gap = job.in.stride - length;
    const uint32_t steps = along         ? (rows * length + WARP_THREADS - 1 - lane) / WARP_THREADS
                           : lane < rows ? length
                                         : 0;
    // A product with this divides by the length, exactly for any element of the warp's rows.
    const uint32_t reciprocal = (1u << 20) / length + 1;
    bool may_have_nans = false;
    KEEP_ROLLED for (uint32_t first = 0; first < steps; first += IN_FLIGHT) {
        const auto row_of = [&](int i) { return ((first + i) * WARP_THREADS + lane) * reciprocal >> 20; };
        const int left = static_cast<int>(steps - first);
        Bits keys[IN_FLIGHT] = {};
        with_word<sizeof(Bits) == 8 ? 8 : 1, sizeof(Bits)>(job.order.width, [&](auto word) {
            const auto *const own = static_cast<const decltype(word) *>(job.keys) + start +
                                    (along ? first * WARP_THREADS + lane : first * job.in.inner);
            const auto load = [&](auto offset_of) {
                UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                    if (i < left) keys[i] = own[offset_of(i)];
                }
            };
            if (!along) return load([&](int i) { return i * job.in.inner; });
            if (gap) return load([&](int i) { return i * WARP_THREADS + row_of(i) * gap; });
            load([](int i) { return i * WARP_THREADS; });
        });
        may_have_nans |= order_keys(job.order, keys);
        Bits *const slots = staged + (along ? first * WARP_THREADS + lane : lane * pitch + first);
        const auto store = [&](auto offset_of) {
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                if (i < left) slots[offset_of(i)] = keys[i];
            }
        };
        if (!along) {
            store([](int i) { return i; });
        } else if (pitch > length) {
            store([&](int i) { return i * WARP_THREADS + row_of(i); });
        } else {
            store([](int i) { return i * WARP_THREADS; });
        }
    }
    return may_have_nans;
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

// Calls use(key_at) with a function that gives the row's key at a rank. N doubles until the network holds the
// row.
template <int N, class Bits, class Use>
DEVICE void with_sorted_row(const Bits *own, uint32_t length, Use use) {
    if constexpr (N * sizeof(Bits) < THREAD_ROW_SIZE) {
        if (length > N) return with_sorted_row<2 * N>(own, length, use);
    }
    Bits sorted[N];
    UNROLL for (int i = 0; i < N; i++) sorted[i] = static_cast<uint32_t>(i) < length ? own[i] : ~Bits{0};
    sort_in_thread(sorted);
    use([&](uint32_t rank) { return item_at<N>(sorted, rank); });
}

// The lesser keys come before the wanted one, and then its ties in input order. Mostly there is no tie.
template <class Bits>
DEVICE uint32_t position_of(const Bits *own, uint32_t length, Bits wanted, uint32_t rank) {
    uint32_t position = 0, ties = 0;
    _Pragma("unroll 8") for (uint32_t i = 0; i < length; i++) {
        if (own[i] != wanted) continue;
        position = i;
        ties++;
    }
    if (ties == 1) return position;
    uint32_t before = 0;
    _Pragma("unroll 4") for (uint32_t i = 0; i < length; i++) before += own[i] < wanted;
    _Pragma("unroll 4") for (uint32_t i = 0; i < length; i++) {
        if (before <= rank) position = i;
        before += own[i] == wanted;
    }
    return position;
}

template <class Bits>
DEVICE void select_in_row(const kth_rows &rows, uint64_t row, const Bits *own, bool may_have_nans) {
    const kth_job &job = rows.job;
    const auto length = static_cast<uint32_t>(job.in.length);
    uint32_t nans = 0;
    if (may_have_nans && counts_nans(&job)) {
        _Pragma("unroll 4") for (uint32_t i = 0; i < length; i++) {
            nans += own[i] == static_cast<Bits>(job.order.ordered_nan);
        }
    }
    with_sorted_row<THREAD_ROW_SIZE / sizeof(Bits) / 4>(own, length, [&](auto key_at) {
        KEEP_ROLLED for (uint32_t number = 0; number < static_cast<uint32_t>(job.count); number++) {
            const Place place{rows, row, number};
            const place_ranks ranks = place.ranks(length, nans);
            KEEP_ROLLED for (uint32_t side = 0; side < outputs_per_place(&job); side++) {
                const auto rank = static_cast<uint32_t>(side ? ranks.last : ranks.first);
                const uint32_t position = position_of(own, length, key_at(rank), rank);
                const uint64_t key =
                    load_element(job.keys, job.order.width, kth_offset(&job, job.in.stride, row, position));
                place.write(side, key, ranks.first == NO_RANK ? NO_RANK : position, ranks.weight);
            }
        }
    });
}

template <class Bits>
DEVICE void select_in_rows(const kth_rows &rows) {
    wait_for_previous_kernel();
    const kth_job &job = rows.job;
    const uint32_t pitch = staged_row_length(static_cast<uint32_t>(job.in.length));
    Bits *const staged = shared_at<Bits>(0) + warp_id() * WARP_THREADS * pitch;
    for (uint64_t row = grid_thread(); row - lane_id() < kth_row_count(&job); row += grid_threads()) {
        const bool may_have_nans = __any_sync(~0u, stage_rows(job, row - lane_id(), staged));
        __syncwarp();
        if (row < kth_row_count(&job)) select_in_row(rows, row, staged + lane_id() * pitch, may_have_nans);
        __syncwarp();
    }
}

KERNEL(kth_threads_32, kth_rows, 128, 4) { select_in_rows<uint32_t>(params); }
KERNEL(kth_threads_64, kth_rows, 128, 3) { select_in_rows<uint64_t>(params); }
