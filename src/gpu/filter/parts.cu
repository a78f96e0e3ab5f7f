// Finds the cuts of long rows that no cluster can take, by launches in which many blocks share each row.
//
// A survey finds the least and greatest entry in the range, and a weighing sums the mass in even bins between
// them. The next survey keeps the bin in which the limit is passed, and lists its entries. Once a list has
// had room for them all, the remaining rounds return at once. So they do if the entries all tie: the parts'
// counts then tell which part holds the cut. One block narrows what is left.
#include "gpu/filter/masses.cuh"
#include "gpu/kth/entries/narrow.cuh"

DEVICE uint32_t bin_count() { return PART_BINS_PER_THREAD * blockDim.x; }

struct Rounds {
    const filter_params &params;
    uint64_t row;

    DEVICE filter_row &state() const { return params.rows[row]; }
    DEVICE uint32_t top() const { return key_of<uint32_t>(state().weighed[0][0]); }
    DEVICE Entry *list() const { return params.lists + row * params.capacity; }
    DEVICE uint32_t *counts() const { return params.counts + row * params.parts; }
    DEVICE counter64 *bins(uint32_t round) const {
        return params.bins + (row * FILTER_ROUNDS + round) * bin_count();
    }

    DEVICE EntryRange<Entry> *ranges(uint32_t round) const {
        return reinterpret_cast<EntryRange<Entry> *>(params.ranges) +
               (row * (FILTER_ROUNDS + 1) + round) * params.parts;
    }

    // What a survey has found in all parts. Its scan storage is free when it returns.
    DEVICE EntryRange<Entry> surveyed(uint32_t round) const {
        EntryRange<Entry> range = {NO_ENTRY<Entry>, 0};
        KEEP_ROLLED for (uint32_t part = threadIdx.x; part < params.parts; part += blockDim.x) {
            range = {lesser(range.low, ranges(round)[part].low),
                     greater(range.high, ranges(round)[part].high)};
        }
        range = over_block(range, scan_storage(params));
        __syncthreads();
        return range;
    }

    DEVICE bool has_list(uint32_t round) const { return round && state().listed[round] <= params.capacity; }
};

// Calls visit(tile, chosen) for each tile of the part, with the mask of the items in `range`, or of all if
// that is known to hold the whole row.
template <Direction Way, class Visit>
DEVICE void for_each_tile(const LogitPart &part, EntryRange<Entry> range, Visit visit) {
    const bool takes_all = part.params.round == 0 && !part.params.top_logits;
    part.keys_in(part.stretch()).for_each_tile<Way>([&](const KeyTile<uint32_t> &tile) {
        visit(tile, takes_all ? tile.held : tile.within(range));
    });
}

// The range of the bin that the weighing before this survey has chosen.
DEVICE EntryRange<Entry> chosen_range(const LogitPart &part, const Rounds &rounds, uint32_t round) {
    struct alignas(uint4) OwnBins {
        uint64_t masses[PART_BINS_PER_THREAD];
    };
    filter_row &state = rounds.state();
    const OwnBins own = reinterpret_cast<const OwnBins *>(rounds.bins(round - 1))[threadIdx.x];
    const ChosenBin chosen = choose_in_block(part.params.shared, own.masses, [&](uint64_t total) {
        return round == 1 ? mass_limit(total, part.top_p()) : state.limits[round - 1];
    });
    if (threadIdx.x == 0 && part.number == 0) state.limits[round] = chosen.limit;
    const EvenBins<Entry> bins({state.weighed[round - 1][0], state.weighed[round - 1][1]}, bin_count());
    return bins.range_of(chosen.bin);
}

DEVICE void survey(const LogitPart &part) {
    const filter_params &params = part.params;
    const Rounds rounds{params, part.row};
    const uint32_t round = params.round;
    if (part.top_p() == 1 || (round && rounds.has_list(round - 1)) || (round > 1 && rounds.state().is_tied))
        return;
    if (round == 0 && part.number == 0 && threadIdx.x == 0) rounds.state() = {};
    KEEP_ROLLED for (uint32_t bin = part.number * blockDim.x + threadIdx.x;
                     round < FILTER_ROUNDS && bin < bin_count(); bin += params.parts * blockDim.x) {
        rounds.bins(round)[bin] = 0;
    }
    const EntryRange<Entry> range =
        round ? chosen_range(part, rounds, round) : EntryRange<Entry>{0, part.end_of_top_k()};
    Bounds<uint32_t> keys;
    uint32_t found = 0;
    bool has_room = round;
    for_each_tile<FORWARD>(part, range, [&](const KeyTile<uint32_t> &tile, uint32_t chosen) {
        add_keys(keys, tile, chosen);
        found += __popc(chosen);
        if (!has_room) return;
        // Warps append alone, since a barrier would leave too few loads in flight.
        const uint32_t count = __popc(chosen), through = warp_inclusive_sum(count);
        uint32_t start = 0;
        if (lane_id() == WARP_THREADS - 1 && through)
            start = atomicAdd(&rounds.state().listed[round], through);
        start = __shfl_sync(~0u, start, WARP_THREADS - 1);
        list_chosen(tile, chosen, opaque(rounds.list()), start + through - count, params.capacity);
        has_room = start <= params.capacity;
    });
    if (round == 1) {
        found = block_sum(found, scan_storage(params)).total;
        if (threadIdx.x == 0) rounds.counts()[part.number] = found;
        __syncthreads();
    }
    keys = over_block(keys, scan_storage(params));
    if (threadIdx.x == 0)
        rounds.ranges(round)[part.number] =
            within_keys(range, keys, part.stretch().start, part.stretch().end - 1);
}

DEVICE void weigh(const LogitPart &part) {
    const filter_params &params = part.params;
    const Rounds rounds{params, part.row};
    if (part.top_p() == 1 || rounds.has_list(params.round)) return;
    uint64_t *const sums = shared_at<uint64_t>(params.shared.bins);
    UNROLL for (int i = 0; i < PART_BINS_PER_THREAD; i++) sums[i * blockDim.x + threadIdx.x] = 0;
    const EvenBins<Entry> bins(rounds.surveyed(params.round), bin_count());
    if (params.round && key_of<uint32_t>(bins.range.low) == key_of<uint32_t>(bins.range.high)) {
        if (part.number == 0 && threadIdx.x == 0) rounds.state().is_tied = true;
        return;
    }
    if (part.number == 0 && threadIdx.x == 0) {
        rounds.state().weighed[params.round][0] = bins.range.low;
        rounds.state().weighed[params.round][1] = bins.range.high;
    }
    const Masses masses{mass_scale_for(&params.job, part.row,
                                       params.round ? rounds.top() : key_of<uint32_t>(bins.range.low))};
    for_each_tile<BACKWARD>(part, bins.range, [&](const KeyTile<uint32_t> &tile, uint32_t chosen) {
        masses.weigh(tile, chosen, bins, sums);
    });
    __syncthreads();
    UNROLL for (int i = 0; i < PART_BINS_PER_THREAD; i++) {
        const uint32_t bin = i * blockDim.x + threadIdx.x;
        if (sums[bin]) atomicAdd(&rounds.bins(params.round)[bin], counter64{sums[bin]});
    }
}

// Where all entries have the same mass: the part that holds the cut. `limit` loses the mass of those before
// it.
DEVICE uint32_t part_of_cut(const Rounds &rounds, uint64_t mass, uint64_t &limit) {
    uint32_t part = 0;
    KEEP_ROLLED for (uint32_t first = 0; first == part && first < rounds.params.parts;
                     first += WARP_THREADS) {
        const uint32_t own = first + lane_id(), count = own < rounds.params.parts ? rounds.counts()[own] : 0;
        const bool is_before = warp_inclusive_sum(count) * mass <= limit;
        part += __popc(__ballot_sync(~0u, is_before));
        limit -= warp_sum(is_before ? count : 0) * mass;
    }
    return part;
}

DEVICE void find_cut(const LogitRow &row) {
    const filter_params &params = row.params;
    const Rounds rounds{params, row.row};
    if (row.top_p() == 1) {
        if (threadIdx.x == 0) params.cuts[row.row] = row.end_of_top_k();
        return;
    }
    const Masses masses{mass_scale_for(&params.job, row.row, rounds.top())};
    Share<uint32_t> share = {row.keys_in({0, row.length()}), nullptr};
    uint32_t round = 1;
    while (!rounds.state().is_tied && round < FILTER_ROUNDS && !rounds.has_list(round)) round++;
    uint64_t limit = rounds.state().limits[round];
    EntryRange<Entry> range = rounds.surveyed(round);
    if (rounds.state().is_tied) {
        const LogitPart part{row, part_of_cut(rounds, masses.weight_of(range.low), limit)};
        share.stretch = part.stretch();
        range = rounds.ranges(1)[part.number];
    } else if (rounds.has_list(round)) {
        share.list = rounds.list();
        share.stretch = {0, rounds.state().listed[round]};
    }
    Narrowing<uint32_t, Share<uint32_t>> narrowing(params.shared, share, row.length(), range);
    const Entry cut = narrowing.find(masses, [&](uint64_t) { return limit; }).found;
    if (cut != NO_ENTRY<Entry>) params.cuts[row.row] = cut;
}

KERNEL(filter_survey, filter_params, 256, 4) {
    wait_for_previous_kernel();
    for_each_part<uint32_t>(params, [](const LogitPart &part) { survey(part); });
}
KERNEL(filter_weigh, filter_params, 256, 4) {
    wait_for_previous_kernel();
    for_each_part<uint32_t>(params, [](const LogitPart &part) { weigh(part); });
}

KERNEL(filter_cut, filter_params, 512, 1) {
    wait_for_previous_kernel();
    for (uint64_t row = blockIdx.x; row < params.job.in.rows; row += gridDim.x) {
        find_cut({params, row});
        __syncthreads();
    }
}
