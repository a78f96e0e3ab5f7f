// Calls of every operation in one form, rows in and rows out, so that one test can serve them all. The CPU
// back end, which the seeded cases hold to the oracle, gives their answers.
#pragma once

#include <functional>

#include "gpu/runtime.h"
#include "sort/patterns.h"

struct RowCall {
    std::string name;
    lanesort_type type;
    uint64_t length;
    size_t output_size;  // in bytes, for each row
    std::function<lanesort_status(const void *keys, void *output, uint64_t rows, const lanesort_exec *exec)>
        make;

    size_t input_size() const { return length * lanesort_type_size(type); }
};

// These give keys, and may work in place.
RowCall sort_call(lanesort_type type, uint64_t length);
RowCall filter_call(lanesort_type type, uint64_t length, uint64_t top_k);

// These give indices.
RowCall top_k_call(lanesort_type type, uint64_t length, uint64_t k);
RowCall quantiles_call(lanesort_type type, uint64_t length, const std::vector<double> &quantiles);

// These make a call for each row. Lexsort's row holds its three columns one after another.
RowCall inverse_call(lanesort_type type, uint64_t length);
RowCall lexsort_call(lanesort_type type, uint64_t column_length);

// Rows of a pattern, and the call's answer to them.
struct SolvedRows {
    SolvedRows(const RowCall &call, uint64_t rows, const char *pattern, uint64_t seed);

    std::vector<unsigned char> keys, answer;
};

// A call on device arrays whose addresses stay while their data changes, on a stream of its own.
class DeviceRows {
public:
    DeviceRows(RowCall call, uint64_t rows);

    // Draws and uploads new keys, and spoils the output.
    void load(const char *pattern, uint64_t seed);
    lanesort_status call() const { return call_.make(keys_.get(), output_.get(), rows_, &exec_); }
    // Waits for the stream, and requires the right answer.
    void verify() const;

    cudaStream_t stream() const { return stream_.get(); }
    size_t keys_size() const { return rows_ * call_.input_size(); }
    void *input() const { return keys_.get(); }

private:
    RowCall call_;
    uint64_t rows_;
    Stream stream_ = side_stream();
    lanesort_exec exec_ = on_device(stream_.get());
    CudaMemory keys_, output_;
    std::vector<unsigned char> answer_;
};
