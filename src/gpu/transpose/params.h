// The transposition's parameters. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_TRANSPOSE_PARAMS_H
#define LANESORT_GPU_TRANSPOSE_PARAMS_H

#include "gpu/device/types.h"

enum { TRANSPOSE_THREADS = 256, TRANSPOSE_STEPS = 16, TRANSPOSED_ARRAYS = 3 };

// `batches` matrices of `height` lines. Only a single one may have gaps between its lines.
typedef struct transposition {
    // Arrays of one shape. A pair is skipped if either of it is missing.
    column sources[TRANSPOSED_ARRAYS], targets[TRANSPOSED_ARRAYS];
    uint64_t batches, height, width;
    uint64_t source_pitch, target_pitch;  // in elements: `width` and `height` where there are no gaps
    bool sources_are_ready;               // they were complete before the previous kernel began
} transposition;

// Where one slot of a tile lies. Each member is a sum over the slot's bits. So a thread adds the places of
// the steps, which the host has worked out, to the place of its first slot.
typedef struct tile_place {
    uint64_t offset;  // in the array, from the tile's first element
    uint32_t staged;  // in shared memory
    uint32_t point;   // see pack_point()
} tile_place;

// target[b, x, y] = source[b, y, x]. A tile spans 2^x_bits by 2^y_bits elements of as many b as fill it.
typedef struct transpose_params {
    transposition shape;  // its first `arrays` pairs are all there
    uint32_t arrays;
    uint32_t x_bits, y_bits, batch_bits;
    uint32_t across, down, tiles;  // an array's tiles in a line, in a column and in all
    tile_place loads[TRANSPOSE_STEPS], stores[TRANSPOSE_STEPS];
} transpose_params;

// A spare bit follows x and y, so that one subtraction compares all three coordinates.
SHARED_FUNCTION uint32_t pack_point(const transpose_params *params, uint32_t batch, uint32_t y, uint32_t x) {
    return (batch << (params->y_bits + 1) | y) << (params->x_bits + 1) | x;
}

// Neighbouring slots are neighbours in the source, or else in the target.
SHARED_FUNCTION tile_place place_of_slot(const transpose_params *params, uint32_t slot, bool in_source) {
    const transposition *shape = &params->shape;
    const uint32_t x_bits = params->x_bits, y_bits = params->y_bits, batch = slot >> x_bits >> y_bits;
    const uint32_t x = (in_source ? slot : slot >> y_bits) & ((1u << x_bits) - 1);
    const uint32_t y = (in_source ? slot >> x_bits : slot) & ((1u << y_bits) - 1);
    const uint64_t in_matrix = in_source ? y * shape->source_pitch + x : x * shape->target_pitch + y;
    // A word of padding after each line, or each 32 words of short lines, spreads a column over the banks.
    const uint32_t staged = (batch << y_bits | y) << x_bits | x;
    const tile_place place = {batch * shape->height * shape->width + in_matrix,
                              staged + (staged >> (x_bits > 5 ? x_bits : 5)),
                              pack_point(params, batch, y, x)};
    return place;
}

#endif
