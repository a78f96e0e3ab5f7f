#include "array.h"

#include <stdlib.h>
#include <string.h>

#include "report.h"

uint64_t array_count(const array *values) {
    uint64_t count = 1;
    for (int axis = 0; axis < values->rank; axis++) count *= values->shape[axis];
    return count;
}

size_t array_size(const array *values) { return array_count(values) * lanesort_type_size(values->type); }

uint64_t array_get(const array *values, uint64_t position) {
    const size_t size = lanesort_type_size(values->type);
    const void *data = values->data;
    if (size == 8) return ((const uint64_t *)data)[position];
    const uint64_t bits = size == 4   ? ((const uint32_t *)data)[position]
                          : size == 2 ? ((const uint16_t *)data)[position]
                                      : ((const uint8_t *)data)[position];
    const uint64_t sign = (uint64_t)is_signed(values->type) << (8 * size - 1);
    return values->type == LANESORT_BOOL ? bits != 0 : (bits ^ sign) - sign;
}

bool resize(void *pointer, size_t size) {
    void *block = NULL;
    memcpy(&block, pointer, sizeof block);
    block = realloc(block, size > 0 ? size : 1);
    if (block) memcpy(pointer, &block, sizeof block);
    return block || FAIL("out of memory: cannot allocate %zu bytes", size);
}

bool array_allocate(array *values) {
    values->data = NULL;
    return resize(&values->data, array_size(values));
}

bool array_allocate_like(array *values, const array *model) {
    *values = (array){.type = values->type ? values->type : LANESORT_INT64,
                      .rank = model->rank,
                      .fortran_order = model->fortran_order};
    memcpy(values->shape, model->shape, sizeof values->shape);
    return array_allocate(values);
}

void array_free(array *values) {
    free(values->data);
    values->data = NULL;
}

bool array_find_axis(const array *values, int given, int *axis) {
    const int rank = values->rank > 0 ? values->rank : 1;
    if (given < -rank || given >= rank) {
        return FAIL("--axis %d is out of range: the array has %d dimension%s", given, values->rank,
                    values->rank == 1 ? "" : "s");
    }
    *axis = given < 0 ? given + rank : given;
    return true;
}

axis_view array_view_axis(const array *values, int axis) {
    if (array_count(values) == 0) return (axis_view){.layout = LANESORT_LAYOUT_ARRAY};
    axis_view view = {.layout = LANESORT_LAYOUT_AXIS, .rows = 1, .length = 1, .inner = 1};
    for (int other = 0; other < values->rank; other++) {
        const bool varies_slower = values->fortran_order ? other > axis : other < axis;
        uint64_t *extent = other == axis ? &view.length : varies_slower ? &view.rows : &view.inner;
        *extent *= values->shape[other];
    }
    if (view.inner > 1) return view;
    if (view.rows > 1)
        return (axis_view){.layout = LANESORT_LAYOUT_ROWS, .rows = view.rows, .length = view.length};
    return (axis_view){.layout = LANESORT_LAYOUT_ARRAY, .length = view.length};
}

// Fills `target`, in C order, from elements that lie `strides` bytes apart along each of its axes.
static void copy_strided(array *target, const char *source, const size_t *strides) {
    const size_t size = array_size(target);
    const size_t element_size = lanesort_type_size(target->type);
    // Count through the coordinates like an odometer, last axis fastest.
    uint64_t coordinates[MAX_RANK] = {0};
    size_t position = 0;
    for (size_t offset = 0; offset < size; offset += element_size) {
        memcpy((char *)target->data + offset, source + position, element_size);
        for (int axis = target->rank - 1; axis >= 0; axis--) {
            position += strides[axis];
            if (++coordinates[axis] < target->shape[axis]) break;
            position -= strides[axis] * target->shape[axis];
            coordinates[axis] = 0;
        }
    }
}

bool array_move_axis(array *values, int source, int destination) {
    if (source == destination && !values->fortran_order) return true;
    size_t old_strides[MAX_RANK] = {0}, strides[MAX_RANK] = {0};
    size_t stride = lanesort_type_size(values->type);
    for (int i = 0; i < values->rank; i++) {
        const int axis = values->fortran_order ? i : values->rank - 1 - i;
        old_strides[axis] = stride;
        stride *= values->shape[axis];
    }

    array moved = *values;
    moved.fortran_order = false;
    for (int axis = 0; axis < values->rank; axis++) {
        const int among_others = axis - (axis > destination);
        const int old = axis == destination ? source : among_others + (among_others >= source);
        moved.shape[axis] = values->shape[old];
        strides[axis] = old_strides[old];
    }
    if (!array_allocate(&moved)) return false;
    copy_strided(&moved, values->data, strides);
    free(values->data);
    *values = moved;
    return true;
}

bool array_to_c_order(array *values) { return array_move_axis(values, 0, 0); }

bool array_flatten(array *values) {
    if (!array_to_c_order(values)) return false;
    values->shape[0] = array_count(values);
    values->rank = 1;
    return true;
}

void array_swap_bytes(array *values) {
    const uint64_t count = array_count(values);
    const size_t size = lanesort_type_size(values->type);
    uint16_t *twos = values->data;
    uint32_t *fours = values->data;
    uint64_t *eights = values->data;
    for (uint64_t i = 0; size == 2 && i < count; i++) twos[i] = __builtin_bswap16(twos[i]);
    for (uint64_t i = 0; size == 4 && i < count; i++) fours[i] = __builtin_bswap32(fours[i]);
    for (uint64_t i = 0; size == 8 && i < count; i++) eights[i] = __builtin_bswap64(eights[i]);
}
