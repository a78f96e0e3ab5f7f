// Finds where the items of a bucket's tile lie: they are scattered over the runs that a pass left.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/sort/gather/params.h"
#include "gpu/sort/survey/half_width.cuh"

// Within the run's tile.
struct RunBounds {
    uint32_t start = 0, end = 0;
};

DEVICE RunBounds load_run(const uint16_t *table, const run_source &runs, uint32_t run) {
    if (run >= runs.tiles) return {};
    const uint16_t *const entry = table + runs.first_entry + (run << runs.group_bits);
    return {entry[0], entry[runs.end_offset]};
}

// A load in flight holds a line of L1, and a finish's shared memory leaves too few for a tile. So its runs
// are first asked into L2, which holds none, and the loads then return sooner. A pass's runs are shorter, and
// there the hints cost more than they save.
DEVICE void prefetch_run(const column &array, const bucket_tile &tile, uint32_t position, uint32_t count) {
    constexpr uint32_t LINE = 128, MOST_LINES = 16;
    if (!array.base) return;
    const char *const first = segment_start<char>(array, tile.row, tile.runs.start + position);
    const uint32_t size = count * array.width;
    if (size > MOST_LINES * LINE) return prefetch_to_l2(first, size);
    KEEP_ROLLED for (uint32_t offset = 0; offset < size;
                     offset +=
                     LINE - static_cast<uint32_t>(reinterpret_cast<uintptr_t>(first + offset) % LINE)) {
        prefetch_line_to_l2(first + offset);
    }
}

// A slot is a head if a run starts there. Each head records how far its source lies from its slot, and an
// item takes that distance from the last head at or before it.
template <int N>
struct RunMap {
    static_assert(N <= WARP_THREADS, "a lane prepares each of its warp's stripes");
    static constexpr uint32_t warp_slots = N * WARP_THREADS;

    uint32_t *heads;      // a bit a slot
    uint32_t *distances;  // a word a slot
    uint32_t *scan_storage;

    DEVICE void add_head(uint32_t slot, uint32_t distance) const {
        atomicOr(&heads[slot / WARP_THREADS], 1u << slot % WARP_THREADS);
        distances[slot] = distance;
    }

    // Marks the heads, and calls on_run(position, count) for each run's part of the tile. Thread t passes the
    // t-th run, from load_run(). Passes barriers.
    template <class OnRun>
    DEVICE void mark_runs(const uint16_t *table, const run_source &runs, uint32_t length, RunBounds run,
                          OnRun on_run) const {
        const uint32_t end = uniform(runs.skip + length);
        if (lane_id() < N) heads[warp_id() * N + lane_id()] = 0;
        for (uint32_t tile = threadIdx.x, seen = 0;;) {
            const RunBounds upcoming = load_run(table, runs, tile + blockDim.x);
            const uint32_t run_length = run.end - run.start;
            const BlockSum scanned = block_sum(run_length, scan_storage);
            const uint32_t first = seen + scanned.before;
            const uint32_t distance = tile * runs.tile_length + run.start - (first - runs.skip);
            const uint32_t stop = greater(lesser(first + run_length, end), runs.skip) - runs.skip;
            uint32_t slot = greater(first, runs.skip) - runs.skip;
            if (slot < stop) on_run(slot + distance, stop - slot);
            // A head at the start of each warp's slots keeps the search for the last head within the warp.
            for (; slot < stop; slot = (slot | (warp_slots - 1)) + 1) add_head(slot, distance);
            seen += scanned.total;
            __syncthreads();
            if (seen >= end) return;
            tile += blockDim.x;
            run = upcoming;
        }
    }

    // Makes the first slot of each of this warp's stripes a head, so that an item looks at one word of heads.
    DEVICE void head_every_stripe() const {
        const uint32_t stripe = warp_id() * N + lane_id();
        const uint32_t own = lane_id() < N ? heads[stripe] : 0;
        const uint32_t earlier = top_bit((__ballot_sync(~0u, own != 0) & lanes_below()) | 1);
        const uint32_t last_head = __shfl_sync(~0u, stripe * WARP_THREADS + top_bit(own | 1), earlier);
        const bool lacks_head = lane_id() < N && !(own & 1);
        const uint32_t distance = lacks_head ? distances[last_head] : 0;
        __syncwarp();
        if (lacks_head) {
            distances[stripe * WARP_THREADS] = distance;
            heads[stripe] = own | 1;
        }
        __syncwarp();
    }

    // Finds each striped item's distance: its source is at runs.start + slot + distance. That is never
    // negative, since no run is longer than its tile, so a load can take the slot as a constant offset.
    // Follows mark_runs().
    DEVICE void find_distances(uint32_t (&found)[N]) const {
        head_every_stripe();
        const uint32_t through_lane = lanes_below() * 2 + 1;
        const auto *const own_heads = reinterpret_cast<const uint4 *>(heads + warp_id() * N);
        const uint32_t own_distances =
            opaque(warp_first_slot<N>() * uint32_t{sizeof(uint32_t)} + offset_in_shared(distances));
        UNROLL for (int i = 0; i < N; i += 4) {
            const uint4 vector = own_heads[i / 4];
            const uint32_t stripes[4] = {vector.x, vector.y, vector.z, vector.w};
            UNROLL for (int k = 0; k < 4; k++) {
                const uint32_t *const head =
                    shared_at<uint32_t>(own_distances) + top_bit(stripes[k] & through_lane);
                found[i + k] = head[(i + k) * WARP_THREADS];
            }
        }
    }
};

// Loads the keys that lie `distances` beyond their slots. Slots beyond the tile get an arbitrary key.
template <class Bits, int N>
DEVICE void load_gathered_keys(Bits (&keys)[N], const uint32_t (&distances)[N], const column &array,
                               const HalfWidth<Bits> &halving, const bucket_tile &tile) {
    const column stored = halving.as_stored(array);
    with_word<sizeof(Bits) / 2, sizeof(Bits)>(stored.width, [&](auto word) {
        using Stored = decltype(word);
        const Stored *const own =
            opaque(segment_start<Stored>(stored, tile.row, tile.runs.start) + striped_slot<N>(0));
        const StripedPrefix<N> holds(tile.length);
        // Without opaque, sm_100 code sums every 64-bit offset before the first load, and spills them.
        UNROLL for (int i = 0; i < N; i++) {
            keys[i] = halving.widen(holds(i) ? (own + opaque(distances[i]))[i * WARP_THREADS] : Stored{0});
        }
    });
}
