#include "core/types.h"

typedef struct type_traits {
    const char *name;
    uint32_t width;
    key_kind kind;
    bool is_signed;          // integers
    uint32_t mantissa_bits;  // floats
} type_traits;

static const type_traits TRAITS[] = {
    [LANESORT_BOOL] = {.name = "bool", .width = 1, .kind = KEY_BOOL},
    [LANESORT_INT8] = {.name = "int8", .width = 1, .kind = KEY_INTEGER, .is_signed = true},
    [LANESORT_UINT8] = {.name = "uint8", .width = 1, .kind = KEY_INTEGER},
    [LANESORT_INT16] = {.name = "int16", .width = 2, .kind = KEY_INTEGER, .is_signed = true},
    [LANESORT_UINT16] = {.name = "uint16", .width = 2, .kind = KEY_INTEGER},
    [LANESORT_INT32] = {.name = "int32", .width = 4, .kind = KEY_INTEGER, .is_signed = true},
    [LANESORT_UINT32] = {.name = "uint32", .width = 4, .kind = KEY_INTEGER},
    [LANESORT_INT64] = {.name = "int64", .width = 8, .kind = KEY_INTEGER, .is_signed = true},
    [LANESORT_UINT64] = {.name = "uint64", .width = 8, .kind = KEY_INTEGER},
    [LANESORT_FLOAT16] = {.name = "float16", .width = 2, .kind = KEY_FLOAT, .mantissa_bits = 10},
    [LANESORT_BFLOAT16] = {.name = "bfloat16", .width = 2, .kind = KEY_FLOAT, .mantissa_bits = 7},
    [LANESORT_FLOAT32] = {.name = "float32", .width = 4, .kind = KEY_FLOAT, .mantissa_bits = 23},
    [LANESORT_FLOAT64] = {.name = "float64", .width = 8, .kind = KEY_FLOAT, .mantissa_bits = 52},
};

// The default type's row is all zero, and stands for every value that names no type.
static const type_traits *traits_of(lanesort_type type) {
    return &TRAITS[(size_t)type < sizeof TRAITS / sizeof *TRAITS ? type : LANESORT_DEFAULT_TYPE];
}

size_t lanesort_type_size(lanesort_type type) { return traits_of(type)->width; }

const char *lanesort_type_name(lanesort_type type) { return traits_of(type)->name; }

key_order key_order_for(lanesort_type type, bool descending, bool nan_largest) {
    const type_traits *traits = &TRAITS[type];
    const uint64_t sign = (uint64_t)1 << (8 * traits->width - 1);
    key_order order = {.width = traits->width, .kind = traits->kind, .sign = sign};

    if (traits->kind == KEY_BOOL) {
        order.flip = descending;
    } else if (traits->kind == KEY_INTEGER) {
        order.flip = (traits->is_signed ? sign : 0) ^ (descending ? sign | (sign - 1) : 0);
    } else {
        const uint64_t lowest_exponent_bit = (uint64_t)1 << traits->mantissa_bits;
        order.flip = descending ? sign : 0;
        order.infinity = sign - lowest_exponent_bit;
        // NaNs rank where the canonical quiet NaN of the matching sign would if it were a number.
        const uint64_t quiet = order.infinity | (lowest_exponent_bit >> 1);
        order.ordered_nan = descending && nan_largest ? sign - quiet : sign + quiet;
    }
    return order;
}
