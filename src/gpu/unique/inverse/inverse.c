#include "gpu/unique/inverse/inverse.h"

#include "gpu/marks/marks.h"
#include "gpu/unique/outputs/idle.h"

// Each pass bins the positions by its share of the bits above a window's.
typedef struct inverse_passes {
    uint32_t count, window_bits, binned_bits;
} inverse_passes;

bool inverse_needs_windows(const gpu_plan *plan, const unique_job *job) {
    const uint64_t length = job->rows.count;
    return job->out.inverse && length > plan->tuning->direct_inverse && length <= plan->tuning->narrow_limit;
}

// Takes the fewest passes. A window holds at least a tile. With several passes it is larger, so that each
// needs fewer bins.
static inverse_passes choose_passes(const gpu_plan *plan, uint64_t length) {
    const uint32_t bin_bits = (uint32_t)plan->tuning->bin_bits, most = (uint32_t)plan->tuning->window_bits;
    const uint32_t tile_bits = bit_length(marked_tile_length(plan) - 1);
    const uint32_t bits = (uint32_t)max_of(bit_length(length - 1), most + 1);
    const uint32_t count = (uint32_t)divide_up(bits - most, bin_bits);
    const uint32_t preferred = (uint32_t)min_of(most, tile_bits + count - 1);
    const uint32_t binned_bits = (uint32_t)min_of(bits - preferred, (uint64_t)count * bin_bits);
    return (inverse_passes){count, bits - binned_bits, binned_bits};
}

static uint32_t bin_shift(inverse_passes passes, uint32_t pass) {
    return passes.window_bits + passes.binned_bits * (passes.count - 1 - pass) / passes.count;
}

void invert_by_windows(gpu_plan *plan, const unique_job *job, inverse_params params, idle_outputs idle) {
    const size_t used = plan->workspace->used;
    const uint64_t length = job->rows.count, threads = plan->tuning->group_threads;
    const inverse_passes passes = choose_passes(plan, length);
    const uint64_t most_bins = ((length - 1) >> passes.window_bits) + 1;
    params.inverse = column_of(job->out.inverse, length, job->out.index_width);
    params.filled = plan_take_zeroed(plan, passes.count * most_bins * sizeof(uint32_t));

    // The passes write the two buffers by turns, and the last pass writes buffers[0].
    idle.arrays[IDLE_INVERSE].start = NULL;
    void *buffers[2] = {job->out.inverse, NULL};
    if (job->out.index_width < sizeof(uint64_t))
        buffers[0] = borrow_column(plan, &idle, length, sizeof(uint64_t)).base;
    if (passes.count > 1) buffers[1] = borrow_column(plan, &idle, length, sizeof(uint64_t)).base;

    // The arrays of BinningArrays.
    const block_shape block =
        marked_tile_block(plan, 2 * threads * sizeof(uint32_t) + marked_tile_length(plan) * sizeof(uint64_t));
    for (uint32_t pass = 0; pass < passes.count; pass++, params.filled += most_bins) {
        params.target = buffers[(passes.count - 1 - pass) % 2];
        params.bin_shift = bin_shift(passes, pass);
        if (pass) {
            plan_launch(plan, KERNEL_rebin_inverse, block,
                        one_wave(plan, divide_up(length, marked_tile_length(plan)), 4), &params);
        } else {
            plan_launch(plan, KERNEL_bin_inverse, block, params.marks.cut.stretches, &params);
        }
        params.source = params.target;
        params.source_shift = params.bin_shift;
    }
    plan_launch_resident(plan, KERNEL_place_inverse,
                         group_block(plan, sizeof(uint32_t) << passes.window_bits),
                         one_wave(plan, most_bins, 4), &params);
    plan->workspace->used = used;
}
