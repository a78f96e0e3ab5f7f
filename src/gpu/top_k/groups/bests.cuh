// Finds the best key of each group of a row.
#pragma once

#include "gpu/device/pairs.cuh"
#include "gpu/device/warp.cuh"
#include "gpu/top_k/groups/params.h"
#include "gpu/top_k/rows/row.cuh"

// Keeps the least reversible bits of the keys that it meets. Those take fewer instructions than ordered bits,
// and any of the keys that tie will do. Keys of one or two bytes go in pairs.
template <class Key>
struct Least {
    using Bits = BitsOf<Key>;
    static constexpr Bits NONE = ~Bits{0};
    static constexpr Bits IN_EACH_KEY = sizeof(Key) == 1 ? 0x01010101 : sizeof(Key) == 2 ? 0x10001 : 1;

    Bits flip, flip_if_negative, rotation;

    DEVICE explicit Least(const key_order &order) {
        const ReversibleBits<Bits> bits(order);
        flip = (bits.flip ^ (bits.flip & bits.sign ? bits.all : bits.sign)) * IN_EACH_KEY;
        flip_if_negative = bits.sign ? (bits.sign - 1) * IN_EACH_KEY : 0;
        rotation = (bits.rotation & bits.all) * IN_EACH_KEY;
    }

    // It is its own inverse.
    DEVICE Bits mirror_negative(Bits word) const {
        if constexpr (sizeof(Key) == 2) return word ^ (signs_of_pair(word) & flip_if_negative);
        const auto signs =
            static_cast<Bits>(static_cast<std::make_signed_t<Bits>>(word) >> (8 * sizeof word - 1));
        return word ^ (signs & flip_if_negative);
    }

    DEVICE Bits meet(Bits least, uint4 vector) const {
        Bits words[sizeof vector / sizeof(Bits)];
        memcpy(words, &vector, sizeof vector);
        UNROLL for (const Bits word : words) {
            if constexpr (sizeof(Key) == 1) {
                least = lesser_of_pairs((word ^ flip) & 0x00ff00ff, 0, least);
                least = lesser_of_pairs((word ^ flip) >> 8 & 0x00ff00ff, 0, least);
            } else if constexpr (sizeof(Key) == 2) {
                least = lesser_of_pairs(mirror_negative(word) ^ flip, rotation, least);
            } else {
                least = lesser<Bits>((mirror_negative(word) ^ flip) + rotation, least);
            }
        }
        return least;
    }

    static DEVICE Bits of_both_halves(Bits least) {
        return sizeof(Key) <= 2 ? lesser<Bits>(least >> 16, least & 0xffff) : least;
    }

    DEVICE Key key_of(Bits least) const {
        return static_cast<Key>(mirror_negative((least - rotation) ^ flip));
    }
};

// The block calls store(i, best) for the `count` groups from `first` on, and may go on to the next multiple
// of TOP_K_GROUP_UNIT. Each load of a warp covers one group or several, and those in flight cover different
// ones.
template <class Key, class Store>
DEVICE void find_bests(const key_order &order, const RowKeys<Key> &row, uint32_t group_bits, uint64_t first,
                       uint32_t count, Store store) {
    constexpr uint32_t LOADS = sizeof(Key) == 1 ? TOP_K_GROUP_LOADS / 2 : TOP_K_GROUP_LOADS;
    constexpr uint32_t WARP_KEYS = WARP_THREADS * PER_VECTOR<Key>;
    const Least<Key> least(order);
    const uint32_t apart = greater(1u << group_bits, WARP_KEYS), groups = apart >> group_bits;
    const uint32_t lanes = WARP_THREADS >> top_bit(groups),
                   own_group = lane_id() * PER_VECTOR<Key> >> group_bits;
    KEEP_ROLLED for (uint32_t start = warp_id() * LOADS * groups; start < count;
                     start += block_warps() * LOADS * groups) {
        BitsOf<Key> bests[LOADS];
        UNROLL for (auto &best : bests) best = Least<Key>::NONE;
        const uint64_t own = ((first + start) << group_bits) + lane_id() * PER_VECTOR<Key>;
        KEEP_ROLLED for (uint32_t within = 0; within < apart; within += WARP_KEYS) {
            uint4 vectors[LOADS];
            row.load(vectors, own + within, apart);
            UNROLL for (uint32_t i = 0; i < LOADS; i++) bests[i] = least.meet(bests[i], vectors[i]);
        }
        UNROLL for (auto &best : bests) best = least.of_both_halves(best);
        KEEP_ROLLED for (uint32_t mask = 1; mask < lanes; mask *= 2) {
            UNROLL for (auto &best : bests) best = lesser(best, shuffle_xor(best, mask));
        }
        if (lane_id() & (lanes - 1)) continue;
        UNROLL for (uint32_t i = 0; i < LOADS; i++) {
            store(start + i * groups + own_group, least.key_of(bests[i]));
        }
    }
}

DEVICE uint64_t count_groups(uint64_t length, uint32_t group_bits) {
    return (length + (1u << group_bits) - 1) >> group_bits;
}
