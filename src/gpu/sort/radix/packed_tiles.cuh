// Counts and moves tiles of keys of one or two bytes, with values of four. Such passes are bound by their
// instructions. So keys are ordered two at a time, a key is staged in one word with its origin, and positions
// have 31 bits.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/sort/passes/staged_values.cuh"
#include "gpu/sort/radix/state.cuh"

// OrderedBits for a key in each half of a word.
struct OrderedPairs {
    static constexpr uint32_t BOTH = 0x10001, TOPS = 0x8000 * BOTH;

    OrderedBits<uint32_t> one;

    static DEVICE uint32_t halves_with_top(uint32_t tops) { return (tops >> 15) * 0xffff; }

    template <int Count>
    DEVICE void operator()(uint32_t (&ordered)[Count], const uint32_t (&pairs)[Count]) const {
        const uint32_t flips = one.flip * BOTH;
        if (one.integer) {
            UNROLL for (int i = 0; i < Count; i++) ordered[i] = pairs[i] ^ flips;
            return;
        }
        const uint32_t zeros = one(0) * BOTH, nan_carry = (0x7fff - one.infinity) * BOTH;
        UNROLL for (int i = 0; i < Count; i++) {
            const uint32_t magnitudes = pairs[i] & (one.magnitude_mask & 0x7fff) * BOTH;
            const uint32_t falling = halves_with_top((pairs[i] ^ flips) & one.sign * BOTH),
                           nans = halves_with_top((magnitudes + nan_carry) & TOPS);
            const uint32_t numbers = zeros + magnitudes - 2 * (magnitudes & falling);
            ordered[i] = (numbers & ~nans) | (one.ordered_nan * BOTH & nans);
        }
    }
};

template <class Key>
struct PackedTiles : RadixBlock {
    static constexpr int N = PACKED_PER_THREAD;
    static constexpr uint32_t PLACES = sizeof(Key);

    // A thread's striped keys. As an array it yields each with its origin above it.
    struct OwnKeys {
        uint32_t pairs[N / 2];
        uint32_t first_slot = striped_slot<N>(0);

        DEVICE uint32_t operator[](int i) const {
            return __byte_perm(pairs[i / 2], first_slot + i * WARP_THREADS, i % 2 ? 0x5432 : 0x5410);
        }
    };

    DEVICE uint32_t *staged() const { return shared_at<uint32_t>(params.shared.keys); }
    DEVICE OrderedPairs ordering() const { return {OrderedBits<uint32_t>{params.order}}; }

    // Loads of single keys would be too many in flight. So the warp copies vectors to its own part of the
    // staged words, which must be free.
    DEVICE OwnKeys load_keys(const column &source, const RadixTile &tile) const {
        constexpr uint32_t WARP_KEYS = N * WARP_THREADS;
        const uint32_t first = warp_first_slot<N>(), lane = lane_id();
        const Key *const keys = opaque(start_in<Key>(source, tile.segment) + tile.offset + first);
        Key *const copy = reinterpret_cast<Key *>(staged() + first);
        OwnKeys own{};
        if (first >= tile.length) return own;
        if (first + WARP_KEYS <= tile.length && reinterpret_cast<uintptr_t>(keys) % sizeof(uint4) == 0) {
            UNROLL for (uint32_t i = 0; i < N * sizeof(Key) / sizeof(uint4); i++) {
                copy_to_shared(reinterpret_cast<uint4 *>(copy) + lane + i * WARP_THREADS,
                               reinterpret_cast<const uint4 *>(keys) + lane + i * WARP_THREADS);
            }
            wait_for_copies();
        } else {
            _Pragma("unroll 16") for (uint32_t i = 0; i < N; i++) {
                copy[lane + i * WARP_THREADS] =
                    keys[lesser(lane + i * WARP_THREADS, tile.length - first - 1)];
            }
        }
        __syncwarp();
        UNROLL for (int i = 0; i < N / 2; i++) {
            const Key *const pair = copy + lane + 2 * i * WARP_THREADS;
            own.pairs[i] = pair[0] + pair[WARP_THREADS] * 0x10000u;
        }
        __syncwarp();
        return own;
    }

    DEVICE void count_tile(const RadixTile &tile) const {
        uint32_t ordered[N / 2];
        ordering()(ordered, load_keys(params.source.keys, tile).pairs);
        for_held_slots<N>(tile.length, [&](int i) {
            UNROLL for (uint32_t place = 0; place < PLACES; place++) {
                atomicAdd(&counters()[place * MAX_DIGITS +
                                      __byte_perm(ordered[i / 2], 0, 0x4440 + i % 2 * 2 + place)],
                          1u);
            }
        });
    }

    DEVICE void stage_keys(const Move &move, const RadixTile &tile, bool by_ballots) const {
        const StableSlots<N> ranking{counters(), tile.length};
        clear_counters(counters(), ranking.counter_count());
        const OwnKeys own = load_keys(move.source.keys, tile);
        if (!by_ballots && move.source.values.base) {
            StagedValues<N>{shared_at<char>(params.shared.values), sizeof(uint32_t), tile.length}
                .start_loading(start_in<char>(move.source.values, tile.segment) +
                               tile.offset * sizeof(uint32_t));
        }
        if (!move.places) {
            UNROLL for (int i = 0; i < N; i++) {
                if (warp_has_slots<N>(tile.length)) staged()[own.first_slot + i * WARP_THREADS] = own[i];
            }
            return;
        }
        uint32_t ordered[N / 2];
        ordering()(ordered, own.pairs);
        Digits<N> digits;
        UNROLL for (int i = 0; i < N / 4; i++) {
            digits.packed[i] =
                __byte_perm(ordered[2 * i], ordered[2 * i + 1], 0x6420 + 0x1111 * move.place());
        }
        __syncthreads();
        count_digits(move, tile, digits);
        // The check of the order does not see padding, so that must not pass a key.
        by_ballots |= warp_first_slot<N>() + N * WARP_THREADS > tile.length;
        uint32_t slots[N] = {};
        if (warp_has_slots<N>(tile.length))
            ranking.hand_out_unchecked(slots, digits.afresh(), staged(), own, by_ballots);
    }

    // Whether two neighbours of one digit are out of order, among this lane's slots.
    DEVICE bool has_descent(uint32_t first, uint32_t end, uint32_t place) const {
        const auto digit_of = [&](uint32_t word) {
            return ordering().one(word & 0xffff) >> 8 * place & 0xff;
        };
        bool found = false;
        KEEP_ROLLED for (uint32_t slot = first; slot < end; slot += WARP_THREADS) {
            const uint32_t earlier = staged()[slot - (slot > 0)], word = staged()[slot];
            found |= earlier > word && digit_of(earlier) == digit_of(word);
        }
        return found;
    }

    // Writes `Group` striped slots at a time. Returns whether they were in order; see CheckedSlots.
    template <int Group, class Target, class ValueFrom>
    DEVICE bool write_slots(const Move &move, const RadixTile &tile, uint32_t first, uint32_t end,
                            ValueFrom value_from) const {
        constexpr int PAIRS = (Group + 1) / 2;
        Key *const keys = opaque(start_in<Key>(move.target.keys, tile.segment));
        Target *const values = opaque(start_in<Target>(move.target.values, tile.segment));
        const bool has_keys = move.target.keys.base;
        const uint32_t place = move.place();
        const DigitShift *const shifts = shared_at<DigitShift>(params.shared.shifts);
        bool in_order = true;
        KEEP_ROLLED for (first += striped_slot<Group>(0); first < end; first += Group * blockDim.x) {
            const uint32_t *const own = staged() + first;
            uint32_t words[Group], pairs[PAIRS], ordered[PAIRS], least = ~0u;
            UNROLL for (int i = 0; i < Group; i++) {
                words[i] = own[i * WARP_THREADS];
                if (i || first) least = lesser(least, own[i * WARP_THREADS - 1] - words[i]);
            }
            UNROLL for (int i = 0; i < PAIRS; i++) {
                pairs[i] = __byte_perm(words[2 * i], words[(2 * i + 1) % Group], 0x5410);
            }
            ordering()(ordered, pairs);
            int positions[Group];
            UNROLL for (int i = 0; i < Group; i++) {
                positions[i] = static_cast<int>(
                    shifts[__byte_perm(ordered[i / 2], 0, 0x4440 + i % 2 * 2 + place)].run.start + first);
            }
            if (has_keys) {
                UNROLL for (int i = 0; i < Group; i++) {
                    (keys + positions[i])[i * WARP_THREADS] = static_cast<Key>(words[i]);
                }
            }
            UNROLL for (int i = 0; i < Group; i++) {
                (values + positions[i])[i * WARP_THREADS] = value_from(words[i] >> 16);
            }
            // Two lanes of one instruction have origins less than 32 apart. The ends of two runs seldom do.
            if (least < WARP_THREADS << 16)
                in_order &= !has_descent(first, first + Group * WARP_THREADS, place);
        }
        return in_order;
    }

    DEVICE bool write_tile(const Move &move, const RadixTile &tile) const {
        constexpr int GROUP = 8;
        const uint32_t whole = tile.length - tile.length % (GROUP * WARP_THREADS);
        bool in_order = true;
        with_word<4, 8>(move.target.values.width, [&](auto target) {
            const auto write_with = [&](auto value_from) {
                in_order = write_slots<GROUP, decltype(target)>(move, tile, 0, whole, value_from);
                if (whole < tile.length)
                    in_order &= write_slots<1, decltype(target)>(move, tile, whole, tile.length, value_from);
            };
            const auto first_index = static_cast<uint32_t>(tile.segment.start + tile.offset);
            if (!move.source.values.base)
                return write_with([&](uint32_t origin) { return first_index + origin; });
            write_with([&](uint32_t origin) { return shared_at<uint32_t>(params.shared.values)[origin]; });
        });
        return in_order;
    }

    // A tile that was out of order is written again, to the same positions.
    DEVICE void move_tile(const Move &move, const Batch &batch, const RadixTile &tile) const {
        KEEP_ROLLED for (bool by_ballots = false;; by_ballots = true) {
            stage_keys(move, tile, by_ballots);
            prefetch_tile(move, batch, tile.batch_tile + params.look_ahead);
            if (threadIdx.x < MAX_DIGITS)
                digit_shift().run.start = static_cast<uint32_t>(resolve_shift(move, tile));
            wait_for_copies();
            __syncthreads();
            if (!__syncthreads_or(!write_tile(move, tile))) return;
        }
    }
};
