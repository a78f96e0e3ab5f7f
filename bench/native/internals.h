// All that the benchmark needs of the library beyond its public header.
#pragma once

#include <string>
#include <vector>

#include "case.h"
#include "device.h"

struct Phase {
    std::string launch;
    double microseconds;
};

// Later calls take the tuning row of this name, with `setting` laid over it. With `confine` they also
// see, and are held to, multiprocessors with no more shared memory than that row's cards have.
void force_tuning(const std::string &name, const Setting &setting, bool confine);

// Times each launch of `call`. None may then start before the last has ended, so the sum exceeds the call's
// time.
std::vector<Phase> time_phases(const Work &call);
