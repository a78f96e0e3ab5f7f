// Sorts words exactly, though the keys in them may have lost their low bits to the positions.
#include "cpu/sort/words.h"

enum {
    // The kernel's sort cannot be interrupted, so it gets at most this many stretches: about 20 milliseconds.
    KERNEL_STRETCHES = 64,
    // A pivot from so many words lies within a few percent of the median.
    PIVOT_SAMPLE = 128,
    // Among dense ties, so many keys are compared before the search for the next tie resumes.
    LONGEST_STRIDE = 64,
};

// Words, and the threads that sort them.
typedef struct piece {
    char *words;
    size_t count, width;
    cpu_team team;
    unsigned patience;  // splits after which the kernel takes over, whose time is bounded on any input
} piece;

static uint64_t sample_median(const piece *self) {
    uint64_t sample[PIVOT_SAMPLE];
    for (size_t i = 0; i < PIVOT_SAMPLE; i++)
        sample[i] = element_load(self->words, i * self->count / PIVOT_SAMPLE, self->width);
    team_kernels(self->team)->sort(sample, PIVOT_SAMPLE, sizeof *sample, self->team.scratch);
    return sample[PIVOT_SAMPLE / 2];
}

// The top of a quicksort, at which the call can stop and a team divides as the words do.
static void sort_piece(void *pieces, size_t which, size_t thread) {
    (void)thread;
    piece self = ((const piece *)pieces)[which];
    const cpu_kernels *kernels = team_kernels(self.team);
    const size_t longest =
        self.team.call->tuning->keys_per_thread * (self.team.threads > 1 ? 2 : KERNEL_STRETCHES);
    if (self.count <= max_of(longest, FEWEST_SPLIT_WORDS) || self.patience-- == 0) {
        kernels->sort(self.words, self.count, self.width, self.team.scratch);
        return;
    }
    if (cpu_stops(self.team.call, self.count) ||
        !kernels->find_trend(self.words, self.count, self.width, 0).falls)
        return;
    const uint64_t pivot = sample_median(&self);
    size_t lows = kernels->split(self.words, self.count, self.width, pivot);
    if (lows == self.count) lows = kernels->split(self.words, self.count, self.width, pivot - 1);

    piece halves[] = {self, self};
    halves[0].count = lows;
    halves[1].count -= lows;
    halves[1].words += lows * self.width;
    const size_t threads = self.team.threads, low_threads = (threads * lows + self.count / 2) / self.count;
    const bool divides = low_threads > 0 && low_threads < threads;
    if (divides) {
        halves[0].team = team_part(self.team, 0, low_threads);
        halves[1].team = team_part(self.team, low_threads, threads - low_threads);
    }
    if (divides) cpu_team_run(self.team, 2, sort_piece, halves);
    for (size_t half = 0; half < 2 && !divides; half++) sort_piece(halves, half, 0);
}

// Recurses through the ties, taking at each level as many bits of the keys as a word has room for.
void cpu_sort_words(const key_array *keys, const word_format *format, char *words, size_t count) {
    if (count <= FEWEST_SPLIT_WORDS) {
        team_kernels(keys->team)->sort(words, count, format->width, keys->team.scratch);
    } else {
        sort_piece(&(piece){words, count, format->width, keys->team, bit_length(count)}, 0, 0);
    }
    if (hides_order(format)) cpu_settle_ties(keys, format, words, count);
}

// The bits of word i's key. Prefetches that of a later one among the `count` words.
SPECIALIZED uint64_t key_of_word(const char *keys, size_t width, const char *words, size_t i, size_t count,
                                 uint64_t mask) {
    if (i + PREFETCH_DISTANCE < count) {
        __builtin_prefetch(keys + (element_load(words, i + PREFETCH_DISTANCE, 8) & mask) * width);
    }
    return element_load(keys, element_load(words, i, 8) & mask, width == 4 ? 4 : 8);
}

typedef struct recoding {
    const key_array *keys;
    word_format format;
    char *words;
} recoding;

static void encode_stretch_again(void *context, stretch part) {
    const recoding self = *(const recoding *)context;
    const key_order order = *self.format.order;
    const char *keys = self.keys->bits;
    const uint64_t mask = low_bits(self.format.position_bits);
    for (size_t i = part.start; i < part.end; i++) {
        const uint64_t bits =
            ordered_bits(&order, key_of_word(keys, order.width, self.words, i, part.end, mask));
        const uint64_t kept = (bits - self.format.base) >> self.format.dropped_bits;
        element_store(self.words, i, 8,
                      kept << self.format.position_bits | (element_load(self.words, i, 8) & mask));
    }
}

void cpu_encode_again(const key_array *keys, const word_format *format, char *words, size_t count) {
    cpu_for_each_stretch(team_for(keys->team, count), count, encode_stretch_again,
                         &(recoding){keys, *format, words});
}

// A word that ties with the next though their keys differ, or `count`. Most ties are between equal keys, and
// need no work. Where they are dense, reading every key costs less than a branch for each, so the stride
// grows.
SPECIALIZED size_t find_false_tie(const key_array *keys, unsigned position_bits, const char *words,
                                  size_t count, size_t width) {
    const uint64_t mask = low_bits(position_bits);
    for (size_t i = 0, stride = 1;;) {
        const size_t gap = team_kernels(keys->team)->find_tie(words + i * 8, count - i, position_bits);
        i += gap;
        if (i == count) return count;
        stride = gap < 4 ? min_of(2 * stride, LONGEST_STRIDE) : 1;
        if (stride == LONGEST_STRIDE && cpu_stops(keys->team.call, stride)) return count;
        uint64_t key = key_of_word(keys->bits, width, words, i, count, mask);
        for (const size_t end = min_of(i + stride, count - 1); i < end; i++) {
            const uint64_t differences = element_load(words, i, 8) ^ element_load(words, i + 1, 8);
            const uint64_t next_key = key_of_word(keys->bits, width, words, i + 1, count, mask);
            // One comparison for "the words tie and the keys do not", since either half is unpredictable.
            if (differences >> position_bits < (uint64_t)(key != next_key)) return i;
            key = next_key;
        }
    }
}

// Each range of ties is encoded again from the next bits of its keys. The bits that it shares fall off the
// top.
void cpu_settle_ties(const key_array *keys, const word_format *format, char *words, size_t count) {
    const unsigned bits = format->position_bits;
    word_format next = *format;
    next.dropped_bits -= (unsigned)min_of(format->dropped_bits, 64 - bits);
    for (size_t end = 0; !cpu_stops(keys->team.call, LONGEST_STRIDE);) {
        const size_t settled = end;
        const char *rest = words + end * 8;
        if (!format->dropped_bits) {
            end += team_kernels(keys->team)->find_tie(rest, count - end, bits);
        } else {
            end += keys->order->width == 4 ? find_false_tie(keys, bits, rest, count - end, 4)
                                           : find_false_tie(keys, bits, rest, count - end, 8);
        }
        if (end == count) return;
        const uint64_t shared = element_load(words, end, 8) >> bits;
        size_t start = end;
        while (start > settled && element_load(words, start - 1, 8) >> bits == shared) start--;
        while (end + LONGEST_STRIDE < count && element_load(words, end + LONGEST_STRIDE, 8) >> bits == shared)
            end += LONGEST_STRIDE;
        while (end < count && element_load(words, end, 8) >> bits == shared) end++;
        if (format->dropped_bits) cpu_encode_again(keys, &next, words + start * 8, end - start);
        cpu_sort_words(keys, &next, words + start * 8, end - start);
    }
}
