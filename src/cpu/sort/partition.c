// One partition pass, shared among the team, cuts a long segment into buckets that a thread can finish in its
// cache. Keys are counted in the fine cells of a grid, and neighbouring cells then join into buckets of about
// equal length. A sample chooses the grid, and so the speed, but never the result.
#include <string.h>

#include "cpu/sort/methods.h"

enum {
    SAMPLE_STEP = 32,    // neighbours in the sorted sample from which a density is judged
    SAMPLE_MARGIN = 2,   // keys at each end of the sample that may be outliers, and must not stretch the grid
    HEAVY_REPEATS = 48,  // in the sample; a rarer key's bucket is not much more than a thread's share
    MAX_CELL_BITS = 15,  // enough for normal floats; the counts still fit L2
    MAX_CELLS = (1 << MAX_CELL_BITS) + 2 * MOST_HEAVY_WORDS,
    MAX_BUCKETS = 2048,      // each is a stream of writes with its own cache line and page
    BUCKETS_PER_THREAD = 4,  // with fewer, the last ones would leave threads idle
};
_Static_assert(LOGARITHMIC_CELLS <= 1 << MAX_CELL_BITS, "either grid must fit the tables");

// What each chunk keeps in the scratch of the same number.
typedef struct chunk_tables {
    bool lossy;
    word_span span;
    size_t counts[MAX_CELLS];            // keys in each cell; later the next place in each bucket
    uint16_t bucket_of_cell[MAX_CELLS];  // this and the rest only in the first chunk's
    uint64_t bases[MAX_BUCKETS];
    uint8_t dropped_bits[MAX_BUCKETS];
} chunk_tables;

size_t cpu_partition_scratch_size(void) { return sizeof(chunk_tables); }

typedef struct partition {
    word_array *result;
    const key_array *keys;
    cell_grid grid;
    size_t heavy_cells[MOST_HEAVY_WORDS];
    size_t cell_count, bucket_count;
    size_t bucket_length;    // the aim
    size_t overfull_length;  // a longer bucket is left to the whole team
    bool fits_buckets;       // whether each has a format of its own
    size_t bucket_starts[MAX_BUCKETS + 1];
    bool holds_one_value[MAX_BUCKETS];  // the pass is stable, so such a bucket is sorted already
} partition;

static chunk_tables *tables_of(const partition *self, size_t chunk) {
    return (chunk_tables *)(void *)team_part(self->keys->team, chunk, 1).scratch.bytes;
}

// The most keys of the sample that share a cell. Unless `ties_count`, that is one in which some differ.
static size_t fullest_cell(const partition *self, const cell_grid *grid, const uint64_t *sample,
                           bool ties_count) {
    uint32_t cells[SAMPLE_LENGTH];
    team_kernels(self->keys->team)->classify(grid, sample, SAMPLE_LENGTH, sizeof *sample, cells);
    size_t most = 0;
    for (size_t first = 0, i = 0; i < SAMPLE_LENGTH; i++) {
        if (cells[i] != cells[first]) first = i;
        if (ties_count || sample[i] != sample[first]) most = max_of(most, i - first + 1);
    }
    return most;
}

static size_t cell_of(const partition *self, uint64_t word) {
    uint32_t cell = 0;
    team_kernels(self->keys->team)->classify(&self->grid, &word, 1, sizeof word, &cell);
    return cell;
}

// A heavy key that shared a cell would leave a long bucket, whose first splits have one thread.
static void isolate_heavy_keys(partition *self, const uint64_t *sample) {
    uint64_t heavy[SAMPLE_LENGTH / HEAVY_REPEATS];
    size_t found = SIZE_MAX;
    for (size_t repeats = max_of(HEAVY_REPEATS, SAMPLE_LENGTH / 8 / self->keys->team.threads);
         found > MOST_HEAVY_WORDS; repeats *= 2) {
        found = 0;
        for (size_t i = 0; i + repeats <= SAMPLE_LENGTH; i++) {
            const bool is_heavy = sample[i] == sample[i + repeats - 1] && (!i || sample[i] != sample[i - 1]);
            if (is_heavy && !is_one_value(&self->grid, cell_of(self, sample[i]))) heavy[found++] = sample[i];
        }
    }
    memcpy(self->grid.heavy, heavy, found * sizeof *heavy);
    self->grid.heavy_count = found;
    self->cell_count += 2 * found;
    for (size_t i = 0; i < found; i++) self->heavy_cells[i] = cell_of(self, heavy[i]);
}

// Returns false if a direct sort would be faster.
static bool plan_cells(partition *self) {
    const key_array *keys = self->keys;
    uint64_t sample[SAMPLE_LENGTH];
    cpu_sample_keys(keys, sample);
    const uint64_t *densest = sample;
    for (const uint64_t *from = sample; from + SAMPLE_STEP < sample + SAMPLE_LENGTH; from += SAMPLE_STEP) {
        if (from[SAMPLE_STEP] - from[0] < densest[SAMPLE_STEP] - densest[0]) densest = from;
    }
    // Even cells need be no finer than makes the densest of them shorter than a bucket.
    const size_t step_length = keys->length / SAMPLE_LENGTH * SAMPLE_STEP + 1;
    const uint64_t cell_span =
        (densest[SAMPLE_STEP] - densest[0]) / divide_up(step_length, self->bucket_length);
    const unsigned cell_bits = (unsigned)min_of(MAX_CELL_BITS, bit_length(keys->length / 32) + 1);

    // They reach a little beyond the sample, to where uniform keys end.
    const uint64_t low = sample[SAMPLE_MARGIN], high = sample[SAMPLE_LENGTH - 1 - SAMPLE_MARGIN];
    const uint64_t margin = (high - low) / 128 + 1, highest = 2 * keys->order->sign - 1;
    cell_grid even = {.floor = low - min_of(margin, low)};
    even.low = even.floor;
    even.reach = high + min_of(margin, highest - high) - even.low;
    even.shift = (unsigned)max_of(shift_to_fit(even.reach, cell_bits), shift_to_fit(cell_span, 2));

    // On one thread, a few splits set aside keys that lie so dense. But they would shuffle ties with
    // positions, which a partition leaves in order.
    const bool may_decline = keys->team.threads == 1 && !self->result->format.position_bits;
    if (may_decline && fullest_cell(self, &even, sample, true) > SAMPLE_LENGTH / 8) return false;

    // Logarithmic cells are slower to find. They pay where even ones leave an eighth of the keys together.
    const cell_grid logarithmic = {.low = densest[0], .logarithmic = true};
    const size_t fullest = fullest_cell(self, &even, sample, false);
    const bool skewed =
        fullest > SAMPLE_LENGTH / 8 && fullest > 2 * fullest_cell(self, &logarithmic, sample, false);
    self->grid = skewed ? logarithmic : even;
    self->cell_count = skewed ? LOGARITHMIC_CELLS : (even.reach >> even.shift) + 1;
    isolate_heavy_keys(self, sample);
    // The shorter the buckets, the more of these cells have one to themselves, and need no sort.
    if (skewed)
        self->bucket_length = max_of(self->bucket_length / 4, divide_up(keys->length, MAX_BUCKETS / 2));
    return true;
}

typedef struct block {
    _Alignas(64) uint32_t cells[BLOCK_LENGTH];
    WORD_BLOCK(words);
    size_t count;
    bool one_cell, lossy;
} block;

// Leaves the keys' ordered bits in `words`. With `dropped`, it leaves out the repeats of heavy keys.
static void classify_block(const partition *self, size_t start, size_t end, block *found,
                           repeat_list *dropped) {
    const cpu_kernels *kernels = team_kernels(self->keys->team);
    const size_t width = self->keys->order->width;
    found->count = min_of(BLOCK_LENGTH, end - start);
    found->lossy = encode_bare(self->keys, start, found->count, found->words);
    if (dropped) found->count = kernels->drop_repeats(found->words, found->count, width, dropped);
    found->one_cell = kernels->classify(&self->grid, found->words, found->count, width, found->cells);
}

static void count_stretch(void *context, stretch part) {
    const partition *self = context;
    chunk_tables *tables = tables_of(self, part.chunk);
    if (part.opens_chunk) {
        tables->lossy = false;
        tables->span = EMPTY_SPAN;
        memset(tables->counts, 0, self->cell_count * sizeof *tables->counts);
    }
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        block found;
        repeat_list dropped;
        classify_block(self, start, part.end, &found, &dropped);
        const size_t count = found.count;
        tables->lossy |= found.lossy;
        if (may_drop_bits(&self->result->format)) {
            tables->span = join_spans(
                tables->span,
                team_kernels(self->keys->team)->find_span(found.words, count, self->keys->order->width));
        }
        if (found.one_cell) tables->counts[found.cells[0]] += count;
        count_cells(self->keys, start, found.one_cell ? 0 : count, found.cells, &dropped, tables->counts);
    }
}

static bool has_one_value(const partition *self, size_t cell) {
    size_t passed = 0;
    for (; passed < self->grid.heavy_count && self->heavy_cells[passed] <= cell; passed++) {
        if (self->heavy_cells[passed] == cell) return true;
    }
    return is_one_value(&self->grid, cell - 2 * passed);
}

// Joins cells into buckets, and gives each chunk its place in each, in the order of the chunks.
static void plan_buckets(partition *self) {
    const size_t chunks = self->keys->team.threads;
    uint16_t *bucket_of_cell = tables_of(self, 0)->bucket_of_cell;
    size_t total = 0;
    for (size_t cell = 0; cell < self->cell_count;) {
        const size_t bucket = self->bucket_count++, first_cell = cell;
        for (size_t length = 0; cell < self->cell_count; cell++) {
            size_t count = 0;
            for (size_t chunk = 0; chunk < chunks; chunk++) count += tables_of(self, chunk)->counts[cell];
            if (length && count && length + count > self->bucket_length && bucket + 1 < MAX_BUCKETS) break;
            if (count) self->holds_one_value[bucket] = !length && has_one_value(self, cell);
            length += count;
            bucket_of_cell[cell] = (uint16_t)bucket;
        }
        self->bucket_starts[bucket] = total;
        for (size_t chunk = 0; chunk < chunks; chunk++) {
            size_t *counts = tables_of(self, chunk)->counts;
            const size_t place = total;
            for (size_t joined = first_cell; joined < cell; joined++) total += counts[joined];
            counts[bucket] = place;  // over a count that is spent, since bucket <= first_cell
        }
    }
    self->bucket_starts[self->bucket_count] = total;
}

// A bucket's keys lie closer than all do, so in a format of its own they often lose no bits. Returns whether
// a quarter of the keys lose none, which repays a slower scatter. A bucket's base is the last word of the
// buckets before it, which a bisection finds for all at once.
static bool fit_buckets(const partition *self, word_span span) {
    chunk_tables *tables = tables_of(self, 0);
    const word_format *format = &self->result->format;
    uint64_t *bases = tables->bases, tried[MAX_BUCKETS];
    uint32_t cells[MAX_BUCKETS];
    const size_t count = self->bucket_count;
    for (size_t i = 0; i < count; i++) bases[i] = span.min;
    for (uint64_t step = (uint64_t)1 << 63; step; step /= 2) {
        for (size_t i = 0; i < count; i++) tried[i] = bases[i] + min_of(step, span.max - bases[i]);
        team_kernels(self->keys->team)->classify(&self->grid, tried, count, sizeof *tried, cells);
        for (size_t i = 0; i < count; i++)
            bases[i] = tables->bucket_of_cell[cells[i]] < i ? tried[i] : bases[i];
    }
    size_t whole_keys = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t reach = (i + 1 < count ? bases[i + 1] : span.max) - bases[i];
        const bool fits = reach >> (64 - format->position_bits) == 0;
        tables->dropped_bits[i] = fits ? 0 : (uint8_t)format->dropped_bits;
        if (fits) whole_keys += self->bucket_starts[i + 1] - self->bucket_starts[i];
    }
    return whole_keys > self->keys->length / 4;
}

static void scatter_fitted(const block *found, size_t start, const chunk_tables *shared, size_t *places,
                           const word_array *result) {
    const size_t count = found->count;
    const unsigned position_bits = result->format.position_bits;
    char *words = result->words;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const size_t bucket = shared->bucket_of_cell[found->cells[i]], place = places[bucket]++;
        const uint64_t kept =
            (element_load(found->words, i, 8) - shared->bases[bucket]) >> shared->dropped_bits[bucket];
        element_store(words, place, 8, kept << position_bits | (start + i));
        __builtin_prefetch(words + place * 8 + 64, 1);
    }
}

SPECIALIZED void scatter_block(const block *found, const uint16_t *bucket_of_cell, size_t *places,
                               char *words, size_t width) {
    const size_t count = found->count;
    if (found->one_cell) {
        size_t *place = &places[bucket_of_cell[found->cells[0]]];
        memcpy(words + *place * width, found->words, count * width);
        *place += count;
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const size_t place = places[bucket_of_cell[found->cells[i]]]++;
        element_store(words, place, width, element_load(found->words, i, width));
        // The hardware cannot follow so many streams, and a store that misses holds up all later ones.
        __builtin_prefetch(words + place * width + 64, 1);
    }
}

static void scatter_stretch(void *context, stretch part) {
    const partition *self = context;
    const word_format *format = &self->result->format;
    const uint16_t *bucket_of_cell = tables_of(self, 0)->bucket_of_cell;
    chunk_tables *tables = tables_of(self, part.chunk);
    for (size_t start = part.start; start < part.end; start += BLOCK_LENGTH) {
        block found;
        classify_block(self, start, part.end, &found, NULL);
        if (self->fits_buckets) {
            scatter_fitted(&found, start, tables_of(self, 0), tables->counts, self->result);
            continue;
        }
        if (format->position_bits) {
            tables->lossy |= encode_range(self->keys, format, start, found.count, found.words);
        }
        format->width == 4 ? scatter_block(&found, bucket_of_cell, tables->counts, self->result->words, 4)
                           : scatter_block(&found, bucket_of_cell, tables->counts, self->result->words, 8);
    }
}

// Unpacks the bucket too, while it is in cache.
static void finish_bucket(const partition *self, size_t bucket, cpu_team team) {
    const size_t start = self->bucket_starts[bucket], end = self->bucket_starts[bucket + 1];
    const word_array *result = self->result;
    const key_array keys = {self->keys->order, self->keys->bits, self->keys->length, team};
    word_format format = result->format;
    if (self->fits_buckets) {
        format.base = tables_of(self, 0)->bases[bucket];
        format.dropped_bits = tables_of(self, 0)->dropped_bits[bucket];
    }
    if (!self->holds_one_value[bucket])
        cpu_sort_words(&keys, &format, result->words + start * result->format.width, end - start);
    if (result->unpacked) cpu_unpack_range(result, &team, start, end);
}

static bool is_overfull(const partition *self, size_t bucket) {
    return self->bucket_starts[bucket + 1] - self->bucket_starts[bucket] > self->overfull_length;
}

static void finish_alone(void *context, size_t bucket, size_t thread) {
    const partition *self = context;
    if (!is_overfull(self, bucket)) finish_bucket(self, bucket, team_part(self->keys->team, thread, 1));
}

bool cpu_sort_by_partition(word_array *result) {
    const key_array *keys = &result->segment->keys;
    const cpu_team team = keys->team;
    partition plan = {.result = result, .keys = keys, .overfull_length = keys->length / team.threads};
    // Any two neighbouring buckets exceed the aim, so its lower bound keeps their number within MAX_BUCKETS.
    const size_t cached_length = team.call->tuning->bucket_bytes / result->format.width;
    plan.bucket_length = max_of(min_of(cached_length, plan.overfull_length / BUCKETS_PER_THREAD),
                                divide_up(keys->length, MAX_BUCKETS / 2));
    if (!plan_cells(&plan)) return false;
    if (!cpu_for_each_stretch(team, keys->length, count_stretch, &plan)) return true;

    word_span span = EMPTY_SPAN;
    for (size_t chunk = 0; chunk < team.threads; chunk++)
        span = join_spans(span, tables_of(&plan, chunk)->span);
    if (may_drop_bits(&result->format)) fit_format(&result->format, span);
    plan_buckets(&plan);
    // Keys that lose bits cannot be decoded anyway, so then the words need not share a format.
    WORD_BLOCK(first_words);
    plan.fits_buckets =
        keys->order->width == 8 && result->format.dropped_bits &&
        encode_range(keys, &result->format, 0, min_of(keys->length, BLOCK_LENGTH), first_words) &&
        fit_buckets(&plan, span);
    result->format.lossy = plan.fits_buckets;
    if (!cpu_for_each_stretch(team, keys->length, scatter_stretch, &plan)) return true;

    for (size_t chunk = 0; chunk < team.threads; chunk++)
        result->format.lossy |= tables_of(&plan, chunk)->lossy;
    result->unpacked = cpu_unpacks_early(result);
    cpu_team_run(team, plan.bucket_count, finish_alone, &plan);
    for (size_t bucket = 0; bucket < plan.bucket_count; bucket++) {
        if (is_overfull(&plan, bucket)) finish_bucket(&plan, bucket, team);
    }
    return true;
}
