// Groups elements on the CPU. As with cpu_sort, a counting arena only takes what would be needed.
#ifndef LANESORT_CPU_UNIQUE_H
#define LANESORT_CPU_UNIQUE_H

#include "core/arena.h"
#include "core/unique_job.h"

void cpu_unique(const unique_job *job, uint32_t threads, arena *workspace);

#endif
