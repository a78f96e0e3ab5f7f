// The binding to libcuda, against a mock. It starts the driver once, so each case needs a process of its own.
#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <future>

#include "mock_cuda.h"
#include "support/test.h"

extern "C" {
#include "gpu/runtime/driver.h"
}

namespace {

mock_cuda *mock;

bool driver_is_loaded() { return dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != nullptr; }

struct Mocked {
    Mocked() {
        REQUIRE_MESSAGE(!driver_is_loaded(), "loading lanesort loaded the driver, or an earlier case did");
        void *library = dlopen("libcuda.so.1", RTLD_NOW);
        mock = library ? static_cast<mock_cuda *>(dlsym(library, "mock")) : nullptr;
        REQUIRE(mock);
    }
    ~Mocked() {
        CHECK(mock->pushed_contexts == 0);
        CHECK(mock->relaxed_threads == 0);
        CHECK(mock->allocations == 0);
    }
};

#define CHECK_FAILS(call, status, words) \
    do {                                 \
        CHECK((call) == (status));       \
        CHECK_LAST_ERROR(words);         \
    } while (false)

// Host arrays, so the call allocates, copies, launches and waits. The mock's kernels move nothing.
lanesort_status sort_on(int32_t gpu, void *stream) {
    const int32_t keys[] = {3, 1, 2};
    int32_t sorted[] = {-1, -1, -1};
    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = 3, .keys = keys, .keys_out = sorted);
    const lanesort_exec exec = LANESORT_EXEC(.backend = LANESORT_BACKEND_CUDA, .gpu = gpu, .stream = stream);
    const lanesort_status status = lanesort_sort(&args, &exec);
    CHECK(sorted[0] == (status == LANESORT_OK ? keys[0] : -1));
    return status;
}

void check_no_gpu_to_use(lanesort_status expected, const char *words) {
    int32_t count = -1;
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    CHECK_FAILS(lanesort_gpu_count(&count), expected, words);
    CHECK(count == 0);
    // Another failure in between shows that each call writes the reason anew.
    CHECK(lanesort_gpu_count(nullptr) == LANESORT_INVALID_ARGUMENT);
    CHECK_FAILS(lanesort_describe_gpu(0, &info), expected, words);
    CHECK_FAILS(sort_on(0, nullptr), expected, words);
}

TEST_CASE("missing") {
    REQUIRE(!driver_is_loaded());
    REQUIRE(!dlopen("libcuda.so.1", RTLD_NOW));
    check_no_gpu_to_use(LANESORT_NO_GPU, "no NVIDIA driver");
}

TEST_CASE_FIXTURE(Mocked, "stub") {
    mock->version_result = CUDA_ERROR_STUB_LIBRARY;
    check_no_gpu_to_use(LANESORT_NO_GPU, "stub");
}

constexpr bool BUILT_WITH_CUDA_12 = CUDA_VERSION / 1000 == 12;

TEST_CASE_FIXTURE(Mocked, "too_old") {
    mock->driver_version = BUILT_WITH_CUDA_12 ? 12030 : 12090;
    check_no_gpu_to_use(LANESORT_DRIVER_TOO_OLD, BUILT_WITH_CUDA_12 ? "CUDA 12.3" : "CUDA 12.9");
    CHECK(mock->inits == 0);
}

TEST_CASE_FIXTURE(Mocked, "oldest_driver") {
    mock->driver_version = BUILT_WITH_CUDA_12 ? 12040 : CUDA_VERSION / 1000 * 1000;
    CHECK(sort_on(0, nullptr) == LANESORT_OK);
}

TEST_CASE_FIXTURE(Mocked, "lacks_function") {
    mock->lacking_function = "cuLaunchKernelEx";
    check_no_gpu_to_use(LANESORT_DRIVER_TOO_OLD, "cuLaunchKernelEx");
}

TEST_CASE_FIXTURE(Mocked, "no_device") {
    mock->init_result = CUDA_ERROR_NO_DEVICE;
    check_no_gpu_to_use(LANESORT_NO_GPU, "start the NVIDIA driver");
}

int first_target() { return std::stoi(std::strchr(lanesort_gpu_targets(), '_') + 1); }

TEST_CASE_FIXTURE(Mocked, "describe") {
    int32_t count = 0;
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    CHECK(lanesort_gpu_count(&count) == LANESORT_OK);
    CHECK(count == MOCK_DEVICES);
    CHECK(lanesort_describe_gpu(1, &info) == LANESORT_OK);
    CHECK(info.struct_size == sizeof info);
    CHECK(std::string(info.name) == "Mock GPU");
    CHECK(info.compute_major == 7);
    CHECK(info.compute_minor == 0);
    CHECK(info.multiprocessors == 101);
    CHECK(info.memory_size == uint64_t{80} << 30);
    CHECK(info.driver_version == CUDA_VERSION);
    CHECK(!info.target[0]);
    CHECK(std::string(info.tuning) == "227k");
    mock->architecture = first_target();
    CHECK(lanesort_describe_gpu(1, &info) == LANESORT_OK);
    CHECK(info.target[0]);
    CHECK(strncmp(lanesort_gpu_targets(), info.target, strlen(info.target)) == 0);
    CHECK_FAILS(lanesort_describe_gpu(MOCK_DEVICES, &info), LANESORT_NO_GPU, "gpu is 2");
    CHECK_FAILS(sort_on(INT32_MAX, nullptr), LANESORT_NO_GPU, "gpu is");
    CHECK(mock->inits == 1);
    CHECK(mock->retained_contexts == 0);
}

TEST_CASE_FIXTURE(Mocked, "no_code") {
    mock->load_result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    CHECK_FAILS(sort_on(0, nullptr), LANESORT_UNSUPPORTED_GPU, "compute capability 7.0");
    mock->load_result = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    CHECK_FAILS(sort_on(0, nullptr), LANESORT_DRIVER_TOO_OLD, "only PTX");
    mock->load_result = CUDA_ERROR_OUT_OF_MEMORY;
    CHECK(sort_on(0, nullptr) == LANESORT_OUT_OF_MEMORY);
    CHECK(mock->libraries == 0);
    CHECK(mock->launches == 0);
    CHECK(mock->copies == 0);
    mock->load_result = CUDA_SUCCESS;
    CHECK(sort_on(0, nullptr) == LANESORT_OK);
    CHECK(mock->retained_contexts == 1);
    CHECK(mock->libraries == 1);  // without machine code, only the kernel that it used
}

TEST_CASE_FIXTURE(Mocked, "own_context") {
    CUcontext own = mock->use_own_context(1);
    CHECK(sort_on(1, nullptr) == LANESORT_OK);
    CHECK(mock->last_context.load() == own);
    CHECK(mock->retained_contexts == 0);
    CHECK(sort_on(0, nullptr) == LANESORT_OK);
    CHECK(mock->last_context.load() != own);
    CHECK(mock->retained_contexts == 1);

    // The kernel has yet to be loaded into the primary context, and that can fail too.
    mock->use_own_context(-1);
    mock->load_result = CUDA_ERROR_OUT_OF_MEMORY;
    CHECK(sort_on(1, nullptr) == LANESORT_OUT_OF_MEMORY);
    CHECK(mock->launches == 2);
    mock->load_result = CUDA_SUCCESS;
    CHECK(sort_on(1, nullptr) == LANESORT_OK);
    CHECK(mock->last_context.load() != own);
}

TEST_CASE_FIXTURE(Mocked, "wrong_device") {
    char stream = 0;
    mock->stream_device = 1;
    CHECK_FAILS(sort_on(0, &stream), LANESORT_INVALID_ARGUMENT, "stream belongs to another device");
    CHECK(sort_on(0, CU_STREAM_PER_THREAD) == LANESORT_OK);
    CHECK(sort_on(1, &stream) == LANESORT_OK);

    int32_t keys[] = {3, 1, 2};
    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = 3, .keys = keys, .keys_out = keys);
    lanesort_exec exec = on_device();
    mock->array_device = 1;
    CHECK_FAILS(lanesort_sort(&args, &exec), LANESORT_INVALID_ARGUMENT, "keys belongs to GPU 1");
    CHECK(mock->launches == 2);
    mock->is_managed = true;
    CHECK(lanesort_sort(&args, &exec) == LANESORT_OK);
    mock->is_managed = false;
    exec.gpu = 1;
    CHECK(lanesort_sort(&args, &exec) == LANESORT_OK);
}

// Cold calls from many threads at once, while the application captures a graph.
TEST_CASE_FIXTURE(Mocked, "set_up_once") {
    constexpr int THREADS = 8;
    char stream = 0;
    mock->is_capturing = true;
    mock->architecture = first_target();
    std::future<void> threads[THREADS];
    for (std::future<void> &thread : threads)
        thread = std::async(std::launch::async, [&] {
            for (int32_t gpu = 0; gpu < MOCK_DEVICES; gpu++) CHECK(sort_on(gpu, &stream) == LANESORT_OK);
        });
    for (std::future<void> &thread : threads) thread.get();
    CHECK(mock->inits == 1);
    CHECK(mock->retained_contexts == MOCK_DEVICES);
    // No call has needed the assertion, so it is not loaded.
    const int kernels = strncmp(lanesort_gpu_targets(), "sm_", 3) == 0 ? KERNEL_COUNT - 1 : 1;
    CHECK(mock->libraries == MOCK_DEVICES * kernels);
    CHECK(mock->shared_opt_ins == mock->libraries);
    CHECK(mock->last_stream.load() == static_cast<void *>(&stream));
    CHECK(mock->waits == THREADS * MOCK_DEVICES);
}

void launch_twice() {
    gpu_queue queue;
    gpu_launch launch = {.blocks = 1, .threads = 32};
    REQUIRE(driver_open(&queue, 1, nullptr) == LANESORT_OK);
    CHECK(driver_load(&queue, launch.kernel) == LANESORT_OK);
    CHECK(queue.limits.multiprocessors == 101);
    CHECK(queue.limits.shared_per_block == MOCK_SHARED_SIZE);
    CHECK(queue.limits.threads_per_multiprocessor == 2048);
    CHECK(driver_launch(&queue, &launch, "params") == LANESORT_OK);
    CHECK(mock->chained_launches == 0);
    launch.chained = true;
    CHECK(driver_launch(&queue, &launch, "params") == LANESORT_OK);
    driver_close(&queue);
    CHECK(mock->launches == 2);
    CHECK(mock->waits == 0);
}

uint32_t clusters_at_once(uint32_t size) {
    gpu_queue queue;
    const gpu_launch launch = {.blocks = size, .threads = 32, .cluster_size = size};
    REQUIRE(driver_open(&queue, 0, nullptr) == LANESORT_OK);
    CHECK(driver_load(&queue, launch.kernel) == LANESORT_OK);
    const uint32_t count = driver_clusters_at_once(&queue, launch.kernel, size);
    if (count) CHECK(driver_launch(&queue, &launch, "params") == LANESORT_OK);
    driver_close(&queue);
    return count;
}

TEST_CASE_FIXTURE(Mocked, "chaining") {
    launch_twice();
    CHECK(mock->chained_launches == 1);
}

TEST_CASE_FIXTURE(Mocked, "old_ptx") {
    mock->ptx_version = 75;
    launch_twice();
    CHECK(mock->chained_launches == 0);
    mock->largest_cluster = 8;
    CHECK(clusters_at_once(8) == 0);
}

TEST_CASE_FIXTURE(Mocked, "clusters") {
    mock->largest_cluster = 8;
    mock->is_capturing = true;
    CHECK(clusters_at_once(16) == 0);
    CHECK(clusters_at_once(8) == 12);
    CHECK(mock->last_cluster_size == 8);
    CHECK(clusters_at_once(8) == 12);
    CHECK(mock->cluster_queries == 2);
    // Another context may have a smaller part of the card.
    mock->largest_cluster = 2;
    mock->use_own_context(0);
    CHECK(clusters_at_once(8) == 0);
    mock->use_own_context(-1);
}

TEST_CASE_FIXTURE(Mocked, "launch_failure") {
    mock->launch_result = CUDA_ERROR_OUT_OF_MEMORY;
    CHECK_FAILS(sort_on(0, nullptr), LANESORT_GPU_FAILURE, "launch lanesort_kernel_");
    CHECK(mock->waits == 1);
}

// By then a call may have written outputs, which LANESORT_OUT_OF_MEMORY would deny.
TEST_CASE_FIXTURE(Mocked, "late_out_of_memory") {
    gpu_queue queue;
    char host = 0;
    void *device = nullptr;
    REQUIRE(driver_open(&queue, 0, nullptr) == LANESORT_OK);
    CHECK(driver_allocate(&queue, 1, &device) == LANESORT_OK);
    mock->fill_result = mock->copy_result = mock->wait_result = mock->free_result = CUDA_ERROR_OUT_OF_MEMORY;
    CHECK_FAILS(driver_zero(&queue, device, 1), LANESORT_GPU_FAILURE, "clear");
    const gpu_transfer up = {&host, device, 1, 1, 1, 1}, down = {device, &host, 1, 1, 1, 1};
    CHECK_FAILS(driver_upload(&queue, &up), LANESORT_GPU_FAILURE, "copy to");
    CHECK_FAILS(driver_download(&queue, &down), LANESORT_GPU_FAILURE, "copy from");
    CHECK_FAILS(driver_wait(&queue), LANESORT_GPU_FAILURE, "wait");
    CHECK_FAILS(driver_free(&queue, device), LANESORT_GPU_FAILURE, "free");
    driver_close(&queue);
}

TEST_CASE_FIXTURE(Mocked, "out_of_memory") {
    mock->allocate_result = CUDA_ERROR_OUT_OF_MEMORY;
    CHECK_FAILS(sort_on(0, nullptr), LANESORT_OUT_OF_MEMORY, "workspace");
    CHECK(mock->launches == 0);
    CHECK(mock->copies == 0);
}

TEST_CASE_FIXTURE(Mocked, "full_pool") {
    mock->pool_result = CUDA_ERROR_OUT_OF_MEMORY;
    CHECK(sort_on(0, nullptr) == LANESORT_OK);
}

TEST_CASE_FIXTURE(Mocked, "no_pools") {
    mock->has_pools = false;
    CHECK(sort_on(0, nullptr) == LANESORT_OK);
}

// The mock's kernels move nothing, so only constant keys come back sorted.
TEST_CASE_FIXTURE(Mocked, "chunks") {
    constexpr size_t LENGTH = 1 << 22;
    const std::vector<int32_t> keys(LENGTH, 7);
    std::vector<int32_t> sorted(LENGTH, -1);
    const lanesort_sort_args args = LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = LENGTH,
                                                       .keys = keys.data(), .keys_out = sorted.data());
    const lanesort_exec exec = LANESORT_EXEC(.backend = LANESORT_BACKEND_CUDA, .threads = 2);
    mock->free_memory = LENGTH * sizeof keys[0] * 3 / 2;
    mock->is_capturing = true;  // as if another thread were
    mock->use_own_context(0);
    CHECK(lanesort_sort(&args, &exec) == LANESORT_OK);
    CHECK(sorted == keys);
    CHECK(mock->copies >= 8);
    CHECK(mock->pins == 1);
    CHECK(mock->unpins == 1);
    CHECK(mock->streams == 0);
    CHECK(mock->retained_contexts == 0);  // the other thread joined the caller's context
}

void round_trip(gpu_queue *queue, size_t rows, size_t size, size_t stride, int expected_copies) {
    constexpr uint8_t GAP = 0xff;
    std::vector<uint8_t> host(rows * stride), device(rows * size), packed, with_gaps(host.size(), GAP);
    for (size_t i = 0; i < host.size(); i++) {
        host[i] = static_cast<uint8_t>(i % 251);
        if (i % stride < size) packed.push_back(with_gaps[i] = host[i]);
    }
    const gpu_transfer up = {host.data(), device.data(), size, rows, stride, size};
    const gpu_transfer down = {device.data(), host.data(), size, rows, size, stride};

    mock->copies = 0;
    CHECK(driver_upload(queue, &up) == LANESORT_OK);
    CHECK(device == packed);
    std::fill(host.begin(), host.end(), GAP);
    CHECK(driver_download(queue, &down) == LANESORT_OK);
    CHECK(host == with_gaps);
    CHECK(mock->copies == 2 * expected_copies);
}

TEST_CASE_FIXTURE(Mocked, "transfers") {
    gpu_queue queue;
    REQUIRE(driver_open(&queue, 0, nullptr) == LANESORT_OK);
    round_trip(&queue, 5, 3000, 3000, 1);
    round_trip(&queue, 5, 7, MOCK_LARGEST_PITCH, 1);
    round_trip(&queue, 5, 7, MOCK_LARGEST_PITCH + 1, 5);
    round_trip(&queue, 2 * 65535 + 1, 2, 3, 3);
    driver_close(&queue);
}

}  // namespace
