// Sorts a cluster's winners. Every block gets the entries of all, and orders them by bins. Each winner of its
// share then counts those in its bin that come first. That is quadratic, so if a bin is overfull, a network
// sorts them.
#pragma once

#include "gpu/device/block_network.cuh"
#include "gpu/device/entries.cuh"
#include "gpu/top_k/clusters/cut.cuh"

template <class Key>
struct Ranking {
    using Bits = BitsOf<Key>;
    using Entry = EntryOf<Bits>;
    static constexpr uint32_t OVERFULL = 160;  // a network takes about as long as bins of this size
    static constexpr int N = TOP_K_RANKED_SIZE / sizeof(Entry);

    const top_k_cluster_params &params;
    const CutFinder &finder;
    uint32_t count;

    // In input order.
    DEVICE Entry *winners() const { return shared_at<Entry>(params.shared.winners); }
    // The tile is no longer needed by then.
    DEVICE Entry *binned() const { return shared_at<Entry>(params.shared.tile.keys); }

    static DEVICE Bits ordered_of(Entry entry) { return static_cast<Bits>(entry >> 8 * sizeof(Bits)); }

    // With the winner's place in input order instead of its position.
    DEVICE Entry numbered(uint32_t place) const {
        return make_entry<Bits>(ordered_of(winners()[place]), place);
    }

    // The block's first winner has the place `first` in input order.
    DEVICE void add(const Winners<Key> &own, uint32_t first) const {
        const OrderedBits<Bits> to_ordered(params.arrays.order);
        own.for_each([&](uint32_t place, Key key, uint64_t position) {
            const Entry entry = make_entry<Bits>(to_ordered(key), static_cast<Bits>(position));
            if (finder.is_alone) {
                winners()[place] = entry;
                return;
            }
            _Pragma("unroll 4") for (uint32_t block = 0; block < params.size; block++) {
                store_remote(winners() + first + place, block, entry);
            }
        });
    }

    // The last key may have any number of ties, as in a masked row, so the upper half of the bins orders
    // those by their places.
    struct Bins {
        Bounds<Bits> keys;
        uint32_t key_shift, place_shift, half;

        DEVICE uint32_t of(Entry entry) const {
            const Bits key = ordered_of(entry);
            const auto place = static_cast<uint32_t>(entry);
            return key == keys.high ? half + (place >> place_shift)
                                    : static_cast<uint32_t>((key - keys.low) >> key_shift);
        }
    };

    DEVICE Bins fit_bins() const {
        Bounds<Bits> keys;
        KEEP_ROLLED for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            keys.add(ordered_of(winners()[i]));
        }
        keys = over_block(keys, shared_at<uint32_t>(params.shared.tile.scan_storage));
        const uint32_t bits = params.bin_bits - 1;
        return {keys, greater(bit_length(keys.high - keys.low), bits) - bits,
                greater(bit_length(count), bits) - bits, 1u << bits};
    }

    // Returns false if a bin is overfull. Otherwise it leaves each bin's start in the place of its end.
    DEVICE bool order_by(const Bins &bins) const {
        bool is_overfull = false;
        KEEP_ROLLED for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            is_overfull |= atomicAdd(&finder.counts()[bins.of(numbered(i))], 1u) >= OVERFULL;
        }
        finder.sum_up(0);
        uint32_t *const ends = finder.ends().of_bins();
        if (threadIdx.x == 0) ends[2 * bins.half] = count;
        if (__syncthreads_or(is_overfull)) return false;
        KEEP_ROLLED for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
            const Entry entry = numbered(i);
            binned()[atomicAdd(&ends[bins.of(entry)], ~0u) - 1] = entry;
        }
        __syncthreads();
        return true;
    }

    // Leaves the winners sorted in the place of the binned ones.
    DEVICE void sort_by_network() const {
        const TileArray<Entry, N> tile{binned()};
        Entry own[N];
        UNROLL for (int i = 0; i < N; i++) {
            own[i] = blocked_slot<N>() + i < count ? numbered(blocked_slot<N>() + i) : NO_ENTRY<Entry>;
        }
        BlockNetwork<Entry, N>{tile, count}.sort(own, count);
        if (blocked_slot<N>() < count) tile.store(own, blocked_slot<N>());
        __syncthreads();
    }

    // Ordered bits do not tell which zero, NaN or true byte a key was, so those are read again.
    DEVICE Key key_of(const RowKeys<Key> &row, Bits ordered, Bits position) const {
        const OrderedBits<Bits> order(params.arrays.order);
        if (!order.integer && (!order.sign || ordered == order.sign || ordered == order.ordered_nan))
            return __ldg(row.keys + position * row.step);
        return static_cast<Key>((ordered < order.sign ? 2 * order.sign - ordered : ordered - order.sign) ^
                                order.flip);
    }

    // Follows a barrier, and writes the first `kept`. The blocks differ in the order within a bin, so each
    // takes the bins that start in its share.
    DEVICE void write(const RowKeys<Key> &row, const RowOutput &output, uint64_t first_index,
                      uint32_t kept) const {
        const Bins bins = fit_bins();
        const bool has_bins = order_by(bins);
        if (!has_bins) sort_by_network();
        const uint32_t share = finder.is_alone ? kept : over_cluster_size(&params, kept) + 1;
        const uint32_t first = block_in_cluster() * share, last = lesser(first + share, kept);
        KEEP_ROLLED for (uint32_t i = first + threadIdx.x; i < lesser(last + OVERFULL, count);
                         i += blockDim.x) {
            const Entry own = has_bins ? binned()[i] : TileArray<Entry, N>{binned()}[i];
            const uint32_t *const bin = finder.ends().of_bins() + bins.of(own);
            const uint32_t start = has_bins ? bin[0] : i, end = has_bins ? bin[1] : i;
            if (start < first || start >= last) continue;
            uint32_t place = start;
            _Pragma("unroll 4") for (uint32_t other = start; other < end; other++) {
                place += binned()[other] < own;
            }
            if (place >= kept) continue;
            const auto position = static_cast<Bits>(winners()[static_cast<uint32_t>(own)]);
            output.write(place, key_of(row, ordered_of(own), position), first_index + position);
        }
    }
};
