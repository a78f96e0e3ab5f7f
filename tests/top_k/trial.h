// A top-k case made real: its arrays, the call's arguments, and the check of what the call leaves behind.
#pragma once

#include "harness/runner.h"
#include "top_k/case.h"

class TopKTrial : public Attempt {
public:
    // Draws the data and queries the workspace.
    TopKTrial(const TopKCase &spec, Memory &memory);

    lanesort_status call() override { return lanesort_top_k(&args, &exec); }
    bool must_be_refused() const override { return has_bad_length_ && spec_.path != Path::device; }
    std::string check() override;

    lanesort_top_k_args args{};

private:
    bool has_segments() const { return spec_.layout == LANESORT_LAYOUT_SEGMENTS; }
    uint64_t lanes() const { return has_segments() ? spec_.segments.count : spec_.rows * spec_.inner; }
    uint64_t place(uint64_t lane, uint64_t i, uint64_t length, uint64_t gap) const;
    Buffer &add_array(const char *name, uint64_t count, uint64_t length, uint64_t gap, size_t width,
                      size_t shift);
    void add_keys();
    void add_lengths();
    void add_offsets();

    const TopKCase &spec_;
    Memory &memory_;
    Random random_;
    Keys keys_;                      // lane after lane
    std::vector<uint64_t> lengths_;  // as the library must take them
    std::vector<uint64_t> starts_;   // of segments
    uint64_t fill_ = 0;
    bool has_bad_length_ = false;
    Buffer *keys_out_ = nullptr, *indices_out_ = nullptr, *status_ = nullptr;
};
