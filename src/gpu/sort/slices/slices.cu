// Merges a row's sorted tiles. A block makes one slice of the output: it finds where the slice begins and
// ends in every tile, gathers those runs and sorts them on chip.
//
// The cuts come from every stride-th key of each tile. Below the sample that is j-th in order lie j * stride
// keys, and less than one more stride for each tile. Keys that tie with it are divided in input order. So a
// slice's length is bounded whatever the keys, and nothing can overflow.
#include "gpu/device/search.cuh"
#include "gpu/sort/gather/gathered_tile.cuh"
#include "gpu/sort/slices/narrow_tiles.cuh"

template <class Bits>
struct Slicer {
    static constexpr uint32_t PER_VECTOR = sizeof(uint4) / sizeof(Bits);

    const slice_params &params;
    uint32_t row, slice;

    DEVICE const tile_samples &sampling() const { return params.sorted.samples; }
    DEVICE uint32_t tiles() const { return static_cast<uint32_t>(params.sorted.row_tiles); }
    DEVICE Bits *samples() const { return shared_at<Bits>(params.shared.samples); }
    DEVICE uint32_t *bins() const { return shared_at<uint32_t>(params.shared.bins); }
    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(params.shared.scan_storage); }
    static DEVICE uint32_t bin_bits() { return top_bit(4 * blockDim.x); }

    // Four arrays with an entry for each tile. Arrays 0 and 1 count the tile's keys below the slice's first
    // cut key, and those not above it; arrays 2 and 3 do the same for its end. divide_ties() turns 0 and 2
    // into the cuts.
    DEVICE uint16_t *cuts(uint32_t which) const {
        return shared_at<uint16_t>(params.shared.cuts) + which * tiles();
    }

    // A range [low, high] of ordered bits that holds an edge's sample. It holds `inside` samples in all, and
    // `before` others lie below it.
    struct Window {
        Bits low, high;
        uint32_t before, inside;

        DEVICE bool holds(Bits ordered) const { return ordered >= low && ordered <= high; }
    };

    static_assert(sizeof(Window) <= SLICE_WINDOW_SIZE, "the host sizes this");

    // Edge 0 is the slice's start and edge 1 its end.
    DEVICE Window &window_of(uint32_t edge) const { return shared_at<Window>(params.shared.windows)[edge]; }
    DEVICE bool is_row_end(uint32_t edge) const { return slice + edge == 0 || slice + edge == params.slices; }

    // The rank of the edge's sample among all samples. It allows for the half stride of each tile that
    // typically lies below a cut without being sampled.
    DEVICE uint32_t place_of(uint32_t edge) const {
        const uint32_t place = greater((slice + edge) * params.step, tiles() / 2) - tiles() / 2;
        return lesser(place, sampling().per_row - 1);
    }

    template <class Body>
    DEVICE void for_samples(Body body) const {
        const uint32_t total = sampling().per_row, whole = total / PER_VECTOR;
        for (uint32_t i = threadIdx.x; i < whole; i += blockDim.x) {
            const uint4 vector = reinterpret_cast<const uint4 *>(samples())[i];
            Bits ordered_keys[PER_VECTOR];
            memcpy(ordered_keys, &vector, sizeof vector);
            UNROLL for (const Bits ordered : ordered_keys) body(ordered);
        }
        if (threadIdx.x < total % PER_VECTOR) body(samples()[whole * PER_VECTOR + threadIdx.x]);
    }

    // Counts the window's samples into bins, and narrows the edges from `first_edge` to `last_edge` to the
    // bins of their samples. for_keys(add) calls add(ordered) for this thread's share, of which `bounds`
    // covers at least the extremes.
    template <class ForKeys>
    DEVICE void narrow(uint32_t first_edge, uint32_t last_edge, uint32_t before, Bounds<Bits> bounds,
                       ForKeys for_keys) const {
        uint4 &own_bins = reinterpret_cast<uint4 *>(bins())[threadIdx.x];
        own_bins = make_uint4(0, 0, 0, 0);
        bounds = over_block(bounds, scan_storage());
        const uint32_t shift =
            greater(bit_length(static_cast<Bits>(bounds.high - bounds.low)), bin_bits()) - bin_bits();
        for_keys([&](Bits ordered) { atomicAdd(&bins()[(ordered - bounds.low) >> shift], 1u); });
        __syncthreads();
        const uint32_t own_count = sum_of(own_bins);
        before += block_sum(own_count, scan_storage()).before;
        for (uint32_t edge = first_edge; edge <= last_edge; edge++) {
            if (place_of(edge) - before >= own_count) continue;
            uint32_t bin = 4 * threadIdx.x, start = before;
            while (start + bins()[bin] <= place_of(edge)) start += bins()[bin++];
            const Bits low = bounds.low + (Bits{bin} << shift);
            window_of(edge) = {low, low + lesser<Bits>(bounds.high - low, (Bits{1} << shift) - 1), start,
                               bins()[bin]};
        }
        __syncthreads();
    }

    DEVICE void narrow_again(uint32_t edge) const {
        const Window window = window_of(edge);
        const auto for_keys = [&](auto add) {
            for_samples([&](Bits ordered) {
                if (window.holds(ordered)) add(ordered);
            });
        };
        Bounds<Bits> bounds;
        for_keys([&](Bits ordered) { bounds.add(ordered); });
        // An edge that shares the window would take the same step.
        const bool serves_both = edge == 0 && window_of(1).low == window.low;
        narrow(edge, edge + serves_both, window.before, bounds, for_keys);
    }

    // Returns the bounds of this thread's tile's samples, which are sorted.
    DEVICE Bounds<Bits> start_loading_samples() const {
        const uint32_t total = sampling().per_row, first = threadIdx.x * sampling().per_tile;
        const Bits *const ordered_keys =
            static_cast<const Bits *>(sampling().ordered_keys) + size_t{row} * sampling().row_stride;
        // Blocks start at different places, lest they all wait for the same part of the cache.
        const uint32_t vectors = total / PER_VECTOR, start = slice * vectors / params.slices;
        for (uint32_t i = threadIdx.x; i < vectors; i += blockDim.x) {
            const uint32_t vector = start + i < vectors ? start + i : start + i - vectors;
            copy_to_shared(reinterpret_cast<uint4 *>(samples()) + vector,
                           reinterpret_cast<const uint4 *>(ordered_keys) + vector);
        }
        const uint32_t odd = vectors * PER_VECTOR + threadIdx.x;
        if (odd < total) copy_to_shared(samples() + odd, ordered_keys + odd);
        if (first >= total) return {};
        return {ordered_keys[first], ordered_keys[lesser(first + sampling().per_tile, total) - 1]};
    }

    // An edge's cut key is the low end of its window: its sample, or a key at most `tolerance` samples lower.
    // Neighbouring blocks take the same steps towards the edge that they share, and so agree.
    DEVICE void choose_cut_keys(const Bounds<Bits> &own_bounds) const {
        narrow(0, 1, 0, own_bounds, [&](auto add) { for_samples(add); });
        KEEP_ROLLED for (uint32_t edge = 0; edge < 2; edge++) {
            const Window &window = window_of(edge);
            while (!is_row_end(edge) &&
                   uniform(window.low == window.high ? 0 : window.inside) > params.tolerance)
                narrow_again(edge);
        }
    }

    DEVICE void search_tiles() const {
        const rows_params &sorted = params.sorted;
        const OrderedBits<Bits> to_ordered(sorted.tile.order);
        for (uint32_t search = threadIdx.x; search < 4 * tiles(); search += blockDim.x) {
            const uint32_t which = search % 4, tile = search / 4, start = tile * sorted.segment_length;
            const uint32_t length =
                lesser(sorted.segment_length, static_cast<uint32_t>(sorted.length) - start);
            const Bits bound = window_of(which / 2).low;
            const auto passes = [&](Bits ordered) {
                return (ordered < bound) | (which % 2 & (ordered == bound));
            };
            const Bits *const own_samples = samples() + tile * sampling().per_tile;
            uint32_t found = sampling().stride * prefix_length(length / sampling().stride, [&](uint32_t i) {
                                 return passes(own_samples[i]);
                             });
            with_key_bits<Bits>(sorted.tile.order.width, [&](auto word) {
                const auto *const keys =
                    segment_start<decltype(word)>(sorted.tile.source.keys, row, start + found);
                found += prefix_length_in_fours(lesser(sampling().stride - 1, length - found),
                                                [&](uint32_t i) { return passes(to_ordered(keys[i])); });
            });
            const uint32_t edge = slice + which / 2;
            cuts(which)[tile] = static_cast<uint16_t>(edge == 0 ? 0 : edge == params.slices ? length : found);
        }
    }

    // Moves the edge past as many keys that tie with its cut key as bring it nearest its ideal position, and
    // returns the position reached. One warp calls this.
    DEVICE uint32_t divide_ties(uint32_t edge) const {
        uint16_t *const below = cuts(2 * edge), *const through = cuts(2 * edge + 1);
        const uint32_t share = divide_up<uint32_t>(tiles(), WARP_THREADS);
        const uint32_t first = lane_id() * share, end = lesser(first + share, tiles());
        uint32_t own_below = 0, own_ties = 0;
        for (uint32_t tile = first; tile < end; tile++) {
            own_below += below[tile];
            own_ties += through[tile] - below[tile];
        }
        const uint32_t all_below = warp_sum(own_below),
                       due = (slice + edge) * params.step * sampling().stride;
        const uint32_t taken = lesser(greater(due, all_below) - all_below, warp_sum(own_ties));
        const uint32_t earlier = warp_inclusive_sum(own_ties) - own_ties;
        for (uint32_t tile = first, left = greater(taken, earlier) - earlier; left && tile < end; tile++) {
            const uint32_t ties = lesser<uint32_t>(left, through[tile] - below[tile]);
            below[tile] = static_cast<uint16_t>(below[tile] + ties);
            left -= ties;
        }
        return all_below + taken;
    }

    // Describes the slice as a bucket whose run table is cuts(0).
    DEVICE bucket_tile cut(const Bounds<Bits> &own_bounds) const {
        choose_cut_keys(own_bounds);
        search_tiles();
        __syncthreads();
        for (uint32_t edge = warp_id(); edge < 2; edge += block_warps()) {
            const uint32_t place = divide_ties(edge);
            if (lane_id() == 0) scan_storage()[edge] = place;
        }
        __syncthreads();
        const uint32_t start = scan_storage()[0], length = scan_storage()[1] - start;
        __syncthreads();
        const run_source runs = {
            0, 0, 2 * tiles(), tiles(), static_cast<uint16_t>(params.sorted.segment_length), 0, 0};
        return {runs, row, start, 0, length, {length}, TILE_SORT};
    }
};

// Returns the slice, or an empty one if NarrowTiles could move the items without sorting.
template <class Bits>
DEVICE bucket_tile find_slice(const slice_params &params, uint32_t row, uint32_t slice) {
    const Slicer<Bits> slicer{params, row, slice};
    const Bounds<Bits> own_bounds = slicer.start_loading_samples();
    const bool is_placed = NarrowTiles<Bits>{params, row}.place_from(slice);
    wait_for_copies();
    if (!is_placed) return slicer.cut(own_bounds);
    __syncthreads();
    return {};
}

template <class Bits>
DEVICE void sort_slices(const slice_params &params) {
    wait_for_previous_kernel();
    if (!is_wanted(params.sorted.wanted)) return;
    tile_cursor &cursor = *shared_at<tile_cursor>(params.sorted.tile.shared.cursor);
    for (uint32_t index = blockIdx.x; index < params.sorted.rows * params.slices;) {
        const uint32_t row = index / params.slices;
        const bucket_tile found = find_slice<Bits>(params, row, index - row * params.slices);
        if (threadIdx.x == 0) {
            cursor.tile = found;
            cursor.survey.flags = SURVEY_NO_SHORTCUT;
            cursor.next = index + gridDim.x;
        }
        __syncthreads();
        if (uniform(cursor.tile.length)) {
            const uint16_t *const cuts = shared_at<uint16_t>(params.shared.cuts);
            const GatheredTile<Bits> tile(params.sorted.tile, cuts, cursor.tile,
                                          load_run(cuts, cursor.tile.runs, threadIdx.x));
            sort_segment<Bits>(params.sorted.tile, tile);
        }
        index = uniform(cursor.next);
        __syncthreads();
    }
}

KERNEL(slices_32, slice_params, 1024, 1) { sort_slices<uint32_t>(params); }
KERNEL(slices_64, slice_params, TILE_64_THREADS, 1) { sort_slices<uint64_t>(params); }
