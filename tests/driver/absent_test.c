// A build without CUDA says so when asked for a GPU, and changes nothing.
#include <stdio.h>
#include <string.h>

#include "lanesort.h"

static bool says_no_cuda(lanesort_status status) {
    printf("%s: %s\n", lanesort_status_name(status), lanesort_last_error());
    return status == LANESORT_NO_GPU && strstr(lanesort_last_error(), "no CUDA");
}

int main(void) {
    int32_t count = -1;
    int32_t keys[] = {2, 1};
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = 2, .keys = keys, .keys_out = keys);
    const lanesort_exec exec = LANESORT_EXEC(.backend = LANESORT_BACKEND_CUDA);
    const bool passed = says_no_cuda(lanesort_gpu_count(&count)) && count == 0 &&
                        says_no_cuda(lanesort_describe_gpu(0, &info)) &&
                        says_no_cuda(lanesort_sort(&args, &exec)) && keys[0] == 2;
    return passed ? 0 : 1;
}
