// Finds the stable order of rows, for lanesort_lexsort and lanesort_unique.
#ifndef LANESORT_GPU_LEXSORT_ROW_ORDER_H
#define LANESORT_GPU_LEXSORT_ROW_ORDER_H

#include "gpu/lexsort/params.h"
#include "gpu/sort/borrowing.h"

typedef struct row_order {
    key_rows rows;  // with at least one row; a list of columns lies in host memory
    column indices;
    idle_outputs idle;
    const mark_table *marks;  // if not NULL, it receives the groups of equal rows
    bool nans_apart;          // in the marks
} row_order;

// Both free their workspace again. order_only makes no marks, and gives a dense array to the plain sort.
void order_rows(gpu_plan *plan, const row_order *order);
void order_only(gpu_plan *plan, const key_rows *rows, column indices, idle_outputs idle);

// Adds marks for the rows that differ from their predecessor in columns that the marks do not yet cover.
void mark_rows(gpu_plan *plan, const ties_params *ties);

#endif
