// Both launches of a sort by slices, for 32-bit integers that carry nothing. The finish needs no packing for
// these, and takes half as long as radix passes.
#include "gpu/sort/gather/gathered_tile.cuh"
#include "gpu/sort/slices/cuts.cuh"

KERNEL(integer_tiles, slice_params, 1024, 1) {
    const OwnTile tile{params};
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    sort_integers(params.tile, WholeSegment(tile.row, tile.start(), uniform(tile.length())));
    const PackedTile sorted{shared_at<uint32_t>(params.tile.shared.packed)};
    tile.publish_samples([&](uint32_t place) { return sorted[place]; });
}

DEVICE void sort_integer_piece(const slice_params &params, uint32_t row, uint32_t start, uint32_t length) {
    tile_cursor &cursor = *shared_at<tile_cursor>(params.tile.shared.cursor);
    if (opaque(threadIdx.x) == 0) {
        const run_source runs = {0, 0, MAX_ROW_TILES, params.tiles, static_cast<uint16_t>(params.tile_length),
                                 0, 0};
        cursor.tile = {runs, row, start, 0, length, {length}, TILE_SORT};
        cursor.survey.flags = SURVEY_NO_SHORTCUT;
    }
    __syncthreads();
    const uint16_t *const cuts = shared_at<uint16_t>(params.shared.table + offsetof(cut_table, piece));
    const GatheredTile<uint32_t> tile(params.tile, cuts, cursor.tile,
                                      load_run(cuts, cursor.tile.runs, opaque(threadIdx.x)));
    sort_integers(params.tile, tile);
}

KERNEL(integer_slices, slice_params, 1024, 1) { sort_slice<uint32_t, sort_integer_piece>(params); }
