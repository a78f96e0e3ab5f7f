// Orders rows on the CPU. As with cpu_sort, a counting arena only takes what would be needed.
#ifndef LANESORT_CPU_LEXSORT_H
#define LANESORT_CPU_LEXSORT_H

#include "core/arena.h"
#include "core/element.h"
#include "cpu.h"

static inline uint64_t rank_in(const key_column *column, size_t row) {
    return ordered_bits(&column->order,
                        element_load(column->keys + row * column->stride, 0, column->order.width));
}

// Also sets heads[i] where row i of the order differs from the one before, and heads[0].
void cpu_order_rows(const lexsort_job *job, bool *heads, const lanesort_exec *exec, arena *workspace);

// A plain sort of one dense array. Either output may be NULL.
void cpu_sort_column(const key_rows *rows, void *keys_out, void *indices_out, uint32_t index_width,
                     const lanesort_exec *exec, arena *workspace);

#endif
