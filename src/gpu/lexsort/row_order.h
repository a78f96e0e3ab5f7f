// Finds the stable order of rows, for lanesort_lexsort and lanesort_unique.
#ifndef LANESORT_GPU_LEXSORT_ROW_ORDER_H
#define LANESORT_GPU_LEXSORT_ROW_ORDER_H

#include "gpu/sort/borrowing.h"
#include "gpu/unique/params.h"

typedef struct row_order {
    key_rows rows;  // with at least one row; a list of columns lies in host memory
    column indices;
    idle_outputs idle;
    const mark_table *marks;  // if not NULL, it receives the runs of equal rows
    bool nans_apart;          // in the marks
} row_order;

// The workspace of both is free again afterwards. The second gives a dense array to the plain sort.
void order_rows(gpu_plan *plan, const row_order *order);
void order_only(gpu_plan *plan, const key_rows *rows, column indices, idle_outputs idle);

#endif
