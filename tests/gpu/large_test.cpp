// Arrays too long for the oracle. The sort with indices is verified, and the other forms must agree with it.
#include <numeric>

#include "gpu/device_case.h"

TEST_SUITE_BEGIN("gpu" * doctest::timeout(120));

namespace {

void check_other_forms(DeviceCase &sort, const void *positions) {
    const CudaMemory keys = device_memory(sort.keys_size()), moved = device_memory(sort.args.length * 4);
    const auto sort_copy_in_place = [&](lanesort_sort_args args) {
        copy_and_wait(keys.get(), sort.input(), sort.keys_size(), sort.stream());
        args.keys = args.keys_out = keys.get();
        args.indices_out = nullptr;
        REQUIRE(lanesort_sort(&args, &sort.exec) == LANESORT_OK);
    };
    lanesort_sort_args args = sort.args;
    sort_copy_in_place(args);
    sort.check_sorted_keys(keys.get());

    if (!key_type(args.key_type).is_float()) {
        INFO("bitonic");
        args.algorithm = LANESORT_ALGORITHM_BITONIC;
        sort_copy_in_place(args);
        sort.check_sorted_keys(keys.get());
    }

    INFO("with a payload");
    const lanesort_payload payload = {sizeof payload, positions, moved.get(), 4};
    args.payloads = &payload;
    args.payload_count = 1;
    for (const lanesort_algorithm algorithm : {LANESORT_ALGORITHM_AUTO, LANESORT_ALGORITHM_RADIX}) {
        CAPTURE(algorithm);
        args.algorithm = algorithm;
        CUDA(cudaMemsetAsync(moved.get(), 0xee, args.length * 4, sort.stream()));
        sort_copy_in_place(args);
        sort.check_sorted_keys(keys.get());
        sort.check_indices(moved.get());
    }
}

void check(const Ordering &ordering, uint64_t length, std::initializer_list<const char *> patterns) {
    DeviceCase sort(ordering, length);
    std::vector<uint32_t> counting(length);
    std::iota(counting.begin(), counting.end(), 0u);
    const CudaMemory positions = device_memory(length * 4);
    copy_and_wait(positions.get(), counting.data(), length * 4, sort.stream());
    for (const char *pattern : patterns) {
        INFO(std::string(pattern));
        sort.load(pattern_named(pattern), length);
        sort.sort();
        sort.verify();
        check_other_forms(sort, positions.get());
    }
}

TEST_CASE("float32") {
    check(
        {&key_type(LANESORT_FLOAT32), true, true}, (1 << 24) + 1,
        {"normal", "log_normal", "sparse_specials", "dense_specials", "masked", "low_half_zero", "outliers"});
}

TEST_CASE("int64") {
    check(
        {&key_type(LANESORT_INT64)}, (1 << 24) - 1,
        {"uniform", "ids_around_zero", "zipf", "clusters", "every_scale", "and_of_words", "two_far_centres"});
}

TEST_CASE("float64") { check({&key_type(LANESORT_FLOAT64)}, 30'000'001, {"normal"}); }

TEST_CASE("bfloat16") { check({&key_type(LANESORT_BFLOAT16), true}, 30'000'001, {"normal"}); }

TEST_CASE("uint32") { check({&key_type(LANESORT_UINT32)}, 1 << 27, {"uniform"}); }

TEST_CASE("three levels") { check({&key_type(LANESORT_INT32)}, 350'000'001, {"uniform"}); }

}  // namespace
