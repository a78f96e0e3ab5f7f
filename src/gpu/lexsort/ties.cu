// Orders the short runs of rows whose codes tie, lists the long ones, and marks the groups of equal rows.
#include "gpu/lexsort/row_codes.cuh"
#include "gpu/lexsort/runs.cuh"

struct ShortTies {
    const ties_params &params;
    uint32_t round;
    uint32_t first_column;  // in which tied rows can differ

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
        const uint32_t peers = later ? lanes_from(first, lane + 1 + trailing_zeros(later) - first) : 0;
        const uint64_t row = peers ? position_at(params.indices, place) : 0;
        const uint32_t rank = rank_in_short_run(params, peers, row, first_column);
        if (peers && first + rank != lane)
            store_index(params.indices.base, params.indices.width, place - (lane - first) + rank, row);
    }

    DEVICE void list_long_run(uint64_t start) const {
        rows_state &state = *params.state;
        tie_round &own = state.rounds[round];
        const uint64_t length = long_run_length(params.codes + start, params.rows.count - start);
        RunList{params.long_runs, &own.long_runs}.append(start, length, first_column);
        // A run that is long enough to start a round by itself mostly holds zeros or nulls. The next bits
        // would hardly part it, so it does not count.
        const bool string_goes_on = state.fields && state.field[state.fields - 1].end > own.sorted_bits;
        if (!string_goes_on || length >= params.round_rows) return;
        if (atomicAdd(&own.long_rows, counter64{length}) + length >= params.round_rows)
            store_relaxed(&state.rounds[round + 1].wanted, 1u);
    }

    // A lane owns the runs that start in the low 32 bits of `marks`. It adds a long run to the RunList, and
    // returns a bit for each row of its short runs, which may reach into the high 32 bits.
    DEVICE uint64_t short_ties_of(uint64_t marks, uint64_t start) const {
        const auto own = static_cast<uint32_t>(marks);
        if (!own) return 0;
        uint32_t end = top_bit(own);
        const auto later = static_cast<uint32_t>(marks >> end >> 1);
        if (later) {
            end += 1 + trailing_zeros(later);
        } else if (start + end < params.rows.count && round == params.round) {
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
        if (params.round_rows) return 0;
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

// Each round's launch lists its long runs. Only the last launch orders short ones, those of the last round
// that ran, since a later round would tie them again.
KERNEL(sort_short_ties, ties_params, 256, 3) {
    wait_for_previous_kernel();
    const rows_state &state = *params.state;
    const uint32_t round = params.round_rows ? params.round : last_round(state);
    if (!state.rounds[round].wanted) return;
    const ShortTies ties{params, round, first_open_column(state, state.rounds[round].sorted_bits)};
    if (ties.first_column == params.rows.columns) return;

    const uint32_t words = params.warp_words;
    KEEP_ROLLED for (uint64_t place = (grid_thread() - lane_id()) * words; place < params.rows.count;
                     place += grid_threads() * words) {
        ties.sort_runs_in(place, words);
    }
}

// Marks the rows that differ from their predecessor only in what the codes leave out. A warp takes 32 rows.
KERNEL(mark_rows, ties_params, 256, 3) {
    wait_for_previous_kernel();
    const rows_state *const state = params.state;
    uint32_t first_column =
        state ? first_open_column(*state, state->rounds[last_round(*state)].sorted_bits) : 0;
    if (params.nans_apart) first_column = 0;
    if (first_column == params.rows.columns) return;

    const mark_table &marks = params.marks;
    KEEP_ROLLED for (uint64_t start = grid_thread() - lane_id(); start < marks.cut.length;
                     start += grid_threads()) {
        const uint64_t place = start + lane_id();
        const uint32_t marked = marks.bits[start / WARP_THREADS];
        const bool tied = place < marks.cut.length && !(marked >> lane_id() & 1);
        const Difference found = RowComparer<true>{params}.first_difference(
            tied, tied ? position_at(params.indices, place) : 0,
            tied ? position_at(params.indices, place - 1) : 0, first_column);
        const uint32_t added = __ballot_sync(~0u, found.column < params.rows.columns);
        if (!added || lane_id() != 0) continue;
        marks.bits[start / WARP_THREADS] = marked | added;
        mark_sum &sum = marks.sums[start / marks.cut.stretch_length];
        atomicAdd(&sum.count, static_cast<counter64>(__popc(added)));
        atomicMax(&sum.last, counter64{start + top_bit(added)});
    }
}
