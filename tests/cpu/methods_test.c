// Random jobs on both sets of kernels, with thresholds shrunk so that few keys reach every method.
// An argument multiplies the number of trials.
#include "trial.h"

static void choose_outputs(trial *self, uint64_t *state) {
    static const size_t widths[] = {1, 2, 3, 4, 8, 12, 16, 5000};
    self->keys = (destination)random_below(state, 3);
    if (self->keys != NOWHERE && random_below(state, 2)) return;
    self->index_width = 4 * random_below(state, 3);
    self->payload_count = random_below(state, MAX_PAYLOADS + 1);
    if (!self->payload_count && !self->index_width) self->index_width = 8;
    for (size_t i = 0; i < self->payload_count; i++) {
        const bool few_elements = self->rows * self->length * self->inner < 200;
        self->payload_widths[i] = widths[random_below(state, few_elements ? 8 : 7)];
        self->payloads[i] = random_below(state, 2) ? IN_PLACE : ELSEWHERE;
    }
}

static void choose_layout(trial *self, size_t elements, uint64_t *state) {
    self->rows = self->inner = 1;
    switch (random_below(state, 6)) {
    case 0:
        self->rows = 1 + random_below(state, 20);
        self->gap = random_below(state, 3);
        break;
    case 1:
        self->rows = 1 + random_below(state, 2);
        self->inner = 2 + random_below(state, random_below(state, 2) ? 2 : 40);
        break;
    case 2:
        self->offset_width = random_below(state, 2) ? 4 : 8;
        self->segments = random_below(state, 30);
        break;
    default:
        break;
    }
    self->length = divide_up(elements, self->rows * self->inner);
}

static trial random_trial(uint64_t seed, size_t elements) {
    uint64_t state = ~seed;
    trial self = {.seed = seed, .tuning = cpu_default_tuning()};
    // Wide keys have most of the methods.
    static const lanesort_type wide[] = {LANESORT_INT32, LANESORT_UINT64, LANESORT_FLOAT32, LANESORT_FLOAT64};
    self.type = random_below(&state, 2) ? wide[random_below(&state, 4)]
                                        : (lanesort_type)(1 + random_below(&state, LANESORT_FLOAT64));
    self.descending = random_below(&state, 2);
    self.nan_largest = random_below(&state, 2);
    self.shape = (key_shape)min_of(random_below(&state, KEY_SHAPE_COUNT + 1), KEYS_RUNS);
    self.threads = 1 + (uint32_t)random_below(&state, 2) * (uint32_t)random_below(&state, 5);
    choose_layout(&self, elements, &state);
    choose_outputs(&self, &state);

    if (random_below(&state, 2)) self.tuning.kernels = cpu_portable_kernels();
    if (random_below(&state, 3)) {
        self.tuning.short_bytes = (size_t)256 << random_below(&state, 6);
        self.tuning.bucket_bytes = (size_t)64 << random_below(&state, 8);
        self.tuning.keys_per_thread = 1 + elements / 16;
        self.tuning.min_position_bits = random_below(&state, 3) ? 0 : 30 + (unsigned)random_below(&state, 20);
    }
    return self;
}

// Only arrays of gigabytes have buckets this long, so the finish gets one directly.
static void check_huge_bucket(size_t count, size_t width) {
    enum { PRIME = 1000003, STEP = 1001 };
    const size_t size = count * width;
    char *words = malloc(size);
    const word_scratch scratch = {malloc(size), size, calloc(1 << MAX_BIN_BITS, sizeof(uint32_t)),
                                  calloc(count / MIN_WINDOW + 1, sizeof(word_range))};
    CHECK(words && scratch.spare && scratch.bins && scratch.pending);
    for (size_t i = 0; i < count; i++) element_store(words, i, width, i * PRIME % count * STEP);
    cpu_default_tuning().kernels->sort(words, count, width, &scratch);
    for (size_t i = 0; i < count; i++) CHECK(element_load(words, i, width) == i * STEP);
    free(words);
    free(scratch.spare);
    free(scratch.bins);
    free(scratch.pending);
}

int main(int argc, char **argv) {
    static const struct {
        size_t trials, shortest, longest;
    } groups[] = {{2000, 1, 300}, {1000, 300, 5000}, {400, 5000, 40000}, {80, 100000, 250000}};
    const size_t rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    uint64_t seed = 0;
    for (size_t group = 0; group < sizeof groups / sizeof *groups; group++) {
        for (size_t i = 0; i < rounds * groups[group].trials; i++) {
            uint64_t state = ++seed;
            const size_t extra = random_below(&state, groups[group].longest - groups[group].shortest);
            const trial self = random_trial(seed, groups[group].shortest + extra);
            CHECK(trial_passes(&self));
        }
    }
    for (size_t size = 4 << 20; size <= 16 << 20; size *= 2) {
        for (size_t width = 4; width <= 8; width *= 2) check_huge_bucket(size / width + 1, width);
    }
    return 0;
}
