// A checked sort by several columns, in the one form that both back ends take.
#ifndef LANESORT_CORE_LEXSORT_JOB_H
#define LANESORT_CORE_LEXSORT_JOB_H

#include "core/key_rows.h"

// A back end sees only jobs with rows and an output. The list of columns lies in host memory.
typedef struct lexsort_job {
    key_rows rows;
    void *indices_out;
    uint32_t index_width;  // 4 or 8
} lexsort_job;

#endif
