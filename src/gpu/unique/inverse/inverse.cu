// Writes a long inverse. A store to a random position fills only part of a sector, which makes a plain
// scatter slow. So pairs of position and group are first binned by window of positions, in one or more
// passes, and each window is then assembled in shared memory. The positions are a permutation, so a bin's
// pairs fill exactly its own range of the target, and no pass needs a histogram.
#include "gpu/device/elements.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/marks/marked_tiles.cuh"
#include "gpu/unique/inverse/params.h"

constexpr int N = MARKS_PER_THREAD;

// The shared memory of a binning pass, as inverse.c sizes it.
struct BinningArrays {
    uint32_t *counters = after_marked_tile<uint32_t>();  // one a bin
    uint32_t *shifts = counters + blockDim.x;  // one a bin: from a staged slot to its place in the target
    uint2 *staged = reinterpret_cast<uint2 *>(shifts + blockDim.x);  // the tile's pairs, by bin
};

// Moves a tile's striped pairs to their bins. The tile can reach as many bins as the block has threads, from
// `first_bin` on.
template <class GroupOf>
DEVICE void bin_pairs(const inverse_params &params, const uint32_t (&positions)[N], GroupOf group_of,
                      uint32_t length, uint32_t first_bin) {
    const BinningArrays shared;
    const auto bin_of = [&](uint32_t position) { return (position >> params.bin_shift) - first_bin; };
    const StripedPrefix<N> holds(length);

    // Count the tile's pairs in each bin.
    shared.counters[threadIdx.x] = 0;
    __syncthreads();
    UNROLL for (int i = 0; i < N; i++) {
        if (holds(i)) atomicAdd(&shared.counters[bin_of(positions[i])], 1u);
    }
    __syncthreads();

    // Claim room in each bin of the target.
    const uint32_t bin = first_bin + threadIdx.x, count = shared.counters[threadIdx.x];
    const uint32_t filled = count ? atomicAdd(&params.filled[bin], count) : 0;
    const uint32_t start = block_sum(count, marked_tile_scans().spare_scan).before;
    shared.counters[threadIdx.x] = start;
    __syncthreads();

    // Stage the pairs by bin, so that neighbouring threads write neighbouring pairs.
    UNROLL for (int i = 0; i < N; i++) {
        if (holds(i))
            shared.staged[atomicAdd(&shared.counters[bin_of(positions[i])], 1u)] =
                make_uint2(positions[i], group_of(i));
    }
    shared.shifts[threadIdx.x] = (bin << params.bin_shift) + filled - start;
    __syncthreads();
    for (uint32_t slot = threadIdx.x; slot < length; slot += blockDim.x) {
        const uint2 pair = shared.staged[slot];
        static_cast<uint2 *>(params.target)[shared.shifts[bin_of(pair.x)] + slot] = pair;
    }
}

KERNEL(bin_inverse, inverse_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    for (uint32_t stretch = blockIdx.x; stretch < params.marks.cut.stretches; stretch += gridDim.x) {
        for_marked_tiles(params.marks, stretch, [&](const MarkedTile &tile) {
            const StripedPrefix<N> holds(tile.length);
            const uint32_t first_slot = striped_slot<N>(0);
            uint32_t positions[N];
            with_word<4, 8>(params.indices.width, [&](auto word) {
                const auto *const own =
                    segment_start<decltype(word)>(params.indices, 0, tile.start) + first_slot;
                UNROLL for (int i = 0; i < N; i++) {
                    positions[i] = holds(i) ? static_cast<uint32_t>(own[i * WARP_THREADS]) : 0;
                }
            });
            const auto group_of = [&](int i) {
                return static_cast<uint32_t>(tile.group_at(first_slot + i * WARP_THREADS));
            };
            bin_pairs(params, positions, group_of, tile.length, 0);
        });
    }
}

// A tile lies within one bin of the pass before.
KERNEL(rebin_inverse, inverse_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const uint64_t pairs = params.marks.cut.length;
    KEEP_ROLLED for (uint64_t start = uint64_t{blockIdx.x} * marked_tile_length(); start < pairs;
                     start += grid_threads() * N) {
        const auto length = static_cast<uint32_t>(lesser<uint64_t>(marked_tile_length(), pairs - start));
        const StripedPrefix<N> holds(length);
        const uint2 *const own = static_cast<const uint2 *>(params.source) + start + striped_slot<N>(0);
        uint32_t positions[N], groups[N];
        UNROLL for (int i = 0; i < N; i++) {
            const uint2 pair = holds(i) ? own[i * WARP_THREADS] : make_uint2(0, 0);
            positions[i] = pair.x;
            groups[i] = pair.y;
        }
        const auto first_bin =
            static_cast<uint32_t>(start >> params.source_shift << params.source_shift >> params.bin_shift);
        bin_pairs(
            params, positions, [&](int i) { return groups[i]; }, length, first_bin);
    }
}

// A window is on chip before any of it is written, so its pairs may lie in an int64 inverse itself.
KERNEL(place_inverse, inverse_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const uint64_t pairs = params.marks.cut.length, window = uint64_t{1} << params.source_shift;
    uint32_t *const groups = shared_at<uint32_t>(0);
    KEEP_ROLLED for (uint64_t start = blockIdx.x * window; start < pairs; start += gridDim.x * window) {
        const auto length = static_cast<uint32_t>(lesser(window, pairs - start));
        const uint2 *const source = static_cast<const uint2 *>(params.source) + start;
        KEEP_ROLLED for (uint32_t first = striped_slot<N>(0); first < length; first += N * blockDim.x) {
            uint2 loaded[N];
            UNROLL for (uint32_t i = 0; i < N; i++) {
                loaded[i] =
                    first + i * WARP_THREADS < length ? source[first + i * WARP_THREADS] : make_uint2(0, 0);
            }
            UNROLL for (uint32_t i = 0; i < N; i++) {
                if (first + i * WARP_THREADS < length)
                    groups[loaded[i].x - static_cast<uint32_t>(start)] = loaded[i].y;
            }
        }
        __syncthreads();
        with_word<4, 8>(params.inverse.width, [&](auto word) {
            auto *const target = segment_start<decltype(word)>(params.inverse, 0, start);
            for (uint32_t slot = threadIdx.x; slot < length; slot += blockDim.x) target[slot] = groups[slot];
        });
        __syncthreads();
    }
}
