// Prepares a partition level. A block takes one segment: it cuts it into tiles, sorts a sample of its keys,
// and chooses the splitters.
//
// The sample is drawn afresh on every run, so no input can be built to defeat it. It decides the buckets'
// sizes and never the answer.
#include "block/splitters.cuh"
#include "thread/key.cuh"
#include "thread/level.cuh"
#include "thread/spans.cuh"

constexpr int N = SAMPLES_PER_THREAD;

// A root of the sort, or a bucket of the level before.
struct Candidate {
    uint64_t row, start;
    uint32_t length;  // 0: nothing to do
    run_source runs;
};

DEVICE Candidate bucket_in_slot(const level_tables &parent, uint32_t slot) {
    if (parent.owners[slot] == NO_OWNER) return {};
    const level_segment &owner = parent.segments[parent.owners[slot]];
    const uint32_t digit = slot - owner.first_slot, start = parent.starts[slot];
    return {owner.row, owner.start + start, parent.starts[slot + 1] - start,
            runs_of(owner, digit, digit + 1)};
}

DEVICE Candidate root_at(const split_params &params, uint64_t index) {
    const span root = params.roots.spans ? params.roots.spans[index] : span{index, 0, params.length, 0};
    if (root.length <= params.min_length || root.length > params.max_length) return {};
    return {root.row, root.start, static_cast<uint32_t>(root.length), contiguous_from(root.start)};
}

// One random position in each of 2^bits equal parts of the segment.
struct Sampler {
    uint32_t length, bits, salt;

    DEVICE uint32_t count() const { return 1u << bits; }

    DEVICE uint32_t position(uint32_t sample) const {
        uint32_t random = (sample + salt) * 0x9e3779b1u;
        random = (random ^ random >> 15) * 0x85ebca6bu;
        random = (random ^ random >> 13) * 0xc2b2ae35u;
        return static_cast<uint32_t>((uint64_t{sample} * length + __umulhi(random, length)) >> bits);
    }
};

template <class Word>
struct Split {
    const split_params &params;
    const Candidate &source;

    DEVICE uint32_t *exchange() const { return shared_at<uint32_t>(params.shared.exchange); }
    DEVICE TileArray<Word, N> samples() const { return {shared_at<Word>(params.shared.samples)}; }

    struct Claim {
        uint32_t segment, first_tile, first_slot;
        uint64_t first_entry;
    };

    // Takes the segment's share of the level's tables.
    DEVICE Claim claim(uint32_t tiles, uint32_t slots) const {
        level_counts &counts = *params.level.counts;
        Claim &shared = *reinterpret_cast<Claim *>(exchange());
        if (threadIdx.x == 0) {
            shared = {atomicAdd(&counts.segments, 1u), atomicAdd(&counts.tiles, tiles),
                      atomicAdd(&counts.slots, slots), atomicAdd(&counts.entries, counter64{slots} * tiles)};
        }
        __syncthreads();
        Claim claimed = shared;
        if (params.rows) claimed.segment = static_cast<uint32_t>(source.row);  // where the pass looks for it
        __syncthreads();
        return claimed;
    }

    // Writes where the next runs start within the bucket, and returns where the last of them ends.
    DEVICE uint32_t scan_runs(uint32_t *run_starts, uint32_t first_run, uint32_t position) const {
        const uint16_t *const entries = params.parent.runs + source.runs.first_entry;
        uint32_t lengths[RUNS_PER_THREAD], total = 0;
        UNROLL for (uint32_t i = 0; i < RUNS_PER_THREAD; i++) {
            const uint32_t run = first_run + threadIdx.x * RUNS_PER_THREAD + i;
            lengths[i] = run < source.runs.tiles ? entries[run + source.runs.end_offset] - entries[run] : 0;
            total += lengths[i];
        }
        const BlockSum scanned = block_sum(total, exchange());
        uint32_t start = position + scanned.before;
        UNROLL for (uint32_t i = 0; i < RUNS_PER_THREAD; i++) {
            run_starts[threadIdx.x * RUNS_PER_THREAD + i] = start;
            start += lengths[i];
        }
        __syncthreads();
        return position + scanned.total;
    }

    // Lists the segment's tiles, and leaves in samples() where each sample lies from runs.start.
    DEVICE void locate_tiles_and_samples(const level_segment &segment, const Claim &claimed,
                                         const Sampler &sampler) const {
        uint32_t *const run_starts = shared_at<uint32_t>(params.shared.run_starts);
        const uint32_t chunk = blockDim.x * RUNS_PER_THREAD;
        const bool gathered = source.runs.tiles;
        const uint32_t likely_runs = lesser(source.runs.tiles / segment.tiles + 1, uint32_t{UINT16_MAX});
        uint32_t tile = params.rows ? segment.tiles : threadIdx.x, sample = threadIdx.x;
        for (uint32_t first_run = 0, end = 0; end < source.length; first_run += chunk) {
            end = gathered ? scan_runs(run_starts, first_run, end) : source.length;
            const auto runs_at = [&](uint32_t position) {
                if (!gathered) return contiguous_from(source.runs.start + position);
                uint32_t run = 0;
                for (uint32_t step = 1u << bit_length(chunk - 1) >> 1; step; step /= 2) {
                    if (run + step < chunk && run_starts[run + step] <= position) run += step;
                }
                return runs_from(source.runs, first_run + run, position - run_starts[run]);
            };
            for (; tile < segment.tiles && tile * segment.tile_length < end; tile += blockDim.x) {
                const uint32_t offset = tile * segment.tile_length;
                const run_source runs = runs_at(offset);
                params.level.tiles[claimed.first_tile + tile] = {
                    runs,
                    source.row,
                    source.start,
                    offset,
                    lesser(segment.tile_length, source.length - offset),
                    {claimed.segment},
                    TILE_SORT,
                    gathered ? static_cast<uint16_t>(lesser<uint32_t>(likely_runs, runs.tiles))
                             : uint16_t{1}};
            }
            for (; sample < sampler.count() && sampler.position(sample) < end; sample += blockDim.x) {
                const run_source found = runs_at(sampler.position(sample));
                const uint32_t in_tile = gathered ? params.parent.runs[found.first_entry] + found.skip : 0;
                samples()[sample] = static_cast<uint32_t>(found.start - source.runs.start) + in_tile;
            }
            __syncthreads();
        }
    }

    DEVICE void sort_samples(uint32_t count) const {
        const bool gathered = source.runs.tiles;
        const Packing<Word> packing(params.survey, gathered && params.parent_packable);
        const column keys = packing.narrowed(gathered ? params.parent_keys : params.input);
        const bool has_samples = blocked_slot<N>() < count;
        Word ranks[N];
        UNROLL for (Word &rank : ranks) rank = ~Word{0};
        if (has_samples) {
            samples().load(ranks, blocked_slot<N>());
            with_key_word<Word>(keys.width, [&](auto word) {
                const auto *const first = segment_start<decltype(word)>(keys, source.row, source.runs.start);
                UNROLL for (Word &rank : ranks) rank = packing.unpack(first[rank]);
            });
            Ranker<Word>{params.order}(ranks);
        }
        BlockNetwork<Word, N>{samples(), count}.sort(ranks, count);
        if (has_samples) samples().store(ranks, blocked_slot<N>());
        __syncthreads();
    }

    DEVICE void run() const {
        const level_tables &level = params.level;
        const uint32_t quantiles = lesser(
            greater<uint32_t>((source.length - 1) / params.bucket_length + 1, MIN_DIGITS), params.max_digits);
        const Sampler sampler{source.length,
                              bit_length(greater<uint32_t>(quantiles * params.samples_per_digit, N) - 1),
                              entropy()};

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
        sort_samples(sampler.count());
        SplitterChoice<Word>{params.order,
                             samples(),
                             sampler.count(),
                             quantiles,
                             shared_at<Word>(params.shared.splitters),
                             shared_at<uint32_t>(params.shared.cells),
                             exchange()}
            .build(segment, level);

        for (uint32_t digit = threadIdx.x; digit <= quantiles; digit += blockDim.x) {
            level.owners[segment.first_slot + digit] = digit < segment.digits ? claimed.segment : NO_OWNER;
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

KERNEL(split_32, split_params, 1024, 1) { split<uint32_t>(params); }
KERNEL(split_64, split_params, 1024, 1) { split<uint64_t>(params); }
