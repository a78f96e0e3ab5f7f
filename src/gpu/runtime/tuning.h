// Tile shapes and the lengths at which methods switch, one row for each class of device.
#ifndef LANESORT_GPU_RUNTIME_TUNING_H
#define LANESORT_GPU_RUNTIME_TUNING_H

#include "gpu/runtime/driver.h"

// Thread counts are upper limits: a plan takes fewer where wide items would not fit the shared memory.
// clang-format off
#define LANESORT_TUNING_FIELDS(X) \
    X(block_shared)        /* bytes of shared memory that a block may take at all */ \
    X(pass_shared)         /* and where two blocks must overlap and leave their loads some L1 */ \
    X(finish_shared)       /* and the most that leaves room for a second block */ \
    X(prefetches)          /* whether blocks ask their tiles into L2 before loading them */ \
    X(waves)               /* a grid holds at most this many times the blocks that run at once */ \
    X(tail_blocks)        /* a multiprocessor, that end a long grid with one tile each */ \
    X(compare_limit)       /* keys that a multiprocessor's blocks go through where all are compared */ \
    X(short_threads)       /* of a block that sorts many short segments by networks; a power of two */ \
    X(network_limit)       /* longer rows get a block each, and a counting step */ \
    X(finish_threads)      /* of a block that sorts a bucket */ \
    X(finish_max_threads)  /* the same where it saves a partition level, or all of them */ \
    X(slice_limit)         /* the most items, in all rows, that are sorted by slices */ \
    X(slice_min_tile)      /* shorter tiles would only make more runs to search */ \
    X(slice_samples)       /* a slice's block grows until a thread has no more than this */ \
    X(merge_threads)       /* a power of two */ \
    X(survey_min)          /* the fewest keys that repay a survey */ \
    X(split_threads)       /* of a block that chooses splitters, where such blocks are few */ \
    X(partition_threads) \
    X(gather_threads)      /* the same below the first level, if three such blocks fit */ \
    X(band_buckets)        /* neighbours whose tiles take turns; a power of two, at most 32 */ \
    X(max_digits)          /* of a partition pass; below MAX_DIGITS */ \
    X(samples_per_digit)   /* at the last level */ \
    X(upper_samples)       /* and at the others, whose errors the last level must absorb */ \
    X(clump_min)           /* from this many items on, samples come in clumps of four, not two */ \
    X(buckets_per_block)   /* a bucket's expected length is a block's capacity over this */ \
    X(slack_percent)       /* a level is added where capacity over expected length would fall below this */ \
    X(tight_slack_percent) /* the same with twice the samples */ \
    X(replica_bits)        /* an unordered pass keeps 2^this counters a digit; 2 to 5 */ \
    X(radix_threads)       /* at least MAX_DIGITS */ \
    X(radix_tile_limit) \
    X(portion_tiles)       /* a power of two; a portion must stay under 2^30 items */ \
    X(batch_spans)         /* the most segments whose radix histograms exist at once */ \
    X(narrow_limit)        /* positions in longer arrays take 64 bits */ \
    X(staging_piece)       /* bytes that a thread copies at once, where host arrays go in chunks */ \
    X(staging_threads)     /* the most that do so; each pins two pieces */ \
    \
    X(group_threads)     /* of most kernels of unique and lexsort; a power of two up to 256 */ \
    X(group_stretches)      /* a multiprocessor, into which marks are cut */ \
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
    X(round_share)       /* one runs if long runs of ties hold the rows over this */ \
    \
    X(top_k_network_length)  /* networks take rows up to this long */ \
    X(top_k_network_k)       /* and k up to this, at most 256 */ \
    X(top_k_network_fill)    /* threads a multiprocessor, below which a row gets more of them */ \
    X(top_k_threads)         /* the most in a block that streams a part; a power of two */ \
    X(top_k_blocks)          /* rows are cut into parts until each multiprocessor has this many */ \
    X(top_k_shared)          /* bytes for a block's candidates */ \
    X(top_k_room)            /* the most candidates for a small k */ \
    X(top_k_min_part)        /* the shortest part */ \
    X(top_k_part_share)      /* a part is also at least this many times k; 4 or more */ \
    X(top_k_look_ahead)      /* a block prefetches the tile this far beyond its own; 0: none */ \
    X(top_k_samples)         /* of a part, for a small k */ \
    X(top_k_sigmas)          /* by which a part's threshold errs on the safe side */ \
    X(top_k_sieve_min)       /* the fewest keys in all that repay the sieve's launches */ \
    X(top_k_sieve_samples)   /* of a row */ \
    X(top_k_sieve_sigmas)    /* more, since one block alone repairs a row */
// clang-format on

#define LANESORT_TUNING_FIELD(name) uint64_t name;
typedef struct gpu_tuning {
    const char *name;
    LANESORT_TUNING_FIELDS(LANESORT_TUNING_FIELD)
} gpu_tuning;
#undef LANESORT_TUNING_FIELD

extern const gpu_tuning TUNING_HOPPER, TUNING_PORTABLE;
// For tests: reaches every level of every method with a few thousand keys.
extern const gpu_tuning TUNING_TINY;

const gpu_tuning *tuning_for(const gpu_limits *limits);

// For tests and benchmarks: this thread's calls use `row`, or with NULL the device's own row again.
void tuning_force(const gpu_tuning *row);

enum { TUNING_MAX_SWITCHES = 16 };

// For tests: the longest length that each method takes, for 32-bit keys with indices. Returns their number.
size_t tuning_switches(const gpu_tuning *row, uint64_t lengths[TUNING_MAX_SWITCHES]);

#endif
