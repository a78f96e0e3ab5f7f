// Finds the ranks of 32 keys by counting the keys of their row that precede each. Every warp holds the same
// 32, one a lane, and counts over its share of the row.
#include <string.h>

#include "gpu/device/keys.cuh"
#include "gpu/sort/compare/params.h"

template <class Bits>
struct Comparison {
    static constexpr uint32_t PER_VECTOR = sizeof(uint4) / sizeof(Bits);

    const compare_params &params;
    uint32_t row, first;  // of the block's keys

    DEVICE Bits *ordered_keys() const { return shared_at<Bits>(params.shared.ordered_keys); }

    // Padding takes the greatest ordered bits and comes after every key, so it precedes none.
    DEVICE void load_ordered() const {
        constexpr uint32_t IN_FLIGHT = 8;
        const OrderedBits<Bits> to_ordered(params.order);
        const uint32_t slots = params.row_blocks * WARP_THREADS;
        with_key_bits<Bits>(params.order.width, [&](auto word) {
            const auto *const keys = segment_start<decltype(word)>(params.source.keys, row, 0);
            KEEP_ROLLED for (uint32_t own = threadIdx.x; own < slots; own += IN_FLIGHT * blockDim.x) {
                Bits loaded[IN_FLIGHT];
                UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                    loaded[i] = keys[lesser(own + i * blockDim.x, params.length - 1)];
                }
                UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                    const uint32_t slot = own + i * blockDim.x;
                    if (slot < slots)
                        ordered_keys()[slot] = slot < params.length ? to_ordered(loaded[i]) : ~Bits{0};
                }
            }
        });
    }

    // Over this warp's share of the slots in [start, end), which are whole vectors.
    template <class Precedes>
    DEVICE uint32_t count(uint32_t start, uint32_t end, Precedes precedes) const {
        uint32_t counted = 0;
        _Pragma("unroll 4") for (uint32_t slot = start + warp_id() * PER_VECTOR; slot < end;
                                 slot += block_warps() * PER_VECTOR) {
            const uint4 vector = *reinterpret_cast<const uint4 *>(ordered_keys() + slot);
            Bits others[PER_VECTOR];
            memcpy(others, &vector, sizeof vector);
            UNROLL for (uint32_t i = 0; i < PER_VECTOR; i++) counted += precedes(others[i], slot + i);
        }
        return counted;
    }

    DEVICE uint32_t count_before(uint32_t position) const {
        const Bits own = ordered_keys()[position];
        return count(0, first, [&](Bits other, uint32_t) { return other <= own; }) +
               count(
                   first, first + WARP_THREADS,
                   [&](Bits other, uint32_t slot) { return slot < position ? other <= own : other < own; }) +
               count(first + WARP_THREADS, params.row_blocks * WARP_THREADS,
                     [&](Bits other, uint32_t) { return other < own; });
    }

    DEVICE void move(const column &source, const column &target, uint32_t position, uint32_t place) const {
        if (!target.base) return;
        with_word(source.width, [&](auto word) {
            segment_start<decltype(word)>(target, row, 0)[place] =
                segment_start<decltype(word)>(source, row, 0)[position];
        });
    }

    DEVICE void run() const {
        uint32_t &place = shared_at<uint32_t>(params.shared.places)[lane_id()];
        const uint32_t position = first + lane_id();
        if (warp_id() == 0) place = 0;
        load_ordered();
        __syncthreads();
        atomicAdd(&place, count_before(position));
        __syncthreads();
        if (position >= params.length || place >= params.kept) return;
        if (warp_id() == 0) move(params.source.keys, params.target.keys, position, place);
        if (warp_id() != block_warps() - 1) return;
        move(params.source.values, params.target.values, position, place);
        if (!params.indices.base) return;
        with_word<4, 8>(params.indices.width, [&](auto word) {
            segment_start<decltype(word)>(params.indices, row, 0)[place] = position;
        });
    }
};

template <class Bits>
DEVICE void compare_all(const compare_params &params) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const uint32_t row = blockIdx.x / params.row_blocks;
    Comparison<Bits>{params, row, (blockIdx.x - row * params.row_blocks) * WARP_THREADS}.run();
}

KERNEL(compare_all_32, compare_params, 512, 2) { compare_all<uint32_t>(params); }
KERNEL(compare_all_64, compare_params, 512, 2) { compare_all<uint64_t>(params); }
