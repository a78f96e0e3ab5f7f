// Sorts a sample on the GPU if there is one and else on the CPU, checks it, and prints the rate.
#include <lanesort.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef HAVE_CUDA_RUNTIME
#include <cuda_runtime_api.h>
#endif

enum { GPU_LENGTH = 1 << 26, CPU_LENGTH = 1 << 23 };

static void require(bool succeeded, const char *message) {
    if (succeeded) return;
    (void)fprintf(stderr, "demo: %s\n", message);
    exit(1);  // NOLINT(concurrency-mt-unsafe): there is one thread
}

static void check(lanesort_status status) { require(status == LANESORT_OK, lanesort_last_error()); }

static double seconds_now(void) {
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// SplitMix64's output function.
static uint64_t mix(uint64_t word) {
    word += 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

// In order, and with the input's checksum, which no order changes.
static bool is_sorted_copy(const uint32_t *sorted, const uint32_t *keys, size_t length) {
    uint64_t difference = 0;
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && sorted[i - 1] > sorted[i]) return false;
        difference += mix(sorted[i]) - mix(keys[i]);
    }
    return difference == 0;
}

// Each of these returns the time of a second sort, since the first pays for loading code and touching memory.

static double sort_on_cpu(lanesort_sort_args args) {
    check(lanesort_sort(&args, NULL));
    const double start = seconds_now();
    check(lanesort_sort(&args, NULL));
    return seconds_now() - start;
}

#ifdef HAVE_CUDA_RUNTIME
static const char GPU_TIMING[] = " in device memory";

static void check_cuda(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }

static double sort_on_gpu(lanesort_sort_args host) {
    const size_t size = host.length * sizeof(uint32_t);
    lanesort_sort_args args = host;
    lanesort_exec exec = LANESORT_EXEC(.memory = LANESORT_MEMORY_DEVICE);
    void *keys = NULL;
    check_cuda(cudaMalloc(&keys, size));
    check_cuda(cudaMalloc(&args.keys_out, size));
    check_cuda(cudaMemcpy(keys, host.keys, size, cudaMemcpyHostToDevice));
    args.keys = keys;
    check(lanesort_sort_workspace_size(&args, &exec, &exec.workspace_size));
    check_cuda(cudaMalloc(&exec.workspace, exec.workspace_size));

    double seconds = 0;
    for (int run = 0; run < 2; run++) {
        const double start = seconds_now();
        check(lanesort_sort(&args, &exec));
        check_cuda(cudaDeviceSynchronize());
        seconds = seconds_now() - start;
    }

    check_cuda(cudaMemcpy(host.keys_out, args.keys_out, size, cudaMemcpyDeviceToHost));
    check_cuda(cudaFree(exec.workspace));
    check_cuda(cudaFree(args.keys_out));
    check_cuda(cudaFree(keys));
    return seconds;
}
#else
static const char GPU_TIMING[] = ", copies to and from the GPU included,";

static double sort_on_gpu(lanesort_sort_args args) {
    const lanesort_exec exec = LANESORT_EXEC(.backend = LANESORT_BACKEND_CUDA);
    check(lanesort_sort(&args, &exec));
    const double start = seconds_now();
    check(lanesort_sort(&args, &exec));
    return seconds_now() - start;
}
#endif

int main(void) {
    lanesort_gpu_info gpu = LANESORT_GPU_INFO();
    const bool has_gpu = lanesort_describe_gpu(0, &gpu) == LANESORT_OK;
    if (has_gpu) {
        printf("device: %s\n", gpu.name);
    } else {
        printf("device: CPU (%s)\n", lanesort_last_error());
    }

    const size_t length = has_gpu ? GPU_LENGTH : CPU_LENGTH;
    uint32_t *keys = malloc(length * sizeof *keys);
    uint32_t *sorted = calloc(length, sizeof *sorted);
    require(keys && sorted, "out of memory");
    for (size_t i = 0; i < length; i++) keys[i] = (uint32_t)mix(i);

    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_UINT32, .length = length, .keys = keys, .keys_out = sorted);
    const double seconds = has_gpu ? sort_on_gpu(args) : sort_on_cpu(args);
    require(is_sorted_copy(sorted, keys, length), "the output is wrong");
    printf("sorted %zu random uint32 keys%s in %.2f ms: %.0f million keys a second; checked\n", length,
           has_gpu ? GPU_TIMING : "", 1e3 * seconds, 1e-6 * (double)length / seconds);

    free(sorted);
    free(keys);
    return 0;
}
