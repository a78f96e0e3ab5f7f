// The parameters of the finish, and of the bundling that lists its work. gpu/device/types.h has the
// conventions.
#ifndef LANESORT_GPU_SORT_FINISH_PARAMS_H
#define LANESORT_GPU_SORT_FINISH_PARAMS_H

#include "gpu/sort/gather/params.h"
#include "gpu/sort/tile/params.h"

enum {
    BUNDLE_SHARED_SIZE = 5120,  // bytes of shared memory for a BundleStorage
    WORDS_SIZE = 128,           // bytes of words that a thread of finish_words.cu holds
    WORDS_RUNS_PER_THREAD = 4,  // that kernel gathers from at most this many tiles a thread
};

// The tiles of the last level's buckets. Those for finish.cu fill the array from the front. Those for a
// faster kernel fill it from the back, and that kernel lists again at the front what it cannot sort.
typedef struct finish_list {
    bucket_tile *tiles;
    uint32_t *counts;  // from the front, from the back
    uint32_t capacity;
} finish_list;

typedef struct bundle_params {
    key_order order;
    uint32_t capacity;       // the longest bundle that a block sorts
    uint32_t bundle_length;  // neighbouring buckets are joined up to this
    uint32_t piece_length;   // longer buckets are copied in tiles of this length
    bool sorts_at_back;      // bundles that fit a block go to the back of the list
    bool copies_at_back;     // and so do the tiles that are only copied
    finish_list list;
    span_list oversized;
} bundle_params;

typedef struct finish_params {
    tile_params tile;
    finish_list list;
    uint32_t tail_blocks;
    const uint32_t *standby;   // see stands_by()
    const uint32_t *declined;  // see has_declined(); at most one of the two is given
    const uint16_t *runs;
    const survey_result *survey;  // NULL if none was made
    item_columns oversized;       // receives, unsorted, the buckets that are too large for a block
} finish_params;

typedef struct words_cursor {
    bucket_tile present, next;
    uint32_t next_index, last_failed;
} words_cursor;

typedef struct words_params {
    key_order order;
    item_columns source, target;  // their values are indices
    uint32_t index_shift;         // the high bits that no index uses
    finish_list list;
    const uint16_t *runs;
    const uint32_t *declined;  // see has_declined()
    span_list unsorted;        // receives the bundles that it leaves to radix passes
    struct {
        uint32_t words, bins, heads, cursor, scan_storage;
    } shared;
} words_params;

#endif
