// The one list of top-k cases.
#include <algorithm>
#include <numeric>

#include "sort/draw.h"
#include "top_k/trial.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

namespace {

using Cases = std::vector<TopKCase>;

// ---- Drawn cases ----

uint64_t draw_k(uint64_t length, Random &random) {
    if (length == 0 || random.one_in(40)) return 0;
    const uint64_t near_power = (uint64_t{1} << random.below(14)) + random.below(3) - 1;
    const uint64_t k = random.pick({draw_count(length, random), draw_count(length / 8, random), near_power,
                                    length / random.between(1, 20), length - random.below(2)});
    return k && k <= length ? k : draw_count(length - 1, random);
}

// Patterns take turns.
TopKCase &add_case(Cases &cases, lanesort_layout layout, uint64_t length, const Scale &scale,
                   Random &random) {
    TopKCase &spec = cases.emplace_back();
    spec.path = scale.path;
    spec.pattern = &patterns()[cases.size() % patterns().size()];
    spec.ordering.type = &draw_type(*spec.pattern, random);
    spec.length = length;
    const uint64_t most_elements = std::min(std::max(4 * length, scale.dense_up_to / 16), scale.longest);
    if (layout == LANESORT_LAYOUT_ROWS) draw_rows(spec, length, most_elements, random);
    if (layout == LANESORT_LAYOUT_AXIS) draw_axis(spec, length, most_elements, random);
    spec.k = draw_k(length, random);
    draw_top_k_options(spec, random);
    if (layout == LANESORT_LAYOUT_SEGMENTS) {
        spec.layout = layout;
        spec.segments.count = random.one_in(2) ? random.below(5) : draw_count(length / 20, random);
        spec.k = std::min(draw_k(length, random), 2 * length / std::max<uint64_t>(spec.segments.count, 1)) +
                 random.below(3);
    } else if (spec.lengths != RowLengths::none && random.one_in(6)) {
        spec.k = length + random.between(1, 70);
    }
    return spec;
}

template <lanesort_layout Layout, uint64_t Weight>
Cases layout_cases(const Scale &scale, Random &random) {
    Scale own = scale;
    if (scale.tuning)
        own.switches = {scale.tuning->top_k_network_length, 2 * scale.tuning->top_k_min_share,
                        scale.tuning->narrow_limit};
    Cases cases;
    for (const uint64_t length : boundary_lengths(own, random))
        for (uint64_t count = draw_case_count(Weight * scale.repeats, scale.dense_up_to / 2, length, random);
             count; count--)
            add_case(cases, Layout, length, scale, random);
    return cases;
}

// Groups only show in long rows with a k well below the length.
Cases deep_cases(const Scale &scale, Random &random) {
    Cases cases;
    while (cases.size() < 16 * scale.repeats) {
        const uint64_t length = random.between(scale.longest / 16, scale.longest);
        add_case(cases, LANESORT_LAYOUT_ARRAY, length, scale, random).k = draw_count(length / 8, random);
    }
    return cases;
}

// Only the copies are new here, so a few short cases do.
Cases staged_cases(const Scale &scale, Random &random) {
    Cases cases;
    while (scale.path != Path::cpu && cases.size() < 10 * scale.repeats) {
        const auto layout = random.pick(
            {LANESORT_LAYOUT_ARRAY, LANESORT_LAYOUT_ROWS, LANESORT_LAYOUT_AXIS, LANESORT_LAYOUT_SEGMENTS});
        add_case(cases, layout, draw_count(3000, random), scale, random).path = Path::staged;
    }
    return cases;
}

// ---- Inputs of the kinds that broke other top-k kernels ----

void half_and_minus_infinities(const KeyType & /*type*/, Keys &keys, Random & /*random*/) {
    std::fill(keys.begin(), keys.end(), 0xff800000);
    keys[0] = 0x3f000000;
}

void specials(const KeyType & /*type*/, Keys &keys, Random & /*random*/) {
    keys = {0x7fc00002, 0, 0xffc00001, 0x80000000, 0x7f800000, 0x7fc00001, 0xff800000, 0};
}

void crowded(const KeyType & /*type*/, Keys &keys, Random &random) {
    for (uint64_t &key : keys) key = 0x3f800000 + random.below(200);
}

void mostly_zero(const KeyType &type, Keys &keys, Random &random) {
    pattern_named("normal").fill(type, keys, random);
    for (uint64_t &key : keys)
        if (!random.one_in(20)) key = random.bits() & type.sign();
}

void rising(const KeyType & /*type*/, Keys &keys, Random & /*random*/) {
    std::iota(keys.begin(), keys.end(), 0);
}

constexpr Pattern HALF_AND_MINUS_INFINITIES = {"half_and_minus_infinities", Suits::floats,
                                               half_and_minus_infinities};
constexpr Pattern SPECIALS = {"eight_specials", Suits::floats, specials};
constexpr Pattern CROWDED = {"crowded", Suits::floats, crowded};
constexpr Pattern MOSTLY_ZERO = {"mostly_zero", Suits::floats, mostly_zero};
constexpr Pattern RISING = {"rising", Suits::any_type, rising};

Cases contract_cases(const Scale &scale, Random &random) {
    Cases cases;
    const auto add = [&](const Pattern &pattern, Ordering ordering, uint64_t length,
                         uint64_t k) -> TopKCase & {
        TopKCase &spec = add_case(cases, LANESORT_LAYOUT_ARRAY, length, scale, random);
        spec.pattern = &pattern;
        spec.ordering = ordering;
        spec.k = k;
        spec.indices = true;
        spec.lengths = RowLengths::none;
        return spec;
    };
    const auto add_shape = [&](lanesort_layout layout, uint64_t rows, uint64_t length, uint64_t inner) {
        TopKCase &spec = add_case(cases, LANESORT_LAYOUT_ARRAY, length, scale, random);
        spec.layout = layout;
        spec.rows = rows;
        spec.inner = inner;
    };
    const KeyType *float32 = &key_type(LANESORT_FLOAT32);
    const Ordering largest = {float32, true, false};
    for (const uint64_t length : {uint64_t{5}, uint64_t{3000}, scale.longest / 2})
        add(HALF_AND_MINUS_INFINITIES, largest, length, 3).known_indices = {0, 1, 2};
    add(SPECIALS, {float32, false, true}, 8, 7).known_indices = {6, 1, 3, 7, 4, 0, 2};
    add(SPECIALS, largest, 8, 7).known_indices = {4, 1, 3, 7, 6, 0, 2};
    add(SPECIALS, {float32, true, true}, 8, 7).known_indices = {0, 2, 5, 4, 1, 3, 7};
    for (const Pattern *pattern : {&CROWDED, &MOSTLY_ZERO, &RISING, &pattern_named("constant")})
        for (const uint64_t k : {50u, 2048u, 5000u})
            add(*pattern, largest, std::min<uint64_t>(scale.longest, 131072), k);
    for (const lanesort_type type : {LANESORT_FLOAT16, LANESORT_BFLOAT16})
        add(RISING, {&key_type(type), true, type == LANESORT_FLOAT16}, 65536, 3000);
    // Keys that look like padding, in rows that need some.
    for (const KeyType &type : KEY_TYPES)
        for (const uint64_t k : {7u, 100u, 900u})
            add(pattern_named("extremes"), {&type, random.one_in(2), random.one_in(2)}, 1001, k).lengths =
                RowLengths::valid;

    add_shape(LANESORT_LAYOUT_ROWS, 2, 0, 1);
    add_shape(LANESORT_LAYOUT_ROWS, 0, 5, 1);
    add_shape(LANESORT_LAYOUT_AXIS, 2, 5, 0);
    // More rows than a grid's second dimension holds.
    add_shape(LANESORT_LAYOUT_ROWS, 65537, 2, 1);
    add_shape(LANESORT_LAYOUT_AXIS, 1, 2, 65537);
    return cases;
}

}  // namespace

const std::vector<Suite> &suites() {
    static const std::vector<Suite> all = {
        suite_of<TopKTrial>("array", layout_cases<LANESORT_LAYOUT_ARRAY, 3>),
        suite_of<TopKTrial>("rows", layout_cases<LANESORT_LAYOUT_ROWS, 3>),
        suite_of<TopKTrial>("axis", layout_cases<LANESORT_LAYOUT_AXIS, 1>),
        suite_of<TopKTrial>("segments", layout_cases<LANESORT_LAYOUT_SEGMENTS, 1>),
        suite_of<TopKTrial>("deep", deep_cases),
        suite_of<TopKTrial>("staged", staged_cases),
        suite_of<TopKTrial>("contract", contract_cases),
    };
    return all;
}
