// Lends a call's outputs to a sort as scratch, which spares the workspace.
#ifndef LANESORT_GPU_SORT_BORROWING_H
#define LANESORT_GPU_SORT_BORROWING_H

#include "gpu/sort/task.h"

enum { IDLE_ARRAYS = 5 };

// Outputs that are not written until the sort has ended, and meanwhile serve it as buffers.
typedef struct idle_outputs {
    struct {
        char *start;  // NULL: there is no such output
        uint64_t size;
        uint32_t alignment;
    } arrays[IDLE_ARRAYS];
} idle_outputs;

// A dense array of `length` elements, in the outputs if they have room, else in the workspace.
column borrow_column(gpu_plan *plan, idle_outputs *idle, uint64_t length, uint32_t width);

// The same, but it borrows only from the output numbered `array`. It takes that output's end, so that the
// start stays aligned.
column borrow_from_end(gpu_plan *plan, idle_outputs *idle, size_t array, uint64_t length, uint32_t width);

// Sorts the task's one row. Its scratch is borrowed where it can be, and is free again afterwards.
void sort_borrowing(gpu_plan *plan, sort_task task, idle_outputs idle);

#endif
