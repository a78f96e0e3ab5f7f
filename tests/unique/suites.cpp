// The cases of lanesort_unique and lanesort_lexsort. Each fixes a shape and draws the rest from a seed.
#include <algorithm>
#include <numeric>

#include "unique/lexsort_trial.h"
#include "unique/unique_trial.h"

namespace {

// Wide keys reach the most methods.
const KeyType &draw_type(Random &random) {
    if (random.one_in(3)) return key_type(random.pick({LANESORT_INT64, LANESORT_INT32, LANESORT_FLOAT64}));
    return KEY_TYPES[random.below(std::size(KEY_TYPES))];
}

template <class Spec>
Spec draw_common(const Scale &scale, uint64_t rows, uint64_t columns, Random &random) {
    Spec spec;
    draw_setting(spec, random);
    spec.path = scale.path == Path::device && random.one_in(8) ? Path::staged : scale.path;
    spec.index_type = random.pick({LANESORT_DEFAULT_TYPE, LANESORT_INT64, LANESORT_INT32});
    spec.table.rows = rows;
    spec.table.columns = columns;
    draw_copies(spec.table, random);
    return spec;
}

UniqueCase draw_unique(const Scale &scale, const KeyType &type, uint64_t rows, uint64_t columns,
                       Random &random) {
    auto spec = draw_common<UniqueCase>(scale, rows, columns, random);
    for (uint64_t i = 0; i < std::clamp<uint64_t>(columns, 1, 5); i++)
        spec.table.recipes.push_back(draw_column(type, rows, random));
    spec.nans_apart = random.one_in(2);
    spec.unpadded = random.one_in(3);
    const uint64_t quarters = random.between(1, 4);
    for (size_t output = 0; output < STATUS; output++) spec.asks[output] = random.below(4) < quarters;
    spec.asks[random.below(STATUS)] = true;
    if (random.one_in(2)) spec.room = static_cast<Room>(random.below(static_cast<int>(Room::ample) + 1));
    return spec;
}

// `weight` cases for each boundary length and repeat, fewer for long ones.
template <class Make>
auto over_lengths(const Scale &scale, uint64_t weight, uint64_t longest, Random &random, Make make) {
    std::vector<decltype(make(0))> cases;
    for (const uint64_t length : boundary_lengths(scale, random)) {
        if (length > longest) break;
        for (uint64_t left = draw_case_count(weight * scale.repeats, scale.dense_up_to, length, random); left;
             left--)
            cases.push_back(make(length));
    }
    return cases;
}

std::vector<UniqueCase> distinct_cases(const Scale &scale, Random &random) {
    return over_lengths(scale, 3, scale.longest, random, [&](uint64_t length) {
        return draw_unique(scale, draw_type(random), length, 1, random);
    });
}

std::vector<UniqueCase> consecutive_cases(const Scale &scale, Random &random) {
    return over_lengths(scale, 1, scale.longest, random, [&](uint64_t length) {
        const bool has_rows = length <= scale.longest / 4 && random.one_in(2);
        UniqueCase spec =
            draw_unique(scale, draw_type(random), length, has_rows ? random.below(5) : 1, random);
        spec.grouping = LANESORT_GROUPING_CONSECUTIVE;
        spec.layout = has_rows ? LANESORT_LAYOUT_ROWS : LANESORT_LAYOUT_ARRAY;
        spec.gap = has_rows ? random.below(2) : 0;
        return spec;
    });
}

// The commonest call of all has methods of its own.
std::vector<UniqueCase> keys_alone_cases(const Scale &scale, Random &random) {
    return over_lengths(scale, 1, scale.longest, random, [&](uint64_t length) {
        UniqueCase spec = draw_unique(scale, draw_type(random), length, 1, random);
        if (random.one_in(2)) spec.grouping = LANESORT_GROUPING_CONSECUTIVE;
        spec.asks = {};
        spec.asks[KEYS] = spec.unpadded = true;
        spec.asks[COUNT] = !random.one_in(4);
        return spec;
    });
}

// Ranges that take one window of counters, several, or the cache, and enough keys to empty that again.
std::vector<UniqueCase> tally_cases(const Scale &scale, Random &random) {
    std::vector<UniqueCase> cases;
    for (const uint64_t range : {2u, 50u, 100u, 400u, 2000u, 60'000u, 500'000u}) {
        for (uint64_t repeat = 0; repeat < 4 * scale.repeats; repeat++) {
            const uint64_t length =
                std::min(scale.longest, std::max<uint64_t>(10 * range, 16'000)) - random.below(300);
            const KeyType &type = key_type(
                range == 2 ? LANESORT_BOOL : random.pick({LANESORT_INT32, LANESORT_INT64, LANESORT_FLOAT32}));
            UniqueCase spec = draw_unique(scale, type, length, 1, random);
            ColumnRecipe &column = spec.table.recipes[0];
            column.range = range == 2 && repeat % 2 ? 0 : range;
            column.has_outlier = range > 2 && repeat % 4 == 3;
            spec.table.originals = 0;
            spec.asks[KEYS] = true;
            if (range <= length) cases.push_back(spec);
        }
    }
    return cases;
}

std::vector<UniqueCase> numbered_cases(const Scale &scale, Random &random) {
    return over_lengths(scale, 1, scale.longest, random, [&](uint64_t length) {
        const KeyType &type = KEY_TYPES[random.between(LANESORT_INT8, LANESORT_UINT64) - LANESORT_BOOL];
        UniqueCase spec = draw_unique(scale, type, length, 1, random);
        spec.grouping = LANESORT_GROUPING_NUMBERED;
        const uint64_t power = uint64_t{1} << random.below(12);
        spec.numbers = random.one_in(3) ? draw_count(20'000, random) : power + random.below(3) - 1;
        const uint64_t largest = type.family == Family::signed_integer ? type.sign() - 1 : type.mask();
        if (spec.numbers && spec.numbers - 1 > largest) spec.asks[KEYS] = false;
        if (random.one_in(3)) spec.strays = random.pick<uint64_t>({1, 1, length / 3, 4 * length});
        spec.unchecked = random.one_in(2);
        spec.asks[STATUS] = !random.one_in(4);
        return spec;
    });
}

std::vector<UniqueCase> rows_cases(const Scale &scale, Random &random) {
    return over_lengths(scale, 1, scale.longest / 3, random, [&](uint64_t length) {
        UniqueCase spec = draw_unique(scale, draw_type(random), length, random.below(8), random);
        spec.layout = LANESORT_LAYOUT_ROWS;
        spec.gap = random.pick({0u, 0u, 1u, 5u});
        return spec;
    });
}

LexsortCase draw_lexsort(const Scale &scale, uint64_t rows, uint64_t columns, Random &random) {
    auto spec = draw_common<LexsortCase>(scale, rows, columns, random);
    for (uint64_t i = 0; i < std::clamp<uint64_t>(columns, 1, 7); i++) {
        ColumnRecipe column = draw_column(draw_type(random), rows, random);
        column.ordering.descending = random.one_in(2);
        column.ordering.nan_largest = random.one_in(2);
        spec.table.recipes.push_back(column);
    }
    return spec;
}

std::vector<LexsortCase> lexsort_cases(const Scale &scale, Random &random) {
    return over_lengths(scale, 1, scale.longest / 3, random, [&](uint64_t length) {
        return draw_lexsort(scale, length, random.below(8), random);
    });
}

// Columns whose keys are few but differ in all their bits, so that ties outlast word after word.
std::vector<LexsortCase> tie_cases(const Scale &scale, Random &random) {
    return over_lengths(scale, 1, scale.longest / 8, random, [&](uint64_t length) {
        LexsortCase spec = draw_lexsort(scale, length, random.between(2, 7), random);
        for (ColumnRecipe &column : spec.table.recipes) {
            column.ordering.type =
                &key_type(random.pick({LANESORT_INT64, LANESORT_FLOAT64, LANESORT_UINT32}));
            column.pattern = &pattern_named("uniform");
            column.range = 0;
            column.values = random.one_in(4) ? draw_count(length, random) : random.between(2, 3);
            if (random.one_in(8)) column.values = random.between(254, 257);  // about the most that get ranks
        }
        return spec;
    });
}

// Copies of a few long rows, with changes anywhere.
template <class Spec, class Draw>
std::vector<Spec> wide_cases(const Scale &scale, Random &random, Draw draw) {
    std::vector<Spec> cases;
    for (const uint64_t columns : {12u, 31u, 32u, 33u, 64u, 65u, 127u, 128u, 129u, 300u, 1000u}) {
        for (uint64_t repeat = 0; repeat < scale.repeats; repeat++) {
            Spec spec =
                draw(draw_count(std::min<uint64_t>(scale.dense_up_to / columns, 300), random), columns);
            spec.table.originals = draw_count(8, random);
            spec.table.changes = draw_count(spec.table.rows, random);
            cases.push_back(spec);
        }
    }
    return cases;
}

std::vector<LexsortCase> wide_lexsort_cases(const Scale &scale, Random &random) {
    return wide_cases<LexsortCase>(scale, random, [&](uint64_t rows, uint64_t columns) {
        return draw_lexsort(scale, rows, columns, random);
    });
}

std::vector<UniqueCase> wide_rows_cases(const Scale &scale, Random &random) {
    return wide_cases<UniqueCase>(scale, random, [&](uint64_t rows, uint64_t columns) {
        UniqueCase spec = draw_unique(scale, draw_type(random), rows, columns, random);
        spec.layout = LANESORT_LAYOUT_ROWS;
        if (random.one_in(4)) spec.grouping = LANESORT_GROUPING_CONSECUTIVE;
        return spec;
    });
}

// Padded, sparse or branching rows, enough for several rounds under the tiny tuning or, where the scale
// allows, any.
template <class Spec, class Draw>
std::vector<Spec> prefix_cases(const Scale &scale, Random &random, Draw draw) {
    std::vector<Spec> cases;
    for (const uint64_t columns : {6u, 17u, 31u, 32u, 70u, 130u}) {
        for (uint64_t repeat = 0; repeat < scale.repeats; repeat++) {
            const uint64_t least = scale.longest > 100'000 && repeat == 0 ? 1 << 15 : 2000;
            const uint64_t rows = (least + random.below(300)) * (columns < 32 ? 2 : 1);
            Spec spec = draw(std::min(rows, scale.longest), columns);
            if (random.one_in(2)) spec.table.recipes.resize(1);
            spec.table.originals = random.pick({0u, 0u, 1u, 3u});
            spec.table.padding = !spec.table.originals || random.one_in(2) ? columns : 0;
            spec.table.changes = draw_count(2 * rows, random);
            cases.push_back(spec);

            spec.table.originals = spec.table.padding = spec.table.changes = 0;
            spec.table.depth = draw_count(columns, random);
            cases.push_back(spec);
        }
    }
    return cases;
}

std::vector<LexsortCase> prefix_lexsort_cases(const Scale &scale, Random &random) {
    return prefix_cases<LexsortCase>(scale, random, [&](uint64_t rows, uint64_t columns) {
        return draw_lexsort(scale, rows, columns, random);
    });
}

std::vector<UniqueCase> prefix_rows_cases(const Scale &scale, Random &random) {
    return prefix_cases<UniqueCase>(scale, random, [&](uint64_t rows, uint64_t columns) {
        UniqueCase spec = draw_unique(scale, draw_type(random), rows, columns, random);
        spec.layout = LANESORT_LAYOUT_ROWS;
        return spec;
    });
}

// Inputs that broke other libraries, with every output.
std::vector<UniqueCase> contract_cases(const Scale &scale, Random &random) {
    std::vector<UniqueCase> cases;
    const auto add = [&](lanesort_type type, const std::vector<Keys> &columns, bool nans_apart,
                         const std::vector<uint64_t> &firsts) {
        UniqueCase spec = draw_unique(scale, key_type(type), columns[0].size(), columns.size(), random);
        spec.table = {spec.table.rows, spec.table.columns, spec.table.recipes, 0, 1, 0, 0, columns};
        if (columns.size() > 1) spec.layout = LANESORT_LAYOUT_ROWS;
        spec.nans_apart = nans_apart;
        spec.known_firsts = firsts;
        spec.room = Room::every_element;
        std::fill_n(spec.asks.begin(), STATUS, true);
        cases.push_back(spec);
    };
    const Keys specials = {0x7fc00002, 0, 0xffc00001, 0x80000000, 0x7f800000, 0x7fc00001, 0xff800000, 0};
    add(LANESORT_FLOAT32, {specials}, false, {6, 1, 4, 0});
    add(LANESORT_FLOAT32, {specials}, true, {6, 1, 4, 0, 2, 5});
    add(LANESORT_FLOAT32, {{1, 0, 0x80000001}}, false, {2, 1, 0});

    const uint64_t nan = 0x7fc00000, one = 0x3f800000, two = 0x40000000;
    const Keys with_nans = {0, nan, two, nan, two, one, 0}, zeros(with_nans.size());
    for (const std::vector<Keys> &columns :
         {std::vector<Keys>{with_nans}, {with_nans, zeros}, {zeros, with_nans}}) {
        add(LANESORT_FLOAT32, columns, true, {0, 5, 2, 1, 3});
        add(LANESORT_FLOAT32, columns, false, {0, 5, 2, 1});
    }

    Keys every_pattern(1 << 16);
    std::iota(every_pattern.begin(), every_pattern.end(), 0);
    random.shuffle(every_pattern.data(), every_pattern.size());
    add(LANESORT_FLOAT16, {every_pattern}, false, {});
    add(LANESORT_BFLOAT16, {every_pattern}, true, {});

    // Ten rows, of which the last column parts the odd from the even and a middle one sets row 4 apart.
    std::vector<Keys> wide(100'000, Keys(10, 7));
    wide[54'321][4] = 6;
    wide.back() = {2, 1, 2, 1, 2, 1, 2, 1, 2, 1};
    add(LANESORT_INT32, wide, false, {4, 1, 0});
    return cases;
}

}  // namespace

const std::vector<Suite> &suites() {
    static const std::vector<Suite> all = {
        suite_of<UniqueTrial>("distinct", distinct_cases),
        suite_of<UniqueTrial>("consecutive", consecutive_cases),
        suite_of<UniqueTrial>("keys_alone", keys_alone_cases),
        suite_of<UniqueTrial>("tally", tally_cases),
        suite_of<UniqueTrial>("numbered", numbered_cases),
        suite_of<UniqueTrial>("rows", rows_cases),
        suite_of<UniqueTrial>("wide_rows", wide_rows_cases),
        suite_of<UniqueTrial>("contract", contract_cases),
        suite_of<LexsortTrial>("lexsort", lexsort_cases),
        suite_of<LexsortTrial>("ties", tie_cases),
        suite_of<LexsortTrial>("wide_lexsort", wide_lexsort_cases),
        suite_of<LexsortTrial>("prefix_lexsort", prefix_lexsort_cases),
        suite_of<UniqueTrial>("prefix_rows", prefix_rows_cases),
    };
    return all;
}
