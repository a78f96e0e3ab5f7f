// The key types as the tests see them. Nothing here comes from the library's own tables.
#pragma once

#include <cstdint>

#include "lanesort.h"

enum class Family { boolean, signed_integer, unsigned_integer, floating };

struct KeyType {
    lanesort_type id;
    const char *name;
    Family family;
    unsigned width;              // in bytes
    unsigned fraction_bits = 0;  // floats

    constexpr unsigned bits() const { return 8 * width; }
    constexpr uint64_t sign() const { return uint64_t{1} << (bits() - 1); }
    constexpr uint64_t mask() const { return sign() | (sign() - 1); }
    constexpr bool is_float() const { return family == Family::floating; }
    constexpr uint64_t fraction_mask() const { return (uint64_t{1} << fraction_bits) - 1; }
    constexpr uint64_t infinity() const { return (sign() - 1) & ~fraction_mask(); }
    constexpr int exponent_bias() const { return static_cast<int>(infinity() >> fraction_bits >> 1); }
};

// In the order of lanesort_type.
inline constexpr KeyType KEY_TYPES[] = {
    {LANESORT_BOOL, "bool", Family::boolean, 1},
    {LANESORT_INT8, "int8", Family::signed_integer, 1},
    {LANESORT_UINT8, "uint8", Family::unsigned_integer, 1},
    {LANESORT_INT16, "int16", Family::signed_integer, 2},
    {LANESORT_UINT16, "uint16", Family::unsigned_integer, 2},
    {LANESORT_INT32, "int32", Family::signed_integer, 4},
    {LANESORT_UINT32, "uint32", Family::unsigned_integer, 4},
    {LANESORT_INT64, "int64", Family::signed_integer, 8},
    {LANESORT_UINT64, "uint64", Family::unsigned_integer, 8},
    {LANESORT_FLOAT16, "float16", Family::floating, 2, 10},
    {LANESORT_BFLOAT16, "bfloat16", Family::floating, 2, 7},
    {LANESORT_FLOAT32, "float32", Family::floating, 4, 23},
    {LANESORT_FLOAT64, "float64", Family::floating, 8, 52},
};

constexpr const KeyType &key_type(lanesort_type id) { return KEY_TYPES[id - LANESORT_BOOL]; }
