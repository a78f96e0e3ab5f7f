// Looks for keys that are sorted already, or that fit half their width, before passes move them.
#ifndef LANESORT_GPU_SORT_SURVEY_SURVEY_H
#define LANESORT_GPU_SORT_SURVEY_SURVEY_H

#include "gpu/sort/survey/params.h"
#include "gpu/sort/task.h"

bool survey_suits(const gpu_plan *plan, const sort_task *task);

// `result` starts zeroed. `may_halve` says that the passes can carry keys in half their width.
void survey_rows(gpu_plan *plan, const sort_task *task, bool may_halve, const uint32_t *standby,
                 survey_result *result);

#endif
