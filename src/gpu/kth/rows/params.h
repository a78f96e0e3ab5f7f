// What every method of lanesort_kth knows of the call.
#pragma once

#include "core/kth_job.h"
#include "gpu/device/types.h"

enum { LISTED_PLACES = 32 };

// Places in host memory travel with a launch, so that a graph keeps them.
typedef struct kth_rows {
    kth_job job;
    column keys;                   // the job's, or rows that were made of its axis
    uint64_t first_place, places;  // those that this launch serves
    uint64_t listed[LISTED_PLACES];
} kth_rows;

// Gives the next launch as many places from `first` on as it can serve. A workspace query reads none.
static inline void list_places(kth_rows *rows, uint64_t first, bool is_query) {
    rows->first_place = first;
    rows->places = rows->job.count - first;
    if (!rows->job.on_host) return;
    if (rows->places > LISTED_PLACES) rows->places = LISTED_PLACES;
    for (uint64_t i = 0; !is_query && i < rows->places; i++)
        rows->listed[i] = place_bits(&rows->job, first + i);
}
