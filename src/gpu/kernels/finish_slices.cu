// Merges a row's sorted tiles. A block makes one slice of the output: it finds where the slice begins and
// ends in every tile, gathers those runs and sorts them on chip.
//
// The cuts come from every stride-th key of each tile. Below the sample that is j-th in order lie j * stride
// keys, and less than one more stride for each tile. Keys that tie with it are divided in input order. So a
// slice's length is bounded whatever the keys, and nothing can overflow.
#include "block/gathered_tile.cuh"

template <class Word>
struct Slicer {
    static constexpr uint32_t PER_VECTOR = sizeof(uint4) / sizeof(Word);

    const slice_params &params;
    uint32_t row, slice;

    DEVICE const tile_samples &sampling() const { return params.finish.samples; }
    DEVICE uint32_t tiles() const { return static_cast<uint32_t>(params.finish.row_tiles); }
    DEVICE Word *samples() const { return shared_at<Word>(params.shared.samples); }
    DEVICE uint32_t *bins() const { return shared_at<uint32_t>(params.shared.bins); }
    DEVICE uint32_t *exchange() const { return shared_at<uint32_t>(params.shared.exchange); }
    static DEVICE uint32_t bin_bits() { return top_bit(4 * blockDim.x); }

    // Four rows with an entry for each tile: for the slice's start and then for its end, the keys below the
    // cut's rank and those not above it. Later the first of each pair is the cut itself.
    DEVICE uint16_t *cuts(uint32_t which) const {
        return shared_at<uint16_t>(params.shared.cuts) + which * tiles();
    }

    // The `inside` samples whose ranks lie in [low, high]; `before` others lie below them.
    struct Window {
        Word low, high;
        uint32_t before, inside;

        DEVICE bool holds(Word rank) const { return rank >= low && rank <= high; }
    };

    struct Histogram {
        Window window;
        uint32_t shift;
    };

    template <class Body>
    DEVICE void for_samples(Body body) const {
        const uint32_t total = sampling().per_row, whole = total / PER_VECTOR;
        for (uint32_t i = threadIdx.x; i < whole; i += blockDim.x) {
            const uint4 vector = reinterpret_cast<const uint4 *>(samples())[i];
            Word ranks[PER_VECTOR];
            memcpy(ranks, &vector, sizeof vector);
            UNROLL for (const Word rank : ranks) body(rank);
        }
        if (threadIdx.x < total % PER_VECTOR) body(samples()[whole * PER_VECTOR + threadIdx.x]);
    }

    // Leaves in bins() how many of the window's samples lie before each bin. for_ranks(add) calls add(rank)
    // for this thread's share of them, of which `bounds` covers at least the extremes.
    template <class ForRanks>
    DEVICE Histogram count(Window window, Bounds<Word> bounds, ForRanks for_ranks) const {
        uint4 &own_bins = reinterpret_cast<uint4 *>(bins())[threadIdx.x];
        own_bins = make_uint4(0, 0, 0, 0);
        bounds = over_block(bounds, exchange());
        window.low = bounds.low;
        window.high = bounds.high;
        const uint32_t shift =
            greater(bit_length(static_cast<Word>(window.high - window.low)), bin_bits()) - bin_bits();
        for_ranks([&](Word rank) { atomicAdd(&bins()[(rank - window.low) >> shift], 1u); });
        __syncthreads();
        const uint4 counts = own_bins;
        own_bins = starts_of(counts, block_sum(sum_of(counts), exchange()).before);
        __syncthreads();
        return {window, shift};
    }

    DEVICE Histogram count_within(const Window &window) const {
        const auto for_ranks = [&](auto add) {
            for_samples([&](Word rank) {
                if (window.holds(rank)) add(rank);
            });
        };
        Bounds<Word> bounds;
        for_ranks([&](Word rank) { bounds.add(rank); });
        return count(window, bounds, for_ranks);
    }

    // Loads the samples too. Each tile's are sorted, so its first and last give the bounds.
    DEVICE Histogram count_all() const {
        const uint32_t total = sampling().per_row, first = threadIdx.x * sampling().per_tile;
        const Word *const ranks =
            static_cast<const Word *>(sampling().ranks) + size_t{row} * sampling().row_stride;
        // Blocks start at different places, lest they all wait for the same part of the cache.
        const uint32_t vectors = total / PER_VECTOR, start = slice * vectors / params.slices;
        for (uint32_t i = threadIdx.x; i < vectors; i += blockDim.x) {
            const uint32_t vector = start + i < vectors ? start + i : start + i - vectors;
            copy_to_shared(reinterpret_cast<uint4 *>(samples()) + vector,
                           reinterpret_cast<const uint4 *>(ranks) + vector);
        }
        const uint32_t odd = vectors * PER_VECTOR + threadIdx.x;
        if (odd < total) copy_to_shared(samples() + odd, ranks + odd);
        Bounds<Word> bounds;
        if (first < total) bounds = {ranks[first], ranks[lesser(first + sampling().per_tile, total) - 1]};
        wait_for_copies();
        return count({0, 0, 0, total}, bounds, [&](auto add) { for_samples(add); });
    }

    // The bin that holds the sample of the given place in order.
    static DEVICE Window bin_with(const uint32_t *starts, const Histogram &histogram, uint32_t place) {
        const Window &whole = histogram.window;
        uint32_t bin = 0;
        for (uint32_t step = 1u << bin_bits() >> 1; step; step /= 2) {
            if (whole.before + starts[bin + step] <= place) bin += step;
        }
        const uint32_t end = (bin + 1) >> bin_bits() ? whole.inside : starts[bin + 1];
        const Word low = whole.low + (Word{bin} << histogram.shift);
        return {low, low + lesser<Word>(whole.high - low, (Word{1} << histogram.shift) - 1),
                whole.before + starts[bin], end - starts[bin]};
    }

    // Edge 0 is the slice's start and edge 1 its end. Half a stride of each tile lies below a typical cut
    // without being sampled.
    DEVICE uint32_t place_of(uint32_t edge) const {
        const uint32_t place = greater((slice + edge) * params.step, tiles() / 2) - tiles() / 2;
        return lesser(place, sampling().per_row - 1);
    }

    // Finds each edge's rank: its sample's, or one lower by at most `tolerance` samples. Neighbouring blocks
    // take the same steps towards the edge that they share, and so agree.
    DEVICE void select(Word (&ranks)[2]) const {
        const Histogram first = count_all();
        Window windows[2] = {bin_with(bins(), first, place_of(0)), bin_with(bins(), first, place_of(1))};
        UNROLL for (uint32_t edge = 0; edge < 2; edge++) {
            Window &window = windows[edge];
            while (window.inside > params.tolerance && window.low != window.high) {
                __syncthreads();
                window = bin_with(bins(), count_within(window), place_of(edge));
            }
            ranks[edge] = window.low;
        }
    }

    // How many of [0, count) pass, given that those come first.
    template <class Passes>
    static DEVICE uint32_t prefix_length(uint32_t count, Passes passes) {
        uint32_t length = 0;
        for (uint32_t step = 1u << bit_length(count) >> 1; step; step /= 2) {
            if (length + step <= count && passes(length + step - 1)) length += step;
        }
        return length;
    }

    DEVICE void search_tiles(const Word (&ranks)[2]) const {
        const finish_params &finish = params.finish;
        const Ranker<Word> rank_of(finish.order);
        for (uint32_t search = threadIdx.x; search < 4 * tiles(); search += blockDim.x) {
            const uint32_t which = search % 4, tile = search / 4, start = tile * finish.segment_length;
            const uint32_t length =
                lesser(finish.segment_length, static_cast<uint32_t>(finish.length) - start);
            const Word bound = which / 2 ? ranks[1] : ranks[0];
            const auto passes = [&](Word rank) { return rank < bound || (which % 2 && rank == bound); };
            const Word *const own_samples = samples() + tile * sampling().per_tile;
            uint32_t found = sampling().stride * prefix_length(length / sampling().stride, [&](uint32_t i) {
                                 return passes(own_samples[i]);
                             });
            with_key_word<Word>(finish.order.width, [&](auto word) {
                const auto *const keys =
                    segment_start<decltype(word)>(finish.source.keys, row, start + found);
                found += prefix_length(lesser(sampling().stride - 1, length - found),
                                       [&](uint32_t i) { return passes(rank_of(keys[i])); });
            });
            const uint32_t edge = slice + which / 2;
            cuts(which)[tile] = static_cast<uint16_t>(edge == 0 ? 0 : edge == params.slices ? length : found);
        }
    }

    // Adds as many ties to the keys below the edge as bring it nearest its due place, which it returns.
    DEVICE uint32_t divide_ties(uint32_t edge) const {
        const bool has_tile = threadIdx.x < tiles();
        const uint32_t below = has_tile ? cuts(2 * edge)[threadIdx.x] : 0;
        const uint32_t ties = has_tile ? cuts(2 * edge + 1)[threadIdx.x] - below : 0;
        uint32_t *const own_exchange = exchange() + 2 * edge * WARP_THREADS;
        const uint32_t all_below = block_sum(below, own_exchange).total;
        const BlockSum tied = block_sum(ties, own_exchange + WARP_THREADS);
        const uint32_t due = (slice + edge) * params.step * sampling().stride;
        const uint32_t taken = lesser(greater(due, all_below) - all_below, tied.total);
        if (has_tile) {
            cuts(2 * edge)[threadIdx.x] =
                static_cast<uint16_t>(below + lesser(greater(taken, tied.before) - tied.before, ties));
        }
        return all_below + taken;
    }

    // Describes the slice as a bucket whose run table is cuts(0).
    DEVICE bucket_tile cut() const {
        Word ranks[2];
        select(ranks);
        search_tiles(ranks);
        __syncthreads();
        const uint32_t start = divide_ties(0), length = divide_ties(1) - start;
        __syncthreads();
        const run_source runs = {0, 0, 2 * tiles(), tiles(), params.finish.segment_length, 0};
        return {runs, row, start, 0, length, {length}, TILE_SORT};
    }
};

template <class Word>
DEVICE void finish_slices(const slice_params &params) {
    wait_for_previous_kernel();
    if (!is_wanted(params.finish.wanted)) return;
    tile_cursor &cursor = *shared_at<tile_cursor>(params.finish.shared.cursor);
    for (uint32_t index = blockIdx.x; index < params.finish.rows * params.slices;) {
        const uint32_t row = index / params.slices;
        const bucket_tile found = Slicer<Word>{params, row, index - row * params.slices}.cut();
        if (threadIdx.x == 0) {
            cursor.tile = found;
            cursor.survey.flags = SURVEY_NO_SHORTCUT;
            cursor.next = index + gridDim.x;
        }
        __syncthreads();
        if (found.length) {
            const uint16_t *const cuts = shared_at<uint16_t>(params.shared.cuts);
            const GatheredTile<Word> tile(params.finish, cuts, cursor.tile,
                                          load_run(cuts, cursor.tile.runs, threadIdx.x));
            finish_tile<Word>(params.finish, tile);
        }
        index = cursor.next;
        __syncthreads();
    }
}

KERNEL(slices_32, slice_params, 1024, 1) { finish_slices<uint32_t>(params); }
KERNEL(slices_64, slice_params, 1024, 1) { finish_slices<uint64_t>(params); }
