// Orders the long runs that the rounds have left, in one launch, however wide the rows are.
//
// Each step gives the rows of all long runs a slot and a code: the run's number, then the row's deviations
// from a row drawn from the run. Radix passes sort the codes. Of the runs that still tie, warps order the
// short ones, and the long ones go to the next step, which reads on from the column where this one stopped.
//
// Like a pass of a radix sort, each step settles some bits of every row, which bounds the number of steps.
// Like a quicksort's partition, it also divides a run around the drawn row, so the steps are few even where
// rows share long prefixes.
#include "gpu/device/random.cuh"
#include "gpu/device/search.cuh"
#include "gpu/lexsort/deviations.cuh"
#include "gpu/lexsort/runs.cuh"
#include "gpu/sort/radix/item_tiles.cuh"
#include "gpu/sort/radix/radix.cuh"

// The places where runs start, around a warp's 32 slots.
struct RunStarts {
    uint32_t earlier, own, later;

    // How far this lane's slot lies from the start and from the end of its run. Beyond 32 they are too low.
    DEVICE uint32_t from_start() const {
        return 64 - bit_length((uint64_t{own} << 32 | earlier) << (WARP_THREADS - 1 - lane_id()));
    }
    DEVICE uint32_t to_end() const {
        return __ffsll((uint64_t{later} << 32 | own) >> 1 >> lane_id() | uint64_t{1} << 32);
    }
};

struct LongTies {
    using Sort = RadixSort<ItemTiles<uint64_t, ITEMS_PER_THREAD, true>>;

    // Thread 0 writes this between barriers.
    struct State {
        uint64_t slots, units;
        uint32_t step, runs;
        uint32_t room;        // the bits of a code below the run's number
        uint32_t warp_slots;  // of a unit
        bool deviates;
    };
    static_assert(sizeof(State) <= LONG_TIES_STATE_SIZE, "the host sizes this");

    const long_ties_params &params;

    DEVICE State &state() const { return *shared_at<State>(params.shared.state); }
    DEVICE tie_step &step() const { return params.steps[state().step]; }
    DEVICE long_run *runs_of(uint32_t step) const {
        return step % 2 ? params.other_runs : params.ties.long_runs;
    }
    DEVICE const long_run *runs() const { return runs_of(state().step); }
    DEVICE uint64_t *codes() const { return params.ties.codes; }
    DEVICE const column &slot_rows() const { return params.radix.source.values; }

    DEVICE uint64_t warp_start(uint64_t unit) const {
        return (unit * block_warps() + warp_id()) * state().warp_slots;
    }
    DEVICE uint64_t warp_end(uint64_t unit) const {
        return lesser(warp_start(unit) + state().warp_slots, state().slots);
    }

    DEVICE void begin_step(uint32_t number, uint64_t list_size) const {
        constexpr uint64_t UNITS_PER_BLOCK = 4, LONGEST_STRIPES = 32;
        const uint64_t slots = RunList::rows_in(list_size), runs = RunList::runs_in(list_size);
        const uint64_t stripes = lesser(slots / (UNITS_PER_BLOCK * grid_threads()) + 1, LONGEST_STRIPES);
        state() = {slots,
                   divide_up(slots, stripes * blockDim.x),
                   number,
                   static_cast<uint32_t>(runs),
                   lesser(64 - bit_length(runs - 1), 63u),
                   static_cast<uint32_t>(stripes * WARP_THREADS),
                   false};
    }

    DEVICE void encode(uint64_t unit) const {
        const column &indices = params.ties.indices;
        if (unit == 0 && threadIdx.x == 0) *params.radix.list.spans = {0, 0, state().slots, 0};
        uint64_t slot = warp_start(unit) + lane_id();
        uint32_t number =
            prefix_length_in_fours(state().runs, [&](uint32_t i) { return runs()[i].first_slot <= slot; }) -
            1;
        bool deviates = false;
        KEEP_ROLLED for (; slot - lane_id() < warp_end(unit); slot += WARP_THREADS) {
            const bool holds = slot < state().slots;
            // Every run is longer than a lane's stride.
            if (holds && slot >= runs()[number].first_slot + runs()[number].length) number++;
            const long_run run = runs()[number];
            const uint32_t drawn = draw_below(static_cast<uint32_t>(run.start) + state().step + 1,
                                              static_cast<uint32_t>(lesser<uint64_t>(run.length, ~0u)));
            const uint64_t row = position_at(indices, run.start + (holds ? slot - run.first_slot : 0));
            DeviationCode own{uint64_t{number} << state().room, state().room};
            deviates |= own.write_deviations(params.ties, holds, row, position_at(indices, run.start + drawn),
                                             run.first_column);
            if (!holds) continue;
            codes()[slot] = own.code;
            store_index(slot_rows().base, slot_rows().width, slot, row);
        }
        if (__any_sync(~0u, deviates) && lane_id() == 0) store_relaxed(&step().deviates, 1u);
    }

    // The end of the slots counts as a start.
    DEVICE uint32_t run_starts(uint64_t first) const {
        const uint64_t slot = first + lane_id();
        return __ballot_sync(~0u, slot && slot < state().slots ? codes()[slot] != codes()[slot - 1]
                                                               : !slot || slot == state().slots);
    }

    DEVICE uint64_t place_of(uint64_t slot, uint64_t code) const {
        const long_run &run = runs()[code >> state().room];
        return run.start + slot - run.first_slot;
    }

    DEVICE uint64_t open_column(uint64_t code) const {
        return DeviationCode{code, state().room}.read_open_column(params.ties.rows.columns);
    }

    DEVICE void settle_long(uint64_t slot, bool is_start) const {
        const uint64_t code = codes()[slot], place = place_of(slot, code);
        store_index(params.ties.indices.base, params.ties.indices.width, place,
                    position_at(slot_rows(), slot));
        if (!is_start) return;
        const uint64_t column = open_column(code);
        if (column == params.ties.rows.columns) return;
        RunList{runs_of(state().step + 1), &step().long_runs}.append(
            place, long_run_length(codes() + slot, state().slots - slot), column);
    }

    DEVICE void settle_short(uint64_t slot, uint32_t peers) const {
        const uint64_t code = peers ? codes()[slot] : 0, row = peers ? position_at(slot_rows(), slot) : 0;
        const uint64_t start = peers ? place_of(slot, code) - __popc(peers & lanes_below()) : 0;
        const uint32_t rank =
            rank_in_short_run(params.ties, peers, row, __popc(peers) > 1 ? open_column(code) : 0);
        if (peers) store_index(params.ties.indices.base, params.ties.indices.width, start + rank, row);
    }

    // Takes the rows back to the indices. A short run belongs to the 32 slots in which it starts.
    DEVICE void settle(uint64_t unit) const {
        uint64_t first = warp_start(unit);
        RunStarts starts{0, first ? run_starts(first - WARP_THREADS) : 0, run_starts(first)};
        KEEP_ROLLED for (; first < warp_end(unit); first += WARP_THREADS) {
            starts = {starts.own, starts.later, run_starts(first + WARP_THREADS)};
            const uint32_t lane = lane_id(), before = starts.from_start(), length = before + starts.to_end();
            const bool holds = first + lane < state().slots;
            if (holds && length > WARP_THREADS) settle_long(first + lane, before == 0);

            const bool is_own = holds && length <= WARP_THREADS && before <= lane;
            const bool reaches_on = is_own && lane - before + length > WARP_THREADS;
            uint32_t shift = 0, peers = is_own && !reaches_on ? lanes_from(lane - before, length) : 0;
            // The last run may reach into the next slots, and then takes a turn of its own.
            KEEP_ROLLED for (uint32_t last_length = warp_max(reaches_on ? length : 0);; last_length = 0) {
                if (__any_sync(~0u, peers)) settle_short(first + shift + lane, peers);
                if (!last_length) break;
                shift = top_bit(starts.own);
                peers = lane < last_length ? lanes_from(0, last_length) : 0;
            }
        }
    }

    DEVICE void run(uint64_t list_size) const {
        RadixState &sorting = *shared_at<RadixState>(params.radix.shared.state);
        Sort::update([&] {
            sorting.phases.begin(&params.ties.state->progress);
            begin_step(0, list_size);
        });
        KEEP_ROLLED while (state().slots) {
            sorting.phases.run(state().units, [&](uint64_t unit) { encode(unit); });
            Sort::update([&] {
                sorting.phases.wait_for_earlier_phases();
                state().deviates = load_relaxed(&step().deviates);
                sorting.batch.select_first(params.radix, state().slots);
            });
            if (!state().deviates) return;
            Sort{params.radix}.sort_batch(sorting, [&] { return &step().varying; });
            sorting.phases.run(state().units, [&](uint64_t unit) { settle(unit); });
            Sort::update([&] {
                sorting.phases.wait_for_earlier_phases();
                begin_step(state().step + 1, load_relaxed(&step().long_runs));
            });
        }
    }
};

KERNEL(sort_long_ties, long_ties_params, LONG_TIES_THREADS, 3) {
    wait_for_previous_kernel();
    const rows_state &state = *params.ties.state;
    const uint64_t list_size = state.rounds[last_round(state)].long_runs;
    if (uint64_t{blockIdx.x} * blockDim.x < RunList::rows_in(list_size)) LongTies{params}.run(list_size);
}
