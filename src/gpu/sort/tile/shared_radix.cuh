// Radix passes over a tile of words in shared memory, for keys too clustered for a counting step.
//
// Words are ranked by plain atomics. Those of one warp instruction run in lane order on every GPU seen,
// which makes a pass stable, but that is not promised. So a pass is only sure to permute the words, and the
// caller must check that the last one left them sorted.
#pragma once

#include "gpu/sort/tile/counting_sort.cuh"

// The counters are 16 bits each, by digit and then by warp, in the place of a counting step's bins.
struct SharedRadix {
    static constexpr int N = ITEMS_PER_THREAD;
    static constexpr uint32_t DIGIT_BITS = 8;

    const CountingSort &space;

    // The 32-bit words that one digit's counters take. An odd number spreads the digits over the banks.
    static DEVICE uint32_t stride() { return (block_warps() + 1) / 2 | 1; }

    // Atomics on one address take turns, so the warp's commonest digit is counted by ballot instead. Returns
    // each word's rank among the warp's words of its digit, two to a register.
    template <class DigitAt>
    DEVICE void rank_in_warp(uint32_t (&places)[N / 2], DigitAt digit_at) const {
        // From sm_100 on, ptxas would otherwise keep these tests through all passes, and spill.
        const StripedPrefix<N> holds(ARCHITECTURE >= 100 ? uniform(space.length) : space.length);
        const uint32_t first_digit = digit_at(0);
        const uint32_t common =
            warp_max(__popc(lanes_with_digit(first_digit)) << DIGIT_BITS | first_digit) % MAX_DIGITS;
        uint32_t *const counters = space.bins + warp_id() / 2;
        uint32_t *const spare = space.scratch().spare_bins + lane_id();
        const uint32_t half = warp_id() % 2 * 16, below = lanes_below();
        uint32_t commons = 0;
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t digit = digit_at(i);
            const uint32_t lanes = __ballot_sync(~0u, holds(i) && digit == common);
            const uint32_t drawn =
                atomicAdd(holds(i) && digit != common ? counters + digit * stride() : spare, 1u << half);
            const uint32_t place = digit == common ? commons + __popc(lanes & below) : drawn >> half;
            places[i / 2] = i % 2 ? __byte_perm(places[i / 2], place, 0x5410) : place;
            commons += __popc(lanes);
        }
        if (lane_id() == 0) atomicAdd(counters + common * stride(), commons << half);
    }

    DEVICE void scan() const {
        const uint4 low = space.own_bins(0), high = space.own_bins(1);
        const BlockSum scanned =
            block_sum(sum_of_halves(sum_of(low)) | sum_of_halves(sum_of(high)) << 16, space.scan_storage);
        space.own_bins(0) = starts_of_pairs(low, scanned.before & 0xffff);
        space.own_bins(1) = starts_of_pairs(high, (scanned.before >> 16) + (scanned.total & 0xffff));
    }

    // Puts the striped words into the tile, ordered by the digit at `shift` of their distance from `low`. If
    // the bins lie inside the tile, word_at(item) must not read it.
    template <class WordAt>
    DEVICE void pass(WordAt word_at, uint32_t low, uint32_t shift) const {
        const auto digit_of = [&](uint32_t word) { return (opaque(word) - low) >> shift & (MAX_DIGITS - 1); };
        uint32_t slots[N / 2] = {};
        __syncthreads();
        space.clear();
        __syncthreads();
        if (warp_has_slots<N>(space.length))
            rank_in_warp(slots, [&](int item) { return digit_of(word_at(item)); });
        __syncthreads();
        scan();
        __syncthreads();
        Packed words;
        UNROLL for (int i = 0; i < N; i++) words[i] = word_at(i);
        if (warp_has_slots<N>(space.length)) {
            const uint16_t *const starts = reinterpret_cast<const uint16_t *>(space.bins) + warp_id();
            UNROLL for (int i = 0; i < N; i++) {
                slots[i / 2] += uint32_t{starts[digit_of(words[i]) * 2 * stride()]} << i % 2 * 16;
            }
        }
        __syncthreads();
        for_held_slots<N>(space.length,
                          [&](int i) { space.tile[slots[i / 2] >> i % 2 * 16 & 0xffff] = words[i]; });
        __syncthreads();
    }
};
