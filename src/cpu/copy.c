#include "cpu/copy.h"

#include <stdint.h>
#include <string.h>

#include "core/element.h"

SPECIALIZED void copy_strided_as(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step,
                                 size_t count, size_t width) {
    if (to_step == (ptrdiff_t)width && from_step == -to_step) {
        // With constant steps, compilers turn a reversal into shuffles.
        for (size_t i = 0; i < count; i++) memcpy(to + i * width, from - i * width, width);
    } else {
        for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
            memcpy(to + i * to_step, from + i * from_step, width);
    }
}

void cpu_copy_strided(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step, size_t count,
                      size_t width) {
    if (to_step == (ptrdiff_t)width && from_step == to_step) {
        memcpy(to, from, count * width);
    } else {
        WITH_CONSTANT_WIDTH(width, copy_strided_as, to, to_step, from, from_step, count);
    }
}

#ifdef __SSE2__
#include <emmintrin.h>

// The processor prefetches within a page, so several pages at once keep more loads in flight.
enum { LINE = 64, PAGE = 4096, BLOCK = 4 * PAGE };

static void stream_line(char *to, const char *from) {
    for (size_t i = 0; i < LINE; i += sizeof(__m128i)) {
        _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i *)(from + i)));
    }
}

// memcpy bypasses the cache only for sizes far beyond one thread's share of a copy.
void cpu_bulk_copy(char *to, const char *from, size_t size) {
    size_t done = size < BLOCK ? 0 : (0 - (uintptr_t)to) % LINE;
    memcpy(to, from, done);
    for (; size - done >= BLOCK; done += BLOCK) {
        const size_t ahead = size - done >= 2 * (size_t)BLOCK ? BLOCK : 0;
        for (size_t line = done; line < done + PAGE; line += LINE) {
            for (size_t at = line; at < done + BLOCK; at += PAGE) {
                _mm_prefetch(from + at + ahead, _MM_HINT_T1);
                stream_line(to + at, from + at);
            }
        }
    }
    if (done) _mm_sfence();
    memcpy(to + done, from + done, size - done);
}
#else
void cpu_bulk_copy(char *to, const char *from, size_t size) { memcpy(to, from, size); }
#endif
