// The two steps of a selection by digits that touch keys: counting those of a range into bins, and listing
// the winners in input order. A block goes through its share of a row a tile at a time, and a share of one
// tile is read only once.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/masks.cuh"
#include "gpu/top_k/tiles/ordering.cuh"
#include "gpu/top_k/tiles/params.h"

// The 2^bits ordered bits from `low` on, among which the k-th key is known to lie.
template <class Key>
struct KeyRange {
    using Bits = BitsOf<Key>;

    Bits low = 0;
    uint32_t bits = 8 * sizeof(Key);

    // Each bin then spans 2^shift values.
    DEVICE uint32_t shift_for(uint32_t bin_bits) const { return greater(bits, bin_bits) - bin_bits; }
    DEVICE KeyRange of_bin(Bits bin, uint32_t shift) const { return {low + (bin << shift), shift}; }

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
        return uint64_t{shared_at<uint32_t>(groups)[slot >> group_bits]} * (1u << group_bits) +
               (slot & ((1u << group_bits) - 1));
    }
};

// The keys up to `last` win, but if `splits_ties`, only the first `ties` of those that equal it.
template <class Key>
struct Cut {
    BitsOf<Key> last;
    bool splits_ties;
    uint32_t ties;
};

// A tile of keys in shared memory. A warp stores its vectors striped and reads them blocked, both without
// bank conflicts.
template <class Key>
struct StagedKeys {
    static constexpr uint32_t N = sizeof(Key) == 8 ? ITEMS_PER_THREAD / 2 : ITEMS_PER_THREAD;
    static constexpr uint32_t KEYS = PER_VECTOR<Key>, VECTORS = N / KEYS;

    Key *keys;

    static DEVICE uint32_t swizzled(uint32_t slot) { return slot ^ (slot / 8 & (VECTORS - 1) * KEYS); }
    DEVICE Key &operator[](uint32_t slot) const { return keys[swizzled(slot)]; }

    // For i below VECTORS. Vectors a warp's width apart have the same swizzle.
    DEVICE uint4 *striped_vector(uint32_t i) const {
        return reinterpret_cast<uint4 *>(&(*this)[striped_slot<VECTORS>(0) * KEYS]) + i * WARP_THREADS;
    }

    DEVICE void read(Key (&own)[N]) const {
        const auto first = static_cast<uint32_t>(swizzled(blocked_slot<N>()) * sizeof(Key));
        UNROLL for (uint32_t i = 0; i < N; i += KEYS) {
            const uint4 vector = *reinterpret_cast<const uint4 *>(
                reinterpret_cast<const char *>(keys) + (first ^ static_cast<uint32_t>(i * sizeof(Key))));
            memcpy(&own[i], &vector, sizeof vector);
        }
    }
};

// A warp's winners of one tile, in input order. The first has the place `first` among the block's.
template <class Key>
struct Winners {
    StagedKeys<Key> staged;
    const uint16_t *slots;
    const Share<Key> &share;
    uint32_t start, first, count;

    // Calls take(place, key, position), with neighbouring places in neighbouring lanes.
    template <class Take>
    DEVICE void for_each(Take take) const {
        const Share<Key> own = share;
        KEEP_ROLLED for (uint32_t i = lane_id(); i < count; i += WARP_THREADS) {
            const uint32_t slot = slots[i];
            take(first + i, staged[slot], own.position(start + slot));
        }
    }

    // The block's first winner goes to `place`, and indices count from `first_index`.
    DEVICE void write(const RowOutput &output, uint64_t place, uint64_t first_index) const {
        const top_k_arrays &arrays = output.arrays;
        uint64_t at = output.start + (place + first + lane_id()) * arrays.out.inner;
        for_each([&](uint32_t, Key key, uint64_t position) {
            output.write_at(at, key, first_index + position);
            at += WARP_THREADS * arrays.out.inner;
        });
    }
};

// The least ordered bits of each warp's keys in each tile of a share. One read records them, and lets the
// later ones pass over the warps whose keys all lie beyond `last`.
template <class Key>
struct Leasts {
    BitsOf<Key> *of_warps = nullptr;
    bool are_known = false;
    BitsOf<Key> last = 0;
};

// If `Resident`, the share is known to have one tile, which spares the loops and all loads but one.
template <class Key, bool Resident = false>
class Tile {
public:
    using Bits = BitsOf<Key>;
    static constexpr uint32_t N = StagedKeys<Key>::N;

    DEVICE Tile(const key_order &order, const top_k_tile_shared &shared, const Share<Key> &share,
                Leasts<Key> leasts = {})
        : order_(order), shared_(shared), share_(share), leasts_(leasts), count_(uniform(share.count)) {
        wait_for_previous_kernel();  // even without keys of its own, the block may later read others'
        if constexpr (Resident) load(0);
    }

    static DEVICE uint32_t length() { return blockDim.x * N; }

    // Keys outside the range go to later bins, or to one more behind the last, since a branch would cost
    // more. If `is_sparse`, most warps have no key in the range.
    DEVICE void count(const KeyRange<Key> &range, uint32_t bin_bits, uint32_t *bins, bool is_sparse) {
        const uint32_t shift = range.shift_for(bin_bits);
        KEEP_ROLLED for (uint32_t start = 0; has_tile(start); start = next_tile(start)) {
            if (!has_keys(start) || (is_sparse && !touches(range))) continue;
            UNROLL for (const Bits key : ordered_) {
                atomicAdd(
                    &bins[static_cast<uint32_t>(lesser<Bits>((key - range.low) >> shift, 1u << bin_bits))],
                    1u);
            }
        }
    }

    // For a range that holds at most a warp's number of keys. Each warp that has any calls take(offsets,
    // count) with their distances from the range's start.
    template <class Take>
    DEVICE void find_few(const KeyRange<Key> &range, Take take) {
        static_assert(Resident);
        Bits *const offsets = reinterpret_cast<Bits *>(warp_slots());
        uint32_t count = 0;
        KEEP_ROLLED for (uint32_t lanes = __ballot_sync(~0u, has_keys(0) && touches(range)); lanes;
                         lanes &= lanes - 1) {
            if (1u << lane_id() == (lanes & (0 - lanes))) {
                UNROLL for (const Bits key : ordered_) {
                    if (key - range.low < Bits{1} << range.bits) offsets[count++] = key - range.low;
                }
            }
            count = warp_max(count);
        }
        __syncwarp();
        if (count) take(offsets, count);
    }

    // Calls take(winners) for each tile in which the warp has any. This ends the use of the tile, and a
    // barrier must come before the next use of its shared memory.
    template <class Take>
    DEVICE void list(Cut<Key> cut, Take take) {
        KEEP_ROLLED for (uint32_t start = 0, place = 0; has_tile(start); start = next_tile(start)) {
            uint32_t sure = 0, tied = 0;
            if (has_keys(start)) {
                sure = keys_at_most(ordered_, cut.last) & ALL;
                if (cut.splits_ties)
                    tied = sure ^ (cut.last ? keys_at_most(ordered_, cut.last - 1) & ALL : 0);
                sure ^= tied;
            }
            UNROLL for (Bits &key : ordered_) key = 0;  // frees the registers
            if (start) __syncthreads();
            const BlockSum sum =
                block_sum(__popc(sure) | __popc(tied) << 16, shared_at<uint32_t>(shared_.scan_storage));
            const uint32_t earlier_ties = lesser(sum.before >> 16, cut.ties),
                           ties = lesser(sum.total >> 16, cut.ties);
            take_in_order(start, sure | lowest_bits(tied, cut.ties - earlier_ties),
                          place + (sum.before & 0xffff) + earlier_ties, take);
            cut.ties -= ties;
            place += (sum.total & 0xffff) + ties;
        }
    }

private:
    static constexpr uint32_t KEYS = PER_VECTOR<Key>, VECTORS = N / KEYS, ALL = (1u << N) - 1;

    DEVICE StagedKeys<Key> staged() const { return {shared_at<Key>(shared_.keys)}; }
    DEVICE uint16_t *warp_slots() const { return shared_at<uint16_t>(shared_.slots) + warp_first_slot<N>(); }

    // Keys of fewer than 4 bytes have no asynchronous copy.
    static DEVICE void stage_key(Key &target, const RowKeys<Key> &row, bool exists, uint64_t at) {
        if (sizeof(Key) >= sizeof(uint32_t) && exists) return copy_to_shared(&target, row.keys + at);
        target = exists ? __ldg(row.keys + at) : row.padding;
    }

    DEVICE void stage_groups(const Share<Key> &share, uint32_t start) const {
        const uint32_t own = start + striped_slot<VECTORS>(0) * KEYS;
        const bool has_vectors = share.row.has_vectors();
        uint32_t by_keys = 0;
        UNROLL for (uint32_t i = 0; i < VECTORS; i++) {
            const uint32_t slot = own + i * WARP_THREADS * KEYS;
            if (slot / N * N >= count_) continue;
            const uint64_t position = share.position(slot);
            if (has_vectors && position + KEYS <= share.row.length) {
                copy_to_shared(staged().striped_vector(i),
                               reinterpret_cast<const uint4 *>(share.row.keys + position));
            } else {
                by_keys |= 1u << i;
            }
        }
        KEEP_ROLLED for (; by_keys; by_keys ^= 1u << top_bit(by_keys)) {
            Key *const keys = reinterpret_cast<Key *>(staged().striped_vector(top_bit(by_keys)));
            share.row.for_each_key(
                share.position(own + top_bit(by_keys) * WARP_THREADS * KEYS),
                [&](uint32_t i, bool exists, uint64_t at) { stage_key(keys[i], share.row, exists, at); });
        }
    }

    DEVICE void stage_in_order(const Share<Key> &share, uint32_t start) const {
        const uint32_t left = count_ - start;
        if (share.row.has_vectors() && (left % N == 0 || warp_first_slot<N>() + WARP_THREADS * N <= left)) {
            const uint32_t own = striped_slot<VECTORS>(0);
            const uint4 *const source =
                reinterpret_cast<const uint4 *>(share.row.keys + share.first + start) + own;
            uint4 *const target = staged().striped_vector(0);
            UNROLL for (uint32_t i = 0; i < VECTORS * WARP_THREADS; i += WARP_THREADS) {
                if ((own + i) * KEYS < left) copy_to_shared(target + i, source + i);
            }
            return;
        }
        const uint32_t own = striped_slot<N>(0);
        uint64_t at = (share.first + start + own) * share.row.step;
        constexpr uint32_t AT_ONCE = sizeof(Key) < sizeof(uint32_t) ? N : 4;
        KEEP_ROLLED for (uint32_t first = own; first != own + N * WARP_THREADS;
                         first += AT_ONCE * WARP_THREADS) {
            UNROLL for (uint32_t i = 0; i < AT_ONCE * WARP_THREADS;
                        i += WARP_THREADS, at += WARP_THREADS * share.row.step) {
                stage_key(staged()[first + i], share.row, first + i < left, at);
            }
        }
    }

    DEVICE void load(uint32_t start) {
        if (!warp_has_slots<N>(count_ - start)) return;
        if (const Share<Key> share = share_; !share.is_staged) {
            __syncwarp();
            share.group_bits ? stage_groups(share, start) : stage_in_order(share, start);
            wait_for_copies();
            __syncwarp();
        }
        Key keys[N];
        staged().read(keys);
        order_keys(order_, keys, ordered_);
    }

    DEVICE bool has_tile(uint32_t start) const { return Resident ? start == 0 : start < count_; }

    static DEVICE uint32_t next_tile(uint32_t start) { return Resident ? 1 : start + length(); }

    DEVICE Bits least_distance(Bits from) const {
        Bits least = ~Bits{0};
        UNROLL for (const Bits key : ordered_) least = lesser<Bits>(key - from, least);
        return least;
    }

    // Loads the tile at `start` if need be, and tells whether this thread has keys in it that may matter.
    DEVICE bool has_keys(uint32_t start) {
        const bool has_least = leasts_.of_warps && warp_has_slots<N>(count_ - start);
        const uint32_t warp = start / N / WARP_THREADS + warp_id();
        if (has_least && leasts_.are_known && leasts_.of_warps[warp] > leasts_.last) return false;
        if (!Resident && !is_loaded_) load(start);
        is_loaded_ = count_ <= length();
        const bool has_any = start + blocked_slot<N>() < count_;
        if (has_least && !leasts_.are_known) {
            const Bits least = warp_min(has_any ? least_distance(0) : ~Bits{0});
            if (lane_id() == 0) leasts_.of_warps[warp] = least;
        }
        return has_any;
    }

    DEVICE bool touches(const KeyRange<Key> &range) const {
        return !(least_distance(range.low) >> range.bits);
    }

    static DEVICE uint32_t lowest_bits(uint32_t mask, uint32_t count) {
        if (!count) return 0;
        KEEP_ROLLED while (static_cast<uint32_t>(__popc(mask)) > count) mask ^= 1u << top_bit(mask);
        return mask;
    }

    // Each warp lists its own winners, of which this thread's first has the given place.
    template <class Take>
    DEVICE void take_in_order(uint32_t start, uint32_t winners, uint32_t place, Take take) const {
        const uint32_t end = place + __popc(winners), first = __shfl_sync(~0u, place, 0),
                       own = blocked_slot<N>();
        const uint32_t count = __shfl_sync(~0u, end, WARP_THREADS - 1) - first;
        if (!count) return;
        uint16_t *const slots = warp_slots();
        KEEP_ROLLED for (uint16_t *next = slots + (end - first); winners; winners ^= 1u << top_bit(winners)) {
            *--next = static_cast<uint16_t>(own + top_bit(winners));
        }
        __syncwarp();
        take(Winners<Key>{staged(), slots, share_, start, first, count});
    }

    const key_order &order_;
    const top_k_tile_shared &shared_;
    const Share<Key> &share_;
    const Leasts<Key> leasts_;
    const uint32_t count_;
    bool is_loaded_ = false;
    Bits ordered_[N] = {};
};
