#include "gpu/runtime/step_list.h"

#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"

void step_list_begin(step_list *list, const uint16_t params_sizes[KERNEL_COUNT]) {
    list->params_sizes = params_sizes;
    list->count = list->params_used = 0;
    list->is_whole = true;
}

static bool has_room(step_list *list, size_t params_size) {
    if (list->count == MOST_STEPS || list->params_used + params_size > STEP_PARAMS_SIZE)
        list->is_whole = false;
    return list->is_whole;
}

void step_list_add_launch(step_list *list, const gpu_launch *launch, const void *params) {
    const size_t size = list->params_sizes[launch->kernel];
    if (!has_room(list, size)) return;
    const void *copy = memcpy(list->params + list->params_used, params, size);
    list->steps[list->count++] = (gpu_step){.params = copy, .launch = *launch};
    list->params_used += round_up(size, STEP_PARAMS_ALIGNMENT);
}

void step_list_add_zero(step_list *list, void *memory, size_t size) {
    if (has_room(list, 0)) list->steps[list->count++] = (gpu_step){.zeroed = memory, .zeroed_size = size};
}

lanesort_status step_list_enqueue(step_list *list, gpu_queue *queue) {
    // A call of one small launch is mostly the gap before it, so it is chained to whatever came before.
    gpu_launch *first = &list->steps[0].launch;
    if (list->count == 1 && first->blocks <= queue->limits.multiprocessors) first->chained = true;
    for (const gpu_step *step = list->steps; step < list->steps + list->count; step++) {
        RETURN_IF_FAILED(step->params ? driver_launch(queue, &step->launch, step->params)
                                      : driver_zero(queue, step->zeroed, step->zeroed_size));
    }
    return LANESORT_OK;
}
