// Every kernel, once: X(name, parameter struct, file). The host's table and the emulator's both come from
// this list. Kernel `name` has the C symbol lanesort_kernel_name. A number is the width of a key in
// registers.
#ifndef LANESORT_KERNEL_LIST_H
#define LANESORT_KERNEL_LIST_H

#include "gpu/top_k_list.h"
#include "gpu/unique_list.h"

// clang-format off
#define LANESORT_KERNELS(X) \
    X(compare_all_32, compare_params, compare_all) \
    X(compare_all_64, compare_params, compare_all) \
    X(short_rows_32, finish_params, finish_rows) \
    X(short_rows_64, finish_params, finish_rows) \
    X(rows_32, finish_params, finish_rows) \
    X(rows_64, finish_params, finish_rows) \
    X(short_segments_32, finish_params, finish_segments) \
    X(short_segments_64, finish_params, finish_segments) \
    X(segments_32, finish_params, finish_segments) \
    X(segments_64, finish_params, finish_segments) \
    X(buckets_32, finish_params, finish_buckets) \
    X(buckets_64, finish_params, finish_buckets) \
    X(lone_key_buckets, finish_params, finish_lone_keys) \
    X(slices_32, slice_params, finish_slices) \
    X(slices_64, slice_params, finish_slices) \
    X(merge_keys_32, merge_params, merge) \
    X(merge_keys_64, merge_params, merge) \
    X(sort_key_tiles_32, merge_params, merge) \
    X(sort_key_tiles_64, merge_params, merge) \
    X(merge_items, merge_params, merge) \
    X(radix_keys_8, radix_params, radix) \
    X(radix_keys_16, radix_params, radix) \
    X(radix_keys_32, radix_params, radix) \
    X(radix_items_8, radix_params, radix) \
    X(radix_items_16, radix_params, radix) \
    X(radix_items_32, radix_params, radix) \
    X(radix_items_64, radix_params, radix) \
    X(survey_32, survey_params, survey) \
    X(survey_64, survey_params, survey) \
    X(split_32, split_params, split) \
    X(split_64, split_params, split) \
    X(partition_keys_32, partition_params, partition) \
    X(partition_keys_64, partition_params, partition) \
    X(partition_items_32, partition_params, partition) \
    X(partition_items_64, partition_params, partition) \
    X(group, group_params, group) \
    X(count_segments, segments_params, segments) \
    X(list_segments, segments_params, segments) \
    X(keep_outside, segments_params, segments) \
    X(permute, permute_params, permute) \
    X(transpose, transpose_params, transpose) \
    UNIQUE_KERNELS(X) \
    TOP_K_KERNELS(X)
// clang-format on

#define LANESORT_KERNEL_ID(name, params, file) KERNEL_##name,
typedef enum kernel_id { LANESORT_KERNELS(LANESORT_KERNEL_ID) KERNEL_COUNT } kernel_id;
#undef LANESORT_KERNEL_ID

#endif
