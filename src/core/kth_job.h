// A checked kth, in the one form that both back ends take, and the rules that turn its places into ranks.
// Host and device code both include this file.
#pragma once

#include <math.h>
#include <string.h>

#include "core/array_shape.h"
#include "core/key_order.h"
#include "core/shared_function.h"
#include "lanesort.h"

typedef enum place_kind {
    PLACE_RANK,
    PLACE_QUANTILE,
    PLACE_COMMONEST,  // there is one, and no array of places
    // For the filter: the last of so many keys, or of all if that is no length of a prefix.
    PLACE_END_OF_PREFIX
} place_kind;

// It selects from out.rows * out.inner rows, which are segments if there are offsets. A back end never sees a
// job without outputs to write, except that one with `status_out` always reaches it.
typedef struct kth_job {
    key_order order;
    array_shape in, out;  // `out` is dense

    const void *keys;
    void *keys_out, *indices_out, *weights_out;  // each may be NULL
    uint32_t index_width;

    const void *places;  // already validated if in host memory, as are the offsets
    uint64_t count;
    uint32_t place_width;
    place_kind kind;
    lanesort_rounding rounding;
    bool per_row, on_host, skips_nans;

    const void *offsets;  // or NULL
    uint32_t offset_width;
    uint32_t *status_out;  // only in device memory; may be NULL
} kth_job;

#define NO_RANK UINT64_MAX

// The ranks that a place stands for. They differ only for LANESORT_ROUNDING_BOTH.
typedef struct place_ranks {
    uint64_t first, last;  // NO_RANK if the row has no such place
    double weight;
} place_ranks;

SHARED_FUNCTION uint64_t kth_row_count(const kth_job *job) { return job->out.rows * job->out.inner; }

SHARED_FUNCTION uint32_t outputs_per_place(const kth_job *job) {
    return job->rounding == LANESORT_ROUNDING_BOTH ? 2 : 1;
}

static inline bool kth_has_outputs(const kth_job *job) {
    return (job->keys_out || job->indices_out || job->weights_out) && has_elements(job->out);
}

// Where element `i` of a row lies, in an array with the job's `inner` and this stride.
SHARED_FUNCTION uint64_t kth_offset(const kth_job *job, uint64_t stride, uint64_t row, uint64_t i) {
    const uint64_t inner = job->in.inner;
    return inner == 1 ? row * stride + i : row / inner * stride + row % inner + i * inner;
}

// The same in the weights, and in places that each row has for itself.
SHARED_FUNCTION uint64_t place_offset(const kth_job *job, uint64_t row, uint64_t place) {
    return kth_offset(job, job->count * job->in.inner, row, place);
}

// The bits of a place, with the sign of an integer extended.
SHARED_FUNCTION uint64_t place_bits(const kth_job *job, uint64_t offset) {
    // The places may be floats, which only the types below are allowed to read as integers.
    typedef int32_t __attribute__((may_alias)) narrow_bits;
    typedef int64_t __attribute__((may_alias)) wide_bits;
    return (uint64_t)(job->place_width == 4 ? ((const narrow_bits *)job->places)[offset]
                                            : ((const wide_bits *)job->places)[offset]);
}

SHARED_FUNCTION double quantile_of(const kth_job *job, uint64_t bits) {
    const uint32_t narrow_bits = (uint32_t)bits;
    float narrow;
    double wide;
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return job->place_width == 4 ? (double)narrow : wide;
}

SHARED_FUNCTION bool is_bad_place(const kth_job *job, uint64_t bits) {
    if (job->kind == PLACE_QUANTILE) return !(quantile_of(job, bits) >= 0 && quantile_of(job, bits) <= 1);
    return job->kind == PLACE_RANK && bits >= job->in.length;
}

// Whether the ranks depend on a row's number of NaNs, which then come last.
SHARED_FUNCTION bool counts_nans(const kth_job *job) {
    return job->kind == PLACE_QUANTILE && job->order.kind == KEY_FLOAT;
}

SHARED_FUNCTION place_ranks single_rank(uint64_t rank) {
    const place_ranks ranks = {rank, rank, rank == NO_RANK ? (double)NAN : 0};
    return ranks;
}

SHARED_FUNCTION place_ranks ranks_of(const kth_job *job, uint64_t bits, uint64_t length, uint64_t nans) {
    if (job->kind == PLACE_END_OF_PREFIX) return single_rank(bits - 1 < length ? bits - 1 : length - 1);
    if (!length || is_bad_place(job, bits)) return single_rank(NO_RANK);
    if (job->kind != PLACE_QUANTILE) return single_rank(bits < length ? bits : NO_RANK);
    if (nans && (!job->skips_nans || nans == length)) return single_rank(length - nans);

    const uint64_t last = length - nans - 1;
    double between = quantile_of(job, bits) * (double)last;
    if (job->place_width == 4 && last < 1 << 24) between = (double)(float)between;
    // This also keeps a compiler from fusing the product with the difference below.
    if (between > (double)last) between = (double)last;
    const uint64_t lower = (uint64_t)between;
    place_ranks ranks = {lower, lower, between - (double)lower};
    ranks.last += ranks.weight > 0;
    const bool higher_is_nearer = ranks.weight > 0.5 || (ranks.weight == 0.5 && lower % 2);
    if (job->rounding == LANESORT_ROUNDING_BOTH) return ranks;
    if (job->rounding == LANESORT_ROUNDING_HIGHER ||
        (job->rounding == LANESORT_ROUNDING_NEAREST && higher_is_nearer))
        ranks.first = ranks.last;
    ranks.last = ranks.first;
    return ranks;
}

SHARED_FUNCTION void write_weight(const kth_job *job, uint64_t row, uint64_t place, double weight) {
    if (!job->weights_out) return;
    if (job->place_width == 4) {
        ((float *)job->weights_out)[place_offset(job, row, place)] = (float)weight;
    } else {
        ((double *)job->weights_out)[place_offset(job, row, place)] = weight;
    }
}
