// Times lanesort_unique and lanesort_lexsort, and checks every result on the device.
#include <cstdio>

#include "device.h"
#include "launches.h"
#include "operation_main.h"
#include "unique_arrays.h"

namespace {

enum class Call {
    keys,      // unique for its keys alone
    inverse,   // with the inverse and the counts
    group_by,  // with every output
    numbered,  // the same, with as many groups as the keys' bound
    lexsort
};

struct Row {
    std::string keys;
    Call call;
    uint64_t rows;
    std::vector<ColumnRecipe> columns;  // for unique, those of a matrix
    double torch_time = 0;              // quoted: torch 2.11 on an H100, from Python

    std::string name() const;
};

constexpr lanesort_type INT32 = LANESORT_INT32, INT64 = LANESORT_INT64;
constexpr ColumnRecipe SIDES = {LANESORT_INT8, Keys::below, 3}, DAYS = {INT32, Keys::below, 2526},
                       PRICES = {LANESORT_FLOAT64, Keys::prices}, DISTINCT = {INT64, Keys::distinct};

constexpr ColumnRecipe below(uint64_t bound, lanesort_type type = INT64) {
    return {type, Keys::below, bound};
}
constexpr ColumnRecipe hashes(uint64_t count, lanesort_type type = INT64) {
    return {type, Keys::hashes, count};
}

std::vector<ColumnRecipe> times(size_t count, ColumnRecipe column) { return {count, column}; }

std::vector<Row> headline_rows() {
    return {
        {"int64 below 1000", Call::inverse, 1 << 26, {below(1000)}, 13470},
        {"int64 ids", Call::inverse, 23'000'000, {{INT64, Keys::ids, 1'000'000}}, 4670},
        {"int64 distinct", Call::inverse, 1 << 26, {DISTINCT}, 15720},
        {"3 int32 below 200", Call::inverse, 1 << 22, times(3, below(200, INT32)), 5240},
        {"sides, days, prices", Call::lexsort, 1 << 24, {SIDES, DAYS, PRICES}},
        {"int64 experts below 256", Call::numbered, 1 << 17, {below(256)}},
    };
}

std::vector<Row> range_rows() {
    std::vector<Row> rows;
    for (const uint64_t bound : std::vector<uint64_t>{1, 16, 4000, 50'000, 1'000'000, 4'000'000, 16'000'000})
        rows.push_back({"int64 below " + std::to_string(bound), Call::inverse, 1 << 26, {below(bound)}});
    rows.insert(rows.end(), {
                                {"int64 in runs of 64", Call::inverse, 1 << 26, {{INT64, Keys::runs, 64}}},
                                {"int64, 1000 hashes", Call::inverse, 1 << 26, {hashes(1000)}},
                                {"int32 distinct", Call::inverse, 1 << 26, {{INT32, Keys::distinct}}},
                                {"int8 below 100", Call::inverse, 1 << 26, {below(100, LANESORT_INT8)}},
                                {"int64 distinct", Call::keys, 1 << 26, {DISTINCT}},
                                {"int64 below 1000", Call::keys, 1 << 26, {below(1000)}},
                                {"int64 below 1000", Call::group_by, 1 << 24, {below(1000)}},
                                {"int64 experts below 8", Call::numbered, 1 << 24, {below(8)}},
                                {"int64 experts below 256", Call::numbered, 1 << 24, {below(256)}},
                                {"int64 experts below 1024", Call::numbered, 1 << 24, {below(1024)}},
                                {"int32 tiles below 8160", Call::numbered, 1 << 24, {below(8160, INT32)}},
                            });
    return rows;
}

std::vector<Row> length_rows() {
    std::vector<Row> rows;
    for (const uint64_t length : std::vector<uint64_t>{100, 1000, 2048, 4096, 1 << 14, 1 << 16, 1 << 18,
                                                       1 << 20, 1 << 21, 1 << 22, 1 << 23}) {
        rows.insert(rows.end(), {
                                    {"int64 below 1000", Call::inverse, length, {below(1000)}},
                                    {"int64 distinct", Call::inverse, length, {DISTINCT}},
                                    {"int32 distinct", Call::keys, length, {{INT32, Keys::distinct}}},
                                    {"int64 experts below 256", Call::numbered, length, {below(256)}},
                                    {"sides, days, prices", Call::lexsort, length, {SIDES, DAYS, PRICES}},
                                });
    }
    return rows;
}

std::vector<Row> many_column_rows() {
    return {
        {"prices, days, sides", Call::lexsort, 1 << 24, {PRICES, DAYS, SIDES}},
        {"2 int64 below 10^6", Call::lexsort, 1 << 24, times(2, below(1'000'000))},
        {"3 hashes, distinct", Call::lexsort, 1 << 24, {hashes(3), DISTINCT}},
        {"10^6 hashes, distinct", Call::lexsort, 1 << 24, {hashes(1'000'000), DISTINCT}},
        {"3 hashes, distinct", Call::lexsort, 1 << 14, {hashes(3), DISTINCT}},
        {"8 times 3 hashes", Call::lexsort, 1 << 20, times(8, hashes(3))},
        {"32 distinct", Call::lexsort, 1 << 20, times(32, DISTINCT)},
        {"3 int32, 100 hashes", Call::inverse, 1 << 22, times(3, hashes(100, INT32))},
        {"3 int32 below 10", Call::inverse, 1 << 22, times(3, below(10, INT32))},
        {"128 int8 below 2", Call::inverse, 1 << 20, times(128, below(2, LANESORT_INT8))},
        {"1024 int32 distinct", Call::inverse, 1 << 16, times(1024, {INT32, Keys::distinct})},
        {"100000 int32 distinct", Call::inverse, 10, times(100'000, {INT32, Keys::distinct})},
        {"100000 int32 in runs of 5", Call::inverse, 10, times(100'000, {INT32, Keys::runs, 5})},
    };
}

std::string Row::name() const {
    const char *const calls[] = {"keys", "inverse", "group_by", "numbered", "lexsort"};
    return calls[static_cast<int>(call)] + (", " + std::to_string(rows)) + " of " + keys;
}

class Bench {
public:
    bool failed = false;

    static void print_heading() {
        std::printf(
            "Microseconds from an idle GPU, workspace bytes a row, and torch's quoted time over ours.\n");
        std::printf("%-50s %9s %9s %6s\n", "", "time", "workspace", "torch");
    }

    void run(const Row &row, const std::vector<Setting> &settings, bool with_phases) {
        make_columns(row);
        make_arguments(row);
        const bool sorts = row.call == Call::lexsort;
        for (const Setting &setting : settings) {
            tuning_force(&setting.row);
            lanesort_exec exec = LANESORT_EXEC(.memory = LANESORT_MEMORY_DEVICE, .stream = bench_stream());
            check_status(sorts ? lanesort_lexsort_workspace_size(&lexsort_, &exec, &exec.workspace_size)
                               : lanesort_unique_workspace_size(&unique_, &exec, &exec.workspace_size));
            exec.workspace = workspace_.reserve(exec.workspace_size);
            const auto call = [&] {
                check_status(sorts ? lanesort_lexsort(&lexsort_, &exec) : lanesort_unique(&unique_, &exec));
            };
            check_cuda(cudaMemsetAsync(outputs_.reserve(0), 0xff, outputs_size_, bench_stream()),
                       "spoil the outputs");
            call();
            const std::string fault = check(row);
            failed |= !fault.empty();

            const double time = time_work([] {}, call, RUNS);
            std::printf("%-50s %9.1f %9.1f", row.name().c_str(), time,
                        static_cast<double>(exec.workspace_size) / static_cast<double>(row.rows));
            row.torch_time > 0 ? std::printf(" %6.1f", row.torch_time / time) : std::printf(" %6s", "-");
            std::printf("  %s%s%s", setting.name.c_str(), fault.empty() ? "" : " WRONG: ", fault.c_str());
            for (const Phase &phase : with_phases ? time_phases([] {}, call) : std::vector<Phase>())
                std::printf(" | %s %.1f", phase.cleared_size ? "fill" : kernel_name(phase.launch.kernel),
                            phase.time);
            std::printf("\n");
        }
    }

private:
    static constexpr int RUNS = 7;

    void make_columns(const Row &row) {
        const bool apart = row.call == Call::lexsort;
        char *next =
            static_cast<char *>(keys_.reserve(row.columns.size() * (row.rows + 64) * sizeof(uint64_t)));
        std::vector<DeviceColumn> columns;
        given_.clear();
        for (const ColumnRecipe &recipe : row.columns) {
            const auto width = static_cast<uint32_t>(lanesort_type_size(recipe.type));
            columns.push_back({next, width, apart ? 1 : row.columns.size()});
            given_.push_back(LANESORT_COLUMN(.key_type = recipe.type, .keys = next));
            generate_column(columns.back(), recipe, row.rows, columns.size());
            next += apart ? (row.rows * width + 255) / 256 * 256 : width;
        }
        const size_t size = columns.size() * sizeof(DeviceColumn);
        check_cuda(
            cudaMemcpyAsync(columns_.reserve(size), columns.data(), size, cudaMemcpyDefault, bench_stream()),
            "list the columns");
        finish_stream("make the keys");
    }

    void make_arguments(const Row &row) {
        const uint64_t columns = row.columns.size();
        const uint64_t capacity = row.call == Call::numbered ? row.columns[0].count : row.rows;
        const uint64_t share = (std::max(capacity, row.rows) / 32 + 1) * 32;
        outputs_size_ = (6 + columns) * share * sizeof(uint64_t);
        auto *const outputs = static_cast<uint64_t *>(outputs_.reserve(outputs_size_));
        const auto output = [&](uint64_t number, bool wanted) {
            return wanted ? outputs + number * share : nullptr;
        };
        const bool all = row.call == Call::group_by || row.call == Call::numbered;
        lexsort_ = LANESORT_LEXSORT_ARGS(.length = row.rows, .columns = given_.data(),
                                         .column_count = columns, .indices_out = outputs);
        unique_ =
            LANESORT_UNIQUE_ARGS(.key_type = row.columns[0].type, .length = columns > 1 ? columns : row.rows,
                                 .keys = given_[0].keys, .count_out = output(1, true), .capacity = capacity,
                                 .keys_out = output(6, true), .counts_out = output(2, row.call != Call::keys),
                                 .first_indices_out = output(3, all), .offsets_out = output(4, all),
                                 .inverse_out = output(5, row.call != Call::keys),
                                 .indices_out = output(0, all),
                                 .grouping = row.call == Call::numbered ? LANESORT_GROUPING_NUMBERED
                                                                        : LANESORT_GROUPING_DISTINCT,
                                 .unpadded = true,
                                 .layout = columns > 1 ? LANESORT_LAYOUT_ROWS : LANESORT_LAYOUT_ARRAY,
                                 .rows = columns > 1 ? row.rows : 0);
    }

    std::string check(const Row &row) {
        std::string fault = row.call == Call::lexsort ? "" : find_group_fault(unique_);
        if (!fault.empty() || (row.call != Call::lexsort && !unique_.indices_out)) return fault;
        return find_order_fault(static_cast<const DeviceColumn *>(columns_.reserve(0)), row.columns.size(),
                                lexsort_.indices_out, row.rows);
    }

    Buffer keys_, columns_, outputs_, workspace_;
    size_t outputs_size_ = 0;
    std::vector<lanesort_column> given_;
    lanesort_unique_args unique_{};
    lanesort_lexsort_args lexsort_{};
};

}  // namespace

int main(int count, char **words) {
    const Suites<Row> suites = {{"headline", headline_rows()},
                                {"ranges", range_rows()},
                                {"lengths", length_rows()},
                                {"rows", many_column_rows()}};
    return operation_main<Bench>(count, words, suites);
}
