// The structs that the kernels of lanesort_top_k take. params.h has the conventions.
#ifndef LANESORT_TOP_K_PARAMS_H
#define LANESORT_TOP_K_PARAMS_H

#include "gpu/tables.h"
#include "key_order.h"

#endif
