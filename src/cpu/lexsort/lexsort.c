// Orders rows in rounds. Each round sorts the rows that still tie by one word: the number of their group of
// ties, then as many of the next varying bits as fit. Columns beyond the last tie are never read.
#include "cpu/lexsort/lexsort.h"

#include <string.h>

#include "core/types.h"
#include "cpu/cpu.h"
#include "cpu/sort/sort.h"

// What is still to be packed of a column: the low `bits` bits of (ordered bits - low) >> shift.
typedef struct field {
    key_column column;
    uint64_t low;
    unsigned shift, bits;
} field;

typedef struct chunk_state {
    word_span span;        // of a column
    uint64_t differing;    // the bits in which its keys differ from the first
    bool opens_group;      // whether the next row differs from the one before
    bool last_ends_group;  // the same for the row after the chunk
    size_t kept, groups;   // rows that still tie, and the groups that they open
    size_t kept_before;    // in earlier chunks
} chunk_state;

typedef struct ties {
    const lexsort_job *job;
    bool *heads;
    cpu_team team;  // for this round's rows
    size_t count, groups;
    size_t width;   // of places and members
    char *places;   // in the order
    char *members;  // the rows that lie there
    uint64_t *words;
    // The rows that still tie wait here, at the front of their chunks, in the memory that the sort has left.
    char *kept_places, *kept_members;
    bool *kept_opens_group;
    field field;
    unsigned appended_bits;
    size_t next_column;
    chunk_state chunks[MAX_THREADS];
} ties;

static bool has_bits_left(const ties *self) {
    return self->field.bits || self->next_column < self->job->rows.columns;
}

static void list_all_rows(void *context, stretch part) {
    const ties *self = context;
    const size_t width = self->width == 4 ? 4 : 8;
    for (size_t i = part.start; i < part.end; i++) element_store(self->members, i, width, i);
    memcpy(self->places + part.start * width, self->members + part.start * width,
           (part.end - part.start) * width);
    memset(self->words + part.start, 0, (part.end - part.start) * sizeof *self->words);
}

static void survey_stretch(void *context, stretch part) {
    ties *self = context;
    const key_column column = self->field.column;
    const size_t width = self->width == 4 ? 4 : 8;
    const uint64_t first = ordered_in(&column, element_load(self->members, 0, width));
    chunk_state found = part.opens_chunk ? (chunk_state){.span = EMPTY_SPAN} : self->chunks[part.chunk];
    for (size_t i = part.start; i < part.end; i++) {
        const uint64_t bits = ordered_in(&column, element_load(self->members, i, width));
        found.span = span_with(found.span, bits);
        found.differing |= bits ^ first;
    }
    self->chunks[part.chunk] = found;
}

static void survey_next_column(ties *self) {
    self->field.column = key_column_at(&self->job->rows, self->next_column++);
    if (!cpu_for_each_stretch(self->team, self->count, survey_stretch, self)) return;
    word_span span = EMPTY_SPAN;
    uint64_t differing = 0;
    for (size_t chunk = 0; chunk < self->team.threads; chunk++) {
        span = join_spans(span, self->chunks[chunk].span);
        differing |= self->chunks[chunk].differing;
    }
    const unsigned shift = differing ? (unsigned)__builtin_ctzll(differing) : 0;
    self->field = (field){self->field.column, span.min, shift, bit_length((span.max - span.min) >> shift)};
}

static void append_stretch(void *context, stretch part) {
    const ties *self = context;
    const field from = self->field;
    const unsigned bits = self->appended_bits;
    const size_t width = self->width == 4 ? 4 : 8;
    const char *members = self->members;
    uint64_t *words = self->words;
    for (size_t i = part.start; i < part.end; i++) {
        const uint64_t offset = ordered_in(&from.column, element_load(members, i, width)) - from.low;
        words[i] =
            words[i] << (bits - 1) << 1 | (offset >> from.shift >> from.bits & UINT64_MAX >> (64 - bits));
    }
}

// Returns whether it found any bits.
static bool pack(ties *self) {
    const unsigned room = 64 - bit_length(self->groups - 1);
    unsigned packed = 0;
    while (packed < room && has_bits_left(self) && !cpu_stops(self->team.call, self->count)) {
        if (!self->field.bits) survey_next_column(self);
        self->appended_bits = (unsigned)min_of(self->field.bits, room - packed);
        self->field.bits -= self->appended_bits;
        if (self->appended_bits) cpu_for_each_stretch(self->team, self->count, append_stretch, self);
        packed += self->appended_bits;
    }
    return packed;
}

// The rows that tie are one segment of arrays of the full length, so every round takes the same workspace.
static void sort_words(const ties *self, arena *workspace) {
    const uint64_t offsets[] = {0, self->count};
    const sort_payload members = {self->members, self->members, self->width};
    sort_job job =
        dense_sort_job(key_order_for(LANESORT_UINT64, false, false), self->words, 1, self->job->rows.count);
    job.keys_out = self->words;
    job.payloads = &members;
    job.payload_count = job.segments = 1;
    job.offsets = offsets;
    job.offset_width = sizeof *offsets;
    cpu_run_sort(self->team.call, &job, workspace);
}

// Writes sorted rows to their places, and keeps those that still tie.
static void place_stretch(void *context, stretch part) {
    ties *self = context;
    const lexsort_job job = *self->job;
    const size_t width = self->width == 4 ? 4 : 8;
    const size_t first = chunk_start(self->team, self->count, part.chunk);
    const size_t last = chunk_start(self->team, self->count, part.chunk + 1) - 1;
    const bool keeps = has_bits_left(self);
    chunk_state state = self->chunks[part.chunk];
    for (size_t i = part.start; i < part.end; i++) {
        const size_t place = element_load(self->places, i, width),
                     member = element_load(self->members, i, width);
        const bool ends_group = i == last ? state.last_ends_group : self->words[i + 1] != self->words[i];
        element_store(job.indices_out, place, job.index_width == 4 ? 4 : 8, member);
        if (self->heads) self->heads[place] = state.opens_group;
        if (keeps && !(state.opens_group && ends_group)) {
            state.groups += state.opens_group;
            element_store(self->kept_places, first + state.kept, width, place);
            element_store(self->kept_members, first + state.kept, width, member);
            self->kept_opens_group[first + state.kept++] = state.opens_group;
        }
        state.opens_group = ends_group;
    }
    self->chunks[part.chunk] = state;
}

// A chunk's `groups` counts those of all rows so far.
static void rejoin_stretch(void *context, stretch part) {
    ties *self = context;
    chunk_state *state = &self->chunks[part.chunk];
    const size_t done = part.start - chunk_start(self->team, self->count, part.chunk), width = self->width;
    if (done >= state->kept) return;
    const size_t count = min_of(part.end - part.start, state->kept - done), to = state->kept_before + done;
    memcpy(self->places + to * width, self->kept_places + part.start * width, count * width);
    memcpy(self->members + to * width, self->kept_members + part.start * width, count * width);
    const bool *opens = self->kept_opens_group + part.start;
    uint64_t *words = self->words + to, groups = state->groups;
    for (size_t i = 0; i < count; i++) words[i] = (groups += opens[i]) - 1;
    state->groups = groups;
}

static bool opens_group(const ties *self, size_t chunk) {
    const size_t start = chunk_start(self->team, self->count, chunk);
    return start == 0 || start == self->count || self->words[start] != self->words[start - 1];
}

// Leaves the rows that still tie, with their group's number as word.
static void place_rows(ties *self, arena *workspace) {
    const size_t used = workspace->used;
    self->kept_places = arena_take(workspace, self->count * self->width);
    self->kept_members = arena_take(workspace, self->count * self->width);
    self->kept_opens_group = arena_take(workspace, self->count * sizeof *self->kept_opens_group);
    workspace->used = used;
    if (workspace->counting || self->team.call->stopped) return;
    for (size_t chunk = 0; chunk < self->team.threads; chunk++) {
        self->chunks[chunk] = (chunk_state){.opens_group = opens_group(self, chunk),
                                            .last_ends_group = opens_group(self, chunk + 1)};
    }
    cpu_for_each_stretch(self->team, self->count, place_stretch, self);
    size_t kept = 0, groups = 0;
    for (chunk_state *state = self->chunks; state < self->chunks + self->team.threads; state++) {
        state->kept_before = kept;
        kept += state->kept;
        groups += state->groups;
        state->groups = groups - state->groups;
    }
    if (kept) cpu_for_each_stretch(self->team, self->count, rejoin_stretch, self);
    self->count = kept;
    self->groups = groups;
    self->team = team_for(self->team, kept);
}

void cpu_run_lexsort(cpu_call *call, const lexsort_job *job, bool *heads, arena *workspace) {
    const size_t length = job->rows.count, used = workspace->used;
    if (is_dense_array(&job->rows) && !heads) {
        sort_job plain = dense_sort_job(job->rows.first.order, job->rows.first.keys, 1, length);
        plain.indices_out = job->indices_out;
        plain.index_width = job->index_width;
        cpu_run_sort(call, &plain, workspace);
        return;
    }
    ties self = {
        .job = job, .heads = heads, .count = length, .groups = 1, .width = length > UINT32_MAX ? 8 : 4};
    self.team = cpu_form_team(call, cpu_most_threads(call, length));
    self.places = arena_take(workspace, length * self.width);
    self.members = arena_take(workspace, length * self.width);
    self.words = arena_take(workspace, length * sizeof *self.words);
    if (workspace->counting) sort_words(&self, workspace);
    if (workspace->counting) place_rows(&self, workspace);
    if (!workspace->counting) cpu_for_each_stretch(self.team, length, list_all_rows, &self);
    while (!workspace->counting && self.count && !call->stopped) {
        if (pack(&self)) sort_words(&self, workspace);
        place_rows(&self, workspace);
    }
    workspace->used = used;
}

lanesort_status cpu_lexsort(const lexsort_job *job, const lanesort_exec *exec, arena *workspace) {
    cpu_call call = cpu_begin(exec);
    cpu_run_lexsort(&call, job, NULL, workspace);
    return cpu_end(&call);
}
