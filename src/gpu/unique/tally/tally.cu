// Groups keys of a small range without a sort: counts them into a table, turns the table into the groups'
// outputs, and looks each key's group up in input order.
#include "gpu/device/block.cuh"
#include "gpu/unique/outputs/writer.cuh"
#include "gpu/unique/tally/params.h"

constexpr int N = STREAMED_PER_THREAD;
constexpr uint32_t WARP_KEYS = N * WARP_THREADS, NO_CELL = ~0u, NO_SLOT = ~0u;

DEVICE bool is_numbered(const tally_params &params) {
    return params.job.grouping == LANESORT_GROUPING_NUMBERED;
}

// Whether the keys turned out too widely spread for the table, so that a sort must group them.
DEVICE bool has_given_up(const tally_params &params) {
    return params.state->out_of_range && !is_numbered(params);
}

// Cells are counted from a table's length below the first key, since the other keys may lie on either side of
// it.
DEVICE uint32_t cell_limit(const tally_params &params) {
    return is_numbered(params) ? params.entries : 2 * params.entries;
}

// The ordered bits of cell 0, clamped so that no cell below the limit wraps around the ends of the order.
template <class Bits>
DEVICE Bits choose_base(const tally_params &params) {
    const key_column &keys = params.job.rows.first;
    if (is_numbered(params)) return static_cast<Bits>(keys.order.flip);
    const Bits first =
        OrderedBits<Bits>{keys.order}(static_cast<Bits>(load_key(keys.keys, keys.order.width)));
    return lesser<Bits>(first - lesser<Bits>(first, params.entries), Bits{0} - cell_limit(params));
}

// The cells of a warp's striped keys from `start`. Slots beyond `length` repeat the last key.
template <class Bits>
DEVICE void load_cells(uint32_t (&cells)[N], const unique_job &job, Bits base, uint64_t start,
                       uint32_t length) {
    const key_column &source = job.rows.first;
    Bits keys[N];
    with_key_bits<Bits>(source.order.width, [&](auto word) {
        const auto *const first = reinterpret_cast<const decltype(word) *>(source.keys) + start;
        const uint32_t lane = lane_id();
        UNROLL for (int i = 0; i < N; i++) {
            keys[i] = __ldcs(first + lesser(lane + i * WARP_THREADS, length - 1));
        }
    });
    const OrderedBits<Bits> ordering(source.order);
    const auto cell_of = [&](Bits ordered) {
        return static_cast<uint32_t>(lesser<Bits>(ordered - base, NO_CELL));
    };
    if (ordering.integer) {
        UNROLL for (int i = 0; i < N; i++) cells[i] = cell_of(keys[i] ^ ordering.flip);
    } else {
        UNROLL for (int i = 0; i < N; i++) {
            cells[i] = job.nans_apart && ordering.is_nan(keys[i]) ? NO_CELL : cell_of(ordering(keys[i]));
        }
    }
}

// Two hash tables in shared memory count frequent cells, whose atomics would otherwise queue at one address
// in L2. The large one takes the cells that a block meets first. The small one behind it is kept for those
// that turn frequent later, as padding does. A cell may take either slot of the pair that it hashes to, and
// that slot's tag then names it.
struct CountCache {
    static_assert(sizeof(count_cache_shared) % sizeof(uint2) == 0, "a pair of tags is one load");

    const tally_params &params;
    uint64_t origin;  // of the block's positions

    DEVICE uint32_t slots() const { return count_cache_slots(params.cache_bits); }
    DEVICE uint32_t *tags() const { return shared_at<uint32_t>(sizeof(count_cache_shared)); }
    DEVICE uint32_t *counts() const { return tags() + slots(); }
    DEVICE uint32_t *firsts() const { return counts() + slots(); }

    DEVICE void clear() const {
        for (uint32_t slot = threadIdx.x; slot < slots(); slot += blockDim.x) {
            tags()[slot] = NO_CELL;
            counts()[slot] = 0;
            if (params.inverted_firsts) firsts()[slot] = ~0u;
        }
    }

    DEVICE void add_to_table(uint32_t cell, uint32_t count, uint32_t first) const {
        atomicAdd(&params.counts[cell & params.mask], counter64{count});
        if (params.inverted_firsts)
            atomicMax(&params.inverted_firsts[cell & params.mask], ~counter64{origin + first});
    }

    // Returns the slot's owner. A tag changes only once, so a stale reading costs just this atomic.
    DEVICE uint32_t claim(uint32_t slot, uint32_t cell) const {
        const uint32_t owner = atomicCAS(&tags()[slot], NO_CELL, cell);
        return owner == NO_CELL ? cell : owner;
    }

    // The golden ratio spreads neighbouring cells evenly, so a dense range of half the slots fits whole.
    static DEVICE uint32_t pair_of(uint32_t cell, uint32_t bits) {
        return cell * 0x9e3779b1u >> (32 - bits) & ~1u;
    }
    DEVICE uint32_t early_pair(uint32_t cell) const { return pair_of(cell, params.cache_bits); }
    DEVICE uint32_t late_pair(uint32_t cell) const {
        return (1u << params.cache_bits) + pair_of(cell, LATE_CACHE_BITS);
    }

    template <bool Claims>
    DEVICE uint32_t slot_in(uint32_t pair, uint32_t cell) const {
        uint2 owners = *reinterpret_cast<const uint2 *>(tags() + pair);
        if (owners.x != cell && owners.y != cell) {
            if (Claims && owners.x == NO_CELL) owners.x = claim(pair, cell);
            if (Claims && owners.x != cell && owners.y == NO_CELL) owners.y = claim(pair + 1, cell);
            if (owners.x != cell && owners.y != cell) return NO_SLOT;
        }
        return pair + (owners.x != cell);
    }

    // A cell that comes three times among one thread's is frequent. Twice happens too often by chance.
    DEVICE void admit_if_frequent(const uint32_t (&cells)[N]) const {
        uint32_t copies = 0;
        UNROLL for (const uint32_t cell : cells) copies += cell == cells[0];
        if (copies >= 3 && cells[0] < cell_limit(params) &&
            slot_in<true>(early_pair(cells[0]), cells[0]) == NO_SLOT)
            slot_in<true>(late_pair(cells[0]), cells[0]);
    }

    DEVICE void add(uint32_t cell, uint32_t position) const {
        uint32_t slot = slot_in<true>(early_pair(cell), cell);
        if (slot == NO_SLOT) slot = slot_in<false>(late_pair(cell), cell);
        if (slot == NO_SLOT) return add_to_table(cell, 1, position);
        atomicAdd(&counts()[slot], 1u);
        if (params.inverted_firsts && position < firsts()[slot]) atomicMin(&firsts()[slot], position);
    }

    DEVICE void flush() const {
        for (uint32_t slot = threadIdx.x; slot < slots(); slot += blockDim.x) {
            if (counts()[slot])
                add_to_table(tags()[slot], counts()[slot], params.inverted_firsts ? firsts()[slot] : 0);
        }
    }
};

DEVICE bool fits_table(const tally_params &params, Bounds<uint32_t> cells) {
    return cells.low > cells.high ||
           (cells.high < cell_limit(params) && cells.high - cells.low < params.entries);
}

// A warp stops at its first keys that do not fit, which for most wide inputs are the first it reads. Numbered
// keys that do not fit belong to no group, and are passed over.
template <class Bits>
DEVICE void tally_keys(const tally_params &params) {
    wait_for_previous_kernel();
    const uint64_t keys = params.job.rows.count;
    const uint64_t share = divide_up<uint64_t>(keys, uint64_t{gridDim.x} * WARP_KEYS) * WARP_KEYS;
    const CountCache cache{params, lesser(blockIdx.x * share, keys)};
    const auto length = static_cast<uint32_t>(lesser(share, keys - cache.origin));
    const Bits base = choose_base<Bits>(params);
    if (grid_thread() == 0) params.state->base = base;
    cache.clear();
    __syncthreads();

    Bounds<uint32_t> bounds;
    KEEP_ROLLED for (uint32_t start = warp_first_slot<N>(); start < length; start += blockDim.x * N) {
        uint32_t cells[N];
        load_cells(cells, params.job, base, cache.origin + start, length - start);
        UNROLL for (const uint32_t cell : cells) bounds.add(cell);
        bounds = bounds.over_warp();
        if (!fits_table(params, bounds) && !is_numbered(params)) break;
        if (!params.counts) continue;
        cache.admit_if_frequent(cells);
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t position = start + lane_id() + i * WARP_THREADS;
            if (position < length && cells[i] < cell_limit(params)) cache.add(cells[i], position);
        }
    }

    bounds = over_block(bounds, shared_at<count_cache_shared>(0)->bounds_scan);
    if (!fits_table(params, bounds)) {
        if (threadIdx.x == 0) atomicOr(&params.state->out_of_range, 1u);
        if (!is_numbered(params)) return;
    }
    if (threadIdx.x == 0) {
        atomicMax(&params.state->inverted_low, ~bounds.low);
        atomicMax(&params.state->high, bounds.high);
    }
    cache.flush();
}

KERNEL(tally_keys_32, tally_params, 1024, 1) { tally_keys<uint32_t>(params); }
KERNEL(tally_keys_64, tally_params, 1024, 1) { tally_keys<uint64_t>(params); }

DEVICE tally_sums_shared &sum_scans() { return *shared_at<tally_sums_shared>(0); }

// The cells that can be groups, cut into the stretches that blocks take.
struct CellStretches {
    const tally_params &params;
    uint32_t low, cells;

    DEVICE explicit CellStretches(const tally_params &given)
        : params(given),
          low(is_numbered(given) ? 0 : ~given.state->inverted_low),
          cells(is_numbered(given) ? given.entries : given.state->high - low + 1) {}

    DEVICE uint32_t start(uint32_t stretch) const {
        const uint32_t length = divide_up(cells, params.stretches * blockDim.x) * blockDim.x;
        return low + lesser(stretch * length, cells);
    }
    DEVICE uint64_t count(uint32_t cell) const {
        return params.counts ? params.counts[cell & params.mask] : 0;
    }
    DEVICE bool is_group(uint64_t count) const { return count || is_numbered(params); }
};

KERNEL(sum_tally, tally_params, 256, 6) {
    wait_for_previous_kernel();
    const CellStretches cut(params);
    // Each block of tally_keys checked only its own keys, so the whole range is checked here. A thread that
    // reads the flag before it is set below reaches the same answer.
    if (has_given_up(params) || cut.cells > params.entries) {
        if (grid_thread() == 0) params.state->out_of_range = 1;
        return;
    }
    for (uint32_t stretch = blockIdx.x; stretch < params.stretches; stretch += gridDim.x) {
        uint64_t keys = 0;
        uint32_t groups = 0;
        const uint32_t end = cut.start(stretch + 1);
        for (uint32_t cell = cut.start(stretch) + threadIdx.x; cell < end; cell += blockDim.x) {
            const uint64_t count = cut.count(cell);
            keys += count;
            groups += cut.is_group(count);
        }
        const tally_sum sum{block_sum(groups, sum_scans().groups_scan).total,
                            wide_block_sum(keys, sum_scans().keys_scan).total};
        if (threadIdx.x == 0) params.sums[stretch] = sum;
    }
}

DEVICE tally_sum sum_before(const tally_params &params, uint32_t stretch) {
    tally_sum own{0, 0};
    for (uint32_t i = threadIdx.x; i < stretch; i += blockDim.x) {
        own.groups += params.sums[i].groups;
        own.keys += params.sums[i].keys;
    }
    return {block_sum(static_cast<uint32_t>(own.groups), sum_scans().groups_scan).total,
            wide_block_sum(own.keys, sum_scans().keys_scan).total};
}

DEVICE void emit_cell(const tally_params &params, uint32_t cell, uint64_t count, tally_sum before) {
    const key_column &keys = params.job.rows.first;
    const uint32_t entry = cell & params.mask, width = keys.order.width;
    const GroupWriter writer{params.job.out, width};
    const uint64_t group = before.groups, first = params.inverted_firsts ? ~params.inverted_firsts[entry] : 0;
    if (params.groups) params.groups[entry] = static_cast<uint32_t>(group);
    writer.count(group, count);
    writer.offset(group, before.keys);
    writer.first(group, first);
    if (!params.job.out.keys) return;
    // An integer follows from its ordered bits. A zero, a NaN or a bool does not, so other keys are read
    // again.
    writer.key(group, keys.order.kind == KEY_INTEGER ? (params.state->base + cell) ^ keys.order.flip
                                                     : load_key(keys.keys + first * width, width));
}

// The two sums of each step alternate between the two scan arrays, so a barrier lies between uses of each.
KERNEL(emit_tally, tally_params, 256, 4) {
    wait_for_previous_kernel();
    if (has_given_up(params)) return;
    const GroupWriter writer{params.job.out, params.job.rows.first.order.width};
    if (is_numbered(params) && grid_thread() == 0) writer.report_numbers(params.state->out_of_range);

    const CellStretches cut(params);
    const tally_sum all = sum_before(params, params.stretches);
    writer.close(all.groups, all.keys);
    for (uint32_t stretch = blockIdx.x;
         stretch < params.stretches && cut.start(stretch) < cut.low + cut.cells; stretch += gridDim.x) {
        tally_sum before = sum_before(params, stretch);
        const uint32_t end = cut.start(stretch + 1);
        for (uint32_t first = cut.start(stretch); first < end; first += blockDim.x) {
            const uint32_t cell = first + threadIdx.x;
            const uint64_t count = cell < end ? cut.count(cell) : 0;
            const bool is_group = cell < end && cut.is_group(count);
            const BlockSum groups = block_sum(is_group, sum_scans().groups_scan);
            const WideSum keys = wide_block_sum(count, sum_scans().keys_scan);
            if (is_group)
                emit_cell(params, cell, count, {before.groups + groups.before, before.keys + keys.before});
            before = {before.groups + groups.total, before.keys + keys.total};
        }
    }
}

template <class Bits>
DEVICE void look_up_groups(const tally_params &params) {
    wait_for_previous_kernel();
    if (has_given_up(params)) return;
    const auto base = static_cast<Bits>(params.state->base);
    const uint64_t keys = params.job.rows.count;
    KEEP_ROLLED for (uint64_t start = grid_thread() / WARP_THREADS * WARP_KEYS; start < keys;
                     start += grid_threads() * N) {
        const auto length = static_cast<uint32_t>(lesser<uint64_t>(WARP_KEYS, keys - start));
        uint32_t groups[N];
        load_cells(groups, params.job, base, start, length);
        if (params.groups) {
            UNROLL for (uint32_t &group : groups) group = params.groups[group & params.mask];
        }
        with_word<4, 8>(params.job.out.index_width, [&](auto word) {
            using Index = decltype(word);
            const uint32_t lane = lane_id();
            Index *const own = static_cast<Index *>(params.job.out.inverse) + start + lane;
            UNROLL for (int i = 0; i < N; i++) {
                if (lane + i * WARP_THREADS < length)
                    __stcs(own + i * WARP_THREADS, groups[i] < params.entries ? Index{groups[i]} : ~Index{0});
            }
        });
    }
}

KERNEL(look_up_groups_32, tally_params, 256, 5) { look_up_groups<uint32_t>(params); }
KERNEL(look_up_groups_64, tally_params, 256, 5) { look_up_groups<uint64_t>(params); }
