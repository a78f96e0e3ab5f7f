// The checks of a call's arrays. None reads an element.
#ifndef LANESORT_API_ARRAYS_H
#define LANESORT_API_ARRAYS_H

#include "core/job.h"

// `pointer` is the address of the job's pointer to the array.
static inline job_array array_of(const char *name, array_use use, void *pointer, array_shape shape,
                                 uint64_t width) {
    return (job_array){.name = name, .use = use, .pointer = pointer, .shape = shape, .width = width};
}

// The same for an array whose rows may have gaps. `stride` is the job's, in elements.
static inline job_array rows_of(const char *name, array_use use, void *pointer, array_shape shape,
                                uint64_t width, uint64_t *stride) {
    job_array array = array_of(name, use, pointer, shape, width);
    array.stride = stride;
    return array;
}

// Refuses a missing input, an impossible size and a wrong alignment.
lanesort_status check_array(const job_array *array);

// Refuses a call that would write where another of its arrays, or its workspace, lies.
lanesort_status check_overlaps(const any_job *job, const lanesort_exec *exec);

#endif
