// A tile of the finish whose items lie scattered over runs.
#pragma once

#include "block/finish.cuh"
#include "block/runs.cuh"

struct GatheredTile : SingleShape {
    const bucket_tile &tile;
    uint32_t sources[FINISH_ITEMS];

    // Passes barriers.
    DEVICE GatheredTile(const finish_params &params, const uint16_t *runs, const bucket_tile &listed)
        : SingleShape(uniform(listed.length)), tile(listed) {
        const RunMap<FINISH_ITEMS> map{shared_at<uint32_t>(params.shared.heads),
                                       shared_at<uint32_t>(params.shared.words),
                                       shared_at<uint32_t>(params.shared.exchange)};
        map.locate(sources, runs, tile.runs, length);
    }

    DEVICE tile_kind kind() const { return static_cast<tile_kind>(uniform(uint32_t{tile.kind})); }

    // Its indices were made by an earlier launch, and are its values.
    DEVICE uint64_t first_index(StripedItem) const { return 0; }

    template <class Word>
    DEVICE const Word *source(const column &array, StripedItem item) const {
        return segment_start<Word>(array, tile.row, tile.runs.start) + sources[item.number];
    }

    template <class Word>
    DEVICE Word *target(const column &array, StripedItem item) const {
        Word *const bucket = segment_start<Word>(array, tile.row, tile.bucket_start, tile.bucket_length);
        return item.in(bucket + tile.offset);
    }
};
