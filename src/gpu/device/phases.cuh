// Runs phases one after another within a single launch.
//
// Every unit of work of every phase has a number, and blocks draw these as tickets. A block that draws a
// ticket of a later phase waits until all earlier phases are done. Their tickets are held by blocks that
// already run, so this cannot deadlock, however few blocks the GPU admits at once.
#pragma once

#include "gpu/device/thread.cuh"

// Lives in shared memory, to leave the registers to the work. Only thread 0 writes it, between barriers.
struct Phases {
    phase_progress *progress;
    uint64_t phase_start;
    uint64_t ticket;  // from the phase's start
    uint32_t finished;

    // Thread 0 calls this, before a barrier.
    DEVICE void begin(phase_progress *shared_by_all) {
        *this = {shared_by_all, 0, 0, 0};
        draw();
    }

    DEVICE void draw() { ticket = atomicAdd(&progress->tickets, counter64{1}) - phase_start; }

    // Thread 0 calls this, before a barrier.
    DEVICE void wait_for_earlier_phases() const {
        while (load_relaxed(&progress->done) < phase_start) pause();
        __threadfence();
    }

    // For each of this block's units of the next phase, thread 0 calls prepare(unit) and then all threads
    // call work(unit). Every block must go through the same phases.
    template <class Prepare, class Work>
    DEVICE void run(const uint64_t &units, Prepare prepare, Work work) {
        if (threadIdx.x == 0 && ticket < units) {
            wait_for_earlier_phases();
            prepare(ticket);
        }
        __syncthreads();
        while (ticket < units) {
            work(ticket);
            __syncthreads();
            if (threadIdx.x == 0) {
                finished++;
                draw();
                if (ticket < units) prepare(ticket);
            }
            __syncthreads();
        }
        __syncthreads();
        if (threadIdx.x != 0) return;
        if (finished) {
            __threadfence();
            atomicAdd(&progress->done, counter64{finished});
        }
        finished = 0;
        ticket -= units;
        phase_start += units;
    }

    template <class Work>
    DEVICE void run(const uint64_t &units, Work work) {
        run(
            units, [](uint64_t) {}, work);
    }
};
