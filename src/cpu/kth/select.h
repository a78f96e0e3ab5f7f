// The quickselect that kth and the filter of logits share.
#pragma once

#include "cpu/team.h"

// Words [start, end) of an array. Those before are less than any of them, and those after are greater.
typedef struct word_stretch {
    void *words;
    size_t width, start, end;
} word_stretch;

// Moves the words of a stretch so that the returned place cuts it into two such stretches, near `rank` if it
// can. Returns the stretch's end if the stretch is sorted instead. `*budget` counts down the cuts after which
// the stretch is sorted, so that no input takes quadratic time.
size_t cpu_cut_near(const cpu_kernels *kernels, word_stretch part, size_t rank, unsigned *budget);

// Enough cuts for any input but one that was built against the pivots.
enum { CUT_BUDGET = 64 };
