// Whole calls of unique and lexsort on the emulator: refusals, launches and the workspace's size.
#include "calls/fixture.h"
#include "unique/lexsort_trial.h"
#include "unique/unique_trial.h"

namespace {

ColumnRecipe uniform(lanesort_type type) { return {{&key_type(type)}, &pattern_named("uniform")}; }

UniqueCase unique_case(Path path, uint64_t rows, uint64_t columns,
                       std::initializer_list<GroupOutput> outputs) {
    UniqueCase spec;
    spec.path = path;
    spec.table.rows = rows;
    spec.table.columns = columns;
    spec.table.recipes = {uniform(LANESORT_INT64)};
    if (columns != 1) spec.layout = LANESORT_LAYOUT_ROWS;
    for (const GroupOutput output : outputs) spec.asks[output] = true;
    return spec;
}

UniqueCase numbered_case(Path path, uint64_t rows, uint64_t numbers) {
    UniqueCase spec =
        unique_case(path, rows, 1, {COUNT, KEYS, COUNTS, FIRST_INDICES, OFFSETS, INVERSE, INDICES, STATUS});
    spec.grouping = LANESORT_GROUPING_NUMBERED;
    spec.numbers = numbers;
    return spec;
}

LexsortCase lexsort_case(Path path, uint64_t rows, uint64_t columns) {
    LexsortCase spec;
    spec.path = path;
    spec.table = unique_case(path, rows, columns, {}).table;
    return spec;
}

TEST_CASE("unique refusals") {
    using Call = UniqueTrial;
    check_refusals<Call>(
        unique_case(Path::cpu, 3000, 1, {COUNT, KEYS, COUNTS, FIRST_INDICES, OFFSETS, INVERSE, INDICES}),
        {
            {"struct_size", [](Call &call) { call.args.struct_size = 0; }},
            {"key_type", [](Call &call) { call.args.key_type = LANESORT_DEFAULT_TYPE; }},
            {"index_type", [](Call &call) { call.args.index_type = LANESORT_UINT32; }},
            {"grouping", [](Call &call) { set_number(call.args.grouping, 3); }},
            {"layout", [](Call &call) { call.args.layout = LANESORT_LAYOUT_AXIS; }},
            {"rows", [](Call &call) { call.args.rows = 2; }},
            {"row_stride", [](Call &call) { call.args.row_stride = 3000; }},
            {"status_out",
             [](Call &call) { call.args.status_out = static_cast<uint32_t *>(call.args.keys_out); }},
            {"keys is NULL", [](Call &call) { call.args.keys = nullptr; }},
            {"keys is", [](Call &call) { call.args.keys = shifted(call.args.keys, 4); }},
            {"counts_out is", [](Call &call) { call.args.counts_out = shifted(call.args.counts_out, 4); }},
            {"keys_out would be", [](Call &call) { call.args.capacity = UINT64_MAX; }},
            {"offsets_out would be",
             [](Call &call) {
                 call.args.capacity = UINT64_MAX;
                 call.args.keys_out = call.args.counts_out = call.args.first_indices_out = nullptr;
             }},
            {"index_type is int32",
             [](Call &call) {
                 call.args.index_type = LANESORT_INT32;
                 call.args.length = uint64_t{1} << 31;
             }},
            {"keys_out overlaps keys", [](Call &call) { call.args.keys_out = shifted(call.args.keys, 0); }},
            {"indices_out overlaps inverse_out",
             [](Call &call) { call.args.indices_out = call.args.inverse_out; }},
            {"offsets_out overlaps count_out",
             [](Call &call) { call.args.count_out = static_cast<uint64_t *>(call.args.offsets_out) + 3000; }},
            {"workspace overlaps", [](Call &call) { call.exec.workspace = call.args.inverse_out; }},
            {"workspace", [](Call &call) { call.exec.workspace_size--; }, LANESORT_WORKSPACE_TOO_SMALL},
        });
    check_refusals<Call>(unique_case(Path::cpu, 30, 3, {COUNT, KEYS}),
                         {
                             {"row_stride", [](Call &call) { call.args.row_stride = 2; }},
                             {"rows is",
                              [](Call &call) {
                                  call.args.length = call.args.row_stride = 0;
                                  call.args.rows = UINT64_MAX;
                              }},
                             {"layout", [](Call &call) { call.args.grouping = LANESORT_GROUPING_NUMBERED; }},
                         });
    check_refusals<Call>(
        numbered_case(Path::cpu, 300, 129),
        {
            {"only integers", [](Call &call) { call.args.key_type = LANESORT_FLOAT64; }},
            {"only integers", [](Call &call) { call.args.key_type = LANESORT_BOOL; }},
            {"as int8", [](Call &call) { call.args.key_type = LANESORT_INT8; }},
            {"at most 2^31", [](Call &call) { call.args.capacity = (uint64_t{1} << 31) + 1; }},
        });
}

TEST_CASE("lexsort refusals") {
    using Call = LexsortTrial;
    check_refusals<Call>(
        lexsort_case(Path::cpu, 300, 3),
        {
            {"struct_size", [](Call &call) { call.args.struct_size = 0; }},
            {"columns is NULL", [](Call &call) { call.args.columns = nullptr; }},
            {"column_count", [](Call &call) { call.args.column_count = SIZE_MAX; }},
            {"struct_size", [](Call &call) { call.columns[0].struct_size = 0; }},
            {"columns[2].struct_size", [](Call &call) { call.columns[2].struct_size += 8; }},
            {"columns[1].key_type", [](Call &call) { set_number(call.columns[1].key_type, 14); }},
            {"columns[1].keys is NULL", [](Call &call) { call.columns[1].keys = nullptr; }},
            {"columns[2].keys is",
             [](Call &call) { call.columns[2].keys = shifted(call.columns[2].keys, 1); }},
            {"columns[0].keys would be", [](Call &call) { call.columns[0].stride = UINT64_MAX; }},
            {"index_type", [](Call &call) { call.args.index_type = LANESORT_INT16; }},
            {"index_type is int32",
             [](Call &call) {
                 call.args.index_type = LANESORT_INT32;
                 call.args.length = (uint64_t{1} << 31) + 1;
             }},
            {"overlaps columns[2].keys",
             [](Call &call) { call.args.indices_out = shifted(call.columns[2].keys, 8); }},
            {"workspace", [](Call &call) { call.exec.workspace_size--; }, LANESORT_WORKSPACE_TOO_SMALL},
        });
}

TEST_CASE("a bad number is named") {
    const int16_t keys[] = {1, -32768, 9};
    const lanesort_unique_args args =
        LANESORT_UNIQUE_ARGS(.key_type = LANESORT_INT16, .length = 3, .keys = keys, .capacity = 40'000,
                             .grouping = LANESORT_GROUPING_NUMBERED);
    REQUIRE(lanesort_unique(&args, nullptr) == LANESORT_INVALID_ARGUMENT);
    CHECK_LAST_ERROR("keys[1] is -32768,");
}

TEST_CASE("small calls take few launches") {
    const auto check_at_most = [](uint64_t most, const UniqueCase &spec) {
        INFO(describe(spec));
        Memory memory(false);
        UniqueTrial trial(spec, memory);
        CHECK(check_right_answer(trial, memory) <= most);
    };
    check_at_most(1, unique_case(Path::device, 1024, 1, {COUNT, KEYS, COUNTS, INVERSE}));
    check_at_most(3, unique_case(Path::device, 8192, 1, {COUNT, KEYS, COUNTS, INVERSE}));
    check_at_most(2, numbered_case(Path::device, 131'072, 256));
    check_at_most(10, unique_case(Path::device, 40, 3000, {COUNT, KEYS, COUNTS, INVERSE}));
}

// The barriers that the last launch passes grow with its steps and with their rows, so they measure its work.
uint64_t work_on_long_ties(const LexsortCase &spec) {
    INFO(describe(spec));
    Memory memory(false);
    LexsortTrial trial(spec, memory);
    emulator::device = {};
    check_right_answer(trial, memory);
    return emulator::device.barriers[KERNEL_sort_long_ties];
}

TEST_CASE("long ties take few steps") {
    tuning_force(&TUNING_TINY);
    const auto work = [](uint64_t columns, uint64_t originals, uint64_t padding) {
        LexsortCase spec = lexsort_case(Path::device, 3000, columns);
        spec.table.originals = originals;
        spec.table.padding = padding;
        return work_on_long_ties(spec);
    };
    const uint64_t padded = work(40, 0, 40);
    // Every column parts a few rows from the rest, but ten times the columns are not ten times the steps.
    CHECK(work(400, 0, 400) < 3 * padded);
    // Copies are read, and not sorted.
    const uint64_t copies = work(40, 3, 0);
    CHECK(copies > 0);
    CHECK(copies < padded / 10);
    tuning_force(nullptr);
}

// With room for every element, the outputs are the sort's scratch. The query reads no array.
TEST_CASE("outputs spare the workspace") {
    emulator::device = {};
    emulator::device.limits.multiprocessors = 132;
    const auto check_bytes = [](uint64_t most, uint64_t columns, std::initializer_list<GroupOutput> outputs) {
        Memory memory(false);
        const UniqueCase spec = unique_case(Path::device, 1, columns, outputs);
        INFO(describe(spec));
        UniqueTrial call(spec, memory);
        const uint64_t rows = 1 << 26;
        call.args.capacity = (columns > 1 ? call.args.rows : call.args.length) = rows;
        size_t size = 0;
        REQUIRE(lanesort_unique_workspace_size(&call.args, &call.exec, &size) == LANESORT_OK);
        CHECK(size <= most * rows);
    };
    check_bytes(9, 1, {COUNT, KEYS});
    check_bytes(13, 1, {COUNT, KEYS, COUNTS, INVERSE});
    check_bytes(2, 3, {COUNT, KEYS, COUNTS, INVERSE});
}

}  // namespace
