// Random sorts on every instruction set, with thresholds shrunk so that few keys reach every method.
#include <algorithm>

#include "shrunken.h"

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
    trial self = {.seed = seed, .type = random_type(&state)};
    self.descending = random_below(&state, 2);
    self.nan_largest = random_below(&state, 2);
    self.shape = (key_shape)min_of(random_below(&state, KEY_SHAPE_COUNT + 1), KEYS_RUNS);
    self.exec.threads = random_threads(&state);
    self.tuning = random_tuning(elements, &state);
    choose_layout(&self, elements, &state);
    choose_outputs(&self, &state);
    return self;
}

TEST_CASE("random sorts are right") {
    static const struct {
        size_t trials, shortest, longest;
    } groups[] = {{2000, 1, 300}, {1500, 300, 5000}, {600, 5000, 40000}, {60, 100000, 300000}};
    uint64_t seed = first_seed();
    for (const auto &group : groups) {
        for (size_t i = 0; i < group.trials; i++) {
            uint64_t state = ++seed;
            const trial self =
                random_trial(seed, group.shortest + random_below(&state, group.longest - group.shortest));
            CAPTURE(seed);
            REQUIRE(run_trial(&self) == RIGHT);
        }
    }
}

TEST_CASE("a sort that is interrupted at any point says so, asks no more, and leaves its inputs intact") {
    size_t stopped = 0;
    for (uint64_t seed = first_seed(); seed < first_seed() + 500; seed++) {
        uint64_t state = seed;
        trial self = random_trial(seed, 2000 + random_below(&state, 8000));
        const Interrupter interrupter(self.exec, self.tuning, &state);
        CAPTURE(seed);
        const outcome result = run_trial(&self);
        REQUIRE(result == (interrupter.has_stopped() ? INTERRUPTED : RIGHT));
        stopped += result == INTERRUPTED;
    }
    CHECK(stopped > 150);
}

TEST_CASE("a split puts exactly the words up to its pivot first") {
    uint64_t state = first_seed();
    for (size_t i = 0; const cpu_tuning *tuning = cpu_supported_tuning(i); i++) {
        for (size_t count = FEWEST_SPLIT_WORDS; count < 2 * size_t{FEWEST_SPLIT_WORDS}; count++) {
            const size_t width = random_below(&state, 2) ? 4 : 8;
            std::vector<char> words(count * width);
            std::vector<uint64_t> before(count), after(count);
            for (size_t j = 0; j < count; j++) {
                element_store(words.data(), j, width, random_below(&state, 8) - 4);
                before[j] = element_load(words.data(), j, width);
            }
            const uint64_t pivot = before[0];
            const size_t lows = tuning->kernels->split(words.data(), count, width, pivot);
            for (size_t j = 0; j < count; j++) after[j] = element_load(words.data(), j, width);
            std::sort(before.begin(), before.end());
            std::sort(after.begin(), after.begin() + (ptrdiff_t)lows);
            std::sort(after.begin() + (ptrdiff_t)lows, after.end());
            REQUIRE(after == before);
            REQUIRE(lows == (size_t)(std::upper_bound(before.begin(), before.end(), pivot) - before.begin()));
        }
    }
}

TEST_CASE("the kernels sort tied and dense words with any scratch, whatever they are told of positions") {
    uint64_t state = first_seed();
    for (size_t i = 0; const cpu_tuning *tuning = cpu_supported_tuning(i); i++) {
        for (size_t round = 0; round < 200; round++) {
            const size_t count = 1 + random_below(&state, 10000),
                         values = size_t{1} << random_below(&state, 14);
            const unsigned position_bits = random_below(&state, 3) ? bit_length(count) : 0;
            const uint64_t lowest = (random_below(&state, 3) - 1) * values;
            std::vector<uint64_t> words(count);
            for (size_t j = 0; j < count; j++) {
                const uint64_t key = lowest + random_below(&state, 1 + random_below(&state, values));
                words[j] = key << position_bits | (j & low_bits(position_bits));
            }
            if (random_below(&state, 4) == 0) std::reverse(words.begin(), words.end());
            std::vector<uint64_t> expected = words, scratch(random_below(&state, 2 * count));
            std::sort(expected.begin(), expected.end());
            const unsigned told =
                random_below(&state, 4) ? position_bits : (unsigned)random_below(&state, 64);
            tuning->kernels->sort(words.data(), count, 8, told, {(char *)scratch.data(), 8 * scratch.size()});
            REQUIRE(bool{words == expected});
        }
    }
}
