// A cluster's search for one entry: an end of a bracket among samples, or an output among all that are left.
#include "gpu/device/random.cuh"
#include "gpu/kth/brackets/goal.cuh"
#include "gpu/kth/entries/narrow.cuh"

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
        const uint32_t salt = shared_entropy(),
                       first = block_in_cluster() * blockDim.x * N + striped_slot<N>(0);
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

    DEVICE Goal<Bits> &goal() const { return *shared_at<Goal<Bits>>(params.shared.caller); }
    DEVICE uint32_t row_length() const { return static_cast<uint32_t>(params.rows.job.in.length); }
    DEVICE Share<Bits> source(Stretch stretch) const {
        return {{params.rows.job.order, goal().keys, stretch}, goal().list};
    }

    DEVICE void describe(uint32_t task) const {
        if (threadIdx.x == 0) goal() = Goal<Bits>::of(params, task);
        __syncthreads();
    }

    // Begins to narrow `count` entries of the source. Before the first sieve, only they tell the share of
    // NaNs; if they have some, the ranks are worked out again for those entries.
    template <class Entries>
    DEVICE void begin(Narrowing<Bits, Entries> &narrowing, uint32_t count) const {
        if (__all_sync(~0u, goal().is_bracketed)) {
            narrowing.range = goal().range;
            return;
        }
        narrowing.tighten();
        const auto nan = static_cast<Bits>(params.rows.job.order.ordered_nan);
        if (!params.level && counts_nans(&params.rows.job) && key_of<Bits>(narrowing.range.high) == nan) {
            const uint32_t nans = narrowing.count({make_entry<Bits>(nan, 0), narrowing.range.high});
            if (threadIdx.x == 0) goal().aim(params, count, nans);
            __syncthreads();
        }
    }

    // The rank among `count` samples that lies on one side of the true place, all but surely. It may be
    // beyond them. The square covers the skew of the count near the ends.
    DEVICE uint32_t safe_rank(uint32_t side, uint32_t count) const {
        const float share =
            __fdividef(static_cast<float>(goal().ranks[side]), static_cast<float>(goal().length));
        const float centre = share * static_cast<float>(count),
                    deviation = sqrtf(greater(centre * (1 - share), 0.f));
        const float margin = params.sigmas * (deviation + params.sigmas / 2) + 1;
        return static_cast<uint32_t>(static_cast<int32_t>(side ? centre + margin : centre - margin));
    }

    DEVICE void write_end(uint32_t side, Entry end) const {
        const bracket_level &level = params.levels[params.level];
        static_cast<Entry *>(level.ends)[2 * goal().bracket + side] = end;
        if (side) return;
        level.counts[goal().bracket].both = 0;
        if (params.level == 0 && goal().number == 0) params.nans[goal().row] = {0, ~0u};
    }

    DEVICE void find_end(uint32_t side) const {
        const bool leads = threadIdx.x == 0 && block_in_cluster() == 0;
        if (goal().is_known || (params.level && !goal().list)) {
            if (leads) write_end(side, 0);
            return;
        }
        const Sample<Bits> sample(source({0, goal().length}));
        Narrowing<Bits, Sample<Bits>> narrowing(params.shared, sample, row_length(), all_entries<Entry>());
        begin(narrowing, sample.count);
        const uint32_t rank = safe_rank(side, sample.count);
        if (rank >= sample.count) {
            if (leads) write_end(side, side ? NO_ENTRY<Entry> : 0);
            return;
        }
        const Entry found = narrowing.find(Counts{}, [&](uint32_t) { return rank; }).found;
        if (found != NO_ENTRY<Entry>)
            write_end(side, side ? (found | params.slack) + 1 : found & ~Entry{params.slack});
    }

    DEVICE void write_output(uint32_t side, uint32_t position) const {
        const kth_job &job = params.rows.job;
        if (side == outputs_per_place(&job)) return;
        const bool exists = position != NO_POSITION;
        goal().place(params).template write<sizeof(Bits) == 8 ? 8 : 1>(
            side, exists ? load_element(goal().keys, job.order.width, position) : 0,
            exists ? position : NO_RANK, goal().weight);
    }

    // Finds the outputs from the goal's side on. The second is the same as the first or the next entry, so
    // one search mostly finds both. Returns false if the second needs a search of its own.
    DEVICE bool find_outputs() const {
        uint32_t own = goal().position, next = own;  // the positions that this thread writes
        bool writes = threadIdx.x == 0 && block_in_cluster() == 0, writes_next = writes, is_done = true;
        if (__all_sync(~0u, !goal().is_known)) {
            Share<Bits> share = source(Stretch::in_cluster(uniform(goal().length)));
            if (share.is_row()) share.fill_stash(params.shared, params.stashed);
            Narrowing<Bits, Share<Bits>> narrowing(params.shared, share, row_length(), all_entries<Entry>());
            begin(narrowing, row_length());
            const Outcome<Entry> outcome =
                narrowing.find(Counts{}, [&](uint32_t) { return goal().ranks[goal().side]; });
            const bool are_same = goal().ranks[goal().side] == goal().ranks[1];
            own = static_cast<uint32_t>(outcome.found);
            next = are_same ? own : outcome.next;
            writes = own != NO_POSITION;
            writes_next = next != NO_POSITION;
            is_done = are_same || narrowing.has_next();
        }
        if (writes) write_output(goal().side, own);
        if (writes_next && goal().side == 0) write_output(1, next);
        return is_done;
    }
};

template <class Bits>
DEVICE void find_ends(const brackets_params &params) {
    const Search<Bits> search{params};
    wait_for_previous_kernel();
    KEEP_ROLLED for (uint32_t task = cluster_index(); task < params.tasks; task += cluster_count()) {
        search.describe(task);
        search.find_end(task % 2);
        sync_cluster_or_block();
    }
}

template <class Bits>
DEVICE void find_outputs(const brackets_params &params) {
    const Search<Bits> search{params};
    wait_for_previous_kernel();
    KEEP_ROLLED for (uint32_t task = 2 * cluster_index(); task < 2 * params.tasks;) {
        search.describe(task);
        const bool is_done = search.find_outputs();
        task = uniform(2 * search.goal().bracket + (is_done ? 2 * cluster_count() : 1));
        sync_cluster_or_block();
    }
}

KERNEL(kth_sample_32, brackets_params, 512, 1) { find_ends<uint32_t>(params); }
KERNEL(kth_sample_64, brackets_params, 512, 1) { find_ends<uint64_t>(params); }
KERNEL(kth_narrow_32, brackets_params, 1024, 1) { find_outputs<uint32_t>(params); }
KERNEL(kth_narrow_64, brackets_params, 1024, 1) { find_outputs<uint64_t>(params); }
