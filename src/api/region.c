#include "api/region.h"

static uint64_t extent(const region *self) { return (self->rows - 1) * self->stride + self->size; }

// Whether `size` bytes at `offset` from the region's start touch one of its rows.
static bool run_touches(const region *self, uint64_t offset, uint64_t size) {
    if (offset >= extent(self)) return false;
    if (self->rows == 1) return true;
    // A run that starts in a gap has a row after it, because it starts inside the extent.
    const uint64_t phase = offset % self->stride;
    return phase < self->size || size > self->stride - phase;
}

bool regions_overlap(const region *a, const region *b) {
    if (!a->rows || !a->size || !b->rows || !b->size) return false;
    const region *lower = a->start <= b->start ? a : b;
    const region *upper = lower == a ? b : a;

    uint64_t offset = upper->start - lower->start;
    for (uint64_t row = 0; row < upper->rows && offset < extent(lower); row++, offset += upper->stride) {
        if (run_touches(lower, offset, upper->size)) return true;
        if (upper->stride % lower->stride == 0) break;  // every later row falls into a gap as this one did
    }
    return false;
}
