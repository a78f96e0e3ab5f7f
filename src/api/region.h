// The bytes that an array occupies.
#ifndef LANESORT_API_REGION_H
#define LANESORT_API_REGION_H

#include <stdbool.h>
#include <stdint.h>

// No address space is larger, and below it no sum of a few sizes can overflow.
#define LARGEST_REGION ((uint64_t)1 << 56)

// `rows` runs of `size` bytes, `stride` apart. With several rows, size <= stride, and rows * stride is at
// most LARGEST_REGION. A region with no rows or no size is empty.
typedef struct region {
    uintptr_t start;
    uint64_t rows, size, stride;
} region;

// Exact: rows that interleave without touching do not overlap.
bool regions_overlap(const region *a, const region *b);

#endif
