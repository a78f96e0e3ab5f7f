// Refusals, launches and workspace of lanesort_kth and lanesort_filter_logits, on the emulator.
#include <cmath>

#include "calls/fixture.h"
#include "selection/filter_trial.h"
#include "selection/kth_trial.h"

namespace {

template <class Spec>
Spec rows_case(uint64_t rows, uint64_t length) {
    Spec spec = {plain_case(Path::device, length)};
    spec.layout = LANESORT_LAYOUT_ROWS;
    spec.rows = rows;
    return spec;
}

TEST_CASE("refusals of kth") {
    using Call = KthTrial;
    auto spec = rows_case<KthCase>(2, 40'000);
    spec.place_type = LANESORT_FLOAT64;
    spec.weights = true;
    check_refusals<Call>(
        spec,
        {
            {"struct_size", [](Call &call) { call.args.struct_size = 0; }},
            {"key_type", [](Call &call) { call.args.key_type = LANESORT_DEFAULT_TYPE; }},
            {"place_type is no float", [](Call &call) { call.args.place_type = LANESORT_INT64; }},
            {"rounding", [](Call &call) { set_number(call.args.rounding, 4); }},
            {"nan_largest", [](Call &call) { call.args.nan_largest = true; }},
            {"commonest", [](Call &call) { call.args.commonest = true; }},
            {"places_on_host",
             [](Call &call) { call.args.places_on_host = call.args.places_per_row = true; }},
            {"count", [](Call &call) { call.args.count = UINT64_MAX / 4; }},
            {"segments", [](Call &call) { call.args.segments = 1; }},
            {"row_stride", [](Call &call) { call.args.row_stride = 1; }},
            {"places is NULL", [](Call &call) { call.args.places = nullptr; }},
            {"places is 0x", [](Call &call) { call.args.places = shifted(call.args.places, 4); }},
            {"keys_out overlaps keys", [](Call &call) { call.args.keys_out = shifted(call.args.keys, 0); }},
            {"weights_out overlaps places",
             [](Call &call) { call.args.weights_out = shifted(call.args.places, 0); }},
            {"places[0] is 1.5",
             [](Call &call) {
                 static const double place = 1.5;
                 call.args.places = &place;
                 call.args.places_on_host = true;
             }},
            {"workspace_size", [](Call &call) { call.exec.workspace_size--; }, LANESORT_WORKSPACE_TOO_SMALL},
        });
}

TEST_CASE("refusals of the filter") {
    using Call = FilterTrial;
    auto spec = rows_case<FilterCase>(2, 5000);
    spec.top_k = Given::per_row;
    check_refusals<Call>(
        spec,
        {
            {"logit_type", [](Call &call) { call.args.logit_type = LANESORT_FLOAT64; }},
            {"top_k_type", [](Call &call) { call.args.top_k_type = LANESORT_INT8; }},
            {"2^31", [](Call &call) { call.args.length = uint64_t{1} << 31; }},
            {"top_p is 1.5", [](Call &call) { call.args.top_p = 1.5; }},
            {"top_p is nan", [](Call &call) { call.args.top_p = NAN; }},
            {"temperature is -1", [](Call &call) { call.args.temperature = -1; }},
            {"top_k and row_top_k", [](Call &call) { call.args.top_k = 1; }},
            {"logits_out is NULL", [](Call &call) { call.args.logits_out = nullptr; }},
            {"logits_out overlaps logits",
             [](Call &call) { call.args.logits_out = shifted(call.args.logits, 4); }},
            {"workspace_size", [](Call &call) { call.exec.workspace_size--; }, LANESORT_WORKSPACE_TOO_SMALL},
        });
}

TEST_CASE("each method's launches") {
    Memory memory(false);
    const auto launches = [&](auto trial_tag, auto spec, uint32_t multiprocessors = 3,
                              bool has_clusters = true) {
        spec.seed = 2;
        spec.with_status = true;  // or the assertion would take a launch
        emulator::device = {};
        emulator::device.limits.multiprocessors = multiprocessors;
        emulator::device.has_clusters = has_clusters;
        typename decltype(trial_tag)::type trial(spec, memory);
        if constexpr (requires { trial.args.top_p; }) REQUIRE(trial.args.top_p < 1);
        return check_right_answer(trial, memory);
    };
    const std::type_identity<KthTrial> kth;
    CHECK(launches(kth, rows_case<KthCase>(300, 25)) == 1);
    CHECK(launches(kth, rows_case<KthCase>(3, 5000)) == 1);
    CHECK(launches(kth, rows_case<KthCase>(2, 151'936)) == 3);
    CHECK(launches(kth, rows_case<KthCase>(2, 151'936), 132) == 1);
    const std::type_identity<FilterTrial> filter;
    CHECK(launches(filter, rows_case<FilterCase>(3, 5000)) == 1);
    CHECK(launches(filter, rows_case<FilterCase>(1, 151'936), 132) == 1);
    CHECK(launches(filter, rows_case<FilterCase>(1, 151'936), 132, false) == 7);
}

// Returns the number of launches.
template <class Call, class Spec>
uint64_t check_on(const gpu_tuning &row, const Spec &spec, uint32_t multiprocessors = 3) {
    Memory memory(false);
    emulator::device = {.seed = spec.seed};
    emulator::device.limits.multiprocessors = multiprocessors;
    tuning_force(&row);
    INFO(describe(spec));
    Call call(spec, memory);
    const uint64_t launches = check_right_answer(call, memory);
    tuning_force(nullptr);
    return launches;
}

// Its brackets span only a few samples, so most miss their place.
gpu_tuning row_without_margins() {
    gpu_tuning row = TUNING_TINY;
    row.kth_sigmas = 0;
    row.largest_cluster = 1;
    return row;
}

TEST_CASE("a bracket may end between the two ranks of a quantile") {
    auto spec = rows_case<KthCase>(200, 1200);
    spec.count = 2;
    spec.place_type = LANESORT_FLOAT64;
    spec.rounding = LANESORT_ROUNDING_BOTH;
    spec.per_row = spec.with_status = true;
    CHECK(check_on<KthTrial>(row_without_margins(), spec) == 3);
}

// The block is sized for the list, and has no room to count the stripes of such a row.
TEST_CASE("after a miss, a small block narrows a long row of ties") {
    auto spec = rows_case<KthCase>(2, 300'000);
    spec.pattern = &pattern_named("few_values");
    spec.count = 4;
    spec.per_row = true;
    for (const lanesort_type type : {LANESORT_UINT8, LANESORT_FLOAT64}) {
        spec.ordering.type = &key_type(type);
        check_on<KthTrial>(row_without_margins(), spec);
    }
}

// A warp takes the counts of 32 parts at a time.
TEST_CASE("a cut among ties may lie in any of many parts") {
    gpu_tuning row = TUNING_TINY;
    row.largest_cluster = 1;
    auto spec = rows_case<FilterCase>(8, 64'000);
    spec.pattern = &pattern_named("few_values");
    spec.top_p = Given::per_row;
    spec.with_status = true;
    CHECK(check_on<FilterTrial>(row, spec, 132) == 7);
}

TEST_CASE("the median of a long array needs less workspace than half its keys") {
    static int64_t stand_in;
    const lanesort_kth_args args =
        LANESORT_KTH_ARGS(.key_type = LANESORT_FLOAT32, .length = 1 << 27, .keys = &stand_in,
                          .keys_out = &stand_in, .count = 1, .places = &stand_in);
    const lanesort_exec exec = on_device();
    size_t size = 0;
    REQUIRE(lanesort_kth_workspace_size(&args, &exec, &size) == LANESORT_OK);
    CHECK(size < args.length * sizeof(float) / 2);
}

}  // namespace
