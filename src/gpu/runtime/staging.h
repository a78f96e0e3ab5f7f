// Gives arrays in host memory dense twins in the workspace, and copies between the two.
#ifndef LANESORT_GPU_RUNTIME_STAGING_H
#define LANESORT_GPU_RUNTIME_STAGING_H

#include "core/arena.h"
#include "core/array_shape.h"
#include "gpu/runtime/driver.h"

// With a counting arena nothing is enqueued.
typedef struct staging {
    gpu_queue *queue;
    arena *workspace;
    lanesort_status status;  // the first failure; nothing is enqueued after it
} staging;

// These return the twin, or NULL if `host` is NULL. The first enqueues the copy to it.
void *stage_input(staging *self, const void *host, array_shape shape, size_t width);
void *stage_output(staging *self, const void *host, array_shape shape, size_t width);

// Enqueues the copy of a twin to `host`, if that is not NULL. Gaps between its rows are left untouched.
void return_output(staging *self, void *host, const void *twin, array_shape shape, size_t width);

#endif
