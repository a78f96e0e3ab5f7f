// One instance of CUB's sorts. The build compiles this file once for each KEY, VALUE_SIZE and SEGMENTED.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#if SEGMENTED
#include <cub/device/device_segmented_sort.cuh>
#else
#include <cub/device/device_radix_sort.cuh>
#endif

#include "peer.h"

namespace key_types {
using uint8 = uint8_t;
using uint16 = uint16_t;
using int32 = int32_t;
using uint32 = uint32_t;
using int64 = int64_t;
using uint64 = uint64_t;
using float16 = __half;
using bfloat16 = __nv_bfloat16;
using float32 = float;
using float64 = double;
}  // namespace key_types

namespace {

using Key = key_types::KEY;
using Value = std::conditional_t<VALUE_SIZE == 8, uint64_t, uint32_t>;

cudaError_t sort(PeerCall &call) {
    const auto *keys = static_cast<const Key *>(call.keys);
    auto *keys_out = static_cast<Key *>(call.keys_out);
    [[maybe_unused]] const auto *values = static_cast<const Value *>(call.values);
    [[maybe_unused]] auto *values_out = static_cast<Value *>(call.values_out);
#if SEGMENTED && VALUE_SIZE
    return cub::DeviceSegmentedSort::StableSortPairs(call.workspace, call.workspace_size, keys, keys_out,
                                                     values, values_out, call.count, call.segments,
                                                     call.offsets, call.offsets + 1, call.stream);
#elif SEGMENTED
    return cub::DeviceSegmentedSort::StableSortKeys(call.workspace, call.workspace_size, keys, keys_out,
                                                    call.count, call.segments, call.offsets, call.offsets + 1,
                                                    call.stream);
#elif VALUE_SIZE
    return cub::DeviceRadixSort::SortPairs(call.workspace, call.workspace_size, keys, keys_out, values,
                                           values_out, call.count, 0, call.end_bit, call.stream);
#else
    return cub::DeviceRadixSort::SortKeys(call.workspace, call.workspace_size, keys, keys_out, call.count, 0,
                                          call.end_bit, call.stream);
#endif
}

#define QUOTE(name) #name
#define NAME_OF(key) QUOTE(key)
[[maybe_unused]] const bool added = add_cub_sort({NAME_OF(KEY), VALUE_SIZE, SEGMENTED, sort});

}  // namespace
