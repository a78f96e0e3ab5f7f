// Gathers each bucket of the last partition level from its runs, sorts it on chip and writes it to its place.
#include "block/gathered_tile.cuh"
#include "block/tile_list.cuh"

template <class Word>
DEVICE void finish_buckets(const finish_params &params) {
    wait_for_previous_kernel();
    for_tiles(
        params.list.counts[0], params.brief_blocks, params.runs, params.survey,
        *shared_at<tile_cursor>(params.shared.cursor),
        [&](bucket_tile *shared, uint32_t index) { fetch_struct(shared, &params.list.tiles[index]); },
        [&](const bucket_tile &tile, RunBounds own_run, auto look_ahead) {
            finish_tile<Word>(params, GatheredTile<Word>(params, params.runs, tile, own_run), look_ahead);
        });
}

KERNEL(buckets_32, finish_params, 1024, 1) { finish_buckets<uint32_t>(params); }
KERNEL(buckets_64, finish_params, 1024, 1) { finish_buckets<uint64_t>(params); }
