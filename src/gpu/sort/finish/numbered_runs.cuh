// Finds where the items of a bundle lie, as RunMap does, but with a word of shared memory for each run
// instead of each slot. The runs that are not empty are numbered, and a slot finds its run by counting the
// heads before it.
#pragma once

#include "gpu/sort/finish/params.h"
#include "gpu/sort/gather/digit_runs.cuh"

struct RunScratch {
    uint32_t sums[WARP_THREADS];
    uint32_t first_run[WARP_THREADS];  // for each warp, the run that holds its first slot
};

// Calls body(first, is_cut) for each group of ITEM_GROUP striped items in [First, End) of which the warp
// holds any. `is_cut` says that it does not hold them all.
template <int N, int First = 0, int End = N, class Body>
DEVICE void for_touched_groups(uint32_t length, Body body) {
    const auto room = static_cast<int>(uniform(length - warp_first_slot<N>()));
    UNROLL for (int first = First; first < End; first += ITEM_GROUP) {
        if (first * WARP_THREADS >= room) return;
        body(first, (first + ITEM_GROUP) * WARP_THREADS > room);
    }
}

template <int N>
struct NumberedRuns {
    static constexpr int EACH = WORDS_RUNS_PER_THREAD;
    static constexpr uint32_t WARP_SLOTS = N * WARP_THREADS;

    uint32_t *heads;      // a bit a slot, but none at a warp's first
    uint32_t *distances;  // from each run's slots to its items
    RunScratch &scratch;

    // Warps take consecutive tiles.
    static DEVICE void load(RunBounds (&runs)[EACH], const uint16_t *table, const bucket_tile &tile) {
        UNROLL for (int i = 0; i < EACH; i++) runs[i] = load_run(table, tile.runs, striped_slot<EACH>(i));
    }

    // Passes barriers. The sums count slots in their low half and runs in their high half.
    DEVICE void mark(const RunBounds (&runs)[EACH], const bucket_tile &tile) const {
        const bool has_runs = uniform(uint32_t{warp_has_slots<EACH>(tile.runs.tiles)});
        uint32_t before[EACH] = {}, of_warp = 0;
        if (has_runs) {
            UNROLL for (int i = 0; i < EACH; i++) {
                const uint32_t length = runs[i].end - runs[i].start,
                               own = length | uint32_t{length != 0} << 16;
                before[i] = of_warp + warp_inclusive_sum(own) - own;
                of_warp += warp_sum(own);
            }
        }
        if (lane_id() < N) heads[warp_id() * N + lane_id()] = 0;
        if (lane_id() == 0) scratch.sums[warp_id()] = of_warp;
        __syncthreads();
        if (has_runs) {
            const uint32_t earlier = warp_sum(lane_id() < warp_id() ? scratch.sums[lane_id()] : 0);
            UNROLL for (int i = 0; i < EACH; i++) {
                const uint32_t position = striped_slot<EACH>(i) * tile.runs.tile_length + runs[i].start;
                add_run((earlier + before[i]) >> 16, (earlier + before[i]) & 0xffff,
                        runs[i].end - runs[i].start, position);
            }
        }
        __syncthreads();
    }

    DEVICE void add_run(uint32_t number, uint32_t slot, uint32_t length, uint32_t position) const {
        if (!length) return;
        distances[number] = position - slot;
        if (slot % WARP_SLOTS) atomicOr(&heads[slot / WARP_THREADS], 1u << slot % WARP_THREADS);
        KEEP_ROLLED for (uint32_t warp = divide_up(slot, WARP_SLOTS); warp * WARP_SLOTS < slot + length;
                         warp++) {
            scratch.first_run[warp] = number;
        }
    }

    // Calls load(item, distance, held) for the items from First up to End, in the groups that the warp
    // touches. An item that is held lies `distance` beyond its slot. `run` is that of the slot before them,
    // and moves on.
    template <int First, int End, class Load>
    DEVICE void for_items(uint32_t length, uint32_t &run, Load load) const {
        const uint32_t *const own_heads = heads + warp_id() * N, through_lane = lanes_below() * 2 + 1;
        const StripedPrefix<N> holds(length);
        if (First == 0) run = scratch.first_run[warp_id()];
        for_touched_groups<N, First, End>(length, [&](int first, bool) {
            const uint4 vector = *reinterpret_cast<const uint4 *>(own_heads + first);
            const uint32_t stripes[ITEM_GROUP] = {vector.x, vector.y, vector.z, vector.w};
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                load(first + i, distances[run + __popc(stripes[i] & through_lane)], holds(first + i));
                run += __popc(stripes[i]);
            }
        });
    }
};
