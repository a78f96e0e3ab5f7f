// The threads that work on one call, and how they learn that it is interrupted.
//
// Once a call has stopped, every step is skipped. So code that runs between steps must check before it trusts
// what a step was to write.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "cpu/threads.h"
#include "cpu/tuning.h"
#include "lanesort.h"

typedef struct cpu_call {
    const cpu_tuning *tuning;
    const lanesort_exec *exec;
    pthread_t caller;
    atomic_bool stopped;
    // Only the caller touches these, so they keep out of the cache line that all threads read.
    _Alignas(64) size_t work;  // keys since the last look at the clock
    uint64_t next_question;
} cpu_call;

static inline cpu_call cpu_begin(const lanesort_exec *exec) {
    return (cpu_call){.tuning = cpu_default_tuning(), .exec = exec, .caller = pthread_self()};
}

lanesort_status cpu_end(const cpu_call *call);

// Whether the call has stopped. Any thread may ask. `work` is about how many keys it has handled since it
// last asked: on the calling thread, enough of them lead to a question to the exec's `interrupted`.
bool cpu_stops(cpu_call *call, size_t work);

typedef struct cpu_team {
    cpu_call *call;
    size_t threads;
    cpu_scratch scratch;  // the first thread's; each other's follows that of the one before
} cpu_team;

// The most threads that `keys` keys can get. A workspace is planned for that many, since the affinity mask
// may change between the query and the run.
size_t cpu_most_threads(const cpu_call *call, size_t keys);

// A team without scratch, of `most_threads` or of as many as there are cores.
cpu_team cpu_form_team(cpu_call *call, size_t most_threads);

static inline const cpu_kernels *team_kernels(cpu_team team) { return team.call->tuning->kernels; }

static inline cpu_team team_part(cpu_team team, size_t first, size_t threads) {
    if (first) team.scratch.bytes += first * team.scratch.size;
    team.threads = threads;
    return team;
}

// As much of the team as `keys` keys are worth.
static inline cpu_team team_for(cpu_team team, size_t keys) {
    const size_t least = team.call->tuning->keys_per_thread;
    return team_part(team, 0,
                     team.threads > 1 && keys > least ? min_of(team.threads, keys / max_of(least, 1)) : 1);
}

// cpu_run_tasks, until the call stops.
void cpu_team_run(cpu_team team, size_t tasks, cpu_task *run, void *context);

// A step over `length` elements gives each thread one chunk. Chunk c ends where chunk c + 1 starts.
static inline size_t chunk_start(cpu_team team, size_t length, size_t chunk) {
    return chunk >= team.threads ? length : length / team.threads * chunk;
}

// A chunk is worked through in order, in stretches between which the call may stop.
typedef struct stretch {
    size_t chunk, start, end;
    bool opens_chunk;
} stretch;

typedef void cpu_step(void *context, stretch part);

// With more chunks than threads, each goes to whichever thread is free.
void cpu_run_chunks(cpu_team team, size_t chunks, size_t length, cpu_step *step, void *context);

static inline void cpu_run_stretches(cpu_team team, size_t length, cpu_step *step, void *context) {
    cpu_run_chunks(team, team.threads, length, step, context);
}

// Every chunk gets a stretch, if only an empty one. Returns false if the call has stopped. Being inline, it
// adds nothing to the steps of a short row.
SPECIALIZED bool cpu_for_each_stretch(cpu_team team, size_t length, cpu_step *step, void *context) {
    if (team.threads > 1 || length > team.call->tuning->keys_per_thread) {
        cpu_run_stretches(team, length, step, context);
    } else if (!team.call->stopped) {
        step(context, (stretch){0, 0, length, true});
    }
    return !team.call->stopped;
}
