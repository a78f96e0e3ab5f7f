// Whole calls of unique and lexsort on the emulator: refusals, launches and the workspace's size.
#include "calls/fixture.h"
#include "emulator/emulator.h"
#include "support/queue.h"
#include "unique/lexsort_trial.h"
#include "unique/unique_trial.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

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

void *shifted(const void *pointer, uint64_t bytes) {
    return static_cast<char *>(const_cast<void *>(pointer)) + bytes;
}

// A C caller can store any number in an enum. A C++ one may only copy the bytes.
template <class Enum>
void set_number(Enum &field, int32_t number) {
    std::memcpy(&field, &number, sizeof field);
}

template <class Call>
struct Mistake {
    const char *named;  // what the message must hold
    void (*make)(Call &call);
    lanesort_status status = LANESORT_INVALID_ARGUMENT;
};

template <class Call, class Spec>
void expect_refusals(Spec spec, std::initializer_list<Mistake<Call>> mistakes) {
    tuning_force(nullptr);
    Memory memory(false);
    for (const Mistake<Call> &mistake : mistakes)
        for (const Path path : PATHS) {
            spec.path = path;
            Call call(spec, memory);
            mistake.make(call);
            const std::string name =
                "mistake " + std::to_string(&mistake - mistakes.begin()) + ", " + mistake.named;
            emulator::device = {};
            memory.upload();
            expect_status(call.call(), mistake.status, name);
            expect(std::strstr(lanesort_last_error(), mistake.named), name + ": " + lanesort_last_error());
            expect(emulator::device.launches == 0, name + ": a kernel ran");
            memory.download();
            expect_no_problem(memory.first_difference(), name);
        }
}

void unique_refusals() {
    using Call = UniqueTrial;
    expect_refusals<Call>(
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
    expect_refusals<Call>(unique_case(Path::cpu, 30, 3, {COUNT, KEYS}),
                          {
                              {"row_stride", [](Call &call) { call.args.row_stride = 2; }},
                              {"rows is",
                               [](Call &call) {
                                   call.args.length = call.args.row_stride = 0;
                                   call.args.rows = UINT64_MAX;
                               }},
                              {"layout", [](Call &call) { call.args.grouping = LANESORT_GROUPING_NUMBERED; }},
                          });
    expect_refusals<Call>(
        numbered_case(Path::cpu, 300, 129),
        {
            {"only integers", [](Call &call) { call.args.key_type = LANESORT_FLOAT64; }},
            {"only integers", [](Call &call) { call.args.key_type = LANESORT_BOOL; }},
            {"as int8", [](Call &call) { call.args.key_type = LANESORT_INT8; }},
            {"at most 2^31", [](Call &call) { call.args.capacity = (uint64_t{1} << 31) + 1; }},
        });
}

void lexsort_refusals() {
    using Call = LexsortTrial;
    expect_refusals<Call>(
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

void a_bad_number_is_named() {
    const int16_t keys[] = {1, -32768, 9};
    lanesort_unique_args args{};
    args.struct_size = sizeof args;
    args.key_type = LANESORT_INT16;
    args.length = 3;
    args.keys = keys;
    args.capacity = 40'000;
    args.grouping = LANESORT_GROUPING_NUMBERED;
    expect_status(lanesort_unique(&args, nullptr), LANESORT_INVALID_ARGUMENT, "a negative key");
    expect(std::strstr(lanesort_last_error(), "keys[1] is -32768,"), lanesort_last_error());
}

// Returns the launches of a call that gave the right answer.
template <class Call, class Spec>
uint64_t count_launches(const Spec &spec) {
    Memory memory(false);
    Call call(spec, memory);
    emulator::device = {};
    memory.upload();
    require_ok(call.call());
    const uint64_t launches = emulator::device.launches;
    memory.download();
    expect_no_problem(call.check(), describe(spec));
    return launches;
}

void small_calls_take_few_launches() {
    tuning_force(nullptr);
    const auto expect_at_most = [](uint64_t most, const UniqueCase &spec) {
        const uint64_t launches = count_launches<UniqueTrial>(spec);
        expect(launches <= most, describe(spec) + ": " + std::to_string(launches) + " launches");
    };
    expect_at_most(1, unique_case(Path::device, 1024, 1, {COUNT, KEYS, COUNTS, INVERSE}));
    expect_at_most(3, unique_case(Path::device, 8192, 1, {COUNT, KEYS, COUNTS, INVERSE}));
    expect_at_most(2, numbered_case(Path::device, 131'072, 256));
    expect_at_most(10, unique_case(Path::device, 40, 3000, {COUNT, KEYS, COUNTS, INVERSE}));
}

// With room for every element, the outputs are the sort's scratch. The query reads no array.
void outputs_spare_the_workspace() {
    tuning_force(nullptr);
    emulator::device = {};
    emulator::device.limits.multiprocessors = 132;
    const auto expect_bytes = [](uint64_t most, uint64_t columns,
                                 std::initializer_list<GroupOutput> outputs) {
        Memory memory(false);
        const UniqueCase spec = unique_case(Path::device, 1, columns, outputs);
        UniqueTrial call(spec, memory);
        const uint64_t rows = call.args.capacity = (columns > 1 ? call.args.rows : call.args.length) = 1
                                                                                                       << 26;
        size_t size = 0;
        require_ok(lanesort_unique_workspace_size(&call.args, &call.exec, &size));
        expect(size <= most * rows,
               describe(spec) + ": " + std::to_string(size / rows) + " bytes an element");
    };
    expect_bytes(9, 1, {COUNT, KEYS});
    expect_bytes(13, 1, {COUNT, KEYS, COUNTS, INVERSE});
    expect_bytes(2, 3, {COUNT, KEYS, COUNTS, INVERSE});
}

}  // namespace

int main(int count, char **words) {
    const std::vector<Test> tests = {
        {"unique_refusals", unique_refusals},
        {"lexsort_refusals", lexsort_refusals},
        {"a_bad_number_is_named", a_bad_number_is_named},
        {"small_calls_take_few_launches", small_calls_take_few_launches},
        {"outputs_spare_the_workspace", outputs_spare_the_workspace},
    };
    return run_tests(tests, count, words, 300);
}
