// Times lanesort_top_k, with keys and int64 indices, after checking it against the front of lanesort_sort.
#include <cstdio>
#include <sstream>

#include "arrays.h"
#include "device.h"
#include "launches.h"
#include "operation_main.h"
#include "peers/cub_top_k.h"

namespace {

struct Row {
    uint64_t rows, length, k;
    Distribution distribution = Distribution::NORMAL;
    lanesort_type type = LANESORT_FLOAT32;
    uint64_t inner = 1;

    std::string name() const;
};

const std::vector<Row> HEADLINE = {
    {1, 1 << 27, 100}, {256, 128256, 50, Distribution::LOGITS}, {64, 131072, 2048}, {16384, 256, 8}};

std::vector<Row> pattern_rows() {
    std::vector<Row> rows;
    for (Row row :
         {Row{1, 1 << 27, 100}, Row{256, 128256, 50}, Row{64, 131072, 2048}, Row{64, 131072, 8192}}) {
        for (const Distribution distribution :
             {Distribution::CLUSTERS, Distribution::CONSTANT, Distribution::SORTED, Distribution::MASKED,
              Distribution::SPECIAL_RUNS}) {
            row.distribution = distribution;
            rows.push_back(row);
        }
    }
    return rows;
}

std::vector<Row> shape_rows() {
    const std::pair<uint64_t, uint64_t> shapes[] = {{1 << 20, 8}, {65536, 64},  {16384, 256},  {16384, 1024},
                                                    {8192, 2048}, {4096, 8192}, {1024, 32768}, {1, 1000},
                                                    {1, 128256},  {8, 151936},  {64, 131072},  {300, 131072},
                                                    {1, 1 << 20}, {1, 1 << 24}, {1, 1 << 27}};
    std::vector<Row> rows;
    for (const auto &[count, length] : shapes) {
        for (const uint64_t k : {2u, 32u, 64u, 200u, 1024u, 4096u, 10'000u, 100'000u, 1u << 22}) {
            if (k < length) rows.push_back({count, length, k});
        }
    }
    rows.push_back({1, 256, 8, Distribution::NORMAL, LANESORT_FLOAT32, 65536});
    rows.push_back({1, 65536, 50, Distribution::NORMAL, LANESORT_FLOAT32, 256});
    return rows;
}

std::vector<Row> type_rows() {
    std::vector<Row> rows;
    for (Row row : HEADLINE) {
        for (const lanesort_type type :
             {LANESORT_UINT8, LANESORT_BFLOAT16, LANESORT_INT32, LANESORT_INT64, LANESORT_FLOAT64}) {
            row.type = type;
            rows.push_back(row);
        }
    }
    return rows;
}

std::string Row::name() const {
#define DISTRIBUTION_NAME(enumerator, name) name,
    static const char *const distributions[] = {BENCH_DISTRIBUTIONS(DISTRIBUTION_NAME)};
    std::ostringstream text;
    text << lanesort_type_name(type) << " " << distributions[static_cast<int>(distribution)] << ", " << rows
         << " x " << length;
    if (inner > 1) text << " x " << inner;
    text << ", k " << k;
    return text.str();
}

double time_warm(const std::function<void()> &work) {
    work();
    return time_work([] {}, work, 0);
}

class Bench {
public:
    bool failed = false;

    static void print_heading() {
        std::printf(
            "Microseconds from an idle GPU. `sort` is lanesort's whole sort. CUB's DeviceTopK does not "
            "sort.\n");
        std::printf("%-48s %8s %6s %8s %8s\n", "", "top-k", "GB/s", "sort", "CUB");
    }

    void run(const Row &row, const std::vector<Setting> &settings, bool with_phases) {
        const uint64_t lanes = row.rows * row.inner, width = lanesort_type_size(row.type);
        const lanesort_top_k_args args =
            LANESORT_TOP_K_ARGS(.key_type = row.type, .length = row.length, .k = row.k,
                                .keys = keys_.reserve(lanes * row.length * width),
                                .keys_out = keys_out_.reserve(lanes * row.k * width),
                                .indices_out = indices_out_.reserve(lanes * row.k * sizeof(int64_t)),
                                .nan_largest = true, .layout = LANESORT_LAYOUT_AXIS, .rows = row.rows,
                                .inner = row.inner);
        generate_keys(keys_.reserve(0), row.type, row.distribution, {row.rows, row.length, row.inner});
        tuning_force(nullptr);
        const double sort_time = sort(args), cub_time = time_cub(args);

        for (const Setting &setting : settings) {
            tuning_force(&setting.row);
            lanesort_exec exec = LANESORT_EXEC(.memory = LANESORT_MEMORY_DEVICE, .stream = bench_stream());
            check_status(lanesort_top_k_workspace_size(&args, &exec, &exec.workspace_size));
            exec.workspace = workspace_.reserve(exec.workspace_size);
            const auto select = [&] { check_status(lanesort_top_k(&args, &exec)); };
            check_cuda(
                cudaMemsetAsync(args.indices_out, 0xff, lanes * row.k * sizeof(int64_t), bench_stream()),
                "spoil the outputs");
            const double time = time_warm(select);
            std::string fault = compare_front(args, args.keys_out, sorted_keys_, width);
            if (fault.empty())
                fault = compare_front(args, args.indices_out, sorted_indices_, sizeof(int64_t));
            failed |= !fault.empty();

            std::printf("%-48s %8.1f %6.0f %8.1f", row.name().c_str(), time,
                        static_cast<double>(lanes * row.length * width) / time / 1e3, sort_time);
            cub_time > 0 ? std::printf(" %8.1f", cub_time) : std::printf(" %8s", "-");
            std::printf("  %s%s%s", setting.name.c_str(), fault.empty() ? "" : " WRONG: ", fault.c_str());
            if (with_phases) print_phases(select);
            std::printf("\n");
        }
    }

private:
    static void print_phases(const std::function<void()> &select) {
        for (const Phase &phase : time_phases([] {}, select)) {
            if (phase.cleared_size) continue;
            std::printf(" | %s %ux%u %.1f", kernel_name(phase.launch.kernel), phase.launch.blocks,
                        phase.launch.threads, phase.time);
        }
    }

    // Returns its time.
    double sort(const lanesort_top_k_args &top) {
        const uint64_t elements = top.rows * top.length * top.inner;
        const lanesort_sort_args args =
            LANESORT_SORT_ARGS(.key_type = top.key_type, .length = top.length, .keys = top.keys,
                               .keys_out = sorted_keys_.reserve(elements * lanesort_type_size(top.key_type)),
                               .indices_out = sorted_indices_.reserve(elements * sizeof(int64_t)),
                               .descending = true, .nan_largest = true, .layout = top.layout,
                               .rows = top.rows, .inner = top.inner);
        lanesort_exec exec = LANESORT_EXEC(.memory = LANESORT_MEMORY_DEVICE, .stream = bench_stream());
        check_status(lanesort_sort_workspace_size(&args, &exec, &exec.workspace_size));
        exec.workspace = workspace_.reserve(exec.workspace_size);
        return time_warm([&] { check_status(lanesort_sort(&args, &exec)); });
    }

    // 0 where CUB has no such operation.
    double time_cub(const lanesort_top_k_args &args) {
        if (!HAS_CUB_TOP_K || args.rows * args.inner > 1 || args.key_type != LANESORT_FLOAT32) return 0;
        size_t size = 0;
        const auto select = [&](void *workspace) {
            cub_top_k(workspace, size, static_cast<const float *>(args.keys),
                      static_cast<float *>(args.keys_out), static_cast<int64_t *>(args.indices_out),
                      args.length, args.k);
        };
        select(nullptr);
        void *const workspace = workspace_.reserve(size);
        return time_warm([&] { select(workspace); });
    }

    std::string compare_front(const lanesort_top_k_args &args, const void *output, Buffer &sorted,
                              uint64_t width) {
        const size_t size = args.k * args.inner * width;
        void *const front = front_.reserve(args.rows * size);
        check_cuda(cudaMemcpy2DAsync(front, size, sorted.reserve(0), args.length * args.inner * width, size,
                                     args.rows, cudaMemcpyDeviceToDevice, bench_stream()),
                   "copy the front of the sort");
        return find_difference(output, front, static_cast<uint32_t>(width), args.rows * args.k * args.inner);
    }

    Buffer keys_, keys_out_, indices_out_, sorted_keys_, sorted_indices_, front_, workspace_;
};

}  // namespace

int main(int count, char **words) {
    const Suites<Row> suites = {{"headline", HEADLINE},
                                {"patterns", pattern_rows()},
                                {"shapes", shape_rows()},
                                {"types", type_rows()}};
    return operation_main<Bench>(count, words, suites);
}
