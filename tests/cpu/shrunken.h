// Random choices of what the public interface cannot steer.
#pragma once

#include <cstdlib>
#include <thread>

#include "support/test.h"

extern "C" {
#include "core/types.h"
#include "cpu/cpu.h"
#include "cpu/threads.h"
#include "trial.h"
}

// doctest's option --rand-seed draws other jobs.
inline uint64_t first_seed() { return uint64_t{doctest::getContextOptions()->rand_seed} << 32; }

// Wide keys have most of the methods.
inline lanesort_type random_type(uint64_t *state) {
    static const lanesort_type wide[] = {LANESORT_INT32, LANESORT_UINT64, LANESORT_FLOAT32, LANESORT_FLOAT64};
    return random_below(state, 2) ? wide[random_below(state, 4)]
                                  : (lanesort_type)(1 + random_below(state, LANESORT_FLOAT64));
}

inline uint32_t random_threads(uint64_t *state) {
    return random_below(state, 2) ? 1 : 1 + (uint32_t)random_below(state, 5);
}

inline cpu_tuning random_tuning(size_t elements, uint64_t *state) {
    size_t supported = 1;
    while (cpu_supported_tuning(supported)) supported++;
    cpu_tuning tuning = *cpu_supported_tuning(random_below(state, supported));
    if (random_below(state, 4) == 0) return tuning;
    tuning.short_bytes = size_t{256} << random_below(state, 6);
    tuning.direct_bytes = size_t{256} << random_below(state, 12);
    tuning.bucket_bytes = size_t{64} << random_below(state, 8);
    tuning.keys_per_thread = 1 + elements / (random_below(state, 4) ? 16 : 200);
    if (random_below(state, 3)) tuning.tally_length = 1;
    if (random_below(state, 3) == 0) tuning.min_position_bits = 30 + (unsigned)random_below(state, 20);
    return tuning;
}

// Has a call ask often, and stops it at a random question.
class Interrupter {
public:
    Interrupter(lanesort_exec &exec, cpu_tuning &tuning, uint64_t *state)
        : questions_left(1 + random_below(state, size_t{1} << random_below(state, 6))) {
        tuning.keys_per_thread = 16 + random_below(state, 64);
        tuning.question_interval = 0;
        exec.interrupt_context = this;
        exec.interrupted = [](void *context) {
            const auto *self = static_cast<const Interrupter *>(context);
            CHECK(std::this_thread::get_id() == self->caller);
            CHECK(self->questions_left > 0);
            return --self->questions_left == 0;
        };
    }

    bool has_stopped() const { return questions_left == 0; }

private:
    mutable size_t questions_left;
    std::thread::id caller = std::this_thread::get_id();
};
