#include "cub_sort.h"

#include <climits>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <stdexcept>

namespace {

using Sort = cudaError_t (*)(const lanesort_sort_args &, int, void *, size_t &);

template <class Key>
cudaError_t sort_keys(const lanesort_sort_args &args, int bits, void *workspace, size_t &size) {
    return cub::DeviceRadixSort::SortKeys(workspace, size, static_cast<const Key *>(args.keys),
                                          static_cast<Key *>(args.keys_out), int(args.length), 0, bits);
}

template <class Key>
cudaError_t sort_pairs(const lanesort_sort_args &args, int bits, void *workspace, size_t &size) {
    return cub::DeviceRadixSort::SortPairs(workspace, size, static_cast<const Key *>(args.keys),
                                           static_cast<Key *>(args.keys_out),
                                           static_cast<const int *>(args.payloads->in),
                                           static_cast<int *>(args.payloads->out), int(args.length), 0, bits);
}

cudaError_t sort_segments(const lanesort_sort_args &args, int, void *workspace, size_t &size) {
    const int *offsets = static_cast<const int *>(args.offsets);
    return cub::DeviceSegmentedSort::StableSortPairs(
        workspace, size, static_cast<const int *>(args.keys), static_cast<int *>(args.keys_out),
        static_cast<const int *>(args.payloads->in), static_cast<int *>(args.payloads->out), int(args.length),
        int(args.segments), offsets, offsets + 1);
}

// Each instance costs several seconds of compiling, so these are only the ones that the workloads need.
constexpr struct {
    lanesort_layout layout;
    lanesort_type type;
    size_t payload_size;
    Sort sort;
} INSTANCES[] = {
    {LANESORT_LAYOUT_ARRAY, LANESORT_UINT8, 0, sort_keys<uint8_t>},
    {LANESORT_LAYOUT_ARRAY, LANESORT_INT16, 0, sort_keys<int16_t>},
    {LANESORT_LAYOUT_ARRAY, LANESORT_INT32, 0, sort_keys<int32_t>},
    {LANESORT_LAYOUT_ARRAY, LANESORT_INT64, 0, sort_keys<int64_t>},
    {LANESORT_LAYOUT_ARRAY, LANESORT_FLOAT32, 0, sort_keys<float>},
    {LANESORT_LAYOUT_ARRAY, LANESORT_FLOAT64, 0, sort_keys<double>},
    {LANESORT_LAYOUT_ARRAY, LANESORT_INT32, 4, sort_pairs<int32_t>},
    {LANESORT_LAYOUT_ARRAY, LANESORT_INT64, 4, sort_pairs<int64_t>},
    {LANESORT_LAYOUT_SEGMENTS, LANESORT_INT32, 4, sort_segments},
};

Sort find_sort(const lanesort_sort_args &args) {
    if (args.descending || args.indices_out || args.length > INT_MAX) return nullptr;
    const size_t payload_size = args.payload_count ? args.payloads->element_size : 0;
    for (const auto &instance : INSTANCES) {
        if (instance.layout == args.layout && instance.type == args.key_type &&
            instance.payload_size == payload_size)
            return instance.sort;
    }
    return nullptr;
}

}  // namespace

std::string cub_version() {
    return std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION) + "." +
           std::to_string(CUB_SUBMINOR_VERSION);
}

bool cub_has_sort(const lanesort_sort_args &args) { return find_sort(args) != nullptr; }

void cub_sort(const lanesort_sort_args &args, int bits, void *workspace, size_t &workspace_size) {
    const cudaError_t error = find_sort(args)(args, bits, workspace, workspace_size);
    if (error != cudaSuccess) throw std::runtime_error(std::string("CUB: ") + cudaGetErrorString(error));
}
