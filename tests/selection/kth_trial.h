// One call of lanesort_kth: its description, its arrays, and the check of what it leaves behind.
#pragma once

#include "harness/runner.h"
#include "sort/case.h"

// A sort's case gives the keys, their layout and the outputs.
struct KthCase : Case {
    uint64_t count = 1;
    lanesort_type place_type = LANESORT_DEFAULT_TYPE;
    lanesort_rounding rounding = LANESORT_ROUNDING_LOWER;
    bool per_row = false, on_host = false, commonest = false, skip_nans = false, weights = false;
    bool bad_place = false, with_status = false;

    bool has_quantiles() const { return place_type == LANESORT_FLOAT32 || place_type == LANESORT_FLOAT64; }
};

std::string describe(const KthCase &spec);

// Draws all but the path, the keys and the shape.
void draw_kth_options(KthCase &spec, Random &random);

class KthTrial : public Attempt {
public:
    KthTrial(const KthCase &spec, Memory &memory);

    lanesort_status call() override { return lanesort_kth(&args, &exec); }
    bool must_be_refused() const override;
    std::string check() override;

    lanesort_kth_args args{};

private:
    uint64_t rows() const { return offsets_.empty() ? spec_.rows * spec_.inner : offsets_.size() - 1; }
    uint64_t sides() const { return spec_.rounding == LANESORT_ROUNDING_BOTH ? 2 : 1; }
    uint64_t at(uint64_t row, uint64_t i, uint64_t length, uint64_t gap = 0) const;
    Buffer &add_array(const char *name, uint64_t count, size_t width, size_t shift, bool on_host = false);
    void add_keys();
    void add_offsets();
    void add_places();
    void expect_row(uint64_t row);

    const KthCase &spec_;
    Memory &memory_;
    Random random_;
    Keys keys_;  // row after row
    std::vector<int64_t> offsets_;
    std::vector<double> places_;
    bool has_bad_place_ = false;
    Buffer *keys_out_ = nullptr, *indices_out_ = nullptr, *weights_out_ = nullptr, *status_ = nullptr;
};
