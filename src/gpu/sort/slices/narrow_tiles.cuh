// Merges sorted tiles whose ordered bits together span fewer than KEY_RING values, as bytes or small ids do.
// Each tile's counts of its keys tell where every item goes, so nothing is searched or sorted again. The
// counts form a ring, indexed by the low ordered bits.
#pragma once

#include "gpu/sort/slices/params.h"
#include "gpu/sort/tile/sort_tile.cuh"

template <class Bits>
struct NarrowTiles {
    static constexpr uint32_t PER_LANE = KEY_RING / WARP_THREADS;
    static_assert(PER_LANE * sizeof(uint16_t) == sizeof(uint4), "a warp loads a tile's counts at once");

    const slice_params &params;
    uint32_t row;

    DEVICE const rows_params &sorted() const { return params.sorted; }
    DEVICE uint32_t tiles() const { return static_cast<uint32_t>(sorted().row_tiles); }
    DEVICE uint32_t length_of(uint32_t tile) const {
        return lesser(sorted().segment_length,
                      static_cast<uint32_t>(sorted().length) - tile * sorted().segment_length);
    }

    DEVICE ring_storage &ring() const { return *shared_at<ring_storage>(params.shared.ring); }
    DEVICE uint32_t *elsewhere() const { return ring().elsewhere; }
    DEVICE uint32_t *shifts() const { return ring().shifts; }

    // The least and greatest ordered bits of the whole row. Passes a barrier.
    DEVICE Bounds<Bits> find_bounds() const {
        Bounds<Bits> bounds;
        if (threadIdx.x < tiles()) {
            with_key_bits<Bits>(sorted().tile.order.width, [&](auto word) {
                const auto *const keys = segment_start<decltype(word)>(sorted().tile.source.keys, row,
                                                                       threadIdx.x * sorted().segment_length);
                const OrderedBits<Bits> to_ordered(sorted().tile.order);
                bounds = {to_ordered(keys[0]), to_ordered(keys[length_of(threadIdx.x) - 1])};
            });
        }
        return over_block(bounds, ring().scan_storage);
    }

    DEVICE void sum_counts(uint32_t own_tile) const {
        constexpr uint32_t IN_FLIGHT = 4;
        const uint4 *const counts =
            reinterpret_cast<const uint4 *>(sorted().samples.counts + size_t{row} * tiles() * KEY_RING) +
            lane_id();
        uint32_t others[PER_LANE] = {}, earlier[PER_LANE] = {};
        KEEP_ROLLED for (uint32_t first = warp_id(); first < tiles(); first += IN_FLIGHT * block_warps()) {
            uint4 vectors[IN_FLIGHT];
            UNROLL for (uint32_t k = 0; k < IN_FLIGHT; k++) {
                const uint32_t tile = first + k * block_warps();
                vectors[k] = tile < tiles() && tile != own_tile ? counts[tile * WARP_THREADS] : uint4{};
            }
            UNROLL for (uint32_t k = 0; k < IN_FLIGHT; k++) {
                const uint32_t pairs[] = {vectors[k].x, vectors[k].y, vectors[k].z, vectors[k].w};
                UNROLL for (uint32_t i = 0; i < PER_LANE; i++) {
                    const uint32_t count = pairs[i / 2] >> i % 2 * 16 & 0xffff;
                    others[i] += count;
                    if (first + k * block_warps() < own_tile) earlier[i] += count;
                }
            }
        }
        UNROLL for (uint32_t i = 0; i < PER_LANE; i++) {
            atomicAdd(&elsewhere()[spread(lane_id() * PER_LANE + i)], others[i]);
            atomicAdd(&shifts()[spread(lane_id() * PER_LANE + i)], earlier[i]);
        }
    }

    // A key's entry in the ring. The lanes' shares lie in different banks.
    static DEVICE uint32_t spread(uint32_t ordered) {
        return ordered % PER_LANE * WARP_THREADS + ordered % KEY_RING / PER_LANE;
    }

    // An item moves up by the other tiles' lower keys, and by the earlier tiles' equal ones. One warp calls
    // this.
    DEVICE void add_lower_keys(uint32_t lowest) const {
        const uint32_t first = lowest + lane_id() * PER_LANE;
        uint32_t counts[PER_LANE], total = 0;
        UNROLL for (uint32_t i = 0; i < PER_LANE; i++) total += counts[i] = elsewhere()[spread(first + i)];
        uint32_t lower = warp_inclusive_sum(total) - total;
        UNROLL for (uint32_t i = 0; i < PER_LANE; i++) {
            shifts()[spread(first + i)] += lower;
            lower += counts[i];
        }
    }

    DEVICE void move_items(uint32_t tile) const {
        constexpr int IN_FLIGHT = 4;
        const item_columns &source = sorted().tile.source, &target = sorted().tile.target;
        const uint32_t start = tile * sorted().segment_length, length = length_of(tile);
        KEEP_ROLLED for (uint32_t first = striped_slot<IN_FLIGHT>(0); first < length;
                         first += IN_FLIGHT * blockDim.x) {
            const auto holds = [&](int i) { return first + i * WARP_THREADS < length; };
            const auto load = [&](const column &array, auto(&words)[IN_FLIGHT]) {
                const auto *const own =
                    segment_start<std::decay_t<decltype(*words)>>(array, row, start + first);
                UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                    if (holds(i)) words[i] = own[i * WARP_THREADS];
                }
            };
            uint32_t places[IN_FLIGHT];
            const auto store = [&](auto *targets, const auto(&words)[IN_FLIGHT]) {
                UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                    if (holds(i)) targets[places[i]] = words[i];
                }
            };
            with_key_bits<Bits>(sorted().tile.order.width, [&](auto word) {
                decltype(word) keys[IN_FLIGHT] = {};
                load(source.keys, keys);
                const OrderedBits<Bits> to_ordered(sorted().tile.order);
                UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                    places[i] = first + i * WARP_THREADS +
                                shifts()[spread(static_cast<uint32_t>(to_ordered(keys[i])))];
                }
                if (target.keys.base) store(segment_start<decltype(word)>(target.keys, row, 0), keys);
            });
            if (!target.values.base) continue;
            with_value_words(source.values.width, target.values.width, [&](auto word, auto target_word) {
                decltype(word) values[IN_FLIGHT] = {};
                load(source.values, values);
                store(segment_start<decltype(target_word)>(target.values, row, 0), values);
            });
        }
    }

    // Moves every `params.slices`-th tile to the output. If the keys span too many values, it does nothing
    // and returns false. Passes barriers.
    DEVICE bool place_from(uint32_t first_tile) const {
        const Bounds<Bits> bounds = find_bounds();
        if (uniform(uint32_t{bounds.high - bounds.low >= KEY_RING})) return false;
        KEEP_ROLLED for (uint32_t tile = first_tile; tile < tiles(); tile += params.slices) {
            static_assert(offsetof(ring_storage, shifts) == sizeof(ring_storage::elsewhere),
                          "one loop clears both");
            KEEP_ROLLED for (uint32_t i = threadIdx.x; i < 2 * KEY_RING; i += blockDim.x)
                shared_at<uint32_t>(params.shared.ring)[i] = 0;
            __syncthreads();
            sum_counts(tile);
            __syncthreads();
            if (warp_id() == 0) add_lower_keys(static_cast<uint32_t>(bounds.low));
            __syncthreads();
            move_items(tile);
            __syncthreads();
        }
        return true;
    }
};
