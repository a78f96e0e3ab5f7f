// What each key type means to a sort.
#ifndef LANESORT_CORE_TYPES_H
#define LANESORT_CORE_TYPES_H

#include "core/key_order.h"
#include "lanesort.h"

// `type` must name a type.
key_order key_order_for(lanesort_type type, bool descending, bool nan_largest);

#endif
