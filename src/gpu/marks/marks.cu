// Marks the places where an element differs from the one before it.
#include "gpu/device/block.cuh"
#include "gpu/device/columns.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/marks/params.h"

constexpr int N = STREAMED_PER_THREAD;

// Returns a bit for each of this lane's striped places from `start` whose key differs from the one before.
// `start` is at most the length, and places beyond the last key repeat that key.
template <class Key>
DEVICE uint32_t differing_keys(const mark_keys_params &params, uint64_t start) {
    using Bits = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;
    const uint64_t length = params.marks.cut.length;
    if (start == length) return 0;
    const Key *const first = static_cast<const Key *>(params.keys) + start;
    const auto last = static_cast<uint32_t>(lesser<uint64_t>(length - start, N * WARP_THREADS) - 1);
    const uint32_t lane = lane_id();
    Bits keys[N];
    UNROLL for (int i = 0; i < N; i++) keys[i] = first[lesser(lane + i * WARP_THREADS, last)];
    Bits previous = start ? first[-1] : first[0];

    const OrderedBits<Bits> ordering(params.order);
    uint32_t differing = 0;
    ordering.with_fastest_form([&](auto to_ordered) {
        previous = to_ordered(previous);
        UNROLL for (int i = 0; i < N; i++) {
            const Bits ordered = to_ordered(keys[i]);
            // Each lane hands its key to the next. The last lane hands its key of the previous stripe to lane
            // 0.
            const Bits handed = lane == WARP_THREADS - 1 ? previous : ordered;
            const Bits before = __shfl_sync(~0u, handed, (lane - 1) % WARP_THREADS);
            differing |= uint32_t{before != ordered || (params.nans_apart && ordered == ordering.ordered_nan)}
                         << i;
            previous = ordered;
        }
    });
    return differing;
}

// Turns the differences at 32 places from `start` into marks: places 0 and `length` are marked, and none
// beyond.
DEVICE uint32_t with_ends(uint32_t differing, uint64_t start, uint64_t length) {
    if (start == 0) differing |= 1;
    if (length - start >= WARP_THREADS) return differing;
    const uint32_t end = 1u << (length - start);
    return (differing & (end - 1)) | end;
}

KERNEL(mark_keys, mark_keys_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    mark_keys_shared &shared = *shared_at<mark_keys_shared>(0);
    const stretch_cut &cut = params.marks.cut;
    for (uint32_t stretch = blockIdx.x; stretch < cut.stretches; stretch += gridDim.x) {
        const uint64_t end = lesser((stretch + 1) * cut.stretch_length, cut.length + 1);
        uint32_t count = 0;
        Bounds<uint64_t> marked;
        KEEP_ROLLED for (uint64_t start = stretch * cut.stretch_length + warp_first_slot<N>(); start < end;
                         start += blockDim.x * N) {
            uint32_t differing = 0;
            if (params.keys) {
                with_word<1, 8>(params.order.width,
                                [&](auto key) { differing = differing_keys<decltype(key)>(params, start); });
            }
            // Lane i takes the marks of stripe i.
            uint32_t own = 0;
            UNROLL for (uint32_t i = 0; i < N; i++) {
                const uint32_t stripe = __ballot_sync(~0u, differing >> i & 1);
                if (lane_id() == i) own = stripe;
            }
            const uint64_t first = start + lane_id() * WARP_THREADS;
            if (lane_id() >= N || first >= end) continue;
            own = with_ends(own, first, cut.length);
            params.marks.bits[first / WARP_THREADS] = own;
            count += __popc(own);
            if (own) marked.high = first + top_bit(own);
        }
        const mark_sum sum{block_sum(count, shared.count_scan).total,
                           over_block(marked, shared.last_scan).high};
        if (threadIdx.x == 0) params.marks.sums[stretch] = sum;
    }
}
