// Copies on one thread.
#pragma once

#include <stddef.h>

// Calls a SPECIALIZED function whose last argument is an element's width, with the usual widths as constants.
#define WITH_CONSTANT_WIDTH(width, function, ...) \
    ((width) == 4    ? function(__VA_ARGS__, 4)   \
     : (width) == 8  ? function(__VA_ARGS__, 8)   \
     : (width) == 1  ? function(__VA_ARGS__, 1)   \
     : (width) == 2  ? function(__VA_ARGS__, 2)   \
     : (width) == 16 ? function(__VA_ARGS__, 16)  \
                     : function(__VA_ARGS__, width))

// memcpy for bytes that this core will not read again.
void cpu_bulk_copy(char *to, const char *from, size_t size);

// Copies `count` elements that lie `to_step` and `from_step` bytes apart.
void cpu_copy_strided(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step, size_t count,
                      size_t width);
