// The order in which a pass takes the tiles of its buckets.
//
// The runs of neighbouring buckets share sectors at their ends. Memory is read twice for those unless both
// tiles run at about the same time. So a few neighbouring buckets form a band, whose tiles are
// listed together, by how far into their bucket they lie.
#pragma once

#include "gpu/device/thread.cuh"
#include "gpu/sort/partition/params.h"

struct Band {
    static constexpr uint32_t UNCLAIMED = ~0u, BEING_CLAIMED = ~0u - 1;

    const split_params &params;
    uint32_t bucket;  // the block's own, by its number in the level before
    band_storage &storage;

    DEVICE uint32_t own() const { return bucket & (params.band_buckets - 1); }
    DEVICE uint32_t &first_tile() const { return storage.first_tile; }

    // One warp calls this, before a barrier. The first block to come claims for all. The others wait only for
    // a block that already runs.
    DEVICE void claim() const {
        const level_tables &parent = params.parent;
        const uint32_t first = bucket - own(), member = first + lane_id();
        const bool is_bucket = lane_id() < params.band_buckets && member < parent.counts->buckets &&
                               parent.owners[member] != NO_OWNER;
        const uint32_t length = is_bucket ? parent.starts[member + 1] - parent.starts[member] : 0;
        const uint32_t tiles = length ? cut_segment(length, params.max_tile_length).tiles : 0;
        storage.tiles[lane_id()] = tiles;
        const uint32_t total = warp_sum(tiles);
        if (lane_id() != 0) return;
        uint32_t claimed = atomicCAS(&parent.bands[first], UNCLAIMED, BEING_CLAIMED);
        if (claimed == UNCLAIMED) {
            claimed = atomicAdd(&params.level.counts->tiles, total);
            store_relaxed(&parent.bands[first], claimed);
        }
        for (; claimed == BEING_CLAIMED; claimed = load_relaxed(&parent.bands[first])) pause();
        first_tile() = claimed;
    }

    // The number of the band's tiles that come before this one of the block's bucket.
    DEVICE uint32_t place_of(uint32_t tile) const {
        const uint32_t own_tiles = storage.tiles[own()];
        // Counts of tiles lie below 2^24, so half a unit exceeds the reciprocal's error: quotients are exact.
        const double reciprocal = 1.0 / own_tiles;
        uint32_t place = 0;
        _Pragma("unroll 4") for (uint32_t member = 0; member < params.band_buckets; member++) {
            // At an equal fraction, the earlier bucket goes first.
            const double rounding = own_tiles + (member < own() && storage.tiles[member] ? 0.5 : -0.5);
            place += static_cast<uint32_t>((static_cast<double>(tile) * storage.tiles[member] + rounding) *
                                           reciprocal);
        }
        return place;
    }
};
