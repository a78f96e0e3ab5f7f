#include "api/arguments.h"

#include <inttypes.h>

#include "api/region.h"

static const char *const LAYOUT_NAMES[] = {"ARRAY", "ROWS", "AXIS", "SEGMENTS"};

uint64_t capped_product(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

bool array_fits(array_shape shape, uint64_t width) {
    return capped_product(capped_product(shape.rows, shape.stride), width) <= LARGEST_REGION;
}

lanesort_status check_key_type(lanesort_type type, const char *name) {
    return lanesort_type_size(type) ? LANESORT_OK : REFUSE("%s is %d, which names no type", name, (int)type);
}

lanesort_status read_integer_type(uint32_t *width, lanesort_type type, const char *name) {
    if (type != LANESORT_DEFAULT_TYPE && type != LANESORT_INT64 && type != LANESORT_INT32) {
        return REFUSE("%s is %d, neither LANESORT_INT64 nor LANESORT_INT32", name, (int)type);
    }
    *width = type == LANESORT_INT32 ? 4 : 8;
    return LANESORT_OK;
}

lanesort_status check_index_range(uint32_t index_width, uint64_t length) {
    if (index_width == 8 || length <= (uint64_t)INT32_MAX + 1) return LANESORT_OK;
    return REFUSE("index_type is int32, which cannot hold the indices of length %" PRIu64, length);
}

lanesort_status check_unused(bool is_set, const char *name, lanesort_layout layout) {
    if (!is_set) return LANESORT_OK;
    return REFUSE("%s is set, but layout LANESORT_LAYOUT_%s does not use it", name, LAYOUT_NAMES[layout]);
}

lanesort_status read_shape(array_shape *shape, lanesort_layout layout, lanesort_layout last_layout,
                           uint64_t rows, uint64_t length, uint64_t inner, uint32_t key_width) {
    if ((unsigned)layout > LANESORT_LAYOUT_SEGMENTS) {
        return REFUSE("layout is %d, which names no layout", (int)layout);
    }
    if (layout > last_layout) {
        return REFUSE("layout is LANESORT_LAYOUT_%s, which this operation does not take",
                      LAYOUT_NAMES[layout]);
    }
    const bool has_inner = layout == LANESORT_LAYOUT_AXIS;
    const bool has_rows = has_inner || layout == LANESORT_LAYOUT_ROWS;
    RETURN_IF_FAILED(check_unused(rows && !has_rows, "rows", layout));
    RETURN_IF_FAILED(check_unused(inner && !has_inner, "inner", layout));

    *shape = (array_shape){.rows = has_rows ? rows : 1, .length = length, .inner = has_inner ? inner : 1};
    shape->stride = capped_product(length, shape->inner);
    if (array_fits(*shape, key_width)) return LANESORT_OK;
    return REFUSE("length %" PRIu64 " with rows %" PRIu64 " and inner %" PRIu64 " is over 2^56 bytes", length,
                  shape->rows, shape->inner);
}

lanesort_status read_row_stride(array_shape *shape, lanesort_layout layout, uint64_t given,
                                uint32_t key_width, const char *name) {
    if (!given) return LANESORT_OK;
    RETURN_IF_FAILED(check_unused(layout != LANESORT_LAYOUT_ROWS, name, layout));
    if (given < shape->length) {
        return REFUSE("%s is %" PRIu64 ", less than a row's length, %" PRIu64, name, given, shape->length);
    }
    // A single row has no gaps, whatever its stride.
    if (shape->rows > 1 && shape->length) shape->stride = given;
    return array_fits(*shape, key_width) ? LANESORT_OK : REFUSE("rows * %s is over 2^56 bytes", name);
}

lanesort_status read_offsets(uint32_t *width, lanesort_type type, uint64_t segments, const void *offsets) {
    RETURN_IF_FAILED(read_integer_type(width, type, "offset_type"));
    if (segments >= LARGEST_REGION / *width) {
        return REFUSE("segments is %" PRIu64 ", which is over 2^56 bytes of offsets", segments);
    }
    return segments && !offsets ? REFUSE("offsets is NULL, but segments is %" PRIu64, segments) : LANESORT_OK;
}

lanesort_status check_host_offsets(const void *offsets, uint32_t width, uint64_t segments, uint64_t length) {
    int64_t previous = 0;
    for (uint64_t i = 0; i <= segments; i++) {
        const int64_t offset = integer_at(offsets, width, i);
        if (offset < 0 || (uint64_t)offset > length) {
            return REFUSE("offsets[%" PRIu64 "] is %" PRId64 ", outside [0, length] for length %" PRIu64, i,
                          offset, length);
        }
        if (offset < previous) {
            return REFUSE("offsets[%" PRIu64 "] is %" PRId64 ", less than the %" PRId64 " before it", i,
                          offset, previous);
        }
        previous = offset;
    }
    return LANESORT_OK;
}
