// A chunk: the part of a job that the device holds at once, and where its elements lie on the host.
#ifndef LANESORT_CHUNKS_CHUNK_H
#define LANESORT_CHUNKS_CHUNK_H

#include "chunks/sorted_runs.h"
#include "core/sort_job.h"

// A row is one sequence to sort. One that is longer than a chunk goes through the device twice: first as
// runs, which are kept in host memory, and then as merges, each of which takes a stretch from every run.
typedef enum chunk_kind { CHUNK_ROWS, CHUNK_RUN, CHUNK_MERGE } chunk_kind;

typedef struct gpu_chunk {
    chunk_kind kind;
    array_shape shape;     // on the device, where it is dense; without elements: there is no chunk
    stripes in, out;       // in the caller's arrays, or in the runs
    uint64_t first_index;  // added to the indices that the device makes

    bool has_offsets;
    uint64_t first_segment, segments;

    // Runs and merges. A merge has no `in`.
    run_layout row;
    uint64_t row_out;  // where the row starts in the outputs
    uint64_t merge;
    const uint64_t *cuts;
} gpu_chunk;

// A chunk has at most this many segments.
static inline uint64_t most_segments(uint64_t capacity) { return capacity / 8 + 1; }

// These copy elements [first, first + count) between an array on the host and a dense buffer.
void gather_elements(char *buffer, const char *array, stripes where, size_t width, uint64_t first,
                     uint64_t count);
void scatter_elements(char *array, const char *buffer, stripes where, size_t width, uint64_t first,
                      uint64_t count);

#endif
