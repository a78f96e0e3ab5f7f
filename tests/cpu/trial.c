#include "trial.h"

#include <stdlib.h>
#include <string.h>

#include "core/element.h"
#include "core/types.h"
#include "cpu/lexsort/lexsort.h"
#include "cpu/sort/sort.h"
#include "cpu/unique/unique.h"

// Allocations have their exact size, for AddressSanitizer to guard.
static char *allocate(size_t size) {
    char *memory = malloc(size ? size : 1);
    if (!memory) abort();
    return memset(memory, 0xa5, size);
}

static char *duplicate(const char *bytes, size_t size) { return memcpy(allocate(size), bytes, size); }

// An input with its output, and what each should hold afterwards.
typedef struct array {
    size_t width, size;
    char *in, *out;
    char *original, *expected;
} array;

static array make_array(size_t elements, size_t width, uint64_t *state) {
    array self = {.width = width, .size = elements * width, .in = allocate(elements * width)};
    for (size_t i = 0; i < self.size; i += 8) {
        const uint64_t bits = random_bits(state);
        memcpy(self.in + i, &bits, min_of(8, self.size - i));
    }
    return self;
}

static void add_output(array *self, destination where) {
    self->original = duplicate(self->in, self->size);
    if (where == NOWHERE) return;
    self->out = where == IN_PLACE ? self->in : allocate(self->size);
    self->expected = duplicate(self->out, self->size);
}

static bool check_and_free(array *self, bool complete) {
    const bool input_right = self->in == self->out || memcmp(self->in, self->original, self->size) == 0;
    const bool output_right = !self->out || !complete || memcmp(self->out, self->expected, self->size) == 0;
    if (self->out != self->in) free(self->out);
    free(self->in);
    free(self->original);
    free(self->expected);
    return input_right && output_right;
}

enum { KEYS, INDICES, FIRST_PAYLOAD, MAX_ARRAYS = FIRST_PAYLOAD + MAX_PAYLOADS };

typedef struct ordered_key {
    uint64_t bits, position;
} ordered_key;

static int compare_ordered_key(const void *left, const void *right) {
    const ordered_key *a = left;
    const ordered_key *b = right;
    if (a->bits != b->bits) return a->bits < b->bits ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

// Fills in what is expected of one row. With segments the row is the whole array.
static void expect_row(const sort_job *job, array *arrays, size_t first, ordered_key *order) {
    for (size_t i = 0; i < job->length; i++) {
        order[i] = (ordered_key){
            ordered_bits(&job->order, element_load(job->keys, first + i * job->inner, job->order.width)), i};
    }
    if (!job->offsets) qsort(order, job->length, sizeof *order, compare_ordered_key);
    for (size_t i = 0; job->offsets && i < job->segments; i++) {
        const size_t start = element_load(job->offsets, i, job->offset_width);
        qsort(order + start, element_load(job->offsets, i + 1, job->offset_width) - start, sizeof *order,
              compare_ordered_key);
    }
    for (size_t a = 0; a < FIRST_PAYLOAD + job->payload_count; a++) {
        const size_t width = arrays[a].width;
        for (size_t i = 0; arrays[a].out && i < job->length; i++) {
            char *to = arrays[a].expected + (first + i * job->inner) * width;
            if (a == INDICES) element_store(to, 0, width, order[i].position);
            if (a != INDICES) {
                memcpy(to, arrays[a].in + (first + order[i].position * job->inner) * width, width);
            }
        }
    }
}

// Lengths of every magnitude, zero included.
static char *make_offsets(const trial *self, uint64_t *state) {
    char *offsets = allocate(self->segments ? (self->segments + 1) * self->offset_width : 0);
    size_t offset = 0;
    for (size_t i = 0; self->segments && i <= self->segments; i++) {
        offset += random_below(state, self->length - offset + 1) >> random_below(state, 12);
        element_store(offsets, i, self->offset_width, offset);
    }
    return offsets;
}

lanesort_status run_tuned(const sort_job *sort, const unique_job *unique, const lexsort_job *lexsort,
                          const lanesort_exec *exec, const cpu_tuning *tuning) {
    cpu_call call = cpu_begin(exec);
    call.tuning = tuning;
    arena arenas[2] = {arena_for_counting()};
    char *memory = NULL;
    for (arena *workspace = arenas; workspace < arenas + 2; workspace++) {
        if (!workspace->counting) *workspace = arena_over(memory = allocate(arena_size(arenas)));
        if (sort) cpu_run_sort(&call, sort, workspace);
        if (unique) cpu_run_unique(&call, unique, workspace);
        if (lexsort) cpu_run_lexsort(&call, lexsort, NULL, workspace);
    }
    free(memory);
    return arenas[1].peak <= arenas[0].peak ? cpu_end(&call) : LANESORT_WORKSPACE_TOO_SMALL;
}

outcome run_trial(const trial *self) {
    uint64_t state = self->seed;
    const size_t stride = self->length * self->inner + self->gap;
    const size_t elements = self->rows * stride - self->gap;
    const key_order order = key_order_for(self->type, self->descending, self->nan_largest);

    const size_t payload_count = self->payload_count;
    array arrays[MAX_ARRAYS];
    arrays[KEYS] = make_array(elements, order.width, &state);
    arrays[INDICES] = make_array(elements, self->index_width, &state);
    generate_keys(arrays[KEYS].in, elements, &order, self->shape, &state);
    add_output(&arrays[KEYS], self->keys);
    add_output(&arrays[INDICES], self->index_width ? ELSEWHERE : NOWHERE);
    sort_payload payloads[MAX_PAYLOADS];
    for (size_t i = 0; i < payload_count; i++) {
        array *payload = &arrays[FIRST_PAYLOAD + i];
        *payload = make_array(elements, self->payload_widths[i], &state);
        add_output(payload, self->payloads[i]);
        payloads[i] = (sort_payload){payload->in, payload->out, payload->width};
    }
    char *offsets = self->offset_width ? make_offsets(self, &state) : NULL;
    const sort_job job = {
        .order = order,
        .rows = self->rows,
        .length = self->length,
        .inner = self->inner,
        .in_stride = stride,
        .out_stride = stride,
        .keys = arrays[KEYS].in,
        .keys_out = arrays[KEYS].out,
        .indices_out = arrays[INDICES].out,
        .index_width = self->index_width == 4 ? 4 : 8,
        .payloads = payloads,
        .payload_count = self->payload_count,
        .offsets = offsets,
        .offset_width = (uint32_t)self->offset_width,
        .segments = self->segments,
    };

    void *sorted = allocate(job.length * sizeof(ordered_key));
    for (size_t row = 0; row < job.rows * job.inner; row++) {
        expect_row(&job, arrays, row / job.inner * stride + row % job.inner, sorted);
    }
    free(sorted);
    const lanesort_status status = run_tuned(&job, NULL, NULL, &self->exec, &self->tuning);
    free(offsets);

    bool right = true;
    for (size_t a = 0; a < FIRST_PAYLOAD + payload_count; a++)
        right &= check_and_free(&arrays[a], status == LANESORT_OK);
    if (!right || (status != LANESORT_OK && status != LANESORT_INTERRUPTED)) return WRONG;
    return status == LANESORT_OK ? RIGHT : INTERRUPTED;
}
