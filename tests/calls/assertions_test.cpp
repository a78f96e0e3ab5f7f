// Bad input in device memory must not pass in silence. The emulator reports a kernel's assertion as a failed
// launch, and its device memory is the heap.
#include <vector>

#include "support/test.h"

namespace {

template <class Args>
void check_loud(lanesort_status (*call)(const Args *, const lanesort_exec *), Args args, const char *rule) {
    lanesort_exec exec = on_device();
    CHECK(call(&args, &exec) == LANESORT_GPU_FAILURE);
    CHECK_LAST_ERROR(rule);

    uint32_t status = LANESORT_OK;
    Args with_status = args;
    with_status.status_out = &status;
    CHECK(call(&with_status, &exec) == LANESORT_OK);
    CHECK(status == LANESORT_INVALID_ARGUMENT);

    exec.unchecked = true;
    CHECK(call(&args, &exec) == LANESORT_OK);
}

TEST_CASE("offsets") {
    int32_t keys[] = {3, 2, 1};
    const int64_t falling[] = {0, 2, 1};
    check_loud(lanesort_sort,
               LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = 3, .keys = keys, .keys_out = keys,
                                  .layout = LANESORT_LAYOUT_SEGMENTS, .segments = 2, .offsets = falling),
               "offsets never decrease");
}

TEST_CASE("an offset that bounds no segment, and offsets without keys") {
    int32_t keys[] = {3, 2, 1};
    const int64_t beyond[] = {4, 4};
    for (const auto &[length, segments] : {std::pair{3u, 0u}, {0u, 1u}})
        check_loud(
            lanesort_sort,
            LANESORT_SORT_ARGS(.key_type = LANESORT_INT32, .length = length, .keys = keys, .keys_out = keys,
                               .layout = LANESORT_LAYOUT_SEGMENTS, .segments = segments, .offsets = beyond),
            "offsets never decrease");
}

TEST_CASE("lengths") {
    const int32_t keys[] = {3, 2, 1};
    const int64_t too_long = 4;
    int32_t best[2];
    for (const uint64_t k : {0u, 2u})
        check_loud(lanesort_top_k,
                   LANESORT_TOP_K_ARGS(.key_type = LANESORT_INT32, .length = 3, .k = k, .keys = keys,
                                       .keys_out = best, .lengths = &too_long),
                   "lengths lie within");
}

// Short rows, long rows and many places take different kernels.
TEST_CASE("places") {
    const std::vector<int32_t> keys(5000);
    const std::vector<int64_t> places(20, -1);
    int64_t indices[20];
    for (const auto &[length, count] : {std::pair{3u, 1u}, {5000u, 1u}, {5000u, 20u}})
        check_loud(lanesort_kth,
                   LANESORT_KTH_ARGS(.key_type = LANESORT_INT32, .length = length, .keys = keys.data(),
                                     .indices_out = indices, .count = count, .places = places.data()),
                   "places lie within");
}

TEST_CASE("parameters of the filter") {
    float logits[16] = {};
    const float top_p = 2;
    for (const uint64_t top_k : {0u, 2u})
        check_loud(lanesort_filter_logits,
                   LANESORT_FILTER_LOGITS_ARGS(.logit_type = LANESORT_FLOAT32, .rows = 1, .length = 16,
                                               .logits = logits, .logits_out = logits, .top_k = top_k,
                                               .row_top_p = &top_p),
                   "0 <= top_p <= 1");
}

// Few groups and many take different kernels.
TEST_CASE("group numbers") {
    const int32_t keys[] = {3, -1, 1};
    int64_t order[3];
    for (const uint64_t groups : {4u, 5000u})
        check_loud(
            lanesort_unique,
            LANESORT_UNIQUE_ARGS(.key_type = LANESORT_INT32, .length = 3, .keys = keys, .capacity = groups,
                                 .indices_out = order, .grouping = LANESORT_GROUPING_NUMBERED),
            "group numbers lie below");
}

}  // namespace
