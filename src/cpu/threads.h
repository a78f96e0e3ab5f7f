// Fork and join. No thread outlives a call, so there is no pool for fork() to break.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_THREADS = 256 };

// `thread` is below the number of threads asked for, and no two tasks run at once with the same one.
typedef void cpu_task(void *context, size_t task, size_t thread);

// Runs tasks 0 to `tasks` - 1, each on whichever thread is free. The caller is one of the threads, and if no
// other can be created it does all the work.
void cpu_run_tasks(size_t threads, size_t tasks, cpu_task *run, void *context);

// The same, but a thread takes no more tasks once `stops(watcher)` is true. Each thread asks before each
// task, and the caller goes on asking while it waits for the others.
void cpu_run_until(size_t threads, size_t tasks, cpu_task *run, void *context, bool (*stops)(void *),
                   void *watcher);

// The cores that the calling thread may run on, or the fewer that the process's CPU quota pays for.
size_t cpu_core_count(void);

// The least quota, in cores and rounded up, of the control groups that the file `membership` lists and of
// their ancestors, in the hierarchies mounted at `mount`. SIZE_MAX if there is none.
size_t cpu_read_quota(const char *membership, const char *mount);
