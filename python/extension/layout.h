// Maps strided arrays onto the library's (rows, length, inner), so that permuted and sliced arrays need no
// copy. Rows are sorted independently, so the other dimensions may be taken in any order.
#pragma once

#include "view.h"

typedef struct row_layout {
    int ndim;
    int order[MOST_DIMENSIONS];  // the keys' dimensions of size 2 or more, the fastest in memory first
    int count;                   // how many those are
    int count_in_row;            // how many of them make one row: the inner ones, then the axis
    int64_t rows, length, inner;
} row_layout;

// The keys' strides choose the order. `axis` is in [0, ndim), or 0 for an array of no dimensions.
void layout_choose(row_layout *layout, const array_view *keys, int axis);

// The bytes that go with one key: an item times the dimensions that the array has beyond the keys'.
int64_t layout_element_size(const row_layout *layout, const array_view *array);

// Elements from one row of `array` to the next, or 0 if its strides do not follow the layout. The array has
// elements, and its shape starts with the keys'.
int64_t layout_row_stride(const row_layout *layout, const array_view *array);
