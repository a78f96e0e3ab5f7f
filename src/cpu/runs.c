// Segments that are mostly in order already: a few long runs, rising or falling, and some strays. They are
// merged in one sweep, a cache-sized tile at a time.
#include <string.h>

#include "segment.h"

enum {
    FIRST_BLOCK_LENGTH = 16,  // enough to dismiss most segments
    MAX_PIECE_LENGTH = 2048,  // a tile of two pieces stays near L1
};

// Works by whole blocks, so all keys of a block with a break in it are strays.
bool cpu_find_runs(const segment *self, size_t most_runs, size_t most_strays, run_list *found) {
    const cpu_kernels *kernels = self->team.tuning->kernels;
    const word_format format = rank_format(&self->job->order);
    found->count = found->strays = 0;
    key_run *open = NULL;
    for (size_t start = 0, length = 0; start < self->length; start += length) {
        // A block is judged together with the next one's first key, so that blocks chain.
        BLOCK_ALIGNED uint64_t ranks[BLOCK_LENGTH + 1];
        length = min_size(start ? BLOCK_LENGTH : FIRST_BLOCK_LENGTH, self->length - start);
        const size_t seen = min_size(length + 1, self->length - start);
        kernels->encode(&format, segment_keys(self, start), seen, 0, ranks);
        word_trend trend = kernels->find_trend(ranks, seen, format.width);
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
    bool lossy;
    source sources[MAX_RUNS + 1];
    size_t source_count;
    size_t piece_length;   // the most that a source gives to a tile
    word_scratch scratch;  // over the first half of the spare array
    char *tile;            // the second half
} merger;

// A source's words ascend, except that a falling run gives its ties in the wrong order.
static uint64_t peek(const merger *self, const source *from, size_t i) {
    if (from->strays) return element_load(from->strays, from->run.start + i, self->format.width);
    const size_t offset = from->run.trend.falls ? from->run.length - 1 - i : i;
    const size_t position = from->run.start + offset;
    return pack_word(&self->format, segment_rank(self->segment, position), position);
}

static size_t count_below(const merger *self, const source *from, uint64_t limit) {
    if (peek(self, from, 0) >= limit) return 0;
    size_t low = 1;
    for (size_t high = min_size(from->run.length, self->piece_length); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (peek(self, from, middle) < limit) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Writes a source's next words, sorted.
static void take(merger *self, source *from, size_t count, char *to) {
    const segment *part = self->segment;
    const cpu_kernels *kernels = part->team.tuning->kernels;
    const size_t width = self->format.width;
    key_run *run = &from->run;
    run->length -= count;
    if (run->trend.falls) {
        const size_t start = run->start + run->length;
        char *falling = self->scratch.spare;
        self->lossy |= kernels->encode(&self->format, segment_keys(part, start), count, start, falling);
        cpu_copy_strided(to, (ptrdiff_t)width, falling + (count - 1) * width, -(ptrdiff_t)width, count,
                         width);
        word_format as_it_is = self->format;
        as_it_is.dropped_bits = 0;
        if (as_it_is.position_bits) cpu_settle_ties(part, as_it_is, to, count, &self->scratch);
        return;
    }
    if (from->strays) {
        memmove(to, from->strays + run->start * width, count * width);
    } else {
        self->lossy |= kernels->encode(&self->format, segment_keys(part, run->start), count, run->start, to);
    }
    run->start += count;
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

// The source whose full piece ends lowest gives that piece, and the others what lies below its end. Returns
// the number of words written.
static size_t merge_tile(merger *self, char *merged) {
    size_t leader = 0;
    uint64_t limit = UINT64_MAX;
    for (size_t i = 0; i < self->source_count; i++) {
        const source *from = &self->sources[i];
        const uint64_t last = peek(self, from, min_size(from->run.length, self->piece_length) - 1);
        if (last < limit) leader = i;
        limit = min_word(limit, last);
    }
    source *givers[MAX_RUNS + 1];
    size_t lengths[MAX_RUNS + 1];
    size_t pieces = 0;
    for (size_t i = 0; i < self->source_count; i++) {
        source *from = &self->sources[i];
        givers[pieces] = from;
        lengths[pieces] =
            i == leader ? min_size(from->run.length, self->piece_length) : count_below(self, from, limit);
        pieces += lengths[pieces] != 0;
    }

    size_t total = 0;
    char *to = pieces == 1 ? merged : self->tile;
    for (size_t i = 0; i < pieces; i++) {
        take(self, givers[i], lengths[i], to);
        if (pieces > 1) to = pad(to, lengths[i], self->format.width);
        total += lengths[i];
    }
    merge_pieces(self, lengths, pieces, merged);
    for (size_t i = self->source_count; i-- > 0;) {
        if (self->sources[i].run.length == 0) self->sources[i] = self->sources[--self->source_count];
    }
    return total;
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

bool cpu_merge_runs(const segment *self, const run_list *found, word_format *format, char *words) {
    const word_scratch *scratch = self->team.scratch;
    const size_t width = format->width;

    // The strays wait at the end of the result, which cannot reach one before it is taken.
    char *strays = words + (self->length - found->strays) * width;
    if (may_drop_bits(format)) fit_format(format, find_rank_span(self, found, strays));
    merger state = {.segment = self, .format = *format, .scratch = *scratch};
    state.lossy = encode_strays(self, found, format, strays);
    self->team.tuning->kernels->sort(strays, found->strays, width, scratch);

    bool any_falls = false;
    for (size_t i = 0; i < found->count; i++) {
        state.sources[state.source_count++] = (source){.run = found->runs[i]};
        any_falls |= found->runs[i].trend.falls;
    }
    if (found->strays) state.sources[state.source_count++] = (source){{.length = found->strays}, strays};
    state.scratch.spare_size /= 2;
    state.tile = scratch->spare + state.scratch.spare_size;
    state.piece_length =
        min_size(state.scratch.spare_size / width / (found->count + 1) - MERGE_PADDING, MAX_PIECE_LENGTH);

    for (size_t done = 0; state.source_count;) done += merge_tile(&state, words + done * width);

    // A falling run's ties may have been cut across tiles.
    if (format->dropped_bits || (any_falls && format->position_bits)) {
        cpu_settle_ties(self, *format, words, self->length, scratch);
    }
    return state.lossy;
}
