// Finds the last entry of each row that the top p keeps. One block narrows a range of entries by their mass.
//
// Many blocks share the first rounds of a long row. A survey finds the least and greatest entry in the range,
// and a weighing sums the mass in even bins between them. The next survey keeps the bin in which the limit is
// passed, and lists its entries. Once a list has had room for them all, the remaining rounds return at once.
#include "gpu/filter/part.cuh"

struct Masses {
    using Weight = uint64_t;

    mass_scale scale;

    DEVICE Weight weight_of(Entry entry) const { return mass_of(&scale, key_of<uint32_t>(entry)); }

    // 64-bit atomics on shared memory are loops, so a bin's halves are summed apart.
    DEVICE void add(Weight &bin, Weight mass) const {
        auto *const halves = reinterpret_cast<uint32_t *>(&bin);
        const auto high =
            static_cast<uint32_t>((mass + atomicAdd(&halves[0], static_cast<uint32_t>(mass))) >> 32);
        if (high) atomicAdd(&halves[1], high);
    }
};

struct Rounds {
    const filter_params &params;
    uint64_t row;

    DEVICE filter_row &state() const { return params.rows[row]; }
    DEVICE uint32_t top() const { return key_of<uint32_t>(state().weighed[0][0]); }
    DEVICE Entry *list() const { return params.lists + row * params.capacity; }
    DEVICE counter64 *bins(uint32_t round) const {
        return params.bins + (row * FILTER_ROUNDS + round) * NarrowBlock::bin_count();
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
        range = over_block(range, NarrowBlock{params.shared}.scan_storage());
        __syncthreads();
        return range;
    }

    DEVICE bool has_list(uint32_t round) const { return round && state().listed[round] <= params.capacity; }
};

// Calls visit(tile, chosen) for each tile of the part, with the mask of the items in `range`, or of all if
// that is known to hold the whole row.
template <Direction Way, class Visit>
DEVICE void for_each_tile(const LogitPart &part, EntryRange<Entry> range, Visit visit) {
    const Source<uint32_t> source = part.source();
    const bool takes_all = part.params.round == 0 && !part.params.top_logits;
    part.for_each_start<Way>([&](uint32_t start) {
        KeyTile<uint32_t> tile;
        source.load(tile, start);
        visit(tile, takes_all ? tile.held : tile.below(range.high + 1) & ~tile.below(range.low));
    });
}

// The range of the bin that the weighing before this survey has chosen.
DEVICE EntryRange<Entry> chosen_range(const LogitPart &part, const Rounds &rounds, uint32_t round) {
    const NarrowBlock block{part.params.shared};
    filter_row &state = rounds.state();
    const EvenBins<Entry> bins({state.weighed[round - 1][0], state.weighed[round - 1][1]}, block.bin_count());
    const uint64_t limit = state.limits[round - 1];
    const float top_p = part.top_p();
    block.choose_bin(reinterpret_cast<const uint64_t *>(rounds.bins(round - 1)),
                     [&](uint64_t total) { return round == 1 ? mass_limit(total, top_p) : limit; });
    if (threadIdx.x == 0 && part.number == 0) state.limits[round] = block.notes().limit;
    return bins.range_of(block.notes().bin);
}

DEVICE void survey(const LogitPart &part) {
    const filter_params &params = part.params;
    const Rounds rounds{params, part.row};
    const NarrowBlock block{params.shared};
    const uint32_t round = params.round;
    if (part.top_p() == 1 || (round && rounds.has_list(round - 1))) return;
    if (round == 0 && part.number == 0 && threadIdx.x == 0) rounds.state() = {};
    KEEP_ROLLED for (uint32_t bin = part.number * blockDim.x + threadIdx.x;
                     round < FILTER_ROUNDS && bin < block.bin_count(); bin += params.parts * blockDim.x) {
        rounds.bins(round)[bin] = 0;
    }
    const EntryRange<Entry> range =
        round ? chosen_range(part, rounds, round) : EntryRange<Entry>{0, part.end_of_top_k()};
    Bounds<uint32_t> keys;
    for_each_tile<FORWARD>(part, range, [&](const KeyTile<uint32_t> &tile, uint32_t chosen) {
        add_keys(keys, tile, chosen);
        if (round == 0) return;
        // Warps append alone, since a barrier would leave too few loads in flight.
        const uint32_t count = __popc(chosen), through = warp_inclusive_sum(count);
        uint32_t start = 0;
        if (lane_id() == WARP_THREADS - 1 && through)
            start = atomicAdd(&rounds.state().listed[round], through);
        start = __shfl_sync(~0u, start, WARP_THREADS - 1);
        list_chosen(tile, chosen, opaque(rounds.list()), start + through - count, params.capacity);
    });
    keys = over_block(keys, block.scan_storage());
    if (threadIdx.x == 0)
        rounds.ranges(round)[part.number] = within_keys(range, keys, part.start(), part.end() - 1);
}

// Bins that part ties go by position, so a warp's atomics would meet in one bin and take turns. A thread
// therefore first sums the items that follow each other into the same bin.
DEVICE void weigh_in_runs(const KeyTile<uint32_t> &tile, uint32_t chosen, const EvenBins<Entry> &bins,
                          const Masses &masses, uint64_t *sums) {
    uint32_t open_bin = 0;
    uint64_t open_mass = 0;
    UNROLL for (int i = 0; i < tile.N; i++) {
        if (!(chosen >> i & 1)) continue;
        const uint32_t bin = bins.bin_of(tile.entry(i));
        if (bin != open_bin && open_mass) masses.add(sums[open_bin], open_mass);
        open_mass = (bin == open_bin ? open_mass : 0) + masses.weight_of(tile.entry(i));
        open_bin = bin;
    }
    masses.add(sums[open_bin], open_mass);
}

DEVICE void weigh(const LogitPart &part) {
    const filter_params &params = part.params;
    const Rounds rounds{params, part.row};
    const NarrowBlock block{params.shared};
    if (part.top_p() == 1 || rounds.has_list(params.round)) return;
    uint64_t *const sums = block.cleared_bins<uint64_t>();
    const EvenBins<Entry> bins(rounds.surveyed(params.round), block.bin_count());
    if (part.number == 0 && threadIdx.x == 0) {
        rounds.state().weighed[params.round][0] = bins.range.low;
        rounds.state().weighed[params.round][1] = bins.range.high;
    }
    const Masses masses{mass_scale_for(&params.job, part.row,
                                       params.round ? rounds.top() : key_of<uint32_t>(bins.range.low))};

    const bool is_plain = bins.shift >= 32 && !masses.scale.is_half && !masses.scale.is_greedy;
    for_each_tile<BACKWARD>(part, bins.range, [&](const KeyTile<uint32_t> &tile, uint32_t chosen) {
        if (is_plain && chosen == ALL_ITEMS<ITEMS_PER_THREAD>) {
            Masses plain = masses;
            plain.scale.is_half = plain.scale.is_greedy = false;  // which the compiler now knows
            UNROLL for (int i = 0; i < tile.N; i++)
                plain.add(sums[bins.bin_of(tile.entry(i))], plain.weight_of(tile.entry(i)));
        } else if (chosen) {
            weigh_in_runs(tile, chosen, bins, masses, sums);
        }
    });
    __syncthreads();
    UNROLL for (int i = 0; i < NARROW_BINS_PER_THREAD; i++) {
        const uint32_t bin = i * blockDim.x + threadIdx.x;
        if (sums[bin]) atomicAdd(&rounds.bins(params.round)[bin], counter64{sums[bin]});
    }
}

DEVICE Entry find_cut(const LogitRow &row) {
    const filter_params &params = row.params;
    const Rounds rounds{params, row.row};
    EntryRange<Entry> range = {0, row.end_of_top_k()};
    if (row.top_p() == 1) return range.high;
    Narrowing<uint32_t> block(params.shared, row.source());
    uint64_t limit = 0;
    uint32_t top = 0;
    if (params.lists) {
        top = rounds.top();
        uint32_t round = 1;
        while (round < FILTER_ROUNDS && !rounds.has_list(round)) round++;
        limit = rounds.state().limits[round];
        if (rounds.has_list(round)) block.source.become_list(rounds.list(), rounds.state().listed[round]);
        range = rounds.surveyed(round);
    } else {
        range = block.tighten(range);
        top = key_of<uint32_t>(range.low);
    }
    const Masses masses{mass_scale_for(&params.job, row.row, top)};
    return block.find(range, masses,
                      [&](uint64_t total) { return params.lists ? limit : mass_limit(total, row.top_p()); });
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
        const Entry cut = find_cut({params, row});
        if (threadIdx.x == 0) params.cuts[row] = cut;
        __syncthreads();
    }
}
