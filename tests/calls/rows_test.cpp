// Large tiles and clusters at an H100's sizes, which the seeded suites seldom reach in the emulator.
#include "calls/fixture.h"

namespace {

Case rows_case(const char *pattern, lanesort_type type, uint64_t rows, uint64_t length) {
    Case spec = plain_case(Path::device, length);
    spec.pattern = &pattern_named(pattern);
    spec.ordering.type = &key_type(type);
    spec.layout = LANESORT_LAYOUT_ROWS;
    spec.rows = rows;
    spec.payloads.clear();
    return spec;
}

// A seed other than 0 lets the emulator shuffle the lanes. Returns the number of launches.
uint64_t sort(const Case &spec, uint64_t large_tile_limit, uint64_t seed = 0) {
    gpu_tuning row = TUNING_227K;
    row.slice_limit = 0;
    row.large_tile_limit = large_tile_limit;
    Memory memory(false);
    tuning_force(&row);
    Trial trial(spec, memory);
    emulator::device = {.seed = seed, .lanes_in_order = !seed};
    INFO(describe(spec));
    const uint64_t launches = check_right_answer(trial, memory);
    tuning_force(nullptr);
    return launches;
}

uint64_t barriers_of(kernel_id kernel) { return emulator::device.barriers[kernel]; }

// Each pattern meets other types, directions and outputs.
Case varied_case(size_t number, std::initializer_list<lanesort_type> types, uint64_t length) {
    const Pattern &pattern = patterns()[number];
    const lanesort_type type = pattern.suits == Suits::bools    ? LANESORT_BOOL
                               : pattern.suits == Suits::floats ? types.begin()[number % 2]
                                                                : types.begin()[number % types.size()];
    Case spec = rows_case(pattern.name, type, 2, length + 331 * number);
    spec.ordering.descending = number / 2 % 2;
    spec.ordering.nan_largest = number / 4 % 2;
    spec.in_gap = spec.keys_out_shift = number % 3;
    spec.index_type = number % 7 < 2 ? LANESORT_INT32 : LANESORT_INT64;
    if (number % 6 == 0) spec.keys_out = Output::none;
    return spec;
}

TEST_CASE("a large tile sorts every pattern in one launch") {
    for (size_t i = 0; i < patterns().size(); i++) {
        Case spec = varied_case(
            i, {LANESORT_FLOAT32, LANESORT_FLOAT16, LANESORT_INT32, LANESORT_FLOAT32, LANESORT_INT8}, 16'385);
        if (i % 3 == 1) {
            spec.indices = false;
            spec.in_gap = spec.keys_out_shift = 0;
            spec.keys_out = Output::in_place;
            spec.payloads = {{i % 2 ? 4u : 2u, Output::in_place}};
        }
        CHECK(sort(spec, 32'768, i % 2 * i) == 1);
        CHECK(barriers_of(KERNEL_large_tiles) > 0);
    }
}

TEST_CASE("smooth keys spare a full large tile its passes") {
    sort(rows_case("clusters", LANESORT_INT32, 1, 32'768), 32'768);
    const uint64_t with_passes = barriers_of(KERNEL_large_tiles);
    for (const Case &spec : {rows_case("normal", LANESORT_FLOAT32, 1, 32'768),
                             rows_case("uniform", LANESORT_INT32, 1, 32'768)}) {
        sort(spec, 32'768);
        CHECK(barriers_of(KERNEL_large_tiles) < with_passes / 2);
    }
}

TEST_CASE("clusters sort every pattern of 16-bit keys in one launch") {
    for (size_t i = 0; i < patterns().size(); i++) {
        if (patterns()[i].suits == Suits::bools) continue;
        const Case spec = varied_case(i, {LANESORT_BFLOAT16, LANESORT_FLOAT16, LANESORT_INT16}, 16'385);
        CHECK(sort(spec, 0, i % 2 * i) == 1);
        CHECK(barriers_of(KERNEL_cluster_rows) > 0);
    }
}

TEST_CASE("the longest row fills the largest cluster") {
    CHECK(sort(rows_case("normal", LANESORT_BFLOAT16, 1, 311'296), 0) == 1);
    CHECK(barriers_of(KERNEL_cluster_rows) > 0);
    sort(rows_case("constant", LANESORT_BFLOAT16, 1, 311'297), 0);
    CHECK(barriers_of(KERNEL_cluster_rows) == 0);
}

TEST_CASE("clusters keep floats that hold bfloat16 values, and decline others") {
    // There are more rows than clusters that run at once.
    sort(rows_case("low_half_zero", LANESORT_FLOAT32, 5, 17'000), 0);
    CHECK(barriers_of(KERNEL_cluster_rows) > 0);
    CHECK(barriers_of(KERNEL_split_32) == 0);
    sort(rows_case("normal", LANESORT_FLOAT32, 5, 17'000), 0);
    CHECK(barriers_of(KERNEL_cluster_rows) == 0);
    CHECK(barriers_of(KERNEL_split_32) > 0);
}

void one_late_full_float(const KeyType &type, Keys &keys, Random &random) {
    pattern_named("low_half_zero").fill(type, keys, random);
    keys[keys.size() - 5] |= 1;
}

TEST_CASE("one key of the last row makes the clusters decline") {
    const Pattern pattern = {"one_late_full_float", Suits::floats, one_late_full_float};
    Case spec = rows_case("normal", LANESORT_FLOAT32, 5, 17'000);
    spec.pattern = &pattern;
    sort(spec, 0);
    CHECK(barriers_of(KERNEL_cluster_rows) > 0);
    CHECK(barriers_of(KERNEL_split_32) > 0);
}

}  // namespace
