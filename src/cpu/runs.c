// Segments that are mostly in order already: a few long runs, rising or falling, and some strays. They are
// merged in one sweep, a cache-sized tile at a time.
#include <string.h>

#include "segment.h"

enum {
    FIRST_BLOCK_LENGTH = 16,  // enough to dismiss most segments
    MAX_PIECE_LENGTH = 4096,  // repays the searches that cut a tile, which still fits L2
};

static word_trend find_key_trend(const segment *self, size_t start, size_t count) {
    const cpu_kernels *kernels = self->team.tuning->kernels;
    const key_order *order = &self->job->order;
    const word_format format = rank_format(order);
    if (order->kind == KEY_INTEGER && order->width == format.width) {
        return kernels->find_trend(segment_keys(self, start), count, format.width, order->flip);
    }
    BLOCK_ALIGNED uint64_t ranks[BLOCK_LENGTH + 1];
    kernels->encode(&format, segment_keys(self, start), count, 0, ranks);
    return kernels->find_trend(ranks, count, format.width, 0);
}

// Works by whole blocks, so all keys of a block with a break in it are strays.
bool cpu_find_runs(const segment *self, size_t most_runs, size_t most_strays, run_list *found) {
    found->count = found->strays = 0;
    key_run *open = NULL;
    for (size_t start = 0, length = 0; start < self->length; start += length) {
        length = min_of(start ? BLOCK_LENGTH : FIRST_BLOCK_LENGTH, self->length - start);
        // A block is judged together with the next one's first key, so that blocks chain.
        word_trend trend = find_key_trend(self, start, min_of(length + 1, self->length - start));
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
            *open = (key_run){start, length, trend};
        }
    }
    return true;
}

// What is left of a run, or of the strays.
typedef struct source {
    key_run run;
    const char *strays;  // their sorted words, or NULL for a run
} source;

typedef struct merger {
    const segment *segment;
    word_format format;
    source sources[MAX_RUNS + 1];  // the runs in the order of the input, then the strays
    size_t run_count;
    size_t piece_length;   // the most that a source gives to a tile
    word_scratch scratch;  // over the first half of the spare array
    char *tile;            // the second half
} merger;

// The rank of a source's i-th lowest key.
static uint64_t peek(const merger *self, const source *from, size_t i) {
    const size_t at = from->run.start + (from->run.trend.falls ? from->run.length - 1 - i : i);
    if (!from->strays) return segment_rank(self->segment, at);
    const uint64_t word = element_load(from->strays, at, self->format.width);
    return self->format.position_bits ? segment_rank(self->segment, word & position_mask(&self->format))
                                      : word;
}

// Searches the first `reach` keys, and farther if all of those count.
static size_t count_up_to(const merger *self, const source *from, uint64_t rank, size_t reach) {
    const size_t length = from->run.length;
    if (length == 0 || peek(self, from, 0) > rank) return 0;
    size_t low = 1;
    size_t high = min_of(reach, length);
    while (high < length && peek(self, from, high) <= rank) high = min_of(2 * high, length);
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (peek(self, from, middle) <= rank) {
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
    key_run *run = &from->run;
    run->length -= count;
    const size_t start = run->start + (run->trend.falls ? run->length : 0);
    if (!run->trend.falls) run->start += count;
    if (from->strays) {
        memmove(to, from->strays + start * width, count * width);
    } else {
        const segment *part = self->segment;
        self->format.lossy |=
            part->team.tuning->kernels->encode(&self->format, segment_keys(part, start), count, start, to);
    }
    return to + count * width;
}

// The same, but as ascending words.
static void take_piece(merger *self, source *from, size_t count, char *to) {
    const segment *part = self->segment;
    const size_t width = self->format.width;
    take(self, from, count, from->run.trend.falls ? self->scratch.spare : to);
    if (from->run.trend.falls) {
        cpu_copy_strided(to, (ptrdiff_t)width, self->scratch.spare + (count - 1) * width, -(ptrdiff_t)width,
                         count, width);
        word_format as_it_is = self->format;
        as_it_is.dropped_bits = 0;
        if (as_it_is.position_bits) cpu_settle_ties(part, as_it_is, to, count, &self->scratch);
    } else if (from->strays && hides_order(&self->format)) {
        cpu_encode_anew(part, self->format, to, count);
        part->team.tuning->kernels->sort(to, count, width, &self->scratch);
    }
}

// Returns where the next piece starts.
static char *pad(char *piece, size_t count, size_t width) {
    memset(piece + count * width, 0xff, MERGE_PADDING * width);
    return piece + (count + MERGE_PADDING) * width;
}

// Merges the tile's padded pieces in pairs, to and fro between the halves of the spare array.
static void merge_pieces(const merger *self, size_t *lengths, size_t pieces, char *merged) {
    const cpu_kernels *kernels = self->segment->team.tuning->kernels;
    const size_t width = self->format.width;
    char *halves[] = {self->tile, self->scratch.spare};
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

// The lowest rank with which a source's next full piece ends.
static uint64_t find_limit(const merger *self) {
    uint64_t limit = UINT64_MAX;
    for (size_t i = 0; i <= self->run_count; i++) {
        const source *from = &self->sources[i];
        const size_t length = min_of(from->run.length, self->piece_length);
        if (length) limit = min_of(limit, peek(self, from, length - 1));
    }
    return limit;
}

// Merges the keys up to `rank`, of which no source has more than a piece. Returns the end of their words.
static char *merge_tile(merger *self, uint64_t rank, char *merged) {
    source *givers[MAX_RUNS + 1];
    size_t lengths[MAX_RUNS + 1];
    size_t pieces = 0;
    for (size_t i = 0; i <= self->run_count; i++) {
        givers[pieces] = &self->sources[i];
        lengths[pieces] = count_up_to(self, givers[pieces], rank, self->piece_length);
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
    if (hides_order(&self->format))
        cpu_settle_ties(self->segment, self->format, merged, total, &self->scratch);
    return merged + total * self->format.width;
}

// The keys of the lowest rank that is left need no merge, however many they are: they go in the order of the
// input. Returns the end of their words.
static char *copy_ties(merger *self, uint64_t rank, char *to) {
    source *strays = &self->sources[self->run_count];
    size_t stray_ties = count_up_to(self, strays, rank, 1);
    for (source *from = self->sources; from != strays; from++) {
        const size_t ties = count_up_to(self, from, rank, 1);
        if (ties == 0) continue;
        size_t earlier = 0;
        for (; earlier < stray_ties; earlier++) {
            const uint64_t word =
                element_load(strays->strays, strays->run.start + earlier, self->format.width);
            if ((word & position_mask(&self->format)) > from->run.start) break;
        }
        stray_ties -= earlier;
        to = take(self, from, ties, take(self, strays, earlier, to));
    }
    return take(self, strays, stray_ties, to);
}

static bool encode_strays(const segment *self, const run_list *found, const word_format *format,
                          char *words) {
    bool lossy = false;
    for (size_t i = 0; i <= found->count; i++) {
        const size_t start = i ? found->runs[i - 1].start + found->runs[i - 1].length : 0;
        const size_t count = (i < found->count ? found->runs[i].start : self->length) - start;
        lossy |= self->team.tuning->kernels->encode(format, segment_keys(self, start), count, start, words);
        words += count * format->width;
    }
    return lossy;
}

static word_span find_rank_span(const segment *self, const run_list *found, char *room_for_strays) {
    word_span span = EMPTY_SPAN;
    if (found->strays) {
        const word_format ranks = rank_format(&self->job->order);
        encode_strays(self, found, &ranks, room_for_strays);
        span = self->team.tuning->kernels->find_span(room_for_strays, found->strays, ranks.width);
    }
    for (size_t i = 0; i < found->count; i++) {
        span_include(&span, segment_rank(self, found->runs[i].start));
        span_include(&span, segment_rank(self, found->runs[i].start + found->runs[i].length - 1));
    }
    return span;
}

void cpu_merge_runs(const run_list *found, sorted_words *result) {
    const segment *self = result->segment;
    word_format *format = &result->format;
    char *words = result->words;
    const word_scratch *scratch = self->team.scratch;
    const size_t width = format->width;

    // The strays wait at the end of the result, which cannot reach one before it is taken.
    char *strays = words + (self->length - found->strays) * width;
    if (may_drop_bits(format)) fit_format(format, find_rank_span(self, found, strays));
    format->lossy = encode_strays(self, found, format, strays);
    cpu_sort_words(self, *format, strays, found->strays, scratch);

    merger state = {.segment = self, .format = *format, .run_count = found->count, .scratch = *scratch};
    for (size_t i = 0; i < found->count; i++) state.sources[i] = (source){.run = found->runs[i]};
    state.sources[found->count] = (source){{.length = found->strays}, strays};
    state.scratch.spare_size /= 2;
    state.tile = scratch->spare + state.scratch.spare_size;
    state.piece_length =
        min_of(state.scratch.spare_size / width / (found->count + 1) - MERGE_PADDING, MAX_PIECE_LENGTH);

    // Tiles are cut between whole ranks, so no tie spans two, and each is completed while it is in cache.
    result->unpacked = !overwrites_input(result);
    for (size_t start = 0, end = 0; start < self->length; start = end) {
        const uint64_t limit = find_limit(&state);
        char *to = words + start * width;
        if (limit) to = merge_tile(&state, limit - 1, to);
        end = (size_t)(copy_ties(&state, limit, to) - words) / width;
        format->lossy = state.format.lossy;
        if (result->unpacked) cpu_unpack_range(result, start, end);
    }
}
