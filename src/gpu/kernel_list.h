// Every kernel, once: X(name, parameter struct, file). The host's table and the emulator's both come from
// this list. Kernel `name` has the C symbol lanesort_kernel_name. A number is the width of a key in
// registers.
#ifndef LANESORT_KERNEL_LIST_H
#define LANESORT_KERNEL_LIST_H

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
    X(bundle_buckets, bundle_params, bundle_buckets) \
    X(count_segments, segments_params, segments) \
    X(list_segments, segments_params, segments) \
    X(keep_outside, segments_params, segments) \
    X(permute, permute_params, permute) \
    X(transpose, transpose_params, transpose) \
    /* unique and lexsort */ \
    X(tally_keys_32, tally_params, unique_tally) \
    X(tally_keys_64, tally_params, unique_tally) \
    X(sum_tally, tally_params, unique_tally) \
    X(emit_tally, tally_params, unique_tally) \
    X(look_up_groups_32, tally_params, unique_tally) \
    X(look_up_groups_64, tally_params, unique_tally) \
    X(count_numbers, numbers_params, unique_numbers) \
    X(place_numbers, numbers_params, unique_numbers) \
    X(clamp_numbers, numbers_params, unique_numbers) \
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
    X(merge_long_ties, ties_params, lexsort_ties) \
    /* top-k */ \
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
// clang-format on

#define LANESORT_KERNEL_ID(name, params, file) KERNEL_##name,
typedef enum kernel_id { LANESORT_KERNELS(LANESORT_KERNEL_ID) KERNEL_COUNT } kernel_id;
#undef LANESORT_KERNEL_ID

#endif
