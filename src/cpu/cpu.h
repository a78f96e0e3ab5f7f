// The CPU back end. Each operation takes its threads and `interrupted` from the exec, and nothing else. With
// a counting arena it only takes what it would need. It allocates nothing that it cannot do without, so its
// one failure is LANESORT_INTERRUPTED.
#pragma once

#include "core/arena.h"
#include "core/filter_job.h"
#include "core/kth_job.h"
#include "core/lexsort_job.h"
#include "core/sort_job.h"
#include "core/top_k_job.h"
#include "core/unique_job.h"

lanesort_status cpu_sort(const sort_job *job, const lanesort_exec *exec, arena *workspace);
lanesort_status cpu_unique(const unique_job *job, const lanesort_exec *exec, arena *workspace);
lanesort_status cpu_lexsort(const lexsort_job *job, const lanesort_exec *exec, arena *workspace);
lanesort_status cpu_top_k(const top_k_job *job, const lanesort_exec *exec, arena *workspace);
lanesort_status cpu_kth(const kth_job *job, const lanesort_exec *exec, arena *workspace);
lanesort_status cpu_filter(const filter_job *job, const lanesort_exec *exec, arena *workspace);

// Whether all keys of a numbered job lie in [0, capacity). It takes only the threads from the exec.
bool cpu_numbers_in_range(const unique_job *job, const lanesort_exec *exec);

// Memory for a workspace, to be given back with free(); NULL if there is none.
void *cpu_allocate_workspace(size_t size);
