// Finds the least entries among those in a block's shared memory, by histograms over a range that shrinks.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/top_k/rows/row.cuh"
#include "gpu/top_k/stream/params.h"

DEVICE uint32_t bit_length(__uint128_t value) {
    const auto high = static_cast<uint64_t>(value >> 64);
    return high ? 64 + bit_length(high) : bit_length(static_cast<uint64_t>(value));
}

DEVICE __uint128_t warp_min(__uint128_t value) {
    const uint64_t high = warp_min(static_cast<uint64_t>(value >> 64));
    return __uint128_t{high} << 64 |
           warp_min(value >> 64 == high ? static_cast<uint64_t>(value) : ~uint64_t{0});
}

template <class Entry>
struct EntryRange {
    Entry low, high;

    DEVICE bool holds(Entry entry) const { return low <= entry && entry <= high; }
    DEVICE EntryRange over_warp() const { return {warp_min(low), ~warp_min(~high)}; }
};

struct SelectNotes {
    uint32_t count;                 // of the entries in the buffer; threads append by adding to it
    uint32_t bin, before, through;  // the wanted entry's bin, and the counts before and through that bin
};
static_assert(sizeof(SelectNotes) <= TOP_K_NOTES_SIZE, "the host sizes this");

// The block's size is a power of two.
template <class Entry>
struct EntrySelect {
    static_assert(TOP_K_BINS_PER_THREAD == 4, "a thread's bins are one vector");

    const top_k_shared &shared;

    DEVICE Entry *entries() const { return shared_at<Entry>(shared.entries); }
    DEVICE SelectNotes &notes() const { return *shared_at<SelectNotes>(shared.notes); }
    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(shared.scan_storage); }

    // Returns the least and the greatest of the first `count` entries that lie in `range`. It has one
    // barrier.
    DEVICE EntryRange<Entry> tighten(uint32_t count, EntryRange<Entry> range) const {
        EntryRange<Entry> found = {NO_ENTRY<Entry>, 0};
        _Pragma("unroll 2") for (uint32_t i = opaque(threadIdx.x); i < count; i += blockDim.x) {
            const Entry entry = entries()[i];
            if (range.holds(entry)) found = {lesser(found.low, entry), greater(found.high, entry)};
        }
        return over_block(found, scan_storage());
    }

    // Returns a bound below which lie from `least` to `most` of the first `count` entries, or NO_ENTRY if
    // there are fewer than `least`. Each round fits its bins to the entries that are left, so a tight cluster
    // costs one more round, not one for each digit. A barrier must precede it, and it ends with one.
    DEVICE Entry find_bound(uint32_t count, uint32_t least, uint32_t most) const {
        KEEP_ROLLED for (EntryRange<Entry> range = true_entries();;) {
            const Bins bins = count_into_bins(count, range);
            const uint32_t total = find_bin(least).total;
            __syncthreads();
            if (total < least) return NO_ENTRY<Entry>;

            range = bins.range_of(notes().bin);
            if (notes().through <= most) return range.high + 1;
            least -= notes().before;
            most -= notes().before;
        }
    }

    // Writes to `sorted` the slots of the least `wanted` of `count` entries, in order; none may be NO_ENTRY.
    // The entries are binned, and each then counts the lesser ones in its bin. That is quadratic, so it
    // returns false and sorts nothing if a bin is overfull. Barriers are as for find_bound.
    DEVICE bool sort_least(uint32_t count, uint32_t wanted, uint16_t *sorted) const {
        constexpr uint32_t OVERFULL = 96;
        const Bins bins = count_into_bins(count, true_entries());
        const OwnBins own = find_bin(wanted);
        own_bins() = own.starts;
        if (__syncthreads_or(own.fullest > OVERFULL)) return false;

        uint32_t *const ends = bin_counts();
        uint16_t *const binned = shared_at<uint16_t>(shared.binned);
        const uint32_t last_bin = notes().bin, listed = notes().through;
        _Pragma("unroll 2") for (uint32_t i = opaque(threadIdx.x); i < count; i += blockDim.x) {
            const uint32_t bin = bins.bin_of(entries()[i]);
            if (bin <= last_bin) binned[atomicAdd(&ends[bin], 1u)] = static_cast<uint16_t>(i);
        }
        __syncthreads();
        KEEP_ROLLED for (uint32_t i = opaque(threadIdx.x); i < listed; i += blockDim.x) {
            const Entry entry = entries()[binned[i]];
            const uint32_t bin = bins.bin_of(entry), start = bin ? ends[bin - 1] : 0, end = ends[bin];
            uint32_t place = start;
            _Pragma("unroll 4") for (uint32_t other = start; other < end; other++) {
                place += entries()[binned[other]] < entry;
            }
            if (place < wanted) sorted[place] = binned[i];
        }
        __syncthreads();
        return true;
    }

private:
    static DEVICE EntryRange<Entry> true_entries() { return {0, NO_ENTRY<Entry> - 1}; }

    // Each bin spans 2^shift values.
    struct Bins {
        EntryRange<Entry> range;
        uint32_t shift;

        DEVICE uint32_t bin_of(Entry entry) const {
            return static_cast<uint32_t>((entry - range.low) >> shift);
        }

        DEVICE EntryRange<Entry> range_of(uint32_t bin) const {
            const Entry low = range.low + (Entry{bin} << shift);
            return {low, low + lesser<Entry>(range.high - low, (Entry{1} << shift) - 1)};
        }
    };

    struct OwnBins {
        uint4 starts;
        uint32_t fullest;  // the largest count of a bin up to the wanted entry's
        uint32_t total;    // of the block
    };

    DEVICE uint32_t *bin_counts() const { return shared_at<uint32_t>(shared.bins); }
    DEVICE uint4 &own_bins() const { return reinterpret_cast<uint4 *>(bin_counts())[opaque(threadIdx.x)]; }

    // Counts the entries that lie in `range`. It ends with a barrier.
    DEVICE Bins count_into_bins(uint32_t count, EntryRange<Entry> range) const {
        const uint32_t bin_bits = top_bit(TOP_K_BINS_PER_THREAD * blockDim.x);
        own_bins() = make_uint4(0, 0, 0, 0);
        range = tighten(count, range);
        const Bins bins = {
            range, greater(bit_length(static_cast<Entry>(range.high - range.low)), bin_bits) - bin_bits};
        _Pragma("unroll 2") for (uint32_t i = opaque(threadIdx.x); i < count; i += blockDim.x) {
            const Entry entry = entries()[i];
            if (range.holds(entry)) atomicAdd(&bin_counts()[bins.bin_of(entry)], 1u);
        }
        __syncthreads();
        return bins;
    }

    // Notes the bin of the `wanted`-th entry, for the block to read after a barrier.
    DEVICE OwnBins find_bin(uint32_t wanted) const {
        const uint4 counts = own_bins();
        const BlockSum sum = block_sum(sum_of(counts), scan_storage());
        OwnBins own = {starts_of(counts, sum.before), 0, sum.total};
        const uint32_t edges[] = {own.starts.x, own.starts.y, own.starts.z, own.starts.w,
                                  own.starts.w + counts.w};
        UNROLL for (uint32_t i = 0; i < TOP_K_BINS_PER_THREAD; i++) {
            if (edges[i] >= wanted) continue;
            own.fullest = greater(own.fullest, edges[i + 1] - edges[i]);
            if (edges[i + 1] < wanted) continue;
            notes().bin = opaque(threadIdx.x) * TOP_K_BINS_PER_THREAD + i;
            notes().before = edges[i];
            notes().through = edges[i + 1];
        }
        return own;
    }
};
