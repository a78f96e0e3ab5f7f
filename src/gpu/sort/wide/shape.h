// Chooses the wide level's digits, tiles and finish, and says what they take.
#ifndef LANESORT_GPU_SORT_WIDE_SHAPE_H
#define LANESORT_GPU_SORT_WIDE_SHAPE_H

#include "gpu/sort/finish/finish.h"
#include "gpu/sort/wide/params.h"

typedef struct wide_shape {
    uint64_t rows, length;  // for ragged segments, the most and the longest that it takes
    uint32_t digits;        // of a fit; 0: the level does not suit
    uint32_t split_digits;  // 0: it may decline
    uint32_t digit_length, tile_length, cells;
    finish_shape finish;
} wide_shape;

wide_shape wide_shape_for(const gpu_plan *plan, const pass_context *passes);

static inline uint32_t wide_most_digits(const wide_shape *shape) {
    return (uint32_t)max_of(shape->digits, shape->split_digits);
}

uint64_t wide_most_tiles(const pass_context *passes, const wide_shape *shape);
uint64_t wide_most_bundles(const pass_context *passes, const wide_shape *shape);
uint64_t wide_run_entries(const pass_context *passes, const wide_shape *shape);

// Of one row's splitters; the size is in bytes.
uint32_t wide_tree_depth(const wide_shape *shape);
uint64_t wide_tree_size(const pass_context *passes, const wide_shape *shape);

block_shape wide_lay_out_pass(wide_pass_params *params, const pass_context *passes, const wide_shape *shape);

#endif
