#include "chunks/chunk.h"

#include "core/arithmetic.h"
#include "cpu/copy.h"

enum { LONG_STRIPE = 1 << 14 };  // elements that are worth a copy of their own

// `count` stretches of `length` elements, the first at `start` of the array.
typedef struct stretches {
    uint64_t start, length, count;
} stretches;

// The most of elements [first, end) that one strided copy can take.
static stretches next_stretches(stripes layout, uint64_t first, uint64_t end) {
    if (layout.length == layout.stride) return (stretches){layout.start + first, end - first, 1};
    const uint64_t phase = first % layout.length;
    const uint64_t start = layout.start + first / layout.length * layout.stride + phase;
    if (phase || end - first < layout.length || layout.length >= LONG_STRIPE) {
        return (stretches){start, min_of(layout.length - phase, end - first), 1};
    }
    return (stretches){start, layout.length, (end - first) / layout.length};
}

static void copy_stretches(char *to, uint64_t to_stride, const char *from, uint64_t from_stride,
                           stretches what, size_t width) {
    if (what.count == 1) {
        cpu_bulk_copy(to, from, what.length * width);
    } else {
        cpu_copy_strided(to, (ptrdiff_t)(to_stride * width), from, (ptrdiff_t)(from_stride * width),
                         what.count, what.length * width);
    }
}

void gather_elements(char *buffer, const char *array, stripes where, size_t width, uint64_t first,
                     uint64_t count) {
    for (uint64_t done = 0; done < count;) {
        const stretches next = next_stretches(where, first + done, first + count);
        copy_stretches(buffer + done * width, next.length, array + next.start * width, where.stride, next,
                       width);
        done += next.count * next.length;
    }
}

void scatter_elements(char *array, const char *buffer, stripes where, size_t width, uint64_t first,
                      uint64_t count) {
    for (uint64_t done = 0; done < count;) {
        const stretches next = next_stretches(where, first + done, first + count);
        copy_stretches(array + next.start * width, where.stride, buffer + done * width, next.length, next,
                       width);
        done += next.count * next.length;
    }
}
