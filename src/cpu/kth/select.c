#include "cpu/kth/select.h"

enum {
    MOST_SAMPLES = 255,
    WORDS_PER_SAMPLE = 64,  // a sample costs about as much as splitting this many words
};

// A word just beyond the rank on the side of the middle, so that the rank most likely lies in the shorter
// part.
static uint64_t choose_pivot(const cpu_kernels *kernels, const char *words, size_t count, size_t width,
                             size_t rank) {
    _Alignas(64) uint64_t sample[MOST_SAMPLES];
    const size_t samples = min_of(count / WORDS_PER_SAMPLE, MOST_SAMPLES), step = count / samples;
    for (size_t i = 0; i < samples; i++)
        sample[i] = element_load(words, i * step + i * 0x9e3779b1u % step, width);
    kernels->sort(sample, samples, sizeof *sample, 0, (cpu_scratch){0});
    const size_t near = min_of(rank / step, samples - 1), margin = square_root_up(samples) / 2;
    return sample[near < samples / 2 ? min_of(near + margin, samples / 2)
                                     : max_of(near - margin, samples / 2)];
}

size_t cpu_cut_near(const cpu_kernels *kernels, word_stretch part, size_t rank, unsigned *budget) {
    char *words = (char *)part.words + part.start * part.width;
    const size_t count = part.end - part.start;
    if (count < FEWEST_SPLIT_WORDS || *budget == 0) {
        kernels->sort(words, count, part.width, 0, (cpu_scratch){0});
        return part.end;
    }
    --*budget;
    const uint64_t pivot = choose_pivot(kernels, words, count, part.width, rank - part.start);
    size_t front = kernels->split(words, count, part.width, pivot);
    if (front == count) front = pivot ? kernels->split(words, count, part.width, pivot - 1) : 0;
    return front ? part.start + front : part.end;  // else all words equal the pivot
}
