// Orders a tile's items by an 8-bit digit in shared memory: count the digits, turn the counts into slots, then
// hand the slots out. Radix passes and partition passes both do this.
#pragma once

#include "block/collectives.cuh"
#include "thread/column.cuh"

// A thread's digits, four to a register.
template <int N>
struct Digits {
    uint32_t packed[N / 4];

    DEVICE uint32_t operator[](int item) const { return __byte_perm(packed[item / 4], 0, 0x4440 + item % 4); }

    // Keeps the compiler from holding the unpacked digits from one phase to the next.
    DEVICE Digits afresh() const {
        Digits copy;
        UNROLL for (int i = 0; i < N / 4; i++) copy.packed[i] = opaque(packed[i]);
        return copy;
    }

    // Takes the low byte of each of `digits`, from item `first` on.
    template <class Word, int Count>
    DEVICE void set(int first, const Word (&digits)[Count]) {
        UNROLL for (int i = 0; i < Count; i += 4) {
            const auto pair = [&](int k) {
                return __byte_perm(static_cast<uint32_t>(digits[k]), static_cast<uint32_t>(digits[k + 1]), 0x0040);
            };
            packed[(first + i) / 4] = __byte_perm(pair(i), pair(i + 2), 0x5410);
        }
    }
};

// The run of the digit that equals the thread's number.
struct DigitRun {
    uint32_t start, length;
};

// A barrier must come between this and counting.
DEVICE void clear_counters(uint32_t *counters, uint32_t count) {
    for (uint32_t i = threadIdx.x; i < count / 4; i += blockDim.x) reinterpret_cast<uint4 *>(counters)[i] = make_uint4(0, 0, 0, 0);
}

// Equal digits keep their order. Each warp has MAX_DIGITS counters, and ballots order its lanes, because the
// order of a warp's atomics is not promised.
template <int N>
struct StableSlots {
    uint32_t *counters;
    uint32_t length;

    static DEVICE uint32_t counter_count() { return block_warps() * MAX_DIGITS; }
    DEVICE uint32_t *own_counters() const { return counters + warp_id() * MAX_DIGITS; }

    // The block has at least `digit_count` threads. A barrier must come between this and hand_out().
    DEVICE DigitRun count(const Digits<N> &digits, uint32_t digit_count, uint32_t *exchange) const {
        const StripedPrefix<N> holds(length);
        uint32_t *const own = own_counters();
        UNROLL for (int i = 0; i < N; i++) {
            if (holds(i)) atomicAdd(&own[digits[i]], 1u);
        }
        __syncthreads();
        const uint32_t warps = threadIdx.x < digit_count ? divide_up<uint32_t>(length, N * WARP_THREADS) : 0;
        uint32_t total = 0;
        _Pragma("unroll 4") for (uint32_t warp = 0; warp < warps; warp++) total += counters[warp * MAX_DIGITS + threadIdx.x];
        const uint32_t start = block_sum(total, exchange).before;
        uint32_t next = start;
        _Pragma("unroll 4") for (uint32_t warp = 0; warp < warps; warp++) {
            uint32_t &counter = counters[warp * MAX_DIGITS + threadIdx.x];
            const uint32_t counted = counter;
            counter = next;
            next += counted;
        }
        return {start, total};
    }

    // Gives each item a slot, and stages its key there.
    template <class Staged, class Word>
    DEVICE void hand_out(uint32_t (&slots)[N], const Digits<N> &digits, Staged *staged, const Word (&keys)[N]) const {
        if (warp_first_slot<N>() >= length) return;
        const StripedPrefix<N> holds(length);
        const uint32_t below = lanes_below(), above = ~(2 * below + 1);
 uint32_t *const own = own_counters();
        UNROLL for (int i = 0; i < N; i++) {
            // Lanes beyond the tile come after every item, so what they add to a counter harms none.
            const uint32_t peers = lanes_with_digit(digits[i]);
            uint32_t &counter = own[digits[i]];
            const uint32_t slot = counter + __popc(peers & below);
            __syncwarp();
            if (!(peers & above)) counter = slot + 1;
            __syncwarp();
            if (holds(i)) staged[slot] = static_cast<Staged>(keys[i]);
 slots[i] = slot;
        }
    }
};

// Equal digits come in any order. Each digit has 2^replica_bits counters, picked by lane: with 32 of them no
// two lanes share a bank, whatever their digits.
template <int N>
struct UnorderedSlots {
    uint32_t *counters;
    uint32_t length, replica_bits;

    // Returns a function from a digit to this thread's counter for it.
    DEVICE auto own_counters() const {
        char *const first = reinterpret_cast<char *>(counters + (lane_id() & ((1u << replica_bits) - 1)));
        return [first, stride = 4u << replica_bits](uint32_t digit) { return reinterpret_cast<uint32_t *>(first + digit * stride); };
    }

    DEVICE DigitRun count(const Digits<N> &digits, uint32_t digit_count, uint32_t *exchange) const {
        const StripedPrefix<N> holds(length);
        const auto counter = own_counters();
        UNROLL for (int i = 0; i < N; i++) {
            if (holds(i)) atomicAdd(counter(digits[i]), 1u);
        }
        __syncthreads();
        // Neighbouring threads start at different vectors, and so in different banks.
        const uint32_t vectors = threadIdx.x < digit_count ? 1u << replica_bits >> 2 : 0;
        uint4 *const own = reinterpret_cast<uint4 *>(counters) + threadIdx.x * vectors;
        const uint32_t turn = threadIdx.x * vectors / 8;
        uint32_t total = 0;
        _Pragma("unroll 2") for (uint32_t k = 0; k < vectors; k++) {
            const uint4 v = own[(k + turn) & (vectors - 1)];
            total += v.x + v.y + v.z + v.w;
        }
        const uint32_t start = block_sum(total, exchange).before;
        uint32_t next = start;
        _Pragma("unroll 2") for (uint32_t k = 0; k < vectors; k++) {
            uint4 &vector = own[(k + turn) & (vectors - 1)];
            const uint4 v = vector;
            vector = make_uint4(next, next + v.x, next + v.x + v.y, next + v.x + v.y + v.z);
            next += v.x + v.y + v.z + v.w;
        }
        return {start, total};
    }

    template <class Word>
    DEVICE void hand_out(uint32_t (&slots)[N], const Digits<N> &digits, Word *staged, const Word (&keys)[N]) const {
        constexpr int IN_FLIGHT = 4;
 const auto counter = own_counters();
        const StripedPrefix<N> holds(length);
        UNROLL for (int first = 0; first < N; first += IN_FLIGHT) {
            UNROLL for (int i = first; i < first + IN_FLIGHT; i++) slots[i] = holds(i) ? atomicAdd(counter(digits[i]), 1u) : 0;
            UNROLL for (int i = first; i < first + IN_FLIGHT; i++) {
                if (holds(i)) staged[slots[i]] = keys[i];
            }
        }
    }
};

// A tile's values wait in shared memory, in input order, while its keys are ranked.
template <int N>
struct StagedValues {
    char *staged;
    uint32_t width, length;

    // source_of(item) is the item's place from `first`.
    template <class SourceOf>
    DEVICE void start_loading(const char *first, SourceOf source_of) const {
        with_word(width, [&](auto word) {
 const StripedPrefix<N> holds(length);
            using Value = decltype(word);
            Value *const own = reinterpret_cast<Value *>(staged) + striped_slot<N>(0);
            UNROLL for (int i = 0; i < N; i++) {
                if (holds(i)) copy_to_shared(&own[i * WARP_THREADS], reinterpret_cast<const Value *>(first) + source_of(i));
            }
        });
    }

    // Moves the loaded values to their slots. 16-byte values go in two halves, to spare registers.
    DEVICE void move_to(const uint32_t (&slots)[N]) const {
        const uint32_t parts = width == 16 ? 2 : 1;
        wait_for_copies();
        with_word<1, 8>(width / parts, [&](auto word) {
            using Part = decltype(word);
            const uint32_t stride = sizeof(Part) == 8 ? parts : 1;
            KEEP_ROLLED for (uint32_t part = 0; part < stride; part++) {
                Part *const values = reinterpret_cast<Part *>(staged) + part;
                const Part *const loaded = values + striped_slot<N>(0) * stride;
 const StripedPrefix<N> had(length);
 Part own[N];
                UNROLL for (int i = 0; i < N; i++) own[i] = had(i) ? loaded[i * WARP_THREADS * stride] : 0;
 __syncthreads();
 const StripedPrefix<N> holds(length);
                UNROLL for (int i = 0; i < N; i++) {
                    if (holds(i)) values[slots[i] * stride] = own[i];
                }
            }
        });
    }

    // Instead of loading and moving: the values are the items' positions.
    DEVICE void make_indices(const uint32_t (&slots)[N], uint64_t first_index) const {
        with_word<4, 8>(width, [&](auto word) {
 using Index = decltype(word);
 const StripedPrefix<N> holds(length);
 const auto own_first = static_cast<Index>(first_index + striped_slot<N>(0));
            UNROLL for (int i = 0; i < N; i++) {
                if (holds(i)) reinterpret_cast<Index *>(staged)[slots[i]] = own_first + i * WARP_THREADS;
            }
        });
    }
};
