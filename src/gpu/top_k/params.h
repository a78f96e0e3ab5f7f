// The structs that the kernels of lanesort_top_k take. gpu/device/types.h has the conventions.
//
// A row is one sequence to select from. An entry is a key's rank above its position in the row, so a row's
// entries differ, and its top k are its k least entries. In a kernel's name, 32 or 64 is the width of both
// halves.
#ifndef LANESORT_GPU_TOP_K_PARAMS_H
#define LANESORT_GPU_TOP_K_PARAMS_H

#include <stdbool.h>

#include "core/key_order.h"
#include "gpu/device/types.h"

enum {
    TOP_K_SORTED_PER_THREAD = 8,  // entries in a network
    TOP_K_TILE_SIZE = 64,         // bytes of ranks that a thread takes from a tile
    TOP_K_BINS_PER_THREAD = 4,
    TOP_K_NOTES_SIZE = 16,  // bytes of shared memory for a block's counts
    TOP_K_BOUND_SIZE = 80,  // and for its bound
    TOP_K_TAKEN_PER_THREAD = 4,
};

// Element i of row r * inner + j lies at r * stride + i * inner + j.
typedef struct row_layout {
    uint64_t stride, inner;
} row_layout;

typedef struct top_k_arrays {
    key_order order;
    uint64_t rows, length, k;
    row_layout in, out;  // only the networks take keys with an inner above 1
    const char *keys;
    char *keys_out, *indices_out;
    const char *lengths;
    uint32_t index_width, length_width;
} top_k_arrays;

// 2^group_bits threads share a row. Each `run_threads` of them hold a sorted run of at least k entries.
typedef struct top_k_network_params {
    top_k_arrays arrays;
    uint32_t group_bits, run_threads;
} top_k_network_params;

// One random entry in each stretch of `spacing`. The threshold is the `wanted`-th least of them.
typedef struct top_k_sampling {
    uint32_t count;  // 0: no threshold
    uint32_t spacing, wanted;
} top_k_sampling;

typedef struct top_k_shared {
    uint32_t entries, bins, notes, bound, scan_storage;
    uint32_t binned, sorted;  // 16-bit slots of entries, in the launch that sorts
} top_k_shared;

typedef struct top_k_block_params {
    top_k_arrays arrays;
    const char *source;
    uint64_t source_stride;  // in elements
    bool listed;             // the source is not the keys, but the previous stage's target
    char *target;            // `keep` entries a part, padded and in no order; NULL: the outputs
    uint32_t parts, part_length;
    uint32_t keep;      // at least k
    uint32_t capacity;  // of the shared entries; below 2^16
    uint32_t look_ahead;
    top_k_sampling sampling;
    top_k_shared shared;
} top_k_block_params;

typedef struct top_k_sieve_params {
    top_k_arrays arrays;
    uint32_t parts, part_length;
    top_k_sampling sampling;
    char *bounds;      // an entry for each row, or padding
    uint32_t *counts;  // for each part, its entries below the bound
    // For each row, those entries in input order, padded to `capacity`.
    char *listed_keys, *listed_positions;
    uint64_t capacity, last_key;
    top_k_shared shared;
} top_k_sieve_params;

// Copies the first k of each sorted row. 2^group_bits threads share `row_tiles` tiles of a row.
typedef struct top_k_take_params {
    top_k_arrays arrays;
    column keys, positions;
    uint64_t row_tiles;
    uint32_t group_bits;
} top_k_take_params;

typedef struct top_k_check_params {
    top_k_arrays arrays;
    uint32_t *status_out;  // holds 0 already; NULL: a bad length stops the GPU
} top_k_check_params;

#endif
