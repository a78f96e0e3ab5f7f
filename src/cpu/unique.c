// Keys of a small range are counted into a table. Other elements are sorted, and cut where neighbours differ.
#include <string.h>

#include "core/types.h"
#include "lexsort.h"

#define NO_INDEX UINT64_MAX

enum {
    MOST_ENTRIES = 1 << 20,  // beyond this a table misses the caches, and a sort is faster
    FEWEST_ENTRIES = 1 << 8,
    SURVEY_STEP = 1 << 12,  // keys between two looks at their range
};

// ---- The outputs ----

static size_t element_size(const unique_job *job) { return job->rows.columns * job->rows.first.order.width; }

static const char *element_at(const unique_job *job, size_t index) {
    return job->rows.first.keys + index * job->rows.first.stride;
}

static void put_index(const group_outputs *out, void *array, size_t at, uint64_t value) {
    if (array) element_store(array, at, out->index_width, value);
}

// A group's end is the next one's start, so the group just beyond the capacity still has an offset.
static void put_group(const unique_job *job, size_t group, size_t start, size_t count, size_t first) {
    const group_outputs *out = &job->out;
    if (group <= out->capacity) put_index(out, out->offsets, group, start);
    if (group >= out->capacity) return;
    put_index(out, out->counts, group, count);
    put_index(out, out->first_indices, group, first);
}

static bool takes_key(const unique_job *job, size_t group) {
    return job->out.keys && group < job->out.capacity;
}

static void put_key(const unique_job *job, size_t group, const char *element) {
    const size_t width = job->rows.first.order.width;
    if (job->rows.columns == 1) {
        element_store(job->out.keys, group, width, element_load(element, 0, width));
    } else {
        memcpy((char *)job->out.keys + group * element_size(job), element, element_size(job));
    }
}

static void close_groups(const unique_job *job, size_t groups) {
    const group_outputs *out = &job->out;
    if (out->count) *out->count = groups;
    const size_t last = out->padded ? out->capacity : groups;
    for (size_t group = groups; group <= last; group++) put_group(job, group, job->rows.count, 0, NO_INDEX);
    if (out->padded && takes_key(job, groups)) {
        memset((char *)out->keys + groups * element_size(job), 0,
               (out->capacity - groups) * element_size(job));
    }
}

// ---- Tables ----

typedef struct entry {
    uint64_t count;
    uint64_t first;  // once the group is written, its number
} entry;

static size_t most_entries(const unique_job *job) {
    return max_of(min_of(job->rows.count / 2, MOST_ENTRIES), FEWEST_ENTRIES);
}

static bool is_nan_apart(const unique_job *job, uint64_t rank) {
    return job->nans_apart && rank == job->rows.first.order.ordered_nan;
}

// Returns the entries that the keys' ranks span from `*low_out`, or 0 if a table cannot serve.
static size_t survey(const unique_job *job, uint64_t *low_out) {
    const key_column keys = job->rows.first;
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < job->rows.count;) {
        for (const size_t end = min_of(i + SURVEY_STEP, job->rows.count); i < end; i++) {
            const uint64_t rank = rank_in(&keys, i);
            low = min_of(low, rank);
            high = max_of(high, rank);
        }
        if (high - low >= most_entries(job) || is_nan_apart(job, high)) return 0;
    }
    *low_out = low;
    return high - low + 1;
}

static void tally(const unique_job *job, entry *table, size_t entries, uint64_t low) {
    const key_column keys = job->rows.first;
    for (size_t i = 0; i < entries; i++) table[i] = (entry){0, NO_INDEX};
    for (size_t i = job->rows.count; i--;) {
        entry *own = &table[rank_in(&keys, i) - low];
        own->count++;
        own->first = i;
    }
}

static void group_by_table(const unique_job *job, entry *table, size_t entries, uint64_t low) {
    tally(job, table, entries, low);
    size_t groups = 0, start = 0;
    for (entry *own = table; own < table + entries; own++) {
        if (!own->count) continue;
        put_group(job, groups, start, own->count, own->first);
        if (takes_key(job, groups)) put_key(job, groups, element_at(job, own->first));
        start += own->count;
        own->first = groups++;
    }
    close_groups(job, groups);

    const key_column keys = job->rows.first;
    const group_outputs out = job->out;
    for (size_t i = 0; out.inverse && i < job->rows.count; i++) {
        element_store(out.inverse, i, out.index_width, table[rank_in(&keys, i) - low].first);
    }
}

// Keys out of range take the number after the last group's.
static void group_numbered(const unique_job *job, const lanesort_exec *exec, arena *workspace) {
    const group_outputs out = job->out;
    const key_column keys = job->rows.first;
    const size_t length = job->rows.count;
    uint32_t *numbers = arena_take(workspace, length * sizeof *numbers);
    unique_job numbered = *job;
    numbered.rows.first =
        (key_column){key_order_for(LANESORT_UINT32, false, false), (const char *)numbers, sizeof *numbers};
    for (size_t i = 0; !workspace->counting && i < length; i++) {
        const uint64_t key = element_load(keys.keys, i, keys.order.width);
        numbers[i] = (uint32_t)(key & keys.order.flip ? out.capacity : min_of(key, out.capacity));
        put_index(&out, out.inverse, i, numbers[i] < out.capacity ? numbers[i] : NO_INDEX);
    }
    if (out.indices && length) {
        cpu_sort_column(&numbered.rows, NULL, out.indices, out.index_width, exec, workspace);
    }
    const size_t entries = needs_groups(job) ? out.capacity + 1 : 0;
    entry *table = arena_take(workspace, entries * sizeof *table);
    if (workspace->counting) return;

    if (entries) tally(&numbered, table, entries, 0);
    for (size_t group = 0, start = 0; group < entries; start += table[group++].count) {
        put_group(job, group, start, table[group].count, table[group].first);
    }
    if (out.count) *out.count = out.capacity;
    for (size_t group = 0; takes_key(job, group); group++)
        element_store(out.keys, group, keys.order.width, group);
}

// ---- Runs ----

// The elements in the order of their groups.
typedef struct sequence {
    key_rows rows;        // where `heads` is NULL, they are in that order; else they are the input
    const void *indices;  // NULL: each element's place is its index, or no output needs it
    uint32_t index_width;
    const bool *heads;
} sequence;

static size_t index_at(const sequence *self, size_t place) {
    return self->indices ? element_load(self->indices, place, self->index_width) : place;
}

static bool starts_group(const unique_job *job, const sequence *self, size_t place) {
    if (self->heads && (self->heads[place] || !job->nans_apart)) return self->heads[place];
    const size_t row = self->heads ? index_at(self, place) : place;
    for (size_t i = 0; i < self->rows.columns; i++) {
        const key_column column = key_column_at(&self->rows, i);
        const uint64_t rank = rank_in(&column, row);
        if (is_nan_apart(job, rank) || (!self->heads && rank != rank_in(&column, row - 1))) return true;
    }
    return false;
}

static void group_runs(const unique_job *job, const sequence *self) {
    const key_column *keys = &self->rows.first;
    size_t groups = 0;
    for (size_t start = 0, end = 0; start < job->rows.count; start = end, groups++) {
        do {
            if (job->out.inverse) put_index(&job->out, job->out.inverse, index_at(self, end), groups);
        } while (++end < job->rows.count && !starts_group(job, self, end));
        const size_t first = index_at(self, start);
        put_group(job, groups, start, end - start, first);
        if (takes_key(job, groups))
            put_key(job, groups, keys->keys + (self->heads ? first : start) * keys->stride);
    }
    close_groups(job, groups);
}

static void group_consecutive(const unique_job *job) {
    for (size_t i = 0; job->out.indices && i < job->rows.count; i++)
        put_index(&job->out, job->out.indices, i, i);
    if (needs_groups(job)) group_runs(job, &(sequence){.rows = job->rows});
}

// The caller's own array if there is one.
static void *take_indices(const unique_job *job, sequence *self, arena *workspace) {
    const bool narrow = job->rows.count <= INT32_MAX;
    self->index_width = job->out.indices ? job->out.index_width : narrow ? 4 : 8;
    void *indices =
        job->out.indices ? job->out.indices : arena_take(workspace, job->rows.count * self->index_width);
    self->indices = indices;
    return indices;
}

static void group_rows(const unique_job *job, const lanesort_exec *exec, arena *workspace) {
    sequence sorted = {.rows = job->rows};
    void *indices = take_indices(job, &sorted, workspace);
    bool *heads = arena_take(workspace, job->rows.count * sizeof *heads);
    sorted.heads = heads;
    cpu_order_rows(&(lexsort_job){job->rows, indices, sorted.index_width}, heads, exec, workspace);
    if (!workspace->counting) group_runs(job, &sorted);
}

static void group_by_sorting(const unique_job *job, const lanesort_exec *exec, arena *workspace) {
    const group_outputs *out = &job->out;
    sequence sorted = {.rows = job->rows, .index_width = 8};
    void *indices =
        out->indices || out->inverse || out->first_indices ? take_indices(job, &sorted, workspace) : NULL;
    char *keys = arena_take(workspace, job->rows.count * element_size(job));
    sorted.rows.first.keys = keys;
    cpu_sort_column(&job->rows, keys, indices, sorted.index_width, exec, workspace);
    if (!workspace->counting) group_runs(job, &sorted);
}

static void sort_indices(const unique_job *job, const lanesort_exec *exec, arena *workspace) {
    if (!job->out.indices || !job->rows.count) return;
    cpu_lexsort(&(lexsort_job){job->rows, job->out.indices, job->out.index_width}, exec, workspace);
}

// The data picks the method, so a counting arena must see both.
static void group_array(const unique_job *job, const lanesort_exec *exec, arena *workspace) {
    const size_t used = workspace->used;
    entry *table = arena_take(workspace, most_entries(job) * sizeof *table);
    workspace->used = used;
    uint64_t low = 0;
    const size_t entries = workspace->counting ? 0 : survey(job, &low);
    if (entries) group_by_table(job, table, entries, low);
    if (entries || workspace->counting) sort_indices(job, exec, workspace);
    if (!entries) group_by_sorting(job, exec, workspace);
}

lanesort_status cpu_unique(const unique_job *job, const lanesort_exec *exec, arena *workspace) {
    if (job->grouping == LANESORT_GROUPING_NUMBERED) {
        group_numbered(job, exec, workspace);
    } else if (job->grouping == LANESORT_GROUPING_CONSECUTIVE || !job->rows.count || !job->rows.columns) {
        if (!workspace->counting) group_consecutive(job);
    } else if (!needs_groups(job)) {
        sort_indices(job, exec, workspace);
    } else if (is_dense_array(&job->rows)) {
        group_array(job, exec, workspace);
    } else {
        group_rows(job, exec, workspace);
    }
    return LANESORT_OK;
}
