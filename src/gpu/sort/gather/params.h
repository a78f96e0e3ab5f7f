// Describes a tile whose items lie scattered over runs, one run in each tile of an earlier launch.
#ifndef LANESORT_GPU_SORT_GATHER_PARAMS_H
#define LANESORT_GPU_SORT_GATHER_PARAMS_H

#include "gpu/sort/survey/params.h"

// A pass orders each tile by digit and leaves it where it was. The items of one digit in one tile are a
// run, and a bucket is its digit's runs in tile order. A run table says where each digit starts within each
// tile, and has one more digit for the tiles' lengths.
//
// The entries of 2^group_bits neighbouring digits lie together, tile after tile. A pass writes the entries of
// one tile and a gather reads those of one digit, so groups of several digits share the waste between the
// two.
SHARED_FUNCTION uint32_t run_entry(uint32_t digit, uint32_t tiles, uint32_t group_bits) {
    return ((digit >> group_bits) * tiles << group_bits) + (digit & ((1u << group_bits) - 1));
}

// A segment whose tiles a pass has ordered.
typedef struct passed_segment {
    uint64_t row, start, first_entry;
    uint32_t length, tiles, tile_length, group_bits;
} passed_segment;

typedef struct run_source {
    uint64_t start;        // the position of the first tile to look at
    uint64_t first_entry;  // the run table's entry for that tile and the bucket's first digit
    uint32_t end_offset;   // from the entry that starts a run to the one that ends it
    uint32_t tiles;        // from that tile to the segment's end; 0: the items lie in the input, in one piece
    uint16_t tile_length, group_bits;
    uint32_t skip;  // the leading items of these runs, which other blocks gather
} run_source;

typedef enum tile_kind {
    TILE_SORT,
    TILE_RETRY,         // a pass's atomics may have run out of lane order, so ballots rank the tile again
    TILE_COPY,          // its keys all tie
    TILE_OVERSIZED,     // part of a bucket too large for a block, which radix passes will sort
    TILE_MAY_SHOW_TIES  // floats that carry nothing and may include zeros or NaNs, whose order can be seen
} tile_kind;

// One block's share of a bucket.
typedef struct bucket_tile {
    run_source runs;
    uint64_t row, bucket_start;
    uint32_t offset, length;  // within the bucket
    union {
        uint32_t segment;        // in a pass
        uint32_t bucket_length;  // in the finish
        uint32_t flip;           // in the finish of keys only: XORed with this, they sort as unsigned
    };
    uint32_t kind;  // a tile_kind
} bucket_tile;

// Where a block stands in a list of tiles. It lies in shared memory, to leave the registers to the items.
typedef struct tile_cursor {
    bucket_tile tile, upcoming;
    survey_result survey;
    uint32_t next, stride, count;
} tile_cursor;

#endif
