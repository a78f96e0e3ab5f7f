// Which keys the wide level sorts, and which it declines. Either way the answer is right, so only the kernels
// that had work show it. The tiles and samples are an H100's.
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

void sort(const Case &spec, const gpu_tuning &row = row_for_short_arrays()) {
    Memory memory(false);
    tuning_force(&row);
    Trial trial(spec, memory);
    emulator::device = {.lanes_in_order = true};
    check_right_answer(trial, memory);
    tuning_force(nullptr);
}

bool had_work(kernel_id kernel) { return emulator::device.barriers[kernel] > 0; }
bool chose_splitters() { return had_work(KERNEL_split_32) || had_work(KERNEL_split_64); }

TEST_CASE("smooth keys need no splitters") {
    for (const Case &spec :
         {wide_case("uniform", LANESORT_INT32, false), wide_case("normal", LANESORT_FLOAT32, true),
          wide_case("log_normal", LANESORT_FLOAT64, false), wide_case("narrow_range", LANESORT_INT64, true),
          wide_case("zipf", LANESORT_INT64, true), wide_case("outliers", LANESORT_INT32, true)}) {
        INFO(describe(spec));
        sort(spec);
        CHECK_FALSE(chose_splitters());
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
            CHECK_FALSE(chose_splitters());
        }
}

TEST_CASE("the longest blocks finish keys alone") {
    gpu_tuning row = row_for_short_arrays();
    row.wide_run = row.wide_long_run = UINT32_MAX;
    for (const Case &spec :
         {wide_case("uniform", LANESORT_INT32, false), wide_case("normal", LANESORT_FLOAT32, false)}) {
        INFO(describe(spec));
        sort(spec, row);
        CHECK(had_work(KERNEL_finish_words_32));
        CHECK_FALSE(chose_splitters());
    }
}

TEST_CASE("tied and nearly sorted keys are declined before they move") {
    for (const char *pattern : {"few_values", "masked", "nearly_sorted"}) {
        INFO(std::string(pattern));
        sort(wide_case(pattern, LANESORT_FLOAT32, false));
        CHECK(chose_splitters());
        CHECK_FALSE(had_work(KERNEL_wide_pass_32));
    }
}

TEST_CASE("a fit that fails is taken back") {
    gpu_tuning row = row_for_short_arrays();
    row.wide_takes_any = 1;
    Case spec = wide_case("two_far_centres", LANESORT_INT64, true);
    spec.keys_out = Output::in_place;
    sort(spec, row);
    CHECK(had_work(KERNEL_wide_bundle));
    CHECK(chose_splitters());
}

}  // namespace
