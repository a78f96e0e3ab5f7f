// Checks where and how a call runs.
#ifndef LANESORT_API_EXEC_H
#define LANESORT_API_EXEC_H

#include "lanesort.h"

// `given` may be NULL. In the result, the back end is never AUTO.
lanesort_status read_exec(lanesort_exec *exec, const lanesort_exec *given);

#endif
