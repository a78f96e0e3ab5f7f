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

void *reallocate(void *block, size_t size) {
    void *resized = realloc(block, size > 0 ? size : 1);
    if (!resized) report("out of memory: cannot allocate %zu bytes", size);
    return resized;
}

bool array_allocate_like(array *values, const array *model, lanesort_type type) {
    *values = *model;
    values->type = type;
    values->big_endian_file = false;
    values->data = reallocate(NULL, array_size(values));
    return values->data != NULL;
}

void array_free(array *values) {
    free(values->data);
    values->data = NULL;
}

bool array_view_axis(const array *values, int axis, axis_view *view) {
    const int rank = values->rank > 0 ? values->rank : 1;
    if (axis < -rank || axis >= rank) {
        return FAIL("--axis %d is out of range: the array has %d dimension%s", axis, values->rank,
                    values->rank == 1 ? "" : "s");
    }
    if (axis < 0) axis += rank;

    *view = (axis_view){.rows = 1, .length = 1, .inner = 1};
    if (array_count(values) == 0) {
        view->length = 0;
        return true;
    }
    for (int other = 0; other < values->rank; other++) {
        const bool varies_slower = values->fortran_order ? other > axis : other < axis;
        uint64_t *extent = other == axis ? &view->length : varies_slower ? &view->rows : &view->inner;
        *extent *= values->shape[other];
    }
    return true;
}

bool array_to_c_order(array *values) {
    if (!values->fortran_order) return true;
    const size_t size = array_size(values);
    const size_t element_size = lanesort_type_size(values->type);
    char *target = reallocate(NULL, size);
    if (!target) return false;

    size_t strides[MAX_RANK] = {element_size};
    for (int axis = 1; axis < values->rank; axis++)
        strides[axis] = strides[axis - 1] * values->shape[axis - 1];

    /* Count through the coordinates like an odometer, last axis fastest. */
    uint64_t coordinates[MAX_RANK] = {0};
    size_t source = 0;
    for (size_t offset = 0; offset < size; offset += element_size) {
        memcpy(target + offset, (const char *)values->data + source, element_size);
        for (int axis = values->rank - 1; axis >= 0; axis--) {
            source += strides[axis];
            if (++coordinates[axis] < values->shape[axis]) break;
            source -= strides[axis] * values->shape[axis];
            coordinates[axis] = 0;
        }
    }
    free(values->data);
    values->data = target;
    values->fortran_order = false;
    return true;
}

bool array_flatten(array *values) {
    if (!array_to_c_order(values)) return false;
    values->shape[0] = array_count(values);
    values->rank = 1;
    return true;
}

void array_swap_bytes(array *values) {
    const uint64_t count = array_count(values);
    const size_t element_size = lanesort_type_size(values->type);
    if (element_size == 2) {
        uint16_t *words = values->data;
        for (uint64_t i = 0; i < count; i++) words[i] = __builtin_bswap16(words[i]);
    } else if (element_size == 4) {
        uint32_t *words = values->data;
        for (uint64_t i = 0; i < count; i++) words[i] = __builtin_bswap32(words[i]);
    } else if (element_size == 8) {
        uint64_t *words = values->data;
        for (uint64_t i = 0; i < count; i++) words[i] = __builtin_bswap64(words[i]);
    }
}
