// Fork and join. No thread outlives a call, so there is no pool for fork() to break.
#ifndef LANESORT_CPU_THREADS_H
#define LANESORT_CPU_THREADS_H

#include <stddef.h>

enum { MAX_THREADS = 256 };

// `thread` is below the number of threads asked for, and no two tasks run at once with the same one.
typedef void cpu_task(void *context, size_t task, size_t thread);

// Runs tasks 0 to `tasks` - 1, each on whichever thread is free. The caller is one of the threads, and if no
// other can be created it does all the work.
void cpu_run_tasks(size_t threads, size_t tasks, cpu_task *run, void *context);

// The cores that the calling thread may run on.
size_t cpu_core_count(void);

#endif
