// The parameters of threads.cu are a kth_rows.
#pragma once

#include "gpu/kth/rows/params.h"

enum { THREAD_ROW_SIZE = 256 };  // bytes of registers for a row's keys

// A row's keys in shared memory. The distance is odd, so that threads read their rows from different banks.
SHARED_FUNCTION uint32_t staged_row_length(uint32_t length) { return length | 1; }
