// Scans and reductions across a block. Each passes one barrier and uses SCAN_STORAGE_SIZE bytes at
// `scan_storage`, which the block may reuse only after another barrier.
#pragma once

#include "gpu/device/warp.cuh"

// __syncthreads_or(), with a result that the compiler knows all lanes to share.
DEVICE bool block_any(bool condition) { return uniform(static_cast<uint32_t>(__syncthreads_or(condition))); }

DEVICE uint32_t sum_of(uint4 counts) { return counts.x + counts.y + counts.z + counts.w; }

DEVICE uint4 starts_of(uint4 counts, uint32_t first) {
    return make_uint4(first, first + counts.x, first + counts.x + counts.y,
                      first + counts.x + counts.y + counts.z);
}

// The same for counts of 16 bits, two to a word.
DEVICE uint32_t sum_of_halves(uint32_t pair) { return (pair & 0xffff) + (pair >> 16); }

DEVICE uint4 starts_of_pairs(uint4 counts, uint32_t first) {
    const auto next = [&](uint32_t pair) {
        const uint32_t starts = first * 0x10001 + (pair << 16);
        first += sum_of_halves(pair);
        return starts;
    };
    const uint32_t x = next(counts.x), y = next(counts.y), z = next(counts.z);
    return make_uint4(x, y, z, next(counts.w));
}

struct BlockSum {
    uint32_t before;  // in lower threads
    uint32_t total;
};

DEVICE BlockSum block_sum(uint32_t value, uint32_t *scan_storage) {
    const uint32_t through = warp_inclusive_sum(value);
    if (lane_id() == WARP_THREADS - 1) scan_storage[warp_id()] = through;
    __syncthreads();
    const uint32_t of_warp = lane_id() < block_warps() ? scan_storage[lane_id()] : 0;
    return {through - value + warp_sum(lane_id() < warp_id() ? of_warp : 0), warp_sum(of_warp)};
}

struct WideSum {
    uint64_t before;  // in lower threads
    uint64_t total;
};

// The same for 64-bit values.
DEVICE WideSum wide_block_sum(uint64_t value, uint32_t *scan_storage) {
    auto *const of_warp = reinterpret_cast<uint64_t *>(scan_storage);
    const uint64_t through = wide_inclusive_sum(value);
    if (lane_id() == WARP_THREADS - 1) of_warp[warp_id()] = through;
    __syncthreads();
    WideSum sum{through - value, 0};
    for (uint32_t warp = 0; warp < block_warps(); warp++) {
        if (warp < warp_id()) sum.before += of_warp[warp];
        sum.total += of_warp[warp];
    }
    return sum;
}

template <class Word>
struct Bounds {
    Word low = ~Word{0}, high = 0;

    DEVICE void add(Word ordered) {
        low = lesser(low, ordered);
        high = greater(high, ordered);
    }

    DEVICE Bounds over_warp() const { return {warp_min(low), warp_max(high)}; }
};

// The bits that are set in some word, and those that are clear in some.
template <class Word>
struct BitsSeen {
    Word ones = 0, zeros = 0;

    DEVICE void add(Word word) {
        ones |= word;
        zeros |= ~word;
    }

    DEVICE Word differing() const { return ones & zeros; }
    DEVICE BitsSeen over_warp() const { return {warp_or(ones), warp_or(zeros)}; }
};

// Returns the result of an earlier over_block() again, provided that its scan storage is untouched.
template <class Summary>
DEVICE Summary recall_over_block(const uint32_t *scan_storage) {
    return reinterpret_cast<const Summary *>(scan_storage)[lesser(lane_id(), block_warps() - 1)].over_warp();
}

// Combines the summaries of all threads. Summary::over_warp() may meet one summary twice, so it must be
// idempotent, as a minimum or an OR is.
template <class Summary>
DEVICE Summary over_block(const Summary &own, uint32_t *scan_storage) {
    static_assert(sizeof(Summary) * WARP_THREADS <= SCAN_STORAGE_SIZE, "one summary a warp");
    auto *const of_warp = reinterpret_cast<Summary *>(scan_storage);
    const Summary summary = own.over_warp();
    if (lane_id() == 0) of_warp[warp_id()] = summary;
    __syncthreads();
    return recall_over_block<Summary>(scan_storage);
}
