// The full product of options is too large to run, so each case fixes a few and draws the rest from a seed.
#pragma once

#include "sort/case.h"

// A type that suits the pattern.
const KeyType &draw_type(const Pattern &pattern, Random &random);

// Each of these sets the layout and the shape. `length` is that of one row, or of the array that holds the
// segments. The whole shape stays near `most_elements` or below.
void draw_rows(Case &spec, uint64_t length, uint64_t most_elements, Random &random);
void draw_axis(Case &spec, uint64_t length, uint64_t most_elements, Random &random);
void draw_segments(Case &spec, uint64_t length, const std::vector<uint64_t> &switches, Random &random);

// The seed, the direction, the outputs, and where the arrays and the workspace lie.
void draw_options(Case &spec, Random &random);

// Changes the options as little as it can so that the library must accept them.
void make_acceptable(Case &spec, Random &random);
