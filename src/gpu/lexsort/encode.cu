// Finds the bits of each column that vary, and packs them into codes that order as the rows do.
#include "gpu/lexsort/row_codes.cuh"
#include "gpu/marks/marked_tiles.cuh"

KERNEL(list_columns, list_columns_params, 256, 4) {
    wait_for_previous_kernel();
    if (threadIdx.x < params.count) params.target[threadIdx.x] = params.columns[threadIdx.x];
}

// Calls body(start, row_of) for each of the warp's shares of the rows. row_of(i) is the lane's i-th striped
// row, clamped to the last row.
template <int N, class Body>
DEVICE void for_striped_rows(uint64_t rows, Body body) {
    KEEP_ROLLED for (uint64_t start = (grid_thread() - lane_id()) * N; start < rows;
                     start += grid_threads() * N) {
        const auto last = static_cast<uint32_t>(lesser<uint64_t>(rows - start, N * WARP_THREADS) - 1);
        body(start, [&](int i) { return start + lesser(lane_id() + i * WARP_THREADS, last); });
    }
}

DEVICE column_range joined(const column_range &a, const column_range &b) {
    return {greater(a.inverted_low, b.inverted_low), greater(a.high, b.high), a.differing | b.differing};
}

DEVICE uint32_t shift_of(const column_range &range) { return trailing_zeros<uint64_t>(range.differing); }

DEVICE uint32_t bits_of(const column_range &range) {
    return range.differing ? bit_length(uint64_t{range.high - ~range.inverted_low} >> shift_of(range)) : 0;
}

// Widens `known`, the warp's own range of a column, to cover the given rows and row 0, and returns it.
template <int N, class RowOf>
DEVICE column_range survey_column(column_range &known, const key_column &source, RowOf row_of) {
    const uint64_t first = OrderedBits<uint64_t>{source.order}(load_key(source.keys, source.order.width));
    uint64_t ordered_keys[N];
    load_ordered(ordered_keys, source, row_of);
    const column_range before = known;
    column_range own = joined(before, {~first, first, 0});
    UNROLL for (const uint64_t ordered : ordered_keys) {
        own = joined(own, {~ordered, ordered, ordered ^ first});
    }
    const bool wider = own.inverted_low != before.inverted_low || own.high != before.high ||
                       own.differing != before.differing;
    if (!__any_sync(~0u, wider)) return before;
    own = {warp_max(uint64_t{own.inverted_low}), warp_max(uint64_t{own.high}),
           warp_or(uint64_t{own.differing})};
    __syncwarp();  // a vote does not order the lanes' reads before this write
    if (lane_id() == 0) known = own;
    __syncwarp();
    return own;
}

// Whether all other blocks have been here. Their writes are then visible. Passes barriers.
DEVICE bool arrives_last(uint32_t *arrivals) {
    __threadfence();
    __syncthreads();
    const bool last = __syncthreads_or(threadIdx.x == 0 && atomicAdd(arrivals, 1u) == gridDim.x - 1);
    if (last) __threadfence();
    return last;
}

// One warp lays out the string of bits. The first `ranged` columns have a known range, and the first `ranked`
// a set. A column that has neither supplies all its bits.
DEVICE void lay_out_fields(const encode_params &params, uint32_t ranged, uint32_t ranked) {
    rows_state &state = *params.state;
    uint32_t fields = 0, columns = 0, bits = 0;
    for (uint32_t first = 0; first < params.surveyed_columns; first += WARP_THREADS) {
        const uint32_t index = first + lane_id();
        const bool exists = index < params.surveyed_columns;
        const key_column source = key_column_at(&params.rows, exists ? index : 0);
        const column_range &found = state.ranges[index];
        column_range range{~counter64{0}, 2 * source.order.sign - 1, 1};
        if (index < ranged)
            range = {load_relaxed(&found.inverted_low), load_relaxed(&found.high),
                     load_relaxed(&found.differing)};
        const uint32_t values = index < ranked ? load_relaxed(&params.sets[index].count) : ~0u;
        const bool by_rank = values <= SET_VALUES && bit_length(values) < bits_of(range);
        const uint32_t own = !exists ? 0 : by_rank ? bit_length(values) : bits_of(range);
        const uint32_t end = bits + warp_inclusive_sum(own);
        const bool counts = exists && end - own < params.useful_bits;
        const uint32_t varying = __ballot_sync(~0u, counts && own);
        if (counts && own) {
            state.field[fields + __popc(varying & lanes_below())] = {source,
                                                                     by_rank ? params.sets + index : nullptr,
                                                                     by_rank ? 0 : ~range.inverted_low,
                                                                     by_rank ? 0 : shift_of(range),
                                                                     end - own,
                                                                     end,
                                                                     index};
        }
        fields += __popc(varying);
        columns += __popc(__ballot_sync(~0u, counts));
        bits = __shfl_sync(~0u, end, WARP_THREADS - 1);
    }
    if (lane_id() != 0) return;
    state.fields = fields;
    state.columns = columns;
    state.rounds[0].sorted_bits = 64;
    state.rounds[0].wanted = bits > 64 || columns < params.rows.columns;
}

// A warp stops at the column where its own rows have shown enough bits. All rows together have at least as
// many, so every column that is packed has been read whole, and wide rows cost only their leading columns.
template <int N>
DEVICE void survey_rows(const encode_params &params, column_range *own) {
    for_striped_rows<N>(params.rows.count, [&](uint64_t, auto row_of) {
        KEEP_ROLLED for (uint32_t i = 0, bits = 0; i < params.surveyed_columns && bits < params.useful_bits;
                         i++) {
            bits += bits_of(survey_column<N>(own[i], key_column_at(&params.rows, i), row_of));
        }
    });
}

KERNEL(survey_columns, encode_params, 256, 4) {
    wait_for_previous_kernel();
    const uint32_t columns = params.surveyed_columns;
    column_range *const ranges = shared_at<column_range>(0);
    column_range *const own = ranges + warp_id() * columns;
    for (uint32_t i = lane_id(); i < columns; i += WARP_THREADS) own[i] = {0, 0, 0};
    __syncwarp();
    params.has_wide_rows ? survey_rows<1>(params, own) : survey_rows<STREAMED_PER_THREAD>(params, own);
    __syncthreads();

    // Join the warps' ranges, and add them to the grid's.
    for (uint32_t i = threadIdx.x; i < columns; i += blockDim.x) {
        column_range range = ranges[i];
        for (uint32_t warp = 1; warp < block_warps(); warp++)
            range = joined(range, ranges[warp * columns + i]);
        if (!range.differing) continue;
        column_range &whole = params.state->ranges[i];
        atomicMax(&whole.inverted_low, range.inverted_low);
        atomicMax(&whole.high, range.high);
        atomicOr(&whole.differing, range.differing);
    }

    if (arrives_last(&params.state->surveyed_blocks) && warp_id() == 0)
        lay_out_fields(params, params.surveyed_columns, 0);
}

// Adds the block's share of a column to `whole`, by way of a set in shared memory. Returns whether that
// share alone has too many values. Passes barriers.
DEVICE bool collect_values(value_set &whole, const key_column &source, uint64_t rows) {
    constexpr int ROWS = 4;
    value_set &own = *shared_at<value_set>(0);
    for (uint32_t slot = threadIdx.x; slot < SET_SLOTS; slot += blockDim.x) own.values[slot] = 0;
    if (threadIdx.x == 0) own.count = 0;
    __syncthreads();
    KEEP_ROLLED for (uint64_t first = grid_thread(); first < rows && !has_overflowed(own);
                     first += ROWS * grid_threads()) {
        uint64_t ordered_keys[ROWS];
        load_ordered(ordered_keys, source,
                     [&](int i) { return lesser(first + i * grid_threads(), rows - 1); });
        UNROLL for (const uint64_t ordered : ordered_keys) add_value(own, ordered);
    }
    __syncthreads();
    const bool overflowed = has_overflowed(own);
    for (uint32_t slot = threadIdx.x; !overflowed && slot < SET_SLOTS; slot += blockDim.x)
        add_value(whole, own.values[slot]);
    __syncthreads();
    return overflowed;
}

// One block ranks each value of a set by counting the lesser ones. Passes barriers.
DEVICE void rank_values(value_set &set) {
    value_set &listed = *shared_at<value_set>(0);
    if (threadIdx.x == 0) listed.count = 0;
    __syncthreads();
    for (uint32_t slot = threadIdx.x; slot < SET_SLOTS; slot += blockDim.x) {
        const counter64 value = load_relaxed(&set.values[slot]);
        if (value) listed.values[atomicAdd(&listed.count, 1u)] = value;
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < listed.count; i += blockDim.x) {
        uint32_t rank = 1;
        for (uint32_t other = 0; other < listed.count; other++)
            rank += listed.values[other] < listed.values[i];
        set.ranks[slot_of(set, listed.values[i])] = static_cast<uint8_t>(rank);
    }
    __syncthreads();
}

// If the string is too long for one code, lays it out again with ranks for the columns of few distinct keys.
KERNEL(rank_columns, encode_params, 256, 4) {
    wait_for_previous_kernel();
    rows_state &state = *params.state;
    if (!state.rounds[0].wanted) return;
    const uint32_t ranged = state.columns;

    // Ranks gain little in a narrow column, and nothing once unranked columns have filled the first code.
    KEEP_ROLLED for (uint32_t i = 0, unranked_bits = 0; i < params.ranked_columns; i++) {
        const uint32_t bits = i < ranged ? bits_of(state.ranges[i]) : 64;
        if (bits > 4 && unranked_bits < 60) {
            if (!collect_values(params.sets[i], key_column_at(&params.rows, i), params.rows.count)) continue;
        }
        unranked_bits += bits;
        if (threadIdx.x == 0) atomicMax(&params.sets[i].count, uint32_t{SET_VALUES + 1});
    }

    if (!arrives_last(&state.ranked_blocks)) return;
    KEEP_ROLLED for (uint32_t i = 0; i < params.ranked_columns; i++) {
        if (!has_overflowed(params.sets[i])) rank_values(params.sets[i]);
    }
    if (warp_id() == 0) lay_out_fields(params, ranged, params.ranked_columns);
}

template <int N>
DEVICE void encode_rows(const encode_params &params) {
    for_striped_rows<N>(params.rows.count, [&](uint64_t start, auto row_of) {
        uint64_t codes[N] = {};
        append_bits(codes, *params.state, 0, 64, row_of);
        with_word<1, 8>(params.codes.width, [&](auto word) {
            using Code = decltype(word);
            Code *const own = segment_start<Code>(params.codes, 0, start) + lane_id();
            const uint64_t length = params.rows.count - start;
            UNROLL for (uint32_t i = 0; i < N; i++) {
                if (lane_id() + i * WARP_THREADS < length)
                    own[i * WARP_THREADS] = static_cast<Code>(codes[i]);
            }
        });
    });
}

KERNEL(encode_rows, encode_params, 256, 4) {
    wait_for_previous_kernel();
    params.has_wide_rows ? encode_rows<1>(params) : encode_rows<STREAMED_PER_THREAD>(params);
}

// The codes of a later round: the number of a row's run of ties, then its next bits.
KERNEL(encode_ties, ties_params, 256, 4) {
    constexpr int ROWS = 4;
    wait_for_previous_kernel();
    rows_state &state = *params.state;
    if (!state.rounds[params.round].wanted) return;
    const uint32_t start = state.rounds[params.round - 1].sorted_bits;
    const uint32_t end = start + 64 - bit_length(count_groups(params.marks) - 1);
    if (grid_thread() == 0) state.rounds[params.round].sorted_bits = end;

    for (uint32_t stretch = blockIdx.x; stretch < params.marks.cut.stretches; stretch += gridDim.x) {
        for_marked_tiles(params.marks, stretch, [&](const MarkedTile &tile) {
            KEEP_ROLLED for (uint32_t first = threadIdx.x; first < tile.length; first += ROWS * blockDim.x) {
                uint64_t rows[ROWS], codes[ROWS];
                UNROLL for (int i = 0; i < ROWS; i++) {
                    const uint32_t slot = lesser(first + i * blockDim.x, tile.length - 1);
                    codes[i] = tile.group_at(slot);
                    // A row that ties with none may take any bits, and row 0's lie in the cache.
                    const bool is_alone = slot && slot + 1 < tile.length &&
                                          tile.group_at(slot + 1) - tile.group_at(slot - 1) == 2;
                    rows[i] = is_alone ? 0 : position_at(params.indices, tile.start + slot);
                }
                append_bits(codes, state, start, end, [&](int i) { return rows[i]; });
                UNROLL for (int i = 0; i < ROWS; i++) {
                    const uint32_t slot = first + i * blockDim.x;
                    if (slot < tile.length) params.codes[tile.start + slot] = codes[i];
                }
            }
        });
    }
}
