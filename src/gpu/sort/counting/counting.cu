// Counts a row's keys by value, sums the counts, and fills the output with each value's copies.
#include <string.h>

#include "gpu/device/block.cuh"
#include "gpu/device/search.cuh"
#include "gpu/device/vector_row.cuh"
#include "gpu/sort/counting/cells.cuh"

// The block counts by the keys' own bits, so that only the counters need to be put in order.
template <class Key>
DEVICE void count_values(const counting_params &params) {
    constexpr uint32_t IN_FLIGHT = 4;
    uint32_t *const counters = shared_at<uint32_t>(0);
    for (uint32_t i = threadIdx.x; i < params.window; i += blockDim.x) counters[i] = 0;
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const uint32_t lowest = blockIdx.x % params.windows * params.window,
                   stretch = blockIdx.x / params.windows % params.stretches,
                   row = blockIdx.x / params.windows / params.stretches;
    const VectorRow<Key> source(segment_start<Key>(params.source, row, 0), params.length);
    const auto count = [&](uint32_t key) {
        if (sizeof(Key) == 1 || key - lowest < params.window) atomicAdd(&counters[key - lowest], 1u);
    };
    __syncthreads();

    if (stretch == 0) source.for_loose_keys([&](uint32_t position) { count(source.keys[position]); });
    const uint32_t end = source.share_start(stretch + 1, params.stretches);
    KEEP_ROLLED for (uint32_t first = source.share_start(stretch, params.stretches) + threadIdx.x;
                     first < end; first += IN_FLIGHT * blockDim.x) {
        uint4 loaded[IN_FLIGHT];
        UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
            loaded[i] = *source.vector(lesser(first + i * blockDim.x, end - 1));
        }
        UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
            if (first + i * blockDim.x >= end) break;
            Key keys[VectorRow<Key>::PER_VECTOR];
            memcpy(keys, &loaded[i], sizeof keys);
            UNROLL for (const Key key : keys) count(key);
        }
    }
    __syncthreads();

    for (uint32_t i = threadIdx.x; i < params.window; i += blockDim.x) {
        if (counters[i]) atomicAdd(&table_of(params, row)[cell_of(params.order, lowest + i)], counters[i]);
    }
}

KERNEL(count_values_8, counting_params, 1024, 1) { count_values<uint8_t>(params); }
KERNEL(count_values_16, counting_params, 1024, 1) { count_values<uint16_t>(params); }

// The sum of the marks of those values that are in use.
DEVICE uint32_t tying_values(const key_order &order, uint32_t first_cell, uint4 counts) {
    const OrderedBits<uint32_t> ordering(order);
    const uint32_t each[4] = {counts.x, counts.y, counts.z, counts.w};
    uint32_t found = 0;
    UNROLL for (uint32_t i = 0; i < 4; i++) {
        if (each[i]) found += tie_mark(ordering, key_of(order, first_cell + i));
    }
    return found;
}

// Each warp takes consecutive cells, and reads them twice.
KERNEL(sum_values, counting_params, 1024, 1) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    uint4 *const table = reinterpret_cast<uint4 *>(table_of(params, blockIdx.x));
    const uint32_t of_warp = params.cells / 4 / block_warps(), first = warp_id() * of_warp + lane_id(),
                   end = (warp_id() + 1) * of_warp;
    uint32_t keys = 0, tying = 0;
    _Pragma("unroll 4") for (uint32_t i = first; i < end; i += WARP_THREADS) {
        const uint4 counts = table[i];
        keys += sum_of(counts);
        if (params.order.kind != KEY_INTEGER) tying += tying_values(params.order, 4 * i, counts);
    }
    tying = block_sum(tying, shared_at<uint32_t>(0)).total;
    const uint32_t showing = (tying % NAN_MARK > 1 ? ZERO_MARK : 0) | (tying / NAN_MARK > 1 ? NAN_MARK : 0);
    if (threadIdx.x == 0 && showing) atomicOr(params.showing_ties, showing);
    __syncthreads();

    uint32_t before = warp_min(block_sum(keys, shared_at<uint32_t>(0)).before);
    _Pragma("unroll 4") for (uint32_t i = first; i < end; i += WARP_THREADS) {
        const uint4 counts = table[i];
        const uint32_t last = before + warp_inclusive_sum(sum_of(counts));
        table[i] = make_uint4(last - counts.y - counts.z - counts.w, last - counts.z - counts.w,
                              last - counts.w, last);
        before = warp_max(last);
    }
}

// Finds the keys at ascending positions of a sorted row.
struct ValueCursor {
    const counting_params &params;
    const uint32_t *ends;
    uint32_t next_cell = 0, end = 0, key = 0;  // `key` fills the row up to `end`

    DEVICE uint32_t key_at(uint32_t position) {
        if (position < end) return key;
        if (ends[next_cell] <= position)
            next_cell = prefix_length(params.cells, [&](uint32_t cell) { return ends[cell] <= position; });
        end = ends[next_cell];
        return key = key_of(params.order, next_cell++);
    }

    template <class Key>
    DEVICE uint4 vector_at(uint32_t position) {
        constexpr uint32_t BITS = 8 * sizeof(Key), PER_HALF = 64 / BITS;
        const uint32_t copies = key_at(position) * (~0u / ((1u << BITS) - 1));
        if (end - position >= 2 * PER_HALF) return make_uint4(copies, copies, copies, copies);
        uint64_t low = 0, high = 0;
        KEEP_ROLLED for (uint32_t i = 0; i < 2 * PER_HALF; i++) {
            low = low >> BITS | high << (64 - BITS);
            high = high >> BITS | uint64_t{key_at(position + i)} << (64 - BITS);
        }
        return make_uint4(static_cast<uint32_t>(low), static_cast<uint32_t>(low >> 32),
                          static_cast<uint32_t>(high), static_cast<uint32_t>(high >> 32));
    }
};

// Whether ties.cu will write all positions from `first` to `last`.
DEVICE bool is_saved(const counting_params &params, const uint32_t *ends, uint32_t first, uint32_t last) {
    if (!*params.showing_ties) return false;
    const auto mark_at = [&](uint32_t position) {
        return tie_mark(OrderedBits<uint32_t>{params.order}, ValueCursor{params, ends}.key_at(position));
    };
    return mark_at(first) & mark_at(last) & *params.showing_ties;
}

// A warp's vectors are consecutive, so that its cursors seldom need to search.
template <class Key>
DEVICE void fill_values(const counting_params &params) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const uint32_t row = blockIdx.x / params.stretches, stretch = blockIdx.x % params.stretches;
    const VectorRow<Key> target(segment_start<Key>(params.target, row, 0), params.length);
    const uint32_t share = stretch * block_warps() + warp_id(), shares = params.stretches * block_warps(),
                   end = target.share_start(share + 1, shares);
    ValueCursor cursor{params, table_of(params, row)};
    if (stretch == 0) {
        target.for_loose_keys([&](uint32_t position) {
            target.keys[position] = static_cast<Key>(ValueCursor{cursor}.key_at(position));
        });
    }
    const uint32_t first = target.share_start(share, shares);
    if (first == end || is_saved(params, cursor.ends, target.head + first * VectorRow<Key>::PER_VECTOR,
                                 target.head + end * VectorRow<Key>::PER_VECTOR - 1))
        return;
    KEEP_ROLLED for (uint32_t i = first + lane_id(); i < end; i += WARP_THREADS) {
        *target.vector(i) = cursor.vector_at<Key>(target.head + i * VectorRow<Key>::PER_VECTOR);
    }
}

KERNEL(fill_values_8, counting_params, 256, 8) { fill_values<uint8_t>(params); }
KERNEL(fill_values_16, counting_params, 256, 8) { fill_values<uint16_t>(params); }
