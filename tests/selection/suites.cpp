// The one list of cases for kth and for the filter of logits.
#include <algorithm>

#include "selection/filter_trial.h"
#include "selection/kth_trial.h"
#include "sort/draw.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

namespace {

uint64_t most_elements(uint64_t length, const Scale &scale) {
    return std::min(std::max(4 * length, scale.dense_up_to / 16), scale.longest);
}

// Calls add(length) for each case of the lengths around the switches.
template <class Add>
void for_boundary_lengths(uint64_t weight, const Scale &scale, Random &random, Add add) {
    Scale own = scale;
    const gpu_tuning *tuning = scale.tuning;
    if (tuning)
        own.switches = {tuning->kth_block_min - 1, tuning->kth_block_limit, tuning->narrowing_min_share * 2,
                        tuning->filter_share};
    for (const uint64_t length : boundary_lengths(own, random))
        for (uint64_t count = draw_case_count(weight * scale.repeats, scale.dense_up_to / 2, length, random);
             count; count--)
            add(length);
}

// ---- Kth ----

using KthCases = std::vector<KthCase>;

// Patterns take turns.
KthCase &add_kth(KthCases &cases, lanesort_layout layout, uint64_t length, const Scale &scale,
                 Random &random) {
    KthCase &spec = cases.emplace_back();
    spec.path = scale.path;
    spec.pattern = &patterns()[cases.size() % patterns().size()];
    spec.ordering.type = &draw_type(*spec.pattern, random);
    spec.length = length;
    if (layout == LANESORT_LAYOUT_ROWS) draw_rows(spec, length, most_elements(length, scale), random);
    if (layout == LANESORT_LAYOUT_AXIS) draw_axis(spec, length, most_elements(length, scale), random);
    if (layout == LANESORT_LAYOUT_SEGMENTS) draw_segments(spec, length, scale.switches, random);
    draw_kth_options(spec, random);
    if (layout == LANESORT_LAYOUT_SEGMENTS)
        spec.count = std::min<uint64_t>(spec.count, length > 500 ? 3 : 40);
    return spec;
}

template <lanesort_layout Layout, uint64_t Weight>
KthCases kth_cases(const Scale &scale, Random &random) {
    KthCases cases;
    for_boundary_lengths(Weight, scale, random,
                         [&](uint64_t length) { add_kth(cases, Layout, length, scale, random); });
    return cases;
}

// Several levels of brackets, and their misses, only show in long rows with few places.
KthCases deep_kth_cases(const Scale &scale, Random &random) {
    KthCases cases;
    while (cases.size() < 12 * scale.repeats) {
        KthCase &spec = add_kth(cases, LANESORT_LAYOUT_ARRAY,
                                random.between(scale.longest / 8, scale.longest), scale, random);
        spec.count = std::min<uint64_t>(spec.count, 2);
    }
    return cases;
}

// From three places on, one sieve searches the ends of all brackets, which overlap where places lie close.
KthCases many_kth_cases(const Scale &scale, Random &random) {
    KthCases cases;
    if (!scale.tuning || scale.tuning->kth_block_limit >= scale.longest / 4) return cases;
    const uint64_t shortest = scale.tuning->kth_block_limit + 1;
    while (cases.size() < 12 * scale.repeats) {
        const uint64_t length = shortest + draw_count(std::min(scale.longest / 4, 40 * shortest), random);
        const auto layout = random.pick({LANESORT_LAYOUT_ARRAY, LANESORT_LAYOUT_ROWS});
        KthCase &spec = add_kth(cases, layout, length, scale, random);
        if (!spec.commonest) spec.count = random.between(3, scale.tuning->kth_brackets);
    }
    return cases;
}

// The CPU bisects keys of one and two bytes for up to two outputs, and takes short rows eight at a time.
KthCases narrow_kth_cases(const Scale &scale, Random &random) {
    KthCases cases;
    while (scale.path == Path::cpu && cases.size() < 100 * scale.repeats) {
        const auto layout = static_cast<lanesort_layout>(random.below(4));
        KthCase &spec = add_kth(cases, layout, 63 + draw_count(2000, random), scale, random);
        spec.count = std::min<uint64_t>(spec.count, 2);
        while (spec.ordering.type->width > 2) spec.ordering.type = &draw_type(*spec.pattern, random);
    }
    return cases;
}

// Only the copies are new here, so a few short cases do.
KthCases staged_kth_cases(const Scale &scale, Random &random) {
    KthCases cases;
    while (scale.path != Path::cpu && cases.size() < 6 * scale.repeats) {
        const auto layout = static_cast<lanesort_layout>(random.below(4));
        add_kth(cases, layout, draw_count(3000, random), scale, random).path = Path::staged;
    }
    return cases;
}

// ---- The filter ----

// Normal logits, rounded to three bits so that many tie at the cut.
void coarse(const KeyType &type, Keys &keys, Random &random) {
    pattern_named("normal").fill(type, keys, random);
    for (uint64_t &key : keys) key &= ~(type.fraction_mask() >> 3);
}

void mostly_masked(const KeyType &type, Keys &keys, Random &random) {
    pattern_named("normal").fill(type, keys, random);
    for (uint64_t &key : keys)
        if (!random.one_in(20)) key = type.sign() | type.infinity();
}

// Clusters within clusters beside one far outlier, which no two rounds of bins can part.
void nested(const KeyType &type, Keys &keys, Random &random) {
    const uint64_t one = static_cast<uint64_t>(type.exponent_bias()) << type.fraction_bits;
    for (uint64_t &key : keys)
        key = one + (random.one_in(50) ? random.below(type.fraction_mask()) : random.below(2));
    if (!keys.empty()) keys.back() = type.sign() | (type.infinity() - 1);
}

// A few logits stand above a plain, whose depth decides whether the cut falls among them or far below.
void plain(const KeyType &type, Keys &keys, Random &random) {
    const uint64_t one = static_cast<uint64_t>(type.exponent_bias()) << type.fraction_bits;
    const uint64_t depth = one + random.below(uint64_t{5} << type.fraction_bits),
                   spread = draw_count(64, random);
    for (uint64_t &key : keys) key = type.sign() | (depth + random.below(spread));
    for (uint64_t peaks = keys.empty() ? 0 : random.between(1, 3); peaks; peaks--)
        keys[random.below(keys.size())] = 0;
}

constexpr Pattern LOGITS[] = {{"coarse", Suits::floats, coarse},
                              {"mostly_masked", Suits::floats, mostly_masked},
                              {"nested", Suits::floats, nested},
                              {"plain", Suits::floats, plain}};

std::vector<FilterCase> filter_cases(const Scale &scale, Random &random) {
    std::vector<FilterCase> cases;
    for_boundary_lengths(4, scale, random, [&](uint64_t length) {
        FilterCase &spec = cases.emplace_back();
        spec.path = scale.path == Path::device && random.one_in(16) ? Path::staged : scale.path;
        spec.pattern = random.pick({&pattern_named("normal"), &LOGITS[random.below(std::size(LOGITS))],
                                    &patterns()[random.below(patterns().size())]});
        if (spec.pattern->suits == Suits::bools) spec.pattern = LOGITS;
        spec.ordering.type =
            &key_type(random.pick({LANESORT_FLOAT32, LANESORT_FLOAT32, LANESORT_FLOAT16, LANESORT_BFLOAT16}));
        draw_rows(spec, length, std::min(most_elements(length, scale), 30 * (length + 4)), random);
        draw_filter_options(spec, random);
    });
    return cases;
}

// The GPU's first bins reach only as deep as the cut can lie. That bound is tightest just below a power of
// two, and for a plain at one depth, which only many rows hit.
std::vector<FilterCase> deep_cut_cases(const Scale &scale, Random &random) {
    std::vector<FilterCase> cases;
    while (scale.path != Path::cpu && cases.size() < 2 * scale.repeats) {
        FilterCase &spec = cases.emplace_back();
        spec.path = scale.path;
        spec.pattern = &LOGITS[3];  // plain
        spec.ordering.type = &key_type(random.pick({LANESORT_FLOAT32, LANESORT_FLOAT16, LANESORT_BFLOAT16}));
        spec.layout = LANESORT_LAYOUT_ROWS;
        spec.rows = 100;
        spec.length = random.pick<uint64_t>({63, 255, 511});
        draw_filter_options(spec, random);
        spec.top_k = spec.temperature = Given::not_at_all;
        spec.top_p = Given::per_row;
    }
    return cases;
}

}  // namespace

const std::vector<Suite> &suites() {
    static const std::vector<Suite> all = {
        suite_of<KthTrial>("array", kth_cases<LANESORT_LAYOUT_ARRAY, 2>),
        suite_of<KthTrial>("rows", kth_cases<LANESORT_LAYOUT_ROWS, 2>),
        suite_of<KthTrial>("axis", kth_cases<LANESORT_LAYOUT_AXIS, 1>),
        suite_of<KthTrial>("segments", kth_cases<LANESORT_LAYOUT_SEGMENTS, 1>),
        suite_of<KthTrial>("deep", deep_kth_cases),
        suite_of<KthTrial>("narrow", narrow_kth_cases),
        suite_of<KthTrial>("staged", staged_kth_cases),
        suite_of<FilterTrial>("filter", filter_cases),
        suite_of<KthTrial>("many", many_kth_cases),
        suite_of<FilterTrial>("deep_cuts", deep_cut_cases),
    };
    return all;
}
