// Rows along an inner axis are copied, a group at a time, into contiguous rows, sorted there and copied back.
#pragma once

#include "core/arena.h"
#include "core/sort_job.h"
#include "cpu/team.h"

typedef struct row_stage {
    const sort_job *source;
    sort_job job;  // sorts the copies in place
    void *keys;    // that job's, to write to
    size_t group;  // rows in a group
} row_stage;

// Takes the arrays for `slots` groups.
row_stage cpu_plan_row_stage(const sort_job *job, size_t slots, arena *workspace);

// Sorts rows `first` to `end` - 1, where row r * inner + j is the one at inner index j of outer index r.
void cpu_sort_inner_rows(const row_stage *stage, size_t slot, size_t first, size_t end, cpu_team team,
                         char *buffer);
