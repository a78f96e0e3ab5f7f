// One call of lanesort_filter_logits: its description, its arrays, and the check of what it leaves behind.
#pragma once

#include "harness/runner.h"
#include "sort/case.h"

enum class Given { not_at_all, once, per_row };

// A sort's case of rows gives the logits and the output.
struct FilterCase : Case {
    Given top_k = Given::not_at_all, top_p = Given::once, temperature = Given::not_at_all;
    uint64_t most_top_k = 50;
    bool bad_parameter = false, with_status = false;
};

std::string describe(const FilterCase &spec);

// Draws all but the path, the logits and the shape.
void draw_filter_options(FilterCase &spec, Random &random);

class FilterTrial : public Attempt {
public:
    FilterTrial(const FilterCase &spec, Memory &memory);

    lanesort_status call() override { return lanesort_filter_logits(&args, &exec); }
    bool must_be_refused() const override { return has_bad_parameter_ && spec_.path != Path::device; }
    std::string check() override;

    lanesort_filter_logits_args args{};

private:
    Buffer &add_rows(const char *name, uint64_t gap, size_t shift);
    template <class Number, class Draw>
    std::vector<Number> add_parameter(Given given, Number by_default, Draw draw, Number bad,
                                      const Number *&array);
    Keys filtered_on_cpu(uint64_t row) const;
    bool is_near_exact_cut(uint64_t row, const Keys &filtered) const;

    const FilterCase &spec_;
    Memory &memory_;
    Random random_;
    std::vector<Keys> logits_;
    // For each row, as the library must take them.
    std::vector<int64_t> top_k_;
    std::vector<float> top_p_, temperature_;
    bool has_bad_parameter_ = false;
    Buffer *out_ = nullptr, *status_ = nullptr;
};
