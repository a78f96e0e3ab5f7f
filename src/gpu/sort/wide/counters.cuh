// The counters from which the wide pass draws its items' slots.
//
// With thousands of digits there is no room for counters of each warp. Instead, the lower warps count in the
// low half of each word, and the upper warps in the high half. Where equal digits must keep their order, the
// warps of each half draw in turn.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/sort/wide/params.h"

// A 16-bit number for each of a thread's items: first the offset of its digit's counter, then its slot.
template <int N>
struct Halves {
    uint32_t pairs[N / 2];

    DEVICE uint32_t operator[](int item) const {
        return item % 2 ? pairs[item / 2] >> 16 : pairs[item / 2] & 0xffff;
    }
    DEVICE void set(int item, uint32_t half) {
        pairs[item / 2] = __byte_perm(pairs[item / 2], half, item % 2 ? 0x5410 : 0x3254);
    }
};

struct SlotCounters {
    // Every number that a spare counter hands out has this bit set, and no slot has.
    static constexpr uint32_t SET_ASIDE = 0x8000;

    const wide_pass_params &params;
    uint32_t digits;  // one more takes the slots beyond the tile

    static DEVICE uint32_t offset_of(uint32_t digit) { return digit * sizeof(uint32_t); }
    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(params.shared.scan_storage); }

    static DEVICE uint32_t turns() { return (block_warps() + 1) / 2; }
    static DEVICE bool is_upper() { return warp_id() >= turns(); }
    static DEVICE uint32_t own_turn() { return is_upper() ? warp_id() - turns() : warp_id(); }
    static DEVICE uint32_t own_one() { return is_upper() ? 1u << 16 : 1; }

    DEVICE uint32_t *at(uint32_t offset) const {
        return shared_at<uint32_t>(params.shared.counters + offset);
    }

    DEVICE void clear() const {
        KEEP_ROLLED for (uint32_t i = threadIdx.x; i < wide_groups(digits) * 2; i += blockDim.x) {
            shared_at<uint4>(params.shared.counters)[i] = make_uint4(0, 0, 0, 0);
        }
    }

    // Turns the counts into the first slots of both halves, and writes the tile's entries of the run table.
    // Passes a barrier.
    DEVICE void start_runs(const wide_tile &tile) const {
        static_assert(WIDE_GROUP == 8, "a thread takes two vectors of counters");
        // Threads beyond the last group count it again. They come last in the sum, so that does no harm.
        uint4 *const own =
            shared_at<uint4>(params.shared.counters) + 2 * lesser(opaque(threadIdx.x), digits / WIDE_GROUP);
        const uint32_t counted = sum_of(own[0]) + sum_of(own[1]);
        uint32_t start = block_sum(sum_of_halves(counted), scan_storage()).before;
        if (threadIdx.x * WIDE_GROUP > digits) return;
        const auto advance = [&](uint32_t &counter) {
            const uint32_t counts = counter;
            counter = start * 0x10001 + (counts << 16);
            start += sum_of_halves(counts);
        };
        const size_t first_group = size_t{tile.index - tile.number} * wide_groups(params.level.most_digits);
        uint2 *const entries = opaque(reinterpret_cast<uint2 *>(params.level.runs) +
                                      2 * (first_group + (threadIdx.x * tile.tiles + tile.number)));
        KEEP_ROLLED for (int i = 0; i < 2; i++) {
            uint4 vector = own[i];
            advance(vector.x), advance(vector.y), advance(vector.z), advance(vector.w);
            own[i] = vector;
            entries[i] =
                make_uint2(__byte_perm(vector.x, vector.y, 0x5410), __byte_perm(vector.z, vector.w, 0x5410));
        }
    }

    // Replaces the counters' offsets by slots.
    template <int N>
    DEVICE void draw(Halves<N> &items) const {
        constexpr int IN_FLIGHT = 8;
        const uint32_t one = own_one(), own_halves = is_upper() ? 0x7632 : 0x5410;
        UNROLL for (int first = 0; first < N; first += IN_FLIGHT) {
            uint32_t drawn[IN_FLIGHT];
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                drawn[i] = atomicAdd(at(items[first + i]), one);
                __syncwarp();
            }
            UNROLL for (int i = 0; i < IN_FLIGHT; i += 2) {
                items.pairs[(first + i) / 2] = __byte_perm(drawn[i], drawn[i + 1], own_halves);
            }
        }
    }

    // Holds once all slots are drawn.
    DEVICE uint32_t run_end(uint32_t digit) const {
        return shared_at<uint32_t>(params.shared.counters)[digit] >> 16;
    }

    // ---- Items that are set aside ----
    //
    // Atomics on one address take turns, and keys that get splitters may be heavy or nearly sorted. So a warp
    // may set aside its items of one digit. They draw from spare counters, and one atomic serves all.

    // The count of the warp's items that are set aside, above the offset of their digit's counter; 0 if there
    // are none. After the warp's draw, it holds their first slot.
    DEVICE uint32_t &set_aside() const { return scan_storage()[WARP_THREADS + warp_id()]; }
    DEVICE uint32_t spare() const {
        return offset_of(wide_groups(params.level.most_digits) * WIDE_GROUP + lane_id());
    }

    // Counts the items. If many lanes have the same digit in their middle item, that digit is set aside.
    template <int N>
    DEVICE void count_setting_aside(Halves<N> &items) const {
        constexpr uint32_t MANY = 10;
        const uint32_t one = own_one();
        const uint32_t voted =
            warp_max(__popc(lanes_with_digit(items[N / 2] / offset_of(1))) << 16 | items[N / 2]);
        if (voted >> 16 >= MANY) {
            const uint32_t common = voted & 0xffff, own_spare = spare();
            uint32_t count = 0;
            UNROLL for (int i = 0; i < N; i++) {
                if (items[i] != common) continue;
                items.set(i, own_spare);
                count++;
            }
            count = warp_sum(count);
            if (lane_id() == 0) {
                atomicAdd(at(common), count * one);
                set_aside() = count << 16 | common;
            }
        }
        UNROLL for (int i = 0; i < N; i++) {
            if (i % 2 == 0) items.pairs[i / 2] = opaque(items.pairs[i / 2]);
            atomicAdd(at(items[i]), one);
        }
    }

    // Between the counting and the draw, with barriers on both sides.
    DEVICE void mark_spares() const {
        if (warp_id() == 0) *at(spare()) = SET_ASIDE * 0x10001;
    }

    DEVICE void draw_for_set_aside() const {
        if (lane_id() != 0) return;
        const uint32_t drawn = atomicAdd(at(set_aside() & 0xffff), (set_aside() >> 16) * own_one());
        set_aside() = is_upper() ? drawn >> 16 : drawn & 0xffff;
    }

    template <int N>
    DEVICE void place_set_aside(Halves<N> &slots) const {
        uint32_t next = set_aside();
        const uint32_t below = lanes_below();
        UNROLL for (int i = 0; i < N; i++) {
            const bool is_set_aside = slots.pairs[i / 2] & SET_ASIDE << i % 2 * 16;
            const uint32_t lanes = __ballot_sync(~0u, is_set_aside);
            if (is_set_aside) slots.set(i, next + __popc(lanes & below));
            next += __popc(lanes);
        }
    }
};
