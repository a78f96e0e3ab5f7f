// Gathers each bucket of the last partition level from its runs, sorts it on chip and writes it to its place.
#include "gpu/device/standby.cuh"
#include "gpu/sort/finish/params.h"
#include "gpu/sort/gather/gathered_tile.cuh"
#include "gpu/sort/gather/tile_list.cuh"

// A tile of an oversized bucket is only gathered, into the buffer from which radix passes will sort it.
template <class Bits>
struct FinishTile : GatheredTile<Bits> {
    const item_columns &oversized;

    DEVICE const item_columns &target(const tile_params &params) const {
        return this->kind() == TILE_OVERSIZED ? oversized : params.target;
    }
};

template <class Bits>
DEVICE void finish_buckets(const finish_params &params) {
    if (params.declined ? has_declined(params.declined) : stands_by(params.standby)) return;
    for_tiles(
        params.list.counts[0], params.tail_blocks, params.runs, params.survey,
        *shared_at<tile_cursor>(params.tile.shared.cursor),
        [&](bucket_tile *shared, uint32_t index) { fetch_struct(shared, &params.list.tiles[index]); },
        [&](const bucket_tile &tile, RunBounds own_run, auto look_ahead) {
            sort_tile<Bits>(params.tile,
                            FinishTile<Bits>{{params.tile, params.runs, tile, own_run}, params.oversized},
                            look_ahead);
        });
}

KERNEL(finish_32, finish_params, 1024, 1) { finish_buckets<uint32_t>(params); }
KERNEL(finish_64, finish_params, TILE_64_THREADS, 1) { finish_buckets<uint64_t>(params); }
