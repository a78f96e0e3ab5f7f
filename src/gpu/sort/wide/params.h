// The wide level's parameters and tables. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_WIDE_PARAMS_H
#define LANESORT_GPU_SORT_WIDE_PARAMS_H

#include "gpu/sort/finish/params.h"
#include "gpu/sort/passes/params.h"

enum {
    WIDE_GROUP_BITS = 3,  // of the run table: a thread scans 8 digits, and writes their entries as one vector
    WIDE_GROUP = 1 << WIDE_GROUP_BITS,
    WIDE_TILE_SIZE = 128,  // bytes of keys that a thread of the pass holds
    FIT_PER_THREAD = 16,   // keys whose loads are in flight at once
    FIT_CELLS_PER_THREAD = 4,
    NEIGHBOUR_DISTANCE = 8,  // from each of its samples to a key that it is compared with
    CELL_SHIFT = 20,         // a key's cell is its place >> this
    MAX_CELLS = 1 << (32 - CELL_SHIFT),
    SAMPLES_PER_THREAD = 2,  // of a block that sorts a batch of the sample for the splitters
};

// Gives every key a place in [0, 2^32) that never decreases in the order of the sort. Places are even in the
// keys near `centre`, and in the logarithm of the distance from it further out. See key_map.cuh.
typedef struct key_map {
    uint64_t centre;    // an integer's ordered bits, or a float's bits
    uint64_t scale;     // the bits of a double for 64-bit floats, and else of a float
    float least, most;  // limits of the scaled distance
    uint32_t middle, factor;
} key_map;

// It starts zeroed.
typedef struct wide_state {
    uint32_t declined;  // if set, the fitted digits are not used
    counter64 listed;   // blocks that have listed their buckets << LISTED_SHIFT | items in oversized ones
} wide_state;

enum { LISTED_SHIFT = 40 };

// A tile of the pass. Beyond the last one, it has no items.
typedef struct wide_tile {
    uint32_t index, segment;  // both count through the level
    uint32_t number, tiles;   // within the segment
    uint32_t row, start, length;
    bool enters_segment;  // the block's tile before lay in another
} wide_tile;

typedef struct float_digits {
    uint32_t zero, nan;
} float_digits;

typedef struct wide_level {
    key_order order;
    column input;
    const uint32_t *wanted;
    const survey_result *survey;  // made by split.cu
    // The segments are `rows` rows of `length` in `tiles` tiles, or those of `ragged`. For ragged segments
    // the three numbers are upper limits, and all segments get as many digits as the longest.
    uint32_t rows, length, tiles;
    span_list ragged;
    wide_tile *listed_tiles;  // of ragged segments
    uint32_t tile_length, cell_count;
    // If the fit declines, splitters give the digits. With no `split_digits`, the level then sorts nothing.
    // The tables have room for `most_digits`.
    uint32_t fitted_digits, split_digits, most_digits;
    uint32_t depth;  // of the splitters' tree
    wide_state *state;
    // For each segment:
    key_map *maps;
    uint32_t *cells;               // `cell_count` entries; see CellDigits
    void *splitters;               // a tree of 2^depth ordered bits; see splitters.cuh
    float_digits *special_digits;  // by the splitters
    uint32_t *starts;              // where each bucket starts, and the last one ends. The pass sums these
    uint16_t *runs;
} wide_level;

// The groups of a tile's entries in the run table. One more digit ends the last run.
SHARED_FUNCTION uint32_t wide_groups(uint32_t digits) { return digits / WIDE_GROUP + 1; }

// A cell's entry holds its first digit, and in these low bits its number of digits. Both are fixed-point
// numbers, with as many fractional bits as fit.
enum { CELL_WIDTH_BITS = 14 };

enum { ROUGH = 1 << 20 };  // the limit of roughness, in the units in which the fit sums it

// The ordered bits from which the splitters are chosen: for each row, `batches` sorted batches of `length`.
typedef struct wide_sample {
    void *ordered_keys;
    uint32_t batches, length;
} wide_sample;

typedef struct wide_split_params {
    wide_level level;
    wide_sample sample;
    survey_params survey;
} wide_split_params;

typedef struct wide_fit_params {
    wide_level level;
    wide_sample sample;  // the blocks after those of the fit draw a batch each
    uint32_t *to_zero;   // the sort's counters, where no fill precedes the fit
    uint32_t words_to_zero;
    uint32_t parts, rounds;  // the blocks of a row, and how often each counts FIT_PER_THREAD keys a thread
    survey_result *survey;   // that a later launch will make, or NULL
    // With several parts, for each row: the cells' counts, then the parts that are done. It starts zeroed.
    uint32_t *sums;
    // Each stripe that is counted is drawn from its own share of the segment, which is this over 2^32.
    uint32_t stripe_share;
    uint32_t units, first_unit;  // the digits that the cells share, in the units of their entries
    uint32_t nan_unit;

    // The fit declines if:
    uint32_t most_alike;     // more samples than this share a cell with their neighbour in the input
    uint32_t most_repeats;   // more samples than this repeat another
    uint32_t heavy_copies;   // one key has this many copies in the sample
    uint32_t fewest_groups;  // 64-bit keys are two fields, and the upper has fewer values than this
    uint32_t most_at_ends;   // the cell at either end counts more keys than this
    float per_square;        // the counts' squared second differences, times this, sum to ROUGH
    struct {
        uint32_t counts, samples, owners, batch, map, scan_storage;
    } shared;
} wide_fit_params;

typedef struct wide_pass_params {
    wide_level level;
    column payload;
    item_columns target;  // values without a payload are indices
    bool in_bulk;         // tiles may leave by bulk stores
    struct {
        uint32_t items, origins;  // the origins may lie over the items
        uint32_t table;           // the row's cells or splitters
        uint32_t counters, map, tiles, scan_storage;
    } shared;
} wide_pass_params;

typedef struct wide_bundle_params {
    wide_level level;
    bundle_params bundle;
    uint32_t ranges;          // of MAX_DIGITS buckets, in a row
    uint64_t most_oversized;  // with more items in oversized buckets, the level declines; 0: never
} wide_bundle_params;

#endif
