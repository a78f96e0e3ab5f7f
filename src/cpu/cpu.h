// The CPU back end.
#ifndef LANESORT_CPU_H
#define LANESORT_CPU_H

#include "core/arena.h"
#include "core/sort_job.h"

// Sorts with at most `threads` threads (0: the cores this process may run on). With a counting arena it
// only takes what it would need. It allocates nothing else that it cannot do without, so it cannot fail.
void cpu_sort(const sort_job *job, uint32_t threads, arena *workspace);

// Memory for a workspace, to be given back with free(); NULL if there is none.
void *cpu_allocate_workspace(size_t size);

#endif
