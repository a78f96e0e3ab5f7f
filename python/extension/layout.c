#include "layout.h"

// The strides of keys without elements mean nothing, so their last dimension counts as the fastest.
static void order_by_stride(row_layout *layout, const array_view *keys) {
    const bool has_elements = view_has_elements(keys);
    layout->count = 0;
    for (int d = keys->ndim - 1; d >= 0; d--) {
        if (keys->shape[d] == 1) continue;
        int place = layout->count++;
        for (; has_elements && place > 0 && keys->strides[layout->order[place - 1]] > keys->strides[d];
             place--) {
            layout->order[place] = layout->order[place - 1];
        }
        layout->order[place] = d;
    }
}

void layout_choose(row_layout *layout, const array_view *keys, int axis) {
    order_by_stride(layout, keys);
    layout->ndim = keys->ndim;
    layout->count_in_row = 0;
    for (int i = 0; i < layout->count; i++) {
        if (layout->order[i] == axis) layout->count_in_row = i + 1;
    }
    layout->rows = layout->length = layout->inner = 1;
    for (int i = 0; i < layout->count; i++) {
        const int d = layout->order[i];
        if (d == axis) {
            layout->length = keys->shape[d];
        } else if (i < layout->count_in_row) {
            layout->inner *= keys->shape[d];
        } else {
            layout->rows *= keys->shape[d];
        }
    }
}

int64_t layout_element_size(const row_layout *layout, const array_view *array) {
    int64_t size = array->item_size;
    for (int d = layout->ndim; d < array->ndim; d++) size *= array->shape[d];
    return size;
}

// Whether dimension `d` steps by `*step`, which then becomes the step that the next dimension needs.
static bool continues(const array_view *array, int d, int64_t *step) {
    const bool matches = array->shape[d] == 1 || array->strides[d] == *step;
    *step *= array->shape[d];
    return matches;
}

// Elements from one row of `array` to the next, or 0 if its strides do not follow the layout.
static int64_t find_row_stride(const row_layout *layout, const array_view *array) {
    int64_t step = array->item_size;
    for (int d = array->ndim - 1; d >= layout->ndim; d--) {
        if (!continues(array, d, &step)) return 0;
    }
    const int64_t element_size = step;
    for (int i = 0; i < layout->count_in_row; i++) {
        if (!continues(array, layout->order[i], &step)) return 0;
    }

    // The library allows gaps between rows only where the axis is the fastest dimension.
    if (layout->count_in_row < layout->count && layout->inner == 1) {
        const int64_t with_gap = array->strides[layout->order[layout->count_in_row]];
        if (with_gap < step || with_gap % element_size) return 0;
        step = with_gap;
    }
    const int64_t row_stride = step / element_size;
    for (int i = layout->count_in_row; i < layout->count; i++) {
        if (!continues(array, layout->order[i], &step)) return 0;
    }
    return row_stride;
}

bool layout_fits(const row_layout *layout, const array_view *array, uint64_t *row_stride) {
    if (!view_has_elements(array)) return true;
    const uint64_t found = (uint64_t)find_row_stride(layout, array);
    if (*row_stride == 0) *row_stride = found;
    return found != 0 && found == *row_stride;
}

lanesort_layout layout_describe(const row_layout *layout, uint64_t *rows, uint64_t *inner) {
    if (layout->rows == 1 && layout->inner == 1) return LANESORT_LAYOUT_ARRAY;
    *rows = (uint64_t)layout->rows;
    if (layout->inner == 1) return LANESORT_LAYOUT_ROWS;
    *inner = (uint64_t)layout->inner;
    return LANESORT_LAYOUT_AXIS;
}
