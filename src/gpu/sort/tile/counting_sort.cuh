// Sorts a tile of 32-bit words in about linear time: one counting step puts each word near its place, and
// 16-wide networks over overlapping windows do the rest. A word is a whole key (keys_only.cuh) or a key
// packed with its position (packed/).
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/block_network.cuh"
#include "gpu/sort/tile/spread.cuh"

using PackedTile = TileArray<uint32_t, ITEMS_PER_THREAD>;
using PackedNetwork = BlockNetwork<uint32_t, ITEMS_PER_THREAD>;
using Packed = uint32_t[ITEMS_PER_THREAD];

constexpr uint32_t PADDING = ~0u;
constexpr uint32_t HALF_WINDOW = ITEMS_PER_THREAD / 2;

// With more words than this in an even bin, bins by quantiles are faster than the windows.
constexpr uint32_t OVERFULL = 11 * HALF_WINDOW;

// Sorts the first `length` words of the tile, which are padded to a whole thread's share, in a time that does
// not depend on them.
DEVICE void sort_tile_by_network(const PackedTile &tile, const uint32_t &length, const uint32_t &width) {
    constexpr int N = ITEMS_PER_THREAD;
    Packed words;
    UNROLL for (uint32_t &word : words) word = PADDING;
    if (blocked_slot<N>() < length) tile.load(words, blocked_slot<N>());
    PackedNetwork{tile, length}.sort(words, width);
    if (blocked_slot<N>() < length) tile.store(words, blocked_slot<N>());
    __syncthreads();
}

// How a counting step divides the scan storage. Its parts are live at the same time.
struct CountingScratch {
    uint32_t warp_sums[WARP_THREADS];  // block_sum() uses the start of the storage
    uint32_t fullest_of_warp[WARP_THREADS];
    uint32_t spare_bins[WARP_THREADS];  // one a lane, for slots beyond the tile
    // A Bounds<uint32_t> for each warp, since sort_words() has no registers to keep them in.
    uint32_t kept_bounds[2 * WARP_THREADS];
};
static_assert(sizeof(CountingScratch) <= SCAN_STORAGE_SIZE, "it lies in the scan storage");

struct CountingSort {
    PackedTile tile;
    uint32_t *bins;  // BINS_PER_THREAD for each thread
    uint32_t *scan_storage;
    const uint32_t &length;

    static DEVICE uint32_t bin_count() { return BINS_PER_THREAD * blockDim.x; }
    DEVICE CountingScratch &scratch() const { return *reinterpret_cast<CountingScratch *>(scan_storage); }

    // A thread's bins are one vector in each half of the array, which avoids bank conflicts.
    DEVICE uint4 &own_bins(int half) const {
        return reinterpret_cast<uint4 *>(bins)[half * blockDim.x + threadIdx.x];
    }

    // A barrier must come between this and count().
    DEVICE void clear() const { own_bins(0) = own_bins(1) = make_uint4(0, 0, 0, 0); }

    // Increments the bin_at(item) of each striped item, and calls drawn(item, the bin's old value, whether
    // the tile holds the item). Slots beyond the tile increment a spare bin, since a test around an atomic
    // would be a branch.
    template <class BinAt, class Drawn>
    DEVICE void draw_from_bins(BinAt bin_at, Drawn drawn) const {
        uint32_t *const spare = scratch().spare_bins + lane_id();
        for_held_groups<ITEMS_PER_THREAD>(length, [&](int first, auto holds) {
            uint32_t counts[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                uint32_t *const bin = bins + bin_at(first + i);
                counts[i] = atomicAdd(holds(first + i) ? bin : spare, 1u);
            }
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) drawn(first + i, counts[i], holds(first + i));
        });
    }

    // Counts the striped items into bins and turns the counts into starts. Returns the fullest bin's count.
    // Ends with a barrier.
    template <class BinAt>
    DEVICE uint32_t count(BinAt bin_at) const {
        draw_from_bins(bin_at, [](int, uint32_t, bool) {});
        __syncthreads();

        const uint4 low = own_bins(0), high = own_bins(1);
        const auto most = [](uint4 v) { return max(max(v.x, v.y), max(v.z, v.w)); };

        uint32_t *const fullest_of_warp = scratch().fullest_of_warp;
        const uint32_t fullest = warp_max(max(most(low), most(high)));
        if (lane_id() == 0) fullest_of_warp[warp_id()] = fullest;
        // A tile has fewer than 2^16 words, so one scan serves both halves.
        const BlockSum scanned = block_sum(sum_of(low) | sum_of(high) << 16, scan_storage);
        own_bins(0) = starts_of(low, scanned.before & 0xffff);
        own_bins(1) = starts_of(high, (scanned.before >> 16) + (scanned.total & 0xffff));
        const uint32_t fullest_of_block =
            warp_max(lane_id() < block_warps() ? fullest_of_warp[lane_id()] : 0);
        __syncthreads();
        return fullest_of_block;
    }

    // Stores each word in the bin in which count() met it. SharedSpace says that the bins lie inside the
    // tile, so that all slots must be drawn before any is written.
    template <bool SharedSpace, class BinAt>
    DEVICE void place(const Packed &words, BinAt bin_at) const {
        if constexpr (SharedSpace) {
            Packed slots = {};
            draw_from_bins(bin_at, [&](int item, uint32_t slot, bool) { slots[item] = slot; });
            __syncthreads();
            for_held_slots<ITEMS_PER_THREAD>(length, [&](int item) { tile[slots[item]] = words[item]; });
        } else {
            draw_from_bins(bin_at, [&](int item, uint32_t slot, bool held) {
                if (held) tile[slot] = words[item];
            });
        }
        pad();
    }

    // Pads the tile to a multiple of ITEMS_PER_THREAD, and passes a barrier.
    DEVICE void pad() const {
        if (threadIdx.x < (0 - length) % ITEMS_PER_THREAD) tile[length + threadIdx.x] = PADDING;
        __syncthreads();
    }

    // Sorts bins of up to `fullest` words by odd-even transposition of half windows. A bin takes a round for
    // each half window that it overlaps. Ends with a barrier.
    DEVICE void sort_windows(uint32_t fullest) const {
        const uint32_t rounds = (fullest + 2 * HALF_WINDOW - 2) / HALF_WINDOW;
        const uint32_t own = blocked_slot<ITEMS_PER_THREAD>();
        Packed window;
        if (own < length) {
            tile.load(window, own);
            sort_in_thread(window);
            tile.store(window, own);
        }
        __syncthreads();
        KEEP_ROLLED for (uint32_t round = 1; round < rounds; round++) {
            const uint32_t first = own + round % 2 * HALF_WINDOW;
            bool changed = false;
            if (first + HALF_WINDOW < length) {
                tile.load(window, first);
                changed = window[HALF_WINDOW - 1] > window[HALF_WINDOW];
                if (changed) {
                    merge_runs<HALF_WINDOW>(window);
                    tile.store(window, first);
                }
            }
            if (!__syncthreads_or(changed)) return;
        }
    }
};
