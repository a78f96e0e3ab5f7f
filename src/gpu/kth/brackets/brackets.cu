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

// ---- The sieve ----

template <class Bits>
DEVICE void count_nans(const brackets_params &params, uint32_t row, const KeyTile<Bits> &tile) {
    const auto nan = static_cast<Bits>(params.rows.job.order.ordered_nan);
    const uint32_t nans =
        tile.may_have_nans
            ? mask_where<KeyTile<Bits>::N>([&](int i) { return tile.key(i) == nan; }) & tile.held
            : 0;
    if (!__syncthreads_or(nans)) return;
    const uint32_t first = warp_min(nans ? tile.first + (__ffs(nans) - 1) * WARP_THREADS : ~0u);
    const uint32_t count = block_sum(__popc(nans), NarrowBlock{params.shared}.scan_storage()).total;
    row_nans &of_row = params.nans[row];
    if (threadIdx.x == 0) atomicAdd(&of_row.count, count);
    if (lane_id() == 0 && first < load_relaxed(&of_row.first_position))
        atomicMin(&of_row.first_position, first);
    __syncthreads();
}

template <class Entry, class Tile>
DEVICE void sieve_tile(const brackets_params &params, uint32_t bracket, const Tile &tile) {
    const bracket_level &level = params.levels[params.level];
    const NarrowBlock block{params.shared};
    const Entry *const ends = static_cast<const Entry *>(level.ends) + 2 * bracket;
    const Entry low = ends[0], high = ends[1];
    const uint32_t before = tile.below(low), within = tile.below(high) & ~before;
    const BlockSum sum = block_sum(__popc(before) << 16 | __popc(within), block.scan_storage());
    const uint32_t start = block.reserved_by_one([&] {
        const counter64 counts = counter64{sum.total >> 16} << 32 | (sum.total & 0xffff);
        return static_cast<uint32_t>(atomicAdd(&level.counts[bracket].both, counts));
    });
    list_chosen(tile, within, opaque(list_of<Entry>(level, bracket)), start + (sum.before & 0xffff),
                level.capacity);
}

template <class Bits>
DEVICE void sieve(const brackets_params &params) {
    using Entry = EntryOf<Bits>;
    wait_for_previous_kernel();
    const kth_job &job = params.rows.job;
    const auto count = static_cast<uint32_t>(job.count);
    for (uint32_t task = blockIdx.x; task < params.tasks; task += gridDim.x) {
        const uint32_t number = task / params.tiles,
                       start = task % params.tiles * Source<Bits>::tile_length();
        Source<Bits> source = row_source<Bits>(params.rows, params.level ? 0 : number);
        if (params.level == 0) {
            KeyTile<Bits> tile;
            source.load(tile, start);
            if (counts_nans(&job)) count_nans(params, number, tile);
            KEEP_ROLLED for (uint32_t place = 0; place < count; place++)
                sieve_tile<Entry>(params, number * count + place, tile);
            continue;
        }
        const bracket_level &earlier = params.levels[params.level - 1];
        source.become_list(list_of<Entry>(earlier, number),
                           static_cast<uint32_t>(earlier.counts[number].both));
        if (source.length > earlier.capacity || start >= source.length) continue;
        EntryTile<Bits> tile;
        source.load(tile, start);
        sieve_tile<Entry>(params, number, tile);
    }
}

// ---- One block's search for an end of a bracket, or for an output ----

template <class Bits>
struct Search : Narrowing<Bits> {
    using Entry = EntryOf<Bits>;
    using Narrowing<Bits>::N, Narrowing<Bits>::source, Narrowing<Bits>::tile;

    const brackets_params &params;
    const Place place;
    uint32_t bracket, side;
    double weight = 0;

    DEVICE Search(const brackets_params &all, const Place &its_place, uint32_t its_bracket, uint32_t its_side)
        : Narrowing<Bits>(all.shared, row_source<Bits>(all.rows, its_place.row)),
          params(all),
          place(its_place),
          bracket(its_bracket),
          side(its_side) {}

    DEVICE EntryRange<Entry> last_bracket() const {
        if (params.level == 0) return all_entries<Entry>();
        const Entry *const ends =
            static_cast<const Entry *>(params.levels[params.level - 1].ends) + 2 * bracket;
        return {ends[0], ends[1] - 1};
    }

    // Moves from the row to the last list, and makes the ranks count within that. Returns false, with neither
    // changed, if some list lacks them.
    DEVICE bool follow_lists(place_ranks &ranks) {
        uint32_t skipped = 0, listed = 0;
        bool holds = true;
        KEEP_ROLLED for (uint32_t i = 0; i < params.level; i++) {
            const counter64 counts = params.levels[i].counts[bracket].both;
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

    // Fills the tile with one entry from each of as many even stretches. The positions come from the GPU's
    // clock, so no input can be built against them.
    DEVICE void become_sample() {
        const uint32_t bits = top_bit(source.tile_length()), salt = entropy(), first = striped_slot<N>(0);
        const auto start_of = [&](uint32_t stretch) {
            return static_cast<uint32_t>(uint64_t{stretch} * source.length >> bits);
        };
        uint32_t indices[N];
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t stretch = first + i * WARP_THREADS, start = start_of(stretch);
            indices[i] = start + draw_below(stretch + salt, start_of(stretch + 1) - start);
        }
        if (source.is_list()) {
            UNROLL for (int i = 0; i < N; i++) tile.entries[i] =
                static_cast<const Entry *>(source.first)[indices[i]];
        } else {
            Bits keys[N];
            source.with_keys(
                [&](auto *row) { UNROLL for (int i = 0; i < N; i++) keys[i] = row[indices[i]]; });
            order_keys(source.order, keys);
            UNROLL for (int i = 0; i < N; i++) tile.entries[i] = make_entry<Bits>(keys[i], indices[i]);
        }
        source.length = source.tile_length();
        this->is_loaded = true;
    }

    DEVICE uint32_t count_nans(Entry greatest) {
        const auto nan = static_cast<Bits>(source.order.ordered_nan);
        if (!counts_nans(&params.rows.job) || key_of<Bits>(greatest) != nan) return 0;
        uint32_t nans = 0;
        this->for_each_tile([&] { nans += __popc(this->items_in({make_entry<Bits>(nan, 0), greatest})); });
        __syncthreads();
        return block_sum(nans, this->scan_storage()).total;
    }

    // The rank in a sample that lies on this block's side of the true place, all but surely. It may be beyond
    // the sample. The square covers the skew of the count near the ends.
    DEVICE int32_t safe_rank(float centre) const {
        const float deviation =
            sqrtf(greater(centre * (1 - __fdividef(centre, static_cast<float>(source.length))), 0.f));
        const float margin = params.sigmas * (deviation + params.sigmas / 2) + 1;
        return static_cast<int32_t>(side ? centre + margin : centre - margin);
    }

    // Returns the bracket's end, or an entry with the output's position, which is all ones if there is none.
    DEVICE Entry run() {
        const row_nans nans = params.level ? params.nans[place.row] : row_nans{};
        place_ranks ranks = place.ranks(source.length, nans.count);
        weight = ranks.weight;
        if (ranks.first == NO_RANK) return params.finishes ? NO_ENTRY<Entry> : 0;
        if (nans.count && ranks.first == source.length - nans.count)
            return params.finishes ? nans.first_position : 0;
        EntryRange<Entry> range = last_bracket();
        if (params.level && !follow_lists(ranks) && !params.finishes) return 0;

        const uint32_t length = source.length;
        if (!params.finishes && length > source.tile_length()) become_sample();
        const bool is_bracketed =
            source.is_list() && range.low != 0 && range.high != all_entries<Entry>().high;
        if (!is_bracketed) range = this->tighten(all_entries<Entry>());
        // Before the first sieve, only the source itself tells the share of NaNs.
        const uint32_t nans_here = params.level ? 0 : count_nans(range.high);
        if (nans_here) ranks = place.ranks(source.length, nans_here);
        weight = ranks.weight;
        auto rank = static_cast<int32_t>(side ? ranks.last : ranks.first);
        if (!params.finishes) {
            const float scale =
                nans_here ? 1 : __fdividef(static_cast<float>(source.length), static_cast<float>(length));
            rank = safe_rank(static_cast<float>(rank) * scale);
            if (static_cast<uint32_t>(rank) >= source.length) return side ? NO_ENTRY<Entry> : 0;
        }
        const Entry found =
            this->find(range, Counts{}, [&](uint32_t) { return static_cast<uint32_t>(rank); });
        return params.finishes ? found : found + side;
    }

    DEVICE void write(Entry found) const {
        if (params.finishes) {
            const auto position = static_cast<uint32_t>(found);
            const void *const keys = row_source<Bits>(params.rows, place.row).first;
            const bool exists = position != ~0u;
            place.write(side, exists ? load_element(keys, source.order.width, position) : 0,
                        exists ? position : NO_RANK, weight);
            return;
        }
        const bracket_level &level = params.levels[params.level];
        static_cast<Entry *>(level.ends)[2 * bracket + side] = found;
        if (side == 0) level.counts[bracket].both = 0;
        if (side == 0 && params.level == 0 && place.number == 0) params.nans[place.row] = {0, ~0u};
    }
};

template <class Bits>
DEVICE void narrow(const brackets_params &params) {
    wait_for_previous_kernel();
    const kth_job &job = params.rows.job;
    const uint32_t side_bits = params.finishes ? outputs_per_place(&job) - 1 : 1;
    for (uint32_t task = blockIdx.x; task < params.tasks; task += gridDim.x) {
        const uint32_t bracket = task >> side_bits, count = static_cast<uint32_t>(job.count);
        Search<Bits> search(params, {params.rows, bracket / count, bracket % count}, bracket,
                            task & side_bits);
        const EntryOf<Bits> found = search.run();
        if (threadIdx.x == 0) search.write(found);
        __syncthreads();
    }
}

KERNEL(kth_narrow_32, brackets_params, 512, 1) { narrow<uint32_t>(params); }
KERNEL(kth_narrow_64, brackets_params, 512, 1) { narrow<uint64_t>(params); }
KERNEL(kth_sieve_32, brackets_params, 256, 4) { sieve<uint32_t>(params); }
KERNEL(kth_sieve_64, brackets_params, 256, 4) { sieve<uint64_t>(params); }
