// Keys to words and back: ordered_bits, a vector at a time.
#pragma once

#include "vector.h"

// The compile-time part of a word_format.
typedef struct codec_shape {
    size_t key_width, width;
    key_kind kind;
} codec_shape;

SPECIALIZED vector negate_where(vector mask, vector a, size_t width) {
    return vector_subtract(a ^ mask, mask, width);
}

// Also makes `*lossy` non-zero if a key is.
SPECIALIZED vector order_keys(const key_order *order, vector bits, codec_shape shape, vector *lossy) {
    const size_t width = shape.width;
    const vector flip = vector_of(order->flip, width);
    if (shape.kind == KEY_INTEGER) return bits ^ flip;
    if (shape.kind == KEY_BOOL) {
        const vector truth = vector_min(bits, vector_of(1, width), width);
        *lossy |= bits ^ truth;
        return truth ^ flip;
    }
    const vector sign = vector_of(order->sign, width);
    const vector magnitude = bits & ~sign;
    const vector is_nan = vector_greater(magnitude, vector_of(order->infinity, width), width);
    const vector is_low = vector_equal((bits ^ flip) & sign, sign, width);
    const vector ordered = vector_add(sign, negate_where(is_low, magnitude, width), width);
    *lossy |= is_nan | vector_equal(bits, sign, width);
    return (is_nan & vector_of(order->ordered_nan, width)) | (~is_nan & ordered);
}

SPECIALIZED vector restore_keys(const key_order *order, vector ordered, codec_shape shape) {
    const size_t width = shape.width;
    if (shape.kind != KEY_FLOAT) return ordered ^ vector_of(order->flip, width);
    const vector sign = vector_of(order->sign, width);
    const vector descending = vector_of(order->flip ? UINT64_MAX : 0, width);
    const vector value = negate_where(descending, vector_subtract(ordered, sign, width), width);
    return negate_where(vector_equal(value & sign, sign, width), value, width) | (value & sign);
}

typedef enum codec_direction { ENCODE, DECODE } codec_direction;

typedef struct codec_call {
    codec_direction direction;
    const void *from;
    void *to;
    size_t first_position;
} codec_call;

SPECIALIZED void convert_vector(const word_format *format, codec_call call, size_t i, size_t count,
                                codec_shape shape, vector *lossy) {
    const size_t width = shape.width;
    const vector base = vector_of(format->base, width);
    if (call.direction == DECODE) {
        vector ordered = vector_load(call.from, i, count, width, width);
        if (format->position_bits) {
            ordered = vector_shift_right(ordered, vector_of(format->position_bits, width), width);
            ordered = vector_add(vector_shift_left(ordered, vector_of(format->dropped_bits, width), width),
                                 base, width);
        }
        vector_store(call.to, i, count, shape.key_width, width, restore_keys(format->order, ordered, shape));
        return;
    }
    // Callers work a block at a time, in bursts that the hardware's prefetcher does not keep ahead of.
    __builtin_prefetch((const char *)call.from + (i + BLOCK_LENGTH) * shape.key_width);
    vector word =
        order_keys(format->order, vector_load(call.from, i, count, shape.key_width, width), shape, lossy);
    if (format->position_bits) {
        word = vector_subtract(word, base, width);
        *lossy |= word & vector_of(low_bits(format->dropped_bits), width) & vector_first_lanes(count, width);
        word = vector_shift_right(word, vector_of(format->dropped_bits, width), width);
        word = vector_shift_left(word, vector_of(format->position_bits, width), width) |
               vector_add(vector_of(call.first_position + i, width), vector_lane_numbers(width), width);
    }
    vector_store(call.to, i, count, width, width, word);
}

SPECIALIZED bool convert_as(const word_format *shared, codec_call call, size_t count, codec_shape shape) {
    // Copies, which the compiler knows that no store changes.
    const key_order order = *shared->order;
    word_format format = *shared;
    format.order = &order;

    const size_t lanes = vector_lanes(shape.width);
    vector lossy = vector_of(0, shape.width);
    size_t i = 0;
    for (; i + lanes <= count; i += lanes) convert_vector(&format, call, i, lanes, shape, &lossy);
    if (i < count) convert_vector(&format, call, i, count - i, shape, &lossy);
    return vector_any(lossy);
}

SPECIALIZED bool convert_widths(const word_format *format, codec_call call, size_t count, size_t key_width,
                                size_t width) {
    if (format->order->kind == KEY_INTEGER) {
        return convert_as(format, call, count, (codec_shape){key_width, width, KEY_INTEGER});
    }
    return convert_as(format, call, count,
                      (codec_shape){key_width, width, key_width == 1 ? KEY_BOOL : KEY_FLOAT});
}

SPECIALIZED bool convert(const word_format *format, codec_call call, size_t count) {
    const size_t key_width = format->order->width;
    if (key_width == 1) return convert_widths(format, call, count, 1, 4);
    if (key_width == 2) return convert_widths(format, call, count, 2, 4);
    if (key_width == 8) return convert_widths(format, call, count, 8, 8);
    return format->width == 4 ? convert_widths(format, call, count, 4, 4)
                              : convert_widths(format, call, count, 4, 8);
}

static inline bool encode(const word_format *format, const void *keys, size_t count, size_t first_position,
                          void *words) {
    return convert(format, (codec_call){ENCODE, keys, words, first_position}, count);
}

static inline void decode(const word_format *format, const void *words, size_t count, void *keys) {
    convert(format, (codec_call){DECODE, words, keys, 0}, count);
}

SPECIALIZED void extract_indices_as(const void *words, size_t count, size_t word_width, uint64_t mask,
                                    size_t first_index, void *indices, size_t index_width) {
    const size_t width = max_of(word_width, index_width);
    const size_t lanes = vector_lanes(width);
    for (size_t i = 0; i < count; i += lanes) {
        const size_t present = min_of(lanes, count - i);
        const vector position = vector_load(words, i, present, word_width, width) & vector_of(mask, width);
        vector_store(indices, i, present, index_width, width,
                     vector_add(position, vector_of(first_index, width), width));
    }
}

static inline void extract_indices(const word_format *format, const void *words, size_t count,
                                   size_t first_index, void *indices, size_t index_width) {
    const uint64_t mask = low_bits(format->position_bits);
    if (format->width == 4 && index_width == 4) {
        extract_indices_as(words, count, 4, mask, first_index, indices, 4);
    } else if (format->width == 4) {
        extract_indices_as(words, count, 4, mask, first_index, indices, 8);
    } else if (index_width == 4) {
        extract_indices_as(words, count, 8, mask, first_index, indices, 4);
    } else {
        extract_indices_as(words, count, 8, mask, first_index, indices, 8);
    }
}
