#include "support/test.h"

TEST_CASE("a build without CUDA says so when asked for a GPU, and changes nothing") {
    int32_t count = -1;
    CHECK(lanesort_gpu_count(&count) == LANESORT_NO_GPU);
    CHECK_LAST_ERROR("no CUDA");
    CHECK(count == 0);

    lanesort_gpu_info info = LANESORT_GPU_INFO();
    CHECK(lanesort_describe_gpu(0, &info) == LANESORT_NO_GPU);
    CHECK_LAST_ERROR("no CUDA");

    int32_t keys[] = {2, 1};
    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = 2, .keys = keys, .keys_out = keys);
    const lanesort_exec exec = LANESORT_EXEC(.backend = LANESORT_BACKEND_CUDA);
    CHECK(lanesort_sort(&args, &exec) == LANESORT_NO_GPU);
    CHECK_LAST_ERROR("no CUDA");
    CHECK(keys[0] == 2);
}
