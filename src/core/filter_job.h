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
    MASS_BITS = 40,     // the largest logit has mass 2^this, unless its row is too long for the sum
    HALVING_BITS = 24,  // after the point, in a logit's distance from the largest
    FLOAT16_INFINITY = 0x7c00
};

// Turns the ordered bits of one row's logits into masses.
typedef struct mass_scale {
    uint32_t sign, infinity, top;  // `top` is the largest logit's ordered bits
    uint32_t shift, bias;          // turn a normal magnitude into the bits of a float
    float least_normal;            // of float16; else 0
    float top_value;
    float halvings;  // for a distance of 1, times 2^HALVING_BITS; 0: only ties with the largest have mass
    uint32_t dropped_bits;
} mass_scale;

SHARED_FUNCTION uint32_t magnitude_of(const mass_scale *scale, uint32_t ordered) {
    return ordered < scale->sign ? scale->sign - ordered : ordered - scale->sign;
}

// Of a finite logit. A subnormal float16 never passes through a subnormal float, which a thread may flush to
// 0.
SHARED_FUNCTION float logit_value(const mass_scale *scale, uint32_t ordered) {
    const uint32_t bits = (magnitude_of(scale, ordered) << scale->shift) + scale->bias;
    float value;
    memcpy(&value, &bits, sizeof value);
    if (value < scale->least_normal) value = 2 * value - scale->least_normal;
    return ordered > scale->sign ? -value : value;
}

SHARED_FUNCTION mass_scale mass_scale_for(const filter_job *job, uint64_t row, uint32_t top) {
    const bool is_half = job->order.infinity == FLOAT16_INFINITY;
    mass_scale scale = {(uint32_t)job->order.sign, (uint32_t)job->order.infinity, top, 0, 0, 0, 0, 0, 0};
    scale.shift = is_half ? 13 : 32 - 8 * job->order.width;
    scale.bias = is_half ? (127 - 15) << 23 : 0;
    scale.least_normal = is_half ? 0x1p-14f : 0;
    while (job->in.length >> (63 - MASS_BITS + scale.dropped_bits)) scale.dropped_bits++;
    if (magnitude_of(&scale, top) >= scale.infinity) return scale;
    const bool has_own = job->row_temperature && is_temperature(job->row_temperature[row]);
    scale.top_value = logit_value(&scale, top);
    scale.halvings =
        1.44269504f * (1 << HALVING_BITS) / (has_own ? job->row_temperature[row] : job->temperature);
    return scale;
}

SHARED_FUNCTION uint32_t high_half_of_product(uint32_t a, uint32_t b) {
    return (uint32_t)((uint64_t)a * b >> 32);
}

SHARED_FUNCTION uint64_t mass_of(const mass_scale *scale, uint32_t ordered) {
    float halvings = (scale->top_value - logit_value(scale, ordered)) * scale->halvings;
    const bool is_near = scale->halvings > 0 && ordered < scale->sign + scale->infinity &&
                         halvings < (float)((MASS_BITS + 1) << HALVING_BITS);
    if (!is_near) halvings = ordered == scale->top ? 0 : (float)((MASS_BITS + 1) << HALVING_BITS);
    const uint32_t fixed = (uint32_t)halvings, fraction = fixed << (32 - HALVING_BITS);
    // The polynomial of degree 5 that is nearest to 2^(31 - fraction), with a relative error below 10^-7.
    uint32_t power = 19769300 - high_half_of_product(2029165, fraction);
    power = 118750172 - high_half_of_product(power, fraction);
    power = 515782929 - high_half_of_product(power, fraction);
    power = 1488514807 - high_half_of_product(power, fraction);
    power = (1u << 31) - high_half_of_product(power, fraction);
    return (uint64_t)power << (MASS_BITS - 31) >> ((fixed >> HALVING_BITS) + scale->dropped_bits);
}

// A logit stays if the mass before it is at most this, which is less than `total`. The float nearest to a
// probability may lie above it, so half a step is taken off: of ten equal logits, 0.1 keeps one.
SHARED_FUNCTION uint64_t mass_limit(uint64_t total, float top_p) {
    return (uint64_t)((double)total * ((double)top_p * (1 - 0x1p-24)));
}
