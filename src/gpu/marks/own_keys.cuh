// A thread takes neighbouring keys, whose marks are a word of their own. Its loads are in flight together.
#pragma once

#include <string.h>

#include "gpu/device/keys.cuh"
#include "gpu/marks/params.h"

template <class Key>
struct OwnKeys {
    static constexpr uint32_t COUNT = sizeof(Key) == 1 ? 32 : OWN_KEYS_SIZE / sizeof(Key);
    static constexpr uint32_t VECTORS = COUNT * sizeof(Key) / sizeof(uint4);
    using Bits = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;
    using Marks =
        std::conditional_t<COUNT == 8, uint8_t, std::conditional_t<COUNT == 16, uint16_t, uint32_t>>;

    Key before = 0, keys[COUNT] = {};

    static DEVICE uint32_t held(const mark_keys_params &params, uint64_t start) {
        const uint64_t length = params.marks.cut.length;
        return static_cast<uint32_t>(lesser<uint64_t>(length - lesser(start, length), COUNT));
    }

    // Takes the keys from the aligned vectors around them, which start `lead` bytes earlier.
    DEVICE void load_shifted(const Key *first, uint32_t lead) {
        constexpr uint32_t WORDS = COUNT * sizeof(Key) / sizeof(uint32_t);
        uint4 vectors[VECTORS + 1];
        UNROLL for (uint32_t i = 0; i <= VECTORS; i++) {
            vectors[i] = reinterpret_cast<const uint4 *>(first - lead / sizeof(Key))[i];
        }
        uint32_t words[WORDS + 4];
        memcpy(words, vectors, sizeof words);
        UNROLL for (uint32_t i = 0; i < WORDS + 2; i++) words[i] = lead & 8 ? words[i + 2] : words[i];
        if (sizeof(Key) < 8) {
            UNROLL for (uint32_t i = 0; i <= WORDS; i++) words[i] = lead & 4 ? words[i + 1] : words[i];
        }
        if (sizeof(Key) < 4) {
            UNROLL for (uint32_t i = 0; i < WORDS; i++) {
                words[i] = static_cast<uint32_t>((uint64_t{words[i + 1]} << 32 | words[i]) >> lead % 4 * 8);
            }
        }
        memcpy(keys, words, sizeof keys);
    }

    DEVICE void load(const mark_keys_params &params, uint64_t start) {
        const uint32_t length = held(params, start);
        if (!params.keys || !length) return;
        const Key *const first = static_cast<const Key *>(params.keys) + start;
        before = first[start ? -1 : 0];
        const auto lead = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(first) % sizeof(uint4));
        if (length == COUNT && !lead) {
            uint4 vectors[VECTORS];
            UNROLL for (uint32_t i = 0; i < VECTORS; i++) {
                vectors[i] = reinterpret_cast<const uint4 *>(first)[i];
            }
            memcpy(keys, vectors, sizeof keys);
        } else if (start && start + 2 * COUNT <= params.marks.cut.length) {
            load_shifted(first, lead);
        } else {
            UNROLL for (uint32_t i = 0; i < COUNT; i++) keys[i] = first[lesser(i, length - 1)];
        }
    }

    // A bit for each key that differs from the one before it.
    DEVICE uint32_t differing(const mark_keys_params &params) const {
        const OrderedBits<Bits> ordering(params.order);
        uint32_t found = 0;
        if (ordering.integer) {
            UNROLL for (uint32_t i = 0; i < COUNT; i++) {
                found |= uint32_t{keys[i] != (i ? keys[i - 1] : before)} << i;
            }
            return found;
        }
        // Two keys tie if their bits do, if both are zeros, or if both are NaNs and those are not apart.
        Bits previous = before;
        UNROLL for (uint32_t i = 0; i < COUNT; i++) {
            const Bits key = keys[i];
            const bool ties = ordering.is_nan(key)
                                  ? !params.nans_apart && ordering.is_nan(previous)
                                  : key == previous || !((key | previous) & ordering.magnitude_mask);
            found |= uint32_t{!ties} << i;
            previous = key;
        }
        return found;
    }

    // The keys that start a group.
    DEVICE uint32_t starts(const mark_keys_params &params, uint64_t start) const {
        return (differing(params) | (start == 0)) &
               static_cast<uint32_t>((uint64_t{1} << held(params, start)) - 1);
    }

    // Those, and the place at the array's length.
    DEVICE Marks marks(const mark_keys_params &params, uint64_t start) const {
        const uint64_t to_end = params.marks.cut.length - start;
        return static_cast<Marks>(starts(params, start) | (to_end < COUNT ? 1u << to_end : 0));
    }
};
