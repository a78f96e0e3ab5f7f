// Prepares a partition level. A block takes one segment: it cuts it into tiles, sorts a sample of its keys,
// and chooses the splitters.
//
// The sample is drawn afresh on every run, so no input can be built to defeat it. It decides the buckets'
// sizes and never the answer.
#include "block/band.cuh"
#include "block/finish.cuh"
#include "block/splitters.cuh"
#include "thread/level.cuh"
#include "thread/random.cuh"
#include "thread/spans.cuh"

constexpr int N = ITEMS_PER_THREAD;

// A root of the sort, or a bucket of the level before.
struct Candidate {
    uint64_t row, start;
    uint32_t length;  // 0: nothing to do
    run_source runs;
    uint32_t slot;  // a bucket's, in the level before
};

DEVICE Candidate bucket_in_slot(const level_tables &parent, uint32_t slot) {
    if (parent.owners[slot] == NO_OWNER) return {};
    const level_segment &owner = parent.segments[parent.owners[slot]];
    const uint32_t digit = slot - owner.first_slot, start = parent.starts[slot];
    return {owner.row, owner.start + start, parent.starts[slot + 1] - start, runs_of(owner, digit, digit + 1),
            slot};
}

DEVICE Candidate root_at(const split_params &params, uint64_t index) {
    const span root = params.roots.spans ? params.roots.spans[index] : span{index, 0, params.length, 0};
    if (root.length <= params.min_length || root.length > params.max_length) return {};
    return {root.row, root.start, static_cast<uint32_t>(root.length), contiguous_from(root.start), 0};
}

// One random position in each of 2^bits equal parts of the segment. A clump of neighbouring keys is sampled
// at each, since the cost of sampling is in the memory's sectors.
struct Sampler {
    uint32_t length, bits, salt;

    DEVICE uint32_t count() const { return 1u << bits; }

    DEVICE uint32_t position(uint32_t clump) const {
        return static_cast<uint32_t>((uint64_t{clump} * length + draw_below(clump + salt, length)) >> bits);
    }
};

template <class Word>
struct Split {
    const split_params &params;
    const Candidate &source;

    DEVICE uint32_t *exchange() const { return shared_at<uint32_t>(params.shared.exchange); }
    DEVICE WordTile words() const { return {shared_at<uint32_t>(params.shared.words)}; }
    DEVICE Word *samples() const { return shared_at<Word>(params.shared.samples); }

    DEVICE Band band() const { return {params, source.slot, shared_at<uint32_t>(params.shared.band)}; }

    struct Claim {
        uint32_t segment, first_tile, first_slot;
        uint64_t first_entry;
    };

    // Takes the segment's share of the level's tables.
    DEVICE Claim claim(uint32_t tiles, uint32_t slots) const {
        level_counts &counts = *params.level.counts;
        Claim &shared = *reinterpret_cast<Claim *>(exchange());
        const bool gathered = source.runs.tiles;
        if (threadIdx.x == 0) {
            shared = {atomicAdd(&counts.segments, 1u), gathered ? 0 : atomicAdd(&counts.tiles, tiles),
                      atomicAdd(&counts.slots, slots), atomicAdd(&counts.entries, counter64{slots} * tiles)};
        }
        if (gathered && warp_id() == block_warps() - 1) band().claim();
        __syncthreads();
        Claim claimed = shared;
        if (gathered) claimed.first_tile = band().first_tile();
        if (params.rows) claimed.segment = static_cast<uint32_t>(source.row);  // where the pass looks for it
        __syncthreads();
        return claimed;
    }

    // Writes to words() where the next runs start within the bucket, and returns where the last of them ends.
    DEVICE uint32_t scan_runs(uint32_t first_run, uint32_t position) const {
        const uint32_t own = first_run + striped_slot<N>(0);
        const uint16_t *const starts = opaque(params.parent.runs + source.runs.first_entry + own);
        const uint16_t *const ends = opaque(starts + source.runs.end_offset);
        Words runs;
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t offset = i * WARP_THREADS;
            runs[i] = own + offset < source.runs.tiles ? ends[offset] - starts[offset] : 0;
        }
        words().striped_to_blocked(runs);
        uint32_t total = 0;
        UNROLL for (uint32_t &run : runs) {
            total += run;
            run = total - run;
        }
        const BlockSum scanned = block_sum(total, exchange());
        UNROLL for (uint32_t &run : runs) run += position + scanned.before;
        words().store(runs, blocked_slot<N>());
        __syncthreads();
        return position + scanned.total;
    }

    // The clump begins at `found`, and wraps around within its run.
    DEVICE void locate_clump(uint32_t clump, const run_source &found) const {
        const auto passed = static_cast<uint32_t>(found.start - source.runs.start);
        uint32_t run_start = 0, run_length = source.length, place = passed;
        if (found.tiles) {
            const uint16_t *const entry = params.parent.runs + found.first_entry;
            run_start = passed + entry[0];
            run_length = entry[found.end_offset] - entry[0];
            place = found.skip;
        }
        for (uint32_t sample = clump << params.clump_bits; sample >> params.clump_bits == clump; sample++) {
            samples()[sample] = run_start + place;
            place = place + 1 < run_length ? place + 1 : 0;
        }
    }

    // Lists the segment's tiles, and leaves in samples() where each sample lies from runs.start.
    DEVICE void locate_tiles_and_samples(const level_segment &segment, const Claim &claimed,
                                         const Sampler &sampler) const {
        const WordTile run_starts = words();
        const uint32_t chunk = blockDim.x * N;
        const bool gathered = source.runs.tiles;
        uint32_t tile = params.rows ? segment.tiles : threadIdx.x, clump = threadIdx.x;
        for (uint32_t first_run = 0, end = 0; end < source.length; first_run += chunk) {
            end = gathered ? scan_runs(first_run, end) : source.length;
            const auto runs_at = [&](uint32_t position) {
                if (!gathered) return contiguous_from(source.runs.start + position);
                uint32_t run = 0;
                for (uint32_t step = 1u << bit_length(lesser(chunk, source.runs.tiles) - 1) >> 1; step;
                     step /= 2) {
                    const uint32_t later = lesser(run + step, chunk - 1);
                    run = run_starts[later] <= position ? later : run;
                }
                return runs_from(source.runs, first_run + run, position - run_starts[run]);
            };
            for (; tile < segment.tiles && tile * segment.tile_length < end; tile += blockDim.x) {
                const uint32_t offset = tile * segment.tile_length;
                params.level.tiles[claimed.first_tile + (gathered ? band().place_of(tile) : tile)] = {
                    runs_at(offset),
                    source.row,
                    source.start,
                    offset,
                    lesser(segment.tile_length, source.length - offset),
                    {claimed.segment},
                    TILE_SORT};
            }
            for (; clump < sampler.count() && sampler.position(clump) < end; clump += blockDim.x)
                locate_clump(clump, runs_at(sampler.position(clump)));
            __syncthreads();
        }
    }

    // Replaces the samples' positions by their keys, and returns the range of this thread's.
    DEVICE KeyRange<Word> load_samples(const SingleShape &shape) const {
        if (!warp_has_slots<N>(shape.length)) return {};
        const bool gathered = source.runs.tiles;
        const Packing<Word> packing(params.survey, gathered && params.parent_packable);
        const column array = packing.narrowed(gathered ? params.parent_keys : params.input);
        Word keys[N] = {};
        with_key_word<Word>(array.width, [&](auto word) {
            const auto *const first = segment_start<decltype(word)>(array, source.row, source.runs.start);
            for_held_items(shape, [&](StripedItem item) {
                keys[item.number] = packing.unpack(first[*item.in(samples())]);
            });
        });
        return stage_keys(samples(), keys, params.order, shape);
    }

    // Leaves their ranks in samples().
    DEVICE void sort_samples(uint32_t count) const {
        const SingleShape shape(count);
        const PositionSort<Word, SingleShape> sort{
            params.order, shape,      samples(),
            words(),      exchange(), *shared_at<SortNotes<Word>>(params.shared.notes)};
        const KeyRange<Word> range = over_block(load_samples(shape), exchange());
        range.differing ? sort_positions(sort, range, false) : sort.keep_order();
        __syncthreads();
        Word ranks[N] = {};
        for_held_items(shape, [&](StripedItem item) {
            ranks[item.number] = samples()[sort.origin(words()[item.slot()], 0)];
        });
        Ranker<Word>{params.order}(ranks);
        __syncthreads();
        for_held_items(shape, [&](StripedItem item) { *item.in(samples()) = ranks[item.number]; });
        __syncthreads();
    }

    DEVICE void run() const {
        const level_tables &level = params.level;
        const uint32_t quantiles = lesser(
            greater<uint32_t>((source.length - 1) / params.bucket_length + 1, MIN_DIGITS), params.max_digits);
        const uint32_t sample_bits =
            bit_length(greater<uint32_t>(quantiles * params.samples_per_digit, N) - 1);
        const Sampler sampler{source.length, sample_bits - params.clump_bits, entropy()};

        const segment_cut cut = cut_segment(source.length, params.max_tile_length);
        level_segment segment{};
        segment.row = source.row;
        segment.start = source.start;
        segment.length = cut.length;
        segment.tiles = cut.tiles;
        segment.tile_length = cut.tile_length;
        const Claim claimed = claim(segment.tiles, quantiles + 1);
        segment.first_slot = claimed.first_slot;
        segment.first_entry = claimed.first_entry;

        locate_tiles_and_samples(segment, claimed, sampler);
        sort_samples(1u << sample_bits);
        SplitterChoice<Word>{params.order,
                             samples(),
                             1u << sample_bits,
                             quantiles,
                             shared_at<Word>(params.shared.splitters),
                             shared_at<uint32_t>(params.shared.cells),
                             exchange()}
            .build(segment, level);

        for (uint32_t digit = threadIdx.x; digit <= quantiles; digit += blockDim.x) {
            level.owners[segment.first_slot + digit] = digit < segment.digits ? claimed.segment : NO_OWNER;
            level.bands[segment.first_slot + digit] = Band::UNCLAIMED;
            level.starts[segment.first_slot + digit] = digit < segment.digits ? 0 : segment.length;
        }
        if (threadIdx.x == 0) level.segments[claimed.segment] = segment;
        __syncthreads();
    }
};

template <class Word>
DEVICE void split(const split_params &params) {
    wait_for_previous_kernel();
    if (params.survey && !(params.survey->flags & SURVEY_UNSORTED)) return;
    const uint32_t slots = params.parent.counts ? params.parent.counts->slots : 0;
    const uint64_t roots = params.roots.spans ? span_count(params.roots) : params.rows;
    for (uint64_t index = blockIdx.x; index < slots + roots; index += gridDim.x) {
        const Candidate source = index < slots ? bucket_in_slot(params.parent, static_cast<uint32_t>(index))
                                               : root_at(params, index - slots);
        if (source.length) Split<Word>{params, source}.run();
    }
}

KERNEL(split_32, split_params, 512, 1) { split<uint32_t>(params); }
KERNEL(split_64, split_params, 512, 1) { split<uint64_t>(params); }
