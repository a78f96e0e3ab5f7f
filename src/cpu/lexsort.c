// Orders rows in rounds. Each round sorts the rows that still tie by one word: the number of their run of
// ties, then as many of the next varying bits as fit. Columns beyond the last tie are never read.
#include "lexsort.h"

#include "core/types.h"
#include "cpu.h"

// What is still to be packed of a column: the low `bits` bits of (rank - low) >> shift.
typedef struct field {
    key_column column;
    uint64_t low;
    unsigned shift, bits;
} field;

typedef struct ties {
    const lexsort_job *job;
    bool *heads;
    size_t count, runs;
    size_t width;   // of places and members
    void *places;   // in the order
    void *members;  // the rows that lie there
    uint64_t *words;
    field field;
    size_t next_column;
} ties;

static field survey(const ties *self, key_column column) {
    const uint64_t first = rank_in(&column, element_load(self->members, 0, self->width));
    uint64_t low = first, high = first, differing = 0;
    for (size_t i = 1; i < self->count; i++) {
        const uint64_t rank = rank_in(&column, element_load(self->members, i, self->width));
        low = min_of(low, rank);
        high = max_of(high, rank);
        differing |= rank ^ first;
    }
    const unsigned shift = differing ? (unsigned)__builtin_ctzll(differing) : 0;
    return (field){column, low, shift, bit_length((high - low) >> shift)};
}

static void append_bits(ties *self, unsigned bits) {
    self->field.bits -= bits;
    const field from = self->field;
    const uint64_t mask = UINT64_MAX >> (64 - bits);
    for (size_t i = 0; i < self->count; i++) {
        const uint64_t rank = rank_in(&from.column, element_load(self->members, i, self->width));
        self->words[i] =
            self->words[i] << (bits - 1) << 1 | ((rank - from.low) >> from.shift >> from.bits & mask);
    }
}

// Returns whether any bits were left.
static bool pack(ties *self) {
    const key_rows *rows = &self->job->rows;
    const unsigned room = 64 - bit_length(self->runs - 1);
    unsigned packed = 0;
    while (packed < room && (self->field.bits || self->next_column < rows->columns)) {
        if (!self->field.bits) self->field = survey(self, key_column_at(rows, self->next_column++));
        const unsigned bits = (unsigned)min_of(self->field.bits, room - packed);
        if (bits) append_bits(self, bits);
        packed += bits;
    }
    return packed;
}

// The rows that tie are one segment of arrays of the full length, so every round takes the same workspace.
static void sort_words(const ties *self, const lanesort_exec *exec, arena *workspace) {
    const size_t length = self->job->rows.count, used = workspace->used;
    const uint64_t offsets[] = {0, self->count};
    const sort_payload members = {self->members, self->members, self->width};
    const sort_job job = {.order = key_order_for(LANESORT_UINT64, false, false),
                          .rows = 1,
                          .length = length,
                          .inner = 1,
                          .in_stride = length,
                          .out_stride = length,
                          .keys = self->words,
                          .keys_out = self->words,
                          .index_width = 8,
                          .payloads = &members,
                          .payload_count = 1,
                          .offsets = offsets,
                          .offset_width = sizeof *offsets,
                          .segments = 1};
    cpu_sort(&job, exec, workspace);
    workspace->used = used;
}

// Writes the sorted rows to their places, and keeps those that still tie, with their run's number as word.
static void keep_ties(ties *self) {
    size_t kept = 0, runs = 0;
    bool starts_run = true;
    for (size_t i = 0; i < self->count; i++) {
        const size_t place = element_load(self->places, i, self->width);
        const size_t member = element_load(self->members, i, self->width);
        const bool ends_run = i + 1 == self->count || self->words[i + 1] != self->words[i];
        element_store(self->job->indices_out, place, self->job->index_width, member);
        if (self->heads) self->heads[place] = starts_run;
        if (!starts_run || !ends_run) {
            runs += starts_run;
            element_store(self->places, kept, self->width, place);
            element_store(self->members, kept, self->width, member);
            self->words[kept++] = runs - 1;
        }
        starts_run = ends_run;
    }
    self->count = kept;
    self->runs = runs;
}

void cpu_order_rows(const lexsort_job *job, bool *heads, const lanesort_exec *exec, arena *workspace) {
    const size_t length = job->rows.count, used = workspace->used;
    ties self = {.job = job, .heads = heads, .count = length, .width = length > UINT32_MAX ? 8 : 4};
    self.places = arena_take(workspace, length * self.width);
    self.members = arena_take(workspace, length * self.width);
    self.words = arena_take(workspace, length * sizeof *self.words);
    if (workspace->counting) {
        sort_words(&self, exec, workspace);
    } else {
        for (size_t i = 0; i < length; i++) {
            element_store(self.places, i, self.width, i);
            element_store(self.members, i, self.width, i);
            self.words[i] = 0;
        }
        for (keep_ties(&self); self.count && pack(&self); keep_ties(&self))
            sort_words(&self, exec, workspace);
    }
    workspace->used = used;
}

void cpu_sort_column(const key_rows *rows, void *keys_out, void *indices_out, uint32_t index_width,
                     const lanesort_exec *exec, arena *workspace) {
    const size_t used = workspace->used;
    const sort_job job = {.order = rows->first.order,
                          .rows = 1,
                          .length = rows->count,
                          .inner = 1,
                          .in_stride = rows->count,
                          .out_stride = rows->count,
                          .keys = rows->first.keys,
                          .keys_out = keys_out,
                          .indices_out = indices_out,
                          .index_width = index_width};
    cpu_sort(&job, exec, workspace);
    workspace->used = used;
}

lanesort_status cpu_lexsort(const lexsort_job *job, const lanesort_exec *exec, arena *workspace) {
    if (is_dense_array(&job->rows)) {
        cpu_sort_column(&job->rows, NULL, job->indices_out, job->index_width, exec, workspace);
    } else {
        cpu_order_rows(job, NULL, exec, workspace);
    }
    return LANESORT_OK;
}
