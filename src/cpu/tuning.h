// The lengths at which the CPU back end changes method. Tests shrink them to reach every path with few keys.
#ifndef LANESORT_CPU_TUNING_H
#define LANESORT_CPU_TUNING_H

#include "core/arena.h"
#include "core/sort_job.h"
#include "kernels.h"
#include "threads.h"

typedef struct cpu_tuning {
    const cpu_kernels *kernels;
    size_t short_bytes;          // a segment with no more bytes of words needs no partition; at most 256 KB
    size_t bucket_bytes;         // what a partition aims for
    size_t keys_per_thread;      // the least work that is worth a thread
    unsigned min_position_bits;  // widens the positions of 4- and 8-byte keys, as huge segments do
} cpu_tuning;

// For this processor.
cpu_tuning cpu_default_tuning(void);

// The threads to plan a workspace for. It ignores the affinity mask, which may change between the query and
// the run.
static inline size_t most_threads_for(const cpu_tuning *tuning, size_t keys, uint32_t threads) {
    const size_t worthwhile = max_of(keys / tuning->keys_per_thread, 1);
    return min_of(worthwhile, threads ? min_of(threads, MAX_THREADS) : MAX_THREADS);
}

void cpu_sort_tuned(const sort_job *job, uint32_t threads, const cpu_tuning *tuning, arena *workspace);

#endif
