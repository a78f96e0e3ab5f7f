// Keys with few values are tallied. Other elements are sorted, perhaps after thinning, and cut where
// neighbours differ.
#include "cpu/unique/unique.h"

#include <string.h>

#include "core/types.h"
#include "cpu/cpu.h"
#include "cpu/lexsort/lexsort.h"
#include "cpu/sort/sort.h"
#include "cpu/unique/groups.h"
#include "cpu/unique/thinning.h"

enum {
    MOST_VALUES = 1 << 20,   // beyond this the counters miss the caches, and a sort is faster
    FEWEST_VALUES = 1 << 8,  // so many counters cost next to nothing, however few the keys
    THINNED_TALLIES = 16,  // times tally_length; fewer keys are sorted in cache faster than they are thinned
};

typedef struct plan {
    const unique_job *job;
    cpu_team team;
    size_t most_threads;
    arena *workspace;
    size_t first_padded;  // group
    uint32_t *numbers;    // of numbered keys, for a sort
} plan;

static key_array keys_of(const plan *self) {
    const key_rows *rows = &self->job->rows;
    return (key_array){&rows->first.order, rows->first.keys, rows->count, self->team};
}

static void sort_keys(const plan *self, key_order order, const void *keys, void *keys_out, void *indices,
                      uint32_t index_width) {
    sort_job job = dense_sort_job(order, keys, 1, self->job->rows.count);
    job.keys_out = keys_out;
    job.indices_out = indices;
    job.index_width = index_width;
    if (job.length) cpu_run_sort(self->team.call, &job, self->workspace);
}

static void sort_indices(const plan *self) {
    const unique_job *job = self->job;
    if (job->out.indices)
        cpu_run_lexsort(self->team.call, &(lexsort_job){job->rows, job->out.indices, job->out.index_width},
                        NULL, self->workspace);
}

// Counters for every thread, as long as they take less than 4 bytes a key.
static cpu_scratch take_counters(const plan *self, size_t values) {
    const size_t one = tally_size(values);
    const size_t size = max_of(min_of(self->most_threads * one, 4 * self->job->rows.count), one);
    return (cpu_scratch){arena_take(self->workspace, size), size};
}

// Keys out of range take the number after the last group's.
static void number_stretch(void *context, stretch part) {
    const plan *self = context;
    const group_outputs out = self->job->out;
    const key_array keys = keys_of(self);
    const cell_grid grid = {.low = keys.order->flip, .reach = out.capacity};
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        WORD_BLOCK(words);
        uint32_t block[BLOCK_LENGTH], *numbers = self->numbers ? self->numbers + start : block;
        const size_t count = min_of(BLOCK_LENGTH, part.end - start);
        encode_bare(&keys, start, count, words);
        team_kernels(keys.team)->classify(&grid, words, count, bare_format(keys.order).width, numbers);
        for (size_t i = 0; out.inverse && i < count; i++)
            put_index(&out, out.inverse, start + i, numbers[i] < out.capacity ? numbers[i] : NO_INDEX);
    }
}

static void group_numbered(plan *self) {
    const group_outputs *out = &self->job->out;
    const key_array keys = keys_of(self);
    const bool runs = !self->workspace->counting;
    const bool scatters = out->indices && out->capacity <= MOST_SCATTERED_VALUES,
               sorts = out->indices && !scatters;
    const size_t used = self->workspace->used;
    if (sorts) self->numbers = arena_take(self->workspace, keys.length * sizeof *self->numbers);
    if (runs && (sorts || out->inverse)) cpu_for_each_stretch(self->team, keys.length, number_stretch, self);
    if (sorts)
        sort_keys(self, key_order_for(LANESORT_UINT32, false, false), self->numbers, NULL, out->indices,
                  out->index_width);
    self->workspace->used = used;

    if (scatters || needs_groups(self->job)) {
        const cpu_scratch memory = take_counters(self, out->capacity + 1);
        tally counts;
        if (runs && cpu_tally_range(&counts, &keys, keys.order->flip, out->capacity + 1, memory))
            cpu_emit_tally(self->job, &counts, NULL, scatters);
    } else {
        for (size_t group = 0; runs && out->keys && group < out->capacity; group++)
            element_store(out->keys, group, keys.order->width, group);
    }
    if (runs && out->count) *out->count = out->capacity;
}

static void number_in_order(void *context, stretch part) {
    const group_outputs out = ((const plan *)context)->job->out;
    for (size_t i = part.start; i < part.end; i++) put_index(&out, out.indices, i, i);
}

static size_t group_consecutive(plan *self) {
    const unique_job *job = self->job;
    if (self->workspace->counting) return 0;
    if (job->out.indices) cpu_for_each_stretch(self->team, job->rows.count, number_in_order, self);
    return needs_groups(job) ? cpu_emit_sequence(job, &(sequence){.rows = job->rows}, self->team) : 0;
}

static size_t group_by_sorting(const plan *self) {
    const unique_job *job = self->job;
    const group_outputs *out = &job->out;
    const size_t length = job->rows.count;
    const bool dense = is_dense_array(&job->rows);
    sequence sorted = {.rows = job->rows,
                       .index_width = out->indices          ? out->index_width
                                      : length <= INT32_MAX ? 4
                                                            : 8};
    void *indices = out->indices;
    if (!indices && (!dense || out->inverse || out->first_indices))
        indices = arena_take(self->workspace, length * sorted.index_width);
    sorted.indices = indices;
    if (dense) {
        char *keys = arena_take(self->workspace, length * element_size(job));
        sort_keys(self, job->rows.first.order, job->rows.first.keys, keys, indices, sorted.index_width);
        sorted.rows.first.keys = keys;
    } else {
        bool *heads = arena_take(self->workspace, length * sizeof *heads);
        cpu_run_lexsort(self->team.call, &(lexsort_job){job->rows, indices, sorted.index_width}, heads,
                        self->workspace);
        sorted.heads = heads;
    }
    return self->workspace->counting ? 0 : cpu_emit_sequence(job, &sorted, self->team);
}

// Where no output tells of positions, the repeats of heavy keys need not be sorted.
static size_t group_by_thinning(const plan *self) {
    const group_outputs *out = &self->job->out;
    const key_array keys = keys_of(self);
    const size_t used = self->workspace->used;
    const bool tells_positions = out->first_indices || out->offsets || out->inverse || out->indices;
    thinning thinned;
    if (!tells_positions && out->keys && keys.order->width >= 4 &&
        keys.length >= THINNED_TALLIES * keys.team.call->tuning->tally_length &&
        cpu_thin(&thinned, &keys, self->workspace)) {
        unique_job job = *self->job;
        job.rows.first.keys = thinned.kept;
        job.rows.count = thinned.kept_count;
        const size_t groups = group_by_sorting(
            &(plan){.job = &job, .team = team_for(keys.team, job.rows.count), .workspace = self->workspace});
        if (groups) cpu_restore_thinned(&thinned, out, min_of(groups, out->capacity));
        if (!self->workspace->counting) return groups;
    }
    self->workspace->used = used;
    return group_by_sorting(self);
}

// The data picks the method, so a counting arena must see them all.
static size_t group_array(const plan *self) {
    const unique_job *job = self->job;
    const key_array keys = keys_of(self);
    const size_t used = self->workspace->used;
    const size_t most_values = max_of(min_of(keys.length / 2, MOST_VALUES), FEWEST_VALUES);
    const cpu_scratch memory = take_counters(self, most_values);
    uint32_t *numbers = arena_take(self->workspace, job->out.inverse ? tally_size(most_values) / 2 : 0);
    self->workspace->used = used;

    const size_t most_listed =
        keys.length >= self->team.call->tuning->tally_length ? keys.length / KEYS_PER_LISTED_VALUE : 0;
    tally counts;
    if (self->workspace->counting) sort_indices(self);
    if (self->workspace->counting || !cpu_tally_few(&counts, &keys, most_values, most_listed, memory) ||
        (job->nans_apart && tally_bits(&counts, counts.values - 1) == keys.order->ordered_nan)) {
        return group_by_thinning(self);
    }
    const bool scatters = job->out.indices && counts.values <= MOST_SCATTERED_VALUES;
    const size_t groups = cpu_emit_tally(job, &counts, numbers, scatters);
    if (!scatters) sort_indices(self);
    return groups;
}

static void pad_stretch(void *context, stretch part) {
    const plan *self = context;
    const group_outputs out = self->job->out;
    const size_t first = self->first_padded + part.start, end = self->first_padded + part.end;
    for (size_t group = first; group < end; group++) {
        put_extent(&out, group, self->job->rows.count, 0);
        put_index(&out, out.first_indices, group, NO_INDEX);
    }
    const size_t size = element_size(self->job);
    if (out.keys) memset((char *)out.keys + first * size, 0, (end - first) * size);
}

static void close_groups(plan *self, size_t groups) {
    const group_outputs *out = &self->job->out;
    if (self->workspace->counting || self->team.call->stopped) return;
    if (out->count) *out->count = groups;
    if (groups > out->capacity) return;
    const size_t padding = out->padded ? out->capacity - groups : 0;
    self->first_padded = groups;
    cpu_for_each_stretch(team_for(self->team, padding), padding, pad_stretch, self);
    put_index(out, out->offsets, groups + padding, self->job->rows.count);
}

void cpu_run_unique(cpu_call *call, const unique_job *job, arena *workspace) {
    const size_t most_threads = cpu_most_threads(call, job->rows.count);
    plan self = {.job = job,
                 .team = cpu_form_team(call, most_threads),
                 .most_threads = most_threads,
                 .workspace = workspace};
    if (job->grouping == LANESORT_GROUPING_NUMBERED) {
        group_numbered(&self);
    } else if (job->grouping == LANESORT_GROUPING_CONSECUTIVE || !job->rows.count || !job->rows.columns) {
        close_groups(&self, group_consecutive(&self));
    } else if (needs_groups(job)) {
        close_groups(&self, is_dense_array(&job->rows) ? group_array(&self) : group_by_sorting(&self));
    } else {
        sort_indices(&self);
    }
}

bool cpu_numbers_in_range(const unique_job *job, const lanesort_exec *exec) {
    if (job->rows.count == 0) return true;
    const lanesort_exec uninterrupted = {.threads = exec->threads};
    cpu_call call = cpu_begin(&uninterrupted);
    const key_array keys =
        keys_of(&(plan){.job = job, .team = cpu_form_team(&call, cpu_most_threads(&call, job->rows.count))});
    const word_span span = cpu_find_key_span(&keys, UINT64_MAX);
    return span.min >= keys.order->flip && span.max - keys.order->flip < job->out.capacity;
}

lanesort_status cpu_unique(const unique_job *job, const lanesort_exec *exec, arena *workspace) {
    cpu_call call = cpu_begin(exec);
    cpu_run_unique(&call, job, workspace);
    return cpu_end(&call);
}
