// A few places of long rows. Samples bracket each place. A sieve then reads the row once, counts the entries
// before each bracket, and lists those within it. The lists are shortened in the same way until one block can
// narrow each down to the wanted entry.
//
// The samples choose only the speed. If a bracket has missed its place, or its list has overflowed, the last
// block narrows the whole row instead.
#include "gpu/device/random.cuh"
#include "gpu/kth/brackets/params.h"
#include "gpu/kth/entries/narrow.cuh"
#include "gpu/kth/rows/place.cuh"

template <class Bits>
DEVICE Source<Bits> row_source(const kth_rows &rows, uint64_t row) {
    return {rows.job.order, segment_start<const char>(rows.keys, row, 0), rows.job.order.width,
            static_cast<uint32_t>(rows.job.in.length)};
}

template <class Entry>
DEVICE Entry *list_of(const bracket_level &level, uint64_t bracket) {
    return static_cast<Entry *>(level.lists) + bracket * level.capacity;
}

template <class Bits>
DEVICE bool is_nan_entry(const key_order &order, EntryOf<Bits> entry) {
    return static_cast<Bits>(entry >> 8 * sizeof(Bits)) == static_cast<Bits>(order.ordered_nan);
}

// ---- The sieve ----

template <class Tile>
DEVICE void count_nans(const brackets_params &params, uint64_t row, const Tile &tile, uint32_t held) {
    const auto nan = static_cast<decltype(+tile.ordered[0])>(params.rows.job.order.ordered_nan);
    bool has_any = false;
    UNROLL for (const auto key : tile.ordered) has_any |= key == nan;
    if (!__syncthreads_or(has_any)) return;
    uint32_t nans = 0;
    UNROLL for (int i = 0; i < Tile::N; i++) nans |= uint32_t{tile.ordered[i] == nan} << i;
    nans &= held;
    const uint32_t first = warp_min(nans ? tile.first + (__ffs(nans) - 1) * WARP_THREADS : ~0u);
    const uint32_t count = block_sum(__popc(nans), shared_at<uint32_t>(params.shared.scan_storage)).total;
    row_nans &of_row = params.nans[row];
    if (threadIdx.x == 0) atomicAdd(&of_row.count, count);
    if (lane_id() == 0 && first < load_relaxed(&of_row.first_position))
        atomicMin(&of_row.first_position, first);
    __syncthreads();
}

template <class Entry, class Tile>
DEVICE void sieve_tile(const brackets_params &params, uint64_t bracket, const Tile &tile, uint32_t held) {
    const bracket_level &level = params.levels[params.level];
    const Narrowing block{params.shared};
    const Entry *const ends = static_cast<const Entry *>(level.ends) + 2 * bracket;
    const Entry low = ends[0], high = ends[1];
    uint32_t before = 0, within = 0;
    UNROLL for (int i = 0; i < Tile::N; i++) {
        if (tile.coarse_entry(i) < low) before |= 1u << i;
        if (tile.coarse_entry(i) < high) within |= 1u << i;
    }
    within &= held & ~before;
    const BlockSum sum = block_sum(__popc(before & held) << 16 | __popc(within), block.scan_storage());
    append_chosen(tile, within, sum.before & 0xffff, list_of<Entry>(level, bracket), level.capacity,
                  block.notes().appended, [&] {
                      const counter64 counts = counter64{sum.total >> 16} << 32 | (sum.total & 0xffff);
                      return static_cast<uint32_t>(atomicAdd(&level.counts[bracket], counts));
                  });
}

template <class Bits>
DEVICE void sieve(const brackets_params &params) {
    using Entry = EntryOf<Bits>;
    wait_for_previous_kernel();
    const kth_job &job = params.rows.job;
    const uint64_t sources = kth_row_count(&job) * (params.level ? job.count : 1);
    for (uint64_t task = blockIdx.x; task < sources * params.tiles; task += gridDim.x) {
        const uint64_t number = task / params.tiles;
        const auto tile_number = static_cast<uint32_t>(task - number * params.tiles);
        Source<Bits> source = row_source<Bits>(params.rows, params.level ? 0 : number);
        if (params.level == 0) {
            KeyTile<Bits> tile;
            const uint32_t held = source.load(tile, tile_number * source.tile_length());
            if (counts_nans(&job)) count_nans(params, number, tile, held);
            KEEP_ROLLED for (uint32_t place = 0; place < job.count; place++) {
                sieve_tile<Entry>(params, number * job.count + place, tile, held);
            }
            continue;
        }
        const bracket_level &earlier = params.levels[params.level - 1];
        source.become_list(list_of<Entry>(earlier, number), static_cast<uint32_t>(earlier.counts[number]));
        if (source.length > earlier.capacity || tile_number * source.tile_length() >= source.length) continue;
        EntryTile<Entry> tile;
        const uint32_t held = source.load(tile, tile_number * source.tile_length());
        sieve_tile<Entry>(params, number, tile, held);
    }
}

// ---- One block's search for an end of a bracket, or for an output ----

template <class Bits>
struct Search {
    using Entry = EntryOf<Bits>;

    const brackets_params &params;
    uint64_t bracket;
    uint32_t side;

    DEVICE const kth_job &job() const { return params.rows.job; }

    DEVICE Place place() const {
        if (job().count == 1) return {params.rows, bracket, 0};
        return {params.rows, bracket / job().count, bracket % job().count};
    }

    // Moves from the row to the last list, and makes the ranks count within that. Returns false, with neither
    // changed, if some list lacks them.
    DEVICE bool follow_lists(Source<Bits> &source, place_ranks &ranks) const {
        uint32_t skipped = 0, listed = 0;
        bool holds = true;
        KEEP_ROLLED for (uint32_t i = 0; i < params.level; i++) {
            const counter64 counts = params.levels[i].counts[bracket];
            skipped += static_cast<uint32_t>(counts >> 32);
            listed = static_cast<uint32_t>(counts);
            holds &= listed <= params.levels[i].capacity && ranks.first >= skipped &&
                     ranks.last - skipped < listed;
        }
        if (!holds) return false;
        source.become_list(list_of<Entry>(params.levels[params.level - 1], bracket), listed);
        ranks.first -= skipped;
        ranks.last -= skipped;
        return true;
    }

    // Takes one entry from each of as many even stretches. The positions come from the GPU's clock, so no
    // input can be built against them.
    DEVICE void become_sample(Source<Bits> &source) const {
        constexpr int IN_FLIGHT = 8 * sizeof(uint32_t) / sizeof(Bits);
        Entry *const samples = shared_at<Entry>(params.shared.samples);
        const uint32_t bits = params.levels[params.level].sample_bits, count = 1u << bits, salt = entropy();
        KEEP_ROLLED for (uint32_t own = opaque(threadIdx.x); own < count; own += IN_FLIGHT * blockDim.x) {
            uint32_t indices[IN_FLIGHT];
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                const uint32_t number = own + i * blockDim.x;
                const uint64_t scaled =
                    uint64_t{number} * source.length + draw_below(number + salt, source.length);
                indices[i] = number < count ? static_cast<uint32_t>(scaled >> bits) : source.length;
            }
            source.template gather<IN_FLIGHT>(
                [&](int i) { return indices[i]; },
                [&](int i, Entry entry) { samples[own + i * blockDim.x] = entry; });
        }
        source.become_list(samples, count);
        __syncthreads();
    }

    DEVICE uint32_t count_nans(const Source<Bits> &source, Entry greatest) const {
        if (!counts_nans(&job()) || !is_nan_entry<Bits>(job().order, greatest)) return 0;
        uint32_t nans = 0;
        source.for_each([&](Entry entry) { nans += is_nan_entry<Bits>(job().order, entry); });
        __syncthreads();
        return block_sum(nans, Narrowing{params.shared}.scan_storage()).total;
    }

    // The rank in a sample that lies on this block's side of the true place, all but surely. It may be beyond
    // the sample. The square covers the skew of the count near the ends.
    DEVICE int32_t safe_rank(float centre, uint32_t samples) const {
        const float deviation = sqrtf(greater(centre * (1 - centre / static_cast<float>(samples)), 0.f));
        const float margin = params.sigmas * (deviation + params.sigmas / 2) + 1;
        return static_cast<int32_t>(side ? centre + margin : centre - margin);
    }

    DEVICE void write_end(Entry end) const {
        if (threadIdx.x != 0) return;
        const bracket_level &level = params.levels[params.level];
        static_cast<Entry *>(level.ends)[2 * bracket + side] = end;
        if (side) return;
        level.counts[bracket] = 0;
        if (params.level == 0 && place().number == 0) params.nans[place().row] = {0, ~0u};
    }

    DEVICE void write_output(uint64_t position, double weight) const {
        if (threadIdx.x != 0) return;
        const void *const keys = row_source<Bits>(params.rows, place().row).first;
        place().write(side, position == NO_RANK ? 0 : load_element(keys, job().order.width, position),
                      position, weight);
    }

    // The sieve compares coarse entries, so the first level's low end moves to the start of its warp's part.
    DEVICE Entry end_at(Entry sampled) const {
        if (side) return sampled + 1;
        return params.level ? sampled : sampled & ~Entry{KeyTile<Bits>::N * WARP_THREADS - 1};
    }

    DEVICE void run() const {
        const Narrowing block{params.shared};
        Source<Bits> source = row_source<Bits>(params.rows, place().row);
        const row_nans nans = params.level ? params.nans[place().row] : row_nans{};
        place_ranks ranks = place().ranks(source.length, nans.count);
        if (ranks.first == NO_RANK || (nans.count && ranks.first == source.length - nans.count)) {
            const uint64_t position = ranks.first == NO_RANK ? NO_RANK : nans.first_position;
            return params.finishes ? write_output(position, ranks.weight) : write_end(0);
        }
        if (params.level && !follow_lists(source, ranks) && !params.finishes) return write_end(0);

        const uint32_t length = source.length;
        if (!params.finishes) become_sample(source);
        const EntryRange<Entry> range = block.tighten(source, all_entries<Entry>());
        // Before the first sieve, only the source itself tells the share of NaNs.
        const uint32_t nans_here = params.level ? 0 : count_nans(source, range.high);
        if (nans_here) ranks = place().ranks(source.length, nans_here);
        auto rank = static_cast<int32_t>(side ? ranks.last : ranks.first);
        if (!params.finishes) {
            const float scale =
                nans_here ? 1 : static_cast<float>(source.length) / static_cast<float>(length);
            rank = safe_rank(static_cast<float>(rank) * scale, source.length);
            if (static_cast<uint32_t>(rank) >= source.length) return write_end(side ? NO_ENTRY<Entry> : 0);
        }
        const Entry found =
            block.find(source, range, Counts{}, [&](uint32_t) { return static_cast<uint32_t>(rank); });
        params.finishes ? write_output(static_cast<uint32_t>(found), ranks.weight) : write_end(end_at(found));
    }
};

template <class Bits>
DEVICE void narrow(const brackets_params &params) {
    wait_for_previous_kernel();
    const kth_job &job = params.rows.job;
    const uint32_t side_bits = params.finishes ? outputs_per_place(&job) - 1 : 1;
    for (uint64_t task = blockIdx.x; task < kth_row_count(&job) * job.count << side_bits; task += gridDim.x) {
        Search<Bits>{params, task >> side_bits, static_cast<uint32_t>(task) & side_bits}.run();
        __syncthreads();
    }
}

KERNEL(kth_narrow_32, brackets_params, 1024, 1) { narrow<uint32_t>(params); }
KERNEL(kth_narrow_64, brackets_params, 512, 1) { narrow<uint64_t>(params); }
KERNEL(kth_sieve_32, brackets_params, 256, 4) { sieve<uint32_t>(params); }
KERNEL(kth_sieve_64, brackets_params, 256, 4) { sieve<uint64_t>(params); }
