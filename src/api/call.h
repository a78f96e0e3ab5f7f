// What every entry point does after it has read its arguments into a job: list the arrays, and hand
// the job to a back end.
#ifndef LANESORT_API_CALL_H
#define LANESORT_API_CALL_H

#include "core/job.h"

// Enough for every call but a lexsort, and a sort of more payloads than these.
enum { INLINE_PAYLOADS = 4, INLINE_ARRAYS = 5 + 2 * INLINE_PAYLOADS };

typedef struct api_call {
    lanesort_exec exec;
    any_job job;
    bool has_work;
    uint32_t *host_status;  // the caller's status_out, if that lies in host memory
    uint32_t found;         // what it is to receive

    job_array inline_arrays[INLINE_ARRAYS];
    void *allocated;  // by call_reserve
} api_call;

// The caller then fills the operation's member of `call->job`.
lanesort_status call_begin(api_call *call, operation kind, const lanesort_exec *exec);

// Makes room for `arrays` entries in the table, and returns `size` more bytes for a list of the job's, or
// NULL if there is no memory. A call that reserves must be released.
void *call_reserve(api_call *call, size_t arrays, size_t size);
void call_release(api_call *call);

// Checks an array's size and alignment, and adds it to the table unless it is NULL. An input with elements
// must not be NULL. It reads no element, so the stand-in pointers of a workspace query pass too.
lanesort_status call_add(api_call *call, job_array array);

// The same for the caller's status_out. The GPU writes one that lies in device memory, and so gets it in
// `*job_status`. The host writes any other when the call ends. `may_be_bad` says that the call has offsets or
// the like to check: without a status to report them in, the GPU then asserts.
lanesort_status call_add_status(api_call *call, uint32_t *status_out, uint32_t **job_status, bool may_be_bad);

// Follows check_overlaps, and the checks of any offsets, lengths or group numbers in host memory.
lanesort_status call_run(api_call *call);
lanesort_status call_workspace_size(api_call *call, size_t *size_out);

#endif
