#include "top_k/case.h"

#include "sort/draw.h"

std::string describe(const TopKCase &spec) {
    std::string text = "first " + std::to_string(spec.k) + " of " + describe(static_cast<const Case &>(spec));
    if (spec.lengths != RowLengths::none)
        text += "; " + std::to_string(width_of(spec.length_type)) + "-byte lengths";
    if (spec.lengths == RowLengths::one_bad) text += ", one bad";
    return text + (spec.unsorted ? "; unsorted" : "") + (spec.with_fill ? "; fill" : "") +
           (spec.with_status ? "; status" : "");
}

void draw_top_k_options(TopKCase &spec, Random &random) {
    draw_options(spec, random);
    spec.unstable = false;
    spec.payloads.clear();
    spec.indices = !random.one_in(8);
    spec.keys_out = random.one_in(8) ? Output::none : Output::separate;
    if (random.one_in(3)) spec.lengths = random.one_in(6) ? RowLengths::one_bad : RowLengths::valid;
    spec.length_type = random.pick({LANESORT_DEFAULT_TYPE, LANESORT_INT32, LANESORT_INT64});
    spec.with_status = random.one_in(spec.lengths == RowLengths::none ? 8 : 2);
    spec.unsorted = random.one_in(2);
    spec.with_fill = random.one_in(2);
}
