// A pattern may leave bits above the key's width: make_keys clears them.
#include "sort/patterns.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace {

// The key that has `ordinal` keys below it. A float's lowest and highest ordinals are NaNs.
uint64_t key_at(const KeyType &type, uint64_t ordinal) {
    if (type.family == Family::signed_integer) return ordinal ^ type.sign();
    if (type.is_float()) return ordinal & type.sign() ? ordinal ^ type.sign() : ~ordinal;
    return ordinal;
}

uint64_t float_near(const KeyType &type, double value) {
    const uint64_t sign = std::signbit(value) ? type.sign() : 0;
    int exponent = 0;
    const double significand = std::frexp(std::fabs(value), &exponent);
    const int biased = exponent - 1 + type.exponent_bias();
    if (value == 0 || biased < 1) return sign;
    if (biased > 2 * type.exponent_bias()) return sign | type.infinity();
    const auto fraction =
        static_cast<uint64_t>(std::ldexp(significand, static_cast<int>(type.fraction_bits) + 1));
    return sign | static_cast<uint64_t>(biased) << type.fraction_bits | (fraction & type.fraction_mask());
}

// Integer types spread [-32, 32] over their whole range.
uint64_t key_near(const KeyType &type, double value) {
    if (type.is_float()) return float_near(type, value);
    const auto fixed_point = static_cast<int64_t>(std::clamp(value, -32.0, 31.999) * 0x1p58);
    return key_at(type, (static_cast<uint64_t>(fixed_point) ^ uint64_t{1} << 63) >> (64 - type.bits()));
}

uint64_t key_of_integer(const KeyType &type, int64_t value) {
    return type.is_float() ? float_near(type, static_cast<double>(value)) : static_cast<uint64_t>(value);
}

uint64_t lowest(const KeyType &type) {
    return type.is_float() ? type.sign() | type.infinity() : key_at(type, 0);
}

uint64_t highest(const KeyType &type) {
    return type.is_float() ? type.infinity() : key_at(type, type.mask());
}

double gaussian(Random &random) {
    const double radius = std::sqrt(-2 * std::log(random.unit()));
    return radius * std::cos(2 * M_PI * random.unit());
}

uint64_t any_sign(const KeyType &type, Random &random) { return random.bits() & type.sign(); }

uint64_t any_nan(const KeyType &type, Random &random) {
    const uint64_t fraction =
        random.pick<uint64_t>({1, type.fraction_mask(), random.between(1, type.fraction_mask())});
    return any_sign(type, random) | type.infinity() | fraction;
}

uint64_t any_special(const KeyType &type, Random &random) {
    if (random.one_in(3)) return any_nan(type, random);
    const uint64_t magnitude = random.pick<uint64_t>(
        {0, 0, 0, 1, random.bits() & type.fraction_mask(), type.infinity() - 1, type.infinity()});
    return any_sign(type, random) | magnitude;
}

Keys any_values(size_t count, Random &random) {
    Keys values(count);
    for (uint64_t &value : values) value = random.bits();
    return values;
}

// ---- Distributions ----

void uniform(const KeyType & /*type*/, Keys &keys, Random &random) {
    for (uint64_t &key : keys) key = random.bits();
}

void normal(const KeyType &type, Keys &keys, Random &random) {
    for (uint64_t &key : keys) key = key_near(type, gaussian(random));
}

void log_normal(const KeyType &type, Keys &keys, Random &random) {
    const double spread = random.pick({1.0, 4.0});
    for (uint64_t &key : keys) key = key_near(type, std::exp(spread * (gaussian(random) - 1)));
}

// The k-th value comes with a chance near 1 / k. The values are 1, 2, 3... or scattered.
void zipf(const KeyType &type, Keys &keys, Random &random) {
    const bool scattered = random.one_in(2);
    for (uint64_t &key : keys) {
        const auto k = static_cast<int64_t>(std::exp2(20 * random.unit()));
        key = scattered ? scramble(static_cast<uint64_t>(k)) : key_of_integer(type, k);
    }
}

void and_of_words(const KeyType &type, Keys &keys, Random &random) {
    uniform(type, keys, random);
    for (uint64_t more = random.between(1, 5); more; more--)
        for (uint64_t &key : keys) key &= random.bits();
}

void clusters(const KeyType &type, Keys &keys, Random &random) {
    const Keys centres = any_values(random.between(3, 40), random);
    const uint64_t spread = uint64_t{1} << random.between(3, type.bits() / 2);
    for (uint64_t &key : keys) {
        const uint64_t centre = centres[random.below(centres.size())];
        key = key_at(type, centre + random.below(spread));
    }
}

void outliers(const KeyType &type, Keys &keys, Random &random) {
    for (uint64_t &key : keys)
        key = random.one_in(300) ? random.bits() : key_near(type, 1 + gaussian(random) / 4096);
}

// Any interpolation between the two leaves each in one bin.
void two_far_centres(const KeyType &type, Keys &keys, Random &random) {
    const uint64_t low = key_near(type, -20), high = key_near(type, 20);
    const uint64_t spread = uint64_t{1} << random.between(1, std::min(type.bits() / 2, 18u));
    for (uint64_t &key : keys) {
        const uint64_t centre = random.one_in(2) ? low : high;
        key = centre ^ random.below(spread);
    }
}

// Every split by value leaves most keys together, at every depth.
void every_scale(const KeyType &type, Keys &keys, Random &random) {
    for (uint64_t &key : keys) {
        const uint64_t shift = random.below(type.bits());
        key = key_at(type, (random.bits() & type.mask()) >> shift);
    }
}

// ---- Ties ----

void constant(const KeyType &type, Keys &keys, Random &random) {
    std::fill(keys.begin(), keys.end(),
              random.pick<uint64_t>({random.bits(), 0, lowest(type), highest(type)}));
}

void few_values(const KeyType & /*type*/, Keys &keys, Random &random) {
    const Keys values = any_values(random.pick<size_t>({2, 3, 16, 100, 1000}), random);
    for (uint64_t &key : keys) key = values[random.below(values.size())];
}

void dominant_value(const KeyType &type, Keys &keys, Random &random) {
    const auto dominant = random.pick<uint64_t>({0, key_near(type, 0.5), random.bits()});
    const auto rarity = random.pick<uint64_t>({2, 20, 1000});
    for (uint64_t &key : keys) key = random.one_in(rarity) ? key_near(type, gaussian(random)) : dominant;
}

// One or two heavy keys among others, some of which are too near to be binned apart from them.
void heavy_with_neighbours(const KeyType &type, Keys &keys, Random &random) {
    random.pick({uniform, normal})(type, keys, random);
    const Keys heavy = any_values(random.between(1, 2), random);
    const auto share = random.pick<uint64_t>({2, 5});
    const uint64_t neighbours = keys.size() / random.pick<uint64_t>({2, 30, 1000}) + 1;
    for (uint64_t &key : keys) {
        if (random.one_in(share)) key = heavy[random.below(heavy.size())];
        if (random.one_in(neighbours)) key = heavy[0] + random.below(9) - 4;
    }
}

// Runs of up to three of -inf, +inf and NaN, or of an integer type's ends, from a trace to nearly all keys.
void runs_of_ends(const KeyType &type, Keys &keys, Random &random) {
    random.pick({uniform, normal, log_normal, outliers})(type, keys, random);
    Keys ends(random.between(1, 3));
    for (uint64_t &end : ends)
        end = random.pick({lowest(type), highest(type), type.is_float() ? any_nan(type, random) : 0});
    const auto run = random.pick<size_t>({1, 100, keys.size() / 7 + 1});
    const double share = random.pick({0.003, 0.016, 0.1, 0.5, 0.97});
    for (size_t first = 0; first < keys.size(); first += run) {
        if (random.unit() < share)
            std::fill_n(&keys[first], std::min(run, keys.size() - first), ends[random.below(ends.size())]);
    }
}

// The values that a sort might pad with, and their neighbours.
void extremes(const KeyType &type, Keys &keys, Random &random) {
    const uint64_t steps = random.between(1, 2);
    for (uint64_t &key : keys) {
        const uint64_t step = random.below(steps);
        key =
            random.pick({lowest(type), highest(type), key_at(type, step), key_at(type, type.mask() - step)});
    }
}

// All but about 50 keys are -inf, or the integer type's lowest value.
void masked(const KeyType &type, Keys &keys, Random &random) {
    for (uint64_t &key : keys)
        key = random.one_in(keys.size() / 50 + 2) ? key_near(type, gaussian(random)) : lowest(type);
}

// Token ids in four rows, each of which ends in copies of an id that comes nowhere else.
void padded(const KeyType &type, Keys &keys, Random &random) {
    const uint64_t row = keys.size() / 4 + 1, filled = random.below(row), ids = keys.size() / 16 + 1;
    for (size_t i = 0; i < keys.size(); i++)
        keys[i] = key_of_integer(type, i % row < filled ? static_cast<int64_t>(1 + random.below(ids)) : 0);
}

void odd_bools(const KeyType & /*type*/, Keys &keys, Random &random) {
    for (uint64_t &key : keys)
        key = random.one_in(2) ? 0 : random.pick<uint64_t>({1, 2, 0x80, random.bits()});
}

// ---- Existing order ----

void sorted(const KeyType &type, Keys &keys, Random &random) {
    random.pick({uniform, normal, zipf})(type, keys, random);
    for (uint64_t &key : keys) key &= type.mask();
    const Keys drawn = keys;
    const std::vector<uint64_t> positions = sorted_positions({&type}, drawn.data(), drawn.size());
    for (size_t i = 0; i < keys.size(); i++) keys[i] = drawn[positions[i]];
}

void reversed(const KeyType &type, Keys &keys, Random &random) {
    sorted(type, keys, random);
    std::reverse(keys.begin(), keys.end());
}

void nearly_sorted(const KeyType &type, Keys &keys, Random &random) {
    sorted(type, keys, random);
    for (uint64_t &key : keys)
        if (random.one_in(100)) std::swap(key, keys[random.below(keys.size())]);
}

void sorted_but_last(const KeyType &type, Keys &keys, Random &random) {
    sorted(type, keys, random);
    std::rotate(keys.begin(), keys.begin() + 1, keys.end());
}

// The only descent lies at a power of two, where one thread's, warp's or block's share may end.
void sorted_but_one_seam(const KeyType &type, Keys &keys, Random &random) {
    sorted(type, keys, random);
    size_t seam = size_t{1} << random.between(2, 16);
    while (seam >= keys.size()) seam /= 2;
    std::rotate(keys.begin(), keys.end() - static_cast<ptrdiff_t>(seam), keys.end());
}

void sawtooth(const KeyType &type, Keys &keys, Random &random) {
    const auto period = random.pick<uint64_t>({32, 256, 1024, random.between(2, keys.size() + 2)});
    for (size_t i = 0; i < keys.size(); i++) keys[i] = key_of_integer(type, static_cast<int64_t>(i % period));
}

// ---- Few varying bits ----

void narrow_range(const KeyType &type, Keys &keys, Random &random) {
    const uint64_t span = uint64_t{1}
                          << std::min(random.pick({1u, 8u, 9u, 16u, 17u, 24u, 32u, 33u}), type.bits() - 1);
    const auto start = random.pick<uint64_t>({0, type.sign(), random.bits()});
    for (uint64_t &key : keys) key = key_at(type, start + random.below(span));
}

// Sorted tiles are joined by their counts up to 256 ranks. Where the keys rise, each tile spans fewer.
void about_a_byte(const KeyType &type, Keys &keys, Random &random) {
    const auto span = random.pick<uint64_t>({255, 256, 257});
    const auto noise = random.pick<uint64_t>({span, 40});
    const auto start = random.pick<uint64_t>({0, type.sign() - 100, random.bits()});
    for (size_t i = 0; i < keys.size(); i++)
        keys[i] = key_at(type, start + i * (span - noise + 1) / keys.size() + random.below(noise));
}

// Every bit varies, though the range is small.
void ids_around_zero(const KeyType &type, Keys &keys, Random &random) {
    const auto reach = random.pick<uint64_t>({2, 100, 30'000, 5'000'000});
    for (uint64_t &key : keys)
        key = key_of_integer(type, static_cast<int64_t>(random.below(2 * reach) - reach));
}

// A sample will miss the outlier.
void narrow_with_outlier(const KeyType &type, Keys &keys, Random &random) {
    random.pick({narrow_range, ids_around_zero, constant})(type, keys, random);
    const auto position = random.pick<size_t>({0, keys.size() - 1, random.below(keys.size())});
    keys[position] = random.pick({lowest(type), highest(type), random.bits()});
}

void low_half_zero(const KeyType &type, Keys &keys, Random &random) {
    random.pick({uniform, normal})(type, keys, random);
    for (uint64_t &key : keys) key = key >> type.bits() / 2 << type.bits() / 2;
}

// A small number in the high half, above a field that fills part of the low half.
void two_fields(const KeyType &type, Keys &keys, Random &random) {
    const unsigned half = type.bits() / 2, zeros = random.pick({0u, 0u, 1u, half / 2});
    const uint64_t room = uint64_t{1} << (half - zeros), groups = random.pick<uint64_t>({2, 5, 300});
    const uint64_t values = std::max<uint64_t>(room >> random.between(0, half - zeros), 2) - random.below(2);
    const auto least = random.pick<uint64_t>({0, room - values, random.below(room - values + 1)});
    for (uint64_t &key : keys) key = random.below(groups) << half | (least + random.below(values)) << zeros;
}

void constant_bytes(const KeyType &type, Keys &keys, Random &random) {
    uint64_t varying = 0;
    for (unsigned byte = 0; byte < type.width; byte++)
        varying |= random.pick<uint64_t>({0, 0xff}) << 8 * byte;
    const uint64_t base = random.bits();
    for (uint64_t &key : keys) key = base ^ (random.bits() & varying);
}

// ---- Floats whose ties differ in their bits ----

void sparse_specials(const KeyType &type, Keys &keys, Random &random) {
    normal(type, keys, random);
    for (uint64_t count = random.between(2, 30); count; count--) {
        const uint64_t special = any_special(type, random);
        keys[random.below(keys.size())] = special;
    }
}

void dense_specials(const KeyType &type, Keys &keys, Random &random) {
    for (uint64_t &key : keys)
        key = random.one_in(4) ? key_near(type, gaussian(random)) : any_special(type, random);
}

// Missing values: one NaN throughout, whose order cannot show, and seldom another.
void repeated_nan(const KeyType &type, Keys &keys, Random &random) {
    normal(type, keys, random);
    const uint64_t nan = any_nan(type, random);
    for (uint64_t &key : keys) {
        if (random.one_in(5)) key = random.one_in(500) ? any_special(type, random) : nan;
    }
}

// One key in twelve is some NaN.
void missing_values(const KeyType &type, Keys &keys, Random &random) {
    normal(type, keys, random);
    for (uint64_t &key : keys) {
        if (random.one_in(12)) key = any_nan(type, random);
    }
}

// Already sorted by value, but not by bits.
void only_zeros_or_nans(const KeyType &type, Keys &keys, Random &random) {
    const auto draw = random.pick({any_sign, any_nan});
    for (uint64_t &key : keys) key = draw(type, random);
}

}  // namespace

const std::vector<Pattern> &patterns() {
    static const std::vector<Pattern> all = {
        {"uniform", Suits::any_type, uniform},
        {"normal", Suits::any_type, normal},
        {"log_normal", Suits::any_type, log_normal},
        {"zipf", Suits::any_type, zipf},
        {"and_of_words", Suits::any_type, and_of_words},
        {"clusters", Suits::any_type, clusters},
        {"outliers", Suits::any_type, outliers},
        {"two_far_centres", Suits::any_type, two_far_centres},
        {"every_scale", Suits::any_type, every_scale},
        {"constant", Suits::any_type, constant},
        {"few_values", Suits::any_type, few_values},
        {"dominant_value", Suits::any_type, dominant_value},
        {"heavy_with_neighbours", Suits::any_type, heavy_with_neighbours},
        {"runs_of_ends", Suits::any_type, runs_of_ends},
        {"extremes", Suits::any_type, extremes},
        {"masked", Suits::any_type, masked},
        {"padded", Suits::any_type, padded},
        {"odd_bools", Suits::bools, odd_bools},
        {"sorted", Suits::any_type, sorted},
        {"reversed", Suits::any_type, reversed},
        {"nearly_sorted", Suits::any_type, nearly_sorted},
        {"sorted_but_last", Suits::any_type, sorted_but_last},
        {"sorted_but_one_seam", Suits::any_type, sorted_but_one_seam},
        {"sawtooth", Suits::any_type, sawtooth},
        {"narrow_range", Suits::any_type, narrow_range},
        {"about_a_byte", Suits::any_type, about_a_byte},
        {"ids_around_zero", Suits::any_type, ids_around_zero},
        {"narrow_with_outlier", Suits::any_type, narrow_with_outlier},
        {"low_half_zero", Suits::any_type, low_half_zero},
        {"two_fields", Suits::any_type, two_fields},
        {"constant_bytes", Suits::any_type, constant_bytes},
        {"sparse_specials", Suits::floats, sparse_specials},
        {"dense_specials", Suits::floats, dense_specials},
        {"repeated_nan", Suits::floats, repeated_nan},
        {"missing_values", Suits::floats, missing_values},
        {"only_zeros_or_nans", Suits::floats, only_zeros_or_nans},
    };
    return all;
}

const Pattern &pattern_named(const char *name) {
    for (const Pattern &pattern : patterns())
        if (std::strcmp(pattern.name, name) == 0) return pattern;
    throw std::invalid_argument(std::string("no pattern is named ") + name);
}

Keys make_keys(const Pattern &pattern, const KeyType &type, size_t count, Random &random) {
    Keys keys(count);
    if (count) pattern.fill(type, keys, random);
    for (uint64_t &key : keys) key &= type.mask();
    return keys;
}
