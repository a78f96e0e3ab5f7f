// A cluster's search for one entry: an end of a bracket among samples, or an output among all that are left.
#include "gpu/device/random.cuh"
#include "gpu/kth/brackets/levels.cuh"
#include "gpu/kth/entries/narrow.cuh"
#include "gpu/kth/rows/place.cuh"

// The cluster's samples lie in its registers, one from each of as many even stretches. The positions come
// from the GPU's clock, so no input can be built against them. All searches of a row mostly draw the same
// ones, which memory then delivers only once.
template <class Bits>
struct Sample {
    static constexpr int N = TILE_ITEMS<Bits>;

    EntryTile<Bits, N> tile;
    uint32_t count;  // in the cluster

    // The stretch of `source` is all of it.
    DEVICE explicit Sample(const Share<Bits> &source) {
        const uint32_t length = source.stretch.end, bits = top_bit(cluster_size() * blockDim.x * N);
        const uint32_t salt = shared_entropy(), first = block_in_cluster() * blockDim.x * N + striped_slot<N>(0);
        const auto start_of = [&](uint32_t stretch) {
            return static_cast<uint32_t>(uint64_t{stretch} * length >> bits);
        };
        uint32_t indices[N], empty = 0;
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t stretch = first + i * WARP_THREADS, start = start_of(stretch);
            const uint32_t its_length = start_of(stretch + 1) - start;
            indices[i] = start + draw_below(stretch + salt, its_length);
            if (!its_length) empty |= 1u << i;
        }
        if (source.list) {
            UNROLL for (int i = 0; i < N; i++) tile.entries[i] = source.list[indices[i]];
        } else {
            Bits keys[N];
            source.with_keys(
                [&](auto *row) { UNROLL for (int i = 0; i < N; i++) keys[i] = row[indices[i]]; });
            order_keys(source.order, keys);
            UNROLL for (int i = 0; i < N; i++) tile.entries[i] = make_entry<Bits>(keys[i], indices[i]);
        }
        UNROLL for (int i = 0; i < N; i++) {
            if (empty >> i & 1) tile.entries[i] = NO_ENTRY<EntryOf<Bits>>;
        }
        count = lesser(length, 1u << bits);
    }

    template <Direction, class Visit>
    DEVICE void for_each_tile(Visit visit) const {
        visit(tile);
    }
};

template <class Bits>
struct Search {
    using Entry = EntryOf<Bits>;

    const brackets_params &params;
    const uint32_t bracket, side;
    const Place place;
    Share<Bits> source;
    const row_nans nans;
    place_ranks ranks;  // within the source

    DEVICE Search(const brackets_params &all, uint32_t its_bracket, uint32_t its_side)
        : params(all),
          bracket(its_bracket),
          side(its_side),
          place{all.rows, bracket / static_cast<uint32_t>(all.rows.job.count),
                bracket % static_cast<uint32_t>(all.rows.job.count)},
          source{whole_row<Bits>(all.rows, place.row), nullptr},
          nans(all.level ? all.nans[place.row] : row_nans{}),
          ranks(place.ranks(row_length(), nans.count)) {}

    DEVICE uint32_t row_length() const { return static_cast<uint32_t>(params.rows.job.in.length); }
    DEVICE uint32_t rank() const { return static_cast<uint32_t>(side ? ranks.last : ranks.first); }
    DEVICE bool is_first_nan() const { return nans.count && ranks.first == row_length() - nans.count; }
    static DEVICE bool leads() { return threadIdx.x == 0 && block_in_cluster() == 0; }

    // Moves from the row to the last list. Returns false, with nothing changed, if some list lacks the ranks.
    DEVICE bool follow_lists() {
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
        source.list = list_of<Entry>(params.levels[params.level - 1], bracket);
        source.stretch = {0, listed};
        ranks.first -= skipped;
        ranks.last -= skipped;
        return true;
    }

    // Begins to narrow `count` entries of the source. Before the first sieve, only they tell the share of
    // NaNs; if they have some, the ranks then count within them.
    template <class Entries>
    DEVICE Narrowing<Bits, Entries> begin(const Entries &entries, uint32_t count, bool &has_nans) {
        Narrowing<Bits, Entries> narrowing(params.shared, entries, row_length(), all_entries<Entry>());
        const Entry *const ends =
            source.list ? static_cast<const Entry *>(params.levels[params.level - 1].ends) + 2 * bracket
                        : nullptr;
        if (ends && ends[0] != 0 && ends[1] != NO_ENTRY<Entry>) {
            narrowing.range = {ends[0], ends[1] - 1};
        } else {
            narrowing.tighten();
        }
        const auto nan = static_cast<Bits>(source.order.ordered_nan);
        has_nans =
            !params.level && counts_nans(&params.rows.job) && key_of<Bits>(narrowing.range.high) == nan;
        if (has_nans)
            ranks = place.ranks(count, narrowing.count({make_entry<Bits>(nan, 0), narrowing.range.high}));
        return narrowing;
    }

    // The rank among `count` samples that lies on this side of the true place, all but surely. It may be
    // beyond them. The square covers the skew of the count near the ends.
    DEVICE uint32_t safe_rank(float centre, uint32_t count) const {
        const float deviation =
            sqrtf(greater(centre * (1 - __fdividef(centre, static_cast<float>(count))), 0.f));
        const float margin = params.sigmas * (deviation + params.sigmas / 2) + 1;
        return static_cast<uint32_t>(static_cast<int32_t>(side ? centre + margin : centre - margin));
    }

    DEVICE void write_end(Entry end) const {
        const bracket_level &level = params.levels[params.level];
        static_cast<Entry *>(level.ends)[2 * bracket + side] = end;
        if (side == 0) level.counts[bracket].both = 0;
        if (side == 0 && params.level == 0 && place.number == 0) params.nans[place.row] = {0, ~0u};
    }

    DEVICE void find_end() {
        if (ranks.first == NO_RANK || is_first_nan() || (params.level && !follow_lists())) {
            if (leads()) write_end(0);
            return;
        }
        const Sample<Bits> sample(source);
        bool has_nans = false;
        auto narrowing = begin(sample, sample.count, has_nans);
        const float scale =
            has_nans ? 1
                     : __fdividef(static_cast<float>(sample.count), static_cast<float>(source.stretch.end));
        const uint32_t safe = safe_rank(static_cast<float>(rank()) * scale, sample.count);
        if (safe >= sample.count) {
            if (leads()) write_end(side ? NO_ENTRY<Entry> : 0);
            return;
        }
        const Entry found = narrowing.find(Counts{}, [&](uint32_t) { return safe; }).found;
        if (found != NO_ENTRY<Entry>) write_end(found + side);
    }

    DEVICE void write_output(uint32_t position) const {
        place.write(side, load_element(source.row, source.order.width, position), position, ranks.weight);
    }

    DEVICE void find_output() {
        if (ranks.first == NO_RANK || is_first_nan()) {
            if (!leads()) return;
            return ranks.first == NO_RANK ? place.write(side, 0, NO_RANK, ranks.weight)
                                          : write_output(nans.first_position);
        }
        if (params.level) follow_lists();
        source.stretch = Stretch::in_cluster(source.stretch.end);
        bool has_nans = false;
        auto narrowing = begin(source, row_length(), has_nans);
        const Entry found = narrowing.find(Counts{}, [&](uint32_t) { return rank(); }).found;
        if (found != NO_ENTRY<Entry>) write_output(static_cast<uint32_t>(found));
    }
};

template <class Bits, bool Samples>
DEVICE void search(const brackets_params &params) {
    wait_for_previous_kernel();
    const uint32_t side_bits = Samples ? 1 : outputs_per_place(&params.rows.job) - 1;
    KEEP_ROLLED for (uint32_t task = cluster_index(); task < params.tasks; task += cluster_count()) {
        Search<Bits> one(params, task >> side_bits, task & side_bits);
        Samples ? one.find_end() : one.find_output();
        sync_cluster_or_block();
    }
}

KERNEL(kth_sample_32, brackets_params, 512, 1) { search<uint32_t, true>(params); }
KERNEL(kth_sample_64, brackets_params, 512, 1) { search<uint64_t, true>(params); }
KERNEL(kth_narrow_32, brackets_params, 1024, 1) { search<uint32_t, false>(params); }
KERNEL(kth_narrow_64, brackets_params, 1024, 1) { search<uint64_t, false>(params); }
