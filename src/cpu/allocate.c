#define _GNU_SOURCE  // for MADV_HUGEPAGE

#include <stdlib.h>
#include <sys/mman.h>

#include "cpu/cpu.h"

enum { HUGE_PAGE = 2 << 20 };

// A sort touches all of its workspace at once, so with small pages the faults take a third of its time.
void *cpu_allocate_workspace(size_t size) {
    if (size < (size_t)4 * HUGE_PAGE) return malloc(size);
    const size_t rounded = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *memory = aligned_alloc(HUGE_PAGE, rounded);
    if (memory) (void)madvise(memory, rounded, MADV_HUGEPAGE);  // only a hint
    return memory;
}
