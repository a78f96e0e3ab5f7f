// The CPU back end's top-k.
#ifndef LANESORT_CPU_TOP_K_H
#define LANESORT_CPU_TOP_K_H

#include "core/arena.h"
#include "core/top_k_job.h"

// Threads and workspace are as for cpu_sort.
void cpu_top_k(const top_k_job *job, uint32_t threads, arena *workspace);

#endif
