// A checked call of any operation, and the table of its arrays.
#ifndef LANESORT_CORE_JOB_H
#define LANESORT_CORE_JOB_H

#include "core/filter_job.h"
#include "core/kth_job.h"
#include "core/lexsort_job.h"
#include "core/sort_job.h"
#include "core/top_k_job.h"
#include "core/unique_job.h"

typedef enum operation {
    OPERATION_SORT,
    OPERATION_LEXSORT,
    OPERATION_UNIQUE,
    OPERATION_TOP_K,
    OPERATION_KTH,
    OPERATION_FILTER
} operation;

typedef enum array_use {
    ARRAY_READ,
    ARRAY_WRITTEN,
    ARRAY_WRITTEN_OR_IN_PLACE  // it may be exactly the array before it in the table
} array_use;

// One of the caller's arrays. The checks of sizes and overlaps read this, and so do the copies of host arrays
// to the GPU, which point the job at their twins through `pointer` and `stride`.
typedef struct job_array {
    const char *name;
    array_use use;
    void *pointer;  // the address of the job's pointer to the array
    array_shape shape;
    uint64_t width;
    uint64_t *stride;      // the job's stride between the array's rows, if it has one
    bool stride_in_bytes;  // rather than in elements
    bool unaligned;        // its elements may lie at any address
    bool stays_on_host;    // the GPU gets no twin of it

    const char *field;  // if not NULL, the array is called name[number].field
    size_t number;
    const void *start;  // the caller's pointer
} job_array;

// The table points into the job, which therefore must not be copied.
typedef struct any_job {
    enum operation operation;
    union {
        sort_job sort;
        lexsort_job lexsort;
        unique_job unique;
        top_k_job top_k;
        kth_job kth;
        filter_job filter;
    };
    // If bad input must stop the GPU: the address of the job's pointer to its status, which is NULL until the
    // back end lends it a word.
    uint32_t **asserted_status;
    job_array *arrays;  // all that are not NULL
    size_t array_count;
} any_job;

#endif
