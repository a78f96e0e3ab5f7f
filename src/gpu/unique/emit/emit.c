#include "gpu/unique/emit/emit.h"

#include "gpu/marks/marks.h"
#include "gpu/unique/inverse/inverse.h"

// Whether `counts_out` holds the first indices until the rows are gathered. One more launch then writes the
// counts.
static bool counts_hold_firsts(const unique_job *job) { return job->out.counts && !job->out.first_indices; }

// The gather needs the count and the first indices, whether or not the caller asked for them. It copies in
// the widest loads that all addresses and sizes allow.
static gather_rows_params plan_gather(gpu_plan *plan, const unique_job *job, emit_params *groups) {
    const key_column *rows = &job->rows.first;
    const uint64_t capacity = job->out.capacity, row_size = job->rows.columns * rows->order.width;
    if (!groups->out.count) groups->out.count = PLAN_TAKE(plan, uint64_t, 1);
    if (counts_hold_firsts(job)) {
        groups->firsts = column_of(job->out.counts, 0, job->out.index_width);
        groups->out.counts = NULL;
    } else if (!groups->firsts.base) {
        const uint32_t width = carried_index_width(plan, job->rows.count, sizeof(uint64_t));
        groups->firsts =
            column_of(arena_take(plan->workspace, min_of(capacity, job->rows.count) * width), 0, width);
    }
    groups->out.keys = NULL;
    const uint32_t word = 1u << __builtin_ctzll((uintptr_t)rows->keys | (uintptr_t)job->out.keys |
                                                rows->stride | row_size | 16);
    return (gather_rows_params){.rows = column_of(rows->keys, rows->stride / word, word),
                                .keys = column_of(job->out.keys, row_size / word, word),
                                .firsts = groups->firsts,
                                .row_words = row_size / word,
                                .capacity = capacity,
                                .count = groups->out.count,
                                .padded = job->out.padded};
}

static void launch_emit(gpu_plan *plan, const emit_params *groups) {
    const uint64_t tile_length = marked_tile_length(plan);
    const uint64_t padding = groups->out.padded ? one_wave(plan, groups->out.capacity / tile_length, 4) : 0;
    plan_launch(plan, KERNEL_emit_groups, marked_tile_block(plan, tile_length * sizeof(uint32_t)),
                max_of(groups->marks.cut.stretches, padding), groups);
}

void emit_groups(gpu_plan *plan, const unique_job *job, emit_params groups, idle_outputs idle) {
    const uint64_t capacity = job->out.capacity;
    groups.out = job->out;
    groups.firsts = column_of(job->out.first_indices, 0, job->out.index_width);
    if (groups.indices.base && inverse_needs_windows(plan, job)) {
        const inverse_params sorted = {
            .wanted = groups.wanted, .marks = groups.marks, .indices = groups.indices};
        invert_by_windows(plan, job, sorted, idle);
        groups.out.inverse = NULL;
    }
    const bool gathers = job->out.keys && !is_dense_array(&job->rows);
    const gather_rows_params gather = gathers ? plan_gather(plan, job, &groups) : (gather_rows_params){0};

    launch_emit(plan, &groups);
    if (!gathers) return;
    const block_shape block = group_block(plan, 0);
    plan_launch(plan, KERNEL_gather_rows, block,
                one_wave(plan, divide_up(capacity * gather.row_words, block.threads), 4), &gather);
    if (!counts_hold_firsts(job)) return;
    const group_outputs counts = {.counts = job->out.counts,
                                  .capacity = capacity,
                                  .index_width = job->out.index_width,
                                  .padded = job->out.padded};
    launch_emit(plan, &(emit_params){.wanted = groups.wanted, .marks = groups.marks, .out = counts});
}
