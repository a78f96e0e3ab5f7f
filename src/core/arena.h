// Carves a workspace into arrays. The size query and the run walk the same code: the query's arena has no
// memory and only counts, so the two cannot disagree.
#ifndef LANESORT_CORE_ARENA_H
#define LANESORT_CORE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/sanitizer.h"
#include "lanesort.h"

enum {
    ARENA_ALIGNMENT = 256,
    // Under AddressSanitizer a poisoned gap follows each array, or an overrun would land in the next one
    // unseen.
    ARENA_RED_ZONE = ADDRESS_SANITIZER ? ARENA_ALIGNMENT : 0
};

typedef struct arena {
    bool counting;
    uintptr_t base;
    size_t used;  // assign an earlier value to give back all that was taken since
    size_t peak;
} arena;

static inline size_t arena_round(size_t size) {
    return (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
}

// Its addresses are distinct and never NULL, so that plans can compare them, and lie where no array can.
static inline arena arena_for_counting(void) { return (arena){.counting = true, .base = (uintptr_t)1 << 63}; }

static inline arena arena_over(void *workspace) { return (arena){.base = arena_round((uintptr_t)workspace)}; }

static inline void *arena_at(const arena *self, size_t offset) {
    return (void *)(self->base + offset);  // NOLINT(performance-no-int-to-ptr)
}

static inline void *arena_take(arena *self, size_t size) {
    char *start = (char *)arena_at(self, self->used);
    const size_t room = size ? arena_round(size) + ARENA_RED_ZONE : 0;
    if (!self->counting) {
        ASAN_UNPOISON_MEMORY_REGION(start, size);
        ASAN_POISON_MEMORY_REGION(start + size, room - size);
    }
    self->used += room;
    if (self->used > self->peak) self->peak = self->used;
    return start;
}

// Lifts the red zones, before the memory goes back to its owner.
static inline void arena_close(const arena *self) {
    ASAN_UNPOISON_MEMORY_REGION(arena_at(self, 0), self->peak);
}

// The workspace that holds all that was taken, wherever it starts.
static inline size_t arena_size(const arena *self) {
    return self->peak ? self->peak + ARENA_ALIGNMENT - 1 : 0;
}

// Refuses a caller's workspace that is smaller than `needed`.
lanesort_status check_workspace_size(const lanesort_exec *exec, size_t needed);

// The same, and then the caller's workspace: the one given, or else one from `allocate`, or else NULL.
lanesort_status find_callers_workspace(const lanesort_exec *exec, size_t needed, void **workspace_out);

#endif
