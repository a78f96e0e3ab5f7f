// A plan's launches and fills, held back until all of the plan has passed its checks.
#ifndef LANESORT_GPU_RUNTIME_STEP_LIST_H
#define LANESORT_GPU_RUNTIME_STEP_LIST_H

#include <stdalign.h>

#include "gpu/runtime/driver.h"

// The list lies on the stack. A plan that outgrows it takes so long to launch that a second run of it does
// not show.
enum { MOST_STEPS = 32, STEP_PARAMS_SIZE = 8192, STEP_PARAMS_ALIGNMENT = 16 };

typedef struct gpu_step {
    const void *params;  // NULL: the step is a fill
    gpu_launch launch;
    void *zeroed;
    size_t zeroed_size;
} gpu_step;

typedef struct step_list {
    const uint16_t *params_sizes;  // by kernel
    size_t count, params_used;
    bool is_whole;  // every step has found room
    gpu_step steps[MOST_STEPS];
    alignas(STEP_PARAMS_ALIGNMENT) unsigned char params[STEP_PARAMS_SIZE];
} step_list;

void step_list_begin(step_list *list, const uint16_t params_sizes[KERNEL_COUNT]);

// It copies the parameters.
void step_list_add_launch(step_list *list, const gpu_launch *launch, const void *params);
void step_list_add_zero(step_list *list, void *memory, size_t size);

// Enqueues the steps of a whole list, up to the first that fails.
lanesort_status step_list_enqueue(step_list *list, gpu_queue *queue);

#endif
