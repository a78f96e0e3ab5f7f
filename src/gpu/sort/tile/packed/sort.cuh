// The stable order of a tile's keys, whatever their width, by sorting 32-bit words.
#pragma once

#include "gpu/sort/tile/packed/coarse_keys.cuh"
#include "gpu/sort/tile/packed/counting.cuh"
#include "gpu/sort/tile/packed/fallbacks.cuh"

// Leaves the words in the tile as they come.
template <class Bits, class Shape>
DEVICE void stage_packed(const PackedSort<Bits, Shape> &sort, const Packed &packed) {
    if (sort.warp_has_items()) {
        const auto holds = sort.shape.striped_items();
        const auto own = sort.tile.striped();
        UNROLL for (int i = 0; i < ITEMS_PER_THREAD; i++) own[i] = holds(i) ? packed[i] : PADDING;
    }
    __syncwarp();
}

// False if it gives up.
template <class Bits, class Shape>
DEVICE bool sort_coarsely(const PackedSort<Bits, Shape> &sort, CoarseMap map, bool counts) {
    KEEP_ROLLED for (;; map = CoarseMap::BITS) {
        Packed packed;
        const uint32_t top_coarse = begin_with_map(sort, map, packed);
        if (!counts) {
            stage_packed(sort, packed);
            sort_tile_by_network(sort.tile, sort.shape.length, 1u << sort.shape.position_bits);
            return true;
        }
        if (sort_by_counting(sort, packed, top_coarse)) return true;
        // What crowds by the core's bits would crowd more by those of the whole range.
        if (map == CoarseMap::BITS || map == CoarseMap::CORE_BITS) return false;
    }
}

// Afterwards origin(tile[slot], slot) is the slot whose item belongs at `slot`.
template <class Bits, class Shape>
DEVICE void sort_packed(const PackedSort<Bits, Shape> &sort, const KeyRange<Bits> &range,
                        bool networks_only) {
    if (threadIdx.x == 0) sort.notes.range = range;
    const bool counts = Shape::single && !networks_only;
    const CoarseMap first = !counts                             ? CoarseMap::BITS
                            : has_heavy_ends(sort.order, range) ? CoarseMap::ENDS_APART
                                                                : first_map(sort.order, range);
    __syncthreads();
    if (sort_coarsely(sort, first, counts) &&
        (sort.notes.exact || repair_coarse_ties(sort, find_pairs(sort))))
        return;
    if (!counts || !sort_by_full_keys(sort)) sort_by_networks(sort);
}
