// Carves a workspace into arrays. The size query and the run walk the same code: the query's arena has no
// memory and only counts, so the two cannot disagree.
#ifndef LANESORT_CORE_ARENA_H
#define LANESORT_CORE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ARENA_ALIGNMENT = 256 };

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

static inline void *arena_take(arena *self, size_t size) {
    void *start = (void *)(self->base + self->used);  // NOLINT(performance-no-int-to-ptr)
    self->used += arena_round(size);
    if (self->used > self->peak) self->peak = self->used;
    return start;
}

// The workspace that holds all that was taken, wherever it starts.
static inline size_t arena_size(const arena *self) {
    return self->peak ? self->peak + ARENA_ALIGNMENT - 1 : 0;
}

#endif
