// How many threads a sort starts, and that it sorts whatever becomes of them.
#define _GNU_SOURCE  // for sched_setaffinity

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trial.h"

static atomic_uint attempts;
static atomic_uint refuse_every;  // 0: none

// NOLINTBEGIN(clang-diagnostic-reserved-identifier): the linker's names for a wrapped function
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    const unsigned attempt = ++attempts;
    if (refuse_every && attempt % refuse_every == 0) return EAGAIN;
    return __real_pthread_create(thread, attributes, run, argument);
}
// NOLINTEND(clang-diagnostic-reserved-identifier)

// Sorts floats with indices, and returns how many threads that tried to start.
static unsigned sort_with(uint32_t threads, size_t rows, size_t length, key_shape shape) {
    const trial self = {.type = LANESORT_FLOAT64,
                        .shape = shape,
                        .rows = rows,
                        .length = length,
                        .inner = 1,
                        .keys = IN_PLACE,
                        .index_width = 4,
                        .threads = threads,
                        .tuning = cpu_default_tuning()};
    const unsigned before = attempts;
    CHECK(trial_passes(&self));
    return attempts - before;
}

enum { LONG = 200000 };

static void test_only_enough_work_starts_threads(void) {
    CHECK(sort_with(1, 1, LONG, KEYS_UNIFORM) == 0);
    CHECK(sort_with(8, 1, 1000, KEYS_UNIFORM) == 0);
    CHECK(sort_with(2, 1, LONG, KEYS_UNIFORM) > 0);
    CHECK(sort_with(3, LONG / 100, 100, KEYS_UNIFORM) == 2);
}

static void test_default_follows_affinity(void) {
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    CHECK((sort_with(0, 1, LONG, KEYS_UNIFORM) > 0) == (CPU_COUNT(&allowed) > 1));

    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    CHECK(sort_with(0, 1, LONG, KEYS_UNIFORM) == 0);
    CHECK(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
}

static void test_refused_threads(void) {
    for (refuse_every = 2; refuse_every > 0; refuse_every--) {
        CHECK(sort_with(3, 1, LONG, KEYS_UNIFORM) > 0);
        CHECK(sort_with(3, LONG / 100, 100, KEYS_UNIFORM) > 0);
    }
}

static void test_forked_child(void) {
    CHECK(sort_with(2, 1, LONG, KEYS_UNIFORM) > 0);
    const pid_t child = fork();
    if (child == 0) _exit(sort_with(2, 1, LONG, KEYS_UNIFORM) > 0 ? 0 : 1);
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void *sort_every_shape(void *unused) {
    for (int shape = 0; shape < KEY_SHAPE_COUNT; shape++) sort_with(2, 1, LONG, (key_shape)shape);
    return unused;
}

static void test_concurrent_callers_with_small_stacks(void) {
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, 128 << 10) == 0);  // musl's default
    pthread_t callers[2];
    for (size_t i = 0; i < 2; i++) {
        CHECK(pthread_create(&callers[i], &attributes, sort_every_shape, NULL) == 0);
    }
    for (size_t i = 0; i < 2; i++) CHECK(pthread_join(callers[i], NULL) == 0);
    pthread_attr_destroy(&attributes);
}

int main(void) {
    test_only_enough_work_starts_threads();
    test_default_follows_affinity();
    test_refused_threads();
    test_forked_child();
    test_concurrent_callers_with_small_stacks();
    return 0;
}
