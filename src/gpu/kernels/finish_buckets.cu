// Gathers each bucket of the last partition level from its runs, sorts it on chip and writes it to its place.
#include "block/finish.cuh"
#include "block/runs.cuh"
#include "block/tile_list.cuh"

struct GatheredTile : SingleShape {
    const bucket_tile &tile;
    uint32_t sources[FINISH_ITEMS];

    DEVICE GatheredTile(const finish_params &params, const bucket_tile &listed)
        : SingleShape(uniform(listed.length)), tile(listed) {
        const RunMap<FINISH_ITEMS> map{shared_at<uint32_t>(params.shared.heads),
                                       shared_at<uint32_t>(params.shared.words),
                                       shared_at<uint32_t>(params.shared.exchange)};
        map.locate(sources, params.runs, tile.runs, length);
    }

    DEVICE tile_kind kind() const { return static_cast<tile_kind>(uniform(uint32_t{tile.kind})); }

    // A bucket's indices were made by the first pass, and are its values.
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

template <class Word>
DEVICE void finish_buckets(const finish_params &params) {
    wait_for_previous_kernel();
    for_tiles(
        params.list.counts[0], params.look_ahead, *shared_at<tile_cursor>(params.shared.cursor),
        [&](bucket_tile *shared, uint32_t index) { fetch_struct(shared, &params.list.tiles[index]); },
        [&](const bucket_tile &tile, const bucket_tile &later) {
            if (params.look_ahead)
                prefetch_tile(later, params.runs,
                              Packing<Word>(params.survey, true).narrowed(params.source.keys),
                              params.source.values);
            finish_tile<Word>(params, GatheredTile(params, tile));
        });
}

KERNEL(buckets_32, finish_params, 1024, 1) { finish_buckets<uint32_t>(params); }
KERNEL(buckets_64, finish_params, 1024, 1) { finish_buckets<uint64_t>(params); }
