// The parameters and tables of ragged segments. gpu/device/types.h has the conventions.
#ifndef LANESORT_GPU_SORT_SEGMENTS_PARAMS_H
#define LANESORT_GPU_SORT_SEGMENTS_PARAMS_H

#include "gpu/sort/passes/params.h"
#include "gpu/sort/tile/params.h"

// A thread orders a segment of up to TINY_LENGTH items. Where many segments have up to twice as many, another
// kernel takes all those instead, which needs twice the registers and shared memory. Comparisons grow with
// the square of the length, so longer ones are left to networks.
enum {
    TINY_BITS = 4,
    TINY_LENGTH = 1 << TINY_BITS,
    SMALL_CLASS = TINY_BITS + 1,
    SMALL_LENGTH = 1 << SMALL_CLASS
};

// Class c holds the longer segments that networks of 2^c slots sort, up to `network_limit`. MEDIUM_CLASS
// holds the others that fit a block.
enum { MEDIUM_CLASS = 15, SEGMENT_CLASSES = 16, SEGMENT_LENGTH_BITS = 16 };

typedef struct segment_classes {
    counter64 sizes[SEGMENT_CLASSES];
    counter64 filled[SEGMENT_CLASSES];  // how many of each class are listed so far
    uint32_t bad_offsets;
    uint32_t longest;  // of the segments beyond TINY_LENGTH, but at most SMALL_LENGTH + 1
} segment_classes;

// The length up to which sort_tiny.cu takes the segments. Its kernel for small segments pays if a sixth of
// all segments are small, or a 64th where no segment would then be left to list.
SHARED_FUNCTION uint32_t longest_unlisted(const segment_classes *classes, uint64_t segments) {
    const uint64_t one_in = classes->longest <= SMALL_LENGTH ? 64 : 6;
    return one_in * classes->sizes[SMALL_CLASS] > segments ? SMALL_LENGTH : TINY_LENGTH;
}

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
        uint32_t keys, values, origins;  // a slot for each item of a thread's longest segment
    } shared;
} tiny_params;

typedef struct listed_params {
    tile_params tile;
    const segment_classes *classes;
    uint64_t count;            // of all segments
    const uint64_t *segments;  // class after class, each as start << SEGMENT_LENGTH_BITS | length
} listed_params;

#endif
