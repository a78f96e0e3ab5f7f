// The slow paths of the sort by slices. They give the right answer too, so only their barriers show them.
#include "calls/fixture.h"

namespace {

Case slices_case(const Pattern &pattern, lanesort_type type, bool indices) {
    Case spec = plain_case(Path::device, 17'001);
    spec.pattern = &pattern;
    spec.ordering.type = &key_type(type);
    spec.indices = indices;
    spec.payloads.clear();
    return spec;
}

// Returns how many barriers the second launch passed.
uint64_t sort(const Case &spec, const gpu_tuning &row, uint64_t shuffling_seed = 0) {
    Memory memory(false);
    tuning_force(&row);
    emulator::device = {.seed = shuffling_seed, .lanes_in_order = !shuffling_seed};
    emulator::device.limits.multiprocessors = 36;  // two warps then search for each edge
    Trial trial(spec, memory);
    INFO(describe(spec));
    CHECK(check_right_answer(trial, memory) == 2);
    tuning_force(nullptr);
    const auto &barriers = emulator::device.barriers;
    return barriers[KERNEL_slices_32] + barriers[KERNEL_slices_64] + barriers[KERNEL_integer_slices];
}

gpu_tuning row_with_room(uint64_t sigmas, uint64_t samples) {
    gpu_tuning row = TUNING_227K;
    row.slice_sigmas = sigmas;
    row.slice_samples = samples;
    row.slice_gap = 1000;
    return row;
}

TEST_CASE("no pattern makes a slice too long for its block") {
    const gpu_tuning roomy = row_with_room(100, TUNING_227K.slice_samples);
    for (const Pattern &pattern : patterns()) {
        if (pattern.suits == Suits::bools) continue;
        const Case spec = slices_case(pattern, LANESORT_FLOAT32, true);
        INFO(describe(spec));
        CHECK(sort(spec, TUNING_227K) == sort(spec, roomy));
    }
}

TEST_CASE("a slice that is too long is sorted in pieces") {
    for (const char *const name : {"uniform", "zipf"})
        for (const lanesort_type type : {LANESORT_INT16, LANESORT_FLOAT32, LANESORT_INT64}) {
            const Case spec = slices_case(pattern_named(name), type, true);
            INFO(describe(spec));
            CHECK(sort(spec, row_with_room(0, 4)) > sort(spec, row_with_room(10, 4)));
        }
}

TEST_CASE("so is a slice of integers alone") {
    Case spec = slices_case(pattern_named("uniform"), LANESORT_INT32, false);
    // Blocks have 2048 slots for both lengths.
    spec.length = 36 * 1600;
    const uint64_t with_room = sort(spec, row_with_room(0, 32));
    spec.length = 36 * 2048;
    CHECK(sort(spec, row_with_room(0, 32)) > with_room / 4 * 5);
}

TEST_CASE("passes are repeated only if atomics run out of order") {
    for (const char *const name : {"uniform", "zipf"})
        for (const lanesort_type type : {LANESORT_INT16, LANESORT_FLOAT32, LANESORT_INT64}) {
            const Case spec = slices_case(pattern_named(name), type, true);
            INFO(describe(spec));
            // About every second seed shuffles the lanes of a launch.
            const uint64_t in_order = sort(spec, TUNING_227K);
            uint64_t seed = 1;
            while (seed < 20 && sort(spec, TUNING_227K, seed) == in_order) seed++;
            CHECK(seed < 20);
        }
}

}  // namespace
