// One row of the benchmark: what is sorted, and against whom.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "distributions.h"
#include "lanesort.h"

enum class Peer {
    NONE,
    CUB,  // the radix sort for one array, else the segmented sort; indices are a payload made beforehand
    TEXTBOOK_BITONIC,
    TORCH,  // not run: `quoted_time` stands for it
};

struct Outputs {
    bool keys = true;
    uint32_t index_width = 0;  // 0: none
    uint32_t payload_width = 0;
};

struct Workload {
    lanesort_type type = LANESORT_UINT32;
    Distribution distribution = Distribution::UNIFORM;
    uint64_t length = 0;
    uint64_t rows = 1;
    uint64_t inner = 1;
    std::vector<int> offsets;  // if any, they run from 0 to `length`
    Outputs outputs;
    bool descending = false;
    bool in_place = false;
    bool unstable = false;
    lanesort_algorithm algorithm = LANESORT_ALGORITHM_AUTO;

    Peer peer = Peer::CUB;
    int end_bit = 0;         // for CUB, where a user would know it; 0: the key's width
    double quoted_time = 0;  // in microseconds
    double bar = 0;          // the ratio to reach; 0: none
    double goal = 0;

    uint64_t elements() const { return rows * length * inner; }
    uint64_t key_bytes() const { return elements() * lanesort_type_size(type); }
    uint64_t input_bytes() const { return key_bytes() + elements() * outputs.payload_width; }
    uint64_t output_bytes() const {
        return (outputs.keys ? key_bytes() : 0) + elements() * (outputs.index_width + outputs.payload_width);
    }
    uint64_t segments() const { return offsets.empty() ? rows * inner : offsets.size() - 1; }
    std::string name() const;
};

// A workload's device memory. Arrays that it does not use are ignored.
struct Addresses {
    void *keys, *keys_out, *indices_out, *payload, *payload_out;
    int *offsets;
};

// Costs one measurement.
struct LibraryError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

void check_status(lanesort_status status);  // throws LibraryError

// The library's arguments for a workload. In place, the outputs are the inputs too.
class SortCall {
public:
    SortCall(const Workload &workload, const Addresses &addresses, void *stream);
    SortCall(const SortCall &) = delete;
    SortCall &operator=(const SortCall &) = delete;

    // Both throw LibraryError.
    size_t workspace_size() const;
    void run(void *workspace, size_t size);

private:
    lanesort_payload payload_;
    lanesort_sort_args args_;
    lanesort_exec exec_;
};

// The names that options take and tables show, indexed by Distribution and by lanesort_algorithm.
extern const std::vector<std::string> DISTRIBUTION_NAMES, ALGORITHM_NAMES;
std::string name_of(const Outputs &outputs);
