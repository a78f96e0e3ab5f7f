// Refuses a call that would write where another of its arrays lies.
#ifndef LANESORT_API_OVERLAPS_H
#define LANESORT_API_OVERLAPS_H

#include "api/region.h"
#include "core/array_shape.h"
#include "lanesort.h"

typedef enum array_use {
    ARRAY_READ,
    ARRAY_WRITTEN,
    ARRAY_WRITTEN_OR_IN_PLACE  // it may be exactly the array before it
} array_use;

typedef struct call_array {
    const char *name;
    array_use use;
    region bytes;
    const char *field;  // if not NULL, the array is name[number].field
    size_t number;
} call_array;

// Empty if `start` is NULL. The array must have passed array_fits.
region region_of(const void *start, array_shape shape, uint64_t width);

static inline call_array array_of(const char *name, array_use use, const void *start, array_shape shape,
                                  uint64_t width) {
    return (call_array){.name = name, .use = use, .bytes = region_of(start, shape, width)};
}

// Both check the caller's workspace too. The second asks `array_at` for each array of `call`.
lanesort_status check_overlaps(const call_array *arrays, size_t count, const lanesort_exec *exec);
lanesort_status check_listed_overlaps(call_array (*array_at)(const void *call, size_t i), const void *call,
                                      size_t count, const lanesort_exec *exec);

#endif
