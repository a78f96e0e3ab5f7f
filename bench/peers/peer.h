// The sorts that lanesort is measured against. CUB takes long to compile, so its files include nothing of
// the project but this header.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

struct PeerCall {
    const void *keys;
    void *keys_out;
    const void *values;  // null for keys alone
    void *values_out;
    int count;
    int end_bit;
    int segments;  // segmented sorts only
    const int *offsets;
    void *workspace;  // null: only set `workspace_size`
    size_t workspace_size;
    cudaStream_t stream;
};

using PeerSort = cudaError_t (*)(PeerCall &);

struct CubSort {
    const char *key_type;  // as lanesort_type_name spells it
    size_t value_size;
    bool segmented;
    PeerSort sort;
};

// Each compilation of cub_sort.cu adds its instance before main runs.
bool add_cub_sort(const CubSort &instance);
PeerSort find_cub_sort(const char *key_type, size_t value_size, bool segmented);  // null if not built

// Sorts the uint32 keys in `keys_out` in place. `count` is a power of two, at least 8192.
cudaError_t textbook_bitonic_sort(PeerCall &call);
