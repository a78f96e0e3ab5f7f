// Times a sort of host int64 keys under a limit on device memory, beside the CPU back end and the bare
// copies.
#define _POSIX_C_SOURCE 200809L

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/element.h"
#include "cpu/copy.h"
#include "cpu/cpu.h"
#include "cpu/threads.h"
#include "gpu/runtime/tuning.h"

static const char USAGE[] =
    "lanesort-bench-chunks [LOG2_LENGTH [LIMIT_MB [THREADS:PIECE_KB]...]]\n"
    "The defaults are 2^30 keys and 2000 MB. Each THREADS:PIECE_KB is one more setting of the staging.\n";

enum { TASKS = 256, RUNS = 3, COPY_SIZE = 64 << 20 };

typedef struct arrays {
    size_t length;
    uint64_t *keys, *expected, *found;
    atomic_bool differ;
} arrays;

static void require(lanesort_status status) {
    if (status == LANESORT_OK) return;
    (void)fprintf(stderr, "lanesort-bench-chunks: %s\n", lanesort_last_error());
    exit(1);
}

static double seconds(void) {
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// Also touches the outputs, so that no sort pays for their pages.
static void fill(void *context, size_t task, size_t thread) {
    (void)thread;
    const arrays *all = context;
    for (size_t i = all->length / TASKS * task; i < all->length / TASKS * (task + 1); i++) {
        uint64_t word = (i + 1) * 0x9e3779b97f4a7c15;
        word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
        all->keys[i] = (word ^ word >> 27) * 0x94d049bb133111eb;
        all->expected[i] = all->found[i] = 0;
    }
}

static void compare_and_clear(void *context, size_t task, size_t thread) {
    (void)thread;
    arrays *all = context;
    const size_t count = all->length / TASKS, size = count * sizeof(uint64_t);
    if (memcmp(all->found + task * count, all->expected + task * count, size) != 0) all->differ = true;
    memset(all->found + task * count, 0, size);
}

static int by_value(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

// The median of `runs`. Allocation is inside the time.
static double time_sort(const arrays *all, void *out, const lanesort_exec *exec, size_t runs) {
    const lanesort_sort_args args = LANESORT_SORT_ARGS(.key_type = LANESORT_INT64, .length = all->length,
                                                       .keys = all->keys, .keys_out = out);
    double times[RUNS];
    for (size_t run = 0; run < runs; run++) {
        const double start = seconds();
        require(lanesort_sort(&args, exec));
        times[run] = seconds() - start;
    }
    qsort(times, runs, sizeof *times, by_value);
    return times[runs / 2];
}

static void report(arrays *all, const char *name, size_t limit, size_t runs, double cpu_time) {
    const lanesort_exec exec = LANESORT_EXEC(.backend = LANESORT_BACKEND_CUDA, .gpu_memory_limit = limit);
    const double time = time_sort(all, all->found, &exec, runs);
    cpu_run_tasks(cpu_core_count(), TASKS, compare_and_clear, all);
    printf("%-44s %7.3f s  %5.2f times the CPU's speed%s\n", name, time, cpu_time / time,
           all->differ ? "  WRONG" : "");
}

// From and to pinned memory, one direction at a time: what the link allows.
static void report_copies(gpu_queue *queue, size_t size) {
    void *pinned = cpu_allocate_workspace(COPY_SIZE), *device = NULL;
    if (!pinned || !driver_pin(queue, pinned, COPY_SIZE)) {
        printf("no memory can be pinned\n");
        free(pinned);
        return;
    }
    require(driver_allocate(queue, COPY_SIZE, &device));
    require(driver_wait(queue));
    for (int up = 1; up >= 0; up--) {
        const double start = seconds();
        for (size_t done = 0; done < size; done += COPY_SIZE) {
            const size_t piece = min_of(COPY_SIZE, size - done);
            require(up ? driver_upload(queue, &(gpu_transfer){pinned, device, piece, 1, piece, piece})
                       : driver_download(queue, &(gpu_transfer){device, pinned, piece, 1, piece, piece}));
        }
        require(driver_wait(queue));
        printf("%-44s %7.3f s\n", up ? "one copy to the GPU" : "one copy back", seconds() - start);
    }
    require(driver_free(queue, device));
    driver_unpin(queue, pinned);
    free(pinned);
}

static void copy_keys(void *context, size_t task, size_t thread) {
    (void)thread;
    const arrays *all = context;
    const size_t count = all->length / TASKS;
    cpu_bulk_copy((char *)(all->found + task * count), (const char *)(all->keys + task * count),
                  count * sizeof(uint64_t));
}

// What the host allows. The sort makes four such copies; in place, one of them goes to new pages.
static void report_host_copies(const arrays *all) {
    arrays own = {.length = all->length, .keys = all->keys};
    own.found = cpu_allocate_workspace(own.length * sizeof(uint64_t));
    if (!own.found) return;
    for (int fresh = 1; fresh >= 0; fresh--) {
        const double start = seconds();
        cpu_run_tasks(cpu_core_count(), TASKS, copy_keys, &own);
        printf("%-44s %7.3f s\n", fresh ? "one copy on the host, to new pages" : "one copy on the host",
               seconds() - start);
    }
    const double start = seconds();
    free(own.found);
    printf("%-44s %7.3f s\n", "freeing those pages", seconds() - start);
}

// A positive number, which `end` must follow.
static uint64_t read_number(const char **text, char end) {
    char *rest = NULL;
    const uint64_t value = strtoull(*text, &rest, 10);
    if (value == 0 || value > UINT32_MAX || *rest != end) {
        (void)fputs(USAGE, stderr);
        exit(2);
    }
    *text = rest + 1;
    return value;
}

int main(int count, const char **words) {
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    const uint64_t bits = count > 1 ? read_number(&words[1], 0) : 30;
    const size_t limit = (count > 2 ? read_number(&words[2], 0) : 2000) * 1000000;
    arrays all = {.length = max_of((size_t)1 << min_of(bits, 40), TASKS)};
    const size_t size = all.length * sizeof(uint64_t);
    gpu_queue queue;
    require(driver_open(&queue, 0, NULL));
    all.keys = cpu_allocate_workspace(3 * size);
    if (!all.keys) {
        (void)fprintf(stderr, "lanesort-bench-chunks: no memory for three arrays of %zu bytes\n", size);
        return 1;
    }
    all.expected = all.keys + all.length;
    all.found = all.expected + all.length;
    cpu_run_tasks(cpu_core_count(), TASKS, fill, &all);

    printf("%zu uniform int64 keys, %zu cores, a limit of %zu bytes\n", all.length, cpu_core_count(), limit);
    report_copies(&queue, size);
    report_host_copies(&all);
    const double cpu_time = time_sort(&all, all.expected, NULL, RUNS);
    printf("%-44s %7.3f s\n", "the CPU back end", cpu_time);
    report(&all, "in chunks", limit, RUNS, cpu_time);
    for (int i = 3; i < count; i++) {
        gpu_tuning row = *tuning_for(&queue.limits);
        row.staging_threads = read_number(&words[i], ':');
        row.staging_piece = read_number(&words[i], 0) << 10;
        char name[64];
        (void)snprintf(name, sizeof name, "in chunks, %" PRIu64 " threads, pieces of %" PRIu64 " KB",
                       row.staging_threads, row.staging_piece >> 10);
        tuning_force(&row);
        report(&all, name, limit, 1, cpu_time);
        tuning_force(NULL);
    }
    report(&all, "with no limit", 0, 1, cpu_time);
    cpu_run_tasks(cpu_core_count(), TASKS, copy_keys, &all);
    uint64_t *const keys = all.keys;
    all.keys = all.found;
    report(&all, "in chunks, in place", limit, 1, cpu_time);
    driver_close(&queue);
    free(keys);
    return all.differ;
}
