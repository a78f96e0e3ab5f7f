// The parameters and tables of ragged segments. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_SEGMENTS_PARAMS_H
#define LANESORT_GPU_SORT_SEGMENTS_PARAMS_H

#include "gpu/sort/passes/params.h"
#include "gpu/sort/tile/params.h"

// The longest segment that one thread orders. Its comparisons grow with the square of this.
enum { TINY_LENGTH = 16 };

// Class c holds the longer segments that networks of 2^c slots sort, up to `network_limit`. MEDIUM_CLASS
// holds the others that fit a block.
enum { MEDIUM_CLASS = 15, SEGMENT_CLASSES = 16, SEGMENT_LENGTH_BITS = 16 };

typedef struct segment_classes {
    counter64 sizes[SEGMENT_CLASSES];
    counter64 filled[SEGMENT_CLASSES];  // how many of each class are listed so far
    uint32_t bad_offsets;
    uint32_t needs_lists;  // some segment is longer than TINY_LENGTH
} segment_classes;

typedef struct segments_params {
    const void *offsets;
    uint32_t offset_width;
    uint64_t segments, length;
    uint32_t network_limit, capacity;
    segment_classes *classes;
    uint64_t *listed;
    span_list long_segments;
    listed_lengths wide_segments;  // are listed a second time
    uint32_t *status_out;
    copy_columns copy;
} segments_params;

typedef struct tiny_params {
    key_order order;
    copy_columns items;
    const void *offsets;
    uint32_t offset_width;
    uint64_t segments;  // at least one
    const segment_classes *classes;
    struct {
        uint32_t keys, values, origins;  // TINY_LENGTH slots a thread
    } shared;
} tiny_params;

typedef struct listed_params {
    tile_params tile;
    const segment_classes *classes;
    const uint64_t *segments;  // class after class, each as start << SEGMENT_LENGTH_BITS | length
} listed_params;

#endif
