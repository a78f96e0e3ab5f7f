// Cuts a sequence into groups of equal neighbours. A group's first element is its head. Threads first count
// the heads in their chunks, which tells each the number of its first group.
#include <string.h>

#include "cpu/copy.h"
#include "cpu/lexsort/lexsort.h"
#include "cpu/unique/groups.h"

// Long groups cost far less than short ones, so one chunk each would leave threads idle.
enum { CHUNKS_PER_THREAD = 8 };

typedef struct progress {
    size_t groups;     // that start before here
    size_t last_head;  // the place of the last of them
} progress;

typedef struct emitter {
    const unique_job *job;
    sequence elements;
    cpu_team team;
    progress chunks[MAX_THREADS];
} emitter;

SPECIALIZED size_t index_at(const sequence *self, size_t place) {
    return self->indices ? element_load(self->indices, place, self->index_width == 4 ? 4 : 8) : place;
}

static bool is_head(const sequence *self, size_t place, bool nans_apart) {
    if (place == 0) return true;
    if (self->heads && (self->heads[place] || !nans_apart)) return self->heads[place];
    const size_t row = self->heads ? index_at(self, place) : place;
    for (size_t i = 0; i < self->rows.columns; i++) {
        const key_column column = key_column_at(&self->rows, i);
        const uint64_t bits = ordered_in(&column, row);
        if ((nans_apart && bits == column.order.ordered_nan) ||
            (!self->heads && bits != ordered_in(&column, row - 1)))
            return true;
    }
    return false;
}

SPECIALIZED void mark_changes(const char *words, size_t count, size_t width, uint8_t *marks) {
    for (size_t i = 0; i < count; i++)
        marks[i] = element_load(words, i + 1, width) != element_load(words, i, width);
}

// Sets the marks of a block's heads to 1 and the others to 0.
static void mark_heads(const emitter *self, size_t start, size_t count, uint8_t *marks) {
    const key_rows *rows = &self->elements.rows;
    const key_array keys = {&rows->first.order, rows->first.keys, rows->count, self->team};
    const size_t opens = start == 0;  // the first element has none before it
    const bool dense = is_dense_array(rows) && !self->elements.heads;
    if (dense && !opens && self->job->grouping == LANESORT_GROUPING_DISTINCT &&
        !is_head(&self->elements, start, self->job->nans_apart) &&
        ordered_at(&keys, start) == ordered_at(&keys, start + count - 1)) {
        memset(marks, 0, count);  // the keys are sorted, so those between tie too
        return;
    }
    WORD_BLOCK(words);
    const bool lossy = dense && encode_bare(&keys, start + opens - 1, count + 1 - opens, words);
    if (!dense || (lossy && self->job->nans_apart)) {
        for (size_t i = 0; i < count; i++)
            marks[i] = is_head(&self->elements, start + i, self->job->nans_apart);
        return;
    }
    marks[0] = 1;
    keys.order->width == 8 ? mark_changes(words, count - opens, 8, marks + opens)
                           : mark_changes(words, count - opens, 4, marks + opens);
}

static void count_heads(void *context, stretch part) {
    emitter *self = context;
    progress found = self->chunks[part.chunk];
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        uint8_t marks[BLOCK_LENGTH];
        size_t count = min_of(BLOCK_LENGTH, part.end - start);
        mark_heads(self, start, count, marks);
        uint16_t heads = 0;
        for (size_t i = 0; i < count; i++) heads += marks[i];
        while (heads && !marks[count - 1]) count--;
        if (heads) found = (progress){found.groups + heads, start + count - 1};
    }
    self->chunks[part.chunk] = found;
}

// Each head also ends the group before it.
SPECIALIZED void put_groups(const emitter *self, const size_t *heads, size_t count, progress from,
                            size_t size) {
    const group_outputs out = self->job->out;
    const sequence elements = self->elements;
    for (size_t i = 0; i < count && from.groups <= out.capacity + 1;
         from = (progress){from.groups + 1, heads[i++]}) {
        if (from.groups) put_extent(&out, from.groups - 1, from.last_head, heads[i] - from.last_head);
        if (from.groups >= out.capacity) continue;
        const size_t first = index_at(&elements, heads[i]);
        put_index(&out, out.first_indices, from.groups, first);
        if (!out.keys || !size) continue;
        memcpy((char *)out.keys + from.groups * size,
               elements.rows.first.keys + (elements.heads ? first : heads[i]) * elements.rows.first.stride,
               size);
    }
}

static void put_inverse(const emitter *self, size_t start, size_t count, const uint8_t *marks,
                        size_t groups) {
    const group_outputs out = self->job->out;
    const sequence elements = self->elements;
    for (size_t i = 0; i < count; i++) {
        const size_t later =
            index_at(&elements, min_of(start + i + PREFETCH_DISTANCE, elements.rows.count - 1));
        __builtin_prefetch((char *)out.inverse + later * out.index_width, 1);
        groups += marks[i];
        put_index(&out, out.inverse, index_at(&elements, start + i), groups - 1);
    }
}

static void emit_groups(void *context, stretch part) {
    emitter *self = context;
    progress done = self->chunks[part.chunk];
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        uint8_t marks[BLOCK_LENGTH];
        const size_t count = min_of(BLOCK_LENGTH, part.end - start);
        mark_heads(self, start, count, marks);
        if (self->job->out.inverse) put_inverse(self, start, count, marks, done.groups);
        if (!memchr(marks, 1, count)) continue;
        size_t heads[BLOCK_LENGTH], found = 0;
        for (size_t i = 0; i < count; found += marks[i++]) heads[found] = start + i;
        WITH_CONSTANT_WIDTH(element_size(self->job), put_groups, self, heads, found, done);
        done = (progress){done.groups + found, heads[found - 1]};
    }
    self->chunks[part.chunk] = done;
}

size_t cpu_emit_sequence(const unique_job *job, const sequence *elements, cpu_team team) {
    const size_t length = job->rows.count;
    emitter self = {.job = job, .elements = *elements, .team = team};
    const size_t chunks = team.threads > 1 ? min_of(CHUNKS_PER_THREAD * team.threads, MAX_THREADS) : 1;
    if (chunks > 1) cpu_run_chunks(team, chunks, length, count_heads, &self);
    progress total = {0};
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        const progress own = self.chunks[chunk];
        self.chunks[chunk] = total;
        if (own.groups) total = (progress){total.groups + own.groups, own.last_head};
    }
    cpu_run_chunks(team, chunks, length, emit_groups, &self);
    if (team.call->stopped) return 0;
    total = self.chunks[chunks - 1];
    if (total.groups) put_extent(&job->out, total.groups - 1, total.last_head, length - total.last_head);
    return total.groups;
}
