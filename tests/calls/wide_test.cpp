// Which keys the wide level fits a map to, which get splitters, and which it declines. Either way the answer
// is right, so only the kernels that had work show it. The tiles and samples are an H100's.
#include "calls/fixture.h"

namespace {

constexpr uint64_t LENGTH = 150'001;

Case wide_case(const char *pattern, lanesort_type type, bool indices) {
    Case spec = plain_case(Path::device, LENGTH);
    spec.pattern = &pattern_named(pattern);
    spec.ordering.type = &key_type(type);
    spec.indices = indices;
    spec.payloads.clear();
    return spec;
}

gpu_tuning row_for_short_arrays() {
    gpu_tuning row = TUNING_227K;
    row.slice_limit = 0;
    row.wide_min = LENGTH / 2;
    return row;
}

// Like the longest rows, these have no room for splitters.
gpu_tuning row_that_may_decline() {
    gpu_tuning row = row_for_short_arrays();
    row.wide_split_digits = 0;
    return row;
}

void sort(const Case &spec, const gpu_tuning &row = row_that_may_decline(), bool lanes_in_order = true) {
    Memory memory(false);
    tuning_force(&row);
    Trial trial(spec, memory);
    emulator::device = {.lanes_in_order = lanes_in_order};
    check_right_answer(trial, memory);
    tuning_force(nullptr);
}

bool had_work(kernel_id kernel) { return emulator::device.barriers[kernel] > 0; }
bool declined() { return had_work(KERNEL_split_32) || had_work(KERNEL_split_64); }
bool had_radix_passes() {
    return had_work(KERNEL_radix_keys_32) || had_work(KERNEL_radix_items_32) ||
           had_work(KERNEL_radix_items_64);
}

TEST_CASE("smooth keys are fitted") {
    for (const Case &spec :
         {wide_case("uniform", LANESORT_INT32, false), wide_case("normal", LANESORT_FLOAT32, true),
          wide_case("log_normal", LANESORT_FLOAT64, false), wide_case("narrow_range", LANESORT_INT64, true),
          wide_case("zipf", LANESORT_INT64, true), wide_case("outliers", LANESORT_INT32, true)}) {
        INFO(describe(spec));
        sort(spec);
        CHECK_FALSE(declined());
    }
}

TEST_CASE("every direction of floats is fitted") {
    for (const bool descending : {false, true})
        for (const bool nan_largest : {false, true}) {
            Case spec = wide_case("log_normal", LANESORT_FLOAT32, false);
            spec.ordering.descending = descending;
            spec.ordering.nan_largest = nan_largest;
            INFO(describe(spec));
            sort(spec);
            CHECK_FALSE(declined());
        }
}

TEST_CASE("the longest blocks finish keys alone") {
    gpu_tuning row = row_that_may_decline();
    row.wide_run = row.wide_long_run = UINT32_MAX;
    for (const Case &spec :
         {wide_case("uniform", LANESORT_INT32, false), wide_case("normal", LANESORT_FLOAT32, false)}) {
        INFO(describe(spec));
        sort(spec, row);
        CHECK(had_work(KERNEL_finish_words_32));
        CHECK_FALSE(declined());
    }
}

TEST_CASE("tied and nearly sorted keys are declined before they move") {
    for (const char *pattern : {"few_values", "masked", "nearly_sorted"}) {
        INFO(std::string(pattern));
        sort(wide_case(pattern, LANESORT_FLOAT32, false));
        CHECK(declined());
        CHECK_FALSE(had_work(KERNEL_wide_pass_32));
    }
}

TEST_CASE("a fit that fails is taken back") {
    gpu_tuning row = row_that_may_decline();
    row.wide_takes_any = 1;
    Case spec = wide_case("two_far_centres", LANESORT_INT64, true);
    spec.keys_out = Output::in_place;
    sort(spec, row);
    CHECK(had_work(KERNEL_wide_bundle));
    CHECK(declined());
}

TEST_CASE("splitters cut any keys into buckets that fit a block") {
    int number = 0;
    for (const char *pattern : {"few_values", "masked", "nearly_sorted", "clusters", "heavy_with_neighbours",
                                "every_scale", "two_far_centres", "dense_specials"}) {
        const Case spec =
            wide_case(pattern, number % 2 ? LANESORT_FLOAT32 : LANESORT_FLOAT64, number % 3 == 0);
        number++;
        INFO(describe(spec));
        sort(spec, row_for_short_arrays());
        CHECK((had_work(KERNEL_wide_split_pass_32) || had_work(KERNEL_wide_split_pass_64)));
        CHECK_FALSE(had_radix_passes());
    }
}

TEST_CASE("long ragged segments are fitted, or left to the partition levels") {
    gpu_tuning row = row_for_short_arrays();
    row.wide_ragged_min = LENGTH;
    row.wide_min = LENGTH / 4;
    for (const bool is_smooth : {true, false}) {
        Case spec = wide_case(is_smooth ? "normal" : "few_values", LANESORT_FLOAT32, true);
        spec.layout = LANESORT_LAYOUT_SEGMENTS;
        spec.segments.lengths = Lengths::equal;
        spec.segments.count = 3;
        INFO(describe(spec));
        sort(spec, row);
        CHECK(had_work(KERNEL_wide_bundle) == is_smooth);
        CHECK(had_work(KERNEL_partition_items_32) != is_smooth);
    }
}

TEST_CASE("a heavy first integer has a bucket to itself") {
    sort(wide_case("zipf", LANESORT_INT64, true));
    CHECK_FALSE(declined());
    CHECK_FALSE(had_radix_passes());
}

TEST_CASE("NaNs have a bucket to themselves") {
    for (const bool descending : {false, true})
        for (const bool nan_largest : {false, true}) {
            Case spec =
                wide_case("missing_values", descending ? LANESORT_FLOAT32 : LANESORT_FLOAT64, nan_largest);
            spec.ordering.descending = descending;
            spec.ordering.nan_largest = nan_largest;
            INFO(describe(spec));
            sort(spec);
            CHECK_FALSE(declined());
            CHECK_FALSE(had_radix_passes());
        }
}

// The fit's sample refutes some of the survey's shortcuts, and the single level rules out the others.
TEST_CASE("nearly sorted keys that are declined keep their width") {
    for (const lanesort_type type : {LANESORT_INT32, LANESORT_INT64}) {
        sort(wide_case("nearly_sorted", type, false));
        CHECK(declined());
    }
}

TEST_CASE("sorted keys are only copied") {
    sort(wide_case("sorted", LANESORT_INT32, true), row_for_short_arrays());
    CHECK_FALSE(had_work(KERNEL_wide_bundle));
}

TEST_CASE("tiles are mended where atomics run out of lane order") {
    Case spec = wide_case("about_a_byte", LANESORT_INT32, true);
    sort(spec, row_for_short_arrays(), false);
    CHECK(had_work(KERNEL_finish_32));
    CHECK_FALSE(declined());
}

}  // namespace
