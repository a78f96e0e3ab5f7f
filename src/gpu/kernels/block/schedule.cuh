// Runs phases one after another within a single launch.
//
// Every unit of work of every phase has a number, and blocks draw these as tickets. A block that draws a ticket
// of a later phase waits until all earlier phases are done. Their tickets are held by blocks that already run,
// so this cannot deadlock, however few blocks the GPU admits at once.
#pragma once

#include "thread/basics.cuh"

class Schedule {
public:
    // `broadcast` is a word of shared memory.
    DEVICE Schedule(radix_progress *progress, counter64 *broadcast) : progress_(progress), broadcast_(broadcast) { draw(); }

    // Calls work(unit) for this block's share of the next phase. Every block must go through the same phases.
    template <class Work>
    DEVICE void run_phase(uint64_t units, Work work) {
        if (ticket_ < units) {
            wait_for_earlier_phases();
            uint32_t finished = 0;
            for (; ticket_ < units; draw(), finished++) work(ticket_);
            if (threadIdx.x == 0) {
                __threadfence();
                atomicAdd(&progress_->done, counter64{finished});
            }
        }
        ticket_ -= units;
        phase_start_ += units;
    }

    DEVICE void wait_for_earlier_phases() const {
        if (threadIdx.x == 0) {
            while (load_relaxed(&progress_->done) < phase_start_) pause();
            __threadfence();
        }
        __syncthreads();
    }

private:
    // Its barriers also part one unit's use of shared memory from the next one's.
    DEVICE void draw() {
        __syncthreads();
        if (threadIdx.x == 0) *broadcast_ = atomicAdd(&progress_->tickets, counter64{1});
        __syncthreads();
        ticket_ = *broadcast_ - phase_start_;
    }

    radix_progress *progress_;
    counter64 *broadcast_;
    uint64_t phase_start_ = 0;
    uint64_t ticket_ = 0; // from the phase's start
};
