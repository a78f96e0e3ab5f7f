// The one list of cases.
#include <algorithm>

#include "sort/contract_cases.h"
#include "sort/draw.h"
#include "sort/trial.h"

extern "C" {
#include "gpu/device/types.h"
#include "gpu/runtime/tuning.h"
}

namespace {

enum class Shape { array, rows, axis, segments };

struct Mix {
    std::vector<Shape> shapes;
    std::vector<lanesort_algorithm> algorithms;
    uint64_t cases_per_length;
    uint64_t dense_up_to;
};

void draw_shape(Case &spec, Shape shape, uint64_t length, const Scale &scale, Random &random) {
    const uint64_t many_rows = std::min(scale.dense_up_to / 2, scale.longest / 8);
    const uint64_t most_elements = std::clamp(8 * length, many_rows, scale.longest);
    switch (shape) {
    case Shape::array:
        spec.length = length;
        break;
    case Shape::rows:
        draw_rows(spec, length, most_elements, random);
        break;
    case Shape::axis:
        draw_axis(spec, length, most_elements, random);
        break;
    case Shape::segments:
        // Short arrays hold few segments, so some give way to long ones.
        if (random.one_in(4)) length = std::max(length, random.below(scale.dense_up_to));
        draw_segments(spec, length, scale.switches, random);
        break;
    }
}

// Patterns take turns, so a run of as many cases as there are patterns meets each once.
void add_case(std::vector<Case> &cases, const Mix &mix, uint64_t length, const Scale &scale, Random &random) {
    Case spec;
    spec.path = scale.path;
    spec.pattern = &patterns()[cases.size() % patterns().size()];
    spec.ordering.type = &draw_type(*spec.pattern, random);
    spec.algorithm = mix.algorithms[random.below(mix.algorithms.size())];
    draw_shape(spec, mix.shapes[random.below(mix.shapes.size())], length, scale, random);
    draw_options(spec, random);
    make_acceptable(spec, random);
    cases.push_back(spec);
}

std::vector<Case> mix_cases(const Mix &mix, const Scale &scale, Random &random) {
    std::vector<Case> cases;
    for (const uint64_t length : boundary_lengths(scale, random)) {
        for (uint64_t count = draw_case_count(mix.cases_per_length, mix.dense_up_to, length, random); count;
             count--)
            add_case(cases, mix, length, scale, random);
    }
    return cases;
}

constexpr lanesort_algorithm AUTO = LANESORT_ALGORITHM_AUTO, BITONIC = LANESORT_ALGORITHM_BITONIC,
                             RADIX = LANESORT_ALGORITHM_RADIX;

Mix sampled(std::vector<Shape> shapes, std::vector<lanesort_algorithm> algorithms, const Scale &scale) {
    return {std::move(shapes), std::move(algorithms), scale.repeats, scale.dense_up_to / 2};
}

std::vector<Case> array_cases(const Scale &scale, Random &random) {
    return mix_cases({{Shape::array}, {AUTO}, patterns().size(), scale.dense_up_to}, scale, random);
}

// The deepest plans, which adapt most to the data, would otherwise meet the fewest patterns.
std::vector<Case> deep_cases(const Scale &scale, Random &random) {
    std::vector<Case> cases;
    while (cases.size() < 5 * scale.repeats) {
        const uint64_t length = random.between(scale.longest / 4 * 3, scale.longest);
        add_case(cases, sampled({Shape::array}, {AUTO}, scale), length, scale, random);
    }
    return cases;
}

// Every pattern in 32 and 64 bits, at lengths that the wide level takes.
std::vector<Case> wide_cases(const Scale &scale, Random &random) {
    if (!scale.tuning || scale.tuning->wide_min >= scale.longest) return {};
    const uint64_t shortest = scale.tuning->wide_min;
    const Mix mix = sampled({Shape::array, Shape::array, Shape::rows}, {AUTO}, scale);
    std::vector<Case> cases;
    while (cases.size() < patterns().size() * std::min<uint64_t>(scale.repeats, 4)) {
        const uint64_t longest = random.one_in(3) ? scale.longest : std::min(scale.longest, 3 * shortest);
        add_case(cases, mix, random.between(shortest, longest), scale, random);
        if (cases.back().ordering.type->width < 4 && cases.back().pattern->suits != Suits::bools)
            cases.pop_back();
    }
    return cases;
}

// Ragged segments on each side of the lengths that the wide level takes.
std::vector<Case> wide_segments_cases(const Scale &scale, Random &random) {
    if (!scale.tuning || scale.tuning->wide_ragged_min >= scale.longest) return {};
    const Mix mix = sampled({Shape::segments}, {AUTO}, scale);
    std::vector<Case> cases;
    while (cases.size() < patterns().size() * std::min<uint64_t>(scale.repeats, 3)) {
        add_case(cases, mix, random.between(scale.tuning->wide_ragged_min, scale.longest), scale, random);
        Case &spec = cases.back();
        spec.segments.lengths = Lengths::between;
        spec.segments.count = spec.length;
        spec.segments.shortest = random.pick<uint64_t>({0, scale.tuning->wide_min - 1});
        spec.segments.longest = scale.tuning->wide_min * random.pick<uint64_t>({1, 2, 2, 5});
        if (spec.ordering.type->width < 4 && spec.pattern->suits != Suits::bools) cases.pop_back();
    }
    return cases;
}

// Every pattern as keys of one or two bytes that carry nothing, at lengths that are counted.
std::vector<Case> counting_cases(const Scale &scale, Random &random) {
    if (!scale.tuning || scale.tuning->counting_min >= scale.longest) return {};
    const uint64_t shortest = scale.tuning->counting_min;
    const Mix mix = sampled({Shape::array, Shape::rows, Shape::axis}, {AUTO}, scale);
    std::vector<Case> cases;
    while (cases.size() < 2 * patterns().size()) {
        add_case(cases, mix, random.between(shortest, std::min(scale.longest, 2 * shortest)), scale, random);
        const Case &spec = cases.back();
        if (spec.ordering.type->width > 2 || spec.indices || !spec.payloads.empty()) cases.pop_back();
    }
    return cases;
}

// Rows with more keys in all than slices take, and enough of them to occupy a large card.
Case &add_many_rows(std::vector<Case> &cases, uint64_t length, const Scale &scale, Random &random) {
    add_case(cases, sampled({Shape::rows}, {AUTO}, scale), length, scale, random);
    const uint64_t least = scale.tuning->slice_limit;
    cases.back().rows = std::max(random.between(least, least / 2 * 3), scale.longest / 32) / length + 1;
    return cases.back();
}

bool has_many_rows(const Scale &scale) {
    return scale.tuning && 2 * scale.tuning->slice_limit < scale.longest;
}

// Every pattern in rows about as long as a large tile holds, at seven bytes and a little a key.
std::vector<Case> large_tiles_cases(const Scale &scale, Random &random) {
    if (!has_many_rows(scale)) return {};
    const uint64_t longest = std::min(scale.tuning->large_tile_limit, scale.tuning->block_shared / 7 - 500);
    std::vector<Case> cases;
    while (cases.size() < patterns().size()) {
        const uint64_t length = longest - random.below(random.one_in(2) ? longest / 2 : longest / 32);
        const Case &spec = add_many_rows(cases, length, scale, random);
        if (spec.ordering.type->width > 4 || spec.payloads.size() > 1) cases.pop_back();
    }
    return cases;
}

// Every pattern of 16-bit keys, and floats that clusters keep or decline, in rows that they take.
std::vector<Case> clusters_cases(const Scale &scale, Random &random) {
    if (!has_many_rows(scale) || scale.tuning->largest_cluster == 1) return {};
    const uint64_t shortest = scale.tuning->finish_max_threads * ITEMS_PER_THREAD,
                   longest = scale.tuning->wide_min / 2;
    std::vector<Case> cases;
    while (cases.size() < patterns().size() * 3 / 2) {
        Case &spec = add_many_rows(cases, shortest + random.below(longest - shortest) / random.between(1, 3),
                                   scale, random);
        const bool is_bools = spec.pattern->suits == Suits::bools;
        const bool is_wide = is_bools || cases.size() > patterns().size();
        if (is_wide) spec.ordering.type = &key_type(LANESORT_FLOAT32);
        if (is_bools || (is_wide && !random.one_in(3))) spec.pattern = &pattern_named("low_half_zero");
        if ((!is_wide && spec.ordering.type->width != 2) || !spec.payloads.empty() ||
            spec.keys_out == Output::in_place)
            cases.pop_back();
    }
    return cases;
}

std::vector<Case> rows_cases(const Scale &scale, Random &random) {
    return mix_cases(sampled({Shape::rows}, {AUTO}, scale), scale, random);
}

std::vector<Case> axis_cases(const Scale &scale, Random &random) {
    return mix_cases(sampled({Shape::axis}, {AUTO}, scale), scale, random);
}

std::vector<Case> segments_cases(const Scale &scale, Random &random) {
    return mix_cases(sampled({Shape::segments}, {AUTO}, scale), scale, random);
}

// Segments that one thread orders, on each side of each size that it is compiled for. Equal lengths fill a
// warp's slots, and longer segments cut them into stretches.
std::vector<Case> tiny_segments_cases(const Scale &scale, Random &random) {
    const Mix mix = sampled({Shape::segments}, {AUTO}, scale);
    std::vector<Case> cases;
    for (const uint64_t longest : {1u, 2u, 4u, 5u, 8u, 9u, 16u, 17u, 32u})
        for (const uint64_t shortest : {uint64_t{0}, longest - 1, longest})
            for (uint64_t repeat = 0; repeat < 4 * scale.repeats; repeat++) {
                add_case(cases, mix, random.between(1, 8000), scale, random);
                SegmentsCase &segments = cases.back().segments;
                segments.lengths = Lengths::between;
                segments.count = cases.back().length + 3;
                segments.shortest = shortest;
                segments.longest = longest;
            }
    return cases;
}

std::vector<Case> bitonic_cases(const Scale &scale, Random &random) {
    const std::vector<Shape> shapes = {Shape::array, Shape::array, Shape::array, Shape::rows, Shape::axis};
    return mix_cases(sampled(shapes, {BITONIC}, scale), scale, random);
}

std::vector<Case> radix_cases(const Scale &scale, Random &random) {
    const std::vector<Shape> shapes = {Shape::array, Shape::array, Shape::array,
                                       Shape::rows,  Shape::axis,  Shape::segments};
    return mix_cases(sampled(shapes, {RADIX}, scale), scale, random);
}

// Only the copies are new here, so a few short cases do.
std::vector<Case> staged_cases(const Scale &scale, Random &random) {
    if (scale.path == Path::cpu) return {};
    const Scale staged = {Path::staged, scale.switches, scale.dense_up_to / 2, scale.dense_up_to / 4, 2};
    const std::vector<Shape> shapes = {Shape::array, Shape::rows, Shape::axis, Shape::segments};
    return mix_cases(sampled(shapes, {AUTO, AUTO, BITONIC, RADIX}, staged), staged, random);
}

// Host arrays under a memory limit. The chunks of real tuning rows must be long to leave a block.
std::vector<Case> chunks_cases(const Scale &scale, Random &random) {
    if (scale.path == Path::cpu) return {};
    Scale staged = scale;
    staged.path = Path::staged;
    const Mix mix =
        sampled({Shape::array, Shape::array, Shape::rows, Shape::axis, Shape::segments, Shape::segments},
                {AUTO, AUTO, AUTO, BITONIC, RADIX}, scale);
    std::vector<Case> cases;
    while (cases.size() < 30 * scale.repeats) {
        add_case(cases, mix,
                 random.one_in(3) ? draw_count(300, random) : random.between(1, scale.longest / 8), staged,
                 random);
        cases.back().memory_percent = random.pick<uint64_t>({3, 10, 20, 40, 70, 99});
    }
    return cases;
}

}  // namespace

const std::vector<Suite> &suites() {
    static const std::vector<Suite> all = {
        suite_of<Trial>("array", array_cases),
        suite_of<Trial>("deep", deep_cases),
        suite_of<Trial>("wide", wide_cases),
        suite_of<Trial>("counting", counting_cases),
        suite_of<Trial>("rows", rows_cases),
        suite_of<Trial>("axis", axis_cases),
        suite_of<Trial>("segments", segments_cases),
        suite_of<Trial>("tiny_segments", tiny_segments_cases),
        suite_of<Trial>("bitonic", bitonic_cases),
        suite_of<Trial>("radix", radix_cases),
        suite_of<Trial>("staged", staged_cases),
        suite_of<Trial>("chunks", chunks_cases),
        suite_of<Trial>("contract", contract_cases),
        suite_of<Trial>("wide_segments", wide_segments_cases),
        suite_of<Trial>("large_tiles", large_tiles_cases),
        suite_of<Trial>("clusters", clusters_cases),
    };
    return all;
}
