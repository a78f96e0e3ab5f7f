// Orders a tile's items by an 8-bit digit in shared memory: count the digits, turn the counts into slots,
// then hand the slots out. Radix passes and partition passes both do this.
//
// The slots of a warp that lie beyond the tile hold padding, with a digit that puts it last. Then no step
// needs a test for each item, which around an atomic would be a branch.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/columns.cuh"
#include "gpu/sort/passes/params.h"

// A thread's digits, four to a register.
template <int N>
struct Digits {
    uint32_t packed[N / 4];

    DEVICE uint32_t operator[](int item) const { return __byte_perm(packed[item / 4], 0, 0x4440 + item % 4); }

    // Takes the low byte of each of `digits`, from item `first` on.
    template <class Bits, int Count>
    DEVICE void set(int first, const Bits (&digits)[Count]) {
        UNROLL for (int i = 0; i < Count; i += 4) {
            const auto pair = [&](int k) {
                return __byte_perm(static_cast<uint32_t>(digits[k]), static_cast<uint32_t>(digits[k + 1]),
                                   0x0040);
            };
            packed[(first + i) / 4] = __byte_perm(pair(i), pair(i + 2), 0x5410);
        }
    }

    DEVICE void replace(int item, uint32_t digit) {
        packed[item / 4] = __byte_perm(packed[item / 4], digit, 0x3210 ^ (item % 4 ^ 4) << item % 4 * 4);
    }

    DEVICE void pad(uint32_t length, uint32_t digit) {
        if (warp_first_slot<N>() + N * WARP_THREADS <= length) return;
        const int held = StripedPrefix<N>(length).count();
        UNROLL for (int i = 0; i < N / 4; i++) {
            const auto padding =
                static_cast<uint32_t>(uint64_t{~0u} << 8 * lesser(greater(held - 4 * i, 0), 4));
            packed[i] = (packed[i] & ~padding) | (digit * 0x01010101 & padding);
        }
    }

    // Keeps the compiler from holding the unpacked digits from one phase to the next.
    DEVICE Digits afresh() const {
        Digits copy;
        UNROLL for (int i = 0; i < N / 4; i++) copy.packed[i] = opaque(packed[i]);
        return copy;
    }
};

// Thread d holds the run of digit d.
struct DigitRun {
    uint32_t start, length;
};

// A barrier must come between this and counting.
DEVICE void clear_counters(uint32_t *counters, uint32_t count) {
    KEEP_ROLLED for (uint32_t i = threadIdx.x; i < count / 4; i += blockDim.x) {
        reinterpret_cast<uint4 *>(counters)[i] = make_uint4(0, 0, 0, 0);
    }
}

// Equal digits keep their order. Each warp has MAX_DIGITS counters, and ballots order its lanes, because the
// order of a warp's atomics is not promised.
template <int N>
struct StableSlots {
    uint32_t *counters;
    uint32_t length;

    static DEVICE uint32_t counter_count() {
        return divide_up<uint32_t>(block_warps(), WARPS_AT_ONCE) * WARPS_AT_ONCE * MAX_DIGITS;
    }
    DEVICE uint32_t *own_counters() const { return counters + warp_id() * MAX_DIGITS; }

    // The block has at least `digit_count` threads. A barrier must come between this and hand_out().
    DEVICE DigitRun count(const Digits<N> &digits, uint32_t digit_count, uint32_t *scan_storage) const {
        if (warp_has_slots<N>(length)) {
            uint32_t *const own = own_counters();
            UNROLL for (int i = 0; i < N; i++) atomicAdd(&own[digits[i]], 1u);
        }
        __syncthreads();
        const uint32_t warps = threadIdx.x < digit_count ? divide_up<uint32_t>(length, N * WARP_THREADS) : 0;
        uint32_t total = 0;
        KEEP_ROLLED for (uint32_t warp = 0; warp < warps; warp += WARPS_AT_ONCE) {
            const uint32_t *const first = counters + warp * MAX_DIGITS + threadIdx.x;
            UNROLL for (uint32_t k = 0; k < WARPS_AT_ONCE; k++) total += first[k * MAX_DIGITS];
        }
        const uint32_t start = block_sum(total, scan_storage).before;
        uint32_t next = start;
        KEEP_ROLLED for (uint32_t warp = 0; warp < warps; warp += WARPS_AT_ONCE) {
            uint32_t *const first = counters + warp * MAX_DIGITS + threadIdx.x;
            UNROLL for (uint32_t k = 0; k < WARPS_AT_ONCE; k++) {
                const uint32_t counted = first[k * MAX_DIGITS];
                first[k * MAX_DIGITS] = next;
                next += counted;
            }
        }
        return {start, total};
    }

    // Gives each item a slot, and stages keys[item] there. Only warps that have slots call this.
    template <class Staged, class Keys>
    DEVICE void hand_out(uint32_t (&slots)[N], const Digits<N> &digits, Staged *staged,
                         const Keys &keys) const {
        const uint32_t below = lanes_below(), above = ~(2 * below + 1);
        uint32_t *const own = own_counters();
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t peers = lanes_with_digit(digits[i]);
            uint32_t &counter = own[digits[i]];
            slots[i] = counter + __popc(peers & below);
            __syncwarp();
            if (!(peers & above)) counter = slots[i] + 1;
            __syncwarp();
            staged[slots[i]] = static_cast<Staged>(keys[i]);
        }
    }

    // Atomics on one address take turns, and from about ten lanes on ballots are faster.
    static DEVICE bool warp_is_lopsided(uint32_t digit) {
        constexpr int TURNS = 10;
        const auto lanes_like = [&](uint32_t lane) {
            return __popc(__ballot_sync(~0u, digit == __shfl_sync(~0u, digit, lane)));
        };
        return max(lanes_like(0), lanes_like(WARP_THREADS - 1)) >= TURNS;
    }

    // Hands out the slots by plain atomics, at a tenth of the instructions. The order within one warp
    // instruction is then the GPU's choice: lane order on every GPU seen, but not promised. The caller must
    // check it.
    template <class Staged, class Keys>
    DEVICE void hand_out_unchecked(uint32_t (&slots)[N], const Digits<N> &digits, Staged *staged,
                                   const Keys &keys, bool by_ballots) const {
        constexpr int IN_FLIGHT = 4;
        if (by_ballots || warp_is_lopsided(digits[0])) return hand_out(slots, digits, staged, keys);
        uint32_t *const own = own_counters();
        UNROLL for (int first = 0; first < N; first += IN_FLIGHT) {
            UNROLL for (int i = first; i < first + IN_FLIGHT; i++) {
                slots[i] = atomicAdd(&own[digits[i]], 1u);
                __syncwarp();
            }
            UNROLL for (int i = first; i < first + IN_FLIGHT; i++) {
                staged[slots[i]] = static_cast<Staged>(keys[i]);
            }
        }
    }
};

// Hands out slots unchecked, and stages each item's origin in its slot, in the place of the counters. The
// block then looks for neighbours out of order.
template <int N>
struct CheckedSlots {
    static_assert(N * WARP_THREADS * sizeof(uint16_t) <= MAX_DIGITS * sizeof(uint32_t), "the origins fit");

    StableSlots<N> stable;

    DEVICE uint16_t *origins() const { return reinterpret_cast<uint16_t *>(stable.counters); }

    // Stages the keys and their origins. False if the atomics may have run out of lane order; the caller then
    // repeats the step with `by_ballots`. That order is always right, so the caller ignores the second
    // result. Passes barriers.
    template <class Staged, class Bits>
    DEVICE bool stage(const Digits<N> &digits, Staged *staged, const Bits (&keys)[N], bool by_ballots) const {
        const bool has_slots = warp_has_slots<N>(stable.length);
        uint32_t slots[N] = {};
        if (has_slots) stable.hand_out_unchecked(slots, digits, staged, keys, by_ballots);
        __syncthreads();
        if (has_slots) {
            const uint32_t first_slot = striped_slot<N>(0);
            UNROLL for (int i = 0; i < N; i++) {
                origins()[slots[i]] = static_cast<uint16_t>(first_slot + i * WARP_THREADS);
            }
        }
        __syncthreads();
        return !__syncthreads_or(has_slots && steps_back());
    }

    // Whether an origin is lower than the one before it by less than 32, as those of two lanes of one
    // instruction would be. The ends of two digits' runs, or the padding, seldom look the same, and then only
    // cost a retry.
    DEVICE bool steps_back() const {
        const uint32_t own = blocked_slot<N>();
        uint32_t previous = own ? origins()[own - 1] : 0, least = WARP_THREADS;
        UNROLL for (int first = 0; first < N; first += 8) {
            const uint4 vector = *reinterpret_cast<const uint4 *>(origins() + own + first);
            const uint32_t pairs[4] = {vector.x, vector.y, vector.z, vector.w};
            UNROLL for (const uint32_t pair : pairs) {
                least =
                    lesser(least, lesser(previous - (pair & 0xffff) - 1, (pair & 0xffff) - (pair >> 16) - 1));
                previous = pair >> 16;
            }
        }
        return least < WARP_THREADS - 1;
    }
};

// Equal digits come in any order, so padding needs a digit of its own. Each digit has 2^replica_bits
// counters, picked by lane: with 32 of them no two lanes share a bank, whatever their digits.
template <int N>
struct UnorderedSlots {
    uint32_t *counters;
    uint32_t length, replica_bits;

    // Returns a function from an item and its digit to their counter.
    //
    // In a tile of one digit all replicas would count the same multiple of 32, and so hand out slots in one
    // bank. The last replica's first items therefore go to the others, one each, which makes their counts
    // odd.
    DEVICE auto own_counters() const {
        const uint32_t last = (1u << replica_bits) - 1, own = lane_id() & last;
        const uint32_t lent = own == last ? lesser(opaque(threadIdx.x) >> replica_bits, last) : own;
        return [usual = reinterpret_cast<char *>(counters + own),
                first = reinterpret_cast<char *>(counters + lent),
                stride = opaque(4u << replica_bits)](int item, uint32_t digit) {
            return reinterpret_cast<uint32_t *>((item ? usual : first) + digit * stride);
        };
    }

    DEVICE DigitRun count(const Digits<N> &digits, uint32_t digit_count, uint32_t *scan_storage) const {
        if (warp_has_slots<N>(length)) {
            const auto counter = own_counters();
            UNROLL for (int i = 0; i < N; i++) atomicAdd(counter(i, digits[i]), 1u);
        }
        __syncthreads();
        // Neighbouring threads start at different vectors, and so in different banks.
        const uint32_t vectors = threadIdx.x < digit_count ? 1u << replica_bits >> 2 : 0;
        const auto vector = [&](uint32_t k) -> uint4 & {
            const uint32_t first = threadIdx.x * vectors;
            return reinterpret_cast<uint4 *>(counters)[first + ((k + first / 8) & (vectors - 1))];
        };
        uint32_t total = 0;
        KEEP_ROLLED for (uint32_t k = 0; k < vectors; k++) total += sum_of(vector(k));
        const uint32_t start = block_sum(total, scan_storage).before;
        uint32_t next = start;
        KEEP_ROLLED for (uint32_t k = 0; k < vectors; k++) {
            const uint4 counts = vector(k);
            vector(k) = starts_of(counts, next);
            next += sum_of(counts);
        }
        return {start, total};
    }

    template <class Bits>
    DEVICE void hand_out(uint32_t (&slots)[N], const Digits<N> &digits, Bits *staged,
                         const Bits (&keys)[N]) const {
        constexpr int IN_FLIGHT = 4;
        const auto counter = own_counters();
        UNROLL for (int first = 0; first < N; first += IN_FLIGHT) {
            UNROLL for (int i = first; i < first + IN_FLIGHT; i++) {
                slots[i] = atomicAdd(counter(i, digits[i]), 1u);
            }
            UNROLL for (int i = first; i < first + IN_FLIGHT; i++) staged[slots[i]] = keys[i];
        }
    }
};
