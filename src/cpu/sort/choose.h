// Sorts one segment by the method that suits it.
#pragma once

#include "cpu/sort/segment.h"

// What the job's segments need, if none is longer than its `length`: bytes of buffer for each element, and of
// scratch for each thread.
size_t cpu_buffer_width(const sort_job *job, const cpu_tuning *tuning);
size_t cpu_scratch_size(const sort_job *job, const cpu_tuning *tuning);

void cpu_sort_segment(const segment *self);
