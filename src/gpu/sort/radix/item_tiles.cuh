// Counts and moves tiles of any items.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/sort/passes/staged_values.cuh"
#include "gpu/sort/radix/state.cuh"

template <class Key, int N, bool MayCarry>
struct ItemTiles : RadixBlock {
    using Bits = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;
    static constexpr uint32_t PLACES = sizeof(Key);

    DEVICE bool carries() const { return MayCarry && params.value_width; }

    DEVICE void load_keys(Bits (&keys)[N], const column &source, const RadixTile &tile) const {
        const Key *const own = opaque(start_in<Key>(source, tile.segment) + tile.offset + striped_slot<N>(0));
        const StripedPrefix<N> holds(tile.length);
        UNROLL for (int i = 0; i < N; i++) keys[i] = holds(i) ? own[i * WARP_THREADS] : 0;
    }

    DEVICE void count_tile(const RadixTile &tile) const {
        Bits keys[N];
        load_keys(keys, params.source.keys, tile);
        OrderedBits<Bits>{params.order}.with_fastest_form([&](auto to_ordered) {
            for_held_slots<N>(tile.length, [&](int i) {
                const Bits ordered = to_ordered(keys[i]);
                UNROLL for (uint32_t place = 0; place < PLACES; place++) {
                    atomicAdd(&counters()[place * MAX_DIGITS + (ordered >> 8 * place) % MAX_DIGITS], 1u);
                }
            });
        });
    }

    DEVICE Digits<N> digits_of(const Bits (&keys)[N], uint32_t place) const {
        constexpr int GROUP = 4;
        Digits<N> digits;
        UNROLL for (int first = 0; first < N; first += GROUP) {
            Bits ordered_keys[GROUP];
            UNROLL for (int i = 0; i < GROUP; i++) ordered_keys[i] = keys[first + i];
            OrderedBits<Bits>{params.order}(ordered_keys);
            UNROLL for (Bits &ordered : ordered_keys) ordered >>= 8 * place;
            digits.set(first, ordered_keys);
        }
        return digits;
    }

    // Calls write(slot, position, key) for each staged item.
    template <class Write>
    DEVICE void write_runs(uint32_t length, uint32_t place, Write write) const {
        constexpr int GROUP = 4;
        const Key *const staged = shared_at<Key>(params.shared.keys);
        const uint64_t *const shifts = shared_at<uint64_t>(params.shared.shifts);
        KEEP_ROLLED for (uint32_t first = striped_slot<GROUP>(0); first < length;
                         first += GROUP * blockDim.x) {
            Bits keys[GROUP], ordered_keys[GROUP];
            UNROLL for (int i = 0; i < GROUP; i++) {
                keys[i] = ordered_keys[i] = staged[first + i * WARP_THREADS];
            }
            OrderedBits<Bits>{params.order}(ordered_keys);
            UNROLL for (int i = 0; i < GROUP; i++) {
                const uint32_t slot = first + i * WARP_THREADS;
                const uint64_t shift = shifts[(ordered_keys[i] >> 8 * place) % MAX_DIGITS];
                if (slot < length) write(slot, shift + slot, static_cast<Key>(keys[i]));
            }
        }
    }

    // The values stay where they were loaded, and are found by the keys' origins.
    DEVICE void write_tile(const Move &move, const RadixTile &tile) const {
        Key *const keys = opaque(start_in<Key>(move.target.keys, tile.segment));
        const bool has_keys = move.target.keys.base;
        if (!carries())
            return write_runs(tile.length, move.place(),
                              [&](uint32_t, uint64_t at, Key key) { keys[at] = key; });
        with_value_words(params.value_width, move.target.values.width, [&](auto word, auto target_word) {
            using Value = decltype(word);
            auto *const values = opaque(start_in<decltype(target_word)>(move.target.values, tile.segment));
            const auto write_with = [&](auto value_from) {
                write_runs(tile.length, move.place(), [&](uint32_t slot, uint64_t at, Key key) {
                    if (has_keys) keys[at] = key;
                    values[at] = value_from(origins()[slot]);
                });
            };
            if constexpr (sizeof(Value) == 4 || sizeof(Value) == 8) {
                const auto first_index = static_cast<Value>(tile.segment.start + tile.offset);
                if (!move.source.values.base)
                    return write_with([&](uint32_t origin) { return first_index + origin; });
            }
            write_with([&](uint32_t origin) { return shared_at<Value>(params.shared.values)[origin]; });
        });
    }

    DEVICE uint16_t *origins() const { return reinterpret_cast<uint16_t *>(counters()); }

    DEVICE void stage_as_they_come(const Bits (&keys)[N], uint32_t length) const {
        const uint32_t first_slot = striped_slot<N>(0);
        for_held_slots<N>(length, [&](int i) {
            const uint32_t slot = first_slot + i * WARP_THREADS;
            shared_at<Key>(params.shared.keys)[slot] = static_cast<Key>(keys[i]);
            if (MayCarry) origins()[slot] = static_cast<uint16_t>(slot);
        });
    }

    // False if the tile must be staged again with `by_ballots`; see CheckedSlots::stage().
    DEVICE bool stage_keys(const Move &move, const RadixTile &tile, bool by_ballots) const {
        Bits keys[N];
        load_keys(keys, move.source.keys, tile);
        if (!move.places) {
            stage_as_they_come(keys, tile.length);
            return true;
        }
        const StableSlots<N> ranking{counters(), tile.length};
        clear_counters(counters(), ranking.counter_count());
        __syncthreads();
        Digits<N> digits = digits_of(keys, move.place());
        count_digits(move, tile, digits);
        Key *const staged = shared_at<Key>(params.shared.keys);
        if constexpr (MayCarry) {
            return CheckedSlots<N>{ranking}.stage(digits.afresh(), staged, keys, by_ballots) || by_ballots;
        } else {
            uint32_t slots[N] = {};
            if (warp_has_slots<N>(tile.length)) ranking.hand_out(slots, digits.afresh(), staged, keys);
            return true;
        }
    }

    DEVICE void move_tile(const Move &move, const Batch &batch, const RadixTile &tile) const {
        if (carries() && move.source.values.base) {
            const char *const first =
                start_in<char>(move.source.values, tile.segment) + tile.offset * params.value_width;
            StagedValues<N>{shared_at<char>(params.shared.values), params.value_width, tile.length}
                .start_loading(first);
        }
        KEEP_ROLLED for (bool by_ballots = false; !stage_keys(move, tile, by_ballots);) by_ballots = true;
        if (MayCarry) prefetch_tile(move, batch, tile.batch_tile + params.look_ahead);

        if (threadIdx.x < MAX_DIGITS) digit_shift().shift = resolve_shift(move, tile);
        if (MayCarry) wait_for_copies();
        __syncthreads();
        write_tile(move, tile);
    }
};
