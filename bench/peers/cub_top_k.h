// CUB's DeviceTopK on one array of float32 keys, with int64 indices. Its output is unsorted, and it may
// choose any of the keys that tie.
#pragma once

#include <cstddef>
#include <cstdint>

// Whether the CUB that this was compiled with has it.
extern const bool HAS_CUB_TOP_K;

// Without a workspace it only sets `workspace_size`.
void cub_top_k(void *workspace, size_t &workspace_size, const float *keys, float *keys_out,
               int64_t *indices_out, uint64_t length, uint64_t k);
