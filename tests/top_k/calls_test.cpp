// Refusals, launches and workspace of lanesort_top_k, on the emulator.
#include "calls/fixture.h"
#include "emulator/emulator.h"
#include "top_k/trial.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

namespace {

struct Call : lanesort_top_k_args {
    lanesort_exec exec;
};

struct Mistake {
    const char *argument;  // which the message must name
    void (*make)(Call &call);
};

TopKCase rows_case(Path path, uint64_t rows, uint64_t length, uint64_t k) {
    TopKCase spec = {plain_case(path, length), k};
    spec.payloads.clear();
    spec.layout = LANESORT_LAYOUT_ROWS;
    spec.rows = rows;
    return spec;
}

char *bytes_of(const void *pointer) { return static_cast<char *>(const_cast<void *>(pointer)); }

const Mistake MISTAKES[] = {
    {"struct_size", [](Call &call) { call.struct_size = 0; }},
    {"key_type", [](Call &call) { call.key_type = LANESORT_DEFAULT_TYPE; }},
    {"index_type", [](Call &call) { call.index_type = LANESORT_UINT32; }},
    {"length_type", [](Call &call) { call.length_type = LANESORT_INT16; }},
    {"k is", [](Call &call) { call.k = call.length + 1; }},
    {"layout", [](Call &call) { call.layout = LANESORT_LAYOUT_SEGMENTS; }},
    {"rows", [](Call &call) { call.layout = LANESORT_LAYOUT_ARRAY; }},
    {"inner", [](Call &call) { call.inner = 1; }},
    {"row_stride", [](Call &call) { call.row_stride = call.length - 1; }},
    {"out_row_stride", [](Call &call) { call.out_row_stride = call.k - 1; }},
    {"2^56", [](Call &call) { call.rows = UINT64_MAX / 2; }},
    {"index_type",
     [](Call &call) {
         call.index_type = LANESORT_INT32;
         call.row_stride = call.length = (uint64_t{1} << 31) + 1;
     }},
    {"keys", [](Call &call) { call.keys = nullptr; }},
    {"keys", [](Call &call) { call.keys = bytes_of(call.keys) + 1; }},
    {"keys_out", [](Call &call) { call.keys_out = bytes_of(call.keys_out) + 2; }},
    {"indices_out", [](Call &call) { call.indices_out = bytes_of(call.indices_out) + 4; }},
    {"lengths", [](Call &call) { call.lengths = bytes_of(call.lengths) + 4; }},
    {"status_out",
     [](Call &call) { call.status_out = reinterpret_cast<uint32_t *>(bytes_of(call.status_out) + 1); }},
    {"keys_out overlaps keys", [](Call &call) { call.keys_out = bytes_of(call.keys); }},
    {"indices_out overlaps keys_out", [](Call &call) { call.indices_out = bytes_of(call.keys_out) + 8; }},
    {"overlaps lengths", [](Call &call) { call.lengths = bytes_of(call.indices_out) + 8; }},
    {"status_out overlaps keys",
     [](Call &call) { call.status_out = reinterpret_cast<uint32_t *>(bytes_of(call.keys)); }},
    {"workspace overlaps", [](Call &call) { call.exec.workspace = bytes_of(call.keys); }},
    {"workspace_size", [](Call &call) { call.exec.workspace_size--; }},
};

void refusals() {
    Memory memory(false);
    for (const Mistake &mistake : MISTAKES)
        for (const Path path : PATHS) {
            TopKCase spec = rows_case(path, 2, 40'000, 100);
            spec.lengths = RowLengths::valid;
            spec.with_status = true;
            const TopKTrial trial(spec, memory);
            Call call = {trial.args, trial.exec};
            mistake.make(call);
            emulator::device.launches = 0;
            memory.upload();
            const bool lacks_room = call.exec.workspace_size < trial.exec.workspace_size;
            expect_status(lanesort_top_k(&call, &call.exec),
                          lacks_room ? LANESORT_WORKSPACE_TOO_SMALL : LANESORT_INVALID_ARGUMENT,
                          mistake.argument);
            expect(std::strstr(lanesort_last_error(), mistake.argument), lanesort_last_error());
            expect(emulator::device.launches == 0, "a kernel ran");
            memory.download();
            expect_no_problem(memory.first_difference(), mistake.argument);
        }
}

// Only the sort can work in chunks.
void memory_limit() {
    Memory memory(false);
    for (const Path path : PATHS) {
        const TopKCase spec = rows_case(path, 2, 40'000, 100);
        TopKTrial trial(spec, memory);
        memory.upload();
        trial.exec.gpu_memory_limit = trial.exec.workspace_size - 1;
        expect_status(trial.call(), path == Path::cpu ? LANESORT_OK : LANESORT_OUT_OF_MEMORY, describe(spec));
        trial.exec.gpu_memory_limit++;
        expect_status(trial.call(), LANESORT_OK, describe(spec));
    }
}

// With stand-ins for the arrays.
lanesort_top_k_args array_args(uint64_t length, uint64_t k) {
    static int64_t stand_in;
    lanesort_top_k_args args{};
    args.struct_size = sizeof args;
    args.key_type = LANESORT_FLOAT32;
    args.length = length;
    args.k = k;
    args.keys = args.keys_out = args.indices_out = &stand_in;
    return args;
}

void null_structs() {
    const lanesort_top_k_args args = array_args(0, 0);
    expect_status(lanesort_top_k(nullptr, nullptr), LANESORT_INVALID_ARGUMENT, "no arguments");
    expect_status(lanesort_top_k_workspace_size(&args, nullptr, nullptr), LANESORT_INVALID_ARGUMENT,
                  "no size");
    expect_status(lanesort_top_k(&args, nullptr), LANESORT_OK, "no keys");
}

// Each method's launches.
void launches() {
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
        TopKTrial trial(spec, memory);
        expect((expected.launches == 1) == (trial.exec.workspace_size == 0), "one launch needs no workspace");
        emulator::device = {};
        memory.upload();
        expect_status(trial.call(), LANESORT_OK, describe(spec));
        expect(emulator::device.launches == expected.launches, describe(spec));
        memory.download();
        expect_no_problem(trial.check(), describe(spec));
    }
}

void workspace_is_small_where_k_is() {
    emulator::device.limits.multiprocessors = 132;
    for (const uint64_t length : {uint64_t{1} << 27, uint64_t{1} << 33})
        for (const uint64_t k : {1u, 100u, 4096u, 100'000u}) {
            const lanesort_top_k_args args = array_args(length, k);
            Random random(k);
            const lanesort_exec exec = make_exec({0, Path::device}, random);
            size_t size = 0;
            expect_status(lanesort_top_k_workspace_size(&args, &exec, &size), LANESORT_OK, "the query");
            expect(size < length / 2, std::to_string(size) + " bytes for k " + std::to_string(k));
        }
    emulator::device = {};
}

}  // namespace

int main(int count, char **words) {
    return run_tests({{"refusals", refusals},
                      {"memory_limit", memory_limit},
                      {"null_structs", null_structs},
                      {"launches", launches},
                      {"workspace_is_small_where_k_is", workspace_is_small_where_k_is}},
                     count, words, 120);
}
