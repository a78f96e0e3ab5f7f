// Orders the rows whose words tie, by what the words leave out. Within a run of ties, equal rows lie in input
// order, and both kernels keep it so.
#include "block/schedule.cuh"
#include "thread/spans.cuh"
#include "warp/row_compare.cuh"

DEVICE span_list long_runs(const ties_params &params, uint32_t round) {
    return {params.spans, &params.state->rounds[round].long_runs, params.tile_length};
}

// ---- Runs that fit a warp ----

struct ShortTies {
    const ties_params &params;
    uint32_t sorted_bits;
    RowComparer compare;  // from the first column that the next 64 bits leave open

    // The marks from word `index` on. None lie beyond the one at the length.
    DEVICE uint64_t marks_from(uint64_t index) const {
        const uint32_t *const bits = params.marks.bits + index;
        const bool has_more = (index + 1) * WARP_THREADS <= params.rows.count;
        return uint64_t{has_more ? bits[1] : 0} << WARP_THREADS | bits[0];
    }

    // The marks of one word that start a run of several rows.
    DEVICE uint32_t tie_starts(uint64_t marks, uint64_t index) const {
        const uint64_t rows = params.rows.count - index * WARP_THREADS;
        return static_cast<uint32_t>(marks & ~(marks >> 1)) & (rows < WARP_THREADS ? (1u << rows) - 1 : ~0u);
    }

    // Lane i takes place start + i. `marks` has a bit for each start of a run, and the last for their end.
    DEVICE void sort_window(uint64_t start, uint64_t marks) const {
        const uint32_t lane = lane_id();
        const uint32_t first = top_bit(static_cast<uint32_t>(marks) & (2 * lanes_below() + 1));
        const uint64_t later = marks >> lane >> 1;
        const uint32_t end = lane + 1 + trailing_zeros(later);
        const bool tied = later && end - first > 1;

        uint64_t row = 0, bits[1] = {0};
        if (tied) {
            row = position_at(params.indices, start + lane);
            append_bits(bits, *params.state, sorted_bits, sorted_bits + 64, [&](int) { return row; });
        }
        // Step 0 looks at the lane before: runs of equal rows are common, and need no more. The other steps
        // count the rows of the run that come first.
        uint32_t steps = 1, rank = 0;
        bool moves = false;
        KEEP_ROLLED for (uint32_t step = 0; step < steps; step++) {
            const uint32_t other = step ? first + step - 1 : lane - 1;
            const bool active = step ? moves && other < end && other != lane : tied && lane > first;
            const uint64_t its_bits = __shfl_sync(~0u, bits[0], other % WARP_THREADS);
            const uint64_t its_row = __shfl_sync(~0u, row, other % WARP_THREADS);
            int order = compare(active && its_bits == bits[0], its_row, row);
            if (its_bits != bits[0]) order = its_bits < bits[0] ? -1 : 1;
            if (step) {
                rank += active && (order < 0 || (order == 0 && other < lane));
            } else {
                const uint64_t descents = __ballot_sync(~0u, active && order > 0);
                moves = tied && (descents & ((uint64_t{1} << end) - 1)) >> first;
                steps += warp_max(moves ? end - first : 0);
            }
        }
        if (moves) store_index(params.indices.base, params.indices.width, start + first + rank, row);
    }

    // The words ascend, so the run's end is found by doubling and then halving a step.
    DEVICE void list_long_run(uint64_t start) const {
        const uint64_t *const words = params.words + start;
        const uint64_t room = params.rows.count - start;
        uint64_t last = WARP_THREADS;
        while (2 * last < room && words[2 * last] == words[0]) last *= 2;
        for (uint64_t step = last / 2; step; step /= 2) {
            if (last + step < room && words[last + step] == words[0]) last += step;
        }
        append_span(long_runs(params, params.round), 0, start, last + 1);

        rows_state &state = *params.state;
        const bool has_bits = state.fields && state.field[state.fields - 1].end > sorted_bits;
        if (!params.round_rows || !has_bits) return;
        const uint64_t before = atomicAdd(&state.rounds[params.round].long_rows, counter64{last + 1});
        if (before < params.round_rows && before + last + 1 >= params.round_rows)
            state.rounds[params.round + 1].wanted = 1;
    }

    // The runs that start in one word of marks belong to one warp.
    DEVICE void sort_word(uint64_t index) const {
        const uint64_t marks = marks_from(index);
        for (uint64_t open = tie_starts(marks, index); open;) {
            const uint32_t first = trailing_zeros(open);
            uint64_t window = marks >> first & ((uint64_t{2} << WARP_THREADS) - 1);
            if (window == 1) {
                if (lane_id() == 0) list_long_run(index * WARP_THREADS + first);
                return;
            }
            const uint64_t in_next_word = window >> (WARP_THREADS - first) << (WARP_THREADS - first);
            window ^= in_next_word & (in_next_word - 1);  // the first of those ends this word's last run
            sort_window(index * WARP_THREADS + first, window);
            open &= ~uint64_t{0} << (first + bit_length(window) - 1);
        }
    }
};

// Each lane looks at one word of marks, a grid's warps apart, so that few rows still keep many warps busy.
KERNEL(sort_short_ties, ties_params, 256, 3) {
    wait_for_previous_kernel();
    const rows_state &state = *params.state;
    if (!state.rounds[params.round].wanted) return;
    const uint32_t sorted_bits = state.rounds[params.round].sorted_bits;
    if (first_open_column(state, sorted_bits) == params.rows.columns) return;

    const ShortTies ties{params, sorted_bits, {params.rows, first_open_column(state, sorted_bits + 64)}};
    const uint64_t words = divide_up<uint64_t>(params.rows.count, WARP_THREADS);
    const uint32_t warps = gridDim.x * block_warps();
    KEEP_ROLLED for (uint64_t first = grid_thread() / WARP_THREADS; first < words; first += grid_threads()) {
        const uint64_t own = first + lane_id() * warps;
        const bool has_ties = own < words && ties.tie_starts(ties.marks_from(own), own);
        for (uint32_t open = __ballot_sync(~0u, has_ties); open; open &= open - 1)
            ties.sort_word(first + trailing_zeros(open) * warps);
    }
}

// ---- Longer runs ----

// A merge sort in which each row finds its own place by binary search. It is slower than a round, and takes
// what the rounds leave: few rows, or rows of any width. A span's `row` says whether it is out of order.
struct LongTies {
    struct State {
        Schedule schedule;
        uint64_t tiles;
        span *run;  // of the block's tile
        uint32_t passes;
    };
    static_assert(sizeof(State) <= STATE_SIZE, "the host sizes this");

    const ties_params &params;
    span_list list;
    RowComparer compare;
    State &state;

    // Even, so that a run ends where it began. A last pass without a sibling only copies.
    static DEVICE uint32_t passes_for(uint64_t length) {
        return length ? (bit_length(length - 1) + 1) & ~1u : 0;
    }

    DEVICE void find_run(uint64_t tile) const {
        const uint64_t runs = span_count(list);
        uint64_t index = 0;
        for (uint64_t step = uint64_t{1} << bit_length(runs) >> 1; step; step /= 2) {
            if (index + step < runs && list.spans[index + step].first_tile <= tile) index += step;
        }
        state.run = list.spans + index;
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
        const auto prepare = [&](uint64_t tile) { find_run(tile); };
        if (threadIdx.x == 0) {
            state.schedule.begin(&params.state->progress);
            state.tiles = *list.size & SPAN_TILES_MASK;
        }
        __syncthreads();
        state.schedule.run_phase(state.tiles, prepare, [&](uint64_t tile) { check_order(tile); });
        if (threadIdx.x == 0) {
            state.schedule.wait_for_earlier_phases();
            state.passes = passes_for(load_relaxed(&params.state->longest_unordered));
        }
        __syncthreads();
        for (uint32_t pass = 0; pass < state.passes; pass++)
            state.schedule.run_phase(state.tiles, prepare, [&](uint64_t tile) { merge(tile, pass); });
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
