// Bad input in device memory must not pass in silence. The emulator reports a kernel's assertion as a failed
// launch, and its device memory is the heap.
#include <functional>

#include "calls/fixture.h"

namespace {

using Call = std::function<lanesort_status(const lanesort_exec &exec, uint32_t *status_out)>;

void expect_loud(const Call &call, const char *rule) {
    lanesort_exec exec{};
    exec.struct_size = sizeof exec;
    exec.memory = LANESORT_MEMORY_DEVICE;
    expect_status(call(exec, nullptr), LANESORT_GPU_FAILURE, rule);
    expect(std::strstr(lanesort_last_error(), rule), lanesort_last_error());

    uint32_t status = LANESORT_OK;
    expect_status(call(exec, &status), LANESORT_OK, "with status_out");
    expect(status == LANESORT_INVALID_ARGUMENT, "status_out does not report it");

    exec.unchecked = true;
    expect_status(call(exec, nullptr), LANESORT_OK, "unchecked");
}

void offsets() {
    expect_loud(
        [](const lanesort_exec &exec, uint32_t *status_out) {
            int32_t keys[] = {3, 2, 1};
            const int64_t falling[] = {0, 2, 1};
            lanesort_sort_args args{};
            args.struct_size = sizeof args;
            args.key_type = LANESORT_INT32;
            args.length = 3;
            args.keys = args.keys_out = keys;
            args.layout = LANESORT_LAYOUT_SEGMENTS;
            args.segments = 2;
            args.offsets = falling;
            args.status_out = status_out;
            return lanesort_sort(&args, &exec);
        },
        "offsets never decrease");
}

void lengths() {
    for (const uint64_t k : {0u, 2u}) {
        expect_loud(
            [k](const lanesort_exec &exec, uint32_t *status_out) {
                const int32_t keys[] = {3, 2, 1};
                const int64_t too_long = 4;
                int32_t best[2];
                lanesort_top_k_args args{};
                args.struct_size = sizeof args;
                args.key_type = LANESORT_INT32;
                args.length = 3;
                args.k = k;
                args.keys = keys;
                args.keys_out = best;
                args.lengths = &too_long;
                args.status_out = status_out;
                return lanesort_top_k(&args, &exec);
            },
            "lengths lie within");
    }
}

// Few groups and many take different kernels.
void group_numbers() {
    for (const uint64_t groups : {4u, 5000u}) {
        expect_loud(
            [groups](const lanesort_exec &exec, uint32_t *status_out) {
                const int32_t keys[] = {3, -1, 1};
                int64_t order[3];
                lanesort_unique_args args{};
                args.struct_size = sizeof args;
                args.key_type = LANESORT_INT32;
                args.length = 3;
                args.keys = keys;
                args.grouping = LANESORT_GROUPING_NUMBERED;
                args.capacity = groups;
                args.indices_out = order;
                args.status_out = status_out;
                return lanesort_unique(&args, &exec);
            },
            "group numbers lie below");
    }
}

}  // namespace

int main(int count, char **words) {
    return run_tests({{"offsets", offsets}, {"lengths", lengths}, {"group_numbers", group_numbers}}, count,
                     words, 60);
}
