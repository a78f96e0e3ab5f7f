#include "gpu/kth/brackets/brackets.h"

#include "gpu/kth/brackets/params.h"
#include "gpu/kth/entries/entries.h"

enum {
    DIRECT_OUTPUTS = 2,  // of a row without brackets, each of which reads it all; a sort is faster than more
    // A sample is a scattered read. One for so many keys costs about as much as the longer list would.
    KEYS_PER_SAMPLE = 128,
    SAMPLE_RANGE = 8,  // the most samples, over the fewest
};

bool brackets_suit(const gpu_plan *plan, const kth_job *job) {
    const gpu_tuning *tuning = plan->tuning;
    // The kernels count positions and tasks in 32 bits.
    if (job->in.length > INT32_MAX || element_count(job->in) * job->out.length / WARP_THREADS > INT32_MAX)
        return false;
    if (job->in.length > tuning->kth_block_limit) return job->count <= tuning->kth_brackets;
    return job->in.length >= tuning->kth_block_min && job->out.length <= DIRECT_OUTPUTS;
}

static uint64_t register_width(const kth_job *job) { return max_of(job->order.width, sizeof(uint32_t)); }

static void launch_narrowing(gpu_plan *plan, brackets_params *params, uint64_t threads, uint64_t searches) {
    const uint64_t width = register_width(&params->rows.job);
    params->tasks = (uint32_t)searches;
    plan_launch(plan, width == 8 ? KERNEL_kth_narrow_64 : KERNEL_kth_narrow_32,
                narrow_shape(&params->shared, threads, sizeof(uint32_t), 2 * width), searches, params);
}

static void launch_sieve(gpu_plan *plan, brackets_params *params, uint64_t longest) {
    const kth_job *job = &params->rows.job;
    const uint64_t threads = plan->tuning->sieve_threads, width = register_width(job);
    params->tiles = (uint32_t)divide_up(longest, threads * STREAM_TILE_SIZE / width);
    params->tasks = (uint32_t)(kth_row_count(job) * (params->level ? job->count : 1) * params->tiles);
    plan_launch(plan, width == 8 ? KERNEL_kth_sieve_64 : KERNEL_kth_sieve_32,
                narrow_shape(&params->shared, threads, 0, 0), params->tasks, params);
}

void kth_by_brackets(gpu_plan *plan, const kth_rows *rows) {
    const gpu_tuning *tuning = plan->tuning;
    const kth_job *job = &rows->job;
    const uint64_t brackets = kth_row_count(job) * job->count, width = register_width(job),
                   sigmas = tuning->kth_sigmas;
    brackets_params params = {.rows = *rows, .sigmas = (float)sigmas};
    uint64_t expected = job->in.length, longest = expected;
    if (expected > tuning->kth_block_limit) params.nans = PLAN_TAKE(plan, row_nans, kth_row_count(job));
    for (; expected > tuning->kth_block_limit && params.level < BRACKET_LEVELS; params.level++) {
        // A sample is one tile of the block that searches it.
        const uint64_t threads = max_of(narrow_threads_for(plan, expected / KEYS_PER_SAMPLE, width),
                                        tuning->narrow_threads / SAMPLE_RANGE);
        const uint32_t sample_bits = bit_length(threads * STREAM_TILE_SIZE / width - 1);
        // A bracket around the median spans the most samples. Its list has room for twice what is expected.
        const uint64_t spanned = sigmas * square_root_up((uint64_t)1 << sample_bits) + sigmas * sigmas + 4;
        const uint64_t capacity = min_of((2 * longest * spanned >> sample_bits) + 1, longest);
        params.levels[params.level] = (bracket_level){
            .ends = arena_take(plan->workspace, 2 * brackets * 2 * width),
            .counts = PLAN_TAKE(plan, bracket_counts, brackets),
            .lists = arena_take(plan->workspace, brackets * capacity * 2 * width),
            .capacity = (uint32_t)capacity,
        };
        launch_narrowing(plan, &params, threads, 2 * brackets);
        launch_sieve(plan, &params, longest);
        expected = expected * spanned >> sample_bits;
        longest = capacity;
    }
    params.finishes = true;
    launch_narrowing(plan, &params, narrow_threads_for(plan, expected, width),
                     brackets * outputs_per_place(job));
}
