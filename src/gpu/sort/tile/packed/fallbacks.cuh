// The slower sorts, by full keys, for tiles whose keys are too clustered for coarse keys to tell apart.
#pragma once

#include "gpu/device/random.cuh"
#include "gpu/sort/tile/packed/repair.cuh"
#include "gpu/sort/tile/shared_radix.cuh"

// A pass for each byte of the keys' distances from `first_bit` up. Two bytes at a time are packed above the
// position.
template <class Bits, class Shape>
DEVICE void sort_by_radix(const PackedSort<Bits, Shape> &sort, uint32_t first_bit) {
    constexpr int N = ITEMS_PER_THREAD;
    const KeyRange<Bits> &range = sort.notes.range;
    const CountingSort space{sort.tile, sort.tile.items, sort.scan_storage, sort.shape.length};
    const uint32_t end_bit = uniform(bit_length(range.greatest_distance()));
    Packed packed;
    UNROLL for (int i = 0; i < N; i++) packed[i] = striped_slot<N>(i);
    KEEP_ROLLED for (uint32_t pass = 0, bit = uniform(first_bit); bit < end_bit;
                     pass++, bit += SharedRadix::DIGIT_BITS) {
        if (pass % 2 == 0 && sort.warp_has_items()) {
            const Distance<Bits> distance_of = range.distance();
            const auto holds = sort.shape.striped_items();
            OrderedBits<Bits>{sort.order}.with_fastest_form([&](auto to_ordered) {
                UNROLL for (int i = 0; i < N; i++) {
                    const uint32_t position = holds(i) ? opaque(packed[i]) & 0xffff : 0;
                    packed[i] = opaque(
                        static_cast<uint32_t>(distance_of(to_ordered(sort.keys[position])) >> bit) << 16 |
                        position);
                }
            });
        }
        SharedRadix{space}.pass([&](int item) { return packed[item]; }, 0,
                                16 + pass % 2 * SharedRadix::DIGIT_BITS);
        const auto own = sort.tile.striped();
        UNROLL for (int i = 0; i < N; i++) packed[i] = own[i];
    }
}

// Whether several of the threads' first keys differ from another only below `bit`. Passes barriers.
template <class Bits, class Shape>
DEVICE bool leading_bits_repeat(const PackedSort<Bits, Shape> &sort, uint32_t bit) {
    constexpr uint32_t SEVERAL = 3;
    const auto distance_at = [&](uint32_t slot) {
        return sort.notes.range.distance()(OrderedBits<Bits>{sort.order}(sort.keys[slot]));
    };
    const uint32_t slot = lesser(blocked_slot<ITEMS_PER_THREAD>(), sort.shape.length - 1);
    const Bits own = distance_at(slot);
    uint32_t &entry =
        sort.tile.items[draw_below(static_cast<uint32_t>(own >> bit), blockDim.x * ITEMS_PER_THREAD)];
    __syncthreads();
    atomicExch(&entry, slot);
    __syncthreads();
    const Bits difference = own ^ distance_at(entry);
    return block_sum(difference && !(difference >> bit), sort.scan_storage).total >= SEVERAL;
}

// Radix passes. Wide keys mostly differ within their leading 32 bits, so those are tried first, followed by a
// repair. False if the result is out of order, which means that the passes were not stable (see
// shared_radix.cuh).
template <class Bits, class Shape>
DEVICE bool sort_by_full_keys(const PackedSort<Bits, Shape> &sort) {
    constexpr uint32_t LEADING_BITS = 32;
    KEEP_ROLLED for (bool may_skip = sizeof(Bits) == 8;; may_skip = false) {
        const uint32_t low_bit = sort.notes.range.constant_low_bits(),
                       end_bit = bit_length(sort.notes.range.greatest_distance());
        const bool skips = may_skip && uniform(end_bit - low_bit) > LEADING_BITS + SharedRadix::DIGIT_BITS &&
                           !leading_bits_repeat(sort, end_bit - LEADING_BITS);
        sort_by_radix(sort, skips ? end_bit - LEADING_BITS : low_bit);
        KEEP_ROLLED for (bool repaired = !skips;; repaired = true) {
            const uint32_t descents = find_descents(sort);
            if (!__syncthreads_or(descents != 0)) return true;
            if (repaired || __syncthreads_or(__popc(descents) > ITEMS_PER_THREAD / 4) ||
                !repair_coarse_ties(sort, {(1u << ITEMS_PER_THREAD) - 1, descents}))
                break;
        }
        if (!skips) return false;
    }
}

// The last resort, which cannot fail: one stable network sort for each coarse_bits() of the keys, lowest
// first.
template <class Bits, class Shape>
DEVICE void sort_by_networks(const PackedSort<Bits, Shape> &sort) {
    constexpr int N = ITEMS_PER_THREAD;
    const OrderedBits<Bits> to_ordered(sort.order);
    const KeyRange<Bits> &range = sort.notes.range;
    const uint32_t end_bit = bit_length(range.greatest_distance());
    uint32_t held = 0;
    KEEP_ROLLED for (int i = 0; i < N; i++) {
        sort.tile[blocked_slot<N>() + i] = blocked_slot<N>() + i;
        held |= uint32_t{sort.shape.holds(blocked_slot<N>() + i)} << i;
    }
    // Between rounds the tile holds the origin of each slot.
    KEEP_ROLLED for (uint32_t shift = range.constant_low_bits(); shift < end_bit;
                     shift += sort.coarse_bits()) {
        Packed packed;
        uint32_t origin_pairs[N / 2];
        sort.tile.load(packed, blocked_slot<N>());
        UNROLL for (int i = 0; i < N / 2; i++) { origin_pairs[i] = packed[2 * i] | packed[2 * i + 1] << 16; }
        const uint32_t own = blocked_slot<N>(), own_items = opaque(held);
        const Distance<Bits> distance_of = range.distance();
        UNROLL for (int i = 0; i < N; i++) {
            const Bits distance = distance_of(to_ordered(sort.keys[packed[i]]));
            const uint32_t own_packed = static_cast<uint32_t>(distance >> shift) << sort.shape.position_bits;
            packed[i] = own_items >> i & 1 ? own_packed | ((own + i) & sort.position_mask()) : PADDING;
        }
        PackedNetwork{sort.tile, sort.shape.length}.sort(packed, 1u << sort.shape.position_bits);
        __syncthreads();
        UNROLL for (int i = 0; i < N / 2; i++) {
            sort.tile.items[blocked_slot<N / 2>() + i] = origin_pairs[i];
        }
        __syncthreads();
        const auto *const origins = reinterpret_cast<const uint16_t *>(sort.tile.items);
        UNROLL for (int i = 0; i < N; i++) {
            packed[i] = opaque(held) >> i & 1 ? origins[sort.origin(packed[i], blocked_slot<N>() + i)] : 0;
        }
        __syncthreads();
        sort.tile.store(packed, blocked_slot<N>());
    }
    __syncthreads();
}
