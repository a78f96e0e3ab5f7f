#include "api/arrays.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/arguments.h"
#include "api/region.h"

typedef struct array_name {
    char text[64];
} array_name;

static array_name name_of(const job_array *array) {
    array_name name;
    if (array->field) {
        (void)snprintf(name.text, sizeof name.text, "%s[%zu].%s", array->name, array->number, array->field);
    } else {
        (void)snprintf(name.text, sizeof name.text, "%s", array->name);
    }
    return name;
}

lanesort_status check_array(const job_array *array) {
    if (!array->start) {
        const bool is_missing = array->use == ARRAY_READ && has_elements(array->shape);
        return is_missing ? REFUSE("%s is NULL", name_of(array).text) : LANESORT_OK;
    }
    if (!array_fits(array->shape, array->width))
        return REFUSE("%s would be over 2^56 bytes", name_of(array).text);
    if (array->unaligned || ((uintptr_t)array->start & (array->width - 1)) == 0) return LANESORT_OK;
    return REFUSE("%s is %p, which is not aligned to its %" PRIu64 "-byte elements", name_of(array).text,
                  array->start, array->width);
}

static region region_of(const job_array *array) {
    return (region){.start = (uintptr_t)array->start,
                    .rows = array->shape.rows,
                    .size = array->shape.length * array->shape.inner * array->width,
                    .stride = array->shape.stride * array->width};
}

static lanesort_status check_apart(const job_array *written, const job_array *other) {
    const region first = region_of(written), second = region_of(other);
    if (!regions_overlap(&first, &second)) return LANESORT_OK;
    const bool may_be_in_place = written->use == ARRAY_WRITTEN_OR_IN_PLACE;
    return REFUSE("%s overlaps %s%s", name_of(written).text, name_of(other).text,
                  may_be_in_place ? "; an output may share memory only by being exactly its own input" : "");
}

lanesort_status check_overlaps(const any_job *job, const lanesort_exec *exec) {
    if (exec->workspace && exec->workspace_size > LARGEST_REGION) {
        return REFUSE("workspace_size is over 2^56 bytes");
    }
    job_array workspace = array_of("workspace", ARRAY_WRITTEN, NULL, flat_shape(exec->workspace_size), 1);
    workspace.start = exec->workspace;
    for (size_t i = 0; i < job->array_count; i++) {
        const job_array *array = &job->arrays[i];
        if (workspace.start) RETURN_IF_FAILED(check_apart(&workspace, array));
        if (array->use == ARRAY_READ) continue;
        for (size_t j = 0; j < job->array_count; j++) {
            const job_array *other = &job->arrays[j];
            if (other->use != ARRAY_READ && j >= i) continue;  // each pair of outputs once
            const bool in_place =
                array->use == ARRAY_WRITTEN_OR_IN_PLACE && j + 1 == i && other->start == array->start;
            if (!in_place) RETURN_IF_FAILED(check_apart(array, other));
        }
    }
    return LANESORT_OK;
}
