#include "gpu/lexsort/lexsort.h"

#include "gpu/lexsort/row_order.h"

lanesort_status device_lexsort(const lexsort_job *job, gpu_queue *queue, arena *workspace) {
    gpu_plan plan = plan_begin(queue, workspace);
    order_only(&plan, &job->rows, column_of(job->indices_out, job->rows.count, job->index_width),
               (idle_outputs){0});
    return plan.status;
}
