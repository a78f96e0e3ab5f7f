// Rows are sorted by a code of their first 64 varying bits. A warp then orders each short run of rows that
// tie. If long runs hold many rows, another round sorts by the next bits or by where the rows deviate, and a
// merge sort at the end takes whatever is left. So the launches are few however wide the rows are.
#include "gpu/lexsort/row_order.h"

#include <string.h>

#include "core/types.h"
#include "gpu/marks/marks.h"

enum { SECTOR_SIZE = 32 };

static key_order code_order(uint32_t width) {
    const lanesort_type narrow = width == 1 ? LANESORT_UINT8 : LANESORT_UINT16;
    const lanesort_type wide = width == 4 ? LANESORT_UINT32 : LANESORT_UINT64;
    return key_order_for(width <= 2 ? narrow : wide, false, false);
}

// An upper bound on the bits that vary. For very wide rows, any number that exceeds all rounds will do.
static uint64_t most_bits(const key_rows *rows) {
    if (rows->columns > ENCODED_COLUMNS) return UINT32_MAX;
    uint64_t bits = 0;
    for (uint64_t i = 0; i < rows->columns; i++) {
        const key_order order = key_column_at(rows, i).order;
        bits += order.kind == KEY_BOOL ? 1 : 8 * order.width;
    }
    return bits;
}

// The list travels in kernel parameters, which a captured graph keeps. A copy from host memory would read the
// caller's list again at each replay.
static key_rows list_on_device(gpu_plan *plan, key_rows rows) {
    if (!rows.listed) return rows;
    key_column *listed = PLAN_TAKE(plan, key_column, rows.columns);
    for (uint64_t first = 0; first < rows.columns; first += LISTED_PER_LAUNCH) {
        list_columns_params params = {.target = listed + first,
                                      .count = (uint32_t)min_of(LISTED_PER_LAUNCH, rows.columns - first)};
        memcpy(params.columns, rows.listed + first, params.count * sizeof *listed);
        plan_launch(plan, KERNEL_list_columns, (block_shape){LISTED_PER_LAUNCH, 0}, 1, &params);
    }
    rows.listed = listed;
    return rows;
}

static void encode_rows(gpu_plan *plan, const encode_params *params) {
    const uint64_t threads = plan->tuning->group_threads;
    const uint64_t tiles =
        divide_up(params->rows.count, threads * (params->long_rows ? 1 : STREAMED_PER_THREAD));
    const uint64_t ranges = threads / WARP_THREADS * params->surveyed_columns;
    plan_launch(plan, KERNEL_survey_columns, group_block(plan, ranges * sizeof(column_range)),
                one_wave(plan, tiles, 4), params);
    if (params->ranked_columns)
        plan_launch(plan, KERNEL_rank_columns, group_block(plan, sizeof(value_set)), one_wave(plan, tiles, 4),
                    params);
    plan_launch(plan, KERNEL_encode_rows, group_block(plan, 0), one_wave(plan, tiles, 4), params);
}

static void mark_codes(gpu_plan *plan, const mark_table *marks, column codes, const uint32_t *wanted) {
    mark_keys(plan, &(mark_keys_params){wanted, *marks, code_order(codes.width), codes.base, false});
}

static sort_task next_round(const ties_params *ties) {
    const item_columns items = {column_of(ties->codes, ties->rows.count, sizeof *ties->codes), ties->indices};
    return (sort_task){.order = code_order(sizeof *ties->codes),
                       .rows = 1,
                       .length = ties->rows.count,
                       .source = items,
                       .target = items,
                       .wanted = &ties->state->rounds[ties->round].wanted};
}

typedef struct round_counts {
    uint32_t all, by_string;
    bool may_deviate;  // the rounds by the string may not reach its end
} round_counts;

static round_counts count_rounds(const gpu_plan *plan, const key_rows *rows, uint64_t bits) {
    if (bits <= 64 || rows->count < plan->tuning->round_min) return (round_counts){1, 1, false};
    // Each later round takes at least the bits that a run's number leaves.
    const uint64_t needed = 1 + divide_up(bits - 64, 64 - bit_length(rows->count - 1));
    if (needed <= STRING_ROUNDS) return (round_counts){(uint32_t)needed, (uint32_t)needed, false};
    // An idle round costs its launches, so more rows can afford more rounds. Deviations are sought in a
    // warp's width of columns at once, which suits wide rows.
    const uint64_t afforded = STRING_ROUNDS + bit_length(rows->count / plan->tuning->round_min) / 2;
    return (round_counts){(uint32_t)min_of(afforded, MAX_ROUNDS),
                          rows->columns < WARP_THREADS ? STRING_ROUNDS : 1, true};
}

static void order_ties(gpu_plan *plan, ties_params ties, round_counts rounds, idle_outputs idle) {
    const uint64_t rows = ties.rows.count;
    const block_shape block =
        group_block(plan, plan->tuning->group_threads / WARP_THREADS * TIE_ENTRIES * sizeof(uint16_t));
    const uint64_t blocks = one_wave(plan, divide_up(rows, block.threads), 3);
    ties.warp_words = (uint32_t)min_of(WARP_THREADS, divide_up(rows, blocks * block.threads));
    ties.spans = PLAN_TAKE(plan, span, rows / (WARP_THREADS + 1));
    ties.tile_length = block.threads;
    ties.string_rounds = rounds.by_string;
    for (; ties.round < rounds.all; ties.round++) {
        if (ties.round) {
            const sort_task task = next_round(&ties);
            plan_launch(plan, KERNEL_encode_ties, marked_tile_block(plan, 0), ties.marks.cut.stretches,
                        &ties);
            if (rounds.may_deviate)
                plan_launch(plan, KERNEL_encode_deviations, group_block(plan, 0), blocks, &ties);
            sort_borrowing(plan, task, idle);
            mark_codes(plan, &ties.marks, task.target.keys, task.wanted);
        }
        ties.round_rows = ties.round + 1 < rounds.all ? divide_up(rows, plan->tuning->round_share) : 0;
        plan_launch(plan, KERNEL_sort_short_ties, block, blocks, &ties);
    }
    if (rows <= WARP_THREADS) return;
    ties.spare = borrow_column(plan, &idle, rows, ties.indices.width);
    plan_launch(plan, KERNEL_merge_long_ties, group_block(plan, LONG_TIES_SHARED_SIZE),
                one_wave(plan, rows / (WARP_THREADS + 1), 3), &ties);
}

void mark_rows(gpu_plan *plan, const ties_params *params) {
    const block_shape block = group_block(plan, 0);
    plan_launch_resident(plan, KERNEL_mark_rows, block, divide_up(params->rows.count, block.threads), params);
}

void order_rows(gpu_plan *plan, const row_order *order) {
    const size_t used = plan->workspace->used;
    const uint64_t rows = order->rows.count, bits = most_bits(&order->rows);
    const uint32_t width = bits > 32 ? 8 : bits > 16 ? 4 : bits > 8 ? 2 : 1;
    const bool may_hide = bits > 64;  // rows whose codes tie may differ
    idle_outputs idle = order->idle;

    ties_params ties = {.indices = order->indices, .nans_apart = order->nans_apart};
    const round_counts rounds = count_rounds(plan, &order->rows, bits);
    const uint32_t ranked = rounds.all > 1 ? (uint32_t)min_of(order->rows.columns, RANKED_COLUMNS) : 0;
    ties.state = plan_take_zeroed(plan, sizeof(rows_state) + ranked * sizeof(value_set));
    ties.rows = list_on_device(plan, order->rows);
    const column codes = borrow_column(plan, &idle, rows, width);
    ties.codes = (uint64_t *)(void *)codes.base;

    // sort_short_ties reads 64 bits more than the rounds do.
    encode_rows(plan,
                &(encode_params){.rows = ties.rows,
                                 .state = ties.state,
                                 .sets = ties.state ? (value_set *)(void *)(ties.state + 1) : NULL,
                                 .ranked_columns = ranked,
                                 .surveyed_columns = (uint32_t)min_of(order->rows.columns, ENCODED_COLUMNS),
                                 .useful_bits = 64 * (rounds.by_string + 1),
                                 .codes = codes,
                                 .long_rows = !order->rows.listed && order->rows.first.stride > SECTOR_SIZE});
    sort_borrowing(plan,
                   (sort_task){.order = code_order(width),
                               .rows = 1,
                               .length = rows,
                               .source.keys = codes,
                               .target.keys = codes,
                               .indices = order->indices},
                   idle);

    if (order->marks || may_hide) {
        ties.marks = order->marks ? *order->marks : take_marks(plan, rows);
        mark_codes(plan, &ties.marks, codes, order->marks ? NULL : &ties.state->rounds[0].wanted);
    }
    if (may_hide) order_ties(plan, ties, rounds, idle);
    if (order->marks && (may_hide || order->nans_apart)) mark_rows(plan, &ties);
    plan->workspace->used = used;
}

void order_only(gpu_plan *plan, const key_rows *rows, column indices, idle_outputs idle) {
    if (!is_dense_array(rows)) {
        order_rows(plan, &(row_order){.rows = *rows, .indices = indices, .idle = idle});
        return;
    }
    const sort_task task = {.order = rows->first.order,
                            .rows = 1,
                            .length = rows->count,
                            .source.keys = column_of(rows->first.keys, rows->count, rows->first.order.width),
                            .indices = indices};
    sort_borrowing(plan, task, idle);
}
