#include "gpu/tuning.h"

#include "gpu/tables.h"

// For an H100. Two blocks of 512 threads fill a multiprocessor's registers, and two of 97 KB still leave it
// some L1.
const gpu_tuning TUNING_HOPPER = {.block_shared = 227 << 10,
                                  .pass_shared = 97 << 10,
                                  .finish_shared = 113 << 10,
                                  .prefetches = 1,
                                  .waves = 32,
                                  .compare_limit = 10000,
                                  .short_threads = 128,
                                  .network_limit = 256,
                                  .finish_threads = 512,
                                  .finish_max_threads = 1024,
                                  .slice_limit = 1300000,
                                  .slice_min_tile = 2048,
                                  .slice_samples = 12,
                                  .merge_threads = 512,
                                  .survey_min = 1 << 22,
                                  .partition_threads = 512,
                                  .gather_threads = 288,
                                  .band_buckets = 16,
                                  .max_digits = 255,
                                  .samples_per_digit = 16,
                                  .upper_samples = 32,
                                  .clump_min = 1 << 24,
                                  .buckets_per_block = 4,
                                  .slack_percent = 310,
                                  .tight_slack_percent = 195,
                                  .replica_bits = 4,
                                  .radix_threads = 512,
                                  .radix_tile_limit = 1 << 14,
                                  .portion_tiles = 1 << 15,
                                  .batch_spans = 1 << 16,
                                  .narrow_limit = UINT32_MAX,
                                  .staging_piece = 4 << 20,
                                  .staging_threads = 16,
                                  UNIQUE_TUNING_HOPPER TOP_K_TUNING_HOPPER};

// Fits the 64 KB of sm_75, the least of any card that CUDA 13 supports. Not tuned on any card.
const gpu_tuning TUNING_PORTABLE = {.block_shared = 64 << 10,
                                    .pass_shared = 64 << 10,
                                    .finish_shared = 64 << 10,

                                    .waves = 16,
                                    .compare_limit = 4096,
                                    .short_threads = 128,
                                    .network_limit = 256,
                                    .finish_threads = 512,
                                    .finish_max_threads = 512,
                                    .slice_limit = 1 << 18,
                                    .slice_min_tile = 2048,
                                    .slice_samples = 12,
                                    .merge_threads = 512,
                                    .survey_min = 1 << 22,
                                    .partition_threads = 512,
                                    .gather_threads = 512,
                                    .band_buckets = 16,
                                    .max_digits = 255,
                                    .samples_per_digit = 16,
                                    .upper_samples = 32,
                                    .clump_min = 1 << 24,
                                    .buckets_per_block = 4,
                                    .slack_percent = 310,
                                    .tight_slack_percent = 195,
                                    .replica_bits = 3,
                                    .radix_threads = 512,
                                    .radix_tile_limit = 1 << 14,
                                    .portion_tiles = 1 << 15,
                                    .batch_spans = 1 << 16,
                                    .narrow_limit = UINT32_MAX,
                                    .staging_piece = 4 << 20,
                                    .staging_threads = 8,
                                    UNIQUE_TUNING_PORTABLE TOP_K_TUNING_PORTABLE};

// Two warps a block, few digits and poor samples: buckets overflow often.
const gpu_tuning TUNING_TINY = {.block_shared = 64 << 10,
                                .pass_shared = 64 << 10,
                                .finish_shared = 64 << 10,
                                .prefetches = 1,
                                .waves = 1,
                                .compare_limit = 600,
                                .short_threads = 32,
                                .network_limit = 128,
                                .finish_threads = 64,
                                .finish_max_threads = 96,
                                .slice_limit = 2200,
                                .slice_min_tile = 256,
                                .slice_samples = 3,
                                .merge_threads = 64,
                                .survey_min = 2500,
                                .partition_threads = 64,
                                .gather_threads = 32,
                                .band_buckets = 4,
                                .max_digits = 5,
                                .samples_per_digit = 4,
                                .upper_samples = 8,
                                .clump_min = 5000,
                                .buckets_per_block = 3,
                                .slack_percent = 250,
                                .tight_slack_percent = 195,
                                .replica_bits = 4,
                                .radix_threads = 256,
                                .radix_tile_limit = 1 << 10,
                                .portion_tiles = 4,
                                .batch_spans = 3,
                                .narrow_limit = 56000,
                                .staging_piece = 1000,
                                .staging_threads = 3,
                                UNIQUE_TUNING_TINY TOP_K_TUNING_TINY};

static _Thread_local const gpu_tuning *forced_row;

void tuning_force(const gpu_tuning *row) { forced_row = row; }

const gpu_tuning *tuning_for(const gpu_limits *limits) {
    if (forced_row) return forced_row;
    return limits->shared_per_block >= TUNING_HOPPER.block_shared ? &TUNING_HOPPER : &TUNING_PORTABLE;
}

size_t tuning_switches(const gpu_tuning *row, uint64_t lengths[TUNING_MAX_SWITCHES]) {
    size_t count = 0;
    lengths[count++] = row->network_limit;
    lengths[count++] = row->short_threads * ITEMS_PER_THREAD;
    lengths[count++] = row->slice_limit;
    lengths[count++] = row->survey_min - 1;
    lengths[count++] = row->portion_tiles * row->radix_tile_limit;
    lengths[count++] = row->narrow_limit;
    lengths[count++] = row->finish_threads * ITEMS_PER_THREAD;
    lengths[count++] = row->finish_max_threads * ITEMS_PER_THREAD;
    uint64_t buckets = 1;
    for (int level = 0; level < MAX_LEVELS; level++) {
        buckets *= row->max_digits;
        lengths[count++] = buckets * row->finish_threads * ITEMS_PER_THREAD * 100 / row->slack_percent;
        lengths[count++] = buckets * row->finish_max_threads * ITEMS_PER_THREAD * 100 / row->slack_percent;
    }
    return count;
}
