// The rules that tuning_fields.h states hold in every row, and each card gets its row. cards_test.cpp and
// workspace_test.cpp check that the launches which follow from a row fit its cards.
#include <bit>

#include "support/test.h"

extern "C" {
#include "gpu/kth/brackets/params.h"
#include "gpu/marks/params.h"
#include "gpu/runtime/tuning.h"
#include "gpu/sort/partition/params.h"
#include "gpu/sort/passes/params.h"
#include "gpu/sort/wide/params.h"
#include "gpu/top_k/networks/params.h"
#include "gpu/unique/tally/params.h"
}

namespace {

// Checks the rule in every row, which it calls `row`.
#define RULE(...) in_every_row([](const gpu_tuning &row) { CHECK(__VA_ARGS__); })

void in_every_row(void (*check)(const gpu_tuning &row)) {
    for (const gpu_tuning *row : TUNING_ROWS) {
        INFO("row ", std::string(row->name));
        check(*row);
    }
}

bool is_block(uint64_t threads, uint64_t most) {
    return threads && threads <= most && threads % WARP_THREADS == 0;
}

bool is_power_of_two(uint64_t value, uint64_t least, uint64_t most) {
    return std::has_single_bit(value) && least <= value && value <= most;
}

TEST_CASE("blocks are whole warps within the kernels' register budgets") {
    RULE(row.largest_cluster <= LARGEST_CLUSTER);
    RULE(is_power_of_two(row.short_threads, WARP_THREADS, 128));
    RULE(is_block(row.finish_threads, row.finish_max_threads));
    RULE(is_block(row.finish_max_threads, 1024));
    RULE(is_power_of_two(row.merge_threads, WARP_THREADS, 512));
    RULE(is_block(row.split_threads, 512));
    RULE(is_block(row.partition_threads, 512));
    RULE(is_block(row.gather_threads, row.partition_threads));
    RULE(is_block(row.radix_threads, 512));
    RULE(is_block(row.radix_packed_threads, 384));
    RULE(is_power_of_two(row.group_threads, WARP_THREADS, 256));
    RULE(is_block(row.tally_threads, 1024));
    RULE(is_block(row.compact_threads, 384));
    RULE(is_power_of_two(row.top_k_threads, WARP_THREADS, 512));
    RULE(is_block(row.top_k_most_threads, 1024));
    RULE(is_power_of_two(row.narrowing_threads, WARP_THREADS, 512));
    RULE(is_block(row.narrowing_most_threads, 1024));
    RULE(row.largest_cluster <= NARROW_MOST_BLOCKS);
    RULE(2 * row.kth_brackets < ZONES);
    RULE(is_power_of_two(row.sieve_threads, 64, 256));
}

// TILE_64_THREADS in ptx.cuh counts on this. A slot takes a key and its packed word.
TEST_CASE("the 99k row holds the 64-bit tiles of no more than 512 threads") {
    const uint64_t per_thread = ITEMS_PER_THREAD * (sizeof(uint64_t) + sizeof(uint32_t));
    CHECK(TUNING_99K.block_shared / per_thread < 512 + WARP_THREADS);
}

TEST_CASE("tables fit a block's shared memory") {
    RULE(row.pass_shared <= row.finish_shared);
    RULE(row.finish_shared <= row.block_shared);
    RULE(row.compare_limit * sizeof(uint64_t) < row.block_shared);
    RULE(row.tally_shared <= row.block_shared);
    RULE(row.tally_shared > sizeof(tally_keys_shared) + size_t{12} * (LATE_SLOTS + 4));
    RULE((sizeof(uint32_t) << row.window_bits) <= row.block_shared);
}

TEST_CASE("the sort's rules") {
    RULE(row.narrow_limit <= UINT32_MAX);
    RULE(row.network_limit <= row.short_threads * ITEMS_PER_THREAD);
    RULE(is_power_of_two(row.band_buckets, 1, WARP_THREADS));
    RULE(row.max_digits >= MIN_DIGITS);
    RULE(row.max_digits < MAX_DIGITS);
    RULE(row.max_digits < row.gather_threads);
    RULE(row.samples_per_digit <= row.upper_samples);
    RULE(row.slack_percent > 100);
    RULE(row.slack_percent <= 100 * row.buckets_per_block);
    RULE(is_power_of_two(uint64_t{1} << row.replica_bits, 4, WARP_THREADS));
    RULE(row.radix_threads >= MAX_DIGITS);
    RULE(row.radix_tile_limit % (uint64_t{WARP_THREADS} * KEYS_ONLY_PER_THREAD) == 0);
    RULE(is_power_of_two(row.portion_tiles, 1, ((1 << 30) - 1) / row.radix_tile_limit));
}

TEST_CASE("the wide level's rules") {
    RULE(is_block(row.wide_threads, 1024));
    RULE(is_power_of_two(row.wide_cells, 256, 1024 * FIT_CELLS_PER_THREAD));
    RULE(row.wide_min > NEIGHBOUR_DISTANCE + row.wide_cells);
    RULE(row.wide_fill_percent < 100);
    RULE(row.wide_bundle_digits >= 1);
    RULE(row.wide_least_run <= row.wide_run);
    RULE(row.wide_gap_samples >= 3);
    RULE(row.wide_gap_samples <= 64);
}

TEST_CASE("the rules of unique and top k") {
    RULE(is_power_of_two(row.tally_entries, 1, UINT32_MAX));
    RULE(row.numbers_limit <= 1024);
    RULE(row.short_array <= 1024);
    RULE((uint64_t{1} << row.window_bits) >= row.group_threads * MARKS_PER_THREAD);
    RULE((uint64_t{1} << row.bin_bits) <= row.group_threads);
    RULE(row.top_k_network_k <= uint64_t{WARP_THREADS} * TOP_K_NETWORK_ENTRIES);
    RULE(row.top_k_ranked_size <= row.top_k_threads * 64);
    RULE(row.top_k_bin_bits >= 8);
    RULE(row.top_k_bin_bits <= 11);
}

std::string row_for(uint32_t architecture, uint32_t kilobytes) {
    const gpu_limits limits = {.architecture = architecture, .shared_per_block = kilobytes << 10};
    return tuning_for(&limits)->name;
}

TEST_CASE("a card gets the largest row that its shared memory and its code allow") {
    CHECK(row_for(75, 64) == "64k");
    CHECK(row_for(80, 163) == "163k");
    CHECK(row_for(86, 99) == "99k");
    CHECK(row_for(87, 163) == "163k");
    CHECK(row_for(89, 99) == "99k");
    CHECK(row_for(90, 227) == "227k");
    CHECK(row_for(100, 227) == "227k");
    CHECK(row_for(121, 99) == "99k");
    CHECK(row_for(130, 227) == "99k");
}

}  // namespace
