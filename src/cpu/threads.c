#define _GNU_SOURCE  // for sched_getaffinity

#include "threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/arithmetic.h"

typedef struct task_queue {
    cpu_task *run;
    void *context;
    size_t tasks;
    atomic_size_t next_task, next_thread;
} task_queue;

static void *drain(void *argument) {
    task_queue *queue = argument;
    const size_t thread = atomic_fetch_add(&queue->next_thread, 1);
    for (;;) {
        const size_t task = atomic_fetch_add(&queue->next_task, 1);
        if (task >= queue->tasks) return NULL;
        queue->run(queue->context, task, thread);
    }
}

void cpu_run_tasks(size_t threads, size_t tasks, cpu_task *run, void *context) {
    threads = min_of(min_of(threads, tasks), MAX_THREADS);
    if (threads <= 1) {
        for (size_t task = 0; task < tasks; task++) run(context, task, 0);
        return;
    }
    task_queue queue = {.run = run, .context = context, .tasks = tasks};
    pthread_t others[MAX_THREADS - 1];
    size_t started = 0;
    while (started + 1 < threads && pthread_create(&others[started], NULL, drain, &queue) == 0) started++;
    drain(&queue);
    while (started) pthread_join(others[--started], NULL);
}

size_t cpu_core_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (size_t)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}
