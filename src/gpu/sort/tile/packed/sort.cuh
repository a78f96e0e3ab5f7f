// The stable order of a tile's keys, whatever their width, by sorting them packed into 32 bits.
#pragma once

#include "gpu/sort/tile/packed/coarse_keys.cuh"
#include "gpu/sort/tile/packed/counting.cuh"
#include "gpu/sort/tile/packed/fallbacks.cuh"

// Leaves the packed keys in the tile as they come.
template <class Bits, class Shape>
DEVICE void stage_packed(const PackedSort<Bits, Shape> &sort, const Packed &packed) {
    if (sort.warp_has_items()) {
        const auto holds = sort.shape.striped_items();
        const auto own = sort.tile.striped();
        UNROLL for (int i = 0; i < ITEMS_PER_THREAD; i++) own[i] = holds(i) ? packed[i] : PADDING;
    }
    __syncwarp();
}

// Sorts by coarse keys: with a network, or with a counting step that tries `map` and then BITS. False if the
// bins were overfull each time.
template <class Bits, class Shape>
DEVICE bool sort_coarsely(const PackedSort<Bits, Shape> &sort, CoarseMap map, bool may_count) {
    KEEP_ROLLED for (;; map = CoarseMap::BITS) {
        Packed packed;
        const uint32_t top_coarse = begin_with_map(sort, map, packed);
        if (!may_count) {
            stage_packed(sort, packed);
            sort_tile_by_network(sort.tile, sort.shape.length, 1u << sort.shape.position_bits);
            return true;
        }
        if (sort_by_counting(sort, packed, top_coarse)) return true;
        // Keys that overfill a bin by the core's bits would do so all the more by those of the whole range.
        if (map == CoarseMap::BITS || map == CoarseMap::CORE_BITS) return false;
    }
}

// Afterwards origin(tile[slot], slot) is the slot whose item belongs at `slot`.
template <class Bits, class Shape>
DEVICE void sort_packed(const PackedSort<Bits, Shape> &sort, const KeyRange<Bits> &range,
                        bool networks_only) {
    if (threadIdx.x == 0) sort.notes.range = range;
    const bool may_count = Shape::single && !networks_only;
    const CoarseMap first = !may_count                          ? CoarseMap::BITS
                            : has_heavy_ends(sort.order, range) ? CoarseMap::ENDS_APART
                                                                : first_map(sort.order, range);
    __syncthreads();

    // The usual way: sort by coarse keys, then put right the keys that share one.
    if (sort_coarsely(sort, first, may_count)) {
        if (sort.notes.exact) return;
        if (repair_coarse_ties(sort, find_pairs(sort))) return;
    }
    // For clustered keys: radix passes.
    if (may_count) {
        if (sort_by_full_keys(sort)) return;
    }
    // For all that is left: networks.
    sort_by_networks(sort);
}
