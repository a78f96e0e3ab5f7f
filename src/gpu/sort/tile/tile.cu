// Sorts rows on chip: many short ones to a block, or one to a block.
#include "gpu/sort/tile/sort_tile.cuh"

struct RowsOfTile {
    uint64_t first_row;
    uint32_t row_length;

    DEVICE uint32_t length(uint32_t) const { return row_length; }
    DEVICE uint64_t start(uint32_t) const { return 0; }

    // The host sees to it that a tile spans fewer than 2^32 elements.
    template <class Word>
    DEVICE auto addresses(const column &array, uint32_t bits) const {
        const uint32_t gap = static_cast<uint32_t>(array.row_stride / sizeof(Word)) - (1u << bits);
        return [first = opaque(segment_start<Word>(array, first_row, 0)), gap, bits](uint32_t slot) {
            return first + (slot + (slot >> bits) * gap);
        };
    }
};

template <class Bits>
DEVICE void sort_short_rows(const rows_params &params) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const uint32_t bits = bit_length(params.segment_length - 1),
                   tile_rows = blockDim.x * ITEMS_PER_THREAD >> bits;
    for (uint64_t row = uint64_t{blockIdx.x} * tile_rows; row < params.rows;
         row += uint64_t{gridDim.x} * tile_rows) {
        const auto rows = static_cast<uint32_t>(lesser<uint64_t>(tile_rows, params.rows - row));
        sort_tile<Bits>(params.tile, ShortSegments<RowsOfTile>({row, params.segment_length}, rows, bits));
        __syncthreads();
    }
}

template <class Bits>
DEVICE void sort_rows(const rows_params &params) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    // A tile here has over a hundred items, so 32 bits count more tiles than a device can hold.
    const auto row_tiles = static_cast<uint32_t>(params.row_tiles);
    for (uint32_t tile = blockIdx.x; tile < params.rows * row_tiles; tile += gridDim.x) {
        const uint32_t row = row_tiles == 1 ? tile : tile / row_tiles;
        const uint64_t start = uint64_t{tile - row * row_tiles} * params.segment_length;
        const auto length =
            uniform(static_cast<uint32_t>(lesser<uint64_t>(params.segment_length, params.length - start)));
        sort_segment<Bits>(params.tile, WholeSegment(row, start, length));
        __syncthreads();
    }
}

KERNEL(short_rows_32, rows_params, 128, 6) { sort_short_rows<uint32_t>(params); }
KERNEL(short_rows_64, rows_params, 128, 5) { sort_short_rows<uint64_t>(params); }
KERNEL(rows_32, rows_params, 1024, 1) { sort_rows<uint32_t>(params); }
KERNEL(rows_64, rows_params, TILE_64_THREADS, 1) { sort_rows<uint64_t>(params); }
