#include "api/sized_struct.h"

#include <string.h>

#include "core/error.h"

// A size beyond this is an uninitialised field, and reading that far could fault.
enum { LARGEST_STRUCT = 4096 };

lanesort_status read_sized_struct(void *copy, size_t size, size_t first_size, const void *given,
                                  const char *name) {
    if (!given) return fail(LANESORT_INVALID_ARGUMENT, "%s is NULL", name);
    size_t given_size = 0;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < first_size || given_size > LARGEST_STRUCT) {
        return fail(LANESORT_INVALID_ARGUMENT,
                    "%s: struct_size is %zu, not %zu; fill the struct through its macro", name, given_size,
                    size);
    }
    for (size_t i = size; i < given_size; i++) {
        if (((const unsigned char *)given)[i] != 0) {
            return fail(LANESORT_INVALID_ARGUMENT,
                        "%s: struct_size is %zu, and byte %zu sets a field that lanesort %s does not know",
                        name, given_size, i, lanesort_version());
        }
    }
    if (given_size < size) memset(copy, 0, size);
    memcpy(copy, given, given_size < size ? given_size : size);
    return LANESORT_OK;
}

lanesort_status read_sized_element(void *copy, size_t size, size_t first_size, const void *array, size_t i,
                                   const char *name) {
    size_t step = 0, own_size = 0;
    memcpy(&step, array, sizeof step);
    const char *given = (const char *)array + i * step;
    memcpy(&own_size, given, sizeof own_size);
    if (own_size != step) {
        return fail(LANESORT_INVALID_ARGUMENT, "%s[%zu].struct_size is %zu, but the first is %zu", name, i,
                    own_size, step);
    }
    return read_sized_struct(copy, size, first_size, given, name);
}
