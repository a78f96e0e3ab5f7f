// Moves a segment's elements, whatever they hold: in order, in reverse, or through a permutation.
#include "cpu/sort/segment.h"

#include <string.h>

#include "cpu/copy.h"

typedef struct move {
    const segment *segment;
    char *to;
    const char *from;
    size_t width;
    bool reverses;
    permutation order;
} move;

static void run_move(cpu_step *step, size_t length, move what) {
    cpu_for_each_stretch(what.segment->keys.team, length, step, &what);
}

static void copy_stretch(void *context, stretch part) {
    const move *self = context;
    const ptrdiff_t step = (ptrdiff_t)self->width;
    const size_t first = self->reverses ? self->segment->keys.length - 1 - part.start : part.start;
    cpu_copy_strided(self->to + part.start * self->width, step, self->from + first * self->width,
                     self->reverses ? -step : step, part.end - part.start, self->width);
}

void cpu_copy(const segment *self, char *to, const char *from, size_t width) {
    if (to != from)
        run_move(copy_stretch, self->keys.length,
                 (move){.segment = self, .to = to, .from = from, .width = width});
}

SPECIALIZED void gather_as(move self, stretch part, size_t width) {
    const size_t first_index = self.segment->first_index, entry_width = self.order.width == 4 ? 4 : 8;
    for (size_t i = part.start; i < part.end; i++) {
        const size_t later =
            element_load(self.order.entries, min_of(i + PREFETCH_DISTANCE, part.end - 1), entry_width);
        const size_t index = element_load(self.order.entries, i, entry_width);
        __builtin_prefetch(self.from + (later - first_index) * width);
        memcpy(self.to + i * width, self.from + (index - first_index) * width, width);
    }
}

static void gather_stretch(void *context, stretch part) {
    const move *self = context;
    WITH_CONSTANT_WIDTH(self->width, gather_as, *self, part);
}

void cpu_gather(const segment *self, sort_payload array, permutation order, char *stage) {
    char *to = array.in == array.out ? stage : array.out;
    run_move(gather_stretch, self->keys.length, (move){self, to, array.in, array.width, false, order});
    cpu_copy(self, array.out, to, array.width);
}

static void count_stretch(void *context, stretch part) {
    const move self = *(const move *)context;
    const size_t first = self.segment->first_index + (self.reverses ? self.segment->keys.length - 1 : 0);
    const size_t step = self.reverses ? SIZE_MAX : 1;
    for (size_t i = part.start; i < part.end; i++)
        element_store(self.to, i, self.width == 4 ? 4 : 8, first + i * step);
}

// Swaps a stretch of the front half with its mirror image, piece by piece through a buffer that stays in L1.
static void swap_stretch(void *context, stretch part) {
    const move *self = context;
    char saved[4096];
    const size_t width = self->width, piece = max_of(sizeof saved / width, 1);
    const ptrdiff_t step = (ptrdiff_t)width;
    for (size_t start = part.start; start < part.end; start += piece) {
        const size_t length = min_of(piece, part.end - start);
        for (size_t byte = 0; byte < width; byte += sizeof saved) {
            const size_t size = min_of(sizeof saved, width - byte);
            char *front = self->to + start * width + byte;
            char *back = self->to + (self->segment->keys.length - 1 - start) * width + byte;
            memcpy(saved, front, length * size);
            cpu_copy_strided(front, step, back, -step, length, size);
            cpu_copy_strided(back, -step, saved, step, length, size);
        }
    }
}

void cpu_move_all(const segment *self, bool reverse) {
    const size_t length = self->keys.length;
    for (size_t i = 0; i < moved_array_count(self->job); i++) {
        const sort_payload array = segment_array(self, i);
        const move what = {
            .segment = self, .to = array.out, .from = array.in, .width = array.width, .reverses = reverse};
        if (array.in != array.out) run_move(copy_stretch, length, what);
        if (array.in == array.out && reverse) run_move(swap_stretch, length / 2, what);
    }
    const move indices = {.segment = self,
                          .to = segment_indices_out(self),
                          .width = self->job->index_width,
                          .reverses = reverse};
    if (indices.to) run_move(count_stretch, length, indices);
}
