// An H100's tuning row, unchanged, at lengths that the seeded suites cannot afford in the emulator. Every
// method gives the same answer, so only the kernels that had work show which one ran.
#include "calls/cards.h"
#include "calls/fixture.h"
#include "top_k/trial.h"

namespace {

constexpr gpu_limits H100 = CARDS[3];

Case rows_case(const char *pattern, lanesort_type type, uint64_t rows, uint64_t length) {
    Case spec = plain_case(Path::device, length);
    spec.pattern = &pattern_named(pattern);
    spec.ordering.type = &key_type(type);
    spec.layout = LANESORT_LAYOUT_ROWS;
    spec.rows = rows;
    spec.payloads.clear();
    return spec;
}

Case with_payload(Case spec, size_t width) {
    spec.indices = false;
    spec.payloads = {{width, Output::separate}};
    return spec;
}

template <class Call = Trial, class Spec>
void check_work(const Spec &spec, std::initializer_list<kernel_id> kernels) {
    INFO(describe(spec));
    emulator::device = {.limits = H100, .seed = spec.length};
    Memory memory(false);
    Call trial(spec, memory);
    check_right_answer(trial, memory);
    for (const kernel_id kernel : kernels) {
        INFO("kernel ", kernel);
        CHECK(emulator::device.barriers[kernel] > 0);
    }
}

// Slices take fewer keys than this, if they can.
constexpr uint64_t MANY = 2'000'003;

TEST_CASE("the wide level fits smooth keys") {
    check_work(rows_case("normal", LANESORT_FLOAT32, 1, MANY), {KERNEL_wide_pass_32, KERNEL_finish_32});
    check_work(with_payload(rows_case("uniform", LANESORT_INT64, 1, 1'300'001), 8),
               {KERNEL_wide_pass_64, KERNEL_finish_64});
}

TEST_CASE("longer rows are finished as words") {
    Case keys_alone = rows_case("normal", LANESORT_FLOAT64, 1, MANY);
    keys_alone.indices = false;
    check_work(keys_alone, {KERNEL_wide_pass_64, KERNEL_finish_words_64});
    check_work(rows_case("uniform", LANESORT_UINT32, 1, 20'000'001),
               {KERNEL_wide_pass_32, KERNEL_finish_words_indexed});
}

TEST_CASE("the wide level splits rough keys") {
    check_work(with_payload(rows_case("clusters", LANESORT_INT32, 3, 700'001), 4),
               {KERNEL_wide_split_pass_32});
    check_work(rows_case("dense_specials", LANESORT_FLOAT64, 1, 1'300'001), {KERNEL_wide_split_pass_64});
}

TEST_CASE("the wide level takes ragged segments") {
    Case spec = rows_case("uniform", LANESORT_INT32, 1, 4'000'001);
    spec.layout = LANESORT_LAYOUT_SEGMENTS;
    spec.segments = {.lengths = Lengths::between, .count = 2, .shortest = 700'000, .longest = 800'000};
    check_work(spec, {KERNEL_wide_pass_32});
}

TEST_CASE("many rows take large tiles and clusters") {
    check_work(rows_case("normal", LANESORT_FLOAT32, 23, 32'000), {KERNEL_large_tiles});
    check_work(rows_case("low_half_zero", LANESORT_FLOAT32, 14, 151'936), {KERNEL_cluster_rows});
}

TEST_CASE("top-k spreads few rows over clusters") {
    for (const auto &[type, rows, length, k, kernel] :
         {std::tuple{LANESORT_FLOAT32, 2u, 151'936u, 50u, KERNEL_top_k_resident_32},
          {LANESORT_BFLOAT16, 1u, 262'144u, 2048u, KERNEL_top_k_resident_16},
          {LANESORT_FLOAT64, 3u, 200'001u, 1000u, KERNEL_top_k_clusters_64}}) {
        check_work<TopKTrial>(TopKCase{rows_case("normal", type, rows, length), k}, {kernel});
        CHECK(emulator::device.largest_cluster > 8);
    }
}

}  // namespace
