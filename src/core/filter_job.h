// A checked filter of logits, in the one form that both back ends take, and the arithmetic of mass. Host and
// device code both include this file. Every step of that arithmetic is exact or is one IEEE operation that no
// compiler can fuse with the next, so all back ends get the same masses.
#pragma once

#include <float.h>
#include <string.h>

#include "core/array_shape.h"
#include "core/key_order.h"
#include "core/shared_function.h"

// A back end never sees a job without elements, except that one with `status_out` always reaches it.
typedef struct filter_job {
    key_order order;  // descending, NaNs first
    array_shape in, out;
    const void *logits;
    void *logits_out;

    uint64_t top_k;  // at most the length
    float top_p, temperature;
    const void *row_top_k;  // each may be NULL; already validated if in host memory
    const float *row_top_p, *row_temperature;
    uint32_t top_k_width;

    uint32_t *status_out;  // only in device memory; may be NULL
} filter_job;

SHARED_FUNCTION bool is_probability(float value) { return value >= 0 && value <= 1; }
SHARED_FUNCTION bool is_temperature(float value) { return value > 0 && value <= FLT_MAX; }

SHARED_FUNCTION float top_p_of(const filter_job *job, uint64_t row) {
    return job->row_top_p && is_probability(job->row_top_p[row]) ? job->row_top_p[row] : job->top_p;
}

SHARED_FUNCTION uint64_t minus_infinity(const key_order *order) { return order->sign | order->infinity; }

enum {
    MASS_BITS = 40,  // the largest logit has mass 2^this, unless its row is too long for the sum
    FLOAT16_INFINITY = 0x7c00
};

// Turns the ordered bits of one row's logits into masses.
typedef struct mass_scale {
    uint32_t sign, top;  // `top` is the largest logit's ordered bits
    uint32_t shift;      // from a magnitude to its place in a float
    uint32_t mass_bits;
    float top_value;
    float doublings;  // of the mass, as a logit grows by 1
    bool is_half;     // float16
    bool is_greedy;   // only the ties with the largest have mass
} mass_scale;

// A product that is rounded before it is added. The host's code is compiled with -ffp-contract=off.
SHARED_FUNCTION float rounded_product(float a, float b) {
#ifdef __CUDA_ARCH__
    return __fmul_rn(a, b);
#else
    return a * b;
#endif
}

SHARED_FUNCTION float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SHARED_FUNCTION uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// A subnormal float16 never passes through a subnormal float, which a thread may flush to 0.
SHARED_FUNCTION float logit_value(const mass_scale *scale, uint32_t ordered) {
    const int32_t number = (int32_t)(scale->sign - ordered);
    const uint32_t magnitude = (uint32_t)(number < 0 ? -number : number), sign = (uint32_t)number & 1u << 31;
    if (!scale->is_half) return float_of_bits(magnitude << scale->shift | sign);
    float value =
        float_of_bits(magnitude < FLOAT16_INFINITY ? (magnitude << 13) + ((127 - 15) << 23) : 0xffu << 23);
    if (value < 0x1p-14f) value = 2 * value - 0x1p-14f;
    return sign ? -value : value;
}

SHARED_FUNCTION mass_scale mass_scale_for(const filter_job *job, uint64_t row, uint32_t top) {
    const key_order *order = &job->order;
    mass_scale scale = {(uint32_t)order->sign,
                        top,
                        32 - 8 * order->width,
                        MASS_BITS,
                        0,
                        0,
                        order->infinity == FLOAT16_INFINITY,
                        false};
    while (job->in.length >> (63 - scale.mass_bits)) scale.mass_bits--;
    const bool has_own = job->row_temperature && is_temperature(job->row_temperature[row]);
    scale.top_value = logit_value(&scale, top);
    scale.doublings = 1.44269504f / (has_own ? job->row_temperature[row] : job->temperature);
    if (scale.doublings < FLT_MIN) scale.doublings = FLT_MIN;
    scale.is_greedy =
        !(scale.top_value >= -FLT_MAX && scale.top_value <= FLT_MAX && scale.doublings <= FLT_MAX);
    return scale;
}

// Of a logit's mass over the largest's, to base 2, on a scale that is not greedy. The lowest has no mass.
SHARED_FUNCTION float mass_exponent(const mass_scale *scale, float logit) {
    const float exponent = rounded_product(logit - scale->top_value, scale->doublings);
    return exponent > -(MASS_BITS + 1) ? exponent : -(MASS_BITS + 1);
}

SHARED_FUNCTION uint64_t mass_at(const mass_scale *scale, float exponent) {
    // Adding this rounds to an integer, which the sum's lowest bits then hold.
    const float rounder = 0x1.8p23f, whole = exponent + rounder, fraction = exponent - (whole - rounder);
    // The polynomial of degree 5 that is nearest to 2^fraction. With its roundings, the error is 2 * 10^-7.
    float power = rounded_product(0.00132647273f, fraction) + 0.00967151299f;
    power = rounded_product(power, fraction) + 0.0555073358f;
    power = rounded_product(power, fraction) + 0.240222424f;
    power = rounded_product(power, fraction) + 0.693147004f;
    power = rounded_product(power, fraction) + 1;
    return (uint64_t)(int64_t)float_of_bits(bits_of_float(power) +
                                            ((bits_of_float(whole) + scale->mass_bits) << 23));
}

SHARED_FUNCTION uint64_t mass_of(const mass_scale *scale, uint32_t ordered) {
    if (scale->is_greedy) return (uint64_t)(ordered == scale->top) << scale->mass_bits;
    return mass_at(scale, mass_exponent(scale, logit_value(scale, ordered)));
}

// A logit stays if the mass before it is at most this, which is less than `total`. The float nearest to a
// probability may lie above it, so half a step is taken off: of ten equal logits, 0.1 keeps one.
SHARED_FUNCTION uint64_t mass_limit(uint64_t total, float top_p) {
    return (uint64_t)((double)total * ((double)top_p * (1 - 0x1p-24)));
}
