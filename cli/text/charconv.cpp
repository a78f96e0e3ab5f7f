#include "charconv.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string>

namespace {

template <class To, class From>
To same_bits(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

// The two 16-bit types, which C++17 lacks.
struct Half {
    explicit Half(lanesort_type type) : fraction_bits(type == LANESORT_FLOAT16 ? 10 : 7) {}
    int fraction_bits;
    int least_exponent = 2 - (1 << (14 - fraction_bits));
    int infinity = 0x8000 - (1 << fraction_bits);
};

template <class Float>
Float parse(const char *begin, const char *end) {
    Float value = 0;
    if (std::from_chars(begin, end, value).ec == std::errc()) return value;
    // from_chars does not say whether a number was too large or too small.
    return static_cast<Float>(std::strtod(std::string(begin, end).c_str(), nullptr));
}

// The double whose digits are the fewest that round to this key.
double shorten(double value, lanesort_type type) {
    char text[TEXT_KEY_SIZE], *const end = text + sizeof text;
    const auto format = std::chars_format::scientific;
    if (type == LANESORT_FLOAT32)
        return parse<double>(text, std::to_chars(text, end, float(value), format).ptr);
    for (int decimals = 0;; decimals++) {
        const double shorter = parse<double>(text, std::to_chars(text, end, value, format, decimals).ptr);
        if (float_bits(shorter, type) == float_bits(value, type)) return shorter;
    }
}

}  // namespace

double float_value(uint64_t bits, lanesort_type type) {
    if (type == LANESORT_FLOAT64) return same_bits<double>(bits);
    if (type == LANESORT_FLOAT32) return same_bits<float>(uint32_t(bits));
    const Half half(type);
    const int magnitude = int(bits & 0x7fff), steps = std::max((magnitude >> half.fraction_bits) - 1, 0);
    const double finite = std::ldexp(magnitude - (steps << half.fraction_bits),
                                     half.least_exponent + steps - half.fraction_bits);
    const double value = magnitude < half.infinity ? finite : magnitude == half.infinity ? HUGE_VAL : NAN;
    return bits & 0x8000 ? -value : value;
}

uint64_t float_bits(double value, lanesort_type type) {
    if (type == LANESORT_FLOAT64) return same_bits<uint64_t>(value);
    if (type == LANESORT_FLOAT32) return same_bits<uint32_t>(float(value));
    const Half half(type);
    const uint64_t sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isnan(value)) return sign | uint64_t(half.infinity | 1 << (half.fraction_bits - 1));
    const double magnitude = std::min(std::fabs(value), 1e39);  // past both types' range, and finite
    const int exponent = std::max(std::ilogb(magnitude), half.least_exponent);
    // The significand's leading 1, and any carry out of it, add to the exponent field.
    const int bits = ((exponent - half.least_exponent) << half.fraction_bits) +
                     int(std::nearbyint(std::ldexp(magnitude, half.fraction_bits - exponent)));
    return sign | uint64_t(std::min(bits, half.infinity));
}

double float_parse(const char *begin, const char *mark, const char *end, lanesort_type type) {
    if (mark < end && *mark == ',') {
        std::string copy(begin, end);
        copy[size_t(mark - begin)] = '.';
        return float_parse(copy.data(), copy.data(), copy.data() + copy.size(), type);
    }
    // By way of a double, a float32 could round twice.
    return type == LANESORT_FLOAT32 ? parse<float>(begin, end) : parse<double>(begin, end);
}

char *float_print(char *out, double value, lanesort_type type) {
    char *const limit = out + TEXT_KEY_SIZE;
    if (!std::isfinite(value)) return std::to_chars(out, limit, std::isnan(value) ? NAN : value).ptr;
    char *end = nullptr;
    if (type == LANESORT_FLOAT32 && std::fabs(value) >= 1e-3 && std::fabs(value) < 1e7) {
        end = std::to_chars(out, limit, float(value), std::chars_format::fixed).ptr;  // the same, but sooner
    } else {
        if (type != LANESORT_FLOAT64) value = shorten(value, type);
        const bool plain = value == 0 || (std::fabs(value) >= 1e-4 && std::fabs(value) < 1e16);
        if (!plain) return std::to_chars(out, limit, value, std::chars_format::scientific).ptr;
        end = std::to_chars(out, limit, value, std::chars_format::fixed).ptr;
    }
    return value == std::trunc(value) ? std::copy_n(".0", 2, end) : end;
}

char *integer_print(char *out, uint64_t value) { return std::to_chars(out, out + TEXT_KEY_SIZE, value).ptr; }
