// The inputs that broke other GPU sorts.
#pragma once

#include "harness/scale.h"
#include "sort/case.h"

std::vector<Case> contract_cases(const Scale &scale, Random &random);
