#include "gpu/kth/brackets/brackets.h"

#include "gpu/kth/brackets/params.h"
#include "gpu/kth/entries/entries.h"

enum {
    DIRECT_OUTPUTS = 2,  // of a row without brackets, each of which reads it all; a sort is faster than more
    KEYS_PER_SAMPLE =
        64,            // a sample is a scattered read, and costs about as much as sieving half as many keys
    SAMPLE_RANGE = 8,  // the most samples, over the fewest
};

bool brackets_suit(const gpu_plan *plan, const kth_job *job) {
    const gpu_tuning *tuning = plan->tuning;
    if (job->in.length < tuning->kth_block_min || job->in.length > INT32_MAX) return false;
    return job->in.length <= tuning->kth_block_limit ? job->out.length <= DIRECT_OUTPUTS
                                                     : job->count <= tuning->kth_brackets;
}

// 1 for entries of 8 bytes, and 2 for those of 16.
static uint64_t entry_words(const kth_job *job) { return job->order.width == 8 ? 2 : 1; }

static void launch_narrowing(gpu_plan *plan, brackets_params *params, uint64_t blocks, uint64_t length) {
    const uint64_t words = entry_words(&params->rows.job), entry_size = words * sizeof(uint64_t);
    const uint64_t most = max_of(plan->tuning->narrow_threads / words, WARP_THREADS);
    const uint64_t threads = narrow_threads_for(plan, blocks, length, most);
    block_shape shape = narrow_shape(&params->shared, threads, NARROW_BINS_PER_THREAD * threads,
                                     sizeof(uint32_t), NARROW_KEPT_PER_THREAD * threads * entry_size);
    if (!params->finishes) params->shared.samples = shared_take(&shape, length * entry_size);
    plan_launch(plan, words == 2 ? KERNEL_kth_narrow_64 : KERNEL_kth_narrow_32, shape, blocks, params);
}

static void launch_sieve(gpu_plan *plan, brackets_params *params, uint64_t longest) {
    const kth_job *job = &params->rows.job;
    const uint64_t threads = plan->tuning->sieve_threads, words = entry_words(job);
    const uint64_t item_size = words * (params->level ? sizeof(uint64_t) : sizeof(uint32_t));
    const uint64_t sources = kth_row_count(job) * (params->level ? job->count : 1);
    params->tiles = (uint32_t)divide_up(longest, threads * STREAM_TILE_SIZE / item_size);
    plan_launch(plan, words == 2 ? KERNEL_kth_sieve_64 : KERNEL_kth_sieve_32,
                narrow_shape(&params->shared, threads, 0, 0, 0), sources * params->tiles, params);
}

void kth_by_brackets(gpu_plan *plan, const kth_rows *rows) {
    const gpu_tuning *tuning = plan->tuning;
    const kth_job *job = &rows->job;
    const uint64_t brackets = kth_row_count(job) * job->count, words = entry_words(job);
    const uint64_t most_samples = tuning->kth_samples / words, sigmas = tuning->kth_sigmas;
    brackets_params params = {.rows = *rows, .sigmas = (float)sigmas};
    uint64_t expected = job->in.length, longest = expected;
    if (expected > tuning->kth_block_limit) params.nans = PLAN_TAKE(plan, row_nans, kth_row_count(job));
    for (; expected > tuning->kth_block_limit && params.level < BRACKET_LEVELS; params.level++) {
        const uint64_t samples =
            min_of(power_of_two_from(max_of(expected / KEYS_PER_SAMPLE, tuning->kth_samples / SAMPLE_RANGE)),
                   most_samples);
        const uint32_t sample_bits = bit_length(samples - 1);
        // A bracket around the median is the widest. Its list has room for twice what is expected, and for
        // the ties that a warp keeps together at each end.
        const uint64_t width = sigmas * square_root_up(samples) + sigmas * sigmas + 4;
        const uint64_t capacity =
            min_of((2 * longest * width >> sample_bits) + 2 * WARP_THREADS * ITEMS_PER_THREAD, longest);
        params.levels[params.level] = (bracket_level){
            .ends = PLAN_TAKE(plan, uint64_t, 2 * brackets * words),
            .counts = PLAN_TAKE(plan, counter64, brackets),
            .lists = PLAN_TAKE(plan, uint64_t, brackets * capacity * words),
            .capacity = (uint32_t)capacity,
            .sample_bits = sample_bits,
        };
        launch_narrowing(plan, &params, 2 * brackets, samples);
        launch_sieve(plan, &params, longest);
        expected = expected * width >> sample_bits;
        longest = capacity;
    }
    params.finishes = true;
    launch_narrowing(plan, &params, brackets * outputs_per_place(job), expected);
}
