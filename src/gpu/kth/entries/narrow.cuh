// One block finds the entry at which the running weight of a source's sorted entries passes a limit.
//
// Each round fits its bins to the least and greatest entry that is left, and keeps one bin. So it gains at
// least as many bits as there are in a bin's number, whatever the keys, and a tight cluster or a mass of ties
// costs one round more, not one for each digit.
#pragma once

#include "gpu/kth/entries/source.cuh"

struct NarrowNotes {
    uint64_t limit;  // what is left of it in the chosen bin
    uint32_t bin, kept, appended;
};
static_assert(sizeof(NarrowNotes) <= NARROW_NOTES_SIZE, "the host sizes this");

// Each bin spans 2^shift entries.
template <class Entry>
struct EvenBins {
    EntryRange<Entry> range;
    uint32_t shift;

    // `count` is a power of two.
    DEVICE EvenBins(EntryRange<Entry> over, uint32_t count)
        : range(over),
          shift(greater(bit_length(static_cast<Entry>(over.high - over.low)), top_bit(count)) -
                top_bit(count)) {}

    DEVICE uint32_t bin_of(Entry entry) const { return static_cast<uint32_t>((entry - range.low) >> shift); }

    DEVICE EntryRange<Entry> range_of(uint32_t bin) const {
        const Entry low = range.low + (Entry{bin} << shift);
        return {low, low + lesser<Entry>(range.high - low, (Entry{1} << shift) - 1)};
    }
};

// A scale says what an entry weighs. On this one each weighs 1, so the limit is a rank.
struct Counts {
    using Weight = uint32_t;

    template <class Entry>
    DEVICE void add(Weight &bin, Entry) const {
        atomicAdd(&bin, 1u);
    }
};

DEVICE BlockSum sum_weights(uint32_t weight, uint32_t *scan_storage) {
    return block_sum(weight, scan_storage);
}
DEVICE WideSum sum_weights(uint64_t weight, uint32_t *scan_storage) {
    return wide_block_sum(weight, scan_storage);
}

struct Narrowing {
    const narrow_shared &shared;

    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(shared.scan_storage); }
    DEVICE NarrowNotes &notes() const { return *shared_at<NarrowNotes>(shared.notes); }

    // Notes the bin in which the running weight passes limit_for(total), which is less than the total. Each
    // thread takes PerThread bins. It ends with a barrier.
    template <int PerThread, class Weight, class Limit>
    DEVICE void choose_bin(const Weight *bins, Limit limit_for) const {
        Weight own[PerThread], sum = 0;
        UNROLL for (int i = 0; i < PerThread; i++) sum += own[i] = bins[threadIdx.x * PerThread + i];
        const auto sums = sum_weights(sum, scan_storage());
        // In threads beyond the limit this wraps around, and stays above any weight.
        Weight left = static_cast<Weight>(limit_for(sums.total)) - sums.before;
        UNROLL for (int i = 0; i < PerThread; i++) {
            if (left < own[i]) notes() = {left, threadIdx.x * PerThread + i, 0, 0};
            left -= own[i];
        }
        __syncthreads();
    }

    // The least and the greatest entry in `range`. It ends with a barrier, and its scan storage is free after
    // another.
    template <class Bits, class Entry, class Visit>
    DEVICE EntryRange<Entry> tighten(const Source<Bits> &source, EntryRange<Entry> range, Visit visit) const {
        EntryRange<Entry> found = {NO_ENTRY<Entry>, 0};
        source.for_each([&](Entry entry) {
            if (!range.holds(entry)) return;
            found = {lesser(found.low, entry), greater(found.high, entry)};
            visit(entry);
        });
        return over_block(found, scan_storage());
    }

    template <class Bits, class Entry>
    DEVICE EntryRange<Entry> tighten(const Source<Bits> &source, EntryRange<Entry> range) const {
        return tighten(source, range, [](Entry) {});
    }

    // Returns the last entry of `range` before which the weight is at most limit_for(total). The range must
    // be tight. Shared memory is free again after a barrier.
    template <class Bits, class Entry, class Scale, class Limit>
    DEVICE Entry find(Source<Bits> source, EntryRange<Entry> range, const Scale &scale,
                      Limit limit_for) const {
        using Weight = typename Scale::Weight;
        Weight *const weights = shared_at<Weight>(shared.bins);
        Entry *const kept = shared_at<Entry>(shared.kept);
        const uint32_t capacity = NARROW_KEPT_PER_THREAD * blockDim.x;
        Weight limit = 0;
        KEEP_ROLLED for (bool is_first = true; range.low < range.high; is_first = false) {
            UNROLL for (int i = 0; i < NARROW_BINS_PER_THREAD; i++) weights[i * blockDim.x + threadIdx.x] = 0;
            __syncthreads();
            const EvenBins<Entry> bins(range, NARROW_BINS_PER_THREAD * blockDim.x);
            source.for_each([&](Entry entry) {
                if (range.holds(entry)) scale.add(weights[bins.bin_of(entry)], entry);
            });
            __syncthreads();
            choose_bin<NARROW_BINS_PER_THREAD>(
                weights, [&](Weight total) { return is_first ? limit_for(total) : limit; });
            limit = static_cast<Weight>(notes().limit);

            const bool keeps = source.length > capacity;
            range = tighten(source, bins.range_of(notes().bin), [&](Entry entry) {
                if (!keeps) return;
                const uint32_t slot = atomicAdd(&notes().kept, 1u);
                if (slot < capacity) kept[slot] = entry;
            });
            if (keeps && notes().kept <= capacity) source.become_list(kept, notes().kept);
        }
        return range.low;
    }
};
