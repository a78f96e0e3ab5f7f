// Finds the largest chunks that fit, takes all memory before anything is written, and runs the pipeline.
#include "chunks/chunks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "chunks/schedule.h"
#include "chunks/transfer.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "cpu/cpu.h"
#include "gpu/runtime/tuning.h"

enum {
    MAX_RUNS_OF_ROW = 1024,  // the table of cuts, and the time to fill it, grow with the square of this
    SHRINK_SHARE = 16,       // chunks that do not fit lose this share of their length
    THREADED_PIECES = 64,    // from this many pieces, the threads' copies win even if everything fits
    SPARED_SHARE = 16,       // this share of the free memory is left for streams and rounding
};

// ---- Sizes ----

typedef struct needs {
    uint64_t capacity;
    size_t device_size;
    uint64_t longest_row, most_runs;  // of the rows that are longer than a chunk
} needs;

typedef struct measurement {
    device_buffers *device;
    gpu_queue *queue;
    size_t budget;
    needs found;
} measurement;

// Here and in find_needs, LANESORT_WORKSPACE_TOO_SMALL means that the chunks exceed the budget. It sets no
// message.
static lanesort_status measure_chunk(void *context, const gpu_chunk *next) {
    measurement *self = context;
    RETURN_IF_FAILED(buffers_sort(self->device, 0, next, self->queue));
    self->found.device_size = arena_size(&self->device->rest);
    return self->found.device_size <= self->budget ? LANESORT_OK : LANESORT_WORKSPACE_TOO_SMALL;
}

static lanesort_status measure_runs(void *context, const gpu_chunk *last_run, const uint64_t **cuts_out) {
    measurement *self = context;
    self->found.longest_row = max_of(self->found.longest_row, last_run->row.length);
    self->found.most_runs = max_of(self->found.most_runs, last_run->row.runs);
    *cuts_out = NULL;
    return LANESORT_OK;
}

// Shrinks the chunks until all fit the budget. A shorter sort can need more workspace, so every chunk is
// measured.
static lanesort_status find_needs(device_buffers *device, gpu_queue *queue, size_t budget, needs *found) {
    const sort_job *job = device->job;
    uint64_t capacity = min_of(budget / 2 / buffers_item_width(device), element_count(sort_input_shape(job)));
    for (; capacity && divide_up(job->length, capacity) <= MAX_RUNS_OF_ROW;
         capacity -= divide_up(capacity, SHRINK_SHARE)) {
        measurement trial = {device, queue, budget, {.capacity = capacity}};
        buffers_take(device, capacity, arena_for_counting());
        const lanesort_status status =
            visit_chunks(job, capacity, &(chunk_visitor){&trial, measure_chunk, measure_runs});
        *found = trial.found;
        if (status != LANESORT_WORKSPACE_TOO_SMALL) return status;
    }
    return LANESORT_WORKSPACE_TOO_SMALL;
}

// ---- The pipeline ----

typedef struct pipeline {
    device_buffers device;
    gpu_queue queue;
    copiers team;
    void *host_memory;
    uint64_t *cuts;
    size_t refused_size;  // of the workspace, if the device had no room for it

    size_t buffer;             // which holds `loaded`; the other holds `sorted`
    gpu_chunk loaded, sorted;  // a chunk is loaded in one step, sorted in the next, and returned in the third
} pipeline;

static lanesort_status step(void *context, const gpu_chunk *next) {
    pipeline *self = context;
    lanesort_status status = LANESORT_OK;
    if (has_elements(self->loaded.shape))
        status = buffers_sort(&self->device, self->buffer, &self->loaded, &self->queue);
    self->buffer ^= 1;
    if (status == LANESORT_OK)
        status = transfer_chunks(&self->team, &self->device, self->buffer, &self->sorted, next);
    self->sorted = self->loaded;
    self->loaded = *next;
    return first_failure(status, driver_wait(&self->queue));
}

static lanesort_status drain(pipeline *self) {
    const gpu_chunk none = {0};
    RETURN_IF_FAILED(step(self, &none));
    return step(self, &none);
}

// The runs of the next long row may follow the merges at once: the last merge is loaded two steps before the
// first of them returns.
static lanesort_status cut_runs(void *context, const gpu_chunk *last_run, const uint64_t **cuts_out) {
    pipeline *self = context;
    RETURN_IF_FAILED(drain(self));
    const device_buffers *device = &self->device;
    const size_t threads = self->team.threads;
    find_cuts(&last_run->row, &device->job->order, buffers_runs(device, KEYS_CHANNEL, last_run).home,
              self->cuts, threads);
    for (size_t i = KEYS_CHANNEL; i < device->channel_count; i++) {
        move_late_elements(&last_run->row, self->cuts, buffers_runs(device, i, last_run), threads);
    }
    *cuts_out = self->cuts;
    return LANESORT_OK;
}

static void take_runs(pipeline *self, const needs *sizes, arena *host) {
    for (size_t i = KEYS_CHANNEL; i < self->device.channel_count; i++) {
        channel *array = &self->device.channels[i];
        if (array->width) array->spare = arena_take(host, sizes->longest_row * array->width);
    }
    self->cuts = arena_take(host, (sizes->most_runs + 1) * sizes->most_runs * sizeof *self->cuts);
}

static lanesort_status allocate_runs(pipeline *self, const needs *sizes) {
    if (!sizes->longest_row) return LANESORT_OK;
    arena host = arena_for_counting();
    take_runs(self, sizes, &host);
    const size_t size = arena_size(&host);
    self->host_memory = cpu_allocate_workspace(size);
    if (!self->host_memory)
        return fail(LANESORT_OUT_OF_MEMORY, "no host memory for %zu bytes of sorted runs", size);
    host = arena_over(self->host_memory);
    take_runs(self, sizes, &host);
    return LANESORT_OK;
}

static lanesort_status run_in(pipeline *self, uint64_t capacity, void *workspace) {
    buffers_take(&self->device, capacity, arena_over(workspace));
    // The copiers' streams know nothing of the caller's, which may still be using the arrays or the
    // workspace.
    lanesort_status status = driver_wait(&self->queue);
    if (status == LANESORT_OK)
        status = visit_chunks(self->device.job, capacity, &(chunk_visitor){self, step, cut_runs});
    if (status == LANESORT_OK) status = drain(self);
    arena_close(&self->device.rest);
    return status;
}

static lanesort_status prepare_and_run(pipeline *self, const sort_job *job, const lanesort_exec *exec,
                                       size_t budget) {
    needs sizes = {0};
    RETURN_IF_FAILED(buffers_describe(&self->device, job));
    RETURN_IF_FAILED(find_needs(&self->device, &self->queue, budget, &sizes));
    RETURN_IF_FAILED(allocate_runs(self, &sizes));
    RETURN_IF_FAILED(copiers_create(&self->team, &self->queue, exec, &self->device, sizes.capacity));
    if (exec->workspace) return run_in(self, sizes.capacity, exec->workspace);

    void *workspace = NULL;
    lanesort_status status = driver_allocate(&self->queue, sizes.device_size, &workspace);
    if (status == LANESORT_OUT_OF_MEMORY) self->refused_size = sizes.device_size;
    if (status != LANESORT_OK) return status;
    status = run_in(self, sizes.capacity, workspace);
    status = first_failure(status, driver_free(&self->queue, workspace));
    return first_failure(status, driver_wait(&self->queue));  // which gives the memory back to the device
}

// What is free is only a guess at what can be allocated: the driver rounds, and others allocate meanwhile. So
// if the device refuses the workspace, the sort starts again with a smaller one. Nothing has been written by
// then.
lanesort_status sort_in_chunks(const sort_job *job, const lanesort_exec *exec, size_t budget,
                               bool was_refused) {
    RETURN_IF_FAILED(check_workspace_size(exec, budget));
    gpu_queue queue;
    RETURN_IF_FAILED(driver_open(&queue, exec->gpu, exec->stream));
    lanesort_status status = LANESORT_OK;
    for (;; was_refused = true) {
        pipeline self = {.queue = queue};
        status = prepare_and_run(&self, job, exec, budget);
        copiers_release(&self.team, &queue);
        free(self.host_memory);
        buffers_release(&self.device);
        if (!self.refused_size) break;
        budget = self.refused_size / 4 * 3;
    }
    driver_close(&queue);
    if (status != LANESORT_WORKSPACE_TOO_SMALL) return status;
    if (was_refused) return LANESORT_OUT_OF_MEMORY;  // the refusal's message says more
    return fail(
        LANESORT_OUT_OF_MEMORY,
        "gpu_memory_limit, or the free memory, leaves %zu bytes of the GPU: too few to sort length %" PRIu64
        " in %d chunks",
        budget, job->length, MAX_RUNS_OF_ROW);
}

lanesort_status find_chunks_budget(const lanesort_exec *exec, size_t whole, size_t *budget_out) {
    gpu_queue queue;
    RETURN_IF_FAILED(driver_open(&queue, exec->gpu, exec->stream));
    const size_t pieces = whole / tuning_for(&queue.limits)->staging_piece;
    size_t available = SIZE_MAX;
    // Asking would slow a small sort.
    const lanesort_status status =
        pieces && !exec->workspace ? driver_available_memory(&queue, &available) : LANESORT_OK;
    driver_close(&queue);

    const size_t budget = min_of(exec->gpu_memory_limit ? exec->gpu_memory_limit : SIZE_MAX,
                                 available - available / SPARED_SHARE);
    const bool is_faster = pieces >= THREADED_PIECES && !exec->workspace;
    *budget_out = whole > budget || is_faster ? max_of(budget, 1) : 0;
    return status;
}
