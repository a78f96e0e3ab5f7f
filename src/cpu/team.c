#include "cpu/team.h"

#include <time.h>

#include "core/error.h"

// A million keys: a call of a few milliseconds asks nothing, and the slowest steps still ask in time.
enum { STRETCHES_PER_LOOK = 16 };

lanesort_status cpu_end(const cpu_call *call) {
    return call->stopped ? fail(LANESORT_INTERRUPTED, "the call was interrupted") : LANESORT_OK;
}

bool cpu_stops(cpu_call *call, size_t work) {
    const lanesort_exec *exec = call->exec;
    if (!exec->interrupted || call->stopped || !pthread_equal(pthread_self(), call->caller))
        return call->stopped;
    call->work += work;
    if (call->work < STRETCHES_PER_LOOK * call->tuning->keys_per_thread) return false;
    call->work = 0;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const uint64_t now = (uint64_t)clock.tv_sec * 1000000000 + (uint64_t)clock.tv_nsec;
    if (now < call->next_question) return false;
    call->next_question = now + call->tuning->question_interval;
    if (exec->interrupted(exec->interrupt_context)) call->stopped = true;
    return call->stopped;
}

size_t cpu_most_threads(const cpu_call *call, size_t keys) {
    const size_t allowed = call->exec->threads ? min_of(call->exec->threads, MAX_THREADS) : MAX_THREADS;
    return min_of(max_of(keys / call->tuning->keys_per_thread, 1), allowed);
}

cpu_team cpu_form_team(cpu_call *call, size_t most_threads) {
    const bool asks_cores = most_threads > 1 && !call->exec->threads;
    return (cpu_team){.call = call,
                      .threads = asks_cores ? min_of(most_threads, cpu_core_count()) : most_threads};
}

static bool stops_before_task(void *watcher) {
    cpu_call *call = watcher;
    return cpu_stops(call, call->tuning->keys_per_thread);
}

void cpu_team_run(cpu_team team, size_t tasks, cpu_task *run, void *context) {
    cpu_run_until(team.threads, tasks, run, context, team.call->exec->interrupted ? stops_before_task : NULL,
                  team.call);
}

typedef struct team_step {
    cpu_team team;
    size_t length;
    cpu_step *step;
    void *context;
} team_step;

static void run_chunk(void *context, size_t chunk, size_t thread) {
    (void)thread;
    const team_step *self = context;
    cpu_call *call = self->team.call;
    const size_t first = chunk_start(self->team, self->length, chunk);
    const size_t end = chunk_start(self->team, self->length, chunk + 1);
    size_t start = first;
    do {
        const size_t count = min_of(call->tuning->keys_per_thread, end - start);
        self->step(self->context, (stretch){chunk, start, start + count, start == first});
        start += count;
    } while (start < end && !cpu_stops(call, call->tuning->keys_per_thread));
}

void cpu_run_chunks(cpu_team team, size_t chunks, size_t length, cpu_step *step, void *context) {
    cpu_team_run(team, chunks, run_chunk, &(team_step){team_part(team, 0, chunks), length, step, context});
}
