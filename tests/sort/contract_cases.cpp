// Fixed inputs of the kinds that broke other GPU sorts. Options that an input does not fix are drawn.
#include <numeric>

#include "sort/contract_cases.h"
#include "sort/draw.h"

namespace {

constexpr uint64_t SPECIALS[] = {0x7fc00002, 0,          0xffc00001, 0x80000000,
                                 0x7f800000, 0x7fc00001, 0xff800000, 0};

// The specials in their order, spread from the first position to the last.
void embed_specials(const KeyType &type, Keys &keys, Random &random) {
    pattern_named("normal").fill(type, keys, random);
    for (size_t i = 0; i < 8; i++) keys[i * (keys.size() - 1) / 7] = SPECIALS[i];
}

void subnormals(const KeyType & /*type*/, Keys &keys, Random & /*random*/) { keys = {1, 0, 0x80000001}; }

void zero_one_zero(const KeyType & /*type*/, Keys &keys, Random & /*random*/) { keys = {0, 1, 0}; }

void every_value(const KeyType & /*type*/, Keys &keys, Random &random) {
    std::iota(keys.begin(), keys.end(), 0);
    random.shuffle(keys.data(), keys.size());
}

constexpr Pattern EMBEDDED_SPECIALS = {"eight_specials", Suits::floats, embed_specials};
constexpr Pattern SUBNORMALS = {"subnormals", Suits::floats, subnormals};
constexpr Pattern ZERO_ONE_ZERO = {"zero_one_zero", Suits::any_type, zero_one_zero};
constexpr Pattern EVERY_VALUE = {"every_value", Suits::any_type, every_value};

constexpr lanesort_algorithm ALGORITHMS[] = {LANESORT_ALGORITHM_AUTO, LANESORT_ALGORITHM_BITONIC,
                                             LANESORT_ALGORITHM_RADIX};

struct Builder {
    const Scale &scale;
    Random &random;
    std::vector<Case> cases;

    // A stable sort of one array, for the caller to adjust.
    Case &add(const Pattern &pattern, const KeyType &type, uint64_t length) {
        Case &spec = cases.emplace_back();
        spec.path = scale.path;
        spec.pattern = &pattern;
        spec.ordering.type = &type;
        spec.length = length;
        draw_options(spec, random);
        spec.unstable = false;
        if (spec.keys_out == Output::none) spec.indices = true;
        return spec;
    }

    void add_known(const Pattern &pattern, const Ordering &ordering, const std::vector<uint64_t> &indices) {
        for (const lanesort_algorithm algorithm : ALGORITHMS) {
            Case &spec = add(pattern, *ordering.type, indices.size());
            spec.ordering = ordering;
            spec.algorithm = algorithm;
            spec.indices = true;
            spec.known_indices = indices;
        }
    }

    void add_shape(lanesort_layout layout, uint64_t rows, uint64_t length, uint64_t inner) {
        const Pattern &pattern = pattern_named("uniform");
        Case &spec = add(pattern, draw_type(pattern, random), length);
        spec.layout = layout;
        spec.rows = rows;
        spec.inner = inner;
    }

    void add_equal_segments(uint64_t count, uint64_t length) {
        add_shape(LANESORT_LAYOUT_SEGMENTS, 1, count * length, 1);
        cases.back().segments.lengths = Lengths::equal;
        cases.back().segments.count = count;
    }
};

void add_spelled_out_answers(Builder &builder) {
    const KeyType *float32 = &key_type(LANESORT_FLOAT32);
    builder.add_known(EMBEDDED_SPECIALS, {float32, false, false}, {6, 1, 3, 7, 4, 0, 2, 5});
    builder.add_known(EMBEDDED_SPECIALS, {float32, false, true}, {6, 1, 3, 7, 4, 0, 2, 5});
    builder.add_known(EMBEDDED_SPECIALS, {float32, true, false}, {4, 1, 3, 7, 6, 0, 2, 5});
    builder.add_known(EMBEDDED_SPECIALS, {float32, true, true}, {0, 2, 5, 4, 1, 3, 7, 6});
    builder.add_known(SUBNORMALS, {float32}, {2, 1, 0});
    for (const KeyType &type : KEY_TYPES) builder.add_known(ZERO_ONE_ZERO, {&type, true}, {1, 0, 2});
}

// Keys alone are the hard case: no index keeps zeros and NaNs in order.
void add_specials_around_switches(Builder &builder) {
    for (const uint64_t edge : builder.scale.switches) {
        if (edge < 9 || edge >= builder.scale.longest) continue;
        for (const uint64_t length : {edge - 1, edge, edge + 1})
            for (const bool indices : {false, true}) {
                Case &spec = builder.add(EMBEDDED_SPECIALS, key_type(LANESORT_FLOAT32), length);
                spec.keys_out = builder.random.pick({Output::separate, Output::in_place});
                spec.indices = indices;
                spec.payloads.clear();
            }
    }
}

void add_every_half_float(Builder &builder) {
    for (const lanesort_type type : {LANESORT_FLOAT16, LANESORT_BFLOAT16})
        for (const int direction : {0, 1, 2})
            builder.add(EVERY_VALUE, key_type(type), 65536).ordering = {&key_type(type), direction > 0,
                                                                        direction > 1};
}

void add_padding_lookalikes(Builder &builder) {
    for (const KeyType &type : KEY_TYPES)
        for (const lanesort_algorithm algorithm : ALGORITHMS)
            for (const uint64_t length : {37u, 1001u}) {
                Case &spec = builder.add(pattern_named("extremes"), type, length);
                spec.algorithm = algorithm;
                spec.indices = true;
            }
}

void add_odd_shapes(Builder &builder) {
    builder.add_shape(LANESORT_LAYOUT_ROWS, 2, 0, 1);
    builder.add_shape(LANESORT_LAYOUT_ROWS, 0, 5, 1);
    builder.add_shape(LANESORT_LAYOUT_AXIS, 0, 5, 3);
    builder.add_shape(LANESORT_LAYOUT_AXIS, 2, 5, 0);
    // More rows than a grid's second dimension holds.
    for (const uint64_t rows : {65535u, 65536u, 65537u}) builder.add_shape(LANESORT_LAYOUT_ROWS, rows, 2, 1);
    builder.add_shape(LANESORT_LAYOUT_AXIS, 65537, 2, 2);
    builder.add_shape(LANESORT_LAYOUT_AXIS, 1, 2, 65537);
    builder.add_shape(LANESORT_LAYOUT_ROWS, 3, builder.scale.longest / 3, 1);
    builder.add_equal_segments(builder.scale.longest, 1);
    builder.add_equal_segments(501, 37);
    builder.add_equal_segments(3, builder.scale.longest / 3);
}

}  // namespace

std::vector<Case> contract_cases(const Scale &scale, Random &random) {
    Builder builder = {scale, random, {}};
    add_spelled_out_answers(builder);
    add_specials_around_switches(builder);
    add_every_half_float(builder);
    add_padding_lookalikes(builder);
    add_odd_shapes(builder);
    return builder.cases;
}
