// Refusals, launches and workspace of lanesort_top_k, on the emulator.
#include "calls/fixture.h"
#include "top_k/trial.h"

namespace {

TopKCase rows_case(Path path, uint64_t rows, uint64_t length, uint64_t k) {
    TopKCase spec = {plain_case(path, length), k};
    spec.payloads.clear();
    spec.layout = LANESORT_LAYOUT_ROWS;
    spec.rows = rows;
    return spec;
}

TEST_CASE("refusals") {
    using Call = TopKTrial;
    TopKCase spec = rows_case(Path::cpu, 2, 40'000, 20'000);
    spec.lengths = RowLengths::valid;
    spec.with_status = true;
    check_refusals<Call>(
        spec,
        {
            {"struct_size", [](Call &call) { call.args.struct_size = 0; }},
            {"key_type", [](Call &call) { call.args.key_type = LANESORT_DEFAULT_TYPE; }},
            {"index_type", [](Call &call) { call.args.index_type = LANESORT_UINT32; }},
            {"length_type", [](Call &call) { call.args.length_type = LANESORT_INT16; }},
            {"no lengths",
             [](Call &call) {
                 call.args.lengths = nullptr;
                 call.args.k = call.args.length + 1;
             }},
            {"k is", [](Call &call) { call.args.k = uint64_t{1} << 60; }},
            {"segments", [](Call &call) { call.args.segments = 1; }},
            {"offsets", [](Call &call) { call.args.offsets = call.args.lengths; }},
            {"offset_type", [](Call &call) { call.args.offset_type = LANESORT_INT32; }},
            {"layout", [](Call &call) { call.args.layout = LANESORT_LAYOUT_SEGMENTS; }},
            {"rows", [](Call &call) { call.args.layout = LANESORT_LAYOUT_ARRAY; }},
            {"inner", [](Call &call) { call.args.inner = 1; }},
            {"row_stride", [](Call &call) { call.args.row_stride = call.args.length - 1; }},
            {"out_row_stride", [](Call &call) { call.args.out_row_stride = call.args.k - 1; }},
            {"2^56", [](Call &call) { call.args.rows = UINT64_MAX / 2; }},
            {"index_type",
             [](Call &call) {
                 call.args.index_type = LANESORT_INT32;
                 call.args.row_stride = call.args.length = (uint64_t{1} << 31) + 1;
             }},
            {"keys", [](Call &call) { call.args.keys = nullptr; }},
            {"keys", [](Call &call) { call.args.keys = shifted(call.args.keys, 1); }},
            {"keys_out", [](Call &call) { call.args.keys_out = shifted(call.args.keys_out, 2); }},
            {"indices_out", [](Call &call) { call.args.indices_out = shifted(call.args.indices_out, 4); }},
            {"lengths", [](Call &call) { call.args.lengths = shifted(call.args.lengths, 4); }},
            {"status_out",
             [](Call &call) {
                 call.args.status_out = static_cast<uint32_t *>(shifted(call.args.status_out, 1));
             }},
            {"keys_out overlaps keys", [](Call &call) { call.args.keys_out = shifted(call.args.keys, 0); }},
            {"indices_out overlaps keys_out",
             [](Call &call) { call.args.indices_out = shifted(call.args.keys_out, 8); }},
            {"overlaps lengths", [](Call &call) { call.args.lengths = shifted(call.args.indices_out, 8); }},
            {"status_out overlaps keys",
             [](Call &call) { call.args.status_out = static_cast<uint32_t *>(shifted(call.args.keys, 0)); }},
            {"workspace overlaps", [](Call &call) { call.exec.workspace = shifted(call.args.keys, 0); }},
            {"workspace_size", [](Call &call) { call.exec.workspace_size--; }, LANESORT_WORKSPACE_TOO_SMALL},
        });
}

TEST_CASE("refusals of segments") {
    using Call = TopKTrial;
    TopKCase spec = rows_case(Path::cpu, 1, 1000, 10);
    spec.layout = LANESORT_LAYOUT_SEGMENTS;
    spec.segments.count = 5;
    check_refusals<Call>(
        spec, {
                  {"lengths", [](Call &call) { call.args.lengths = call.args.offsets; }},
                  {"offset_type", [](Call &call) { call.args.offset_type = LANESORT_UINT8; }},
                  {"offsets is NULL", [](Call &call) { call.args.offsets = nullptr; }},
                  {"2^31", [](Call &call) { call.args.length = uint64_t{1} << 31; }},
                  {"out_row_stride", [](Call &call) { call.args.out_row_stride = call.args.k; }},
                  {"overlaps offsets", [](Call &call) { call.args.offsets = call.args.indices_out; }},
              });
}

TEST_CASE("the struct of release 0.1") {
    const float keys[] = {1, 2, 3};
    float best[2] = {};
    lanesort_top_k_args args = LANESORT_TOP_K_ARGS(.key_type = LANESORT_FLOAT32, .length = 3, .k = 2,
                                                   .keys = keys, .keys_out = best);
    args.struct_size = offsetof(lanesort_top_k_args, unsorted);
    std::memset(&args.unsorted, 1, sizeof args - args.struct_size);
    REQUIRE(lanesort_top_k(&args, nullptr) == LANESORT_OK);
    CHECK(best[0] == 3);
    CHECK(best[1] == 2);
}

// Only the sort can work in chunks.
TEST_CASE("memory limit") {
    Memory memory(false);
    for (const Path path : PATHS) {
        const TopKCase spec = rows_case(path, 2, 40'000, 20'000);
        INFO(describe(spec));
        TopKTrial trial(spec, memory);
        memory.upload();
        trial.exec.gpu_memory_limit = trial.exec.workspace_size - 1;
        REQUIRE(trial.call() == (path == Path::cpu ? LANESORT_OK : LANESORT_OUT_OF_MEMORY));
        trial.exec.gpu_memory_limit++;
        REQUIRE(trial.call() == LANESORT_OK);
    }
}

// With stand-ins for the arrays.
lanesort_top_k_args array_args(uint64_t length, uint64_t k) {
    static int64_t stand_in;
    return LANESORT_TOP_K_ARGS(.key_type = LANESORT_FLOAT32, .length = length, .k = k, .keys = &stand_in,
                               .keys_out = &stand_in, .indices_out = &stand_in);
}

TEST_CASE("null structs") {
    const lanesort_top_k_args args = array_args(0, 0);
    REQUIRE(lanesort_top_k(nullptr, nullptr) == LANESORT_INVALID_ARGUMENT);
    REQUIRE(lanesort_top_k_workspace_size(&args, nullptr, nullptr) == LANESORT_INVALID_ARGUMENT);
    REQUIRE(lanesort_top_k(&args, nullptr) == LANESORT_OK);
}

TEST_CASE("each method's launches") {
    struct Expected {
        uint64_t rows, length, k;
        bool unsorted;
        uint64_t launches;
        bool has_workspace = false;
        RowLengths lengths = RowLengths::none;
    };
    Memory memory(false);
    for (const Expected &expected : {Expected{100, 256, 8, false, 1},
                                     {1, 100, 70, false, 1},
                                     {6, 40'000, 50, false, 1},
                                     {1, 131'072, 2048, false, 1},
                                     {1, 131'072, 60'000, true, 1},
                                     {30, 900, 400, false, 2},
                                     {30, 900, 450, false, 2, true},
                                     {1, 1 << 20, 2048, true, 2, true},
                                     {1, 40'000, 5000, false, 4, true, RowLengths::valid}}) {
        TopKCase spec = rows_case(Path::device, expected.rows, expected.length, expected.k);
        spec.unsorted = expected.unsorted;
        spec.lengths = expected.lengths;
        spec.with_status = expected.lengths != RowLengths::none;  // or the assertion would take a launch
        INFO(describe(spec));
        emulator::device = {};
        emulator::device.limits.multiprocessors = 32;
        TopKTrial trial(spec, memory);
        CHECK(expected.has_workspace == (trial.exec.workspace_size != 0));
        CHECK(check_right_answer(trial, memory) == expected.launches);
    }
}

TEST_CASE("the workspace is small where k is") {
    emulator::device.limits.multiprocessors = 132;
    for (const uint64_t length : {uint64_t{1} << 27, uint64_t{1} << 33})
        for (const uint64_t k : {1u, 100u, 4096u, 100'000u}) {
            const lanesort_top_k_args args = array_args(length, k);
            CAPTURE(k);
            const lanesort_exec exec = on_device();
            size_t size = 0;
            REQUIRE(lanesort_top_k_workspace_size(&args, &exec, &size) == LANESORT_OK);
            CHECK(size < length / 2);
        }
    emulator::device = {};
}

}  // namespace
