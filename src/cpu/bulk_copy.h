// memcpy for bytes that this core will not read again.
#ifndef LANESORT_CPU_BULK_COPY_H
#define LANESORT_CPU_BULK_COPY_H

#include <stddef.h>

void cpu_bulk_copy(char *to, const char *from, size_t size);

#endif
