// Reads one row or segment of a kth as words that are just the ordered bits.
#pragma once

#include "core/kth_job.h"
#include "cpu/team.h"

typedef struct key_row {
    size_t number, length;
    size_t start;  // of a segment
    const char *keys;
} key_row;

static inline size_t word_width(const kth_job *job) { return bare_format(&job->order).width; }

// Integers tie only if their bits are equal, so adjacent ones are read where they lie, at their own width.
static inline bool reads_in_place(const kth_job *job) {
    return job->order.kind == KEY_INTEGER && job->in.inner == 1;
}

static inline uint64_t key_in(const kth_job *job, const key_row *row, size_t position) {
    return element_load(row->keys, position * job->in.inner, job->order.width);
}

static inline uint64_t place_in(const kth_job *job, const key_row *row, size_t place) {
    return job->places ? place_bits(job, job->per_row ? place_offset(job, row->number, place) : place) : 0;
}

// Encodes the block at `start` and returns its length. `*lossy` is set if it may hold a NaN.
size_t cpu_encode_block(const cpu_kernels *kernels, const kth_job *job, const key_row *row, size_t start,
                        void *words, bool *lossy);

typedef struct sieved_row {
    size_t before, count;  // the words that were kept have the ranks from `before` on
    size_t nans;           // of the whole row, if the places depend on them
    bool lossy;
} sieved_row;

// Writes all the row's words, `width` bytes each, which is the word's width or the key's.
sieved_row cpu_encode_row(cpu_call *call, const kth_job *job, const key_row *row, size_t width, void *words);

// Writes the row's words in any order. With `brackets`, a long row leaves out those that a sample puts well
// before or after all its places, which may be a mistake.
sieved_row cpu_sieve_row(cpu_team team, const kth_job *job, const key_row *row, bool brackets, void *words);
