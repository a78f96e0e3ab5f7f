// Looks for keys that are sorted already, or that fit half their width, before passes move them.
#ifndef LANESORT_GPU_SORT_SURVEY_SURVEY_H
#define LANESORT_GPU_SORT_SURVEY_SURVEY_H

#include "gpu/sort/survey/params.h"
#include "gpu/sort/task.h"

bool survey_suits(const gpu_plan *plan, const sort_task *task);

// `may_halve` says that the passes can carry keys in half their width. `result` starts zeroed.
survey_params survey_params_of(const sort_task *task, bool may_halve, survey_result *result);

// Three blocks a multiprocessor, which all run at once: a later wave would only find the survey refuted.
enum { SURVEY_THREADS = 256, SURVEY_BLOCKS = 3 };

void survey_rows(gpu_plan *plan, const sort_task *task, const survey_params *params);

#endif
