// Finds the last entry of each row that the top p keeps. One block narrows a range of entries by their mass.
//
// Many blocks share the first rounds of a long row. A survey finds the least and greatest entry in the range,
// and a weighing sums the mass in even bins between them. The next survey keeps the bin in which the limit is
// passed, and lists its entries. Once a list has had room for them all, the remaining rounds return at once.
#include "gpu/filter/part.cuh"

// 64-bit atomics on shared memory are loops, so a bin's halves are summed apart.
DEVICE void add_mass(uint64_t &bin, uint64_t mass) {
    auto *const halves = reinterpret_cast<uint32_t *>(&bin);
    const auto low = static_cast<uint32_t>(mass);
    const uint32_t high = static_cast<uint32_t>(mass >> 32) + (low && atomicAdd(&halves[0], low) > ~low);
    if (high) atomicAdd(&halves[1], high);
}

struct Masses {
    using Weight = uint64_t;

    mass_scale scale;

    DEVICE void add(Weight &bin, Entry entry) const { add_mass(bin, mass_of(&scale, ordered_of(entry))); }
};

struct Rounds {
    const filter_params &params;
    uint64_t row;

    DEVICE filter_row &state() const { return params.rows[row]; }
    DEVICE Entry *list() const { return params.lists + row * params.capacity; }
    DEVICE uint32_t bin_count() const { return FILTER_BINS_PER_THREAD * blockDim.x; }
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
        range = over_block(range, Narrowing{params.shared}.scan_storage());
        __syncthreads();
        return range;
    }

    DEVICE bool has_list(uint32_t round) const { return round && state().listed[round] <= params.capacity; }
};

// Calls visit(tile, held) for each tile of the part; `held` has a bit for each item that exists.
template <class Visit>
DEVICE void for_each_tile(const LogitPart &part, Visit visit) {
    const Source<uint32_t> source = part.source();
    KEEP_ROLLED for (uint32_t start = part.start(); start < part.end(); start += source.tile_length()) {
        KeyTile<uint32_t> tile;
        const uint32_t held = source.load(tile, start);
        visit(tile, held);
    }
}

// The range of the bin that the weighing before this survey has chosen.
DEVICE EntryRange<Entry> chosen_range(const LogitPart &part, const Rounds &rounds, uint32_t round) {
    const Narrowing block{part.params.shared};
    const EvenBins<Entry> bins(rounds.surveyed(round - 1), rounds.bin_count());
    block.choose_bin<FILTER_BINS_PER_THREAD>(
        reinterpret_cast<const uint64_t *>(rounds.bins(round - 1)), [&](uint64_t total) {
            return round == 1 ? mass_limit(total, part.top_p()) : rounds.state().limits[round - 1];
        });
    if (threadIdx.x == 0 && part.number == 0) rounds.state().limits[round] = block.notes().limit;
    return bins.range_of(block.notes().bin);
}

DEVICE void survey(const LogitPart &part) {
    const filter_params &params = part.params;
    const Rounds rounds{params, part.row};
    const Narrowing block{params.shared};
    const uint32_t round = params.round;
    if (part.top_p() == 1 || (round && rounds.has_list(round - 1))) return;
    if (round == 0 && part.number == 0 && threadIdx.x == 0) rounds.state() = {};
    for (uint32_t bin = part.number * blockDim.x + threadIdx.x;
         round < FILTER_ROUNDS && bin < rounds.bin_count(); bin += params.parts * blockDim.x) {
        rounds.bins(round)[bin] = 0;
    }
    const EntryRange<Entry> range =
        round ? chosen_range(part, rounds, round) : EntryRange<Entry>{0, part.end_of_top_k()};
    // The bins need not be tight in the positions, so each end is taken with those of the row or the range.
    uint32_t least = ~0u, greatest = 0;
    for_each_tile(part, [&](const KeyTile<uint32_t> &tile, uint32_t held) {
        uint32_t chosen = 0;
        UNROLL for (int i = 0; i < tile.N; i++) {
            if (!(held >> i & 1) || !range.holds(tile.entry(i))) continue;
            least = lesser(least, tile.ordered[i]);
            greatest = greater(greatest, tile.ordered[i]);
            chosen |= 1u << i;
        }
        if (round == 0) return;
        const BlockSum sum = block_sum(__popc(chosen), block.scan_storage());
        append_chosen(tile, chosen, sum.before, rounds.list(), params.capacity, block.notes().appended,
                      [&] { return sum.total ? atomicAdd(&rounds.state().listed[round], sum.total) : 0; });
    });
    EntryRange<Entry> found = {NO_ENTRY<Entry>, 0};
    if (least <= greatest) {
        found = {greater(make_entry(least, part.start()), range.low),
                 lesser(make_entry(greatest, part.end() - 1), range.high)};
    }
    found = over_block(found, block.scan_storage());
    if (threadIdx.x == 0) rounds.ranges(round)[part.number] = found;
}

DEVICE void weigh(const LogitPart &part) {
    const filter_params &params = part.params;
    const Rounds rounds{params, part.row};
    if (part.top_p() == 1 || rounds.has_list(params.round)) return;
    uint64_t *const masses = shared_at<uint64_t>(params.shared.bins);
    UNROLL for (int i = 0; i < FILTER_BINS_PER_THREAD; i++) masses[i * blockDim.x + threadIdx.x] = 0;
    const EvenBins<Entry> bins(rounds.surveyed(params.round), rounds.bin_count());
    const uint32_t top = params.round ? rounds.state().top : ordered_of(bins.range.low);
    if (params.round == 0 && part.number == 0 && threadIdx.x == 0) rounds.state().top = top;
    const mass_scale scale = mass_scale_for(&params.job, part.row, top);

    // Atomics on one bin take turns, so a thread first sums the items that follow each other into the same.
    uint32_t open_bin = 0;
    uint64_t open_mass = 0;
    for_each_tile(part, [&](const KeyTile<uint32_t> &tile, uint32_t held) {
        UNROLL for (int i = 0; i < tile.N; i++) {
            if (!(held >> i & 1) || !bins.range.holds(tile.entry(i))) continue;
            const uint32_t bin = bins.bin_of(tile.entry(i));
            if (bin != open_bin) {
                add_mass(masses[open_bin], open_mass);
                open_bin = bin;
                open_mass = 0;
            }
            open_mass += mass_of(&scale, tile.ordered[i]);
        }
    });
    add_mass(masses[open_bin], open_mass);
    __syncthreads();
    UNROLL for (int i = 0; i < FILTER_BINS_PER_THREAD; i++) {
        const uint32_t bin = i * blockDim.x + threadIdx.x;
        if (masses[bin]) atomicAdd(&rounds.bins(params.round)[bin], counter64{masses[bin]});
    }
}

DEVICE Entry find_cut(const LogitRow &row) {
    const filter_params &params = row.params;
    const Narrowing block{params.shared};
    const Rounds rounds{params, row.row};
    EntryRange<Entry> range = {0, row.end_of_top_k()};
    if (row.top_p() == 1) return range.high;
    Source<uint32_t> source = row.source();
    uint32_t round = 1;
    if (params.lists) {
        while (round < FILTER_ROUNDS && !rounds.has_list(round)) round++;
        if (rounds.has_list(round)) {
            source.become_list(rounds.list(), rounds.state().listed[round]);
        } else {
            range = rounds.surveyed(round);
        }
    }
    range = block.tighten(source, range);
    const uint32_t top = params.lists ? rounds.state().top : ordered_of(range.low);
    return block.find(source, range, Masses{mass_scale_for(&params.job, row.row, top)}, [&](uint64_t total) {
        return params.lists ? rounds.state().limits[round] : mass_limit(total, row.top_p());
    });
}

KERNEL(filter_survey, filter_params, 256, 4) {
    for_each_part(params, [](const LogitPart &part) { survey(part); });
}
KERNEL(filter_weigh, filter_params, 256, 4) {
    for_each_part(params, [](const LogitPart &part) { weigh(part); });
}

KERNEL(filter_cut, filter_params, 1024, 1) {
    wait_for_previous_kernel();
    for (uint64_t row = blockIdx.x; row < params.job.in.rows; row += gridDim.x) {
        const Entry cut = find_cut({params, row});
        if (threadIdx.x == 0) params.cuts[row] = cut;
        __syncthreads();
    }
}
