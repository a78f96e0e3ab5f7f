// Finds the order within each row of a matrix in device memory, on a stream and in a workspace of our own.
//   cc sort_device.c $(pkg-config --cflags --libs lanesort) -I$CUDA_HOME/include -L$CUDA_HOME/lib64 -lcudart
#include <cuda_runtime_api.h>
#include <lanesort.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4, LENGTH = 100000 };

static void require(bool succeeded, const char *message) {
    if (succeeded) return;
    (void)fprintf(stderr, "%s\n", message);
    exit(1);  // NOLINT(concurrency-mt-unsafe): there is one thread
}

static void check_cuda(cudaError_t error) { require(error == cudaSuccess, cudaGetErrorString(error)); }

static void check(lanesort_status status) { require(status == LANESORT_OK, lanesort_last_error()); }

int main(void) {
    // Row r counts up from r and wraps round, so its smallest key lies at (LENGTH - r) % LENGTH.
    static float keys[ROWS][LENGTH];
    static int32_t indices[ROWS][LENGTH];
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < LENGTH; i++) keys[row][i] = (float)((row + i) % LENGTH);
    }

    cudaStream_t stream = NULL;
    void *device_keys = NULL;
    void *device_indices = NULL;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMalloc(&device_keys, sizeof keys));
    check_cuda(cudaMalloc(&device_indices, sizeof indices));

    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_FLOAT32, .layout = LANESORT_LAYOUT_ROWS, .rows = ROWS,
                           .length = LENGTH, .keys = device_keys, .indices_out = device_indices,
                           .index_type = LANESORT_INT32);
    lanesort_exec exec = LANESORT_EXEC(.memory = LANESORT_MEMORY_DEVICE, .stream = stream);
    check(lanesort_sort_workspace_size(&args, &exec, &exec.workspace_size));
    check_cuda(cudaMalloc(&exec.workspace, exec.workspace_size));

    // The sort takes its turn in the stream, like the copies around it.
    check_cuda(cudaMemcpyAsync(device_keys, keys, sizeof keys, cudaMemcpyHostToDevice, stream));
    check(lanesort_sort(&args, &exec));
    check_cuda(cudaMemcpyAsync(indices, device_indices, sizeof indices, cudaMemcpyDeviceToHost, stream));
    check_cuda(cudaStreamSynchronize(stream));
    for (int row = 0; row < ROWS; row++) printf("row %d has its smallest key at %d\n", row, indices[row][0]);

    check_cuda(cudaFree(exec.workspace));
    check_cuda(cudaFree(device_indices));
    check_cuda(cudaFree(device_keys));
    check_cuda(cudaStreamDestroy(stream));
    return 0;
}
