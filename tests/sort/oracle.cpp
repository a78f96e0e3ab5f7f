#include "sort/oracle.h"

#include <algorithm>
#include <cmath>
#include <cstring>

double float_value(const KeyType &type, uint64_t bits) {
    if (type.id == LANESORT_FLOAT64) {
        double value = 0;
        std::memcpy(&value, &bits, sizeof value);
        return value;
    }
    const uint64_t fraction = bits & type.fraction_mask(), exponent = bits & type.infinity();
    const int power = std::max(static_cast<int>(exponent >> type.fraction_bits), 1) - type.exponent_bias();
    const uint64_t significand = exponent ? fraction + type.fraction_mask() + 1 : fraction;
    double magnitude =
        std::ldexp(static_cast<double>(significand), power - static_cast<int>(type.fraction_bits));
    if (exponent == type.infinity()) magnitude = fraction ? NAN : INFINITY;
    return bits & type.sign() ? -magnitude : magnitude;
}

namespace {

template <class Integer>
bool precedes(const Ordering &ordering, Integer left, Integer right) {
    return ordering.descending ? right < left : left < right;
}

bool precedes(const Ordering &ordering, double left, double right) {
    if (std::isnan(left) || std::isnan(right)) {
        const bool nans_first = ordering.descending && ordering.nan_largest;
        return nans_first ? !std::isnan(right) : !std::isnan(left);
    }
    return ordering.descending ? right < left : left < right;
}

// Calls `use` with the function that turns this type's bits into a value.
template <class Use>
auto with_decoder(const KeyType &type, Use use) {
    if (type.is_float()) return use([&type](uint64_t bits) { return float_value(type, bits); });
    if (type.family == Family::signed_integer)
        return use([&type](uint64_t bits) {
            return static_cast<int64_t>(bits & type.sign() ? bits | ~type.mask() : bits);
        });
    return use(
        [&type](uint64_t bits) { return type.family == Family::boolean && bits ? uint64_t{1} : bits; });
}

}  // namespace

bool comes_before(const Ordering &ordering, uint64_t left, uint64_t right) {
    return with_decoder(*ordering.type,
                        [&](auto value) { return precedes(ordering, value(left), value(right)); });
}

std::vector<uint64_t> sorted_positions(const Ordering &ordering, const uint64_t *keys, size_t count) {
    return with_decoder(*ordering.type, [&](auto value) {
        struct Entry {
            decltype(value(0)) key;
            uint64_t position;
        };
        std::vector<Entry> entries(count);
        for (size_t i = 0; i < count; i++) entries[i] = {value(keys[i]), i};
        std::stable_sort(entries.begin(), entries.end(), [ordering](const Entry &left, const Entry &right) {
            return precedes(ordering, left.key, right.key);
        });
        std::vector<uint64_t> positions(count);
        for (size_t i = 0; i < count; i++) positions[i] = entries[i].position;
        return positions;
    });
}
