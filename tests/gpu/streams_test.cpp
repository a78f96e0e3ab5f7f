// Graphs, streams, threads and processes.
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/device_case.h"
#include "gpu/row_calls.h"

TEST_SUITE_BEGIN("gpu" * doctest::timeout(60));

namespace {

constexpr Ordering FLOATS = {&key_type(LANESORT_FLOAT32)};

// One launch, one partition level, and a survey with two levels.
constexpr uint64_t LENGTHS[] = {1001, 300'001, 5'000'001};

// Shapes that lead each operation to each of its main methods.
std::vector<std::pair<RowCall, uint64_t>> every_operation() {
    constexpr uint64_t VOCABULARY = 151'936;
    constexpr lanesort_type FLOAT = LANESORT_FLOAT32, HALF = LANESORT_BFLOAT16;
    return {{sort_call(FLOAT, VOCABULARY), 14},
            {sort_call(HALF, 32'000), 70},
            {top_k_call(FLOAT, 300, 8), 500},
            {top_k_call(HALF, VOCABULARY, 50), 2},
            {top_k_call(FLOAT, 1'000'001, 100'000), 1},
            {quantiles_call(FLOAT, 9, {0.5}), 5000},
            {quantiles_call(FLOAT, 500, {0.1, 0.9}), 50},
            {quantiles_call(HALF, VOCABULARY, {0.5}), 3},
            {quantiles_call(LANESORT_FLOAT64, 2'000'001, {0.25, 0.5, 0.75}), 1},
            {filter_call(FLOAT, 5000, 0), 30},
            {filter_call(FLOAT, VOCABULARY, 0), 2},
            {filter_call(HALF, VOCABULARY, 50), 4},
            {inverse_call(FLOAT, 1000), 2},
            {inverse_call(FLOAT, 600'001), 1},
            {lexsort_call(LANESORT_FLOAT64, 100'001), 1}};
}

// Runs `body` in new processes, all at once. CUDA does not survive fork, so this process must not have used
// it: the test cases that fork come first. Only a REQUIRE, which throws, can fail `body`; a CHECK would be
// lost.
void in_new_processes(int count, void (*body)()) {
    for (int child = 0; child < count; child++) {
        const pid_t id = fork();
        REQUIRE(id >= 0);
        if (id > 0) continue;
        alarm(50);
        try {
            body();
        } catch (const std::exception &error) {
            FAIL_CHECK(std::string(error.what()));
            _exit(1);
        } catch (...) {
            _exit(1);
        }
        _exit(0);
    }
    int failures = 0;
    for (int child = 0, status = 0; child < count; child++) failures += wait(&status) < 0 || status != 0;
    REQUIRE(failures == 0);
}

void capture_and_replay(DeviceCase &sort) {
    const Graph graph(sort.stream(), [&] { return lanesort_sort(&sort.args, &sort.exec); });
    // These lead the device to different plans.
    uint64_t seed = 0;
    for (const char *pattern : {"normal", "constant", "dense_specials", "low_half_zero", "normal"}) {
        sort.load(pattern_named(pattern), seed++);
        graph.replay();
        sort.verify();
    }
}

// The captured call is the library's first, so it loads the kernels and makes its pool during the capture.
TEST_CASE("cold graph") {
    in_new_processes(1, [] {
        DeviceCase sort(FLOATS, 300'001);
        capture_and_replay(sort);
    });
}

TEST_CASE("cold graph with workspace") {
    in_new_processes(1, [] {
        DeviceCase sort(FLOATS, 300'001, 501);
        sort.give_workspace(size_t{256} << 20);  // ample, since a query would warm the library
        capture_and_replay(sort);
    });
}

// Callers start at different operations, so that unlike kernels meet on the card.
void call_every_operation(uint64_t first) {
    const auto operations = every_operation();
    for (size_t i = 0; i < operations.size(); i++) {
        const auto &[call, rows] = operations[(first + i) % operations.size()];
        DeviceRows work(call, rows);
        work.load(first % 2 ? "normal" : "low_half_zero", first);
        for (int repeat = 0; repeat < 20; repeat++) REQUIRE(work.call() == LANESORT_OK);
        work.verify();
    }
}

void sort_repeatedly(uint64_t length, uint64_t segments, uint64_t rounds) {
    DeviceCase sort(FLOATS, length, segments);
    for (uint64_t round = 0; round < rounds; round++) {
        // The radix sort is the one whose blocks wait for each other.
        sort.args.algorithm = round % 2 ? LANESORT_ALGORITHM_RADIX : LANESORT_ALGORITHM_AUTO;
        sort.load(pattern_named("uniform"), length + round);
        for (int repeat = 0; repeat < 20; repeat++) sort.sort();
        sort.verify();
    }
}

TEST_CASE("several processes") {
    in_new_processes(4, [] {
        sort_repeatedly(5'000'001, 0, 4);
        call_every_operation(static_cast<uint64_t>(getpid()));
    });
}

std::vector<CudaMemory> fill_device(size_t spare_size) {
    const CudaMemory spare = device_memory(spare_size);
    std::vector<CudaMemory> ballast;
    for (size_t size = size_t{1} << 36; size >= spare_size / 4;) {
        void *start = nullptr;
        if (cudaMalloc(&start, size) == cudaSuccess) {
            ballast.emplace_back(static_cast<unsigned char *>(start), cudaFree);
        } else {
            size /= 2;
        }
    }
    (void)cudaGetLastError();
    return ballast;
}

// In a new process, whose pool holds no memory yet.
TEST_CASE("nearly full device") {
    in_new_processes(1, [] {
        DeviceCase sort({&key_type(LANESORT_UINT64)}, uint64_t{1} << 25);
        sort.load(pattern_named("uniform"), 1);
        lanesort_sort_args in_place = sort.args;
        in_place.keys_out = sort.input();
        in_place.indices_out = nullptr;
        size_t needed = 0;
        REQUIRE(lanesort_sort_workspace_size(&in_place, &sort.exec, &needed) == LANESORT_OK);

        std::vector<CudaMemory> ballast = fill_device(needed / 4);
        const lanesort_status status = lanesort_sort(&in_place, &sort.exec);
        REQUIRE(status == LANESORT_OUT_OF_MEMORY);
        sort.check_input(sort.input());

        sort.args.algorithm = LANESORT_ALGORITHM_BITONIC;  // which needs no workspace
        sort.sort();
        sort.verify();

        ballast.clear();
        REQUIRE(lanesort_sort(&in_place, &sort.exec) == LANESORT_OK);
        sort.check_sorted_keys(sort.input());
    });
}

TEST_CASE("graphs") {
    for (const bool with_workspace : {false, true})
        for (const uint64_t length : LENGTHS)
            for (const uint64_t segments : {0u, 501u}) {
                DeviceCase sort(FLOATS, length, segments);
                if (with_workspace) sort.give_workspace();
                capture_and_replay(sort);
            }
}

TEST_CASE("graphs of every operation") {
    for (const auto &[call, rows] : every_operation()) {
        DeviceRows work(call, rows);
        const Graph graph(work.stream(), [&] { return work.call(); });
        uint64_t seed = 0;
        for (const char *pattern : {"normal", "few_values", "dense_specials", "low_half_zero"}) {
            work.load(pattern, seed++);
            graph.replay();
            work.verify();
        }
    }
}

// Holds up a stream until it is opened. It gives up in the end, so that a call that waits fails and not
// hangs.
struct Gate {
    std::promise<void> opened;
    bool gave_up = false;

    static void hold(void *gate) {
        auto *self = static_cast<Gate *>(gate);
        self->gave_up =
            self->opened.get_future().wait_for(std::chrono::seconds(10)) != std::future_status::ready;
    }
};

// The input arrives only after the call has returned: work on another stream would see the old keys.
template <class Work, class Call>
void call_before_input(Work &work, Call call) {
    const CudaMemory product = device_memory(work.keys_size());
    copy_and_wait(product.get(), work.input(), work.keys_size(), work.stream());
    CUDA(cudaMemsetAsync(work.input(), 0, work.keys_size(), work.stream()));

    Gate gate;
    CUDA(cudaLaunchHostFunc(work.stream(), Gate::hold, &gate));
    const cudaError_t copied = cudaMemcpyAsync(work.input(), product.get(), work.keys_size(),
                                               cudaMemcpyDeviceToDevice, work.stream());
    const lanesort_status status = call();
    gate.opened.set_value();
    CUDA(cudaStreamSynchronize(work.stream()));
    CUDA(copied);
    REQUIRE(status == LANESORT_OK);
    REQUIRE_MESSAGE(!gate.gave_up, "the call waited for its stream");
    work.verify();
}

// Each makes a call beforehand, since the driver may wait for the device when it first loads a kernel.
TEST_CASE("slow producer") {
    for (const bool with_workspace : {false, true})
        for (const uint64_t length : LENGTHS) {
            DeviceCase sort(FLOATS, length);
            if (with_workspace) sort.give_workspace();
            sort.load(pattern_named("uniform"), 1);
            sort.sort();
            sort.load(pattern_named("normal"), 2);
            call_before_input(sort, [&] { return lanesort_sort(&sort.args, &sort.exec); });
        }
    for (const auto &[call, rows] : every_operation()) {
        DeviceRows work(call, rows);
        work.load("uniform", 1);
        REQUIRE(work.call() == LANESORT_OK);
        work.load("normal", 2);
        call_before_input(work, [&] { return work.call(); });
    }
}

TEST_CASE("a thread without a context is left without one") {
    void *entry = nullptr;
    CUDA(cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &entry, 12000, cudaEnableDefault, nullptr));
    REQUIRE(entry != nullptr);
    const auto get_context = reinterpret_cast<int (*)(void **)>(entry);

    DeviceCase sort(FLOATS, 300'001);
    sort.load(pattern_named("normal"), 1);
    sort.exec.stream = nullptr;
    std::async(std::launch::async, [&] {
        sort.sort();
        void *context = nullptr;
        REQUIRE(get_context(&context) == 0);
        REQUIRE(context == nullptr);
    }).get();
    CUDA(cudaDeviceSynchronize());
    sort.verify();
}

TEST_CASE("several threads") {
    std::vector<std::future<void>> threads;
    for (uint64_t thread = 0; thread < 8; thread++)
        threads.push_back(std::async(std::launch::async, sort_repeatedly,
                                     LENGTHS[thread % std::size(LENGTHS)], thread % 2 * 501, 4));
    for (uint64_t thread = 0; thread < 6; thread++)
        threads.push_back(std::async(std::launch::async, call_every_operation, 3 * thread));
    for (std::future<void> &thread : threads) thread.get();
}

}  // namespace
