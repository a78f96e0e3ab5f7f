// Cuts a job into chunks.
#ifndef LANESORT_CHUNKS_SCHEDULE_H
#define LANESORT_CHUNKS_SCHEDULE_H

#include "chunks/chunk.h"

typedef struct chunk_visitor {
    void *context;
    lanesort_status (*visit)(void *context, const gpu_chunk *next);
    // Comes between a long row's last run and its merges. It gives the table of find_cuts, unless the merges
    // will not be run.
    lanesort_status (*cut)(void *context, const gpu_chunk *last_run, const uint64_t **cuts_out);
} chunk_visitor;

// Visits chunks of at most `capacity` elements that together sort the job. Stops at the first failure.
lanesort_status visit_chunks(const sort_job *job, uint64_t capacity, const chunk_visitor *visitor);

#endif
