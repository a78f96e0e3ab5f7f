// Prepares a partition level. A block takes one segment: it cuts it into tiles, sorts a sample of its keys,
// and chooses the splitters.
//
// The sample is drawn afresh on every run, so no input can be built to defeat it. It decides the buckets'
// sizes and never the answer.
#include "gpu/device/random.cuh"
#include "gpu/device/spans.cuh"
#include "gpu/device/standby.cuh"
#include "gpu/sort/partition/band.cuh"
#include "gpu/sort/partition/level.cuh"
#include "gpu/sort/partition/sample_sort.cuh"
#include "gpu/sort/partition/splitters.cuh"
#include "gpu/sort/survey/half_width.cuh"

constexpr int N = ITEMS_PER_THREAD;

// What a level may partition: a row or ragged segment of the input (a root), or a bucket of the level before.
struct Candidate {
    uint64_t row, start;
    uint32_t length;  // 0: nothing to do
    run_source runs;
    uint32_t bucket;  // its number in the level before
    tile_kind kind;
};

DEVICE Candidate bucket_at(const split_params &params, uint32_t bucket) {
    const level_tables &parent = params.parent;
    if (parent.owners[bucket] == NO_OWNER) return {};
    const level_segment &owner = parent.segments[parent.owners[bucket]];
    const uint32_t digit = bucket - owner.first_bucket, start = parent.starts[bucket];
    return {owner.row,
            owner.start + start,
            parent.starts[bucket + 1] - start,
            runs_of(as_passed(owner), digit, digit + 1),
            bucket,
            is_constant(parent, owner, digit, params.order) ? TILE_COPY : TILE_SORT};
}

DEVICE Candidate root_at(const split_params &params, uint64_t index) {
    const span root = params.roots.spans ? params.roots.spans[index] : span{index, 0, params.length, 0};
    if (root.length <= params.min_length || root.length > params.max_length) return {};
    if (lists_length(&params.wide_roots, root.length) && !*params.roots_declined) return {};
    const auto length = static_cast<uint32_t>(root.length);
    return {root.row, root.start, length, contiguous_from(root.start), 0, TILE_SORT};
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

template <class Bits>
struct Split {
    const split_params &params;
    const Candidate &source;

    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(params.shared.scan_storage); }
    DEVICE PackedTile words() const { return {shared_at<uint32_t>(params.shared.packed)}; }
    DEVICE Bits *samples() const { return shared_at<Bits>(params.shared.samples); }

    DEVICE Band band() const { return {params, source.bucket, *shared_at<band_storage>(params.shared.band)}; }

    DEVICE bool gathered() const { return source.runs.tiles; }
    DEVICE split_claim &claimed() const { return *shared_at<split_claim>(params.shared.claim); }

    // Takes the segment's share of the level's tables, and describes it there. A barrier must come before
    // claimed() is read.
    DEVICE void claim(const segment_cut &cut, uint32_t buckets) const {
        if (threadIdx.x == 0) {
            level_counts &counts = *params.level.counts;
            const uint32_t listed = atomicAdd(&counts.segments, 1u),
                           first_bucket = atomicAdd(&counts.buckets, buckets);
            const uint64_t first_entry = atomicAdd(&counts.entries, counter64{buckets} * cut.tiles);
            if (!gathered()) band().first_tile() = atomicAdd(&counts.tiles, cut.tiles);
            // The pass looks for a row's segment by the row's number.
            claimed() = {params.rows ? static_cast<uint32_t>(source.row) : listed, first_bucket, cut.length};
            level_segment &segment = params.level.segments[claimed().segment];
            segment.row = source.row;
            segment.start = source.start;
            segment.first_entry = first_entry;
            segment.length = cut.length;
            segment.tiles = cut.tiles;
            segment.tile_length = cut.tile_length;
            segment.first_bucket = first_bucket;
        }
        if (gathered() && warp_id() == block_warps() - 1) band().claim();
    }

    // Writes to words() where the next runs start within the bucket, and returns where the last of them ends.
    DEVICE uint32_t scan_runs(uint32_t first_run, uint32_t position) const {
        const uint32_t own = first_run + striped_slot<N>(0);
        const uint16_t *const starts = opaque(params.parent.runs + source.runs.first_entry + own);
        const uint16_t *const ends = opaque(starts + source.runs.end_offset);
        Packed runs;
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
        const BlockSum scanned = block_sum(total, scan_storage());
        UNROLL for (uint32_t &run : runs) run += position + scanned.before;
        words().store(runs, blocked_slot<N>());
        __syncthreads();
        return position + scanned.total;
    }

    // The clump begins at `found`, and wraps around within its run.
    DEVICE void locate_clump(uint32_t clump, const run_source &found) const {
        const uint16_t *const entry = params.parent.runs + found.first_entry;
        const uint32_t run_start = static_cast<uint32_t>(found.start - source.runs.start) + entry[0];
        const uint32_t run_length = entry[found.end_offset] - entry[0];
        uint32_t place = found.skip;
        KEEP_ROLLED for (uint32_t sample = clump << params.clump_bits; sample >> params.clump_bits == clump;
                         sample++) {
            samples()[sample] = run_start + place;
            place = place + 1 < run_length ? place + 1 : 0;
        }
    }

    DEVICE void list_tile(const segment_cut &cut, uint32_t tile, uint32_t place,
                          const run_source &runs) const {
        const uint32_t offset = tile * cut.tile_length;
        write_listed(&params.level.tiles[band().first_tile() + place],
                     {runs,
                      source.row,
                      source.start,
                      offset,
                      lesser(cut.tile_length, source.length - offset),
                      {claimed().segment},
                      static_cast<uint32_t>(source.kind)});
    }

    // Lists the bucket's tiles, and leaves in samples() where each sample lies from runs.start.
    DEVICE void walk_runs(const segment_cut &cut, const Sampler &sampler) const {
        const PackedTile run_starts = words();
        const uint32_t batch = blockDim.x * N;
        uint32_t tile = threadIdx.x, clump = threadIdx.x;
        for (uint32_t first_run = 0, end = 0; end < source.length; first_run += batch) {
            end = scan_runs(first_run, end);
            const auto runs_at = [&](uint32_t position) {
                uint32_t run = 0;
                for (uint32_t step = 1u << bit_length(lesser(batch, source.runs.tiles) - 1) >> 1; step;
                     step /= 2) {
                    const uint32_t later = lesser(run + step, batch - 1);
                    run = run_starts[later] <= position ? later : run;
                }
                return runs_from(source.runs, first_run + run, position - run_starts[run]);
            };
            for (; clump < sampler.count() && sampler.position(clump) < end; clump += blockDim.x)
                locate_clump(clump, runs_at(sampler.position(clump)));
            for (; tile < cut.tiles && tile * cut.tile_length < end; tile += blockDim.x)
                list_tile(cut, tile, band().place_of(tile), runs_at(tile * cut.tile_length));
            __syncthreads();
        }
    }

    // The same for a segment that lies in one piece. Rows need no list, and a clump stops at the end.
    DEVICE void walk_piece(const segment_cut &cut, const Sampler &sampler) const {
        const uint32_t clump_length = 1u << params.clump_bits;
        _Pragma("unroll 4") for (uint32_t sample = threadIdx.x; sample < sampler.count() * clump_length;
                                 sample += blockDim.x) {
            samples()[sample] =
                lesser(sampler.position(sample >> params.clump_bits), source.length - clump_length) +
                (sample & (clump_length - 1));
        }
        __syncthreads();
        for (uint32_t tile = threadIdx.x; !params.rows && tile < cut.tiles; tile += blockDim.x)
            list_tile(cut, tile, tile, contiguous_from(source.runs.start + tile * cut.tile_length));
    }

    // Replaces the positions in samples() by their keys, and passes a barrier.
    DEVICE void load_samples(uint32_t count) const {
        const HalfWidth<Bits> halving(params.survey, gathered() && params.parent_may_halve);
        const column array = halving.as_stored(gathered() ? params.parent_keys : params.input);
        const uint32_t loaders = count / N;
        if (threadIdx.x < loaders) {
            Bits *const own = samples() + threadIdx.x;
            Bits keys[N];
            UNROLL for (int i = 0; i < N; i++) keys[i] = own[i * loaders];
            with_word<sizeof(Bits) / 2, sizeof(Bits)>(array.width, [&](auto word) {
                const auto *const first =
                    opaque(segment_start<decltype(word)>(array, source.row, source.runs.start));
                UNROLL for (Bits &key : keys) key = halving.widen(first[static_cast<uint32_t>(key)]);
            });
            UNROLL for (int i = 0; i < N; i++) own[i * loaders] = keys[i];
        }
        __syncthreads();
    }

    DEVICE void run() const {
        const level_tables &level = params.level;
        const uint32_t quantiles =
            uniform(lesser(greater<uint32_t>((source.length - 1) / params.bucket_length + 1, MIN_DIGITS),
                           params.max_digits));
        const uint32_t sample_bits =
            uniform(bit_length(greater<uint32_t>(quantiles * params.samples_per_digit, N) - 1));
        const segment_cut cut = cut_segment(source.length, params.max_tile_length);
        // A clump's samples may be placed by different lanes.
        const Sampler sampler{source.length, sample_bits - params.clump_bits, warp_max(entropy())};
        claim(cut, quantiles + 1);
        gathered() ? walk_runs(cut, sampler) : walk_piece(cut, sampler);

        const SingleShape shape(1u << sample_bits);
        load_samples(shape.length);
        const auto ordered_at = sort_samples(params, samples(), shape);
        const auto [segment, first_bucket, length] = claimed();
        const uint32_t digits = SplitterChoice<Bits>{params.order, shape.length, quantiles,
                                                     shared_at<uint4>(params.shared.cells), scan_storage()}
                                    .build(level.segments[segment], level, first_bucket, ordered_at);
        for (uint32_t digit = threadIdx.x; digit <= quantiles; digit += blockDim.x) {
            level.owners[first_bucket + digit] = digit < digits ? segment : NO_OWNER;
            level.bands[first_bucket + digit] = Band::UNCLAIMED;
            level.starts[first_bucket + digit] = digit < digits ? 0 : length;
        }
        __syncthreads();
    }
};

template <class Bits>
DEVICE void split(const split_params &params) {
    if (stands_by(params.standby)) return;
    if (params.survey && !(params.survey->flags & SURVEY_UNSORTED)) return;
    // Every segment has over a hundred items, so a 32-bit index counts more segments than a device can hold.
    for (uint32_t index = blockIdx.x;; index += gridDim.x) {
        const uint32_t buckets = params.parent.counts ? params.parent.counts->buckets : 0;
        const auto roots = static_cast<uint32_t>(params.roots.spans ? span_count(params.roots) : params.rows);
        if (index >= uniform(buckets + roots)) return;
        const Candidate source =
            index < buckets ? bucket_at(params, index) : root_at(params, index - buckets);
        if (uniform(source.length)) Split<Bits>{params, source}.run();
    }
}

KERNEL(split_32, split_params, 512, 2) { split<uint32_t>(params); }
KERNEL(split_64, split_params, 512, 1) { split<uint64_t>(params); }
