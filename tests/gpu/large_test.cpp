// Arrays too long for the oracle. The sort with indices is verified, and the other forms must agree with it.
#include <numeric>

#include "gpu/device_case.h"
#include "support/queue.h"

namespace {

void check_other_forms(DeviceCase &sort, const void *positions) {
    const CudaMemory keys = device_memory(sort.keys_size()), moved = device_memory(sort.args.length * 4);
    const auto sort_copy_in_place = [&](lanesort_sort_args args) {
        copy_and_wait(keys.get(), sort.input(), sort.keys_size(), sort.stream());
        args.keys = args.keys_out = keys.get();
        args.indices_out = nullptr;
        require_ok(lanesort_sort(&args, &sort.exec));
    };
    lanesort_sort_args args = sort.args;
    sort_copy_in_place(args);
    sort.expect_sorted_keys(keys.get(), "keys alone differ");

    if (!key_type(args.key_type).is_float()) {
        args.algorithm = LANESORT_ALGORITHM_BITONIC;
        sort_copy_in_place(args);
        sort.expect_sorted_keys(keys.get(), "the bitonic sort's keys differ");
    }

    const lanesort_payload payload = {sizeof payload, positions, moved.get(), 4};
    args.payloads = &payload;
    args.payload_count = 1;
    for (const lanesort_algorithm algorithm : {LANESORT_ALGORITHM_AUTO, LANESORT_ALGORITHM_RADIX}) {
        const std::string name =
            algorithm == LANESORT_ALGORITHM_AUTO ? "with a payload" : "by radix with a payload";
        args.algorithm = algorithm;
        CUDA(cudaMemsetAsync(moved.get(), 0xee, args.length * 4, sort.stream()));
        sort_copy_in_place(args);
        sort.expect_sorted_keys(keys.get(), name + ", the keys differ");
        sort.expect_indices(moved.get(), name + ", the payload differs");
    }
}

void check(const Ordering &ordering, uint64_t length, std::initializer_list<const char *> patterns) {
    DeviceCase sort(ordering, length);
    std::vector<uint32_t> counting(length);
    std::iota(counting.begin(), counting.end(), 0u);
    const CudaMemory positions = device_memory(length * 4);
    copy_and_wait(positions.get(), counting.data(), length * 4, sort.stream());
    for (const char *pattern : patterns) {
        try {
            sort.load(pattern_named(pattern), length);
            sort.sort();
            sort.verify();
            check_other_forms(sort, positions.get());
        } catch (const std::runtime_error &error) {
            throw std::runtime_error(std::string(pattern) + ": " + error.what());
        }
    }
}

void float32() {
    check(
        {&key_type(LANESORT_FLOAT32), true, true}, (1 << 24) + 1,
        {"normal", "log_normal", "sparse_specials", "dense_specials", "masked", "low_half_zero", "outliers"});
}

void int64() {
    check(
        {&key_type(LANESORT_INT64)}, (1 << 24) - 1,
        {"uniform", "ids_around_zero", "zipf", "clusters", "every_scale", "and_of_words", "two_far_centres"});
}

void float64() { check({&key_type(LANESORT_FLOAT64)}, 30'000'001, {"normal"}); }

void bfloat16() { check({&key_type(LANESORT_BFLOAT16), true}, 30'000'001, {"normal"}); }

void uint32() { check({&key_type(LANESORT_UINT32)}, 1 << 27, {"uniform"}); }

void three_levels() { check({&key_type(LANESORT_INT32)}, 350'000'001, {"uniform"}); }

}  // namespace

int main(int count, char **words) {
    const std::vector<Test> tests = {{"float32", float32}, {"int64", int64},
                                     {"float64", float64}, {"bfloat16", bfloat16},
                                     {"uint32", uint32},   {"three_levels", three_levels}};
    return run_tests(tests, count, words, 120);
}
