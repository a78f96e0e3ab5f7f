/* lanesort: exact, stable sorting on NVIDIA GPUs and on the CPU.
 *
 *     float keys[] = {3, 1, 2};
 *     lanesort_sort_args args = LANESORT_SORT_ARGS(.key_type = LANESORT_FLOAT32, .length = 3,
 *                                                  .keys = keys, .keys_out = keys);
 *     if (lanesort_sort(&args, NULL) != LANESORT_OK) puts(lanesort_last_error());
 *
 * Order. One input has one answer, bit for bit, on every back end, algorithm and device. Ties keep their
 * input order in both directions. -0 ties with +0. All NaNs tie and come last (see `nan_largest`). Any
 * non-zero bool byte is true. Output keys are the input's bits, permuted.
 *
 * Structs. Each records its own size, so that a later release can append fields: fill them through their
 * macros. An option left at zero takes its default. A count is literal: zero means none.
 *
 * Calls. Every function may be called from many threads at once. None prints, aborts or exits, though the GPU
 * may assert (see `unchecked`). A call that is refused, or that cannot allocate, has changed nothing.
 */
#ifndef LANESORT_H
#define LANESORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LANESORT_VERSION_MAJOR 0
#define LANESORT_VERSION_MINOR 2
#define LANESORT_VERSION_PATCH 0

#if defined(__GNUC__)
#define LANESORT_API __attribute__((visibility("default")))
#else
#define LANESORT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Results ---- */

typedef enum lanesort_status {
    LANESORT_OK = 0,
    LANESORT_INVALID_ARGUMENT = 1,
    LANESORT_WORKSPACE_TOO_SMALL = 2,
    LANESORT_OUT_OF_MEMORY = 3,
    LANESORT_NO_GPU = 4,          /* no driver, no such device, or a build without CUDA */
    LANESORT_DRIVER_TOO_OLD = 5,  /* the driver cannot load this build's kernels */
    LANESORT_UNSUPPORTED_GPU = 6, /* this build holds no code that the device can run */
    LANESORT_GPU_FAILURE = 7,     /* any other driver error; the outputs are undefined */
    LANESORT_INTERRUPTED = 8      /* `interrupted` asked the call to stop; the outputs are undefined */
} lanesort_status;

/* The enumerator's name, such as "LANESORT_NO_GPU". Never NULL. */
LANESORT_API const char *lanesort_status_name(lanesort_status status);

/* Why this thread's latest failed call failed, naming the argument at fault. Never NULL. The text lasts
 * until the thread's next failure. */
LANESORT_API const char *lanesort_last_error(void);

/* The version of the loaded library, as "MAJOR.MINOR.PATCH". */
LANESORT_API const char *lanesort_version(void);

/* ---- Types of keys, indices and offsets ---- */

typedef enum lanesort_type {
    LANESORT_DEFAULT_TYPE = 0, /* int64 for indices and offsets; refused for keys */
    LANESORT_BOOL = 1,
    LANESORT_INT8 = 2,
    LANESORT_UINT8 = 3,
    LANESORT_INT16 = 4,
    LANESORT_UINT16 = 5,
    LANESORT_INT32 = 6,
    LANESORT_UINT32 = 7,
    LANESORT_INT64 = 8,
    LANESORT_UINT64 = 9,
    LANESORT_FLOAT16 = 10,
    LANESORT_BFLOAT16 = 11,
    LANESORT_FLOAT32 = 12,
    LANESORT_FLOAT64 = 13
} lanesort_type;

/* Bytes in one element, or 0 if `type` names no type. */
LANESORT_API size_t lanesort_type_size(lanesort_type type);

/* A name such as "float32", or NULL if `type` names no type. */
LANESORT_API const char *lanesort_type_name(lanesort_type type);

/* ---- Where and how a call runs ---- */

typedef enum lanesort_backend {
    LANESORT_BACKEND_AUTO = 0, /* where the arrays lie: the CPU for host memory, CUDA for device memory */
    LANESORT_BACKEND_CPU = 1,
    LANESORT_BACKEND_CUDA = 2 /* host arrays are copied to the GPU and back */
} lanesort_backend;

typedef enum lanesort_memory { LANESORT_MEMORY_HOST = 0, LANESORT_MEMORY_DEVICE = 1 } lanesort_memory;

/* Passing NULL for this struct means all defaults: host arrays, sorted on the CPU.
 *
 * On device arrays a call only enqueues work on `stream`. It never waits for the GPU, and can be captured
 * in a CUDA graph and replayed on new data. On host arrays a call returns when the outputs are complete.
 *
 * A call runs in the thread's current CUDA context if that is on device `gpu`, and otherwise in that device's
 * primary context. A stream of another device is refused, as are keys in another device's own memory. */
typedef struct lanesort_exec {
    size_t struct_size;
    lanesort_backend backend;
    lanesort_memory memory; /* where every array of the call lies */
    int32_t gpu;            /* the CUDA device's ordinal */
    uint32_t threads;       /* the most CPU threads to use; 0: as many as affinity and quota allow */
    void *stream;           /* a cudaStream_t or CUstream of that device; NULL: the legacy default stream */

    /* Scratch memory where the back end runs, of any content and alignment, at least as large as the
     * operation's workspace query says. NULL: the library allocates it, on a GPU in stream order. */
    void *workspace;
    size_t workspace_size;

    /* The most device memory that a call may use as its workspace, in bytes; 0: what is free, or the
     * workspace if one is given. A sort of host arrays that needs more goes through the GPU in chunks, with
     * the help of `threads` threads and host memory of its own. Any other call that needs more fails with
     * LANESORT_OUT_OF_MEMORY. The CPU back end ignores it. */
    size_t gpu_memory_limit;

    /* Offsets, lengths and group numbers are checked where they lie. Bad ones in host memory are refused. The
     * GPU reports bad ones through the call's `status_out`; without that, it stops with a device-side
     * assertion, which fails all later work of the CUDA context. `unchecked` turns that assertion off, and
     * lets group numbers be out of range in host memory too. Each operation defines its results then. */
    bool unchecked;

    /* If given, a long call on the CPU, or a sort that goes through the GPU in chunks, asks this function
     * whether to stop, on the calling thread and several times a second. If it returns true, the call ends
     * with LANESORT_INTERRUPTED and asks no more. The inputs are then intact: a call that works in place
     * never asks. */
    bool (*interrupted)(void *context);
    void *interrupt_context;

    /* If given, a call that needs a workspace and has none takes it from this function, which spares the
     * query. It is asked at most once, on the calling thread, before anything is written; NULL ends the call
     * with LANESORT_OUT_OF_MEMORY. The caller frees the memory as it would `workspace`. */
    void *(*allocate)(void *context, size_t size);
    void *allocate_context;
} lanesort_exec;

#define LANESORT_EXEC(...) \
    { .struct_size = sizeof(lanesort_exec), __VA_ARGS__ }

/* ---- Sorting ---- */

typedef enum lanesort_layout {
    /* One array of `length` keys. */
    LANESORT_LAYOUT_ARRAY = 0,
    /* `rows` rows of `length` keys, each sorted alone. Indices count within the row. */
    LANESORT_LAYOUT_ROWS = 1,
    /* A dense array of shape (`rows`, `length`, `inner`), sorted along the middle axis. Indices count
     * along that axis. */
    LANESORT_LAYOUT_AXIS = 2,
    /* `length` keys, of which each range [offsets[i], offsets[i + 1]) is sorted alone. Indices count within
     * the whole array. Elements outside every segment keep their place, and their position is their index. */
    LANESORT_LAYOUT_SEGMENTS = 3
} lanesort_layout;

/* The GPU's method. The answer does not depend on it. The CPU checks it by the same rules, then uses its
 * own method. */
typedef enum lanesort_algorithm {
    /* The fastest for the shape and the data. */
    LANESORT_ALGORITHM_AUTO = 0,
    /* Sorting networks, which need no workspace for an array or rows in device memory when `keys_out` is
     * given and there is at most one payload, of a native size. Ties can show among float and bool keys and
     * through payloads: such a call must ask for indices or set `unstable`. Not for segments. */
    LANESORT_ALGORITHM_BITONIC = 1,
    /* One stable pass for each key byte that varies: a time that hardly depends on the keys' order. Rows and
     * segments short enough for one block are still sorted on chip. */
    LANESORT_ALGORITHM_RADIX = 2
} lanesort_algorithm;

/* An array that is reordered with the keys: one element a key, laid out as the keys are. Elements are
 * opaque and need no alignment. One payload of a native size (1, 2, 4, 8 or 16 bytes, and aligned to it)
 * is the fastest. */
typedef struct lanesort_payload {
    size_t struct_size;
    const void *in;
    void *out;           /* NULL: this payload is skipped */
    size_t element_size; /* in bytes */
} lanesort_payload;

#define LANESORT_PAYLOAD(...) \
    { .struct_size = sizeof(lanesort_payload), __VA_ARGS__ }

/* Outputs that are NULL are not computed. An output that is exactly its own input sorts in place; any
 * other overlap of an output with another array is refused. Inputs are never written otherwise. Keys,
 * indices and offsets need only their element's alignment. Fields that the layout does not use must be 0. */
typedef struct lanesort_sort_args {
    size_t struct_size;
    lanesort_type key_type;
    lanesort_type index_type; /* int64, or int32 if it can hold every index */
    uint64_t length;

    const void *keys;
    void *keys_out;
    void *indices_out;                /* the input position of each output element */
    const lanesort_payload *payloads; /* `payload_count` structs, always in host memory */
    size_t payload_count;

    bool descending;
    bool nan_largest; /* NaNs come first when descending, as in PyTorch */
    bool unstable;    /* ties may come in any order, where that is faster or saves memory */
    lanesort_algorithm algorithm;

    lanesort_layout layout;
    lanesort_type offset_type; /* SEGMENTS: int64 or int32 */
    uint64_t rows;             /* ROWS, AXIS */
    uint64_t inner;            /* AXIS */
    uint64_t row_stride;       /* ROWS: elements from one row to the next in the inputs; 0: `length` */
    uint64_t out_row_stride;   /* ROWS: the same for the outputs, whose gaps are left untouched */

    /* SEGMENTS: `segments` + 1 offsets that never decrease and lie in [0, `length`]. See `unchecked` for how
     * bad ones are reported; where they are, every element keeps its place. `status_out`, if given, lies with
     * the arrays and receives LANESORT_OK or LANESORT_INVALID_ARGUMENT. */
    uint64_t segments;
    const void *offsets;
    uint32_t *status_out;
} lanesort_sort_args;

#define LANESORT_SORT_ARGS(...) \
    { .struct_size = sizeof(lanesort_sort_args), __VA_ARGS__ }

LANESORT_API lanesort_status lanesort_sort(const lanesort_sort_args *args, const lanesort_exec *exec);

/* The workspace that lanesort_sort needs for these arguments, in bytes; it may be 0. No array is read. The
 * size depends on the pointers only through which are NULL, which sort in place, and whether a payload is
 * aligned to its size. */
LANESORT_API lanesort_status lanesort_sort_workspace_size(const lanesort_sort_args *args,
                                                          const lanesort_exec *exec, size_t *size_out);

/* ---- Sorting by several columns ---- */

typedef struct lanesort_column {
    size_t struct_size;
    lanesort_type key_type;
    bool descending;
    bool nan_largest; /* NaNs come first when descending */
    const void *keys;
    uint64_t stride; /* elements from one key to the next; 0: 1 */
} lanesort_column;

#define LANESORT_COLUMN(...) \
    { .struct_size = sizeof(lanesort_column), __VA_ARGS__ }

/* Finds the stable order of `length` rows. The first column leads, and each later one breaks the ties that
 * remain. Without columns all rows tie. */
typedef struct lanesort_lexsort_args {
    size_t struct_size;
    lanesort_type index_type; /* int64, or int32 if it can hold every index */
    uint64_t length;
    const lanesort_column *columns; /* `column_count` structs, always in host memory */
    size_t column_count;
    void *indices_out; /* the input position of each row of the order; it may overlap no column */
} lanesort_lexsort_args;

#define LANESORT_LEXSORT_ARGS(...) \
    { .struct_size = sizeof(lanesort_lexsort_args), __VA_ARGS__ }

LANESORT_API lanesort_status lanesort_lexsort(const lanesort_lexsort_args *args, const lanesort_exec *exec);

LANESORT_API lanesort_status lanesort_lexsort_workspace_size(const lanesort_lexsort_args *args,
                                                             const lanesort_exec *exec, size_t *size_out);

/* ---- Distinct keys and groups ---- */

typedef enum lanesort_grouping {
    /* A group for each distinct element, ascending. */
    LANESORT_GROUPING_DISTINCT = 0,
    /* A group for each run of equal neighbours, in input order. */
    LANESORT_GROUPING_CONSECUTIVE = 1,
    /* Integer keys in [0, `capacity`) are their groups' numbers, and empty groups count too. Only for the
     * ARRAY layout. A capacity above 2^31 is refused, as is one whose numbers `keys_out` cannot hold. See
     * `unchecked` for how a key out of range is reported. Where the call goes on, such a key belongs to no
     * group: its inverse is -1, and in `indices_out` it follows the last group, in input order. */
    LANESORT_GROUPING_NUMBERED = 2
} lanesort_grouping;

/* Groups n elements. With the ARRAY layout they are `length` keys. With ROWS they are `rows` rows of
 * `length` keys, compared from the first key on. Outputs that are NULL are not computed, and none may overlap
 * another array.
 *
 * The outputs for groups have room for `capacity` of them. If there are more, the first `capacity` are
 * written, and `count_out`, `inverse_out` and `indices_out` are still complete. If there are fewer, the
 * entries past them hold key 0, count 0, index -1 and offset n, as do the count and index of an empty
 * group. */
typedef struct lanesort_unique_args {
    size_t struct_size;
    lanesort_type key_type;
    lanesort_type index_type; /* of all outputs but the keys: int64, or int32 if it can hold n */
    uint64_t length;
    const void *keys;

    /* The number of groups; it lies with the arrays. With `unpadded` and the ARRAY layout the GPU stores it
     * exactly once, so it may also lie in mapped host memory and be polled. */
    uint64_t *count_out;
    uint64_t capacity;
    void *keys_out;          /* each group's first element in the input; rows are dense */
    void *counts_out;        /* each group's size */
    void *first_indices_out; /* the input position of each group's first element */
    void *offsets_out;       /* `capacity` + 1: group g is indices_out[offsets[g]] up to offsets[g + 1] */
    void *inverse_out;       /* n: each element's group */
    void *indices_out;       /* n: the input positions, by group and rising within each */

    lanesort_grouping grouping;
    bool nans_apart; /* a NaN equals nothing, as in PyTorch; else all NaNs are equal, as in NumPy */
    bool unpadded;   /* entries past the groups hold unspecified values, which saves writing them */

    lanesort_layout layout; /* ARRAY or ROWS */
    uint64_t rows;          /* ROWS */
    uint64_t row_stride;    /* ROWS: elements from one row of `keys` to the next; 0: `length` */

    /* NUMBERED: if given, it lies with the arrays and receives LANESORT_OK or LANESORT_INVALID_ARGUMENT.
     * The GPU stores it exactly once, so it may also lie in mapped host memory and be polled. The other
     * groupings refuse it. */
    uint32_t *status_out;
} lanesort_unique_args;

#define LANESORT_UNIQUE_ARGS(...) \
    { .struct_size = sizeof(lanesort_unique_args), __VA_ARGS__ }

LANESORT_API lanesort_status lanesort_unique(const lanesort_unique_args *args, const lanesort_exec *exec);

LANESORT_API lanesort_status lanesort_unique_workspace_size(const lanesort_unique_args *args,
                                                            const lanesort_exec *exec, size_t *size_out);

/* ---- The top k ---- */

/* The first `k` elements of each row's or segment's stable sort, which is descending unless `smallest` is
 * set. The outputs have the keys' layout with `k` in place of `length`; segments give one dense row each.
 * Those that are NULL are not computed, and none may overlap another array. Fields that the layout does not
 * use must be 0. A row or segment shorter than `k` is padded with `fill` and index -1. */
typedef struct lanesort_top_k_args {
    size_t struct_size;
    lanesort_type key_type;
    lanesort_type index_type; /* int64, or int32 if it can hold every index */
    uint64_t length;
    uint64_t k; /* at most `length`, unless there are `lengths` or segments */

    const void *keys;
    void *keys_out;
    void *indices_out;

    bool smallest;
    bool nan_largest; /* NaNs count as the largest keys, as in PyTorch; else they are chosen last */

    lanesort_layout layout;
    uint64_t rows;           /* ROWS, AXIS */
    uint64_t inner;          /* AXIS */
    uint64_t row_stride;     /* ROWS: elements from one row of `keys` to the next; 0: `length` */
    uint64_t out_row_stride; /* ROWS: the same for the outputs, whose gaps are left untouched; 0: `k` */

    /* If given, only the first lengths[r] keys of row r count: one length for ARRAY, `rows` for ROWS, and
     * (`rows`, `inner`) for AXIS; not for SEGMENTS. A length outside [0, `length`] is reported like a sort's
     * bad offset, even if `k` is 0, and its row counts as empty. */
    const void *lengths;
    lanesort_type length_type; /* int64 or int32 */
    uint32_t *status_out;

    bool unsorted; /* the same elements in input order, which is faster; the padding still comes last */

    /* SEGMENTS: as for a sort, so indices count within the whole array. Where a call goes on after bad
     * offsets, a segment that ends before its start, or does not lie in the array, counts as empty. */
    lanesort_type offset_type;
    uint64_t segments;
    const void *offsets;

    const void *fill; /* one key, always in host memory; NULL: 0 */
} lanesort_top_k_args;

#define LANESORT_TOP_K_ARGS(...) \
    { .struct_size = sizeof(lanesort_top_k_args), __VA_ARGS__ }

LANESORT_API lanesort_status lanesort_top_k(const lanesort_top_k_args *args, const lanesort_exec *exec);

LANESORT_API lanesort_status lanesort_top_k_workspace_size(const lanesort_top_k_args *args,
                                                           const lanesort_exec *exec, size_t *size_out);

/* ---- Places of the sort ---- */

/* How a quantile that lies between two places chooses among them. */
typedef enum lanesort_rounding {
    LANESORT_ROUNDING_LOWER = 0,
    LANESORT_ROUNDING_HIGHER = 1,
    LANESORT_ROUNDING_NEAREST = 2, /* the even place, if both are as near */
    LANESORT_ROUNDING_BOTH = 3     /* two outputs for each quantile: the lower, then the higher */
} lanesort_rounding;

/* The elements at `count` places of each row's or segment's stable sort. The outputs are dense, and have the
 * keys' layout with the number of outputs in place of `length`; segments give one row each. Those that are
 * NULL are not computed, and none may overlap another array. Fields that are not used must be 0.
 *
 * Integer places count from 0 and must be less than `length`. A segment too short for a place gives key 0 and
 * index -1. Float places are quantiles from 0 to 1: of n keys, q lies at q * (n - 1). That product is rounded
 * to float32 if q is one and n is at most 2^24. A row with a NaN gives its first NaN for every quantile,
 * unless `skip_nans` is set and it has numbers too.
 *
 * Bad places and offsets are reported like a sort's bad offsets. Where the call goes on, a bad place gives
 * key 0 and index -1, and bad offsets give unspecified outputs. */
typedef struct lanesort_kth_args {
    size_t struct_size;
    lanesort_type key_type;
    lanesort_type index_type; /* int64, or int32 if it can hold every index */
    uint64_t length;

    const void *keys;
    void *keys_out;
    void *indices_out;

    uint64_t count;
    const void *places;       /* `count`, in any order */
    lanesort_type place_type; /* int64, int32, float64 or float32 */
    bool places_per_row;      /* each row has its own, laid out as outputs of length `count` */
    bool places_on_host;      /* shared places lie in host memory, wherever the other arrays lie */

    bool descending;
    bool nan_largest; /* NaNs come first when descending; not for quantiles */

    /* In place of `count` and `places`: one output, the first of the commonest keys in the sort. A NaN equals
     * nothing. `length` is at most 2^32, and the layout is not SEGMENTS. */
    bool commonest;

    /* For quantiles. `weights_out` has their type, and is laid out as outputs of length `count`. It receives
     * how far each lies beyond the lower place, in [0, 1), or NaN where the index is -1. */
    bool skip_nans;
    lanesort_rounding rounding;
    void *weights_out;

    lanesort_layout layout;
    lanesort_type offset_type; /* SEGMENTS: int64 or int32 */
    uint64_t rows;             /* ROWS, AXIS */
    uint64_t inner;            /* AXIS */
    uint64_t row_stride;       /* ROWS: elements from one row of `keys` to the next; 0: `length` */
    uint64_t segments;         /* SEGMENTS: as for a sort */
    const void *offsets;
    uint32_t *status_out;
} lanesort_kth_args;

#define LANESORT_KTH_ARGS(...) \
    { .struct_size = sizeof(lanesort_kth_args), __VA_ARGS__ }

LANESORT_API lanesort_status lanesort_kth(const lanesort_kth_args *args, const lanesort_exec *exec);

LANESORT_API lanesort_status lanesort_kth_workspace_size(const lanesort_kth_args *args,
                                                         const lanesort_exec *exec, size_t *size_out);

/* ---- Top-k and top-p filtering ---- */

/* Sets to -inf all of each row but the shortest prefix of its stable descending sort that holds `top_p` of
 * the mass of the first `top_k`. At least one logit stays, and those that stay keep their bits.
 *
 * A logit's mass is exp((logit - largest) / temperature), as a multiple of 2^-40, so sums are exact and a
 * row's answer depends on nothing but the row and its parameters. A `top_p` of 1 keeps even logits without
 * mass. NaNs count as the largest logits. If the largest is not finite, only the logits that tie with it have
 * mass.
 *
 * Each parameter is one number, for which 0 is the default, or else an array with one for each row, in which
 * 0 is literal. Bad ones in such an array are reported like a sort's bad offsets, and count as the default.
 */
typedef struct lanesort_filter_logits_args {
    size_t struct_size;
    lanesort_type logit_type; /* float32, float16 or bfloat16 */
    lanesort_type top_k_type; /* of `row_top_k`: int64 or int32 */
    uint64_t rows;
    uint64_t length; /* less than 2^31 */

    const void *logits;
    void *logits_out;        /* it may be exactly `logits` */
    uint64_t row_stride;     /* elements from one row of `logits` to the next; 0: `length` */
    uint64_t out_row_stride; /* the same for the output, whose gaps are left untouched */

    uint64_t top_k;    /* at least 1; by default, and beyond `length`, the whole row */
    float top_p;       /* from 0 to 1, which is the default */
    float temperature; /* positive and finite; by default 1 */
    const void *row_top_k;
    const float *row_top_p;
    const float *row_temperature;
    uint32_t *status_out;
} lanesort_filter_logits_args;

#define LANESORT_FILTER_LOGITS_ARGS(...) \
    { .struct_size = sizeof(lanesort_filter_logits_args), __VA_ARGS__ }

LANESORT_API lanesort_status lanesort_filter_logits(const lanesort_filter_logits_args *args,
                                                    const lanesort_exec *exec);

LANESORT_API lanesort_status lanesort_filter_logits_workspace_size(const lanesort_filter_logits_args *args,
                                                                   const lanesort_exec *exec,
                                                                   size_t *size_out);

/* ---- Devices ---- */

typedef struct lanesort_gpu_info {
    size_t struct_size;
    char name[256];
    uint64_t memory_size; /* in bytes */
    int32_t compute_major;
    int32_t compute_minor;
    int32_t multiprocessors;
    int32_t driver_version; /* the newest CUDA that the driver supports: 1000 * major + 10 * minor */
    char target[16];        /* the one of lanesort_gpu_targets that the device runs; empty if there is none */
    char tuning[16];        /* the name of the tile shapes and switches that it gets */
} lanesort_gpu_info;

#define LANESORT_GPU_INFO() \
    { .struct_size = sizeof(lanesort_gpu_info) }

/* The most threads that a call from this thread uses if its exec's `threads` is 0. */
LANESORT_API uint32_t lanesort_cpu_threads(void);

/* The GPUs that this build holds code for, such as "sm_80 sm_90 compute_90". A name with sm_ is machine code.
 * One with compute_ is PTX, which the driver compiles for newer cards. Empty in a build without CUDA. */
LANESORT_API const char *lanesort_gpu_targets(void);

/* Counts the CUDA devices. Where there is none to use, the count is 0 and the status says why. */
LANESORT_API lanesort_status lanesort_gpu_count(int32_t *count_out);

/* Describes a device without creating a context on it. */
LANESORT_API lanesort_status lanesort_describe_gpu(int32_t gpu, lanesort_gpu_info *info_out);

#ifdef __cplusplus
}
#endif

#endif
