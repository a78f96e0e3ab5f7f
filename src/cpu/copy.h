// Copies on one thread.
#ifndef LANESORT_CPU_COPY_H
#define LANESORT_CPU_COPY_H

#include <stddef.h>

// memcpy for bytes that this core will not read again.
void cpu_bulk_copy(char *to, const char *from, size_t size);

// Copies `count` elements that lie `to_step` and `from_step` bytes apart.
void cpu_copy_strided(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step, size_t count,
                      size_t width);

#endif
