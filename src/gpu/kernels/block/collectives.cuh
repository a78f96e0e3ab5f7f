// Scans and reductions across a block. Each passes one barrier and uses EXCHANGE_SIZE bytes at `exchange`,
// which the block may reuse only after another barrier.
#pragma once

#include "warp/collectives.cuh"

struct BlockSum {
    uint32_t before; // in lower threads
    uint32_t total;
};

DEVICE BlockSum block_sum(uint32_t value, uint32_t *exchange) {
    const uint32_t through = warp_inclusive_sum(value);
    if (lane_id() == WARP_THREADS - 1) exchange[warp_id()] = through;
    __syncthreads();
    const uint32_t of_warp = lane_id() < block_warps() ? exchange[lane_id()] : 0;
    return {through - value + warp_sum(lane_id() < warp_id() ? of_warp : 0), warp_sum(of_warp)};
}

template <class Word>
struct RankRange {
    Word low = ~Word{0}, high = 0;
    Word ones = 0, zeros = 0; // the bits that are so in some rank

    DEVICE void add(Word rank) {
        low = lesser(low, rank);
        high = greater(high, rank);
        ones |= rank;
        zeros |= ~rank;
    }

    DEVICE uint32_t constant_low_bits() const { return trailing_zeros<Word>(ones & zeros); }
    DEVICE RankRange over_warp() const { return {warp_min(low), warp_max(high), warp_or(ones), warp_or(zeros)}; }

    DEVICE RankRange over_block(uint32_t *exchange) const {
        Word *const words = reinterpret_cast<Word *>(exchange) + lane_id();
        RankRange range = over_warp();
        if (lane_id() == warp_id()) {
            words[0] = range.low;
            words[WARP_THREADS] = range.high;
            words[2 * WARP_THREADS] = range.ones;
            words[3 * WARP_THREADS] = range.zeros;
        }
        __syncthreads();
        if (lane_id() < block_warps()) {
            range = {words[0], words[WARP_THREADS], words[2 * WARP_THREADS], words[3 * WARP_THREADS]};
        }
        return range.over_warp();
    }
};
