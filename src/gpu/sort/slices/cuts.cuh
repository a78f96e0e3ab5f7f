// Finds where the two edges of a slice lie in every sorted tile of its row.
//
// An edge's steps depend on its rank and the tiles alone, so neighbouring slices agree on the edge that they
// share. Every block runs this once, while nothing else hides it, so each instruction counts.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/elements.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/sort/slices/tiles.cuh"

// Even warps look for the slice's start and odd ones for its end, each lane in one tile.
template <class Bits>
struct Cutter {
    const slice_params &params;
    uint32_t row;
    uint32_t warp = uniform(warp_id()), edge = warp % 2, tile = warp / 2 * WARP_THREADS + lane_id();

    DEVICE cut_storage &storage() const { return *shared_at<cut_storage>(params.shared.cutting); }
    DEVICE cut_table &table() const { return *shared_at<cut_table>(params.shared.table); }
    DEVICE bool has_tiles(uint32_t any_warp) const { return any_warp / 2 * WARP_THREADS < params.tiles; }

    // A range of ordered bits that holds the edge's key. The sorted lists that are searched have `inside`
    // keys there and `before` below. In this thread's list it reaches from `first` to `end`.
    struct Window {
        Bounds<Bits> range;
        uint32_t before, inside;
        uint32_t first, end;

        DEVICE bool is_one_key() const { return range.low == range.high; }
        DEVICE uint32_t bin_shift() const {
            return bit_length(static_cast<Bits>((range.high - range.low) / CUT_BINS));
        }

        // Follows a range that has shrunk. list(index) returns ordered bits.
        template <class List>
        DEVICE void find_in(const List &list) {
            uint32_t through = first;
            KEEP_ROLLED for (uint32_t step = 1u << bit_length(end - first) >> 1; step; step /= 2) {
                const uint32_t lower = lesser(first + step, end), upper = lesser(through + step, end);
                const Bits at_lower = list(lower - 1), at_upper = list(upper - 1);
                if (at_lower < range.low) first = lower;
                if (at_upper <= range.high) through = upper;
            }
            end = through;
        }
    };

    // Reads from each list the key that lies as far into its window as the rank lies in all windows together.
    // The key of that rank is between the least and the greatest of those, which are close if the tiles are
    // alike.
    template <class List>
    DEVICE void probe(const List &list, const Window &window, uint32_t rank) const {
        const uint32_t count = window.end - window.first;
        Bounds<Bits> found;
        if (count)
            found.low = found.high = list(window.first + count * (rank - window.before) / window.inside);
        found = found.over_warp();
        if (lane_id() == 0) *reinterpret_cast<Bounds<Bits> *>(storage().bounds[warp]) = found;
        if (warp >= 2) return;
        UNROLL for (uint32_t i = 0; i < CUT_BINS / 4; i += WARP_THREADS) {
            reinterpret_cast<uint4 *>(storage().bins[edge])[i + lane_id()] = uint4{};
        }
        if (lane_id() == 0) storage().below[edge] = 0;
    }

    DEVICE Bounds<Bits> probed_range() const {
        const uint32_t other = 2 * lane_id() + edge;
        return reinterpret_cast<Bounds<Bits> *>(storage().bounds[has_tiles(other) ? other : edge])
            ->over_warp();
    }

    template <class List>
    DEVICE void count_into_bins(const List &list, const Window &window) const {
        const uint32_t below = warp_sum(window.first), shift = window.bin_shift();
        if (lane_id() == 0) atomicAdd(&storage().below[edge], below);
        const auto count = [&](Bits ordered) {
            atomicAdd(&storage().bins[edge][(ordered - window.range.low) >> shift], 1u);
        };
        KEEP_ROLLED for (uint32_t first = window.first; first < window.end; first += ITEM_GROUP) {
            Bits keys[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) keys[i] = list(lesser(first + i, window.end - 1));
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                if (first + i < window.end) count(keys[i]);
            }
        }
    }

    DEVICE void choose_bin(Window &window, uint32_t rank) const {
        constexpr uint32_t PER_LANE = CUT_BINS / WARP_THREADS;
        const uint32_t *const bins = storage().bins[edge];
        const uint4 low = reinterpret_cast<const uint4 *>(bins)[2 * lane_id()],
                    high = reinterpret_cast<const uint4 *>(bins)[2 * lane_id() + 1];
        const uint32_t counts[PER_LANE] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        const uint32_t own = sum_of(low) + sum_of(high);
        // The bins that start at or before the rank. The last of them holds it.
        uint32_t start = storage().below[edge] + warp_inclusive_sum(own) - own, started = 0, latest = 0;
        UNROLL for (const uint32_t count : counts) {
            if (start <= rank) started++, latest = start;
            start += count;
        }
        const uint32_t bin = warp_sum(started) - 1, shift = window.bin_shift();
        const Bits least = window.range.low + (Bits{bin} << shift);
        window.range = {least, least + lesser<Bits>(window.range.high - least, (Bits{1} << shift) - 1)};
        window.before = warp_max(latest);
        window.inside = bins[bin];
    }

    // An edge lies after `index` keys of this thread's list. In the whole tile, it lies after the keys below
    // `bound`, and if `passes_ties` is set after those equal to it. If `is_exact` is set, the list's next key
    // is the first after the edge.
    struct Cut {
        uint32_t index;
        Bits bound;
        bool passes_ties, is_exact;
    };

    // Cuts before the window. If that holds one value, the cut also passes as many of its keys, in input
    // order, as bring it to the rank. Passes a barrier.
    DEVICE Cut cut_at(const Window &window, uint32_t rank, bool divides_ties) const {
        const uint32_t ties = window.end - window.first;
        uint32_t through = 0;
        if (divides_ties) {
            through = warp_inclusive_sum(ties);
            const uint32_t lower = warp_sum(window.first);
            if (lane_id() == WARP_THREADS - 1) {
                storage().lower[warp] = lower;
                storage().ties[warp] = through;
            }
        }
        __syncthreads();
        if (!divides_ties) return {window.first, window.range.low, false, false};
        const uint32_t other = 2 * lane_id() + edge;
        uint32_t passed = has_tiles(other) ? storage().lower[other] : 0;
        if (other < warp) passed += storage().ties[other];
        through += warp_sum(passed);
        if (through <= rank) return {window.end, window.range.low, true, false};
        const bool is_exact = through - rank <= ties;
        return {is_exact ? window.end - (through - rank) : window.first, window.range.low, false, is_exact};
    }

    // Cuts lists of `total` keys at a rank, or at most `tolerance` before it. This thread's list has `count`.
    // Each round takes 8 bits off the window's range. Passes barriers, and reads the lists only after one.
    template <class List>
    DEVICE Cut cut(const List &list, uint32_t count, uint32_t total, uint32_t rank,
                   uint32_t tolerance) const {
        const bool is_inner = has_tiles(warp) && rank && rank < total;
        Window window{{}, 0, total, 0, count};
        for (bool is_open = is_inner; __syncthreads_or(is_open);) {
            if (is_open) probe(list, window, rank);
            __syncthreads();
            if (is_open) {
                window.range = probed_range();
                window.find_in(list);
                is_open = !window.is_one_key();
            }
            if (is_open) count_into_bins(list, window);
            __syncthreads();
            if (is_open) {
                choose_bin(window, rank);
                window.find_in(list);
                is_open = window.inside > tolerance && !window.is_one_key();
            }
        }
        const Cut inner = cut_at(window, rank, is_inner && window.is_one_key());
        return is_inner ? inner : rank ? Cut{count, ~Bits{0}, true, false} : Cut{0, 0, false, false};
    }

    // ---- By samples ----

    DEVICE void load_samples(uint32_t slice) const {
        const uint32_t total = params.tiles << params.sample_bits;
        const uint32_t vectors = total / uint32_t{sizeof(uint4) / sizeof(Bits)};
        const auto *const source = static_cast<const uint4 *>(params.samples) + size_t{row} * vectors;
        // Blocks start at different places, lest they all wait for the same part of the cache.
        const uint32_t start = slice % WARP_THREADS * (vectors / WARP_THREADS);
        KEEP_ROLLED for (uint32_t i = start + threadIdx.x; i < start + vectors; i += blockDim.x) {
            // i modulo `vectors`: below that number, the difference wraps around.
            const uint32_t vector = lesser(i, i - vectors);
            copy_to_shared(shared_at<uint4>(params.shared.samples) + vector, source + vector);
        }
    }

    // Finds the edge's position among the keys that lie between two samples.
    DEVICE uint32_t search_tile(const Cut &sampled) const {
        const uint32_t start = tile * params.tile_length, length = length_of_tile(params, tile);
        const uint32_t end = lesser(sampled_position(params, tile, sampled.index), length);
        if (sampled.is_exact) return end;
        uint32_t first = sampled.index ? sampled_position(params, tile, sampled.index - 1) + 1 : 0;
        if (!sampled.passes_ties && !sampled.bound) return 0;
        const Bits greatest = sampled.bound - !sampled.passes_ties;
        const OrderedBits<Bits> to_ordered(params.tile.order);
        with_stored_key<Bits>(params.tile, [&](auto word) {
            const auto *const keys =
                opaque(segment_start<const decltype(word)>(params.tile.source.keys, row, start));
            // Three loads a round, which do not wait for each other.
            KEEP_ROLLED for (uint32_t step = first < end ? 1u << (top_bit(end - first) & ~1u) : 0; step;
                             step /= 4) {
                uint32_t ends[3];
                Bits loaded[3];
                UNROLL for (uint32_t i = 0; i < 3; i++) {
                    ends[i] = lesser(first + (i + 1) * step, end);
                    loaded[i] = keys[ends[i] - 1];
                }
                UNROLL for (uint32_t i = 0; i < 3; i++) {
                    if (to_ordered(loaded[i]) <= greatest) first = ends[i];
                }
            }
        });
        return first;
    }

    // Cuts the slice out of the row, about as long as the other slices. The table's first piece is then the
    // whole slice. Passes barriers.
    DEVICE void cut_slice(uint32_t slice) const {
        load_samples(slice);
        const uint32_t total = params.tiles << params.sample_bits,
                       rank = (slice + edge) * total / params.slices;
        const bool has_tile = tile < params.tiles;
        const auto sample = [own = shared_at<Bits>(params.shared.samples) + tile,
                             pitch = params.tiles](uint32_t index) { return own[index * pitch]; };
        wait_for_copies();
        const Cut sampled =
            cut(sample, uint32_t{has_tile} << params.sample_bits, total, rank, params.tolerance);
        if (has_tiles(warp)) {
            const uint32_t position = has_tile ? search_tile(sampled) : 0, sum = warp_sum(position);
            table().slice[edge][tile] = table().piece[edge][tile] = static_cast<uint16_t>(position);
            if (lane_id() == 0) table().of_warp[warp] = sum;
        }
        __syncthreads();
        if (warp == 0) {
            const uint32_t sum = has_tiles(lane_id()) ? table().of_warp[lane_id()] : 0;
            const uint32_t start = warp_sum(lane_id() % 2 ? 0 : sum), end = warp_sum(lane_id() % 2 ? sum : 0);
            if (lane_id() == 0) table().start = start, table().length = end - start, table().done = 0;
        }
        __syncthreads();
    }

    // ---- Exactly ----

    // Cuts a piece out of a slice that is too long for its block. This is slow, since it counts keys in
    // device memory. Passes barriers.
    DEVICE void cut_piece(uint32_t start, uint32_t length) const {
        const uint32_t own = lesser(tile, params.tiles - 1), first = table().slice[0][own];
        const uint32_t count = (table().slice[1][own] - first) * (own == tile);
        const char *const keys = segment_start<char>(params.tile.source.keys, row, 0);
        const auto key = [&](uint32_t index) {
            const uint32_t position = tile * params.tile_length + first + index;
            return OrderedBits<Bits>(params.tile.order)(
                static_cast<Bits>(load_element(keys, params.tile.order.width, position)));
        };
        const Cut exact = cut(key, count, table().length, start + edge * length, 0);
        if (has_tiles(warp)) table().piece[edge][tile] = static_cast<uint16_t>(first + exact.index);
        __syncthreads();
    }
};

// Calls SortPiece(params, row, start, length) for the block's slice, with its runs in cut_table::piece. A
// slice that its samples made too long comes in several pieces.
template <class Bits, auto SortPiece>
DEVICE void sort_slice(const slice_params &params) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const auto own_row = [&] { return opaque(blockIdx.x) / params.slices; };
    cut_table &table = *shared_at<cut_table>(params.shared.table);
    Cutter<Bits>{params, own_row()}.cut_slice(blockIdx.x % params.slices);
    for (;;) {
        const uint32_t done = uniform(table.done), all = uniform(table.length);
        if (done >= all) return;
        const uint32_t length = lesser(params.capacity, all - done);
        if (length < all) Cutter<Bits>{params, own_row()}.cut_piece(done, length);
        SortPiece(params, own_row(), uniform(table.start) + done, length);
        if (uniform(table.length) <= params.capacity) return;
        __syncthreads();
        if (threadIdx.x == 0) table.done += params.capacity;
        __syncthreads();
    }
}
