// A case made real: its arrays, the call's arguments, and the check of what the call leaves behind.
#pragma once

#include "harness/runner.h"
#include "sort/case.h"

class Trial : public Attempt {
public:
    // Draws the data and queries the workspace.
    Trial(const Case &spec, Memory &memory);

    lanesort_status call() override { return lanesort_sort(&args, &exec); }
    bool must_be_refused() const override {
        return spec_.segments.bad != BadOffset::none && spec_.path != Path::device;
    }
    std::string check() override;

    lanesort_sort_args args{};

private:
    // Element i of a segment lies at in + i * inner in the inputs, and likewise in the outputs.
    struct Segment {
        uint64_t in, out, length;
        uint64_t first_index;
    };

    // An output, and a copy of the input that it is a permutation of. Indices have no input.
    struct Column {
        Buffer *out;
        Bytes in;
    };

    void find_segments();
    void add_keys();
    void add_payloads();
    void add_offsets();
    Buffer &add_array(const std::string &name, uint64_t gap, size_t width, size_t shift);
    void *add_output(Buffer &in, Output output, size_t shift);

    void expect(const Segment &segment, uint64_t rank, uint64_t position);
    void accept_any_order(const Segment &segment, uint64_t begin, uint64_t end);

    const Case &spec_;
    Memory &memory_;
    Random random_;
    std::vector<int64_t> offsets_;
    std::vector<Segment> segments_;  // they cover every element: those outside the offsets have length 1
    Keys keys_;                      // segment after segment
    std::vector<lanesort_payload> payloads_;
    std::vector<Column> columns_;
    Buffer *status_ = nullptr;
};
