// Rows are sorted by a code of their first 64 varying bits. A warp then orders each short run of rows that
// tie. If long runs hold many rows, another round sorts by the next bits, and one last launch takes whatever
// is left. So the launches are few however wide the rows are.
#include "gpu/lexsort/row_order.h"

#include <string.h>

#include "core/types.h"
#include "gpu/marks/marks.h"
#include "gpu/sort/radix/radix.h"

enum {
    SECTOR_SIZE = 32,
    WIDE_COLUMNS = 32,  // from here on, rows that tie mostly share far more columns than a round can take
    // A step of sort_long_ties settles at least 8 more bits of a key, in any table of fewer than 2^52 keys.
    STEPS_PER_COLUMN = 8,
};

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
        divide_up(params->rows.count, threads * (params->has_wide_rows ? 1 : STREAMED_PER_THREAD));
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

static uint32_t count_rounds(const gpu_plan *plan, const key_rows *rows, uint64_t bits) {
    if (bits <= 64 || rows->count < plan->tuning->round_min) return 1;
    // Each later round takes at least the bits that a run's number leaves.
    const uint64_t needed = 1 + divide_up(bits - 64, 64 - bit_length(rows->count - 1));
    if (needed <= MAX_ROUNDS) return (uint32_t)needed;
    return rows->columns < WIDE_COLUMNS ? MAX_ROUNDS : 1;
}

// The widest words that all addresses and sizes allow.
static row_words choose_words(const key_rows *rows, bool nans_differ) {
    if (rows->listed) return (row_words){0};
    const key_order *order = &rows->first.order;
    const uint32_t width = 1u << __builtin_ctzll((uintptr_t)rows->first.keys | rows->first.stride |
                                                 rows->columns * order->width | 16);
    const uint64_t each_key = nans_differ ? UINT64_MAX / (2 * order->sign - 1) : 0;
    return (row_words){width, bit_length(width / order->width) - 1, each_key * (order->sign - 1),
                       each_key * (order->sign - 1 - order->infinity)};
}

static uint64_t most_long_runs(const ties_params *ties) { return ties->rows.count / (WARP_THREADS + 1); }

static long_run *borrow_run_list(gpu_plan *plan, const ties_params *ties, idle_outputs *idle) {
    const uint64_t words = most_long_runs(ties) * sizeof(long_run) / sizeof(uint64_t);
    return (long_run *)(void *)borrow_column(plan, idle, words, sizeof(uint64_t)).base;
}

// Each step also takes at least one row out of every run.
static uint64_t most_steps(const key_rows *rows) {
    return min_of(rows->count, STEPS_PER_COLUMN * rows->columns) + 1;
}

static void sort_long_ties(gpu_plan *plan, const ties_params *ties, tie_step *steps, idle_outputs idle) {
    const uint64_t rows = ties->rows.count;
    const uint32_t row_width = carried_index_width(plan, rows, ties->indices.width);
    long_ties_params params = {.ties = *ties, .steps = steps};
    item_columns items = {.keys = column_of(ties->codes, rows, sizeof *ties->codes)}, scratch;
    scratch.keys = borrow_column(plan, &idle, rows, sizeof *ties->codes);
    scratch.values = borrow_column(plan, &idle, rows, row_width);
    items.values = borrow_column(plan, &idle, rows, row_width);
    params.other_runs = borrow_run_list(plan, ties, &idle);
    block_shape block = radix_within_kernel(plan, &params.radix, code_order(sizeof *ties->codes), items,
                                            scratch, rows, LONG_TIES_THREADS);
    params.shared.state = shared_take(&block, LONG_TIES_STATE_SIZE);
    plan_launch(plan, KERNEL_sort_long_ties, block, one_wave(plan, divide_up(rows, block.threads), 3),
                &params);
}

static void order_ties(gpu_plan *plan, ties_params ties, uint32_t rounds, tie_step *steps,
                       idle_outputs idle) {
    const uint64_t rows = ties.rows.count;
    const block_shape block =
        group_block(plan, plan->tuning->group_threads / WARP_THREADS * TIE_ENTRIES * sizeof(uint16_t));
    const uint64_t blocks = one_wave(plan, divide_up(rows, block.threads), 3);
    ties.words = choose_words(&ties.rows, false);
    ties.warp_words = (uint32_t)min_of(WARP_THREADS, divide_up(rows, blocks * block.threads));
    ties.long_runs = PLAN_TAKE(plan, long_run, most_long_runs(&ties));
    for (; ties.round < rounds; ties.round++) {
        if (ties.round) {
            const sort_task task = next_round(&ties);
            plan_launch(plan, KERNEL_encode_ties, marked_tile_block(plan, 0), ties.marks.cut.stretches,
                        &ties);
            sort_borrowing(plan, task, idle);
            mark_codes(plan, &ties.marks, task.target.keys, task.wanted);
        }
        ties.round_rows = ties.round + 1 < rounds ? divide_up(rows, plan->tuning->round_share) : 0;
        plan_launch(plan, KERNEL_sort_short_ties, block, blocks, &ties);
    }
    if (most_long_runs(&ties)) sort_long_ties(plan, &ties, steps, idle);
}

void mark_rows(gpu_plan *plan, const ties_params *ties) {
    const block_shape block = group_block(plan, 0);
    ties_params params = *ties;
    params.words = choose_words(&ties->rows, ties->nans_apart);
    plan_launch_resident(plan, KERNEL_mark_rows, block, divide_up(ties->rows.count, block.threads), &params);
}

void order_rows(gpu_plan *plan, const row_order *order) {
    const size_t used = plan->workspace->used;
    const uint64_t rows = order->rows.count, bits = most_bits(&order->rows);
    const uint32_t width = bits > 32 ? 8 : bits > 16 ? 4 : bits > 8 ? 2 : 1;
    const bool ties_may_differ = bits > 64;
    idle_outputs idle = order->idle;

    ties_params ties = {.indices = order->indices, .nans_apart = order->nans_apart};
    const uint32_t rounds = count_rounds(plan, &order->rows, bits);
    const bool ranks = ties_may_differ && rows > WARP_THREADS && order->rows.columns < WIDE_COLUMNS;
    const uint32_t ranked = ranks ? (uint32_t)min_of(order->rows.columns, RANKED_COLUMNS) : 0;
    const size_t steps_offset = sizeof(rows_state) + ranked * sizeof(value_set);
    char *const zeroed = plan_take_zeroed(plan, steps_offset + most_steps(&order->rows) * sizeof(tie_step));
    ties.state = (rows_state *)(void *)zeroed;
    ties.rows = list_on_device(plan, order->rows);
    const column codes = borrow_column(plan, &idle, rows, width);
    ties.codes = (uint64_t *)(void *)codes.base;

    encode_rows(plan, &(encode_params){
                          .rows = ties.rows,
                          .state = ties.state,
                          .sets = ties.state ? (value_set *)(void *)(ties.state + 1) : NULL,
                          .ranked_columns = ranked,
                          .surveyed_columns = (uint32_t)min_of(order->rows.columns, ENCODED_COLUMNS),
                          .useful_bits = 64 * rounds,
                          .codes = codes,
                          .has_wide_rows = !order->rows.listed && order->rows.first.stride > SECTOR_SIZE});
    sort_borrowing(plan,
                   (sort_task){.order = code_order(width),
                               .rows = 1,
                               .length = rows,
                               .source.keys = codes,
                               .target.keys = codes,
                               .indices = order->indices},
                   idle);

    if (order->marks || ties_may_differ) {
        ties.marks = order->marks ? *order->marks : take_marks(plan, rows);
        mark_codes(plan, &ties.marks, codes, order->marks ? NULL : &ties.state->rounds[0].wanted);
    }
    if (ties_may_differ)
        order_ties(plan, ties, rounds, zeroed ? (tie_step *)(void *)(zeroed + steps_offset) : NULL, idle);
    if (order->marks && (ties_may_differ || order->nans_apart)) mark_rows(plan, &ties);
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
