// Pins what compiled callers rely on: each function's type, each enumerator's value, and each field's offset
// and size on a 64-bit machine. The test is that this file compiles, and install_test.sh sees that it lacks
// no name of the header, and that the libraries export no other function. Add a line for a new name, and
// never change one.
#include "lanesort.h"

#define FUNCTION(name, result, ...)                                                     \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), \
                   #name " changed its type")

#define ENUMERATOR(name, value) _Static_assert((name) == (value), #name " changed its value")

// A struct may grow. None ends in padding, where an appended field would not show in struct_size.
#define STRUCT(type, first_size) _Static_assert(sizeof(type) >= (first_size), #type " shrank")

#define INITIALIZER(name, type) const type pinned_##type = name()

#define FIELD(type, name, offset, size)                                                                 \
    _Static_assert(offsetof(type, name) == (offset) && sizeof(__typeof__(((type *)0)->name)) == (size), \
                   #type "." #name " moved or changed its size")

FUNCTION(lanesort_status_name, const char *, lanesort_status);
FUNCTION(lanesort_last_error, const char *, void);
FUNCTION(lanesort_version, const char *, void);
FUNCTION(lanesort_type_size, size_t, lanesort_type);
FUNCTION(lanesort_type_name, const char *, lanesort_type);
FUNCTION(lanesort_sort, lanesort_status, const lanesort_sort_args *, const lanesort_exec *);
FUNCTION(lanesort_sort_workspace_size, lanesort_status, const lanesort_sort_args *, const lanesort_exec *,
         size_t *);
FUNCTION(lanesort_lexsort, lanesort_status, const lanesort_lexsort_args *, const lanesort_exec *);
FUNCTION(lanesort_lexsort_workspace_size, lanesort_status, const lanesort_lexsort_args *,
         const lanesort_exec *, size_t *);
FUNCTION(lanesort_unique, lanesort_status, const lanesort_unique_args *, const lanesort_exec *);
FUNCTION(lanesort_unique_workspace_size, lanesort_status, const lanesort_unique_args *, const lanesort_exec *,
         size_t *);
FUNCTION(lanesort_top_k, lanesort_status, const lanesort_top_k_args *, const lanesort_exec *);
FUNCTION(lanesort_top_k_workspace_size, lanesort_status, const lanesort_top_k_args *, const lanesort_exec *,
         size_t *);
FUNCTION(lanesort_kth, lanesort_status, const lanesort_kth_args *, const lanesort_exec *);
FUNCTION(lanesort_kth_workspace_size, lanesort_status, const lanesort_kth_args *, const lanesort_exec *,
         size_t *);
FUNCTION(lanesort_filter_logits, lanesort_status, const lanesort_filter_logits_args *, const lanesort_exec *);
FUNCTION(lanesort_filter_logits_workspace_size, lanesort_status, const lanesort_filter_logits_args *,
         const lanesort_exec *, size_t *);
FUNCTION(lanesort_cpu_threads, uint32_t, void);
FUNCTION(lanesort_gpu_targets, const char *, void);
FUNCTION(lanesort_gpu_count, lanesort_status, int32_t *);
FUNCTION(lanesort_describe_gpu, lanesort_status, int32_t, lanesort_gpu_info *);

ENUMERATOR(LANESORT_OK, 0);
ENUMERATOR(LANESORT_INVALID_ARGUMENT, 1);
ENUMERATOR(LANESORT_WORKSPACE_TOO_SMALL, 2);
ENUMERATOR(LANESORT_OUT_OF_MEMORY, 3);
ENUMERATOR(LANESORT_NO_GPU, 4);
ENUMERATOR(LANESORT_DRIVER_TOO_OLD, 5);
ENUMERATOR(LANESORT_UNSUPPORTED_GPU, 6);
ENUMERATOR(LANESORT_GPU_FAILURE, 7);
ENUMERATOR(LANESORT_INTERRUPTED, 8);

ENUMERATOR(LANESORT_DEFAULT_TYPE, 0);
ENUMERATOR(LANESORT_BOOL, 1);
ENUMERATOR(LANESORT_INT8, 2);
ENUMERATOR(LANESORT_UINT8, 3);
ENUMERATOR(LANESORT_INT16, 4);
ENUMERATOR(LANESORT_UINT16, 5);
ENUMERATOR(LANESORT_INT32, 6);
ENUMERATOR(LANESORT_UINT32, 7);
ENUMERATOR(LANESORT_INT64, 8);
ENUMERATOR(LANESORT_UINT64, 9);
ENUMERATOR(LANESORT_FLOAT16, 10);
ENUMERATOR(LANESORT_BFLOAT16, 11);
ENUMERATOR(LANESORT_FLOAT32, 12);
ENUMERATOR(LANESORT_FLOAT64, 13);

ENUMERATOR(LANESORT_BACKEND_AUTO, 0);
ENUMERATOR(LANESORT_BACKEND_CPU, 1);
ENUMERATOR(LANESORT_BACKEND_CUDA, 2);

ENUMERATOR(LANESORT_MEMORY_HOST, 0);
ENUMERATOR(LANESORT_MEMORY_DEVICE, 1);

ENUMERATOR(LANESORT_LAYOUT_ARRAY, 0);
ENUMERATOR(LANESORT_LAYOUT_ROWS, 1);
ENUMERATOR(LANESORT_LAYOUT_AXIS, 2);
ENUMERATOR(LANESORT_LAYOUT_SEGMENTS, 3);

ENUMERATOR(LANESORT_ALGORITHM_AUTO, 0);
ENUMERATOR(LANESORT_ALGORITHM_BITONIC, 1);
ENUMERATOR(LANESORT_ALGORITHM_RADIX, 2);

ENUMERATOR(LANESORT_GROUPING_DISTINCT, 0);
ENUMERATOR(LANESORT_GROUPING_CONSECUTIVE, 1);
ENUMERATOR(LANESORT_GROUPING_NUMBERED, 2);

ENUMERATOR(LANESORT_ROUNDING_LOWER, 0);
ENUMERATOR(LANESORT_ROUNDING_HIGHER, 1);
ENUMERATOR(LANESORT_ROUNDING_NEAREST, 2);
ENUMERATOR(LANESORT_ROUNDING_BOTH, 3);

STRUCT(lanesort_exec, 56);
INITIALIZER(LANESORT_EXEC, lanesort_exec);
FIELD(lanesort_exec, struct_size, 0, 8);
FIELD(lanesort_exec, backend, 8, 4);
FIELD(lanesort_exec, memory, 12, 4);
FIELD(lanesort_exec, gpu, 16, 4);
FIELD(lanesort_exec, threads, 20, 4);
FIELD(lanesort_exec, stream, 24, 8);
FIELD(lanesort_exec, workspace, 32, 8);
FIELD(lanesort_exec, workspace_size, 40, 8);
FIELD(lanesort_exec, gpu_memory_limit, 48, 8);
FIELD(lanesort_exec, unchecked, 56, 1);
FIELD(lanesort_exec, interrupted, 64, 8);
FIELD(lanesort_exec, interrupt_context, 72, 8);
FIELD(lanesort_exec, allocate, 80, 8);
FIELD(lanesort_exec, allocate_context, 88, 8);

STRUCT(lanesort_payload, 32);
INITIALIZER(LANESORT_PAYLOAD, lanesort_payload);
FIELD(lanesort_payload, struct_size, 0, 8);
FIELD(lanesort_payload, in, 8, 8);
FIELD(lanesort_payload, out, 16, 8);
FIELD(lanesort_payload, element_size, 24, 8);

STRUCT(lanesort_sort_args, 136);
INITIALIZER(LANESORT_SORT_ARGS, lanesort_sort_args);
FIELD(lanesort_sort_args, struct_size, 0, 8);
FIELD(lanesort_sort_args, key_type, 8, 4);
FIELD(lanesort_sort_args, index_type, 12, 4);
FIELD(lanesort_sort_args, length, 16, 8);
FIELD(lanesort_sort_args, keys, 24, 8);
FIELD(lanesort_sort_args, keys_out, 32, 8);
FIELD(lanesort_sort_args, indices_out, 40, 8);
FIELD(lanesort_sort_args, payloads, 48, 8);
FIELD(lanesort_sort_args, payload_count, 56, 8);
FIELD(lanesort_sort_args, descending, 64, 1);
FIELD(lanesort_sort_args, nan_largest, 65, 1);
FIELD(lanesort_sort_args, unstable, 66, 1);
FIELD(lanesort_sort_args, algorithm, 68, 4);
FIELD(lanesort_sort_args, layout, 72, 4);
FIELD(lanesort_sort_args, offset_type, 76, 4);
FIELD(lanesort_sort_args, rows, 80, 8);
FIELD(lanesort_sort_args, inner, 88, 8);
FIELD(lanesort_sort_args, row_stride, 96, 8);
FIELD(lanesort_sort_args, out_row_stride, 104, 8);
FIELD(lanesort_sort_args, segments, 112, 8);
FIELD(lanesort_sort_args, offsets, 120, 8);
FIELD(lanesort_sort_args, status_out, 128, 8);

STRUCT(lanesort_column, 32);
INITIALIZER(LANESORT_COLUMN, lanesort_column);
FIELD(lanesort_column, struct_size, 0, 8);
FIELD(lanesort_column, key_type, 8, 4);
FIELD(lanesort_column, descending, 12, 1);
FIELD(lanesort_column, nan_largest, 13, 1);
FIELD(lanesort_column, keys, 16, 8);
FIELD(lanesort_column, stride, 24, 8);

STRUCT(lanesort_lexsort_args, 48);
INITIALIZER(LANESORT_LEXSORT_ARGS, lanesort_lexsort_args);
FIELD(lanesort_lexsort_args, struct_size, 0, 8);
FIELD(lanesort_lexsort_args, index_type, 8, 4);
FIELD(lanesort_lexsort_args, length, 16, 8);
FIELD(lanesort_lexsort_args, columns, 24, 8);
FIELD(lanesort_lexsort_args, column_count, 32, 8);
FIELD(lanesort_lexsort_args, indices_out, 40, 8);

STRUCT(lanesort_unique_args, 136);
INITIALIZER(LANESORT_UNIQUE_ARGS, lanesort_unique_args);
FIELD(lanesort_unique_args, struct_size, 0, 8);
FIELD(lanesort_unique_args, key_type, 8, 4);
FIELD(lanesort_unique_args, index_type, 12, 4);
FIELD(lanesort_unique_args, length, 16, 8);
FIELD(lanesort_unique_args, keys, 24, 8);
FIELD(lanesort_unique_args, count_out, 32, 8);
FIELD(lanesort_unique_args, capacity, 40, 8);
FIELD(lanesort_unique_args, keys_out, 48, 8);
FIELD(lanesort_unique_args, counts_out, 56, 8);
FIELD(lanesort_unique_args, first_indices_out, 64, 8);
FIELD(lanesort_unique_args, offsets_out, 72, 8);
FIELD(lanesort_unique_args, inverse_out, 80, 8);
FIELD(lanesort_unique_args, indices_out, 88, 8);
FIELD(lanesort_unique_args, grouping, 96, 4);
FIELD(lanesort_unique_args, nans_apart, 100, 1);
FIELD(lanesort_unique_args, unpadded, 101, 1);
FIELD(lanesort_unique_args, layout, 104, 4);
FIELD(lanesort_unique_args, rows, 112, 8);
FIELD(lanesort_unique_args, row_stride, 120, 8);
FIELD(lanesort_unique_args, status_out, 128, 8);

STRUCT(lanesort_top_k_args, 120);
INITIALIZER(LANESORT_TOP_K_ARGS, lanesort_top_k_args);
FIELD(lanesort_top_k_args, struct_size, 0, 8);
FIELD(lanesort_top_k_args, key_type, 8, 4);
FIELD(lanesort_top_k_args, index_type, 12, 4);
FIELD(lanesort_top_k_args, length, 16, 8);
FIELD(lanesort_top_k_args, k, 24, 8);
FIELD(lanesort_top_k_args, keys, 32, 8);
FIELD(lanesort_top_k_args, keys_out, 40, 8);
FIELD(lanesort_top_k_args, indices_out, 48, 8);
FIELD(lanesort_top_k_args, smallest, 56, 1);
FIELD(lanesort_top_k_args, nan_largest, 57, 1);
FIELD(lanesort_top_k_args, layout, 60, 4);
FIELD(lanesort_top_k_args, rows, 64, 8);
FIELD(lanesort_top_k_args, inner, 72, 8);
FIELD(lanesort_top_k_args, row_stride, 80, 8);
FIELD(lanesort_top_k_args, out_row_stride, 88, 8);
FIELD(lanesort_top_k_args, lengths, 96, 8);
FIELD(lanesort_top_k_args, length_type, 104, 4);
FIELD(lanesort_top_k_args, status_out, 112, 8);
FIELD(lanesort_top_k_args, unsorted, 120, 1);
FIELD(lanesort_top_k_args, offset_type, 124, 4);
FIELD(lanesort_top_k_args, segments, 128, 8);
FIELD(lanesort_top_k_args, offsets, 136, 8);
FIELD(lanesort_top_k_args, fill, 144, 8);

STRUCT(lanesort_kth_args, 144);
INITIALIZER(LANESORT_KTH_ARGS, lanesort_kth_args);
FIELD(lanesort_kth_args, struct_size, 0, 8);
FIELD(lanesort_kth_args, key_type, 8, 4);
FIELD(lanesort_kth_args, index_type, 12, 4);
FIELD(lanesort_kth_args, length, 16, 8);
FIELD(lanesort_kth_args, keys, 24, 8);
FIELD(lanesort_kth_args, keys_out, 32, 8);
FIELD(lanesort_kth_args, indices_out, 40, 8);
FIELD(lanesort_kth_args, count, 48, 8);
FIELD(lanesort_kth_args, places, 56, 8);
FIELD(lanesort_kth_args, place_type, 64, 4);
FIELD(lanesort_kth_args, places_per_row, 68, 1);
FIELD(lanesort_kth_args, places_on_host, 69, 1);
FIELD(lanesort_kth_args, descending, 70, 1);
FIELD(lanesort_kth_args, nan_largest, 71, 1);
FIELD(lanesort_kth_args, commonest, 72, 1);
FIELD(lanesort_kth_args, skip_nans, 73, 1);
FIELD(lanesort_kth_args, rounding, 76, 4);
FIELD(lanesort_kth_args, weights_out, 80, 8);
FIELD(lanesort_kth_args, layout, 88, 4);
FIELD(lanesort_kth_args, offset_type, 92, 4);
FIELD(lanesort_kth_args, rows, 96, 8);
FIELD(lanesort_kth_args, inner, 104, 8);
FIELD(lanesort_kth_args, row_stride, 112, 8);
FIELD(lanesort_kth_args, segments, 120, 8);
FIELD(lanesort_kth_args, offsets, 128, 8);
FIELD(lanesort_kth_args, status_out, 136, 8);

STRUCT(lanesort_filter_logits_args, 112);
INITIALIZER(LANESORT_FILTER_LOGITS_ARGS, lanesort_filter_logits_args);
FIELD(lanesort_filter_logits_args, struct_size, 0, 8);
FIELD(lanesort_filter_logits_args, logit_type, 8, 4);
FIELD(lanesort_filter_logits_args, top_k_type, 12, 4);
FIELD(lanesort_filter_logits_args, rows, 16, 8);
FIELD(lanesort_filter_logits_args, length, 24, 8);
FIELD(lanesort_filter_logits_args, logits, 32, 8);
FIELD(lanesort_filter_logits_args, logits_out, 40, 8);
FIELD(lanesort_filter_logits_args, row_stride, 48, 8);
FIELD(lanesort_filter_logits_args, out_row_stride, 56, 8);
FIELD(lanesort_filter_logits_args, top_k, 64, 8);
FIELD(lanesort_filter_logits_args, top_p, 72, 4);
FIELD(lanesort_filter_logits_args, temperature, 76, 4);
FIELD(lanesort_filter_logits_args, row_top_k, 80, 8);
FIELD(lanesort_filter_logits_args, row_top_p, 88, 8);
FIELD(lanesort_filter_logits_args, row_temperature, 96, 8);
FIELD(lanesort_filter_logits_args, status_out, 104, 8);

STRUCT(lanesort_gpu_info, 288);
INITIALIZER(LANESORT_GPU_INFO, lanesort_gpu_info);
FIELD(lanesort_gpu_info, struct_size, 0, 8);
FIELD(lanesort_gpu_info, name, 8, 256);
FIELD(lanesort_gpu_info, memory_size, 264, 8);
FIELD(lanesort_gpu_info, compute_major, 272, 4);
FIELD(lanesort_gpu_info, compute_minor, 276, 4);
FIELD(lanesort_gpu_info, multiprocessors, 280, 4);
FIELD(lanesort_gpu_info, driver_version, 284, 4);
FIELD(lanesort_gpu_info, target, 288, 16);
FIELD(lanesort_gpu_info, tuning, 304, 16);
