// What emulated device code asks of the scheduler. Every kernel file includes this, so it stays small.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace emulator {

struct Index {
    uint32_t x;
    static constexpr uint32_t y = 1;  // of the sizes, which alone are asked for it
};

// Where a kernel called from. As a default argument it is the caller's line.
struct Site {
    explicit Site(const char *file_name = __builtin_FILE(), int line_number = __builtin_LINE())
        : file(file_name), line(line_number) {}
    const char *file;
    int line;
};

enum class Collective : uint8_t { sync, shuffle, ballot, sum, min, max, bit_or, match_digit };

// Waits for the warp's other lanes. Returns the result, which for a shuffle is lane `source`'s value.
uint64_t meet_warp(Collective kind, uint64_t value, uint32_t source, Site site);

// Waits for the block's other threads. Returns how many passed a true `predicate`.
uint32_t meet_block(bool predicate, Site site);

// The two halves of a cluster's barrier. Without `publishes_all`, the thread may have written no other block.
void arrive_in_cluster(bool publishes_all, Site site);
void wait_for_cluster(Site site);

// The address in another block of the cluster that matches `own`, for one access.
void *reach_block(const void *own, uint32_t number, bool writes, Site site);

// Points where other blocks may run. A launch that only polls, and never publishes, is deadlocked.
void before_polling();
void before_publishing();
void give_way();

void start_copy(void *target, const void *source, size_t size, Site site);
void finish_copies();
void start_store(void *target, const void *source, size_t size, Site site);
void finish_stores();
void note_wait_for_previous_kernel();
uint32_t seeded_entropy();

// Ends the launch with a failure.
[[noreturn]] void fault(const char *problem, Site site);

extern char *shared_base;
extern size_t shared_size;
extern uint32_t blocks_per_cluster;

inline bool is_shared(const void *address) {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(shared_base) < shared_size;
}

}  // namespace emulator

extern emulator::Index threadIdx, blockIdx, blockDim, gridDim;
