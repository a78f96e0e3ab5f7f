// Reads the public structs, which begin with their own size so that later releases can append fields.
#ifndef LANESORT_API_SIZED_STRUCT_H
#define LANESORT_API_SIZED_STRUCT_H

#include "lanesort.h"

#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))

// Copies the caller's struct into `copy`, with zero for the fields that an older caller lacks. A newer
// caller's extra fields must be zero, since ignoring an option could change the answer. `first_size` is the
// struct's size in the first release, and `name` is the argument's.
lanesort_status read_sized_struct(void *copy, size_t size, size_t first_size, const void *given,
                                  const char *name);

// The same for element `i` of an array of structs, which is stepped by the caller's struct size.
lanesort_status read_sized_element(void *copy, size_t size, size_t first_size, const void *array, size_t i,
                                   const char *name);

#endif
