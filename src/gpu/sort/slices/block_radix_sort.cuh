// Sorts one tile on chip by radix passes over the bits in which its keys differ. A slices launch lasts as
// long as its slowest block, so what counts here is that no keys are slow, and that a short tile takes few
// steps.
//
// The items stay where they were staged. The passes move a word for each: 16 bits of its key above its
// position. After every two passes the words fetch the next 16.
#pragma once

#include "gpu/device/digit_counters.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/sort/slices/tiles.cuh"

static_assert(SLOT_GROUP == ITEM_GROUP * WARP_THREADS, "a group is in flight together");

template <class Bits>
struct BlockRadixSort {
    static constexpr uint32_t WARPS = BLOCK_RADIX_THREADS / WARP_THREADS;
    static constexpr uint32_t DIGIT_BITS = 8, POSITION_BITS = 16;
    static constexpr uint32_t LOWER_BYTE = 2, UPPER_BYTE = 3, WORD_SIZE = sizeof(uint32_t);

    const tile_params &params;
    uint32_t length;
    uint32_t uniform_warp = uniform(warp_id());
    uint32_t first, groups;       // the slots of this warp
    uint32_t words_at, spare_at;  // in shared memory; each pass moves the words from one to the other

    DEVICE BlockRadixSort(const tile_params &launch, uint32_t items) : params(launch), length(items) {
        const uint32_t all = divide_up<uint32_t>(length, SLOT_GROUP);
        const uint32_t share = divide_up<uint32_t>(all, WARPS), before = lesser(uniform_warp * share, all);
        first = uniform(before * SLOT_GROUP);
        groups = uniform(lesser(share, all - before));
        words_at = params.shared.packed;
        spare_at = words_at + all * SLOT_GROUP * uint32_t{sizeof(uint32_t)};
    }

    DEVICE uint32_t *words() const { return shared_at<uint32_t>(words_at); }
    DEVICE uint32_t *spare_words() const { return shared_at<uint32_t>(spare_at); }
    DEVICE uint32_t position_at(int slot) const { return shared_at<uint16_t>(words_at)[2 * slot]; }
    DEVICE Bits *keys() const { return shared_at<Bits>(params.shared.keys); }
    DEVICE uint32_t *counters() const { return shared_at<uint32_t>(params.shared.bins); }
    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(params.shared.scan_storage); }

    // Calls body(slot) with this thread's first slot of each group. The others lie a warp apart. Slots are
    // signed, since the compiler may then fold those distances into addresses.
    template <class Body>
    DEVICE void for_groups(Body body) const {
        auto slot = static_cast<int>(first + lane_id());
        KEEP_ROLLED for (uint32_t group = 0; group < groups; group++, slot += SLOT_GROUP) body(slot);
    }

    // Calls use(slot, load(slot)) for this thread's slots in order, padding included. A group's loads come
    // before its uses.
    template <class Load, class Use>
    DEVICE void for_slots(Load load, Use use) const {
        for_groups([&](int slot) {
            decltype(load(slot)) loaded[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) loaded[i] = load(slot + i * WARP_THREADS);
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) use(slot + i * WARP_THREADS, loaded[i]);
        });
    }

    // ---- Staging ----

    // Notes each slot's origin in the spare words.
    template <class Word, class Staged, class OriginOf>
    DEVICE void stage_column(const Word *row, Staged *staged, OriginOf origin_of) const {
        const Word *const source = opaque(row);
        for_groups([&](int slot) {
            uint32_t origins[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) origins[i] = origin_of(slot + i * WARP_THREADS);
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                Staged *const own = staged + slot + i * WARP_THREADS;
                if constexpr (sizeof(Word) >= 4) {
                    copy_to_shared(own, source + origins[i]);
                } else {
                    *own = source[origins[i]];
                }
            }
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) spare_words()[slot + i * WARP_THREADS] = origins[i];
        });
    }

    // A slot's item lies distance_of(slot) further on in the row. That is called for the slots in order.
    // Padding repeats the last item. The values arrive during the first pass.
    template <class DistanceOf>
    DEVICE void stage(uint32_t row, DistanceOf distance_of) const {
        with_stored_key<Bits>(params, [&](auto word) {
            stage_column(segment_start<const decltype(word)>(params.source.keys, row, 0), keys(),
                         [&](uint32_t slot) { return lesser(slot, length - 1) + distance_of(slot); });
        });
        wait_for_copies();
        if (!params.source.values.base) return;
        with_word(params.source.values.width, [&](auto word) {
            using Value = decltype(word);
            stage_column(segment_start<const Value>(params.source.values, row, 0),
                         shared_at<Value>(params.shared.values),
                         [&](int slot) { return spare_words()[slot]; });
        });
    }

    // The keys' distances from `low` differ only in the bits from `first_bit` to before `end_bit`.
    struct VaryingBits {
        Bits low;
        uint32_t first_bit, end_bit;
    };

    struct KeySummary {
        Bounds<Bits> bounds;
        BitsSeen<Bits> bits;

        DEVICE KeySummary over_warp() const { return {bounds.over_warp(), bits.over_warp()}; }
    };

    // Leaves the lowest 32 ordered bits of each key in its word. Passes a barrier.
    DEVICE VaryingBits find_varying_bits() const {
        KeySummary own;
        OrderedBits<Bits>(params.order).with_fastest_form([&](auto to_ordered) {
            for_slots([&](int slot) { return to_ordered(keys()[slot]); },
                      [&](int slot, Bits ordered) {
                          words()[slot] = static_cast<uint32_t>(ordered);
                          own.bounds.add(ordered);
                          own.bits.add(ordered);
                      });
        });
        const KeySummary all = over_block(own, scan_storage());
        // Keys that all tie take one pass.
        return {all.bounds.low, trailing_zeros(all.bits.differing()),
                bit_length(static_cast<Bits>((all.bounds.high - all.bounds.low) | 1))};
    }

    // ---- Passes ----

    static DEVICE uint32_t digit_of(uint32_t word, uint32_t byte) {
        return __byte_perm(word, 0, 0x4440 + byte);
    }

    DEVICE DigitCounters<WORD_SIZE> own_counters() const {
        return {counters() + uniform_warp * MAX_DIGITS, scan_storage() + WARP_THREADS};
    }

    // Gives each word the 16 bits of its key that start at `bit`, and counts the lower digit. Padding gets
    // the greatest bits. `is_first` says that the words are as find_varying_bits() left them.
    DEVICE void fetch_and_count(const VaryingBits &varying, uint32_t bit, bool is_first) const {
        const auto pack = [&](uint32_t position, Bits distance) {
            return __byte_perm(position, position < length ? static_cast<uint32_t>(distance >> bit) : ~0u,
                               0x5410);
        };
        const auto count = [&](int slot, uint32_t word) {
            words()[slot] = word;
            own_counters().count(digit_of(word, LOWER_BYTE));
        };
        if (is_first && (sizeof(Bits) == 4 || bit <= POSITION_BITS)) {
            for_slots(
                [&](int slot) { return pack(slot, words()[slot] - static_cast<uint32_t>(varying.low)); },
                count);
            return;
        }
        const OrderedBits<Bits> to_ordered(params.order);
        for_slots(
            [&](int slot) {
                const uint32_t position = bit == varying.first_bit ? slot : position_at(slot);
                return pack(position, to_ordered(keys()[position]) - varying.low);
            },
            count);
    }

    DEVICE void count_upper_digit() const {
        for_slots([&](int slot) { return words()[slot]; },
                  [&](int, uint32_t word) { own_counters().count(digit_of(word, UPPER_BYTE)); });
    }

    // Turns each warp's count of each digit into the offset, in shared memory, of its first such word. With
    // the counts in registers, this is quicker than scan_digit_counters(). Passes a barrier.
    DEVICE void scan_counters() const {
        const bool has_digit = uniform_warp < MAX_DIGITS / WARP_THREADS;
        uint32_t *const own = counters() + threadIdx.x;
        uint32_t counts[WARPS], total = 0, through = 0;
        if (has_digit) {
            UNROLL for (uint32_t i = 0; i < WARPS; i++) total += counts[i] = own[i * MAX_DIGITS];
            through = warp_inclusive_sum(total);
            if (lane_id() == WARP_THREADS - 1) scan_storage()[uniform_warp] = through;
        }
        __syncthreads();
        if (!has_digit) return;
        const uint32_t earlier = warp_sum(lane_id() < uniform_warp ? scan_storage()[lane_id()] : 0);
        uint32_t offset = spare_at + (earlier + through - total) * WORD_SIZE;
        UNROLL for (uint32_t i = 0; i < WARPS; i++) {
            own[i * MAX_DIGITS] = offset;
            offset += counts[i] * WORD_SIZE;
        }
    }

    template <class Draw>
    DEVICE void place(uint32_t byte, Draw draw) const {
        for_groups([&](int slot) {
            uint32_t held[ITEM_GROUP], digits[ITEM_GROUP], offsets[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) held[i] = words()[slot + i * WARP_THREADS];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) digits[i] = digit_of(held[i], byte);
            draw(digits, offsets);
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) shared_at<uint32_t>(offsets[i])[0] = held[i];
        });
    }

    // Orders the words by the digit of their keys that starts at `bit`. Passes barriers.
    DEVICE void pass(const VaryingBits &varying, uint32_t bit, bool by_ballots) {
        const uint32_t byte = LOWER_BYTE + (bit - varying.first_bit) / DIGIT_BITS % 2;
        own_counters().clear();
        byte == LOWER_BYTE ? fetch_and_count(varying, bit, bit == varying.first_bit && !by_ballots)
                           : count_upper_digit();
        __syncthreads();
        const bool by_streaks =
            groups && own_counters().repeats_often(digit_of(words()[first + lane_id()], byte));
        scan_counters();
        __syncthreads();
        own_counters().with_draw(by_ballots, by_streaks, [&](auto draw) { place(byte, draw); });
        wait_for_copies();  // of the values
        const uint32_t placed_at = spare_at;
        spare_at = words_at;
        words_at = placed_at;
        __syncthreads();
    }

    // ---- The result ----

    DEVICE Bits key_at(int slot) const { return keys()[position_at(slot)]; }

    DEVICE bool words_descend() const {
        bool descends = false;
        const uint4 *const vectors = reinterpret_cast<const uint4 *>(words() + first) + lane_id();
        KEEP_ROLLED for (uint32_t group = 0; group < groups; group++) {
            const uint4 own = vectors[group * WARP_THREADS];
            uint32_t before = __shfl_up_sync(~0u, own.w, 1);
            if (lane_id() == 0) before = words()[greater(first + group * SLOT_GROUP, 1u) - 1];
            descends |= (before > own.x) | (own.x > own.y) | (own.y > own.z) | (own.z > own.w);
        }
        return descends;
    }

    struct SortedKey {
        Bits key, ordered;
        uint32_t position;
    };

    // Calls use(slot, key) for this thread's slots. True if one of them is out of order.
    template <class Use>
    DEVICE bool check_keys(Use use) const {
        const OrderedBits<Bits> to_ordered(params.order);
        const auto sorted_key_at = [&](int slot) {
            const uint32_t position = position_at(slot);
            const Bits key = keys()[position];
            return SortedKey{key, position < length ? to_ordered(key) : ~Bits{0}, position};
        };
        const auto rotate = [](auto word) { return __shfl_sync(~0u, word, lane_id() + WARP_THREADS - 1); };
        const bool is_last_lane = lane_id() == WARP_THREADS - 1;
        SortedKey latest = first ? sorted_key_at(first - 1) : SortedKey{};
        bool descends = false;
        for_slots(sorted_key_at, [&](int slot, const SortedKey &own) {
            use(slot, own.key);
            const Bits ordered = rotate(is_last_lane ? latest.ordered : own.ordered);
            const uint32_t position = rotate(is_last_lane ? latest.position : own.position);
            descends |= (ordered > own.ordered) | ((ordered == own.ordered) & (position > own.position));
            latest = own;
        });
        return descends;
    }

    // True if this thread finds keys out of order.
    DEVICE bool write_keys(const VaryingBits &varying, uint32_t row, uint32_t start) const {
        const bool has_keys = params.target.keys.base;
        bool descends = false;
        with_stored_key<Bits>(params, [&](auto word) {
            using Key = decltype(word);
            Key *const target =
                opaque(segment_start<Key>(has_keys ? params.target.keys : params.source.keys, row, start));
            const int end = has_keys ? static_cast<int>(length) : 0;
            const auto store = [&](int slot, Bits key) {
                if (slot < end) target[slot] = static_cast<Key>(key);
            };
            // Words that hold all the bits in which their keys differ are cheaper to check.
            if (uniform(varying.end_bit - varying.first_bit) > 32 - POSITION_BITS) {
                descends = check_keys(store);
            } else {
                if (has_keys) for_slots([&](int slot) { return key_at(slot); }, store);
                descends = words_descend();
            }
        });
        return descends;
    }

    template <class Target, class ValueOf>
    DEVICE void write_column(Target *start, ValueOf value_of) const {
        Target *const target = opaque(start);
        for_slots([&](int slot) { return value_of(position_at(slot)); },
                  [&](int slot, auto value) {
                      if (slot < static_cast<int>(length)) target[slot] = value;
                  });
    }

    DEVICE void write_values(uint32_t row, uint32_t start) const {
        const column &source = params.source.values, &target = params.target.values;
        if (source.base) {
            with_value_words(source.width, target.width, [&](auto word, auto target_word) {
                const auto *const values = shared_at<decltype(word)>(params.shared.values);
                write_column(segment_start<decltype(target_word)>(target, row, start),
                             [&](uint32_t position) { return values[position]; });
            });
        } else if (target.base) {
            write_column(segment_start<uint32_t>(target, row, start),
                         [&](uint32_t position) { return start + position; });
        }
    }

    // Sorts the staged items, and writes them to the row from `start` on. Passes barriers.
    DEVICE void sort(uint32_t row, uint32_t start) {
        const VaryingBits varying = find_varying_bits();
        KEEP_ROLLED for (bool by_ballots = false;; by_ballots = true) {
            KEEP_ROLLED for (uint32_t bit = varying.first_bit; bit < varying.end_bit; bit += DIGIT_BITS) {
                pass(varying, bit, by_ballots);
            }
            const bool descends = write_keys(varying, row, start);
            write_values(row, start);
            if (!__syncthreads_or(descends) || by_ballots) return;
        }
    }
};
