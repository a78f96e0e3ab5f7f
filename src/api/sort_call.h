// One call of lanesort_sort or its workspace query: the caller's structs, checked and turned into a job.
#ifndef LANESORT_API_SORT_CALL_H
#define LANESORT_API_SORT_CALL_H

#include "core/sort_job.h"

enum { INLINE_PAYLOADS = 4 };

// Not to be copied: the job points into it.
typedef struct sort_call {
    lanesort_sort_args args;
    lanesort_exec exec;
    sort_job job;
    sort_payload *payloads;  // the job's: `inline_payloads` if they fit, else allocated
    sort_payload inline_payloads[INLINE_PAYLOADS];
} sort_call;

// Makes the checks that hold for stand-in pointers too: it reads no array, and compares addresses only to
// see what sorts in place. Call sort_call_release whether or not it succeeds.
lanesort_status sort_call_read(sort_call *call, const lanesort_sort_args *args, const lanesort_exec *exec);
void sort_call_release(sort_call *call);

// Makes the checks that need the real arrays: overlaps, and offsets in host memory.
lanesort_status sort_call_check_arrays(const sort_call *call);

// The caller's payload `i`, skipped or not, of a call that has been read.
lanesort_payload sort_call_given_payload(const sort_call *call, size_t i);

#endif
