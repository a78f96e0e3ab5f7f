// Counts keys into the table. A sample estimates their range. If a few blocks' counters cover that, each of
// those blocks reads the same keys and counts its own window of the range. Otherwise each block has its own
// keys, and caches the cells that it meets.
#include "gpu/device/block.cuh"
#include "gpu/device/random.cuh"
#include "gpu/device/vector_row.cuh"
#include "gpu/unique/tally/counters.cuh"

DEVICE tally_keys_shared &scans() { return *shared_at<tally_keys_shared>(0); }

DEVICE bool fits_table(const tally_params &params, Bounds<uint32_t> cells) {
    return cells.low > cells.high ||
           (cells.high < cell_limit(params) && cells.high - cells.low < params.entries);
}

// Numbered keys that do not fit belong to no group, and are passed over.
DEVICE bool gives_up(const tally_params &params, Bounds<uint32_t> cells) {
    return !fits_table(params, cells) && !is_numbered(params);
}

// Every block draws the same sample, one key a thread.
template <class Bits>
DEVICE Bounds<uint32_t> sample_cells(const tally_params &params, Bits base) {
    const key_rows &rows = params.job.rows;
    Bounds<uint32_t> bounds;
    if (!rows.count) return bounds;
    const uint64_t position = __umul64hi(uint64_t{draw_below(threadIdx.x + 1, ~0u)} << 32, rows.count);
    const Bits key[1] = {static_cast<Bits>(load_element(rows.first.keys, rows.first.order.width, position))};
    uint32_t cell[1];
    find_cells(cell, key, params.job, base);
    if (cell[0] < params.entries || !is_numbered(params)) bounds.add(cell[0]);
    return over_block(bounds, scans().sample_scan);
}

// A block's share of the keys.
template <class Bits>
struct Share {
    static_assert(sizeof(tally_keys_shared) % sizeof(uint2) == 0, "a pair of tags is one load");

    const tally_params &params;
    Bits base;
    uint64_t origin;
    uint32_t length;
    Bounds<uint32_t> bounds;  // of the warp's cells so far

    DEVICE Share(const tally_params &given, Bits its_base, uint32_t number, uint32_t shares)
        : params(given), base(its_base) {
        const uint64_t keys = params.job.rows.count;
        const uint64_t each = divide_up<uint64_t>(keys, uint64_t{shares} * WARP_KEYS) * WARP_KEYS;
        origin = lesser(number * each, keys);
        length = static_cast<uint32_t>(lesser(each, keys - origin));
    }

    // A small cache for the cells that find no room in the main counters.
    DEVICE CountCache late_cache() const {
        return {{params, shared_at<uint32_t>(sizeof(tally_keys_shared)), LATE_SLOTS, origin}};
    }
    DEVICE Slots slots(uint32_t size) const { return {params, late_cache().end(), size, origin}; }

    // Calls count(cells, position, their bounds) for the warp's stripes from `first` up to `end`. Slots
    // without a key have NO_CELL. The warp stops at its first keys that do not fit.
    template <bool Once, class Count>
    DEVICE void for_cells(uint32_t first, uint32_t end, Count count) {
        KEEP_ROLLED for (uint32_t start = first + warp_first_slot<N>(); start < end;
                         start += blockDim.x * N) {
            uint32_t cells[N];
            load_cells<Once>(cells, params.job, base, origin + start, length - start);
            Bounds<uint32_t> own;
            UNROLL for (const uint32_t cell : cells) own.add(cell);
            own = own.over_warp();
            bounds = {lesser(bounds.low, own.low), greater(bounds.high, own.high)};
            if (gives_up(params, bounds)) return;
            if (length - start < WARP_KEYS) {
                UNROLL for (int i = 0; i < N; i++) {
                    if (lane_id() + i * WARP_THREADS >= length - start) cells[i] = NO_CELL;
                }
            }
            if (params.counts) count(cells, start + lane_id(), own);
        }
    }

    // Returns whether the counts are still of use. It has a barrier.
    DEVICE bool report_bounds() {
        bounds = over_block(bounds, scans().bounds_scan);
        if (threadIdx.x == 0 && !fits_table(params, bounds)) atomicOr(&params.state->out_of_range, 1u);
        if (gives_up(params, bounds)) return false;
        if (threadIdx.x == 0) {
            atomicMax(&params.state->inverted_low, ~bounds.low);
            atomicMax(&params.state->high, bounds.high);
        }
        return true;
    }

    // All windows together have `covered` cells from `lowest` on. The first also takes the few beyond them.
    DEVICE void count_window(uint32_t window, uint32_t lowest, uint32_t covered) {
        const CountCache late = late_cache();
        const Slots own = slots(params.slots);
        const uint32_t first = lowest + window * own.size;
        late.clear();
        for (uint32_t slot = threadIdx.x; slot < own.size; slot += blockDim.x) own.clear(slot);
        __syncthreads();
        for_cells<false>(0, length, [&](const uint32_t(&cells)[N], uint32_t position, Bounds<uint32_t> seen) {
            UNROLL for (int i = 0; i < N; i++) {
                if (cells[i] - first < own.size) own.add(cells[i] - first, position + i * WARP_THREADS);
            }
            if (window || (seen.low >= lowest && seen.high - lowest < covered)) return;
            UNROLL for (int i = 0; i < N; i++) {
                if (cells[i] - lowest >= covered && cells[i] < cell_limit(params) &&
                    !late.add<true>(cells[i], position + i * WARP_THREADS))
                    own.add_to_table(cells[i], 1, position + i * WARP_THREADS);
            }
        });
        if (!report_bounds()) return;
        late.flush();
        const uint32_t last = lesser(lesser(bounds.high, cell_limit(params) - 1), first + own.size - 1);
        for (uint64_t cell = uint64_t{greater(bounds.low, first)} + threadIdx.x; cell <= last;
             cell += blockDim.x)
            own.flush(static_cast<uint32_t>(cell - first), static_cast<uint32_t>(cell));
    }

    // The large cache takes the cells that come first, and the late one those that turn frequent afterwards,
    // as padding does. Both are emptied when they mostly miss, since the keys may have moved on.
    DEVICE void count_cached() {
        constexpr uint32_t STEPS = 8;  // between two such checks
        constexpr uint32_t SCOUTING_TURNS = 3;
        const CountCache late = late_cache(), early{slots(1u << params.cache_bits)};
        bool is_stale = true;
        uint32_t until_scouting = 1 + blockIdx.x % SCOUTING_TURNS;
        KEEP_ROLLED for (uint32_t first = 0, end;; first = end) {
            if (is_stale) {
                late.clear();
                early.clear();
                __syncthreads();
            }
            end = first + lesser(length - first, STEPS * blockDim.x * N);
            uint32_t misses = 0;
            for_cells<true>(first, end, [&](const uint32_t(&cells)[N], uint32_t position, Bounds<uint32_t>) {
                // A cell that comes three times among one thread's is frequent. Twice happens by chance.
                uint32_t copies = 0;
                UNROLL for (const uint32_t cell : cells) copies += cell == cells[0];
                if (copies >= 3 && cells[0] < cell_limit(params) &&
                    early.slot_of<true>(cells[0]) == early.NO_SLOT)
                    late.slot_of<true>(cells[0]);
                UNROLL for (int i = 0; i < N; i++) {
                    const uint32_t cell = cells[i], at = position + i * WARP_THREADS;
                    if (cell >= cell_limit(params) || early.add<true>(cell, at) || late.add<false>(cell, at))
                        continue;
                    early.slots.add_to_table(cell, 1, at);
                    misses++;
                }
            });
            if (end == length) break;
            is_stale = __syncthreads_or(warp_sum(misses) > STEPS * WARP_KEYS / 2);
            // Misses take far longer than reading, and are wasted if a later key does not fit the table. So
            // the block first reads ahead for such a key. Blocks take turns at this, while the others keep
            // the table busy. 64-bit keys skip it: they cost more to read, and beside their sort a lost tally
            // matters less.
            if (sizeof(Bits) == 4 && is_stale && !is_numbered(params) && --until_scouting == 0)
                for_cells<true>(end, length, [](const uint32_t(&)[N], uint32_t, Bounds<uint32_t>) {});
            const bool others_gave_up =
                threadIdx.x == 0 && !is_numbered(params) && load_relaxed(&params.state->out_of_range);
            if (__syncthreads_or(others_gave_up || gives_up(params, bounds))) break;
            if (!is_stale) continue;
            late.flush();
            early.flush();
        }
        if (!report_bounds()) return;
        late.flush();
        early.flush();
    }
};

template <class Bits>
DEVICE void tally_keys(const tally_params &params) {
    wait_for_previous_kernel();
    const Bits base = choose_base<Bits>(params);
    if (grid_thread() == 0) params.state->base = base;
    const Bounds<uint32_t> sample = sample_cells(params, base);
    if (gives_up(params, sample)) {
        if (grid_thread() == 0) params.state->out_of_range = 1;
        return;
    }
    // An empty sample, which only numbered keys can give, counts as the cell 0.
    const uint32_t low = lesser(sample.low, sample.high), cells = sample.high - low + 1;
    const uint32_t windows = divide_up(cells, params.slots), covered = windows * params.slots;
    if (windows > params.most_windows) return Share<Bits>(params, base, blockIdx.x, gridDim.x).count_cached();
    // The windows reach equally far beyond both ends of the sample. Those of a share run side by side, so all
    // but one find the keys in L2.
    Share<Bits>(params, base, blockIdx.x / windows, gridDim.x / windows)
        .count_window(blockIdx.x % windows, low - lesser(low, (covered - cells) / 2), covered);
}

KERNEL(tally_keys_32, tally_params, 1024, 1) { tally_keys<uint32_t>(params); }
KERNEL(tally_keys_64, tally_params, 1024, 1) { tally_keys<uint64_t>(params); }

DEVICE uint32_t count_true(uint4 bools) {
    const auto top_bits = [](uint32_t word) {
        return (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
    };
    return __popc(top_bits(bools.x) | top_bits(bools.y) >> 1 | top_bits(bools.z) >> 2 |
                  top_bits(bools.w) >> 3);
}

// Bools have the cells 0 and 1, and are counted sixteen at a time.
KERNEL(tally_bools, tally_params, 1024, 1) {
    constexpr uint32_t IN_FLIGHT = 4;
    using Row = VectorRow<const uint8_t, uint64_t>;
    wait_for_previous_kernel();
    const Row row(reinterpret_cast<const uint8_t *>(params.job.rows.first.keys), params.job.rows.count);
    const auto note_first = [&](uint64_t position) {
        if (params.inverted_firsts)
            atomicMax(&params.inverted_firsts[row.keys[position] != 0], ~counter64{position});
    };
    const uint64_t start = row.share_start(blockIdx.x, gridDim.x);
    const auto vectors = static_cast<uint32_t>(row.share_start(blockIdx.x + 1, gridDim.x) - start);
    const bool needs_counts = params.job.out.counts || params.job.out.offsets;
    uint64_t trues = 0;
    uint32_t first_false = ~0u, first_true = ~0u;  // vectors that hold one
    KEEP_ROLLED for (uint32_t first = threadIdx.x; first < vectors; first += IN_FLIGHT * blockDim.x) {
        uint4 loaded[IN_FLIGHT];
        UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
            loaded[i] = *row.vector(start + lesser(first + i * blockDim.x, vectors - 1));
        }
        UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
            const uint32_t number = first + i * blockDim.x, count = count_true(loaded[i]);
            if (number >= vectors) break;
            trues += count;
            if (count < Row::PER_VECTOR) first_false = lesser(first_false, number);
            if (count) first_true = lesser(first_true, number);
        }
        // Unless the counts matter, a thread that has met both values has nothing more to learn.
        if (!needs_counts && first_false != ~0u && first_true != ~0u) break;
    }
    trues = wide_block_sum(trues, scans().sample_scan).total;
    const Bounds<uint32_t> firsts =
        over_block(Bounds<uint32_t>{first_false, ~first_true}, scans().bounds_scan);
    if (threadIdx.x < 2) {
        const uint32_t cell = threadIdx.x, number = cell ? ~firsts.high : firsts.low;
        atomicAdd(&params.counts[cell],
                  counter64{cell ? trues : uint64_t{vectors} * Row::PER_VECTOR - trues});
        if (number != ~0u) {
            uint64_t position = row.head + (start + number) * Row::PER_VECTOR;
            while ((row.keys[position] != 0) != cell) position++;
            note_first(position);
        }
    }
    if (blockIdx.x) return;
    if (threadIdx.x == 0) *params.state = {0, ~0u, 1, 0};
    row.for_loose_keys([&](uint64_t position) {
        atomicAdd(&params.counts[row.keys[position] != 0], counter64{1});
        note_first(position);
    });
}
