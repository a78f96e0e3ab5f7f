// Sorts along an axis that is not the last: transposes the items into rows, sorts those, and transposes back.
#ifndef LANESORT_AXIS_H
#define LANESORT_AXIS_H

#include "gpu/plan.h"
#include "sort_job.h"

// `arrays` holds the job's columns.
void sort_axis(sort_plan *plan, const sort_task *arrays, const sort_job *job);

#endif
