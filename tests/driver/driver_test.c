// driver_test CASE
#include "gpu/runtime/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mock_cuda.h"

static mock_cuda *mock;

static void expect(bool holds, const char *condition, int line) {
    if (holds) return;
    (void)fprintf(stderr, "line %d: expected %s; last error: %s\n", line, condition, lanesort_last_error());
    abort();
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static bool fails_with(lanesort_status status, lanesort_status expected, const char *words) {
    return status == expected && strstr(lanesort_last_error(), words);
}

// Host arrays, so the call allocates, copies, launches and waits. The mock's kernels move nothing.
static lanesort_status sort_on(int32_t gpu, void *stream) {
    const int32_t keys[] = {3, 1, 2};
    int32_t sorted[] = {-1, -1, -1};
    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = 3, .keys = keys, .keys_out = sorted);
    const lanesort_exec exec = LANESORT_EXEC(.backend = LANESORT_BACKEND_CUDA, .gpu = gpu, .stream = stream);
    const lanesort_status status = lanesort_sort(&args, &exec);
    EXPECT(sorted[0] == (status == LANESORT_OK ? keys[0] : -1));
    return status;
}

static void expect_no_gpu_to_use(lanesort_status expected, const char *words) {
    int32_t count = -1;
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    EXPECT(fails_with(lanesort_gpu_count(&count), expected, words) && count == 0);
    // Another failure in between shows that each call writes the reason anew.
    EXPECT(lanesort_gpu_count(NULL) == LANESORT_INVALID_ARGUMENT);
    EXPECT(fails_with(lanesort_describe_gpu(0, &info), expected, words));
    EXPECT(fails_with(sort_on(0, NULL), expected, words));
}

static void missing(void) { expect_no_gpu_to_use(LANESORT_NO_GPU, "no NVIDIA driver"); }

static void stub(void) {
    mock->version_result = CUDA_ERROR_STUB_LIBRARY;
    expect_no_gpu_to_use(LANESORT_NO_GPU, "stub");
}

static void too_old(void) {
    mock->driver_version = 11080;
    expect_no_gpu_to_use(LANESORT_DRIVER_TOO_OLD, "CUDA 11.8");
    EXPECT(mock->inits == 0);
}

static void lacks_function(void) {
    mock->lacking_function = "cuLaunchKernelEx";
    expect_no_gpu_to_use(LANESORT_DRIVER_TOO_OLD, "cuLaunchKernelEx");
}

static void no_device(void) {
    mock->init_result = CUDA_ERROR_NO_DEVICE;
    expect_no_gpu_to_use(LANESORT_NO_GPU, "start the NVIDIA driver");
}

static int first_target(void) { return (int)strtol(strchr(lanesort_gpu_targets(), '_') + 1, NULL, 10); }

static void describe(void) {
    int32_t count = 0;
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    EXPECT(lanesort_gpu_count(&count) == LANESORT_OK && count == MOCK_DEVICES);
    EXPECT(lanesort_describe_gpu(1, &info) == LANESORT_OK);
    EXPECT(info.struct_size == sizeof info && strcmp(info.name, "Mock GPU") == 0);
    EXPECT(info.compute_major == 7 && info.compute_minor == 0 && info.multiprocessors == 101);
    EXPECT(info.memory_size == (uint64_t)80 << 30 && info.driver_version == CUDA_VERSION);
    EXPECT(!info.target[0] && strcmp(info.tuning, "227k") == 0);
    mock->architecture = first_target();
    EXPECT(lanesort_describe_gpu(1, &info) == LANESORT_OK && info.target[0]);
    EXPECT(strncmp(lanesort_gpu_targets(), info.target, strlen(info.target)) == 0);
    EXPECT(fails_with(lanesort_describe_gpu(MOCK_DEVICES, &info), LANESORT_NO_GPU, "gpu is 2"));
    EXPECT(fails_with(sort_on(INT32_MAX, NULL), LANESORT_NO_GPU, "gpu is"));
    EXPECT(mock->inits == 1 && mock->retained_contexts == 0);
}

static void no_code(void) {
    mock->load_result = CUDA_ERROR_NO_BINARY_FOR_GPU;
    EXPECT(fails_with(sort_on(0, NULL), LANESORT_UNSUPPORTED_GPU, "compute capability 7.0"));
    mock->load_result = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    EXPECT(sort_on(0, NULL) == LANESORT_DRIVER_TOO_OLD);
    mock->load_result = CUDA_ERROR_OUT_OF_MEMORY;
    EXPECT(sort_on(0, NULL) == LANESORT_OUT_OF_MEMORY);
    EXPECT(mock->libraries == 0 && mock->launches == 0 && mock->copies == 0);
    mock->load_result = CUDA_SUCCESS;
    EXPECT(sort_on(0, NULL) == LANESORT_OK && mock->retained_contexts == 1);
    EXPECT(mock->libraries == 1);  // without machine code, only the kernel that it used
}

static void own_context(void) {
    CUcontext own = mock->use_own_context(1);
    EXPECT(sort_on(1, NULL) == LANESORT_OK && mock->last_context == own && mock->retained_contexts == 0);
    EXPECT(sort_on(0, NULL) == LANESORT_OK && mock->last_context != own && mock->retained_contexts == 1);

    // The kernel has yet to be loaded into the primary context, and that can fail too.
    mock->use_own_context(-1);
    mock->load_result = CUDA_ERROR_OUT_OF_MEMORY;
    EXPECT(sort_on(1, NULL) == LANESORT_OUT_OF_MEMORY && mock->launches == 2);
    mock->load_result = CUDA_SUCCESS;
    EXPECT(sort_on(1, NULL) == LANESORT_OK && mock->last_context != own);
}

static void *sort_on_both(void *stream) {
    for (int32_t gpu = 0; gpu < MOCK_DEVICES; gpu++) EXPECT(sort_on(gpu, stream) == LANESORT_OK);
    return NULL;
}

// Cold calls from many threads at once, while the application captures a graph.
static void set_up_once(void) {
    enum { THREADS = 8 };
    pthread_t threads[THREADS];
    char stream = 0;
    mock->is_capturing = true;
    mock->architecture = first_target();
    for (int i = 0; i < THREADS; i++) EXPECT(pthread_create(&threads[i], NULL, sort_on_both, &stream) == 0);
    for (int i = 0; i < THREADS; i++) EXPECT(pthread_join(threads[i], NULL) == 0);
    EXPECT(mock->inits == 1 && mock->retained_contexts == MOCK_DEVICES);
    const int kernels = strncmp(lanesort_gpu_targets(), "sm_", 3) == 0 ? KERNEL_COUNT : 1;
    EXPECT(mock->libraries == MOCK_DEVICES * kernels && mock->shared_opt_ins == mock->libraries);
    EXPECT(mock->last_stream == (CUstream)&stream);
    EXPECT(mock->waits == THREADS * MOCK_DEVICES);
}

static void launch_twice(void) {
    gpu_queue queue;
    gpu_launch launch = {.blocks = 1, .threads = 32};
    EXPECT(driver_open(&queue, 1, NULL) == LANESORT_OK);
    EXPECT(driver_load(&queue, launch.kernel) == LANESORT_OK);
    EXPECT(queue.limits.multiprocessors == 101 && queue.limits.shared_per_block == MOCK_SHARED_SIZE);
    EXPECT(driver_launch(&queue, &launch, "params") == LANESORT_OK && mock->chained_launches == 0);
    launch.chained = true;
    EXPECT(driver_launch(&queue, &launch, "params") == LANESORT_OK);
    driver_close(&queue);
    EXPECT(mock->launches == 2 && mock->waits == 0);
}

static void chaining(void) {
    launch_twice();
    EXPECT(mock->chained_launches == 1);
}

static void old_ptx(void) {
    mock->ptx_version = 75;
    launch_twice();
    EXPECT(mock->chained_launches == 0);
}

static void launch_failure(void) {
    mock->launch_result = CUDA_ERROR_OUT_OF_MEMORY;
    EXPECT(fails_with(sort_on(0, NULL), LANESORT_GPU_FAILURE, "launch lanesort_kernel_"));
    EXPECT(mock->waits == 1);
}

// By then a call may have written outputs, which LANESORT_OUT_OF_MEMORY would deny.
static void late_out_of_memory(void) {
    gpu_queue queue;
    char host = 0;
    void *device = NULL;
    EXPECT(driver_open(&queue, 0, NULL) == LANESORT_OK && driver_allocate(&queue, 1, &device) == LANESORT_OK);
    mock->fill_result = mock->copy_result = mock->wait_result = mock->free_result = CUDA_ERROR_OUT_OF_MEMORY;
    EXPECT(fails_with(driver_zero(&queue, device, 1), LANESORT_GPU_FAILURE, "clear"));
    EXPECT(fails_with(driver_upload(&queue, &(gpu_transfer){&host, device, 1, 1, 1, 1}), LANESORT_GPU_FAILURE,
                      "copy to"));
    EXPECT(fails_with(driver_download(&queue, &(gpu_transfer){device, &host, 1, 1, 1, 1}),
                      LANESORT_GPU_FAILURE, "copy from"));
    EXPECT(fails_with(driver_wait(&queue), LANESORT_GPU_FAILURE, "wait"));
    EXPECT(fails_with(driver_free(&queue, device), LANESORT_GPU_FAILURE, "free"));
    driver_close(&queue);
}

static void out_of_memory(void) {
    mock->allocate_result = CUDA_ERROR_OUT_OF_MEMORY;
    EXPECT(fails_with(sort_on(0, NULL), LANESORT_OUT_OF_MEMORY, "workspace"));
    EXPECT(mock->launches == 0 && mock->copies == 0);
}

static void full_pool(void) {
    mock->pool_result = CUDA_ERROR_OUT_OF_MEMORY;
    EXPECT(sort_on(0, NULL) == LANESORT_OK);
}

static void no_pools(void) {
    mock->has_pools = false;
    EXPECT(sort_on(0, NULL) == LANESORT_OK);
}

// The mock's kernels move nothing, so only constant keys come back sorted.
static void chunks(void) {
    enum { LENGTH = 1 << 22 };
    int32_t *keys = malloc(2 * LENGTH * sizeof *keys);
    if (!keys) abort();
    for (size_t i = 0; i < 2 * LENGTH; i++) keys[i] = i < LENGTH ? 7 : -1;
    const lanesort_sort_args args = LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = LENGTH,
                                                       .keys = keys, .keys_out = keys + LENGTH);
    const lanesort_exec exec = LANESORT_EXEC(.backend = LANESORT_BACKEND_CUDA, .threads = 2);
    mock->free_memory = LENGTH * sizeof *keys * 3 / 2;
    mock->is_capturing = true;  // as if another thread were
    mock->use_own_context(0);
    EXPECT(lanesort_sort(&args, &exec) == LANESORT_OK);
    EXPECT(memcmp(keys, keys + LENGTH, LENGTH * sizeof *keys) == 0);
    EXPECT(mock->copies >= 8 && mock->pins == 1 && mock->unpins == 1 && mock->streams == 0);
    EXPECT(mock->retained_contexts == 0);  // the other thread joined the caller's context
    free(keys);
}

static void round_trip(gpu_queue *queue, size_t rows, size_t size, size_t stride, int expected_copies) {
    enum { GAP = 0xff };
    unsigned char *host = malloc(rows * stride);
    unsigned char *device = malloc(rows * size);
    if (!host || !device) abort();
    for (size_t i = 0; i < rows * stride; i++) host[i] = (unsigned char)(i % 251);

    mock->copies = 0;
    EXPECT(driver_upload(queue, &(gpu_transfer){host, device, size, rows, stride, size}) == LANESORT_OK);
    for (size_t i = 0; i < rows * size; i++) EXPECT(device[i] == host[i / size * stride + i % size]);
    memset(host, GAP, rows * stride);
    EXPECT(driver_download(queue, &(gpu_transfer){device, host, size, rows, size, stride}) == LANESORT_OK);
    for (size_t i = 0; i < rows * stride; i++) EXPECT(host[i] == (i % stride < size ? i % 251 : GAP));
    EXPECT(mock->copies == 2 * expected_copies);
    free(device);
    free(host);
}

static void transfers(void) {
    gpu_queue queue;
    EXPECT(driver_open(&queue, 0, NULL) == LANESORT_OK);
    round_trip(&queue, 5, 3000, 3000, 1);
    round_trip(&queue, 5, 7, MOCK_LARGEST_PITCH, 1);
    round_trip(&queue, 5, 7, MOCK_LARGEST_PITCH + 1, 5);
    round_trip(&queue, 2 * 65535 + 1, 2, 3, 3);
    driver_close(&queue);
}

#define CASE(name) \
    { #name, name }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(missing),     CASE(stub),      CASE(too_old),        CASE(lacks_function),
                 CASE(no_device),   CASE(describe),  CASE(no_code),        CASE(set_up_once),
                 CASE(chaining),    CASE(old_ptx),   CASE(launch_failure), CASE(out_of_memory),
                 CASE(no_pools),    CASE(transfers), CASE(chunks),         CASE(late_out_of_memory),
                 CASE(own_context), CASE(full_pool)};

    EXPECT(!dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));  // loading lanesort leaves the driver alone
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (library) mock = dlsym(library, "mock");
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0) continue;
        EXPECT((mock == NULL) == (cases[i].run == missing));
        cases[i].run();
        if (mock) EXPECT(mock->pushed_contexts == 0 && mock->relaxed_threads == 0 && mock->allocations == 0);
        return 0;
    }
    (void)fprintf(stderr, "usage: driver_test CASE\n");
    return 2;
}
