// Prepares the sort that finds the top k where k is too large for a block. A sample gives each row a bound,
// one pass counts the entries below it, and another lists them in input order.
#include "gpu/top_k/sieve/params.h"
#include "gpu/top_k/stream/part.cuh"
#include "gpu/top_k/stream/select.cuh"

template <class Bits>
struct Sieve {
    using Entry = EntryOf<Bits>;

    const top_k_sieve_params &params;
    uint64_t row;

    DEVICE Entry &bound() const { return reinterpret_cast<Entry *>(params.bounds)[row]; }
    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(params.shared.scan_storage); }
    DEVICE uint64_t length() const { return row_length(params.arrays, row); }
    DEVICE const char *keys() const { return row_keys(params.arrays, row); }

    DEVICE uint64_t key_at(uint64_t position) const {
        return load_element(keys(), params.arrays.order.width, position);
    }

    DEVICE Part<Bits> part(uint32_t number, uint64_t part_length) const {
        return {params.arrays.order, keys(), params.arrays.order.width, length(), number, part_length};
    }

    // The bound lies just above a sampled entry, whose key can then serve as padding.
    DEVICE void choose_bound() const {
        const top_k_sampling &sampling = params.sampling;
        const EntrySelect<Entry> select{params.shared};
        Entry chosen = NO_ENTRY<Entry>;
        if (length() > params.capacity) {
            part(0, length()).sample(select.entries(), sampling);
            __syncthreads();
            chosen = select.find_bound(sampling.count, sampling.wanted, sampling.wanted);
            if (chosen != NO_ENTRY<Entry>) chosen = select.tighten(sampling.count, {0, chosen - 1}).high + 1;
        }
        if (threadIdx.x == 0) bound() = chosen;
    }

    // Calls visit(part, tile_start, items) for each tile. `items` has a bit for each of this thread's items
    // below the bound. The caller must pass a barrier before the bound is set again.
    template <class Visit>
    DEVICE void for_each_tile(uint32_t number, Entry below, Visit visit) const {
        const Part<Bits> own = part(number, params.part_length);
        const uint32_t tile = own.tile_slots();
        Bound<Bits> &shared_bound = *shared_at<Bound<Bits>>(params.shared.bound);
        // Otherwise the bound's windows are worked out before the callers' loops, and spill.
        if constexpr (ARCHITECTURE != 90 && sizeof(Bits) == 4) below = opaque(below);
        if (threadIdx.x == 0) shared_bound.set(params.arrays.order, below);
        __syncthreads();
        KEEP_ROLLED for (uint32_t start = 0; start < own.end_slot(); start += tile) {
            visit(own, start, own.items_below(start, shared_bound));
        }
    }

    DEVICE uint32_t count_part(uint32_t number, Entry below) const {
        uint32_t count = 0;
        for_each_tile(number, below,
                      [&](const Part<Bits> &, uint32_t, uint32_t items) { count += __popc(items); });
        count = block_sum(count, scan_storage()).total;
        __syncthreads();
        return count;
    }

    // The counts of the first `parts` parts, summed by each warp for itself.
    DEVICE uint64_t counted(uint32_t parts) const {
        uint64_t sum = 0;
        for (uint32_t i = lane_id(); i < parts; i += WARP_THREADS)
            sum += params.counts[row * params.parts + i];
        UNROLL for (uint32_t mask = 1; mask < WARP_THREADS; mask *= 2) sum += shuffle_xor(sum, mask);
        return sum;
    }

    // Stages in input order the positions of a tile's chosen items, and returns their number.
    DEVICE uint32_t stage_positions(const Part<Bits> &own, uint32_t tile_start, uint32_t chosen,
                                    Bits *staged) const {
        constexpr int VECTORS = Part<Bits>::VECTORS, PER_VECTOR = Part<Bits>::PER_VECTOR;
        uint32_t counts = 0;  // a byte for each vector; a whole warp's sum still fits it
        UNROLL for (int v = 0; v < VECTORS; v++) {
            counts |= __popc(chosen >> v * PER_VECTOR & ((1u << PER_VECTOR) - 1)) << 8 * v;
        }
        const uint32_t through = warp_inclusive_sum(counts),
                       of_warp = __shfl_sync(~0u, through, WARP_THREADS - 1);
        const uint32_t warp_total = warp_sum(__popc(chosen));
        const BlockSum sum = block_sum(lane_id() == WARP_THREADS - 1 ? warp_total : 0, scan_storage());
        const uint32_t index = own.first_index(tile_start);
        Bits *of_vector = staged + sum.before;
        UNROLL for (int v = 0; v < VECTORS; v++) {
            Bits *next = of_vector + ((through - counts) >> 8 * v & 0xff);
            UNROLL for (int i = v * PER_VECTOR; i < (v + 1) * PER_VECTOR; i++) {
                if (chosen >> i & 1) *next++ = own.first_position + (index + own.offset_of(i));
            }
            of_vector += of_warp >> 8 * v & 0xff;
        }
        __syncthreads();
        return sum.total;
    }

    DEVICE void list(uint64_t place, uint64_t key, Bits position) const {
        const uint64_t at = row * params.capacity + place;
        store_element(params.listed_keys, params.arrays.order.width, at, key);
        if (params.listed_positions) reinterpret_cast<Bits *>(params.listed_positions)[at] = position;
    }

    // Returns the place after the part's last.
    DEVICE uint64_t list_part(uint32_t number, Entry below, uint64_t place) const {
        Bits *const staged = shared_at<Bits>(params.shared.entries);
        for_each_tile(number, below, [&](const Part<Bits> &own, uint32_t tile_start, uint32_t items) {
            const uint32_t count = stage_positions(own, tile_start, items, staged);
            KEEP_ROLLED for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
                list(place + i, key_at(staged[i]), staged[i]);
            }
            place += count;
        });
        return place;
    }

    DEVICE bool suits(uint64_t count) const {
        return lesser(params.arrays.k, length()) <= count && count <= params.capacity;
    }

    // The fallback for a row whose bound let too few or too many entries pass: one block bisects on the
    // bound. Entries all differ, so some bound gives a count that suits.
    DEVICE Entry repair_bound(uint64_t &count) const {
        EntryRange<Entry> range = {0, NO_ENTRY<Entry>};
        Entry tried = bound();
        KEEP_ROLLED while (!suits(count)) {
            (count > params.capacity ? range.high : range.low) = tried;
            tried = range.low + (range.high - range.low) / 2;
            count = 0;
            KEEP_ROLLED for (uint32_t number = 0; number < params.parts; number++) {
                count += count_part(number, tried);
            }
        }
        return tried;
    }

    // Lists one part's entries below the bound, and pads its share of the list's end. The padding repeats the
    // bound's key where it can, since a far outlier would slow the sort.
    DEVICE void collect(uint32_t number) const {
        uint64_t count = counted(params.parts), padding = params.last_key;
        Entry below = bound();
        uint32_t blocks = params.parts;  // that share the row
        if (!suits(count)) {
            if (number != 0) return;
            below = repair_bound(count);
            blocks = 1;
        } else if (below != NO_ENTRY<Entry>) {
            padding = key_at(static_cast<Bits>(below - 1));
        }
        KEEP_ROLLED for (uint64_t place = count + uint64_t{number} * blockDim.x + threadIdx.x;
                         place < params.capacity; place += uint64_t{blocks} * blockDim.x) {
            list(place, padding, 0);
        }
        uint64_t place = counted(number);
        KEEP_ROLLED for (; number < params.parts; number += blocks) place = list_part(number, below, place);
    }
};

template <class Bits>
DEVICE void sample_rows(const top_k_sieve_params &params) {
    wait_for_previous_kernel();
    for (uint64_t row = blockIdx.x; row < params.arrays.rows; row += gridDim.x) {
        Sieve<Bits>{params, row}.choose_bound();
        __syncthreads();
    }
}

template <class Bits, class Visit>
DEVICE void for_each_part(const top_k_sieve_params &params, Visit visit) {
    wait_for_previous_kernel();
    for (uint64_t part = blockIdx.x; part < params.arrays.rows * params.parts; part += gridDim.x) {
        const uint64_t row = part / params.parts;
        visit(Sieve<Bits>{params, row}, static_cast<uint32_t>(part - row * params.parts));
    }
}

template <class Bits>
DEVICE void count_parts(const top_k_sieve_params &params) {
    for_each_part<Bits>(params, [&](const Sieve<Bits> &sieve, uint32_t number) {
        const uint32_t count = sieve.count_part(number, sieve.bound());
        if (threadIdx.x == 0) params.counts[sieve.row * params.parts + number] = count;
    });
}

template <class Bits>
DEVICE void collect_parts(const top_k_sieve_params &params) {
    for_each_part<Bits>(params, [](const Sieve<Bits> &sieve, uint32_t number) { sieve.collect(number); });
}

KERNEL(top_k_sample_32, top_k_sieve_params, 512, 2) { sample_rows<uint32_t>(params); }
KERNEL(top_k_sample_64, top_k_sieve_params, 256, 2) { sample_rows<uint64_t>(params); }
KERNEL(top_k_count_32, top_k_sieve_params, 512, 2) { count_parts<uint32_t>(params); }
KERNEL(top_k_count_64, top_k_sieve_params, 256, 2) { count_parts<uint64_t>(params); }
KERNEL(top_k_collect_32, top_k_sieve_params, 512, 2) { collect_parts<uint32_t>(params); }
KERNEL(top_k_collect_64, top_k_sieve_params, 256, 2) { collect_parts<uint64_t>(params); }
