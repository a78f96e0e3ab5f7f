#include "gpu/runtime/tuning.h"

#include "gpu/tables.h"

// What every real card takes. A field moves into the rows once two of them differ in it.
// clang-format off
#define COMMON_FIELDS \
    .short_threads = 128, \
    .network_limit = 256, \
    .finish_threads = 512, \
    .slice_min_tile = 2048, \
    .slice_samples = 12, \
    .merge_threads = 512, \
    .survey_min = 1 << 22, \
    .split_threads = 512, \
    .partition_threads = 512, \
    .band_buckets = 16, \
    .max_digits = 255, \
    .samples_per_digit = 16, \
    .upper_samples = 32, \
    .clump_min = 1 << 24, \
    .buckets_per_block = 4, \
    .slack_percent = 310, \
    .tight_slack_percent = 195, \
    .radix_threads = 512, \
    .radix_tile_limit = 1 << 14, \
    .portion_tiles = 1 << 15, \
    .batch_spans = 1 << 16, \
    .narrow_limit = UINT32_MAX, \
    .staging_piece = 4 << 20, \
    .group_threads = 256, \
    .group_stretches = 12, \
    .tally_threads = 1024, \
    .tally_min = 1 << 18, \
    .numbers_limit = 1024, \
    .short_array = 1024, \
    .direct_inverse = 1 << 19, \
    .bin_bits = 8, \
    .round_min = 1 << 15, \
    .round_share = 32, \
    .top_k_network_length = 1024, \
    .top_k_network_k = 64, \
    .top_k_network_fill = 384, \
    .top_k_threads = 512, \
    .top_k_blocks = 2, \
    .top_k_room = 1280, \
    .top_k_sieve_min = 1 << 21, \
    .top_k_min_part = 8192, \
    .top_k_part_share = 24, \
    .top_k_samples = 512, \
    .top_k_sigmas = 4, \
    .top_k_sieve_sigmas = 6
// clang-format on

// For an H100. Two blocks of 512 threads fill a multiprocessor's registers, and two of 97 KB still leave it
// 60 KB of L1. Slices win up to where one partition level ends.
const gpu_tuning TUNING_HOPPER = {
    .name = "227k",
    COMMON_FIELDS,
    .block_shared = 227 << 10,
    .pass_shared = 97 << 10,
    .finish_shared = 113 << 10,
    .prefetches = 1,
    .waves = 32,
    .tail_blocks = 4,
    .compare_limit = 10000,
    .finish_max_threads = 1024,
    .slice_limit = 1300000,
    .gather_threads = 288,
    .replica_bits = 4,
    .staging_threads = 16,

    // One large block a multiprocessor tallies best: its cache hits more often, and fewer blocks add their
    // counts to the same entries. A table of 2^24 entries outgrows L2, and is slower than the sort.
    .tally_cache_bits = 14,
    .tally_entries = 1 << 22,
    .window_bits = 14,

    // 72 KB hold the candidates for k = 4096.
    .top_k_shared = 72 << 10,
    .top_k_look_ahead = 1,
    .top_k_sieve_samples = 8192,
};

// Fits the 64 KB of sm_75, the least of any card that CUDA 13 supports. Not tuned on any card.
const gpu_tuning TUNING_PORTABLE = {
    .name = "64k",
    COMMON_FIELDS,
    .block_shared = 64 << 10,
    .pass_shared = 64 << 10,
    .finish_shared = 64 << 10,
    .waves = 16,
    .tail_blocks = 2,
    .compare_limit = 4096,
    .finish_max_threads = 512,
    .slice_limit = 1 << 18,
    .gather_threads = 512,
    .replica_bits = 3,
    .staging_threads = 8,

    .tally_cache_bits = 12,
    .tally_entries = 1 << 20,
    .window_bits = 13,

    .top_k_shared = 36 << 10,
    .top_k_sieve_samples = 4096,
};

// Two warps a block, few digits and poor samples: buckets overflow often.
const gpu_tuning TUNING_TINY = {
    .name = "tiny",
    .block_shared = 64 << 10,
    .pass_shared = 64 << 10,
    .finish_shared = 64 << 10,
    .prefetches = 1,
    .waves = 1,
    .tail_blocks = 1,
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
    .split_threads = 64,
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

    .group_threads = 64,
    .group_stretches = 2,
    .tally_threads = 64,
    .tally_cache_bits = 5,
    .tally_min = 2000,
    .tally_entries = 1 << 11,
    .numbers_limit = 300,
    .short_array = 200,
    .direct_inverse = 1500,
    .window_bits = 11,
    .bin_bits = 2,
    .round_min = 2000,
    .round_share = 3,

    // Small buffers and thresholds with little margin, so that every repair is common.
    .top_k_network_length = 300,
    .top_k_network_k = 256,
    .top_k_network_fill = 16,
    .top_k_threads = 64,
    .top_k_blocks = 6,
    .top_k_shared = 6 << 10,
    .top_k_room = 600,
    .top_k_min_part = 500,
    .top_k_part_share = 4,
    .top_k_look_ahead = 2,
    .top_k_samples = 16,
    .top_k_sigmas = 0,
    .top_k_sieve_samples = 256,
    .top_k_sieve_sigmas = 1,
};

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
