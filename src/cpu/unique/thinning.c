#include "cpu/unique/thinning.h"

#include <string.h>

#include "cpu/tally/dictionary.h"

enum {
    MOST_BITS = 13,  // the table and a chunk's counters take 192 KB of L2
    COPIES = 2,      // of each counter; neighbours take turns, so that a repeat seldom waits for its count
    SAMPLES_PER_ENTRY = 4,  // with fewer, heavy keys would be missed while entries stay empty
    KEYS_PER_SAMPLE = 64,   // a sample is a cache miss on one thread, and the whole team waits for it
    SAMPLE_ROUND = 512,     // keys that are fetched together, and from which the share of repeats is judged
};

// Chooses each entry's key by a majority vote among a sample. Returns whether the table seems to hold five
// eighths of the keys. -0 and NaNs are never chosen, since their groups must show whichever key comes first.
static bool elect_heavy_keys(const thinning *self) {
    const key_order *order = self->keys.order;
    const size_t entries = (size_t)1 << self->bits,
                 rounds = divide_up(entries * SAMPLES_PER_ENTRY, SAMPLE_ROUND);
    size_t *votes = memset(self->counters, 0, entries * sizeof *votes), hits = 0;
    memset(self->heavy, 0, entries * sizeof *self->heavy);
    for (size_t round = 0; round < rounds; round++) {
        uint64_t sample[SAMPLE_ROUND];
        for (size_t i = 0; i < SAMPLE_ROUND; i++)
            sample[i] = sample_key(&self->keys, i * rounds + round, rounds * SAMPLE_ROUND);
        hits = 0;
        for (size_t i = 0; i < SAMPLE_ROUND; i++) {
            const uint64_t key = sample[i];
            const size_t entry = home_entry(key, 64 - self->bits);
            hits += self->heavy[entry] == key;
            if (!entry ||
                (order->kind == KEY_FLOAT && (key == order->sign || (key & ~order->sign) > order->infinity)))
                continue;
            if (!votes[entry]) self->heavy[entry] = key;
            votes[entry] += self->heavy[entry] == key ? 1 : SIZE_MAX;
        }
        if (hits < SAMPLE_ROUND / 64) return false;
    }
    return hits >= SAMPLE_ROUND / 8 * 5;
}

// Returns 0 for a heavy key, and any other as it is, without a branch.
SPECIALIZED uint64_t count_if_heavy(uint64_t key, const uint64_t *heavy, unsigned shift, size_t *counters) {
    const size_t entry = home_entry(key, shift), is_heavy = heavy[entry] == key;
    counters[entry * COPIES] += is_heavy;
    return key & (is_heavy - 1);
}

SPECIALIZED void count_heavy_keys(const thinning *self, const char *keys, size_t count, size_t *counters,
                                  char *copy, size_t width) {
    const uint64_t *heavy = self->heavy;
    const unsigned shift = 64 - self->bits;
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __builtin_prefetch(keys + (i + BLOCK_LENGTH) * width);
#pragma GCC unroll 8
        for (size_t j = 0; j < 8; j++)
            element_store(
                copy, i + j, width,
                count_if_heavy(element_load(keys, i + j, width), heavy, shift, counters + j % COPIES));
    }
    for (; i < count; i++)
        element_store(copy, i, width, count_if_heavy(element_load(keys, i, width), heavy, shift, counters));
}

static void thin_stretch(void *context, stretch part) {
    thinning *self = context;
    const key_array *keys = &self->keys;
    const size_t width = keys->order->width, first = chunk_start(keys->team, keys->length, part.chunk) / 2;
    const size_t room = chunk_start(keys->team, keys->length, part.chunk + 1) / 2 - first;
    const word_span not_zero = {1, 2 * keys->order->sign - 1};
    size_t *counters = self->counters + (part.chunk * COPIES << self->bits);
    if (part.opens_chunk) memset(counters, 0, COPIES * sizeof *counters << self->bits);
    size_t start = part.start, kept = self->starts[part.chunk + 1], zeros = 0;
    while (start < part.end && kept < room && !self->overflows) {
        WORD_BLOCK(copy);
        const size_t count = min_of(min_of(part.end - start, room - kept), BLOCK_LENGTH);
        const char *block = key_at(keys, start);
        width == 4 ? count_heavy_keys(self, block, count, counters, copy, 4)
                   : count_heavy_keys(self, block, count, counters, copy, 8);
        kept += team_kernels(keys->team)
                    ->sieve(copy, count, width, not_zero, self->spread + (first + kept) * width, &zeros);
        start += count;
    }
    self->starts[part.chunk + 1] = kept;
    if (start < part.end) self->overflows = true;
}

static void join_stretch(void *context, stretch part) {
    const thinning *self = context;
    const size_t width = self->keys.order->width,
                 first = chunk_start(self->keys.team, self->keys.length, part.chunk);
    const size_t done = part.start - first, to = self->starts[part.chunk] + done,
                 end = self->starts[part.chunk + 1];
    if (to < end)
        memcpy(self->kept + to * width, self->spread + (first / 2 + done) * width,
               min_of(part.end - part.start, end - to) * width);
}

static void append_heavy_keys(thinning *self) {
    const size_t chunk_size = (size_t)COPIES << self->bits;
    size_t *totals = self->counters;
    for (size_t chunk = 1; chunk < self->keys.team.threads; chunk++) {
        for (size_t i = 0; i < chunk_size; i++) totals[i] += totals[chunk * chunk_size + i];
    }
    for (size_t entry = 0; entry >> self->bits == 0; entry++) {
        size_t total = 0;
        for (size_t copy = 0; copy < COPIES; copy++) total += totals[entry * COPIES + copy];
        totals[entry] = total;
        if (totals[entry])
            element_store(self->kept, self->kept_count++, self->keys.order->width, self->heavy[entry]);
    }
}

bool cpu_thin(thinning *self, const key_array *keys, arena *workspace) {
    const size_t length = keys->length, width = keys->order->width;
    const unsigned bits =
        (unsigned)min_of(bit_length(length / KEYS_PER_SAMPLE / SAMPLES_PER_ENTRY | 1), MOST_BITS);
    *self = (thinning){.keys = *keys, .bits = bits, .kept_count = length / 2 + ((size_t)1 << bits)};
    self->heavy = arena_take(workspace, sizeof *self->heavy << bits);
    self->counters =
        arena_take(workspace, cpu_most_threads(keys->team.call, length) * COPIES * sizeof(size_t) << bits);
    self->kept = arena_take(workspace, self->kept_count * width);
    const size_t used = workspace->used;
    self->spread = arena_take(workspace, length / 2 * width);
    workspace->used = used;
    if (workspace->counting) return true;

    if (!elect_heavy_keys(self) || !cpu_for_each_stretch(keys->team, length, thin_stretch, self) ||
        self->overflows)
        return false;
    for (size_t chunk = 0; chunk < keys->team.threads; chunk++)
        self->starts[chunk + 1] += self->starts[chunk];
    self->kept_count = self->starts[keys->team.threads];
    append_heavy_keys(self);
    return cpu_for_each_stretch(keys->team, length, join_stretch, self);
}

void cpu_restore_thinned(const thinning *self, const group_outputs *out, size_t groups) {
    const key_array *keys = &self->keys, distinct = {keys->order, out->keys, groups, keys->team};
    const size_t width = keys->order->width;
    for (size_t entry = 0; entry >> self->bits == 0; entry++) {
        const uint64_t bits = ordered_bits(keys->order, self->heavy[entry]);
        const size_t group = self->counters[entry] ? cpu_find_place(&distinct, bits) : groups;
        if (group == groups) continue;
        if (out->counts)
            element_store(out->counts, group, out->index_width,
                          element_load(out->counts, group, out->index_width) + self->counters[entry] - 1);

        // The group shows a -0 from among the kept keys, but a dropped 0 may have come before that.
        if (element_load(out->keys, group, width) == self->heavy[entry]) continue;
        size_t first = 0;
        while (ordered_at(keys, first) != bits) first++;
        element_store(out->keys, group, width, element_load(keys->bits, first, width));
    }
}
