// The outputs of lanesort_unique, as scratch for the steps that come before they are written.
#ifndef LANESORT_GPU_UNIQUE_OUTPUTS_IDLE_H
#define LANESORT_GPU_UNIQUE_OUTPUTS_IDLE_H

#include "core/unique_job.h"
#include "gpu/sort/borrowing.h"

enum { IDLE_KEYS, IDLE_INVERSE, IDLE_COUNTS, IDLE_FIRST_INDICES, IDLE_OFFSETS };

static inline idle_outputs idle_outputs_of(const unique_job *job) {
    const group_outputs *out = &job->out;
    const uint32_t key_width = job->rows.first.order.width, width = out->index_width;
    return (idle_outputs){
        {[IDLE_KEYS] = {out->keys, out->capacity * job->rows.columns * key_width, key_width},
         [IDLE_INVERSE] = {out->inverse, job->rows.count * width, width},
         [IDLE_COUNTS] = {out->counts, out->capacity * width, width},
         [IDLE_FIRST_INDICES] = {out->first_indices, out->capacity * width, width},
         [IDLE_OFFSETS] = {out->offsets, out->capacity * width, width}}};
}

#endif
