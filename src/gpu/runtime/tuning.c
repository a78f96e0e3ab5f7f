#include "gpu/runtime/tuning.h"

#include "gpu/device/types.h"

// A row takes every default, and then overrides some.
#define TUNING_FIELD(field, value) .field = (value),
#pragma GCC diagnostic ignored "-Woverride-init"
// NOLINTBEGIN(readability-duplicate-include)

// sm_90 and sm_100, such as the H100 and B200.
const gpu_tuning TUNING_227K = {
#include "gpu/runtime/tuning_fields.h"
    .name = "227k",
};

// sm_80, such as the A100.
const gpu_tuning TUNING_163K = {
#include "gpu/runtime/tuning_fields.h"
    .name = "163k",
    .block_shared = 163 << 10,
    .pass_shared = 65 << 10,    // two such blocks leave 60 KB of L1
    .finish_shared = 81 << 10,  // and two of these fill a multiprocessor's 164 KB
    .largest_cluster = 1,
    .tally_shared = 99 << 10,
    .compact_threads = 256,
    .top_k_groups = 4096,
    .top_k_most_threads = 768,
    .narrowing_stash = 0,
};

// sm_86, sm_89 and sm_120, such as the L40S and the RTX 3090 to 5090.
const gpu_tuning TUNING_99K = {
#include "gpu/runtime/tuning_fields.h"
    .name = "99k",
    .block_shared = 99 << 10,
    .pass_shared = 49 << 10,  // two blocks fill a multiprocessor's 100 KB, and mostly beat one large one
    .finish_shared = 99 << 10,
    .largest_cluster = 1,
    .replica_bits = 3,      // leaves a pass over 32-bit keys a thread for every digit
    .finish_threads = 480,  // the most for which two blocks of 32-bit keys alone fit
    .slack_percent = 290,   // two levels then reach 2^27 items of 12 bytes
    .tally_shared = 99 << 10,
    .compact_threads = 256,
    .top_k_most_threads = 512,
    .top_k_groups = 2048,
    .top_k_ranked_size = 16 << 10,
    .top_k_bin_bits = 10,  // which leaves room for those entries
    .narrowing_stash = 0,
};

// sm_75, such as the T4. These values fit its limits, and have not been swept.
const gpu_tuning TUNING_64K = {
#include "gpu/runtime/tuning_fields.h"
    .name = "64k",
    .block_shared = 64 << 10,
    .pass_shared = 64 << 10,
    .finish_shared = 64 << 10,
    .largest_cluster = 1,
    .prefetches = 0,  // it has no bulk prefetch

    // Smaller blocks and tables, to fit the shared memory.
    .compare_limit = 4096,
    .finish_max_threads = 512,
    .slice_limit = 1 << 18,
    .replica_bits = 3,
    .tally_shared = 64 << 10,
    .compact_threads = 192,
    .window_bits = 13,
    .top_k_threads = 256,
    .top_k_most_threads = 256,
    .top_k_groups = 2048,
    .top_k_ranked_size = 8 << 10,
    .top_k_bin_bits = 10,
    .narrowing_most_threads = 512,
    .narrowing_stash = 0,

    // A multiprocessor mostly holds one block, and the card has a small L2 and a slower bus.
    .gather_threads = 512,
    .waves = 16,
    .tail_blocks = 2,
    .tally_entries = 1 << 20,
    .staging_threads = 8,
};

// Two warps a block, few digits and poor samples: buckets overflow often.
const gpu_tuning TUNING_TINY = {
#include "gpu/runtime/tuning_fields.h"
    .name = "tiny",
    .block_shared = 64 << 10,
    .pass_shared = 64 << 10,
    .finish_shared = 64 << 10,
    .waves = 1,
    .tail_blocks = 1,
    .largest_cluster = 4,
    .compare_limit = 600,
    .short_threads = 32,
    .network_limit = 128,
    .segment_waves = 1,
    .finish_threads = 64,
    .finish_max_threads = 96,
    .axis_band_length = 2000,
    .axis_band_size = 4096,
    .large_tile_limit = 7500,
    .slice_limit = 2200,
    .slice_min_length = 1100,
    .slice_min_blocks = 2,
    .slice_min_part = 200,
    .slice_samples = 4,
    .slice_sigmas = 0,
    .cluster_warps = 4,
    .merge_threads = 64,
    .counting_min = 20000,
    .wide_min = 6000,
    .wide_threads = 96,
    .wide_sigmas = 3,
    .wide_own_rounds = 1,
    .wide_cells = 256,
    .wide_all_cells = 0,
    .wide_bundle_digits = 2,
    .wide_digit_run = 600,
    .wide_long_run = 250,
    .wide_run = 900,
    .wide_least_run = 350,
    .wide_ragged_min = 9000,
    .wide_split_digits = 70,
    .wide_slack_percent = 200,
    .wide_gap_samples = 4,
    .wide_oversized_percent = 50,
    .wide_takes_any = 1,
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
    .tally_shared = 5 << 10,
    .tally_windows = 2,
    .tally_min = 2000,
    .tally_entries = 1 << 11,
    .numbers_limit = 300,
    .numbers_length = 5000,
    .short_array = 200,
    .compact_min = 1500,
    .compact_threads = 64,
    .direct_inverse = 1500,
    .window_bits = 11,
    .bin_bits = 2,
    .round_min = 2000,
    .round_share = 3,

    // Small tiles and few bins, so that every method and many rounds are common.
    .top_k_network_length = 300,
    .top_k_network_k = 256,
    .top_k_network_fill = 16,
    .top_k_threads = 64,
    .top_k_most_threads = 128,
    .top_k_min_share = 500,
    .top_k_bin_bits = 9,
    .top_k_groups = 300,
    .top_k_grouped_min = 200,
    .top_k_own_read = 8000,
    .top_k_ranked_size = 4 << 10,
    .top_k_giant = 2048,
    .top_k_parts_cost = 2000,

    .kth_block_min = 100,
    .kth_block_limit = 1100,
    .kth_share = 1500,
    .kth_direct = 12000,
    .narrowing_threads = 64,
    .narrowing_most_threads = 96,
    .narrowing_min_share = 300,
    .kth_sigmas = 1,
    .kth_list_percent = 100,
    .kth_brackets = 5,
    .sieve_threads = 64,
    .filter_share = 700,
    .filter_list = 300,
    .filter_top_k = 200,
};
// NOLINTEND(readability-duplicate-include)

const gpu_tuning *const TUNING_ROWS[] = {&TUNING_227K, &TUNING_163K, &TUNING_99K, &TUNING_64K, &TUNING_TINY};

static _Thread_local const gpu_tuning *forced_row;

void tuning_force(const gpu_tuning *row) { forced_row = row; }

// The code for sm_120 has register budgets for the blocks of the 99k row, and a later card may run its PTX.
bool tuning_fits(const gpu_tuning *row, const gpu_limits *limits) {
    if (limits->architecture >= 120 && row->block_shared > TUNING_99K.block_shared) return false;
    return row->block_shared <= limits->shared_per_block;
}

const gpu_tuning *tuning_for(const gpu_limits *limits) {
    if (forced_row) return forced_row;
    const gpu_tuning *const *row = TUNING_ROWS;
    while (*row != &TUNING_64K && !tuning_fits(*row, limits)) row++;
    return *row;
}

size_t tuning_switches(const gpu_tuning *row, uint64_t lengths[TUNING_MAX_SWITCHES]) {
    size_t count = 0;
    lengths[count++] = row->network_limit;
    lengths[count++] = row->short_threads * ITEMS_PER_THREAD;
    lengths[count++] = row->slice_min_length - 1;
    lengths[count++] = row->slice_limit;
    lengths[count++] = row->large_tile_limit;
    lengths[count++] = row->survey_min - 1;
    lengths[count++] = row->counting_min - 1;
    lengths[count++] = row->wide_min - 1;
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
