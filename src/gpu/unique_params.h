// The structs that the kernels of lanesort_unique and lanesort_lexsort take. params.h has the conventions.
#ifndef LANESORT_UNIQUE_PARAMS_H
#define LANESORT_UNIQUE_PARAMS_H

#include "gpu/tables.h"
#include "key_order.h"

#endif
