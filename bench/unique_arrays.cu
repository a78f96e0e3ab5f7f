#include "unique_arrays.h"

#include "elements.cuh"

namespace {

enum Fault : uint32_t { NONE, BAD_INDEX, OUT_OF_ORDER, KEY_MISSING, BAD_COUNT };

__device__ uint32_t fault;

__device__ double uniform(uint64_t bits) { return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52; }

__device__ uint64_t make_key(const ColumnRecipe &recipe, uint64_t row, uint64_t seed) {
    const uint64_t bits = mix(row + mix(seed));
    switch (recipe.keys) {
    case Keys::below:
        return bits % recipe.count;
    case Keys::ids:
        return static_cast<uint64_t>(pow(static_cast<double>(recipe.count), uniform(bits)));
    case Keys::hashes:
        return mix(bits % recipe.count);
    case Keys::runs:
        return row / recipe.count;
    case Keys::prices: {
        const double normal = sqrt(-2 * log(uniform(bits))) * cospi(2 * uniform(mix(bits)));
        return static_cast<uint64_t>(__double_as_longlong(rint(1e4 * exp(normal)) / 100));
    }
    default:
        return bits;
    }
}

__global__ void generate(DeviceColumn column, ColumnRecipe recipe, uint64_t rows, uint64_t seed) {
    FOR_EACH_ELEMENT(row, rows)
    store_word(column.keys, column.width, row * column.stride, make_key(recipe, row, seed));
}

__device__ int64_t signed_key(const void *keys, uint32_t width, uint64_t at) {
    return static_cast<int64_t>(load_word(keys, width, at) << (64 - 8 * width));
}

// Indices in range whose rows and then themselves rise strictly are the one stable permutation.
__global__ void check_order(const DeviceColumn *columns, uint64_t column_count, const uint64_t *indices,
                            uint64_t rows) {
    FOR_EACH_ELEMENT(place, rows) {
        const uint64_t before = indices[place ? place - 1 : 0], own = indices[place];
        if (before >= rows || own >= rows) {
            fault = BAD_INDEX;
            continue;
        }
        int64_t left = 0, right = 0;
        for (uint64_t i = 0; i < column_count && left == right; i++) {
            left = signed_key(columns[i].keys, columns[i].width, before * columns[i].stride);
            right = signed_key(columns[i].keys, columns[i].width, own * columns[i].stride);
        }
        if (place && (left == right ? before >= own : left > right)) fault = OUT_OF_ORDER;
    }
}

struct Groups {
    lanesort_unique_args args;
    uint64_t rows, columns;
    uint32_t width;

    __device__ int compare(const void *keys, uint64_t row, uint64_t group) const {
        for (uint64_t i = 0; i < columns; i++) {
            const int64_t left = signed_key(keys, width, row * columns + i);
            const int64_t right = signed_key(args.keys_out, width, group * columns + i);
            if (left != right) return left < right ? -1 : 1;
        }
        return 0;
    }

    __device__ uint64_t search(uint64_t row) const {
        uint64_t group = 0;
        for (uint64_t step = uint64_t{1} << 40; step; step /= 2) {
            if (group + step < *args.count_out && compare(args.keys, row, group + step) >= 0) group += step;
        }
        return group;
    }

    __device__ unsigned long long *counts() const {
        return static_cast<unsigned long long *>(args.counts_out);
    }
};

__global__ void check_groups(Groups groups, bool counts_used) {
    if (*groups.args.count_out > groups.args.capacity) {
        fault = BAD_COUNT;
        return;
    }
    const bool may_be_empty = groups.args.grouping == LANESORT_GROUPING_NUMBERED;
    FOR_EACH_ELEMENT(group, *groups.args.count_out) {
        if (group && groups.compare(groups.args.keys_out, group - 1, group) >= 0) fault = OUT_OF_ORDER;
        if (!groups.counts()) continue;
        if (counts_used ? groups.counts()[group] : !groups.counts()[group] && !may_be_empty)
            fault = BAD_COUNT;
    }
}

__global__ void check_elements(Groups groups) {
    const auto *const inverse = static_cast<const uint64_t *>(groups.args.inverse_out);
    FOR_EACH_ELEMENT(row, fault ? 0 : groups.rows) {
        const uint64_t group = inverse ? inverse[row] : groups.search(row);
        if (group >= *groups.args.count_out || groups.compare(groups.args.keys, row, group)) {
            fault = KEY_MISSING;
        } else if (groups.counts()) {
            atomicAdd(&groups.counts()[group], ~0ull);
        }
    }
}

std::string take_fault() {
    const char *const texts[] = {"", "an index is out of range", "the order is wrong",
                                 "an element is not in its group", "a count is wrong"};
    uint32_t found = NONE;
    const uint32_t none = NONE;
    finish_stream("check the outputs");
    check_cuda(cudaMemcpyFromSymbol(&found, fault, sizeof found), "read the check's result");
    check_cuda(cudaMemcpyToSymbol(fault, &none, sizeof none), "reset the check");
    return texts[found];
}

}  // namespace

void generate_column(const DeviceColumn &column, const ColumnRecipe &recipe, uint64_t rows, uint64_t seed) {
    launch_over(rows, generate, column, recipe, rows, seed);
}

std::string find_order_fault(const DeviceColumn *columns, uint64_t column_count, const void *indices,
                             uint64_t rows) {
    launch_over(rows, check_order, columns, column_count, static_cast<const uint64_t *>(indices), rows);
    return take_fault();
}

std::string find_group_fault(const lanesort_unique_args &args) {
    const bool has_rows = args.layout == LANESORT_LAYOUT_ROWS;
    const Groups groups = {args, has_rows ? args.rows : args.length, has_rows ? args.length : 1,
                           static_cast<uint32_t>(lanesort_type_size(args.key_type))};
    launch_over(groups.rows, check_groups, groups, false);
    launch_over(groups.rows, check_elements, groups);
    launch_over(groups.rows, check_groups, groups, true);
    return take_fault();
}
