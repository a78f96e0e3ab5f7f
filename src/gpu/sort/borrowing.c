#include "gpu/sort/borrowing.h"

#include "gpu/sort/rows.h"

// Room for the worst alignment is set aside, so that the workspace's size does not depend on addresses.
static uint64_t room_for(uint64_t length, uint32_t width, uint32_t alignment) {
    return length * width + width - min_of(alignment, width);
}

static column aligned_column(char *start, uint64_t length, uint32_t width) {
    return column_of(start + (width - (uintptr_t)start % width) % width, length, width);
}

static column find_room(idle_outputs *idle, uint64_t length, uint32_t width) {
    for (size_t i = 0; width && i < IDLE_ARRAYS; i++) {
        char *start = idle->arrays[i].start;
        const uint32_t alignment = (uint32_t)min_of(idle->arrays[i].alignment, width);
        const uint64_t size = room_for(length, width, alignment);
        if (!start || idle->arrays[i].size < size) continue;
        idle->arrays[i].start += size;
        idle->arrays[i].size -= size;
        idle->arrays[i].alignment = alignment;
        return aligned_column(start, length, width);
    }
    return (column){0};
}

column borrow_column(gpu_plan *plan, idle_outputs *idle, uint64_t length, uint32_t width) {
    const column found = find_room(idle, length, width);
    return found.base ? found : column_of(arena_take(plan->workspace, length * width), length, width);
}

column borrow_from_end(gpu_plan *plan, idle_outputs *idle, size_t array, uint64_t length, uint32_t width) {
    char *const start = idle->arrays[array].start;
    const uint64_t size = room_for(length, width, idle->arrays[array].alignment);
    if (!start || idle->arrays[array].size < size)
        return column_of(arena_take(plan->workspace, length * width), length, width);
    idle->arrays[array].size -= size;
    return aligned_column(start + idle->arrays[array].size, length, width);
}

void sort_borrowing(gpu_plan *plan, sort_task task, idle_outputs idle) {
    const size_t used = plan->workspace->used;
    const uint32_t value_width = task.indices.base
                                     ? carried_index_width(plan, task.length, task.indices.width)
                                     : task.source.values.width;
    task.lent.keys = find_room(&idle, task.length, task.order.width);
    task.lent.values = find_room(&idle, task.length, value_width);
    sort_rows(plan, &task, LANESORT_ALGORITHM_AUTO);
    plan->workspace->used = used;
}
