// One call of lanesort_top_k, described completely. A sort's case gives the keys, their layout and the
// outputs.
#pragma once

#include "sort/case.h"

enum class RowLengths { none, valid, one_bad };

struct TopKCase : Case {
    uint64_t k = 0;
    RowLengths lengths = RowLengths::none;
    lanesort_type length_type = LANESORT_DEFAULT_TYPE;
    bool with_status = false, unsorted = false, with_fill = false;
};

std::string describe(const TopKCase &spec);

// Draws all but the path, the keys, the shape and k.
void draw_top_k_options(TopKCase &spec, Random &random);
