// One block finds the entry at which the running weight of a source's sorted entries passes a limit.
//
// Each round fits its bins to the least and greatest key that is left, and keeps one bin. So it gains at
// least as many bits as there are in a bin's number, whatever the keys, and a tight cluster or a mass of ties
// costs one round more, not one for each digit.
#pragma once

#include "gpu/kth/entries/source.cuh"

struct NarrowNotes {
    uint64_t limit;  // what is left of it in the chosen bin
    uint32_t bin, kept, reserved;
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
    DEVICE Weight weight_of(Entry) const {
        return 1;
    }

    DEVICE void add(Weight &bin, Weight weight) const { atomicAdd(&bin, weight); }
};

DEVICE BlockSum sum_weights(uint32_t weight, uint32_t *scan_storage) {
    return block_sum(weight, scan_storage);
}
DEVICE WideSum sum_weights(uint64_t weight, uint32_t *scan_storage) {
    return wide_block_sum(weight, scan_storage);
}

template <class Entry>
DEVICE EntryRange<Entry> all_entries() {
    return {0, NO_ENTRY<Entry> - 1};
}

struct NarrowBlock {
    const narrow_shared &shared;

    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(shared.scan_storage); }
    DEVICE NarrowNotes &notes() const { return *shared_at<NarrowNotes>(shared.notes); }
    static DEVICE uint32_t bin_count() { return NARROW_BINS_PER_THREAD * blockDim.x; }

    template <class Weight>
    DEVICE Weight *cleared_bins() const {
        UNROLL for (uint32_t i = 0; i < NARROW_BINS_PER_THREAD * sizeof(Weight) / sizeof(uint4); i++) {
            shared_at<uint4>(shared.bins)[i * blockDim.x + threadIdx.x] = make_uint4(0, 0, 0, 0);
        }
        return shared_at<Weight>(shared.bins);
    }

    // Notes the bin in which the running weight passes limit_for(total), which is less than the total. It
    // ends with a barrier.
    template <class Weight, class Limit>
    DEVICE void choose_bin(const Weight *bins, Limit limit_for) const {
        struct alignas(uint4) OwnBins {
            Weight weights[NARROW_BINS_PER_THREAD];
        };
        const OwnBins own = reinterpret_cast<const OwnBins *>(bins)[threadIdx.x];
        Weight sum = 0;
        UNROLL for (const Weight weight : own.weights) sum += weight;
        const auto sums = sum_weights(sum, scan_storage());
        // Beyond the limit this wraps around, and stays above any weight.
        Weight left = static_cast<Weight>(limit_for(sums.total)) - sums.before;
        if (left < sum) {
            UNROLL for (int i = 0; i < NARROW_BINS_PER_THREAD; i++) {
                if (left < own.weights[i]) notes() = {left, threadIdx.x * NARROW_BINS_PER_THREAD + i, 0, 0};
                left -= own.weights[i];
            }
        }
        __syncthreads();
    }

    // Gives all threads the value that one of them gets from `reserve`. It has one barrier, and may be called
    // again after another.
    template <class Reserve>
    DEVICE uint32_t reserved_by_one(Reserve reserve) const {
        if (threadIdx.x == 0) notes().reserved = reserve();
        __syncthreads();
        return notes().reserved;
    }
};

template <class Bits>
struct Narrowing : NarrowBlock {
    using Entry = EntryOf<Bits>;
    static constexpr int N = TILE_ITEMS<Bits>;
    static constexpr uint32_t FEW =
        192;  // entries that cost less to compare in pairs than another round does

    Source<Bits> source;
    uint32_t last_position;  // of the row
    bool is_loaded = false;  // the source is one tile, and this is it
    EntryTile<Bits> tile;

    DEVICE Narrowing(const narrow_shared &layout, const Source<Bits> &row)
        : NarrowBlock{layout}, source(row), last_position(row.length - 1) {}

    // Calls visit() for each tile of which this warp has a part.
    template <class Visit>
    DEVICE void for_each_tile(Visit visit) {
        KEEP_ROLLED for (uint32_t start = 0; start + warp_first_slot<N>() < source.length;
                         start += source.tile_length()) {
            if (!is_loaded) source.load_either(tile, start);
            visit();
        }
        is_loaded = source.length <= source.tile_length();
    }

    DEVICE uint32_t items_in(EntryRange<Entry> range) const {
        return mask_where<N>([&](int i) { return range.holds(tile.entries[i]); });
    }

    // Cuts `range` to the least and the greatest key in it. Its scan storage is free after another barrier.
    DEVICE EntryRange<Entry> tighten(EntryRange<Entry> range) {
        Bounds<Bits> keys;
        for_each_tile([&] { add_keys(keys, tile, items_in(range)); });
        return within_keys(range, over_block(keys, scan_storage()), 0, last_position);
    }

    // Returns the last entry of `range` before which the weight is at most limit_for(total). Shared memory is
    // free again after a barrier.
    template <class Scale, class Limit>
    DEVICE Entry find(EntryRange<Entry> range, const Scale &scale, Limit limit_for) {
        using Weight = typename Scale::Weight;
        Entry *const kept = shared_at<Entry>(shared.kept);
        const uint32_t capacity = NARROW_KEPT_PER_THREAD * blockDim.x;
        Weight limit = 0;
        KEEP_ROLLED for (bool is_first = true;; is_first = false) {
            Weight *const weights = cleared_bins<Weight>();
            const EvenBins<Entry> bins(range, bin_count());
            __syncthreads();
            for_each_tile([&] {
                UNROLL for (const Entry entry : tile.entries) {
                    if (range.holds(entry)) scale.add(weights[bins.bin_of(entry)], scale.weight_of(entry));
                }
            });
            __syncthreads();
            choose_bin(weights, [&](Weight total) { return is_first ? limit_for(total) : limit; });
            limit = static_cast<Weight>(notes().limit);
            range = bins.range_of(notes().bin);

            Bounds<Bits> keys;
            for_each_tile([&] {
                const uint32_t chosen = items_in(range);
                if (!chosen) return;
                add_keys(keys, tile, chosen);
                list_chosen(tile, chosen, kept, atomicAdd(&notes().kept, __popc(chosen)), capacity);
            });
            range = within_keys(range, over_block(keys, scan_storage()), 0, last_position);
            const uint32_t count = notes().kept;
            if (count <= lesser(FEW, blockDim.x)) return find_among_few(count, scale, limit);
            if (count > capacity) continue;
            source.become_list(kept, count);
            is_loaded = false;
        }
    }

private:
    // Each of the kept entries sums the weights of the lesser ones.
    template <class Scale, class Weight>
    DEVICE Entry find_among_few(uint32_t count, const Scale &scale, Weight limit) const {
        Entry *const kept = shared_at<Entry>(shared.kept), &found = kept[blockDim.x];
        Weight *const weights = shared_at<Weight>(shared.bins);
        const bool has_own = threadIdx.x < count;
        const Entry own = has_own ? kept[threadIdx.x] : 0;
        if (has_own) weights[threadIdx.x] = scale.weight_of(own);
        __syncthreads();
        if (has_own) {
            _Pragma("unroll 8") for (uint32_t i = 0; i < count; i++) limit -= weights[i] * (kept[i] < own);
            if (limit < weights[threadIdx.x]) found = own;
        }
        __syncthreads();
        return found;
    }
};
