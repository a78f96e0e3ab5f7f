// The sizes at which the CPU back end changes method. tuning.c gives the reason for each value. Tests shrink
// them to reach every path with few keys.
#pragma once

#include "cpu/kernels/kernels.h"

typedef struct cpu_tuning {
    const cpu_kernels *kernels;
    size_t direct_bytes;  // one thread sorts this many bytes of words without a partition
    size_t bucket_bytes;  // what a partition aims for

    // The workspace depends on the rest, so they are the same on every processor.
    size_t short_bytes;          // a thread's scratch holds this many bytes of words twice; at most 256 KB
    size_t keys_per_thread;      // the least work that is worth a thread
    size_t tally_length;         // the fewest keys that are searched for having few values
    uint64_t question_interval;  // nanoseconds between two calls of the exec's `interrupted`
    unsigned min_position_bits;  // widens the positions of 4- and 8-byte keys, as huge segments do
} cpu_tuning;

// For the instruction sets that this processor has, the widest first. NULL after the last.
const cpu_tuning *cpu_supported_tuning(size_t index);

// The first of those, or the one that the environment variable LANESORT_CPU_ISA names.
const cpu_tuning *cpu_default_tuning(void);
