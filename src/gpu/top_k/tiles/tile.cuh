// The two steps of a selection by digits that touch keys: counting those of a range into bins, and listing
// the winners in input order. A block goes through its share of a row a tile at a time, and a share of one
// tile is read only once.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/top_k/rows/row.cuh"
#include "gpu/top_k/tiles/params.h"

// The 2^bits ordered bits from `low` on, among which the k-th key is known to lie.
template <class Key>
struct KeyRange {
    using Bits = BitsOf<Key>;

    Bits low = 0;
    uint32_t bits = 8 * sizeof(Key);

    // Each bin then spans 2^shift values.
    DEVICE uint32_t shift_for(uint32_t bin_bits) const { return greater(bits, bin_bits) - bin_bits; }
    DEVICE KeyRange of_bin(uint32_t bin, uint32_t shift) const { return {low + (Bits{bin} << shift), shift}; }

    // For a bin's range, which may reach beyond the last ordered bits.
    DEVICE Bits high() const { return low + lesser<Bits>((Bits{1} << bits) - 1, ~low); }
};

// A block's `count` slots of a row. They are the keys from `first` on, or else those of listed groups of
// 2^group_bits neighbours. Only the row's last share may end within a thread's keys.
template <class Key>
struct Share {
    RowKeys<Key> row;
    uint64_t first;
    uint32_t count;
    uint32_t group_bits = 0, groups = 0;  // the list's offset in shared memory
    bool is_staged = false;               // it has one tile, which already lies in shared memory

    DEVICE uint64_t position(uint32_t slot) const {
        if (!group_bits) return first + slot;
        const uint32_t group = shared_at<uint32_t>(groups)[slot >> group_bits];
        return (uint64_t{group} << group_bits) + (slot & ((1u << group_bits) - 1));
    }
};

// The keys below the range win, and so do the first `ties` within it. The winners take the places from
// `place`.
template <class Key>
struct Cut {
    KeyRange<Key> range;
    uint32_t ties, place;
};

template <class Key>
class Tile {
public:
    using Bits = BitsOf<Key>;
    static constexpr uint32_t N = sizeof(Key) == 8 ? ITEMS_PER_THREAD / 2 : ITEMS_PER_THREAD;

    DEVICE Tile(const key_order &order, const top_k_tile_shared &shared, const Share<Key> &share)
        : order_(order), shared_(shared), share_(share) {}

    static DEVICE uint32_t length() { return blockDim.x * N; }

    static DEVICE Key &staged(const top_k_tile_shared &shared, uint32_t slot) {
        return shared_at<Key>(shared.keys)[swizzled(slot / KEYS) * KEYS + slot % KEYS];
    }

    // Keys outside the range go to later bins, or to one more behind the last. A branch would cost more.
    DEVICE void count(const KeyRange<Key> &range, uint32_t bin_bits, uint32_t *bins) {
        const uint32_t shift = range.shift_for(bin_bits);
        KEEP_ROLLED for (uint32_t start = 0; start < share_.count; start += length()) {
            if (!load(start)) continue;
            UNROLL for (const Bits key : ordered_) {
                atomicAdd(
                    &bins[static_cast<uint32_t>(lesser<Bits>((key - range.low) >> shift, 1u << bin_bits))],
                    1u);
            }
        }
    }

    // Calls take(place, key, position) for each winner, with neighbouring places in neighbouring lanes. A
    // barrier must follow before the next use of the tile's shared memory.
    template <class Take>
    DEVICE void list(Cut<Key> cut, Take take) {
        KEEP_ROLLED for (uint32_t start = 0; start < share_.count; start += length()) {
            uint32_t below = 0, tied = 0;
            if (load(start)) compare(cut.range, below, tied);
            if (start) __syncthreads();
            const BlockSum sum =
                block_sum(__popc(below) | __popc(tied) << 16, shared_at<uint32_t>(shared_.scan_storage));
            const uint32_t earlier_ties = lesser(sum.before >> 16, cut.ties);
            const uint32_t winners = below | lowest_bits(tied, cut.ties - earlier_ties);
            take_in_order(start, winners, cut.place + (sum.before & 0xffff) + earlier_ties, take);
            const uint32_t ties = lesser(sum.total >> 16, cut.ties);
            cut.ties -= ties;
            cut.place += (sum.total & 0xffff) + ties;
        }
    }

private:
    static constexpr uint32_t KEYS = PER_VECTOR<Key>, VECTORS = N / KEYS;

    // A warp stores its vectors striped and reads them blocked, both without bank conflicts.
    static DEVICE uint32_t swizzled(uint32_t vector) { return vector ^ (vector / 8 & (VECTORS - 1)); }
    DEVICE uint4 &staged_vector(uint32_t vector) const {
        return shared_at<uint4>(shared_.keys)[swizzled(vector)];
    }

    DEVICE void stage(uint32_t start) const {
        const Share<Key> share = share_;
        const uint32_t own = striped_slot<VECTORS>(0), end = (share.count + N - 1) / N * N - start;
        const bool has_vectors = share.row.has_vectors();
        uint32_t by_keys = 0;
        __syncwarp();
        UNROLL for (uint32_t i = 0; i < VECTORS; i++) {
            const uint32_t vector = own + i * WARP_THREADS;
            if (vector * KEYS >= end) break;
            const uint64_t position = share.position(start + vector * KEYS);
            if (has_vectors && position + KEYS <= share.row.length) {
                copy_to_shared(&staged_vector(vector),
                               reinterpret_cast<const uint4 *>(share.row.keys + position));
            } else {
                by_keys |= 1u << i;
            }
        }
        KEEP_ROLLED for (; by_keys; by_keys ^= 1u << top_bit(by_keys)) {
            const uint32_t vector = own + top_bit(by_keys) * WARP_THREADS;
            Key *const keys = reinterpret_cast<Key *>(&staged_vector(vector));
            share.row.for_each_key(share.position(start + vector * KEYS),
                                   [&](uint32_t i, bool exists, uint64_t at) {
                                       if (sizeof(Key) >= sizeof(uint32_t) && exists)
                                           return copy_to_shared(keys + i, share.row.keys + at);
                                       keys[i] = exists ? __ldg(share.row.keys + at) : share.row.padding;
                                   });
        }
        wait_for_copies();
        __syncwarp();
    }

    // Returns whether this thread has keys in the tile at `start`.
    DEVICE bool load(uint32_t start) {
        if (start != loaded_ && warp_has_slots<N>(share_.count - start)) {
            if (!share_.is_staged) stage(start);
            uint4 vectors[VECTORS];
            UNROLL for (uint32_t i = 0; i < VECTORS; i++) vectors[i] =
                staged_vector(blocked_slot<VECTORS>() + i);
            Key keys[N];
            memcpy(keys, vectors, sizeof keys);
            OrderedBits<Bits>{order_}.with_fastest_form([&](auto to_ordered) {
                UNROLL for (uint32_t i = 0; i < N; i++) ordered_[i] = to_ordered(keys[i]);
            });
            loaded_ = start;
        }
        return start + blocked_slot<N>() < share_.count;
    }

    DEVICE void compare(const KeyRange<Key> &range, uint32_t &below, uint32_t &tied) const {
        uint32_t through = 0;
        UNROLL for (uint32_t i = 0; i < N; i++) {
            if (ordered_[i] < range.low) below |= 1u << i;
            if (ordered_[i] <= range.high()) through |= 1u << i;
        }
        tied = through ^ below;
    }

    static DEVICE uint32_t lowest_bits(uint32_t mask, uint32_t count) {
        if (!count) return 0;
        KEEP_ROLLED while (static_cast<uint32_t>(__popc(mask)) > count) mask ^= 1u << top_bit(mask);
        return mask;
    }

    // Each warp lists its own winners, of which this thread's first has the given place.
    template <class Take>
    DEVICE void take_in_order(uint32_t start, uint32_t winners, uint32_t place, Take take) const {
        const uint32_t count = warp_sum(__popc(winners));
        if (!count) return;
        const uint32_t first = __shfl_sync(~0u, place, 0), own = blocked_slot<N>();
        uint16_t *const slots = shared_at<uint16_t>(shared_.slots) + warp_first_slot<N>();
        KEEP_ROLLED for (uint16_t *end = slots + (place - first) + __popc(winners); winners;
                         winners ^= 1u << top_bit(winners)) {
            *--end = static_cast<uint16_t>(own + top_bit(winners));
        }
        __syncwarp();
        KEEP_ROLLED for (uint32_t i = lane_id(); i < count; i += WARP_THREADS) {
            take(first + i, staged(shared_, slots[i]), share_.position(start + slots[i]));
        }
    }

    const key_order &order_;
    const top_k_tile_shared &shared_;
    const Share<Key> &share_;
    uint32_t loaded_ = ~0u;  // the start of the tile in this warp's registers
    Bits ordered_[N] = {};
};
