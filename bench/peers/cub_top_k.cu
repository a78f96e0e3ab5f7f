#include "../device.h"
#include "cub_top_k.h"

#if __has_include(<cub/device/device_topk.cuh>)
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>

const bool HAS_CUB_TOP_K = true;

void cub_top_k(void *workspace, size_t &workspace_size, const float *keys, float *keys_out,
               int64_t *indices_out, uint64_t length, uint64_t k) {
    namespace execution = cuda::execution;
    const auto loosest =
        execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    const auto environment = cuda::std::execution::env{cuda::stream_ref{bench_stream()}, loosest};
    check_cuda(cub::DeviceTopK::MaxPairs(
                   workspace, workspace_size, keys, keys_out, cuda::counting_iterator<int64_t>(0),
                   indices_out, static_cast<uint32_t>(length), static_cast<uint32_t>(k), environment),
               "run CUB's top-k");
}
#else
const bool HAS_CUB_TOP_K = false;

void cub_top_k(void *, size_t &, const float *, float *, int64_t *, uint64_t, uint64_t) {
    throw std::runtime_error("this CUB has no DeviceTopK");
}
#endif
