#define _GNU_SOURCE  // for sched_getaffinity and pthread_timedjoin_np

#include "cpu/threads.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/arithmetic.h"

typedef struct task_queue {
    cpu_task *run;
    void *context;
    bool (*stops)(void *);
    void *watcher;
    size_t tasks;
    atomic_size_t next_task, next_thread;
} task_queue;

static void *drain(void *argument) {
    task_queue *queue = argument;
    const size_t thread = queue->next_thread++;
    for (;;) {
        const size_t task = queue->next_task++;
        if (task >= queue->tasks || (queue->stops && queue->stops(queue->watcher))) return NULL;
        queue->run(queue->context, task, thread);
    }
}

static void join(pthread_t other, const task_queue *queue) {
    enum { SECOND = 1000000000, PATIENCE = SECOND / 100 };
    while (queue->stops && !queue->stops(queue->watcher)) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        const long nanoseconds = now.tv_nsec + PATIENCE;
        const struct timespec deadline = {now.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
        if (pthread_timedjoin_np(other, NULL, &deadline) == 0) return;
    }
    pthread_join(other, NULL);
}

void cpu_run_until(size_t threads, size_t tasks, cpu_task *run, void *context, bool (*stops)(void *),
                   void *watcher) {
    threads = min_of(min_of(threads, tasks), MAX_THREADS);
    task_queue queue = {.run = run, .context = context, .stops = stops, .watcher = watcher, .tasks = tasks};
    pthread_t others[MAX_THREADS - 1];
    size_t started = 0;
    while (started + 1 < threads && pthread_create(&others[started], NULL, drain, &queue) == 0) started++;
    drain(&queue);
    while (started) join(others[--started], &queue);
}

void cpu_run_tasks(size_t threads, size_t tasks, cpu_task *run, void *context) {
    cpu_run_until(threads, tasks, run, context, NULL, NULL);
}

// The number in word `index` of a file's first line. 0 if there is none, as for "max".
static long long read_number(const char *folder, const char *name, int index) {
    char text[PATH_MAX];
    FILE *file = snprintf(text, sizeof text, "%s/%s", folder, name) < PATH_MAX ? fopen(text, "re") : NULL;
    if (!file) return 0;
    char *word = fgets(text, sizeof text, file);
    fclose(file);
    if (word && index) word = strchr(word, ' ');
    return word ? strtoll(word, NULL, 10) : 0;
}

// A line is "ID:CONTROLLERS:PATH". Version 2 of control groups names no controllers, and version 1 mounts
// each list of them in a folder of that name. A container may see its own group as the root, where the walk
// ends.
size_t cpu_read_quota(const char *membership, const char *mount) {
    size_t cores = SIZE_MAX;
    FILE *groups = fopen(membership, "re");
    for (char line[PATH_MAX], folder[2 * PATH_MAX]; groups && fgets(line, sizeof line, groups);) {
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (!path || (*controllers && !strstr(controllers, "cpu"))) continue;
        for (char *end = path + strcspn(path, "\n"); end; end = strrchr(path, '/')) {
            *end = '\0';
            snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, path);
            const long long quota = read_number(folder, *controllers ? "cpu.cfs_quota_us" : "cpu.max", 0);
            if (quota <= 0) continue;
            const long long period =
                read_number(folder, *controllers ? "cpu.cfs_period_us" : "cpu.max", !*controllers);
            if (period > 0) cores = min_of(cores, divide_up((uint64_t)quota, (uint64_t)period));
        }
    }
    if (groups) fclose(groups);
    return cores;
}

size_t cpu_core_count(void) {
    static atomic_size_t quota;  // read once, since the files cost as much as sorting 50,000 keys
    if (!quota) quota = cpu_read_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    cpu_set_t allowed;  // too small beyond 1024 cores, and then the call fails
    const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return min_of(quota, (size_t)(known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN)));
}
