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
    TopKCase spec = rows_case(Path::cpu, 2, 40'000, 100);
    spec.lengths = RowLengths::valid;
    spec.with_status = true;
    check_refusals<Call>(
        spec,
        {
            {"struct_size", [](Call &call) { call.args.struct_size = 0; }},
            {"key_type", [](Call &call) { call.args.key_type = LANESORT_DEFAULT_TYPE; }},
            {"index_type", [](Call &call) { call.args.index_type = LANESORT_UINT32; }},
            {"length_type", [](Call &call) { call.args.length_type = LANESORT_INT16; }},
            {"k is", [](Call &call) { call.args.k = call.args.length + 1; }},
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

// Only the sort can work in chunks.
TEST_CASE("memory limit") {
    Memory memory(false);
    for (const Path path : PATHS) {
        const TopKCase spec = rows_case(path, 2, 40'000, 100);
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
        uint64_t rows, length, k, launches;
        RowLengths lengths = RowLengths::none;
    };
    Memory memory(false);
    for (const Expected &expected : {Expected{100, 256, 8, 1},
                                     {6, 40'000, 50, 1},
                                     {1, 100, 70, 1},
                                     {1, 131'072, 2048, 1},
                                     {1, 300'000, 2048, 2},
                                     {1, 131'072, 5000, 6, RowLengths::valid},
                                     {3, 900, 800, 2}}) {
        TopKCase spec = rows_case(Path::device, expected.rows, expected.length, expected.k);
        spec.lengths = expected.lengths;
        spec.with_status = expected.lengths != RowLengths::none;  // or the assertion would take a launch
        INFO(describe(spec));
        TopKTrial trial(spec, memory);
        CHECK((expected.launches == 1) == (trial.exec.workspace_size == 0));
        emulator::device = {};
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
