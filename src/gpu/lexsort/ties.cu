// Orders the rows whose codes tie, by what the codes leave out. Within a run of ties, equal rows lie in input
// order, and both kernels keep it so.
#include "gpu/device/phases.cuh"
#include "gpu/lexsort/compare_rows.cuh"
#include "gpu/lexsort/long_runs.cuh"

// ---- Runs that fit a warp ----

struct ShortTies {
    const ties_params &params;
    uint32_t sorted_bits;
    RowComparer compare;  // from the first column that the next 64 bits leave open

    // The warp lists the rows of its short runs in shared memory, so that its lanes are busy even if ties are
    // rare. An entry is a row's distance from the warp's first place, plus HEAD if it starts a run. One more
    // HEAD ends the list.
    static constexpr uint32_t HEAD = 1 << 15;
    static DEVICE uint16_t *entries() { return shared_at<uint16_t>(0) + warp_id() * TIE_ENTRIES; }

    // Sorts the runs among 32 listed rows, one row a lane. `marks` has a bit for each lane that starts a run,
    // and its highest bit is where the last whole run ends.
    DEVICE void sort_window(uint64_t place, uint64_t marks) const {
        const uint32_t lane = lane_id();
        const uint32_t first = top_bit(static_cast<uint32_t>(marks) & (2 * lanes_below() + 1));
        const uint64_t later = marks >> lane >> 1;
        const uint32_t end = lane + 1 + trailing_zeros(later);
        const bool tied = later;

        uint64_t row = 0, bits[1] = {0};
        if (tied) {
            row = position_at(params.indices, place);
            append_bits(bits, *params.state, sorted_bits, sorted_bits + 64, [&](int) { return row; });
        }
        // Step 0 compares each row with the one before, which is enough for a run that is already in order.
        // In the other runs, each row then counts the rows that precede it.
        uint32_t steps = 1, rank = 0;
        bool moves = false;
        KEEP_ROLLED for (uint32_t step = 0; step < steps; step++) {
            const uint32_t other = step ? first + step - 1 : lane - 1;
            const bool active = step ? moves && other < end && other != lane : tied && lane > first;
            const uint64_t its_bits = __shfl_sync(~0u, bits[0], other % WARP_THREADS);
            int order = 0;
            if (compare.first_column < params.rows.columns)
                order =
                    compare(active && its_bits == bits[0], __shfl_sync(~0u, row, other % WARP_THREADS), row);
            if (its_bits != bits[0]) order = its_bits < bits[0] ? -1 : 1;
            if (step) {
                rank += active && (order < 0 || (order == 0 && other < lane));
            } else {
                const uint64_t descents = __ballot_sync(~0u, active && order > 0);
                moves = tied && (descents & ((uint64_t{1} << end) - 1)) >> first;
                steps += warp_max(moves ? end - first : 0);
            }
        }
        if (moves) store_index(params.indices.base, params.indices.width, place - (lane - first) + rank, row);
    }

    // The codes ascend, so the run's end is found by doubling and then halving a step.
    DEVICE void list_long_run(uint64_t start) const {
        const uint64_t *const codes = params.codes + start;
        const uint64_t room = params.rows.count - start;
        uint64_t last = WARP_THREADS;
        while (2 * last < room && codes[2 * last] == codes[0]) last *= 2;
        for (uint64_t step = last / 2; step; step /= 2) {
            if (last + step < room && codes[last + step] == codes[0]) last += step;
        }
        append_span(long_runs(params, params.round), 0, start, last + 1);

        rows_state &state = *params.state;
        const tie_round &round = state.rounds[params.round];
        if (!params.round_rows || (round.deviation_bits && !round.deviates)) return;
        const uint64_t before = atomicAdd(&state.rounds[params.round].long_rows, counter64{last + 1});
        if (before < params.round_rows && before + last + 1 >= params.round_rows)
            state.rounds[params.round + 1].wanted = 1;
    }

    // A lane owns the runs that start in the low 32 bits of `marks`. It adds a long run to the list of spans,
    // and returns a bit for each row of its short runs, which may reach into the high 32 bits.
    DEVICE uint64_t short_ties_of(uint64_t marks, uint64_t start) const {
        const auto own = static_cast<uint32_t>(marks);
        if (!own) return 0;
        uint32_t end = top_bit(own);
        const auto later = static_cast<uint32_t>(marks >> end >> 1);
        if (later) {
            end += 1 + trailing_zeros(later);
        } else if (start + end < params.rows.count) {
            list_long_run(start + end);
        }
        return ~(marks & marks >> 1) & ((uint64_t{1} << end) - (uint64_t{1} << trailing_zeros(own)));
    }

    // Returns the number of rows listed. No marks lie beyond the one at the length.
    DEVICE uint32_t list_ties(uint64_t first_place, uint32_t words) const {
        const uint32_t offset = lane_id() * WARP_THREADS;
        const uint64_t start = first_place + offset;
        uint64_t marks = 0;
        if (lane_id() < words && start < params.rows.count) {
            const uint32_t *const bits = params.marks.bits + start / WARP_THREADS;
            marks =
                uint64_t{start + WARP_THREADS <= params.rows.count ? bits[1] : 0} << WARP_THREADS | bits[0];
        }
        uint64_t tied = short_ties_of(marks, start);
        const uint32_t end = warp_inclusive_sum(__popcll(tied));
        for (uint16_t *entry = entries() + end - __popcll(tied); tied; tied &= tied - 1) {
            const uint32_t bit = __ffsll(tied) - 1;
            *entry++ = static_cast<uint16_t>((offset + bit) | (marks >> bit & 1 ? HEAD : 0));
        }
        if (lane_id() == WARP_THREADS - 1) entries()[end] = HEAD;
        __syncwarp();
        return __shfl_sync(~0u, end, WARP_THREADS - 1);
    }

    DEVICE void sort_runs_in(uint64_t first_place, uint32_t words) const {
        const uint32_t listed = list_ties(first_place, words);
        KEEP_ROLLED for (uint32_t first = 0; first < listed;) {
            const auto entry_at = [&](uint32_t i) -> uint32_t { return i <= listed ? entries()[i] : 0; };
            const uint32_t entry = entry_at(first + lane_id());
            const uint64_t marks = uint64_t{entry_at(first + WARP_THREADS) / HEAD} << WARP_THREADS |
                                   __ballot_sync(~0u, entry & HEAD);
            first += bit_length(marks) - 1;
            sort_window(first_place + entry % HEAD, marks);
        }
        __syncwarp();
    }
};

KERNEL(sort_short_ties, ties_params, 256, 3) {
    wait_for_previous_kernel();
    const rows_state &state = *params.state;
    if (!state.rounds[params.round].wanted) return;
    const uint32_t sorted_bits = state.rounds[params.round].sorted_bits;
    if (first_open_column(state, sorted_bits) == params.rows.columns) return;

    const ShortTies ties{params, sorted_bits, {params.rows, first_open_column(state, sorted_bits + 64)}};
    const uint32_t words = params.warp_words;
    KEEP_ROLLED for (uint64_t place = (grid_thread() - lane_id()) * words; place < params.rows.count;
                     place += grid_threads() * words) {
        ties.sort_runs_in(place, words);
    }
}

// ---- Longer runs ----

// A merge sort in which each row finds its own place by binary search. It is slower than a round, but needs
// one launch for rows of any width. A span's `row` field is used as a flag: the run is out of order.
struct LongTies {
    struct State {
        Phases phases;
        uint64_t tiles;
        span *run;  // of the block's tile
        uint32_t passes;
    };
    static_assert(sizeof(State) <= LONG_TIES_SHARED_SIZE, "the host sizes this");

    const ties_params &params;
    span_list list;
    RowComparer compare;
    State &state;

    // The number is even, so that a run ends in the buffer where it began. A last pass without a sibling only
    // copies.
    static DEVICE uint32_t passes_for(uint64_t length) {
        return length ? (bit_length(length - 1) + 1) & ~1u : 0;
    }

    DEVICE uint64_t own_offset(uint64_t tile) const {
        return (tile - state.run->first_tile) * blockDim.x + threadIdx.x;
    }

    DEVICE void check_order(uint64_t tile) const {
        span &run = *state.run;
        const uint64_t offset = own_offset(tile), place = run.start + offset;
        const bool active = offset && offset < run.length;
        const int order = compare(active, active ? position_at(params.indices, place - 1) : 0,
                                  active ? position_at(params.indices, place) : 0);
        if (!__syncthreads_or(order > 0) || threadIdx.x != 0) return;
        store_relaxed(&run.row, uint64_t{1});
        atomicMax(&params.state->longest_unordered, counter64{run.length});
    }

    DEVICE void merge(uint64_t tile, uint32_t pass) const {
        const span &run = *state.run;
        if (!load_relaxed(&run.row) || pass >= passes_for(run.length)) return;
        const uint32_t width = params.indices.width;
        const char *const source = (pass % 2 ? params.spare : params.indices).base + run.start * width;
        char *const target = (pass % 2 ? params.indices : params.spare).base + run.start * width;

        const uint64_t offset = own_offset(tile), half = uint64_t{1} << pass;
        const bool holds = offset < run.length, on_right = offset & half;
        const uint64_t row = holds ? load_index(source, width, offset) : 0;
        const uint64_t sibling = (offset ^ half) & ~(half - 1);
        uint64_t low = sibling, high = holds ? lesser(sibling + half, run.length) : 0;
        while (__any_sync(~0u, low < high)) {
            const bool active = low < high;
            const uint64_t middle = (low + high) / 2;
            const int order = compare(active, active ? load_index(source, width, middle) : 0, row);
            if (!active) continue;
            if (order < 0 || (order == 0 && on_right)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        if (holds) store_index(target, width, (offset & ~half) + low - sibling, row);
    }

    DEVICE void run() const {
        const auto prepare = [&](uint64_t tile) { state.run = run_of_tile(list, tile); };
        if (threadIdx.x == 0) {
            state.phases.begin(&params.state->progress);
            state.tiles = *list.size & SPAN_TILES_MASK;
        }
        __syncthreads();
        state.phases.run(state.tiles, prepare, [&](uint64_t tile) { check_order(tile); });
        if (threadIdx.x == 0) {
            state.phases.wait_for_earlier_phases();
            state.passes = passes_for(load_relaxed(&params.state->longest_unordered));
        }
        __syncthreads();
        for (uint32_t pass = 0; pass < state.passes; pass++)
            state.phases.run(state.tiles, prepare, [&](uint64_t tile) { merge(tile, pass); });
    }
};

KERNEL(merge_long_ties, ties_params, 256, 3) {
    wait_for_previous_kernel();
    const rows_state &state = *params.state;
    const uint32_t round = last_round(state);
    const span_list list = long_runs(params, round);
    if (blockIdx.x >= (*list.size & SPAN_TILES_MASK)) return;
    const RowComparer compare{params.rows, first_open_column(state, state.rounds[round].sorted_bits)};
    LongTies{params, list, compare, *shared_at<LongTies::State>(0)}.run();
}

// ---- Marks for lanesort_unique ----

// Marks the rows that differ from their predecessor only in what the codes leave out. A warp takes 32 rows.
KERNEL(mark_rows, ties_params, 256, 3) {
    wait_for_previous_kernel();
    const rows_state *const state = params.state;
    uint32_t first_column =
        state ? first_open_column(*state, state->rounds[last_round(*state)].sorted_bits) : 0;
    if (params.nans_apart) first_column = 0;
    if (first_column == params.rows.columns) return;

    const RowComparer compare{params.rows, first_column, params.nans_apart};
    const mark_table &marks = params.marks;
    KEEP_ROLLED for (uint64_t start = grid_thread() - lane_id(); start < marks.cut.length;
                     start += grid_threads()) {
        const uint64_t place = start + lane_id();
        const uint32_t marked = marks.bits[start / WARP_THREADS];
        const bool tied = place < marks.cut.length && !(marked >> lane_id() & 1);
        const int order = compare(tied, tied ? position_at(params.indices, place - 1) : 0,
                                  tied ? position_at(params.indices, place) : 0);
        const uint32_t added = __ballot_sync(~0u, order != 0);
        if (!added || lane_id() != 0) continue;
        marks.bits[start / WARP_THREADS] = marked | added;
        mark_sum &sum = marks.sums[start / marks.cut.stretch_length];
        atomicAdd(&sum.count, static_cast<counter64>(__popc(added)));
        atomicMax(&sum.last, counter64{start + top_bit(added)});
    }
}
