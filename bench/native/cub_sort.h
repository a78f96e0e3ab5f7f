// The toolkit's CUB, as the peer of a sort.
#pragma once

#include <string>

#include "lanesort.h"

// As in 3.0.1.
std::string cub_version();

// Whether cub_sort.cu holds an instance for this sort.
bool cub_has_sort(const lanesort_sort_args &args);

// Enqueues the sort, which looks at the keys' lowest `bits` bits. Without a workspace it only sets the size.
void cub_sort(const lanesort_sort_args &args, int bits, void *workspace, size_t &workspace_size);
