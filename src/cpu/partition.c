// One partition pass, shared among the team, cuts a long segment into buckets that a thread can finish in its
// cache.
#include <string.h>

#include "segment.h"

enum {
    SAMPLE_LENGTH = 1024,
    SAMPLE_STEP = 32,   // neighbours in the sorted sample from which a density is judged
    SAMPLE_MARGIN = 2,  // ranks at each end of the sample that may be outliers, and must not stretch the grid
    MAX_CELL_BITS = 15,  // enough for normal floats; the counts still fit L2
    MAX_BUCKETS = 2048,  // each is a stream of writes with its own cache line and page
};

// What each chunk keeps in the spare array of the same number.
typedef struct chunk_tables {
    bool lossy;
    word_span ranks;
    size_t counts[1 << MAX_CELL_BITS];            // keys in each cell; later the next place in each bucket
    uint16_t bucket_of_cell[1 << MAX_CELL_BITS];  // only in the first chunk's
} chunk_tables;

size_t cpu_partition_spare_size(void) { return sizeof(chunk_tables); }

// Keys are counted in fine cells, and neighbouring cells then join into buckets of about equal length.
typedef struct partition {
    const segment *segment;
    word_format format;
    char *words;
    cell_grid grid;
    size_t cell_count, bucket_count;
    size_t bucket_length;  // the aim
    size_t bucket_starts[MAX_BUCKETS + 1];
} partition;

static chunk_tables *tables_of(const partition *self, size_t chunk) {
    return (chunk_tables *)(void *)self->segment->team.scratch[chunk].spare;
}

// Fits the grid to a sample, with cells fine enough that even the densest is shorter than a bucket.
static void plan_cells(partition *self) {
    const segment *part = self->segment;
    const key_order *order = &part->job->order;
    const size_t stride = part->length / SAMPLE_LENGTH;
    uint64_t sample[SAMPLE_LENGTH];
    for (size_t i = 0; i < SAMPLE_LENGTH; i++) {
        // An irregular place in each stretch, lest periodic keys show one value.
        const size_t jitter = stride ? (i * i * 0x9e3779b97f4a7c15 >> 32) % stride : 0;
        const size_t position = i * part->length / SAMPLE_LENGTH + jitter;
        sample[i] = segment_rank(part, position);
    }
    part->team.tuning->kernels->sort(sample, SAMPLE_LENGTH, sizeof *sample, part->team.scratch);

    uint64_t narrowest = UINT64_MAX;
    for (size_t i = 0; i + SAMPLE_STEP < SAMPLE_LENGTH; i += SAMPLE_STEP) {
        narrowest = min_of(narrowest, sample[i + SAMPLE_STEP] - sample[i]);
    }
    const uint64_t cell_span = narrowest / divide_up(stride * SAMPLE_STEP + 1, self->bucket_length);
    const unsigned cell_bits = (unsigned)min_of(MAX_CELL_BITS, bit_length(part->length / 32) + 1);

    // The grid reaches a little beyond the sample, to where uniform keys end.
    const uint64_t low = sample[SAMPLE_MARGIN];
    const uint64_t high = sample[SAMPLE_LENGTH - 1 - SAMPLE_MARGIN];
    const uint64_t reach = (high - low) / 128 + 1;
    cell_grid *grid = &self->grid;
    grid->low = low - min_of(reach, low);
    grid->high = high + min_of(reach, (order->sign | (order->sign - 1)) - high);
    grid->shift =
        (unsigned)max_of(shift_to_fit(grid->high - grid->low, cell_bits), shift_to_fit(cell_span, 2));
    self->cell_count = ((grid->high - grid->low) >> grid->shift) + 1;
}

typedef struct block {
    BLOCK_ALIGNED uint64_t words[BLOCK_LENGTH];
    uint32_t cells[BLOCK_LENGTH];
    size_t count;
    bool one_cell, lossy;
} block;

// Leaves ranks in `words`.
static void classify_block(const partition *self, size_t start, size_t end, block *keys) {
    const cpu_kernels *kernels = self->segment->team.tuning->kernels;
    const word_format ranks = rank_format(self->format.order);
    keys->count = min_of(BLOCK_LENGTH, end - start);
    keys->lossy = kernels->encode(&ranks, segment_keys(self->segment, start), keys->count, 0, keys->words);
    keys->one_cell = kernels->classify(&self->grid, keys->words, keys->count, ranks.width, keys->cells);
}

static void count_chunk(void *context, size_t chunk, size_t thread) {
    (void)thread;
    const partition *self = context;
    chunk_tables *tables = tables_of(self, chunk);
    const cpu_kernels *kernels = self->segment->team.tuning->kernels;
    tables->lossy = false;
    tables->ranks = EMPTY_SPAN;
    memset(tables->counts, 0, self->cell_count * sizeof *tables->counts);

    const size_t end = chunk_start(self->segment, chunk + 1);
    for (size_t start = chunk_start(self->segment, chunk); start < end; start += BLOCK_LENGTH) {
        block keys;
        classify_block(self, start, end, &keys);
        tables->lossy |= keys.lossy;
        if (may_drop_bits(&self->format)) {
            tables->ranks = join_spans(tables->ranks,
                                       kernels->find_span(keys.words, keys.count, self->format.order->width));
        }
        if (keys.one_cell) {
            tables->counts[keys.cells[0]] += keys.count;
        } else {
            const size_t count = keys.count;
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++) tables->counts[keys.cells[i]]++;
        }
    }
}

// Joins cells into buckets, and gives each chunk its place in each, in the order of the chunks: the pass is
// stable, so that order in the input survives for the finish to find.
static void plan_buckets(partition *self) {
    const size_t chunks = self->segment->team.threads;
    uint16_t *bucket_of_cell = tables_of(self, 0)->bucket_of_cell;
    size_t cell = 0;
    size_t total = 0;
    while (cell < self->cell_count) {
        const size_t bucket = self->bucket_count++;
        const size_t first_cell = cell;
        for (size_t length = 0; cell < self->cell_count; cell++) {
            size_t count = 0;
            for (size_t chunk = 0; chunk < chunks; chunk++) count += tables_of(self, chunk)->counts[cell];
            if (length && count && length + count > self->bucket_length && bucket + 1 < MAX_BUCKETS) break;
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

SPECIALIZED void scatter_block(const block *keys, const uint16_t *bucket_of_cell, size_t *places, char *words,
                               size_t width) {
    const size_t count = keys->count;
    if (keys->one_cell) {
        size_t *place = &places[bucket_of_cell[keys->cells[0]]];
        memcpy(words + *place * width, keys->words, count * width);
        *place += count;
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const size_t place = places[bucket_of_cell[keys->cells[i]]]++;
        element_store(words, place, width, element_load(keys->words, i, width));
        // The hardware cannot follow so many streams, and a store that misses holds up all later ones.
        __builtin_prefetch(words + place * width + 64, 1);
    }
}

static void scatter_chunk(void *context, size_t chunk, size_t thread) {
    (void)thread;
    const partition *self = context;
    const segment *part = self->segment;
    const uint16_t *bucket_of_cell = tables_of(self, 0)->bucket_of_cell;
    chunk_tables *tables = tables_of(self, chunk);
    size_t *places = tables->counts;
    const size_t end = chunk_start(part, chunk + 1);
    for (size_t start = chunk_start(part, chunk); start < end; start += BLOCK_LENGTH) {
        block keys;
        classify_block(self, start, end, &keys);
        if (self->format.position_bits) {
            tables->lossy |= part->team.tuning->kernels->encode(&self->format, segment_keys(part, start),
                                                                keys.count, start, keys.words);
        }
        self->format.width == 4 ? scatter_block(&keys, bucket_of_cell, places, self->words, 4)
                                : scatter_block(&keys, bucket_of_cell, places, self->words, 8);
    }
}

static void finish_bucket(void *context, size_t bucket, size_t thread) {
    const partition *self = context;
    const size_t start = self->bucket_starts[bucket];
    cpu_sort_words(self->segment, self->format, self->words + start * self->format.width,
                   self->bucket_starts[bucket + 1] - start, &self->segment->team.scratch[thread]);
}

void cpu_sort_long(const segment *self, word_format *format, char *words) {
    partition plan = {.segment = self, .format = *format};
    // Any two neighbouring buckets exceed the aim, so this keeps their number within bounds.
    plan.bucket_length =
        max_of(self->team.tuning->bucket_bytes / format->width, divide_up(self->length, MAX_BUCKETS / 2));
    plan_cells(&plan);
    for_each_chunk(self, count_chunk, &plan);

    word_span ranks = EMPTY_SPAN;
    for (size_t chunk = 0; chunk < self->team.threads; chunk++) {
        ranks = join_spans(ranks, tables_of(&plan, chunk)->ranks);
    }
    if (may_drop_bits(format)) fit_format(&plan.format, ranks);
    plan.words = words;
    plan_buckets(&plan);

    for_each_chunk(self, scatter_chunk, &plan);
    for (size_t chunk = 0; chunk < self->team.threads; chunk++)
        plan.format.lossy |= tables_of(&plan, chunk)->lossy;
    *format = plan.format;
    cpu_run_tasks(self->team.threads, plan.bucket_count, finish_bucket, &plan);
}
