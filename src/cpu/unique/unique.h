// Unique, as a step of a call that has begun. With a counting arena it only takes what it would need.
#pragma once

#include "core/arena.h"
#include "core/unique_job.h"
#include "cpu/team.h"

void cpu_run_unique(cpu_call *call, const unique_job *job, arena *workspace);
