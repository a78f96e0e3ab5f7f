// Moves opaque elements: in order, in reverse, by strides, or through a permutation.
#include <string.h>

#include "segment.h"

// Element i goes to `to` + i * to_step. It comes from `from` + i * from_step, or with a permutation from the
// element that its entry names.
typedef struct move {
    char *to;
    const char *from;
    ptrdiff_t to_step, from_step;
    size_t width;
    permutation order;
    size_t first_index;
} move;

SPECIALIZED void move_range_as(move self, size_t start, size_t end, size_t width) {
    if (self.to_step == (ptrdiff_t)width && self.from_step == -(ptrdiff_t)width) {
        // With constant steps, compilers turn a reversal into shuffles.
        for (size_t i = start; i < end; i++) memcpy(self.to + i * width, self.from - i * width, width);
        return;
    }
    if (!self.order.entries) {
        for (ptrdiff_t i = (ptrdiff_t)start; i < (ptrdiff_t)end; i++) {
            memcpy(self.to + i * self.to_step, self.from + i * self.from_step, width);
        }
        return;
    }
    for (size_t i = start; i < end; i++) {
        const size_t ahead = min_of(i + PREFETCH_DISTANCE, end - 1);
        const size_t later = element_load(self.order.entries, ahead, self.order.width == 4 ? 4 : 8);
        const size_t index = element_load(self.order.entries, i, self.order.width == 4 ? 4 : 8);
        __builtin_prefetch(self.from + (later - self.first_index) * width);
        memcpy(self.to + i * width, self.from + (index - self.first_index) * width, width);
    }
}

static void move_range(const move *self, size_t start, size_t end) {
    const size_t width = self->width;
    if (self->to_step == (ptrdiff_t)width && self->from_step == (ptrdiff_t)width) {
        memcpy(self->to + start * width, self->from + start * width, (end - start) * width);
    } else if (width == 1) {
        move_range_as(*self, start, end, 1);
    } else if (width == 2) {
        move_range_as(*self, start, end, 2);
    } else if (width == 4) {
        move_range_as(*self, start, end, 4);
    } else if (width == 8) {
        move_range_as(*self, start, end, 8);
    } else if (width == 16) {
        move_range_as(*self, start, end, 16);
    } else {
        move_range_as(*self, start, end, width);
    }
}

typedef struct team_move {
    const segment *segment;
    move move;
} team_move;

static void move_chunk(void *context, size_t chunk, size_t thread) {
    (void)thread;
    const team_move *self = context;
    move_range(&self->move, chunk_start(self->segment, chunk), chunk_start(self->segment, chunk + 1));
}

static void move_segment(const segment *self, move what) {
    for_each_chunk(self, move_chunk, &(team_move){self, what});
}

static move strided(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step, size_t width) {
    return (move){.to = to, .to_step = to_step, .from = from, .from_step = from_step, .width = width};
}

void cpu_copy_strided(char *to, ptrdiff_t to_step, const char *from, ptrdiff_t from_step, size_t count,
                      size_t width) {
    const move what = strided(to, to_step, from, from_step, width);
    move_range(&what, 0, count);
}

void cpu_copy(const segment *self, char *to, const char *from, size_t width) {
    if (to != from) move_segment(self, strided(to, (ptrdiff_t)width, from, (ptrdiff_t)width, width));
}

void cpu_gather(const segment *self, sort_payload array, permutation order, char *stage) {
    const char *in = (const char *)array.in + self->in * array.width;
    char *out = (char *)array.out + self->out * array.width;
    char *to = in == out ? stage : out;
    move_segment(
        self,
        (move){.to = to, .from = in, .width = array.width, .order = order, .first_index = self->first_index});
    cpu_copy(self, out, to, array.width);
}

static void write_indices_chunk(const segment *self, size_t chunk, size_t first, size_t step) {
    const size_t end = chunk_start(self, chunk + 1);
    const size_t width = self->job->index_width;
    char *indices = (char *)self->job->indices_out + self->out * width;
    for (size_t i = chunk_start(self, chunk); i < end; i++) {
        element_store(indices, i, width == 4 ? 4 : 8, first + i * step);
    }
}

static void count_up(void *context, size_t chunk, size_t thread) {
    (void)thread;
    const segment *self = context;
    write_indices_chunk(self, chunk, self->first_index, 1);
}

static void count_down(void *context, size_t chunk, size_t thread) {
    (void)thread;
    const segment *self = context;
    write_indices_chunk(self, chunk, self->first_index + self->length - 1, SIZE_MAX);
}

// Swaps the ends of an array piece by piece, through a buffer that stays in L1.
static void reverse_in_place(char *elements, size_t count, size_t width) {
    char saved[4096];
    const ptrdiff_t step = (ptrdiff_t)width;
    const size_t piece = max_of(sizeof saved / width, 1);
    for (size_t done = 0; done < count / 2; done += piece) {
        const size_t length = min_of(piece, count / 2 - done);
        for (size_t byte = 0; byte < width; byte += sizeof saved) {
            const size_t size = min_of(sizeof saved, width - byte);
            char *front = elements + done * width + byte;
            char *back = elements + (count - 1 - done) * width + byte;
            memcpy(saved, front, length * size);
            cpu_copy_strided(front, step, back, -step, length, size);
            cpu_copy_strided(back, -step, saved, step, length, size);
        }
    }
}

void cpu_move_all(const segment *self, bool reverse) {
    const sort_job *job = self->job;
    for (size_t i = 0; i < moved_array_count(job); i++) {
        const sort_payload array = moved_array(job, i);
        const char *in = (const char *)array.in + self->in * array.width;
        char *out = (char *)array.out + self->out * array.width;
        const ptrdiff_t step = (ptrdiff_t)array.width;
        if (!reverse) {
            cpu_copy(self, out, in, array.width);
        } else if (in == out) {
            reverse_in_place(out, self->length, array.width);
        } else {
            move_segment(self, strided(out, step, in + (self->length - 1) * array.width, -step, array.width));
        }
    }
    segment context = *self;
    if (job->indices_out) for_each_chunk(self, reverse ? count_down : count_up, &context);
}
