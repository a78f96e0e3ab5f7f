// Gathers each bucket of the last partition level from its runs, sorts it on chip and writes it to its place.
#include "gpu/sort/partition/tile_list.cuh"
#include "gpu/sort/tile/gathered_tile.cuh"

template <class Bits>
DEVICE void finish_buckets(const finish_params &params) {
    wait_for_previous_kernel();
    for_tiles(
        params.list.counts[0], params.tail_blocks, params.runs, params.survey,
        *shared_at<tile_cursor>(params.shared.cursor),
        [&](bucket_tile *shared, uint32_t index) { fetch_struct(shared, &params.list.tiles[index]); },
        [&](const bucket_tile &tile, RunBounds own_run, auto look_ahead) {
            sort_tile<Bits>(params, GatheredTile<Bits>(params, params.runs, tile, own_run), look_ahead);
        });
}

KERNEL(finish_32, finish_params, 1024, 1) { finish_buckets<uint32_t>(params); }
KERNEL(finish_64, finish_params, 1024, 1) { finish_buckets<uint64_t>(params); }
