#include "sort/draw.h"

#include <algorithm>

#include "harness/scale.h"

namespace {

Output draw_output(uint64_t absent_one_in, Random &random) {
    if (random.one_in(absent_one_in)) return Output::none;
    return random.one_in(3) ? Output::in_place : Output::separate;
}

PayloadCase draw_payload(Random &random) {
    const size_t width = random.one_in(5) ? random.pick<size_t>({3, 6, 12, 24, 33, 48})
                                          : random.pick<size_t>({1, 2, 4, 4, 8, 8, 16});
    const auto draw_shift = [&] { return random.one_in(10) ? random.below(16) : random.below(2) * width; };
    return {width, draw_output(16, random), draw_shift(), draw_shift()};
}

}  // namespace

const KeyType &draw_type(const Pattern &pattern, Random &random) {
    if (pattern.suits == Suits::bools) return key_type(LANESORT_BOOL);
    if (pattern.suits == Suits::floats)
        return key_type(random.pick({LANESORT_FLOAT16, LANESORT_BFLOAT16, LANESORT_FLOAT32, LANESORT_FLOAT32,
                                     LANESORT_FLOAT32, LANESORT_FLOAT64, LANESORT_FLOAT64}));
    // Wide keys have the most methods to go wrong in.
    if (random.one_in(2)) return KEY_TYPES[random.below(std::size(KEY_TYPES))];
    return key_type(random.pick({LANESORT_INT32, LANESORT_UINT32, LANESORT_FLOAT32, LANESORT_INT64,
                                 LANESORT_UINT64, LANESORT_FLOAT64}));
}

void draw_rows(Case &spec, uint64_t length, uint64_t most_elements, Random &random) {
    spec.layout = LANESORT_LAYOUT_ROWS;
    spec.length = length;
    spec.rows = random.one_in(16) ? 1 : 1 + draw_count(most_elements / (length + 4), random);
    spec.pattern_per_segment = !random.one_in(4);
    if (random.one_in(2)) return;
    spec.in_gap = random.pick<uint64_t>({0, 1, 3, 64});
    spec.out_gap = random.pick<uint64_t>({0, 1, 5, spec.in_gap});
}

void draw_axis(Case &spec, uint64_t length, uint64_t most_elements, Random &random) {
    spec.layout = LANESORT_LAYOUT_AXIS;
    spec.length = length;
    const uint64_t most_lanes = most_elements / (length + 4);
    spec.inner = random.one_in(16) ? 1 : 1 + draw_count(most_lanes, random);
    spec.rows = draw_count(most_lanes / spec.inner, random);
    spec.pattern_per_segment = !random.one_in(4);
}

void draw_segments(Case &spec, uint64_t length, const std::vector<uint64_t> &switches, Random &random) {
    spec.layout = LANESORT_LAYOUT_SEGMENTS;
    spec.length = length;
    spec.pattern_per_segment = !random.one_in(4);
    SegmentsCase &segments = spec.segments;
    segments.lengths =
        random.pick({Lengths::any, Lengths::any, Lengths::tiny, Lengths::tiny_and_long, Lengths::equal,
                     Lengths::around_switches, Lengths::one, Lengths::between});
    segments.count = length + 3;
    if (segments.lengths == Lengths::equal) segments.count = draw_count(length, random);
    if (segments.lengths == Lengths::one) segments.count = random.one_in(8) ? 0 : 1;
    if (segments.lengths == Lengths::between) {  // about the longest that a thread sorts
        segments.shortest = random.below(18);
        segments.longest = random.between(17, 36);
    }
    if (segments.lengths == Lengths::around_switches) segments.switches = switches;
    if (random.one_in(2)) segments.head = std::min(length, draw_count(length / 2, random));
    if (random.one_in(2)) segments.tail = std::min(length - segments.head, draw_count(length / 2, random));
    if (segments.count > 0 && random.one_in(8))
        segments.bad = random.pick({BadOffset::decreasing, BadOffset::negative, BadOffset::past_the_end});
    segments.offset_type =
        random.pick({LANESORT_DEFAULT_TYPE, LANESORT_INT32, LANESORT_INT32, LANESORT_INT64});
    segments.with_status = !random.one_in(3);
}

void draw_options(Case &spec, Random &random) {
    draw_setting(spec, random);

    spec.ordering.descending = random.one_in(2);
    spec.ordering.nan_largest = random.one_in(2);
    spec.unstable = random.one_in(8);

    spec.index_type = random.pick({LANESORT_DEFAULT_TYPE, LANESORT_INT32, LANESORT_INT32, LANESORT_INT64});
    spec.indices = random.one_in(2);
    for (auto count = random.pick({0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 5}); count; count--)
        spec.payloads.push_back(draw_payload(random));
    // A call with no output at all is legal, but deserves few cases.
    spec.keys_out = draw_output(spec.indices || !spec.payloads.empty() ? 4 : 50, random);

    for (size_t *shift : {&spec.keys_shift, &spec.keys_out_shift, &spec.indices_shift})
        *shift = random.pick<size_t>({0, 0, 0, 1, 1, 2, 3});
}

void make_acceptable(Case &spec, Random &random) {
    bool in_place = spec.keys_out == Output::in_place;
    const Family family = spec.ordering.type->family;
    bool ties_show =
        spec.keys_out != Output::none && (family == Family::floating || family == Family::boolean);
    for (const PayloadCase &payload : spec.payloads) {
        in_place |= payload.output == Output::in_place;
        ties_show |= payload.output != Output::none;
    }
    if (in_place) spec.out_gap = spec.in_gap;
    if (spec.algorithm != LANESORT_ALGORITHM_BITONIC) return;
    if (spec.layout == LANESORT_LAYOUT_SEGMENTS) {
        spec.algorithm = LANESORT_ALGORITHM_AUTO;
    } else if (ties_show && !spec.indices && !spec.unstable) {
        (random.one_in(2) ? spec.indices : spec.unstable) = true;
    }
}
