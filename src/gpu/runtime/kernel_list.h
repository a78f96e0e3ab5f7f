// Every kernel, once: X(name, parameter struct, file). The host's table and the emulator's both come from
// this list. Kernel `name` has the C symbol lanesort_kernel_name. A number is the width of a key in
// registers.
#ifndef LANESORT_GPU_RUNTIME_KERNEL_LIST_H
#define LANESORT_GPU_RUNTIME_KERNEL_LIST_H

// clang-format off
#define LANESORT_KERNELS(X) \
    X(compare_all_32, compare_params, "sort/compare/compare.cu") \
    X(compare_all_64, compare_params, "sort/compare/compare.cu") \
    X(lane_rows_32, lane_rows_params, "sort/compare/lane_rows.cu") \
    X(lane_rows_64, lane_rows_params, "sort/compare/lane_rows.cu") \
    X(short_rows_32, rows_params, "sort/tile/tile.cu") \
    X(short_rows_64, rows_params, "sort/tile/tile.cu") \
    X(rows_32, rows_params, "sort/tile/tile.cu") \
    X(rows_64, rows_params, "sort/tile/tile.cu") \
    X(large_tiles, large_tile_params, "sort/large_tile/large_tile.cu") \
    X(tiny_segments_32, tiny_params, "sort/segments/sort_tiny.cu") \
    X(tiny_segments_64, tiny_params, "sort/segments/sort_tiny.cu") \
    X(small_segments_32, tiny_params, "sort/segments/sort_tiny.cu") \
    X(small_segments_64, tiny_params, "sort/segments/sort_tiny.cu") \
    X(short_segments_32, listed_params, "sort/segments/sort_listed.cu") \
    X(short_segments_64, listed_params, "sort/segments/sort_listed.cu") \
    X(segments_32, listed_params, "sort/segments/sort_listed.cu") \
    X(segments_64, listed_params, "sort/segments/sort_listed.cu") \
    X(finish_32, finish_params, "sort/finish/finish.cu") \
    X(finish_64, finish_params, "sort/finish/finish.cu") \
    X(finish_keys, finish_params, "sort/finish/finish_keys.cu") \
    X(finish_words_32, words_params, "sort/finish/finish_words.cu") \
    X(finish_words_64, words_params, "sort/finish/finish_words.cu") \
    X(finish_words_indexed, words_params, "sort/finish/finish_words.cu") \
    X(slice_tiles_32, slice_params, "sort/slices/slices.cu") \
    X(slice_tiles_64, slice_params, "sort/slices/slices.cu") \
    X(slices_32, slice_params, "sort/slices/slices.cu") \
    X(slices_64, slice_params, "sort/slices/slices.cu") \
    X(integer_tiles, slice_params, "sort/slices/integers.cu") \
    X(integer_slices, slice_params, "sort/slices/integers.cu") \
    X(cluster_rows, cluster_rows_params, "sort/clusters/cluster_rows.cu") \
    X(merge_keys_32, merge_params, "sort/bitonic/bitonic.cu") \
    X(merge_keys_64, merge_params, "sort/bitonic/bitonic.cu") \
    X(sort_key_tiles_32, merge_params, "sort/bitonic/bitonic.cu") \
    X(sort_key_tiles_64, merge_params, "sort/bitonic/bitonic.cu") \
    X(merge_items, merge_params, "sort/bitonic/bitonic.cu") \
    X(count_values_8, counting_params, "sort/counting/counting.cu") \
    X(count_values_16, counting_params, "sort/counting/counting.cu") \
    X(sum_values, counting_params, "sort/counting/counting.cu") \
    X(fill_values_8, counting_params, "sort/counting/counting.cu") \
    X(fill_values_16, counting_params, "sort/counting/counting.cu") \
    X(count_ties, counting_params, "sort/counting/ties.cu") \
    X(save_ties, counting_params, "sort/counting/ties.cu") \
    X(restore_ties, counting_params, "sort/counting/ties.cu") \
    X(radix_keys_8, radix_params, "sort/radix/radix.cu") \
    X(radix_keys_16, radix_params, "sort/radix/radix.cu") \
    X(radix_keys_32, radix_params, "sort/radix/radix.cu") \
    X(radix_items_8, radix_params, "sort/radix/radix.cu") \
    X(radix_items_16, radix_params, "sort/radix/radix.cu") \
    X(radix_items_32, radix_params, "sort/radix/radix.cu") \
    X(radix_items_64, radix_params, "sort/radix/radix.cu") \
    X(radix_packed_8, radix_params, "sort/radix/radix.cu") \
    X(radix_packed_16, radix_params, "sort/radix/radix.cu") \
    X(survey_32, survey_params, "sort/survey/survey.cu") \
    X(survey_64, survey_params, "sort/survey/survey.cu") \
    X(split_32, split_params, "sort/partition/split.cu") \
    X(split_64, split_params, "sort/partition/split.cu") \
    X(partition_keys_32, partition_params, "sort/partition/pass.cu") \
    X(partition_keys_64, partition_params, "sort/partition/pass.cu") \
    X(partition_items_32, partition_params, "sort/partition/pass.cu") \
    X(partition_items_64, partition_params, "sort/partition/pass.cu") \
    X(bundle_buckets, level_bundle_params, "sort/partition/bundle.cu") \
    X(wide_fit_32, wide_fit_params, "sort/wide/fit.cu") \
    X(wide_fit_64, wide_fit_params, "sort/wide/fit.cu") \
    X(wide_split_32, wide_split_params, "sort/wide/split.cu") \
    X(wide_split_64, wide_split_params, "sort/wide/split.cu") \
    X(wide_pass_32, wide_pass_params, "sort/wide/pass.cu") \
    X(wide_pass_64, wide_pass_params, "sort/wide/pass.cu") \
    X(wide_split_pass_32, wide_pass_params, "sort/wide/pass.cu") \
    X(wide_split_pass_64, wide_pass_params, "sort/wide/pass.cu") \
    X(wide_bundle, wide_bundle_params, "sort/wide/bundle.cu") \
    X(count_segments, segments_params, "sort/segments/list.cu") \
    X(list_segments, segments_params, "sort/segments/list.cu") \
    X(keep_outside, segments_params, "sort/segments/list.cu") \
    X(permute, permute_params, "sort/permute/permute.cu") \
    X(transpose, transpose_params, "transpose/transpose.cu") \
    X(assert_status, assertion_params, "assertion/assertion.cu") \
    /* unique and lexsort */ \
    X(tally_keys_32, tally_params, "unique/tally/count.cu") \
    X(tally_keys_64, tally_params, "unique/tally/count.cu") \
    X(tally_bools, tally_params, "unique/tally/count.cu") \
    X(sum_tally, tally_params, "unique/tally/tally.cu") \
    X(emit_tally, tally_params, "unique/tally/tally.cu") \
    X(look_up_groups_32, tally_params, "unique/tally/tally.cu") \
    X(look_up_groups_64, tally_params, "unique/tally/tally.cu") \
    X(count_numbers, numbers_params, "unique/numbered/numbered.cu") \
    X(place_numbers, numbers_params, "unique/numbered/numbered.cu") \
    X(clamp_numbers, numbers_params, "unique/numbered/sorted.cu") \
    X(search_numbers, numbers_params, "unique/numbered/sorted.cu") \
    X(mark_keys, mark_keys_params, "marks/marks.cu") \
    X(mark_rows, ties_params, "lexsort/ties.cu") \
    X(emit_groups, emit_params, "unique/emit/emit.cu") \
    X(choose_compacting, compact_params, "unique/compact/compact.cu") \
    X(compact_keys_32, compact_params, "unique/compact/compact.cu") \
    X(compact_keys_64, compact_params, "unique/compact/compact.cu") \
    X(gather_rows, gather_rows_params, "unique/emit/emit.cu") \
    X(bin_inverse, inverse_params, "unique/inverse/inverse.cu") \
    X(rebin_inverse, inverse_params, "unique/inverse/inverse.cu") \
    X(place_inverse, inverse_params, "unique/inverse/inverse.cu") \
    X(group_short_array_32, unique_job, "unique/short/short.cu") \
    X(group_short_array_64, unique_job, "unique/short/short.cu") \
    X(list_columns, list_columns_params, "lexsort/encode.cu") \
    X(survey_columns, encode_params, "lexsort/encode.cu") \
    X(rank_columns, encode_params, "lexsort/encode.cu") \
    X(encode_rows, encode_params, "lexsort/encode.cu") \
    X(encode_ties, ties_params, "lexsort/encode.cu") \
    X(sort_short_ties, ties_params, "lexsort/ties.cu") \
    X(sort_long_ties, long_ties_params, "lexsort/long_ties.cu") \
    /* top-k; by_key_width() counts on the order of the widths */ \
    X(top_k_networks_32, top_k_network_params, "top_k/networks/networks.cu") \
    X(top_k_networks_64, top_k_network_params, "top_k/networks/networks.cu") \
    X(top_k_groups_8, top_k_group_params, "top_k/groups/groups.cu") \
    X(top_k_groups_16, top_k_group_params, "top_k/groups/groups.cu") \
    X(top_k_groups_32, top_k_group_params, "top_k/groups/groups.cu") \
    X(top_k_groups_64, top_k_group_params, "top_k/groups/groups.cu") \
    X(top_k_clusters_8, top_k_cluster_params, "top_k/clusters/clusters.cu") \
    X(top_k_clusters_16, top_k_cluster_params, "top_k/clusters/clusters.cu") \
    X(top_k_clusters_32, top_k_cluster_params, "top_k/clusters/clusters.cu") \
    X(top_k_clusters_64, top_k_cluster_params, "top_k/clusters/clusters.cu") \
    X(top_k_resident_16, top_k_cluster_params, "top_k/clusters/clusters.cu") \
    X(top_k_resident_32, top_k_cluster_params, "top_k/clusters/clusters.cu") \
    X(top_k_parts_8, top_k_part_params, "top_k/parts/parts.cu") \
    X(top_k_parts_16, top_k_part_params, "top_k/parts/parts.cu") \
    X(top_k_parts_32, top_k_part_params, "top_k/parts/parts.cu") \
    X(top_k_parts_64, top_k_part_params, "top_k/parts/parts.cu") \
    X(top_k_take, top_k_take_params, "top_k/take/take.cu") \
    X(top_k_check_lengths, top_k_check_params, "top_k/take/take.cu") \
    /* kth and the filter of logits */ \
    X(kth_threads_32, kth_rows, "kth/threads/threads.cu") \
    X(kth_threads_64, kth_rows, "kth/threads/threads.cu") \
    X(kth_sample_32, brackets_params, "kth/brackets/search.cu") \
    X(kth_sample_64, brackets_params, "kth/brackets/search.cu") \
    X(kth_narrow_32, brackets_params, "kth/brackets/search.cu") \
    X(kth_narrow_64, brackets_params, "kth/brackets/search.cu") \
    X(kth_sieve_32, brackets_params, "kth/brackets/sieve.cu") \
    X(kth_sieve_64, brackets_params, "kth/brackets/sieve.cu") \
    X(kth_zones_32, brackets_params, "kth/brackets/zones.cu") \
    X(kth_zones_64, brackets_params, "kth/brackets/zones.cu") \
    X(kth_find_commonest, kth_sorted_params, "kth/sorted/sorted.cu") \
    X(kth_take, kth_sorted_params, "kth/sorted/sorted.cu") \
    X(filter_rows, filter_params, "filter/rows.cu") \
    X(filter_survey, filter_params, "filter/parts.cu") \
    X(filter_weigh, filter_params, "filter/parts.cu") \
    X(filter_cut, filter_params, "filter/parts.cu") \
    X(filter_mask, filter_params, "filter/mask.cu") \
    X(filter_scatter, filter_params, "filter/mask.cu")
// clang-format on

#define LANESORT_KERNEL_ID(name, params, file) KERNEL_##name,
typedef enum kernel_id { LANESORT_KERNELS(LANESORT_KERNEL_ID) KERNEL_COUNT } kernel_id;
#undef LANESORT_KERNEL_ID

#endif
