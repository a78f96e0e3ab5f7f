// A call that is refused names the argument at fault and changes nothing.
#include "calls/fixture.h"

namespace {

// A valid call, for a test to spoil.
struct Call : lanesort_sort_args {
    explicit Call(const Trial &trial)
        : lanesort_sort_args(trial.args), exec(trial.exec), payload{payloads[0], payloads[1]} {
        payloads = payload;
    }
    lanesort_status call() const { return lanesort_sort(this, &exec); }

    lanesort_exec exec;
    lanesort_payload payload[2];
};

struct SortMistake {
    const char *words;  // which the message must hold
    void (*make)(Call &call);
    lanesort_layout layout = LANESORT_LAYOUT_ARRAY;
    lanesort_status status = LANESORT_INVALID_ARGUMENT;
};

constexpr lanesort_layout ARRAY = LANESORT_LAYOUT_ARRAY, ROWS = LANESORT_LAYOUT_ROWS,
                          AXIS = LANESORT_LAYOUT_AXIS, SEGMENTS = LANESORT_LAYOUT_SEGMENTS;

Case case_for(Path path, lanesort_layout layout) {
    Case spec = plain_case(path, 5000);
    spec.layout = layout;
    if (layout == ROWS || layout == AXIS) spec.rows = 2;
    if (layout == ROWS) spec.in_gap = spec.out_gap = 8;
    if (layout == SEGMENTS) {
        spec.segments.lengths = Lengths::equal;
        spec.segments.count = 2;
        spec.segments.with_status = true;
    }
    return spec;
}

void check_refusals(std::initializer_list<SortMistake> mistakes) {
    tuning_force(&TUNING_TINY);  // so that these lengths need a workspace
    Memory memory(false);
    for (const SortMistake &mistake : mistakes)
        for (const Path path : PATHS) {
            const Case spec = case_for(path, mistake.layout);
            INFO("mistake ", &mistake - mistakes.begin(), ", ", describe(spec));
            const Trial trial(spec, memory);
            Call call(trial);
            mistake.make(call);
            check_refused(call, memory, mistake.status, mistake.words);
        }
}

TEST_CASE("unknown values") {
    check_refusals({
        {"key_type", [](Call &call) { call.key_type = LANESORT_DEFAULT_TYPE; }},
        {"key_type", [](Call &call) { set_number(call.key_type, 14); }},
        {"key_type", [](Call &call) { set_number(call.key_type, -1); }},
        {"index_type", [](Call &call) { call.index_type = LANESORT_UINT32; }},
        {"offset_type", [](Call &call) { call.offset_type = LANESORT_INT16; }, SEGMENTS},
        {"layout", [](Call &call) { set_number(call.layout, 4); }},
        {"algorithm", [](Call &call) { set_number(call.algorithm, 3); }},
        {"backend", [](Call &call) { set_number(call.exec.backend, 3); }},
        {"memory", [](Call &call) { set_number(call.exec.memory, 2); }},
    });
}

TEST_CASE("devices") {
    check_refusals({
        {"gpu", [](Call &call) { call.exec.gpu = -1; }},
        {"gpu",
         [](Call &call) {
             call.exec.backend = LANESORT_BACKEND_CUDA;
             call.exec.gpu = 1;
         },
         ARRAY, LANESORT_NO_GPU},
        {"backend",
         [](Call &call) {
             call.exec.backend = LANESORT_BACKEND_CPU;
             call.exec.memory = LANESORT_MEMORY_DEVICE;
         }},
    });
}

TEST_CASE("pointers") {
    check_refusals({
        {"keys is", [](Call &call) { call.keys = nullptr; }},
        {"keys is", [](Call &call) { call.keys = shifted(call.keys, 2); }},
        {"keys_out", [](Call &call) { call.keys_out = shifted(call.keys_out, 1); }},
        {"indices_out", [](Call &call) { call.indices_out = shifted(call.indices_out, 4); }},
        {"payloads", [](Call &call) { call.payloads = nullptr; }},
        {"payloads[1].in", [](Call &call) { call.payload[1].in = nullptr; }},
        {"offsets", [](Call &call) { call.offsets = nullptr; }, SEGMENTS},
        {"offsets", [](Call &call) { call.offsets = shifted(call.offsets, 4); }, SEGMENTS},
        {"status_out",
         [](Call &call) { call.status_out = static_cast<uint32_t *>(shifted(call.status_out, 2)); },
         SEGMENTS},
    });
}

TEST_CASE("counts") {
    check_refusals({
        {"length", [](Call &call) { call.length = UINT64_MAX / 2; }},
        {"rows", [](Call &call) { call.rows = UINT64_MAX / call.length + 1; }, ROWS},
        {"inner", [](Call &call) { call.inner = uint64_t{1} << 63; }, AXIS},
        {"row_stride", [](Call &call) { call.row_stride = call.length - 1; }, ROWS},
        {"out_row_stride", [](Call &call) { call.out_row_stride = call.length - 1; }, ROWS},
        {"row_stride", [](Call &call) { call.row_stride = uint64_t{1} << 62; }, ROWS},
        {"segments", [](Call &call) { call.segments = UINT64_MAX; }, SEGMENTS},
        {"payloads[1].element_size", [](Call &call) { call.payload[1].element_size = 0; }},
        {"payloads[0].element_size", [](Call &call) { call.payload[0].element_size = SIZE_MAX / 2; }},
        {"index_type",
         [](Call &call) {
             call.index_type = LANESORT_INT32;
             call.length = (uint64_t{1} << 31) + 1;
         }},
    });
}

TEST_CASE("fields of other layouts") {
    check_refusals({
        {"rows", [](Call &call) { call.rows = 1; }},
        {"rows", [](Call &call) { call.rows = 1; }, SEGMENTS},
        {"inner", [](Call &call) { call.inner = 1; }, ROWS},
        {"row_stride", [](Call &call) { call.row_stride = call.length; }, AXIS},
        {"out_row_stride", [](Call &call) { call.out_row_stride = call.length; }},
        {"segments", [](Call &call) { call.segments = 1; }},
        {"offsets", [](Call &call) { call.offsets = &call.length; }, ROWS},
        {"offset_type", [](Call &call) { call.offset_type = LANESORT_INT64; }},
    });
}

TEST_CASE("bitonic rules") {
    check_refusals({
        {"algorithm", [](Call &call) { call.algorithm = LANESORT_ALGORITHM_BITONIC; }, SEGMENTS},
        {"unstable",
         [](Call &call) {
             call.algorithm = LANESORT_ALGORITHM_BITONIC;
             call.indices_out = nullptr;
             call.payload_count = 0;
         }},
        {"unstable",
         [](Call &call) {
             call.algorithm = LANESORT_ALGORITHM_BITONIC;
             call.indices_out = nullptr;
             call.key_type = LANESORT_INT32;
         }},
    });
}

TEST_CASE("overlaps") {
    check_refusals({
        {"keys_out", [](Call &call) { call.keys_out = shifted(call.keys, 4); }},
        {"keys_out", [](Call &call) { call.keys_out = shifted(call.keys, 4 * (call.length - 1)); }},
        {"keys_out", [](Call &call) { call.keys = shifted(call.keys_out, 4 * (call.length - 1)); }},
        {"keys_out", [](Call &call) { call.keys_out = shifted(call.payload[0].in, 0); }},
        {"keys_out", [](Call &call) { call.keys_out = shifted(call.keys, 4 * call.row_stride); }, ROWS},
        {"indices_out", [](Call &call) { call.keys = call.indices_out; }},
        {"indices_out", [](Call &call) { call.keys_out = call.indices_out; }},
        {"payloads[0].out", [](Call &call) { call.payload[0].out = shifted(call.payload[0].in, 1); }},
        {"payloads[0].out", [](Call &call) { call.payload[0].out = call.payload[1].out; }},
        {"payloads[0].out", [](Call &call) { call.payload[0].out = shifted(call.keys, 0); }},
        {"offsets", [](Call &call) { call.offsets = call.indices_out; }, SEGMENTS},
        {"status_out", [](Call &call) { call.status_out = static_cast<uint32_t *>(call.keys_out); },
         SEGMENTS},
        {"workspace", [](Call &call) { call.keys = shifted(call.exec.workspace, 0); }},
        {"out_row_stride",
         [](Call &call) {
             call.keys_out = shifted(call.keys, 0);
             call.out_row_stride = call.length;
         },
         ROWS},
    });
}

TEST_CASE("small workspace") {
    check_refusals({
        {"workspace_size", [](Call &call) { call.exec.workspace_size--; }, ARRAY,
         LANESORT_WORKSPACE_TOO_SMALL},
        {"workspace_size", [](Call &call) { call.exec.workspace_size--; }, SEGMENTS,
         LANESORT_WORKSPACE_TOO_SMALL},
        {"workspace_size", [](Call &call) { call.exec.workspace_size = 0; }, ROWS,
         LANESORT_WORKSPACE_TOO_SMALL},
    });
}

TEST_CASE("wrong struct sizes") {
    check_refusals({
        {"struct_size", [](Call &call) { call.struct_size = 0; }},
        {"struct_size", [](Call &call) { call.struct_size -= 8; }},
        {"struct_size", [](Call &call) { call.struct_size = SIZE_MAX; }},
        {"exec", [](Call &call) { call.exec.struct_size = 0; }},
        {"exec", [](Call &call) { call.exec.struct_size = offsetof(lanesort_exec, gpu_memory_limit); }},
        {"payloads", [](Call &call) { call.payload[0].struct_size = 0; }},
        {"payloads[1]", [](Call &call) { call.payload[1].struct_size += 8; }},
    });
}

// The struct as a later release might declare it.
template <class Struct>
struct Later : Struct {
    explicit Later(const Struct &today) : Struct(today) { this->struct_size = sizeof *this; }
    uint64_t new_field = 0;
};

// A program built against a later header works until it uses a new field.
TEST_CASE("later structs") {
    Memory memory(false);
    const Case spec = plain_case(Path::cpu, 100);
    Trial trial(spec, memory);
    Later<lanesort_payload> payloads[] = {Later(trial.args.payloads[0]), Later(trial.args.payloads[1])};
    Later args(trial.args);
    Later exec(trial.exec);
    args.payloads = payloads;
    memory.upload();
    for (uint64_t *field : {&args.new_field, &exec.new_field, &payloads[1].new_field}) {
        *field = 1;
        REQUIRE(lanesort_sort(&args, &exec) == LANESORT_INVALID_ARGUMENT);
        *field = 0;
    }
    REQUIRE(lanesort_sort(&args, &exec) == LANESORT_OK);
    memory.download();
    CHECK(trial.check() == "");
}

TEST_CASE("null structs") {
    Memory memory(false);
    const Case spec = plain_case(Path::cpu, 100);
    Trial trial(spec, memory);
    size_t size = 0;
    REQUIRE(lanesort_sort(nullptr, nullptr) == LANESORT_INVALID_ARGUMENT);
    REQUIRE(lanesort_sort_workspace_size(nullptr, nullptr, &size) == LANESORT_INVALID_ARGUMENT);
    REQUIRE(lanesort_sort_workspace_size(&trial.args, nullptr, nullptr) == LANESORT_INVALID_ARGUMENT);
    memory.upload();
    REQUIRE(lanesort_sort(&trial.args, nullptr) == LANESORT_OK);
    memory.download();
    CHECK(trial.check() == "");
}

// Columns of one table share a range of addresses, but no byte.
TEST_CASE("interleaved rows are no overlap") {
    int32_t table[2][6] = {{3, 1, 2}, {6, 5, 4}};
    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = 3, .keys = &table[0][0],
                           .keys_out = &table[0][3], .layout = ROWS, .rows = 2, .row_stride = 6,
                           .out_row_stride = 6);
    REQUIRE(lanesort_sort(&args, nullptr) == LANESORT_OK);
    const int32_t expected[2][6] = {{3, 1, 2, 1, 2, 3}, {6, 5, 4, 4, 5, 6}};
    CHECK(std::memcmp(table, expected, sizeof table) == 0);
}

}  // namespace
