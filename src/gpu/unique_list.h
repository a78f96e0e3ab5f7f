// The kernels and the tuning of lanesort_unique and lanesort_lexsort.
#ifndef LANESORT_UNIQUE_LIST_H
#define LANESORT_UNIQUE_LIST_H

// clang-format off
#define UNIQUE_KERNELS(X) \
    X(tally_keys_32, tally_params, unique_tally) \
    X(tally_keys_64, tally_params, unique_tally) \
    X(sum_tally, tally_params, unique_tally) \
    X(emit_tally, tally_params, unique_tally) \
    X(look_up_groups_32, tally_params, unique_tally) \
    X(look_up_groups_64, tally_params, unique_tally) \
    X(count_numbers, numbers_params, unique_numbers) \
    X(place_numbers, numbers_params, unique_numbers) \
    X(mark_keys, mark_keys_params, unique_marks) \
    X(mark_rows, ties_params, unique_marks) \
    X(emit_runs, emit_params, unique_runs) \
    X(gather_rows, gather_rows_params, unique_runs) \
    X(bin_inverse, inverse_params, unique_inverse) \
    X(rebin_inverse, inverse_params, unique_inverse) \
    X(place_inverse, inverse_params, unique_inverse) \
    X(group_short_array_32, unique_job, unique_short) \
    X(group_short_array_64, unique_job, unique_short) \
    X(list_columns, list_columns_params, lexsort_pack) \
    X(survey_columns, pack_params, lexsort_pack) \
    X(pack_rows, pack_params, lexsort_pack) \
    X(repack_rows, ties_params, lexsort_pack) \
    X(sort_short_ties, ties_params, lexsort_ties) \
    X(merge_long_ties, ties_params, lexsort_ties)

#define UNIQUE_TUNING_FIELDS(X) \
    X(group_threads)     /* of most kernels of unique and lexsort; a power of two up to 256 */ \
    X(group_chunks)      /* a multiprocessor, into which marks are cut */ \
    X(tally_threads) \
    X(tally_cache_bits)  /* a block counts 2^this keys in shared memory */ \
    X(tally_min)         /* the fewest keys that repay the attempt at a table */ \
    X(tally_entries)     /* the most that a table has; a power of two */ \
    X(numbers_limit)     /* up to this many numbered groups take one counting pass; at most 1024 */ \
    X(short_array)       /* the most keys that one block groups alone; at most 1024 */ \
    X(direct_inverse)    /* a longer inverse is written window by window */ \
    X(window_bits)       /* a window has at most 2^this positions, and at least a tile of marks */ \
    X(bin_bits)          /* a pass toward the windows has at most 2^this bins, and no more than threads */ \
    X(round_min)         /* the fewest rows for which further sorts of ties are enqueued */ \
    X(round_share)       /* one runs if long runs of ties hold the rows over this */

// One large block a multiprocessor tallies best: its cache hits more often, and fewer blocks add their counts
// to the same entries. A table of 2^24 entries outgrows L2, and is slower than the sort.
#define UNIQUE_TUNING_HOPPER \
    .group_threads = 256, .group_chunks = 12, .tally_threads = 1024, .tally_cache_bits = 14, \
    .tally_min = 1 << 18, .tally_entries = 1 << 22, .numbers_limit = 1024, .short_array = 1024, \
    .direct_inverse = 1 << 19, .window_bits = 14, .bin_bits = 8, .round_min = 1 << 15, .round_share = 32,

#define UNIQUE_TUNING_PORTABLE \
    .group_threads = 256, .group_chunks = 12, .tally_threads = 1024, .tally_cache_bits = 12, \
    .tally_min = 1 << 18, .tally_entries = 1 << 20, .numbers_limit = 1024, .short_array = 1024, \
    .direct_inverse = 1 << 19, .window_bits = 13, .bin_bits = 8, .round_min = 1 << 15, .round_share = 32,

#define UNIQUE_TUNING_TINY \
    .group_threads = 64, .group_chunks = 2, .tally_threads = 64, .tally_cache_bits = 5, \
    .tally_min = 2000, .tally_entries = 1 << 11, .numbers_limit = 300, .short_array = 200, \
    .direct_inverse = 1500, .window_bits = 11, .bin_bits = 2, .round_min = 2000, .round_share = 3,
// clang-format on

#endif
