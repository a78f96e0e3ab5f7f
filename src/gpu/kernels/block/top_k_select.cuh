// Finds the least of the entries that a block holds in shared memory, by histograms over a range that
// shrinks.
#pragma once

#include "block/collectives.cuh"
#include "thread/top_k_lane.cuh"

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
    uint32_t count;                 // of the entries, for those who append
    uint32_t bin, before, through;  // the bin that holds the wanted entry, and the counts up to its two ends
};
static_assert(sizeof(SelectNotes) <= TOP_K_NOTES_SIZE, "the host sizes this");

// The block's size is a power of two.
template <class Entry>
struct EntrySelect {
    static_assert(TOP_K_BINS_PER_THREAD == 4, "a thread's bins are one vector");

    const top_k_shared &shared;

    DEVICE Entry *entries() const { return shared_at<Entry>(shared.entries); }
    DEVICE SelectNotes &notes() const { return *shared_at<SelectNotes>(shared.notes); }
    DEVICE uint32_t *exchange() const { return shared_at<uint32_t>(shared.exchange); }

    // The tightest range of those of the first `count` entries that lie in `range`. It passes one barrier.
    DEVICE EntryRange<Entry> tighten(uint32_t count, EntryRange<Entry> range) const {
        EntryRange<Entry> found = {NO_ENTRY<Entry>, 0};
        _Pragma("unroll 2") for (uint32_t i = opaque(threadIdx.x); i < count; i += blockDim.x) {
            const Entry entry = entries()[i];
            if (range.holds(entry)) found = {lesser(found.low, entry), greater(found.high, entry)};
        }
        return over_block(found, exchange());
    }

    // A bound below which lie between `least` and `most` of the first `count` entries, or NO_ENTRY if there
    // are fewer. Each round measures its range anew, so ties and crowds cost one more round and not one a
    // digit. A barrier must precede it, and it ends with one.
    DEVICE Entry find_bound(uint32_t count, uint32_t least, uint32_t most) const {
        uint32_t *const bins = shared_at<uint32_t>(shared.bins);
        uint4 &own_bins = reinterpret_cast<uint4 *>(bins)[opaque(threadIdx.x)];
        const uint32_t bin_bits = top_bit(TOP_K_BINS_PER_THREAD * blockDim.x);
        KEEP_ROLLED for (EntryRange<Entry> range = {0, NO_ENTRY<Entry> - 1};;) {
            own_bins = make_uint4(0, 0, 0, 0);
            range = tighten(count, range);
            const uint32_t shift =
                greater(bit_length(static_cast<Entry>(range.high - range.low)), bin_bits) - bin_bits;
            _Pragma("unroll 2") for (uint32_t i = opaque(threadIdx.x); i < count; i += blockDim.x) {
                const Entry entry = entries()[i];
                if (range.holds(entry))
                    atomicAdd(&bins[static_cast<uint32_t>((entry - range.low) >> shift)], 1u);
            }
            __syncthreads();
            if (!note_bin(own_bins, least)) return NO_ENTRY<Entry>;

            range.low += Entry{notes().bin} << shift;
            range.high = range.low + lesser<Entry>(range.high - range.low, (Entry{1} << shift) - 1);
            if (notes().through <= most) return range.high + 1;
            least -= notes().before;
            most -= notes().before;
        }
    }

private:
    // False if the bins hold fewer than `wanted`.
    DEVICE bool note_bin(uint4 counts, uint32_t wanted) const {
        const BlockSum sum = block_sum(sum_of(counts), exchange());
        const uint4 starts = starts_of(counts, sum.before);
        const uint32_t edges[] = {starts.x, starts.y, starts.z, starts.w, starts.w + counts.w};
        UNROLL for (uint32_t i = 0; i < TOP_K_BINS_PER_THREAD; i++) {
            if (edges[i] >= wanted || edges[i + 1] < wanted) continue;
            notes().bin = opaque(threadIdx.x) * TOP_K_BINS_PER_THREAD + i;
            notes().before = edges[i];
            notes().through = edges[i + 1];
        }
        __syncthreads();
        return sum.total >= wanted;
    }
};
