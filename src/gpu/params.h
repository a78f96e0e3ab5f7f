// The struct that each kernel takes by value. Host and device code both include this file.
//
// Members of a `shared` struct are byte offsets into the block's shared memory, which the host lays out. A
// `wanted` word is how the device picks a method: a kernel that finds 0 there returns at once. NULL stands
// for a word that is set.
#ifndef LANESORT_GPU_PARAMS_H
#define LANESORT_GPU_PARAMS_H

#include "gpu/sort/params.h"
#include "gpu/top_k/params.h"
#include "gpu/unique/params.h"

#endif
