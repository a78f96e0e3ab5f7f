// Cuts a job into chunks.
#ifndef LANESORT_SCHEDULE_H
#define LANESORT_SCHEDULE_H

#include "chunks/chunk.h"
#include "chunks/cuts.h"

typedef struct chunk_visitor {
    void *context;
    lanesort_status (*visit)(void *context, const gpu_chunk *next);
    // Comes between a long lane's runs and its merges. It completes `sorted`, which lacks its keys, and gives
    // the table of find_cuts, or NULL if the merges will not be run.
    lanesort_status (*cut)(void *context, sorted_runs *sorted, const uint64_t **cuts_out);
} chunk_visitor;

// Visits chunks of at most `capacity` elements that together sort the job. Stops at the first failure.
lanesort_status visit_chunks(const sort_job *job, uint64_t capacity, const chunk_visitor *visitor);

#endif
