// Segments that are mostly in order already: a few long natural runs, rising or falling, and some strays.
// They are merged in one sweep, a cache-sized tile at a time.
#include <string.h>

#include "cpu/copy.h"
#include "cpu/sort/methods.h"

enum {
    FIRST_BLOCK_LENGTH = 16,  // enough to dismiss most segments
    MAX_PIECE_LENGTH = 4096,  // repays the searches that cut a tile, which still fits L2
};

static word_trend find_key_trend(const key_array *keys, size_t start, size_t count) {
    const cpu_kernels *kernels = team_kernels(keys->team);
    const key_order *order = keys->order;
    const word_format format = bare_format(order);
    if (order->kind == KEY_INTEGER && order->width == format.width) {
        return kernels->find_trend(key_at(keys, start), count, format.width, order->flip);
    }
    WORD_BLOCK(words);
    encode_bare(keys, start, count, words);
    return kernels->find_trend(words, count, format.width, 0);
}

// Works by whole blocks, so all keys of a block with a break in it are strays.
bool cpu_find_runs(const segment *self, size_t most_runs, size_t most_strays, run_list *found) {
    found->count = found->strays = 0;
    natural_run *open = NULL;
    for (size_t start = 0, length = 0; start < self->keys.length; start += length) {
        length = min_of(start ? BLOCK_LENGTH : FIRST_BLOCK_LENGTH, self->keys.length - start);
        if (start && cpu_stops(self->keys.team.call, length)) return false;
        // A block is judged together with the next one's first key, so that blocks chain.
        word_trend trend = find_key_trend(&self->keys, start, min_of(length + 1, self->keys.length - start));
        // Among equal keys the positions rise, so a block of them must not be reversed.
        if (carries_positions(self->job) && trend.rises_or_ties && !trend.falls) trend.rises = true;

        if (is_mixed(trend)) {
            open = NULL;
            found->strays += length;
            if (found->strays > most_strays) return false;
        } else if (open && !is_mixed(join_trends(open->trend, trend))) {
            open->length += length;
            open->trend = join_trends(open->trend, trend);
        } else {
            if (found->count == most_runs) return false;
            open = &found->runs[found->count++];
            *open = (natural_run){start, length, trend};
        }
    }
    return true;
}

// What is left of a run, or of the strays.
typedef struct source {
    natural_run run;
    const char *strays;  // their sorted words, or NULL for a run
} source;

typedef struct merger {
    key_array keys;  // with a team of one, whose scratch is the first half of the thread's
    word_format format;
    source sources[MAX_RUNS + 1];  // the runs in the order of the input, then the strays
    size_t run_count;
    size_t piece_length;  // the most that a source gives to a tile
    char *tile;           // the second half
} merger;

// The ordered bits of a source's i-th lowest key.
static uint64_t peek(const merger *self, const source *from, size_t i) {
    const size_t at = from->run.start + (from->run.trend.falls ? from->run.length - 1 - i : i);
    if (!from->strays) return ordered_at(&self->keys, at);
    const uint64_t word = element_load(from->strays, at, self->format.width);
    return self->format.position_bits ? ordered_at(&self->keys, word & low_bits(self->format.position_bits))
                                      : word;
}

// Counts a source's keys up to `limit`. Searches the first `reach`, and farther if all of those count.
static size_t count_up_to(const merger *self, const source *from, uint64_t limit, size_t reach) {
    const size_t length = from->run.length;
    if (length == 0 || peek(self, from, 0) > limit) return 0;
    size_t low = 1;
    size_t high = min_of(reach, length);
    while (high < length && peek(self, from, high) <= limit) high = min_of(2 * high, length);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (peek(self, from, middle) <= limit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Writes the words of a source's lowest keys in the order in which they lie. Returns their end.
static char *take(merger *self, source *from, size_t count, char *to) {
    const size_t width = self->format.width;
    natural_run *run = &from->run;
    run->length -= count;
    const size_t start = run->start + (run->trend.falls ? run->length : 0);
    if (!run->trend.falls) run->start += count;
    if (from->strays) {
        memmove(to, from->strays + start * width, count * width);
    } else {
        self->format.lossy |= encode_range(&self->keys, &self->format, start, count, to);
    }
    return to + count * width;
}

// The same, but as ascending words.
static void take_piece(merger *self, source *from, size_t count, char *to) {
    const size_t width = self->format.width;
    take(self, from, count, from->run.trend.falls ? self->keys.team.scratch.bytes : to);
    if (from->run.trend.falls) {
        cpu_copy_strided(to, (ptrdiff_t)width, self->keys.team.scratch.bytes + (count - 1) * width,
                         -(ptrdiff_t)width, count, width);
        word_format as_it_is = self->format;
        as_it_is.dropped_bits = 0;
        if (as_it_is.position_bits) cpu_settle_ties(&self->keys, &as_it_is, to, count);
    } else if (from->strays && hides_order(&self->format)) {
        cpu_encode_again(&self->keys, &self->format, to, count);
        team_kernels(self->keys.team)->sort(to, count, width, 0, self->keys.team.scratch);
    }
}

// Returns where the next piece starts.
static char *pad(char *piece, size_t count, size_t width) {
    memset(piece + count * width, 0xff, MERGE_PADDING * width);
    return piece + (count + MERGE_PADDING) * width;
}

// Merges the tile's padded pieces in pairs, to and fro between the halves of the scratch.
static void merge_pieces(const merger *self, size_t *lengths, size_t pieces, char *merged) {
    const cpu_kernels *kernels = team_kernels(self->keys.team);
    const size_t width = self->format.width;
    char *halves[] = {self->tile, self->keys.team.scratch.bytes};
    for (size_t level = 0; pieces > 1; level++, pieces = divide_up(pieces, 2)) {
        const char *a = halves[level % 2];
        char *to = pieces == 2 ? merged : halves[1 - level % 2];
        for (size_t i = 0; i < pieces; i += 2) {
            const char *b = a + (lengths[i] + MERGE_PADDING) * width;
            if (i + 1 == pieces) {
                memcpy(to, a, (size_t)(b - a));
                lengths[i / 2] = lengths[i];
                break;
            }
            kernels->merge(a, lengths[i], b, lengths[i + 1], width, to);
            a = b + (lengths[i + 1] + MERGE_PADDING) * width;
            lengths[i / 2] = lengths[i] + lengths[i + 1];
            if (pieces > 2) to = pad(to, lengths[i / 2], width);
        }
    }
}

// The lowest ordered bits with which a source's next full piece ends.
static uint64_t find_limit(const merger *self) {
    uint64_t limit = UINT64_MAX;
    for (size_t i = 0; i <= self->run_count; i++) {
        const source *from = &self->sources[i];
        const size_t length = min_of(from->run.length, self->piece_length);
        if (length) limit = min_of(limit, peek(self, from, length - 1));
    }
    return limit;
}

// Merges the keys up to `limit`, of which no source has more than a piece. Returns the end of their words.
static char *merge_tile(merger *self, uint64_t limit, char *merged) {
    source *givers[MAX_RUNS + 1];
    size_t lengths[MAX_RUNS + 1];
    size_t pieces = 0;
    for (size_t i = 0; i <= self->run_count; i++) {
        givers[pieces] = &self->sources[i];
        lengths[pieces] = count_up_to(self, givers[pieces], limit, self->piece_length);
        pieces += lengths[pieces] != 0;
    }
    if (pieces == 1 && !givers[0]->run.trend.falls) return take(self, givers[0], lengths[0], merged);

    size_t total = 0;
    char *to = pieces == 1 ? merged : self->tile;
    for (size_t i = 0; i < pieces; i++) {
        take_piece(self, givers[i], lengths[i], to);
        if (pieces > 1) to = pad(to, lengths[i], self->format.width);
        total += lengths[i];
    }
    merge_pieces(self, lengths, pieces, merged);
    if (hides_order(&self->format)) cpu_settle_ties(&self->keys, &self->format, merged, total);
    return merged + total * self->format.width;
}

// The lowest keys that are left, which all tie, need no merge, however many they are: they go in the order of
// the input. Returns the end of their words.
static char *copy_ties(merger *self, uint64_t limit, char *to) {
    source *strays = &self->sources[self->run_count];
    size_t stray_ties = count_up_to(self, strays, limit, 1);
    for (source *from = self->sources; from != strays; from++) {
        const size_t ties = count_up_to(self, from, limit, 1);
        if (ties == 0) continue;
        size_t earlier = 0;
        for (; earlier < stray_ties; earlier++) {
            const uint64_t word =
                element_load(strays->strays, strays->run.start + earlier, self->format.width);
            if ((word & low_bits(self->format.position_bits)) > from->run.start) break;
        }
        stray_ties -= earlier;
        to = take(self, from, ties, take(self, strays, earlier, to));
    }
    return take(self, strays, stray_ties, to);
}

static bool encode_strays(const key_array *keys, const run_list *found, const word_format *format,
                          char *words) {
    bool lossy = false;
    for (size_t i = 0; i <= found->count; i++) {
        const size_t start = i ? found->runs[i - 1].start + found->runs[i - 1].length : 0;
        const size_t count = (i < found->count ? found->runs[i].start : keys->length) - start;
        lossy |= encode_range(keys, format, start, count, words);
        words += count * format->width;
    }
    return lossy;
}

static word_span find_key_span(const key_array *keys, const run_list *found, char *room_for_strays) {
    const word_format bare = bare_format(keys->order);
    encode_strays(keys, found, &bare, room_for_strays);
    word_span span = found->strays
                         ? team_kernels(keys->team)->find_span(room_for_strays, found->strays, bare.width)
                         : EMPTY_SPAN;
    for (const natural_run *run = found->runs; run < found->runs + found->count; run++) {
        span = span_with(span_with(span, ordered_at(keys, run->start)),
                         ordered_at(keys, run->start + run->length - 1));
    }
    return span;
}

void cpu_merge_runs(word_array *result, const run_list *found) {
    const key_array *keys = &result->segment->keys;
    word_format *format = &result->format;
    const size_t width = format->width;

    // The strays wait at the end of the result, which cannot reach one before it is taken.
    char *strays = result->words + (keys->length - found->strays) * width;
    if (may_drop_bits(format)) fit_format(format, find_key_span(keys, found, strays));
    format->lossy = encode_strays(keys, found, format, strays);
    cpu_sort_words(keys, format, strays, found->strays);

    merger state = {.keys = *keys, .format = *format, .run_count = found->count};
    for (size_t i = 0; i < found->count; i++) state.sources[i] = (source){.run = found->runs[i]};
    state.sources[found->count] = (source){{.length = found->strays}, strays};
    const size_t half = keys->team.scratch.size / 2;
    state.keys.team.threads = 1;
    state.keys.team.scratch.size = half;
    state.tile = keys->team.scratch.bytes + half;
    state.piece_length = min_of(half / width / (found->count + 1) - MERGE_PADDING, MAX_PIECE_LENGTH);

    // Tiles are cut between keys that differ, so no tie spans two, and each is unpacked while it is in cache.
    result->unpacked = result->keys_out != keys->bits && cpu_unpacks_early(result);
    for (size_t start = 0, end = 0; start < keys->length && !cpu_stops(keys->team.call, state.piece_length);
         start = end) {
        const uint64_t limit = find_limit(&state);
        char *to = result->words + start * width;
        if (limit) to = merge_tile(&state, limit - 1, to);
        end = (size_t)(copy_ties(&state, limit, to) - result->words) / width;
        format->lossy = state.format.lossy;
        if (result->unpacked) cpu_unpack_range(result, &keys->team, start, end);
    }
}
