// Maps strided arrays onto the library's (rows, length, inner), so that permuted and sliced arrays need no
// copy. Rows are sorted independently, so the other dimensions may be taken in any order.
#pragma once

#include "lanesort.h"
#include "view.h"

typedef struct row_layout {
    int ndim;
    int order[MOST_DIMENSIONS];  // the keys' dimensions of size 2 or more, the fastest in memory first
    int count;                   // how many those are
    int count_in_row;            // how many of them make one row: the inner ones, then the axis
    int64_t rows, length, inner;
} row_layout;

// The keys' strides choose the order. `axis` counts from 0.
void layout_choose(row_layout *layout, const array_view *keys, int axis);

// The bytes that go with one key: an item times the dimensions that the array has beyond the keys'.
int64_t layout_element_size(const row_layout *layout, const array_view *array);

// Whether the array's strides follow the layout, with `*row_stride` elements from one row to the next. If
// that is 0, this array sets it. The array's shape starts with the keys', except along the axis.
bool layout_fits(const row_layout *layout, const array_view *array, uint64_t *row_stride);

// The simplest of the library's layouts that serves, with the fields that it uses.
lanesort_layout layout_describe(const row_layout *layout, uint64_t *rows, uint64_t *inner);
