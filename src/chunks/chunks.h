// Sorts host arrays on a GPU that cannot hold them. This layer lies above both back ends: the GPU sorts, and
// the CPU's threads copy and partition.
#ifndef LANESORT_CHUNKS_CHUNKS_H
#define LANESORT_CHUNKS_CHUNKS_H

#include "core/sort_job.h"

// `whole` is the device memory that the sort would take in one piece. Gives the memory that its chunks may
// use, or 0 if it should go in one piece.
lanesort_status find_chunks_budget(const lanesort_exec *exec, size_t whole, size_t *budget_out);

// Returns when the outputs are complete. `was_refused`: the device has just refused the whole sort's
// workspace.
lanesort_status sort_in_chunks(const sort_job *job, const lanesort_exec *exec, size_t budget,
                               bool was_refused);

#endif
