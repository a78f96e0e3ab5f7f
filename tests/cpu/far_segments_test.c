// Segments that lie beyond element 2^32. The sort is in place and leaves the rest alone, so the arrays cost
// addresses but hardly any memory.
#define _GNU_SOURCE  // for MAP_ANONYMOUS and MAP_NORESERVE

#include <sys/mman.h>

#include "cpu/cpu.h"
#include "trial.h"
#include "types.h"

static void *map(size_t size) {
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

// Each payload is its position within the segment.
static void check_segment(lanesort_type type, size_t start, size_t length) {
    const key_order order = key_order_for(type, false, false);
    const uint64_t offsets[] = {start, start + length};
    const size_t total = start + length;
    char *keys = map(total * order.width);
    uint32_t *positions = map(total * sizeof *positions);
    uint64_t *original = map(length * sizeof *original);
    uint64_t state = length;
    generate_keys(keys + start * order.width, length, &order, KEYS_UNIFORM, &state);
    for (size_t i = 0; i < length; i++) {
        original[i] = element_load(keys, start + i, order.width);
        positions[start + i] = (uint32_t)i;
    }

    const sort_job job = {.order = order,
                          .rows = 1,
                          .length = total,
                          .inner = 1,
                          .keys = keys,
                          .keys_out = keys,
                          .index_width = 8,
                          .payloads = &(sort_payload){positions, positions, sizeof *positions},
                          .payload_count = 1,
                          .offsets = offsets,
                          .offset_width = sizeof *offsets,
                          .segments = 1};
    arena counter = arena_for_counting();
    cpu_sort(&job, 1, &counter);
    void *memory = map(arena_size(&counter));
    arena workspace = arena_over(memory);
    cpu_sort(&job, 1, &workspace);

    for (size_t i = start; i < total; i++) {
        CHECK(positions[i] < length && element_load(keys, i, order.width) == original[positions[i]]);
        if (i == start) continue;
        const uint64_t before = key_rank(&order, original[positions[i - 1]]);
        const uint64_t rank = key_rank(&order, original[positions[i]]);
        CHECK(before < rank || (before == rank && positions[i - 1] < positions[i]));
    }
    munmap(memory, arena_size(&counter));
    munmap(original, length * sizeof *original);
    munmap(positions, total * sizeof *positions);
    munmap(keys, total * order.width);
}

int main(void) {
    static const lanesort_type types[] = {LANESORT_UINT8, LANESORT_FLOAT16, LANESORT_INT32, LANESORT_FLOAT64};
    static const size_t lengths[] = {7, 200, 70000};  // tiny, short and long
    const size_t border = (size_t)1 << 32;
    for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
        for (size_t l = 0; l < sizeof lengths / sizeof *lengths; l++) {
            check_segment(types[t], border - lengths[l] / 2, lengths[l]);
            check_segment(types[t], border + 5, lengths[l]);
        }
    }
    return 0;
}
