// The kernels and the tuning of lanesort_top_k.
#ifndef LANESORT_TOP_K_LIST_H
#define LANESORT_TOP_K_LIST_H

// clang-format off
#define TOP_K_KERNELS(X) \
    X(top_k_networks_32, top_k_network_params, top_k_networks) \
    X(top_k_networks_64, top_k_network_params, top_k_networks) \
    X(top_k_blocks_32, top_k_block_params, top_k_blocks) \
    X(top_k_blocks_64, top_k_block_params, top_k_blocks) \
    X(top_k_sample_32, top_k_sieve_params, top_k_sieve) \
    X(top_k_sample_64, top_k_sieve_params, top_k_sieve) \
    X(top_k_count_32, top_k_sieve_params, top_k_sieve) \
    X(top_k_count_64, top_k_sieve_params, top_k_sieve) \
    X(top_k_collect_32, top_k_sieve_params, top_k_sieve) \
    X(top_k_collect_64, top_k_sieve_params, top_k_sieve) \
    X(top_k_take, top_k_take_params, top_k_take) \
    X(top_k_check_lengths, top_k_check_params, top_k_take)

#define TOP_K_TUNING_FIELDS(X) \
    X(top_k_network_length)  /* networks take lanes up to this long */ \
    X(top_k_network_k)       /* and k up to this, at most 256 */ \
    X(top_k_network_fill)    /* threads a multiprocessor, below which a lane gets more of them */ \
    X(top_k_threads)         /* the most in a block that streams a part; a power of two */ \
    X(top_k_blocks)          /* lanes are cut into parts until each multiprocessor has this many */ \
    X(top_k_shared)          /* bytes for a block's candidates */ \
    X(top_k_room)            /* the most candidates for a small k */ \
    X(top_k_min_part)        /* the shortest part; a lane must be four of them long to be cut */ \
    X(top_k_part_share)      /* a part is also at least this many times k; 4 or more */ \
    X(top_k_look_ahead)      /* a block prefetches the tile this far beyond its own; 0: none */ \
    X(top_k_samples)         /* of a part, for a small k */ \
    X(top_k_sigmas)          /* by which a part's threshold errs on the safe side */ \
    X(top_k_sieve_min)       /* the fewest keys in all that repay the sieve's launches */ \
    X(top_k_sieve_samples)   /* of a lane */ \
    X(top_k_sieve_sigmas)    /* more, since one block alone repairs a lane */

// Two blocks of 512 threads fill a multiprocessor's registers. 72 KB hold the candidates for k = 4096.
#define TOP_K_TUNING_HOPPER \
    .top_k_network_length = 1024, .top_k_network_k = 64, .top_k_network_fill = 384, \
    .top_k_threads = 512, .top_k_blocks = 2, .top_k_shared = 72 << 10, \
    .top_k_room = 1280, .top_k_sieve_min = 1 << 21, \
    .top_k_min_part = 8192, .top_k_part_share = 24, .top_k_look_ahead = 1, \
    .top_k_samples = 512, .top_k_sigmas = 4, .top_k_sieve_samples = 8192, .top_k_sieve_sigmas = 6,

#define TOP_K_TUNING_PORTABLE \
    .top_k_network_length = 1024, .top_k_network_k = 64, .top_k_network_fill = 384, \
    .top_k_threads = 512, .top_k_blocks = 2, .top_k_shared = 36 << 10, \
    .top_k_room = 1280, .top_k_sieve_min = 1 << 21, \
    .top_k_min_part = 8192, .top_k_part_share = 24, \
    .top_k_samples = 512, .top_k_sigmas = 4, .top_k_sieve_samples = 4096, .top_k_sieve_sigmas = 6,

// Small buffers and thresholds with little margin, so that every repair is common.
#define TOP_K_TUNING_TINY \
    .top_k_network_length = 300, .top_k_network_k = 256, .top_k_network_fill = 16, \
    .top_k_threads = 64, .top_k_blocks = 6, .top_k_shared = 6 << 10, \
    .top_k_room = 600, \
    .top_k_min_part = 500, .top_k_part_share = 4, .top_k_look_ahead = 2, \
    .top_k_samples = 16, .top_k_sigmas = 0, .top_k_sieve_samples = 256, .top_k_sieve_sigmas = 1,
// clang-format on

#endif
