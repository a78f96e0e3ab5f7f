// A few places of long rows. Samples bracket each place. A sieve then reads the row once, counts the entries
// before each bracket, and lists those within it. The lists are shortened in the same way until one cluster
// can narrow each down to the wanted entry. Rows that are short enough go straight to their clusters.
//
// The samples choose only the speed. If a bracket has missed its place, or its list has overflowed, the last
// cluster narrows the whole row instead.
#include "gpu/kth/brackets/brackets.h"

#include "gpu/kth/brackets/params.h"
#include "gpu/kth/entries/entries.h"

enum {
    // Without brackets, each place reads its whole row. So a sort wins beyond this many places, unless each
    // search has a multiprocessor.
    DIRECT_PLACES = 2,
    SEVERAL_FROM = 8,  // times kth_block_min; in shorter rows a sort wins even for two places
    // A sample is a scattered read. One for so many keys costs about as much as the longer list would.
    KEYS_PER_SAMPLE = 128,
    SAMPLE_RANGE = 8,      // the most samples of a block, over the fewest
    FULL_TILE_BLOCKS = 4,  // the largest cluster whose blocks draw the most
    SIEVE_THREADS = 1024,  // that the sieve's registers allow a multiprocessor
};

static uint64_t bracket_count(const kth_job *job) { return kth_row_count(job) * job->count; }

bool brackets_suit(const gpu_plan *plan, const kth_job *job) {
    const gpu_tuning *tuning = plan->tuning;
    // The kernels count positions and tasks in 32 bits.
    if (job->in.length > INT32_MAX || element_count(job->in) * job->out.length / WARP_THREADS > INT32_MAX)
        return false;
    if (job->in.length > tuning->kth_block_limit) return job->count <= tuning->kth_brackets;
    if (job->in.length < tuning->kth_block_min * (job->count > 1 ? SEVERAL_FROM : 1)) return false;
    return job->count <= DIRECT_PLACES || bracket_count(job) <= plan->queue->limits.multiprocessors;
}

static uint64_t register_width(const kth_job *job) { return max_of(job->order.width, sizeof(uint32_t)); }

// Each kernel for 64-bit keys follows its twin in the list.
static kernel_id by_width(const kth_job *job, kernel_id for_32_bits) {
    return (kernel_id)(for_32_bits + (job->order.width == 8));
}

static void launch_search(gpu_plan *plan, brackets_params *params, kernel_id kernel, narrow_grid grid) {
    const kth_job *job = &params->rows.job;
    params->tasks = (uint32_t)grid.searches;
    params->stashed = (uint32_t)grid.stashed;
    launch_narrowing(plan, by_width(job, kernel), grid, 2 * register_width(job), &params->shared, params);
}

// A sample is one tile in each block. Their number is a power of two.
static narrow_grid sample_grid(gpu_plan *plan, const kth_job *job, uint64_t length) {
    const gpu_tuning *tuning = plan->tuning;
    const uint64_t searches = 2 * bracket_count(job);
    const uint64_t threads = power_of_two_from(
        divide_up(length, (uint64_t)KEYS_PER_SAMPLE * STREAM_TILE_SIZE / register_width(job)));
    uint64_t size = power_of_two_from(divide_up(2 * threads, tuning->narrowing_threads));
    while (size > 1 && plan_clusters_at_once(plan, by_width(job, KERNEL_kth_sample_32), size) < searches)
        size /= 2;
    // A multiprocessor gathers its samples one by one, so only the blocks of small clusters take a full tile.
    const uint64_t most = tuning->narrowing_threads / (size > FULL_TILE_BLOCKS ? 2 : 1);
    const uint64_t fewest = max_of(tuning->narrowing_threads / SAMPLE_RANGE, WARP_THREADS);
    return (narrow_grid){searches, size, max_of(min_of(threads / size, most), fewest), 0};
}

static narrow_grid output_grid(gpu_plan *plan, const brackets_params *params, uint64_t length) {
    const kth_job *job = &params->rows.job;
    narrow_grid grid = narrow_grid_for(plan, by_width(job, KERNEL_kth_narrow_32), bracket_count(job), length,
                                       params->level ? 2 * register_width(job) : job->order.width);
    if (params->level) grid.stashed = 0;
    return grid;
}

// Whether sources of this length are too long for their clusters, or too many to be read three times.
static bool wants_level(gpu_plan *plan, const brackets_params *params, uint64_t length) {
    const gpu_tuning *tuning = plan->tuning;
    if (length <= tuning->kth_block_limit || params->level == BRACKET_LEVELS) return false;
    const narrow_grid grid = output_grid(plan, params, length);
    const uint64_t words =
        length * (params->level ? 2 : 1) * register_width(&params->rows.job) / sizeof(uint32_t);
    return words > grid.size * tuning->kth_share || grid.searches * words > tuning->kth_direct;
}

static void launch_sieve(gpu_plan *plan, brackets_params *params, uint64_t longest) {
    const kth_job *job = &params->rows.job;
    const uint64_t threads = plan->tuning->sieve_threads;
    params->tiles = (uint32_t)divide_up(longest, threads * STREAM_TILE_SIZE / register_width(job));
    params->tasks = (uint32_t)(kth_row_count(job) * (params->level ? job->count : 1) * params->tiles);
    block_shape shape = scanning_shape(&params->shared, threads);
    if (!params->slack) {
        plan_launch(plan, by_width(job, KERNEL_kth_sieve_32), shape, params->tasks, params);
        return;
    }
    params->shared.zones = shared_take(&shape, ZONES_SIZE);
    const uint64_t resident = plan->queue->limits.multiprocessors * (SIEVE_THREADS / threads);
    params->tiles_per_block = (uint32_t)divide_up(params->tasks, resident);
    plan_launch_each(plan, by_width(job, KERNEL_kth_zones_32), shape,
                     divide_up(params->tasks, params->tiles_per_block), params);
}

void kth_by_brackets(gpu_plan *plan, const kth_rows *rows) {
    const kth_job *job = &rows->job;
    const uint64_t brackets = bracket_count(job), width = register_width(job),
                   sigmas = plan->tuning->kth_sigmas, percent = plan->tuning->kth_list_percent;
    brackets_params params = {.rows = *rows, .sigmas = (float)sigmas};
    uint64_t expected = job->in.length, longest = expected;
    for (; wants_level(plan, &params, expected); params.level++) {
        if (params.level == 0) params.nans = PLAN_TAKE(plan, row_nans, kth_row_count(job));
        const narrow_grid grid = sample_grid(plan, job, expected);
        const uint64_t samples = grid.size * grid.threads * STREAM_TILE_SIZE / width;
        // A bracket around the median spans the most samples.
        const uint64_t spanned = sigmas * square_root_up(samples) + sigmas * sigmas + 4;
        const uint64_t unwidened = longest * spanned / samples,
                       stripe = WARP_THREADS * STREAM_TILE_SIZE / width;
        // Zones count the places in all lists of a row in 31 bits.
        const bool takes_zones = params.level == 0 && job->count >= plan->tuning->kth_zoned &&
                                 job->count * (unwidened + stripe) * percent / 100 <= INT32_MAX;
        params.slack = takes_zones ? (uint32_t)stripe - 1 : 0;
        const uint64_t capacity = min_of((unwidened + params.slack + 1) * percent / 100, longest);
        params.levels[params.level] = (bracket_level){
            .ends = arena_take(plan->workspace, 2 * brackets * 2 * width),
            .counts = PLAN_TAKE(plan, bracket_counts, brackets),
            .lists = arena_take(plan->workspace, brackets * capacity * 2 * width),
            .capacity = (uint32_t)capacity,
        };
        launch_search(plan, &params, KERNEL_kth_sample_32, grid);
        launch_sieve(plan, &params, longest);
        expected = expected * spanned / samples;
        longest = capacity;
    }
    launch_search(plan, &params, KERNEL_kth_narrow_32, output_grid(plan, &params, expected));
}
