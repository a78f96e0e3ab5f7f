// The bitonic sort of the textbooks: blocks sort tiles in shared memory, then every step is a launch.
#include "peer.h"

namespace {

constexpr uint32_t TILE = 8192;
constexpr uint32_t TILE_THREADS = 1024;
constexpr uint32_t STEP_THREADS = 256;

// Orders one of a step's pairs. keys[0] lies at `base` in the array, whose runs alternate in direction.
__device__ void exchange(uint32_t *keys, uint32_t base, uint32_t pair, uint32_t distance, uint32_t run) {
    const uint32_t low = 2 * pair - (pair & (distance - 1));
    const uint32_t a = keys[low];
    const uint32_t b = keys[low + distance];
    if ((a > b) == (((base + low) & run) == 0)) {
        keys[low] = b;
        keys[low + distance] = a;
    }
}

__global__ void step(uint32_t *keys, uint32_t distance, uint32_t run) {
    exchange(keys, 0, blockIdx.x * STEP_THREADS + threadIdx.x, distance, run);
}

__global__ void sort_tiles(uint32_t *keys) {
    __shared__ uint32_t tile[TILE];
    const uint32_t base = blockIdx.x * TILE;
    for (uint32_t i = threadIdx.x; i < TILE; i += TILE_THREADS) tile[i] = keys[base + i];
    __syncthreads();
    for (uint32_t run = 2; run <= TILE; run *= 2) {
        for (uint32_t distance = run / 2; distance; distance /= 2) {
            for (uint32_t pair = threadIdx.x; pair < TILE / 2; pair += TILE_THREADS) {
                exchange(tile, base, pair, distance, run);
            }
            __syncthreads();
        }
    }
    for (uint32_t i = threadIdx.x; i < TILE; i += TILE_THREADS) keys[base + i] = tile[i];
}

}  // namespace

cudaError_t textbook_bitonic_sort(PeerCall &call) {
    if (!call.workspace) {
        call.workspace_size = 0;
        return cudaSuccess;
    }
    auto *keys = static_cast<uint32_t *>(call.keys_out);
    const auto count = static_cast<uint32_t>(call.count);
    sort_tiles<<<count / TILE, TILE_THREADS, 0, call.stream>>>(keys);
    for (uint32_t run = 2 * TILE; run <= count; run *= 2) {
        for (uint32_t distance = run / 2; distance; distance /= 2) {
            step<<<count / 2 / STEP_THREADS, STEP_THREADS, 0, call.stream>>>(keys, distance, run);
        }
    }
    return cudaGetLastError();
}
