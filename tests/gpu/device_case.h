// A sort of device arrays whose addresses stay while their data changes. It is checked on many threads and
// with no reference sort, so it can be large.
#pragma once

#include "gpu/runtime.h"
#include "sort/patterns.h"

// Host memory that is not cleared, since it is large and about to be overwritten.
using HostArray = std::unique_ptr<unsigned char[]>;

class DeviceCase {
public:
    // Sorted keys and int64 indices, on a stream of its own. `segments` may be 0, for one array.
    DeviceCase(const Ordering &ordering, uint64_t length, uint64_t segments = 0);

    void give_workspace(size_t size);
    void give_workspace();

    // Draws and uploads new keys and offsets, and spoils the outputs.
    void load(const Pattern &pattern, uint64_t seed);
    void sort() const;
    // Waits for the stream. Requires that the outputs are the one stable answer.
    void verify();

    // Requires that this device array holds the input, or the keys that verify() accepted.
    void check_input(const void *keys);
    void check_sorted_keys(const void *keys);
    // The same for an array of uint32 and the indices.
    void check_indices(const void *positions);

    cudaStream_t stream() const { return stream_.get(); }
    size_t keys_size() const { return args.length * ordering_.type->width; }
    void *input() const { return keys_.get(); }

    lanesort_sort_args args{};
    lanesort_exec exec{};

private:
    uint64_t key_at(const HostArray &keys, uint64_t position) const;
    uint64_t index_at(uint64_t position) const;
    const char *fault_at(uint64_t position, uint64_t begin, uint64_t end) const;
    void verify_range(uint64_t from, uint64_t to) const;
    void check_keys(const void *keys, const HostArray &expected);

    Ordering ordering_;
    Stream stream_;
    CudaMemory keys_, keys_out_, indices_, device_offsets_, workspace_;
    HostArray input_, sorted_, sorted_indices_, other_;
    std::vector<uint64_t> offsets_;
};
