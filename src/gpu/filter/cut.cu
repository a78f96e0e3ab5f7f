// Finds the last entry of each row that the top p keeps. One block narrows a range of entries by their mass.
//
// Many blocks share the first rounds of a long row. A survey finds the least and greatest entry in the range,
// and a weighing sums the mass in even bins between them. The next survey keeps the bin in which the limit is
// passed, and lists its entries. Once a list has had room for them all, the remaining rounds return at once.
// So they do if the entries all tie: the parts' counts then tell which part holds the cut.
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
    DEVICE uint32_t *counts() const { return params.counts + row * params.parts; }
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
    if (part.top_p() == 1 || (round && rounds.has_list(round - 1)) || (round > 1 && rounds.state().is_tied))
        return;
    if (round == 0 && part.number == 0 && threadIdx.x == 0) rounds.state() = {};
    KEEP_ROLLED for (uint32_t bin = part.number * blockDim.x + threadIdx.x;
                     round < FILTER_ROUNDS && bin < block.bin_count(); bin += params.parts * blockDim.x) {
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
        found = block_sum(found, block.scan_storage()).total;
        if (threadIdx.x == 0) rounds.counts()[part.number] = found;
        __syncthreads();
    }
    keys = over_block(keys, block.scan_storage());
    if (threadIdx.x == 0)
        rounds.ranges(round)[part.number] = within_keys(range, keys, part.start(), part.end() - 1);
}

// Atomics on one bin take turns. So while the warp's first item has many ties in its bin, the warp counts
// those and adds their mass at once. Returns the items that are left.
DEVICE uint32_t weigh_ties(const KeyTile<uint32_t> &tile, uint32_t chosen, const EvenBins<Entry> &bins,
                           const Masses &masses, uint64_t *sums) {
    constexpr uint32_t MANY = 24;  // of a warp's 512 items; fewer cost less as atomics
    KEEP_ROLLED for (uint32_t ties = MANY; ties >= MANY;) {
        const uint32_t lanes = __ballot_sync(~0u, chosen);
        if (!lanes) break;
        const uint32_t item = trailing_zeros(chosen), lane = trailing_zeros(lanes);
        uint32_t key = 0;
        UNROLL for (uint32_t i = 0; i < KeyTile<uint32_t>::N; i++) key = i == item ? tile.key(i) : key;
        key = __shfl_sync(~0u, key, lane);
        const Entry first = make_entry(key, __shfl_sync(~0u, tile.first + item * WARP_THREADS, lane));
        const uint32_t bin = bins.bin_of(first);
        const EntryRange<Entry> range = bins.range_of(bin);
        // The positions that this key can have in the bin.
        const uint32_t low = key_of<uint32_t>(range.low) == key ? static_cast<uint32_t>(range.low) : 0,
                       high = key_of<uint32_t>(range.high) == key ? static_cast<uint32_t>(range.high) : ~0u;
        const uint32_t tying =
            chosen & mask_where<KeyTile<uint32_t>::N>([&](int i) {
                return tile.key(i) == key && tile.first - low + i * WARP_THREADS <= high - low;
            });
        chosen ^= tying;
        ties = warp_sum(__popc(tying));
        if (lane_id() == 0) masses.add(sums[bin], ties * masses.weight_of(first));
    }
    return chosen;
}

DEVICE void weigh(const LogitPart &part) {
    const filter_params &params = part.params;
    const Rounds rounds{params, part.row};
    const NarrowBlock block{params.shared};
    if (part.top_p() == 1 || rounds.has_list(params.round)) return;
    uint64_t *const sums = block.cleared_bins<uint64_t>();
    const EvenBins<Entry> bins(rounds.surveyed(params.round), block.bin_count());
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

    const bool is_plain = bins.shift >= 32 && !masses.scale.is_half && !masses.scale.is_greedy;
    for_each_tile<BACKWARD>(part, bins.range, [&](const KeyTile<uint32_t> &tile, uint32_t chosen) {
        // A first look at an eighth of the items spares smooth logits the search for ties.
        const uint32_t first = __shfl_sync(~0u, tile.key(0), 0);
        if (bins.shift < 32 || warp_sum((tile.key(0) == first) + (tile.key(1) == first)) > 4)
            chosen = weigh_ties(tile, chosen, bins, masses, sums);
        if (is_plain && chosen == ALL_ITEMS<ITEMS_PER_THREAD>) {
            Masses plain = masses;
            plain.scale.is_half = plain.scale.is_greedy = false;  // which the compiler now knows
            UNROLL for (int i = 0; i < tile.N; i++)
                plain.add(sums[bins.bin_of(tile.entry(i))], plain.weight_of(tile.entry(i)));
        } else if (chosen) {
            UNROLL for (int i = 0; i < tile.N; i++) {
                if (chosen >> i & 1)
                    masses.add(sums[bins.bin_of(tile.entry(i))], masses.weight_of(tile.entry(i)));
            }
        }
    });
    __syncthreads();
    UNROLL for (int i = 0; i < NARROW_BINS_PER_THREAD; i++) {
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

DEVICE Entry find_cut(const LogitRow &row) {
    const filter_params &params = row.params;
    const Rounds rounds{params, row.row};
    EntryRange<Entry> range = {0, row.end_of_top_k()};
    if (row.top_p() == 1) return range.high;
    Narrowing<uint32_t> block(params.shared, row.source());
    uint64_t limit = 0;
    uint32_t top = 0, start = 0;  // the block's positions count from `start`
    if (params.lists && rounds.state().is_tied) {
        top = rounds.top();
        limit = rounds.state().limits[1];
        const Masses masses{mass_scale_for(&params.job, row.row, top)};
        const LogitPart part{row, part_of_cut(rounds, masses.weight_of(rounds.surveyed(1).low), limit)};
        start = part.start();
        range = rounds.ranges(1)[part.number];
        range = {range.low - start, range.high - start};
        block.source.first =
            static_cast<const char *>(block.source.first) + size_t{start} * block.source.width;
        block.source.length = part.end() - start;
    } else if (params.lists) {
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
    return start + block.find(range, masses, [&](uint64_t total) {
        return params.lists ? limit : mass_limit(total, row.top_p());
    });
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
