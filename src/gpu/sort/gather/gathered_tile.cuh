// A Tile for sort_tile() whose items lie scattered over runs.
#pragma once

#include "gpu/sort/gather/digit_runs.cuh"
#include "gpu/sort/survey/half_width.cuh"
#include "gpu/sort/tile/sort_tile.cuh"

static_assert(sizeof(tile_cursor) <= CURSOR_SIZE, "the host sizes this");

template <class Bits>
struct GatheredTile : SingleShape {
    static constexpr bool carries_indices = true;

    const bucket_tile &tile;
    uint32_t distances[ITEMS_PER_THREAD];

    // Passes barriers.
    DEVICE GatheredTile(const tile_params &params, const uint16_t *runs, const bucket_tile &listed,
                        RunBounds own_run)
        : SingleShape(uniform(listed.length)), tile(listed) {
        position_bits = uniform(position_bits);  // or a register holds length - 1 throughout
        const RunMap<ITEMS_PER_THREAD> map{shared_at<uint32_t>(params.shared.heads),
                                           shared_at<uint32_t>(params.shared.packed),
                                           shared_at<uint32_t>(params.shared.scan_storage)};
        map.mark_runs(runs, tile.runs, length, own_run, [&](uint32_t position, uint32_t count) {
            if (!params.prefetches) return;
            prefetch_run(key_storage<Bits>(params).as_stored(params.source.keys), tile, position, count);
            prefetch_run(params.source.values, tile, position, count);
        });
        map.find_distances(distances);
    }

    DEVICE tile_kind kind() const { return static_cast<tile_kind>(uniform(tile.kind)); }
    DEVICE bool needs_sorting() const { return kind() == TILE_SORT; }

    template <class KeyBits>
    static DEVICE HalfWidth<KeyBits> key_storage(const tile_params &params) {
        return {&shared_at<tile_cursor>(params.shared.cursor)->survey, true};
    }

    // Its indices were made by an earlier launch, and are its values.
    DEVICE uint64_t first_index(StripedItem) const { return 0; }

    template <class Word>
    DEVICE auto sources(const column &array) const {
        return [this, at_slot = striped_from(segment_start<const Word>(array, tile.row, tile.runs.start))](
                   StripedItem item) { return at_slot(item) + distances[item.number]; };
    }

    template <class Word>
    DEVICE auto targets(const column &array) const {
        return striped_from(segment_start<Word>(array, tile.row, tile.bucket_start, tile.bucket_length) +
                            tile.offset);
    }
};
