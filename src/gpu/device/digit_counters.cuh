// The counters of a radix pass on chip: MAX_DIGITS for each warp, one warp after another. An item draws a
// number from its warp's counter of its digit, which then moves on by Step.
#pragma once

#include "gpu/device/block.cuh"

template <uint32_t Step = 1>
struct DigitCounters {
    uint32_t *own;    // of this warp
    uint32_t *spare;  // a word for each lane, whose value does not matter

    DEVICE void clear() const {
        UNROLL for (uint32_t i = 0; i < MAX_DIGITS / 4; i += WARP_THREADS) {
            reinterpret_cast<uint4 *>(own)[i + lane_id()] = uint4{};
        }
        __syncwarp();
    }

    DEVICE void count(uint32_t digit) const { atomicAdd(own + digit, 1u); }

    // Draws in the order of the items, and for each item in that of the lanes.
    template <int N>
    DEVICE void draw_by_ballots(const uint32_t (&digits)[N], uint32_t (&numbers)[N]) const {
        const uint32_t below = lanes_below();
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t peers = lanes_with_digit(digits[i]);
            numbers[i] = own[digits[i]] + __popc(peers & below) * Step;
            __syncwarp();
            if (!(peers & ~below << 1)) own[digits[i]] = numbers[i] + Step;
            __syncwarp();
        }
    }

    // The lanes of one atomic instruction run in order on every GPU seen, but that is not promised. So the
    // caller of this or of draw_by_streaks() must check the order that results.
    template <int N>
    DEVICE void draw_by_atomics(const uint32_t (&digits)[N], uint32_t (&numbers)[N]) const {
        UNROLL for (int i = 0; i < N; i++) {
            numbers[i] = atomicAdd(own + digits[i], Step);
            __syncwarp();
        }
    }

    // The lanes whose digit is that of the lane before. Lane 0 is never among them.
    static DEVICE uint32_t repeating_lanes(uint32_t digit) {
        return __ballot_sync(~0u, digit == __shfl_up_sync(~0u, digit, 1)) & ~1u;
    }

    // Atomics on one address take turns. So here neighbouring lanes with one digit form a streak, whose first
    // lane draws for all. The others draw from spare words, since a test around an atomic would be a branch.
    template <int N>
    DEVICE void draw_by_streaks(const uint32_t (&digits)[N], uint32_t (&numbers)[N]) const {
        const uint32_t lane = lane_id(), through = 2 * lanes_below() + 1;
        uint32_t leaders[N];
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t repeating = repeating_lanes(digits[i]), later = repeating >> 1 >> lane;
            leaders[i] = top_bit(~repeating & through);
            numbers[i] = atomicAdd(leaders[i] == lane ? own + digits[i] : spare + lane,
                                   __popc(later ^ (later + 1)) * Step);
        }
        UNROLL for (int i = 0; i < N; i++) {
            numbers[i] = __shfl_sync(~0u, numbers[i], leaders[i]) + (lane - leaders[i]) * Step;
        }
    }

    // Whether streaks would pay for items like these.
    static DEVICE bool repeats_often(uint32_t digit) { return __popc(repeating_lanes(digit)) >= 6; }

    // Calls body(draw), where draw(digits, numbers) is one of the three ways.
    template <class Body>
    DEVICE void with_draw(bool by_ballots, bool by_streaks, Body body) const {
        if (by_ballots) {
            body([&](const auto &digits, auto &numbers) { draw_by_ballots(digits, numbers); });
        } else if (by_streaks) {
            body([&](const auto &digits, auto &numbers) { draw_by_streaks(digits, numbers); });
        } else {
            body([&](const auto &digits, auto &numbers) { draw_by_atomics(digits, numbers); });
        }
    }
};

// Turns each warp's count of each digit into the slot of its first such item. The first MAX_DIGITS threads
// then call noted(start, length) with their digit's run. Passes a barrier.
template <class Noted>
DEVICE void scan_digit_counters(uint32_t *counters, uint32_t *warp_sums, Noted noted) {
    const uint32_t own_warp = uniform(warp_id());
    const bool has_digit = own_warp < MAX_DIGITS / WARP_THREADS;
    // Calls body(counter, count) for each warp's counter of this thread's digit, with several reads in
    // flight.
    const auto for_counters = [&](auto body) {
        uint32_t *own = counters + own_warp * WARP_THREADS + lane_id();
        KEEP_ROLLED for (auto left = static_cast<int>(uniform(block_warps())); left > 0; left -= ITEM_GROUP) {
            uint32_t counts[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) counts[i] = i < left ? own[i * MAX_DIGITS] : 0;
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                if (i < left) body(own[i * MAX_DIGITS], counts[i]);
            }
            own += ITEM_GROUP * MAX_DIGITS;
        }
    };
    uint32_t total = 0, through = 0;
    if (has_digit) {
        for_counters([&](uint32_t &, uint32_t count) { total += count; });
        through = warp_inclusive_sum(total);
        if (lane_id() == WARP_THREADS - 1) warp_sums[own_warp] = through;
    }
    __syncthreads();
    if (!has_digit) return;
    uint32_t slot = through - total + warp_sum(lane_id() < own_warp ? warp_sums[lane_id()] : 0);
    noted(slot, total);
    for_counters([&](uint32_t &counter, uint32_t count) {
        counter = slot;
        slot += count;
    });
}
