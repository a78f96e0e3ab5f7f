#include "gpu/lexsort/lexsort.h"

#include "gpu/lexsort/row_order.h"

lanesort_status device_lexsort(const lexsort_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    key_rows rows = job->rows;
    if (rows.listed) rows.first = rows.listed[0];  // staging changes only the list
    order_only(&plan, &rows, column_of(job->indices_out, job->rows.count, job->index_width),
               (idle_outputs){0});
    return plan.status;
}
