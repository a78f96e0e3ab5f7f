#include "gpu/unique/tally/tally.h"

#include "gpu/marks/grids.h"
#include "gpu/unique/tally/params.h"

enum {
    KEYS_PER_ENTRY = 4,  // at least, so that clearing the table stays cheap beside reading the keys
    SUM_STRETCHES = 4,   // for each multiprocessor: as many blocks of emit_tally as run at once
};

static bool is_numbered(const unique_job *job) { return job->grouping == LANESORT_GROUPING_NUMBERED; }

bool tally_always_fits(const unique_job *job) { return job->rows.first.order.width <= 2 && !job->nans_apart; }

static uint32_t choose_entries(const gpu_plan *plan, const unique_job *job) {
    const uint32_t width = job->rows.first.order.width;
    if (is_numbered(job)) return (uint32_t)job->out.capacity;
    if (job->rows.first.order.kind == KEY_BOOL) return 2;
    if (width <= 2) return 1u << 8 * width;
    return (uint32_t)min_of(plan->tuning->tally_entries,
                            (uint64_t)1 << bit_length(job->rows.count / KEYS_PER_ENTRY / 2));
}

// One fill clears the state and both tables.
static void take_tables(gpu_plan *plan, tally_params *params) {
    const unique_job *job = &params->job;
    const bool needs_firsts =
        job->out.first_indices || (job->out.keys && job->rows.first.order.kind != KEY_INTEGER);
    const uint64_t counts = needs_groups(job) ? params->entries : 0,
                   firsts = needs_firsts ? params->entries : 0;
    char *cleared = plan_take_zeroed(plan, ARENA_ALIGNMENT + (counts + firsts) * sizeof(counter64));
    counter64 *tables = (counter64 *)(void *)(cleared + ARENA_ALIGNMENT);
    params->state = (tally_state *)(void *)cleared;
    if (counts) params->counts = tables;
    if (firsts) params->inverted_firsts = tables + counts;
    if (job->out.inverse && !is_numbered(job)) params->groups = PLAN_TAKE(plan, uint32_t, params->entries);
    params->sums = PLAN_TAKE(plan, tally_sum, params->stretches);
}

static void count_keys(gpu_plan *plan, tally_params *params) {
    const gpu_tuning *tuning = plan->tuning;
    const key_order *order = &params->job.rows.first.order;
    const uint64_t keys = params->job.rows.count;
    block_shape block = {(uint32_t)tuning->tally_threads, sizeof(tally_keys_shared)};
    const uint64_t blocks = one_wave(plan, divide_up(keys, (uint64_t)block.threads * STREAMED_PER_THREAD), 1);
    if (order->kind == KEY_BOOL) {
        plan_launch(plan, KERNEL_tally_bools, block, blocks, params);
        return;
    }
    // A slot has a count, and perhaps a first position. In a cache it also has a tag.
    const uint64_t slot_size = (params->inverted_firsts ? 2 : 1) * sizeof(uint32_t),
                   tag_size = sizeof(uint32_t);
    shared_take(&block, LATE_SLOTS * (slot_size + tag_size));
    const uint64_t room = tuning->tally_shared - block.shared_size;
    params->slots = (uint32_t)(room / slot_size / 4 * 4);
    params->cache_bits = bit_length(room / (slot_size + tag_size)) - 1;
    // A block counts its positions in 32 bits.
    params->most_windows = (uint32_t)(keys > UINT32_MAX / 2 ? 1 : min_of(tuning->tally_windows, blocks));
    block.shared_size = (uint32_t)tuning->tally_shared;
    plan_launch_each(plan, order->width == 8 ? KERNEL_tally_keys_64 : KERNEL_tally_keys_32, block, blocks,
                     params);
}

const uint32_t *group_by_tally(gpu_plan *plan, const unique_job *job) {
    const size_t used = plan->workspace->used;
    const uint64_t keys = job->rows.count;
    const bool wide = job->rows.first.order.width == 8;
    const block_shape block = group_block(plan, sizeof(tally_sums_shared));
    tally_params params = {.job = *job, .entries = choose_entries(plan, job)};
    params.mask = is_numbered(job) ? UINT32_MAX : params.entries - 1;
    params.stretches = (uint32_t)one_wave(plan, params.entries / block.threads + 1, SUM_STRETCHES);
    take_tables(plan, &params);

    count_keys(plan, &params);
    plan_launch(plan, KERNEL_sum_tally, block, params.stretches, &params);
    const uint64_t padding = job->out.padded ? job->out.capacity / block.threads : 0;
    plan_launch(plan, KERNEL_emit_tally, block,
                one_wave(plan, max_of(params.stretches, padding), SUM_STRETCHES), &params);
    if (job->out.inverse) {
        const uint64_t tiles = divide_up(keys, (uint64_t)block.threads * STREAMED_PER_THREAD);
        plan_launch(plan, wide ? KERNEL_look_up_groups_64 : KERNEL_look_up_groups_32, group_block(plan, 0),
                    one_wave(plan, tiles, 5), &params);
    }
    plan->workspace->used = used + ARENA_ALIGNMENT;
    return &params.state->out_of_range;
}
