// Counts and drops the repeats of heavy keys, so that unique has only the other keys to sort.
#pragma once

#include "core/arena.h"
#include "core/unique_job.h"
#include "cpu/keys.h"

typedef struct thinning {
    key_array keys;
    unsigned bits;                   // the table has 2^bits entries
    uint64_t *heavy;                 // each entry's key, as it stands in the input; entry 0 has key 0
    size_t *counters;                // of each chunk; in the end the first ones hold each entry's total
    char *spread;                    // each chunk's other keys, from half of its start on
    size_t starts[MAX_THREADS + 1];  // of those in `kept`; at first, entry c + 1 counts those of chunk c
    atomic_bool overflows;

    // The result: the other keys in the order of the input, and then each heavy key once.
    char *kept;
    size_t kept_count;
} thinning;

// For keys of 4 or 8 bytes. Returns false if half of a chunk would stay, which a sample usually shows, or if
// the call has stopped. With a counting arena it keeps as many as it ever does. The caller gives back the
// workspace.
bool cpu_thin(thinning *self, const key_array *keys, arena *workspace);

// Turns the first `groups` groups of the kept keys into those of all keys.
void cpu_restore_thinned(const thinning *self, const group_outputs *out, size_t groups);
