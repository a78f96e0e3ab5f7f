#include "chunks/chunk.h"

#include <string.h>

#include "cpu/segment.h"

// `count` stretches of `length` elements, the first at `start` of the array.
typedef struct stretches {
    uint64_t start, length, count;
} stretches;

// The most of elements [first, end) that one strided copy can take.
static stretches next_stretches(stripes layout, uint64_t first, uint64_t end) {
    if (layout.length == layout.stride) return (stretches){layout.start + first, end - first, 1};
    const uint64_t phase = first % layout.length;
    const uint64_t start = layout.start + first / layout.length * layout.stride + phase;
    if (phase || end - first < layout.length) {
        return (stretches){start, min_word(layout.length - phase, end - first), 1};
    }
    return (stretches){start, layout.length, (end - first) / layout.length};
}

static void copy_stretches(char *to, uint64_t to_stride, const char *from, uint64_t from_stride,
                           stretches what, size_t width) {
    if (what.count == 1) {
        memcpy(to, from, what.length * width);
    } else {
        cpu_copy_strided(to, (ptrdiff_t)(to_stride * width), from, (ptrdiff_t)(from_stride * width),
                         what.count, what.length * width);
    }
}

static void gather_from_runs(char *buffer, const char *runs, const gpu_chunk *part, size_t width,
                             uint64_t skip, uint64_t count) {
    for (uint64_t run = 0; count; run++) {
        const uint64_t length = part->cuts[part->runs + run] - part->cuts[run];
        const uint64_t skipped = min_word(skip, length), taken = min_word(length - skipped, count);
        memcpy(buffer, runs + (part->cuts[run] + skipped) * width, taken * width);
        buffer += taken * width;
        skip -= skipped;
        count -= taken;
    }
}

void gather_elements(char *buffer, const char *array, const gpu_chunk *part, size_t width, uint64_t first,
                     uint64_t count) {
    if (part->kind == CHUNK_MERGE) {
        gather_from_runs(buffer, array, part, width, first, count);
        return;
    }
    for (uint64_t done = 0; done < count;) {
        const stretches next = next_stretches(part->in, first + done, first + count);
        copy_stretches(buffer + done * width, next.length, array + next.start * width, part->in.stride, next,
                       width);
        done += next.count * next.length;
    }
}

void scatter_elements(char *array, const char *buffer, const gpu_chunk *part, size_t width, uint64_t first,
                      uint64_t count) {
    for (uint64_t done = 0; done < count;) {
        const stretches next = next_stretches(part->out, first + done, first + count);
        copy_stretches(array + next.start * width, part->out.stride, buffer + done * width, next.length, next,
                       width);
        done += next.count * next.length;
    }
}
