// Sorts words exactly, though the keys in them may have lost their low bits to the positions.
#include "cpu/sort/words.h"

enum {
    // The kernel's sort cannot be interrupted, so it gets at most this many stretches: about 20 milliseconds.
    KERNEL_STRETCHES = 64,
    // A pivot from so many words lies within a few percent of the median.
    PIVOT_SAMPLE = 128,
    // The words that are searched for ties at once: enough to keep many loads of their keys in flight.
    TIE_BLOCK = 128,
};

// Words, and the threads that sort them.
typedef struct piece {
    char *words;
    size_t count, width;
    cpu_team team;
    unsigned position_bits;  // 0 once a split has shuffled the ties
    unsigned patience;       // splits after which the kernel takes over, whose time is bounded on any input
} piece;

static uint64_t sample_median(const piece *self) {
    uint64_t sample[PIVOT_SAMPLE];
    for (size_t i = 0; i < PIVOT_SAMPLE; i++)
        sample[i] = element_load(self->words, i * self->count / PIVOT_SAMPLE, self->width);
    team_kernels(self->team)->sort(sample, PIVOT_SAMPLE, sizeof *sample, 0, self->team.scratch);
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
        kernels->sort(self.words, self.count, self.width, self.position_bits, self.team.scratch);
        return;
    }
    if (cpu_stops(self.team.call, self.count) ||
        !kernels->find_trend(self.words, self.count, self.width, 0).falls)
        return;
    const uint64_t pivot = sample_median(&self);
    size_t lows = kernels->split(self.words, self.count, self.width, pivot);
    if (lows == self.count) lows = kernels->split(self.words, self.count, self.width, pivot - 1);

    self.position_bits = 0;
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
        team_kernels(keys->team)->sort(words, count, format->width, 0, keys->team.scratch);
    } else {
        sort_piece(
            &(piece){words, count, format->width, keys->team, format->position_bits, bit_length(count)}, 0,
            0);
    }
    if (hides_order(format)) cpu_settle_ties(keys, format, words, count);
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
        __builtin_prefetch(keys +
                           (element_load(self.words, min_of(i + PREFETCH_DISTANCE, part.end - 1), 8) & mask) *
                               order.width);
        const uint64_t position = element_load(self.words, i, 8) & mask;
        const uint64_t bits = ordered_bits(&order, element_load(keys, position, order.width == 4 ? 4 : 8));
        const uint64_t kept = (bits - self.format.base) >> self.format.dropped_bits;
        element_store(self.words, i, 8, kept << self.format.position_bits | position);
    }
}

void cpu_encode_again(const key_array *keys, const word_format *format, char *words, size_t count) {
    cpu_for_each_stretch(team_for(keys->team, count), count, encode_stretch_again,
                         &(recoding){keys, *format, words});
}

// Sorts the words that tie with word i, which lie from `first` on, and returns their end. They are encoded
// again from the next bits of their keys, and the bits that they share fall off the top.
static size_t settle_range(const key_array *keys, const word_format *format, char *words, size_t first,
                           size_t i, size_t count) {
    const unsigned bits = format->position_bits;
    const uint64_t shared = element_load(words, i, 8) >> bits;
    size_t start = i, end = i + 2;
    while (start > first && element_load(words, start - 1, 8) >> bits == shared) start--;
    while (end + TIE_BLOCK < count && element_load(words, end + TIE_BLOCK, 8) >> bits == shared)
        end += TIE_BLOCK;
    while (end < count && element_load(words, end, 8) >> bits == shared) end++;
    word_format next = *format;
    next.dropped_bits -= (unsigned)min_of(format->dropped_bits, 64 - bits);
    if (format->dropped_bits) cpu_encode_again(keys, &next, words + start * 8, end - start);
    cpu_sort_words(keys, &next, words + start * 8, end - start);
    return end;
}

SPECIALIZED uint64_t key_of_word(const char *keys, size_t width, const char *words, size_t i, uint64_t mask) {
    return element_load(keys, element_load(words, i, 8) & mask, width);
}

// The ties between a block's words and the next, or 0 if one of them is between different keys. It reads
// every key, once, which is the faster way where most words tie.
static size_t count_true_ties(const char *keys, size_t width, const char *words, unsigned bits) {
    const uint64_t mask = low_bits(bits);
    uint64_t key = key_of_word(keys, width, words, 0, mask);
    size_t ties = 0;
    for (size_t i = 1; i <= TIE_BLOCK; i++) {
        __builtin_prefetch(keys + (element_load(words, i + PREFETCH_DISTANCE, 8) & mask) * width);
        const uint64_t next = key_of_word(keys, width, words, i, mask);
        const uint64_t difference = (element_load(words, i - 1, 8) ^ element_load(words, i, 8)) >> bits;
        if (difference < (uint64_t)(key != next)) return 0;  // one branch, since either half is unpredictable
        ties += difference == 0;
        key = next;
    }
    return ties;
}

// Most ties are between equal keys, and need no work. Those keys lie all over the input, so the ties of a
// block are listed and fetched before any is compared.
void cpu_settle_ties(const key_array *keys, const word_format *format, char *words, size_t count) {
    const unsigned bits = format->position_bits;
    const size_t width = keys->order->width == 4 ? 4 : 8;
    const uint64_t mask = low_bits(bits);
    const char *input = keys->bits;
    const bool compares = format->dropped_bits;
    const bool fetches =
        compares && keys->length * width > keys->team.call->tuning->short_bytes;  // beyond L2
    for (size_t at = 0, settled = 0, found = 0; !cpu_stops(keys->team.call, TIE_BLOCK);
         at = max_of(at, settled)) {
        if (compares && found > TIE_BLOCK / 2 && count - at > TIE_BLOCK + PREFETCH_DISTANCE) {
            found = count_true_ties(input, width, words + at * 8, bits);
            at += found ? TIE_BLOCK : 0;
            continue;
        }
        at += team_kernels(keys->team)->find_tie(words + at * 8, count - at, bits);
        if (at == count) return;
        const size_t first = at;
        const char *block = words + at * 8;
        uint8_t ties[TIE_BLOCK] = {0};
        found = 0;
        for (const size_t end = min_of(at + TIE_BLOCK, count - 1); at < end; at++) {
            ties[found] = (uint8_t)(at - first);
            found += (element_load(words, at, 8) ^ element_load(words, at + 1, 8)) >> bits == 0;
        }
        for (size_t i = 0; fetches && i < found; i++) {
            __builtin_prefetch(input + (element_load(block, ties[i], 8) & mask) * width);
            __builtin_prefetch(input + (element_load(block, ties[i] + 1U, 8) & mask) * width);
        }
        for (size_t i = 0; i < found; i++) {
            const size_t tie = first + ties[i];
            if (tie < settled || (compares && key_of_word(input, width, words, tie, mask) ==
                                                  key_of_word(input, width, words, tie + 1, mask)))
                continue;
            settled = settle_range(keys, format, words, settled, tie, count);
        }
    }
}
