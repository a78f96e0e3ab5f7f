// What a search for one place seeks, and where. One thread works it out for the block, in shared memory.
#pragma once

#include "gpu/kth/brackets/levels.cuh"
#include "gpu/kth/entries/endings.cuh"
#include "gpu/kth/rows/place.cuh"

template <class Bits>
struct Goal {
    using Entry = EntryOf<Bits>;

    EntryRange<Entry> range;  // of the list, if `is_bracketed`
    const void *keys;         // the row's
    const Entry *list;        // NULL: the search takes the row
    double weight;
    uint32_t bracket, side, row, number;
    uint32_t ranks[2], length;  // of the place's outputs, among so many entries
    uint32_t position;          // of both, if `is_known`: that of the first NaN, or NO_POSITION
    bool is_known, is_bracketed;

    static DEVICE Goal of(const brackets_params &params, uint32_t task) {
        const uint32_t bracket = task / 2;
        const auto count = static_cast<uint32_t>(params.rows.job.count);
        Goal goal{};
        goal.bracket = bracket;
        goal.side = task % 2;
        goal.row = bracket / count;
        goal.number = bracket % count;
        goal.keys = whole_row<Bits>(params.rows, goal.row).row;
        const row_nans nans = params.level ? params.nans[goal.row] : row_nans{};
        goal.aim(params, static_cast<uint32_t>(params.rows.job.in.length), nans.count);
        const bool is_missing = goal.ranks[0] == static_cast<uint32_t>(NO_RANK);
        goal.is_known = is_missing || (nans.count && goal.ranks[0] == goal.length - nans.count);
        goal.position = is_missing ? NO_POSITION : nans.first_position;
        if (params.level && !goal.is_known) goal.follow_lists(params);
        return goal;
    }

    DEVICE Place place(const brackets_params &params) const { return {params.rows, row, number}; }

    DEVICE void aim(const brackets_params &params, uint32_t entries, uint32_t nans) {
        const place_ranks found = place(params).ranks(entries, nans);
        ranks[0] = static_cast<uint32_t>(found.first);
        ranks[1] = static_cast<uint32_t>(found.last);
        weight = found.weight;
        length = entries;
    }

    // Moves from the row to the last list, unless some list lacks the ranks.
    DEVICE void follow_lists(const brackets_params &params) {
        const bracket_level &last = params.levels[params.level - 1];
        const Entry *const ends = static_cast<const Entry *>(last.ends) + 2 * bracket;
        range = {ends[0], ends[1] - 1};
        uint32_t skipped = 0, listed = 0;
        bool holds = true;
        KEEP_ROLLED for (uint32_t i = 0; i < params.level; i++) {
            const counter64 counts = params.levels[i].counts[bracket].both;
            skipped += static_cast<uint32_t>(counts >> 32);
            listed = static_cast<uint32_t>(counts);
            holds &=
                listed <= params.levels[i].capacity && ranks[0] >= skipped && ranks[1] - skipped < listed;
        }
        if (!holds) return;
        list = list_of<Entry>(last, bracket);
        length = listed;
        ranks[0] -= skipped;
        ranks[1] -= skipped;
        // An open end would leave most bins empty.
        is_bracketed = range.low != 0 && range.high != all_entries<Entry>().high;
    }
};
static_assert(sizeof(Goal<uint64_t>) <= NARROW_CALLER_SIZE, "the host sizes this");
