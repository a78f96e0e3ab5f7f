#include "api/overlaps.h"

#include <stdio.h>

#include "api/arguments.h"

typedef struct array_name {
    char text[64];
} array_name;

static array_name name_of(const call_array *array) {
    array_name name;
    if (array->field) {
        (void)snprintf(name.text, sizeof name.text, "%s[%zu].%s", array->name, array->number, array->field);
    } else {
        (void)snprintf(name.text, sizeof name.text, "%s", array->name);
    }
    return name;
}

static lanesort_status check_apart(const call_array *written, const call_array *other) {
    if (!regions_overlap(&written->bytes, &other->bytes)) return LANESORT_OK;
    const bool may_be_in_place = written->use == ARRAY_WRITTEN_OR_IN_PLACE;
    return REFUSE("%s overlaps %s%s", name_of(written).text, name_of(other).text,
                  may_be_in_place ? "; an output may share memory only by being exactly its own input" : "");
}

region region_of(const void *start, array_shape shape, uint64_t width) {
    return (region){.start = (uintptr_t)start,
                    .rows = start ? shape.rows : 0,
                    .size = shape.length * shape.inner * width,
                    .stride = shape.stride * width};
}

lanesort_status check_listed_overlaps(call_array (*array_at)(const void *call, size_t i), const void *call,
                                      size_t count, const lanesort_exec *exec) {
    if (exec->workspace && exec->workspace_size > LARGEST_REGION) {
        return REFUSE("workspace_size is over 2^56 bytes");
    }
    const call_array workspace =
        array_of("workspace", ARRAY_WRITTEN, exec->workspace, flat_shape(exec->workspace_size), 1);
    for (size_t i = 0; i < count; i++) {
        const call_array array = array_at(call, i);
        RETURN_IF_FAILED(check_apart(&workspace, &array));
        if (array.use == ARRAY_READ || array.bytes.rows == 0) continue;
        for (size_t j = 0; j < count; j++) {
            const call_array other = array_at(call, j);
            if (other.use != ARRAY_READ && j >= i) continue;  // each pair of outputs once
            const bool in_place = array.use == ARRAY_WRITTEN_OR_IN_PLACE && j + 1 == i &&
                                  other.bytes.start == array.bytes.start;
            if (!in_place) RETURN_IF_FAILED(check_apart(&array, &other));
        }
    }
    return LANESORT_OK;
}

static call_array element_of(const void *arrays, size_t i) { return ((const call_array *)arrays)[i]; }

lanesort_status check_overlaps(const call_array *arrays, size_t count, const lanesort_exec *exec) {
    return check_listed_overlaps(element_of, arrays, count, exec);
}
