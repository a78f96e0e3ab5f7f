#include "chunks/transfer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/element.h"
#include "core/error.h"
#include "cpu/cpu.h"
#include "gpu/runtime/tuning.h"

// Pinning would fault the pages in on one thread.
static void touch_buffers(void *context, size_t task, size_t thread) {
    (void)thread;
    const copiers *self = context;
    memset(self->buffers + 2 * task * self->buffer_size, 0, 2 * self->buffer_size);
}

lanesort_status copiers_create(copiers *self, gpu_queue *queue, const lanesort_exec *exec,
                               const device_buffers *device, uint64_t capacity) {
    const gpu_tuning *tuning = tuning_for(&queue->limits);
    size_t widest = 0;
    for (size_t i = 0; i < device->channel_count; i++) widest = max_of(widest, device->channels[i].width);
    // Pinning is slow, so small chunks get few and small buffers.
    const size_t pieces = divide_up(capacity * buffers_item_width(device), tuning->staging_piece);
    const size_t allowed = min_of(exec->threads ? exec->threads : cpu_core_count(), MAX_THREADS);
    *self = (copiers){
        .queue = queue,
        .exec = exec,
        .caller = pthread_self(),
        .threads = min_of(min_of(allowed, tuning->staging_threads), pieces),
        .buffer_size = arena_round(max_of(min_of(tuning->staging_piece, capacity * widest), widest)),
    };
    const size_t size = 2 * self->threads * self->buffer_size;
    self->buffers = cpu_allocate_workspace(size);
    if (!self->buffers) return fail(LANESORT_OUT_OF_MEMORY, "no host memory for %zu bytes of buffers", size);
    cpu_run_tasks(self->threads, self->threads, touch_buffers, self);
    self->pinned = driver_pin(queue, self->buffers, size);
    for (size_t i = 0; i < self->threads; i++)
        RETURN_IF_FAILED(driver_create_stream(queue, &self->streams[i]));
    return LANESORT_OK;
}

void copiers_release(copiers *self, gpu_queue *queue) {
    for (size_t i = 0; i < self->threads && self->streams[i]; i++)
        driver_destroy_stream(queue, self->streams[i]);
    if (self->pinned) driver_unpin(queue, self->buffers);
    free(self->buffers);
}

typedef struct transfer {
    const copiers *team;
    const device_buffers *device;
    size_t buffer;
    const gpu_chunk *leaving, *arriving;
    atomic_bool failed, interrupted;
    char message[256];  // of the first failure, since each thread has a last error of its own
} transfer;

// One thread's task: as much of one channel as fits a pinned buffer. From element `first` on, `leaving`
// elements are downloaded and `arriving` elements are uploaded.
typedef struct piece {
    size_t channel;
    uint64_t first, leaving, arriving;
} piece;

static piece whole_channel(const transfer *self, size_t number) {
    const channel *array = &self->device->channels[number];
    const gpu_chunk *arriving = self->arriving;
    if (number == OFFSETS_CHANNEL)
        return (piece){number, 0, 0, arriving->segments ? arriving->segments + 1 : 0};
    const bool leaves = self->leaving->kind == CHUNK_RUN ? array->width != 0 : array->out != NULL;
    const bool arrives = arriving->kind == CHUNK_MERGE ? array->width != 0 : array->in != NULL;
    return (piece){number, 0, leaves ? element_count(self->leaving->shape) : 0,
                   arrives ? element_count(arriving->shape) : 0};
}

static uint64_t piece_length(const transfer *self, size_t channel_number) {
    return self->team->buffer_size / max_of(self->device->channels[channel_number].width, 1);
}

static size_t piece_count(const transfer *self, size_t channel_number) {
    const piece whole = whole_channel(self, channel_number);
    return divide_up(max_of(whole.leaving, whole.arriving), piece_length(self, channel_number));
}

static piece piece_of(const transfer *self, size_t task) {
    size_t number = 0;
    while (task >= piece_count(self, number)) task -= piece_count(self, number++);
    const piece whole = whole_channel(self, number);
    const uint64_t length = piece_length(self, number), first = task * length;
    return (piece){number, first, min_of(length, whole.leaving - min_of(first, whole.leaving)),
                   min_of(length, whole.arriving - min_of(first, whole.arriving))};
}

static void add_to_each(char *integers, size_t width, uint64_t count, uint64_t addend) {
    for (uint64_t i = 0; i < count && addend; i++) {
        element_store(integers, i, width, element_load(integers, i, width) + addend);
    }
}

static void fill_buffer(const transfer *self, const piece *part, char *buffer) {
    const channel *array = &self->device->channels[part->channel];
    const gpu_chunk *arriving = self->arriving;
    if (part->channel == OFFSETS_CHANNEL) {
        gather_elements(buffer, array->in, (stripes){arriving->first_segment, 1, 1}, array->width,
                        part->first, part->arriving);
        add_to_each(buffer, array->width, part->arriving, 0 - arriving->in.start);
    } else if (arriving->kind == CHUNK_MERGE) {
        gather_merge(&arriving->row, arriving->cuts, buffers_runs(self->device, part->channel, arriving),
                     arriving->merge, part->first, part->arriving, buffer);
    } else {
        gather_elements(buffer, array->in, arriving->in, array->width, part->first, part->arriving);
    }
}

static void empty_buffer(const transfer *self, const piece *part, char *buffer) {
    const channel *array = &self->device->channels[part->channel];
    const gpu_chunk *leaving = self->leaving;
    if (part->channel == INDICES_CHANNEL)
        add_to_each(buffer, array->width, part->leaving, leaving->first_index);
    char *target =
        leaving->kind == CHUNK_RUN ? buffers_runs(self->device, part->channel, leaving).home : array->out;
    scatter_elements(target, buffer, leaving->out, array->width, part->first, part->leaving);
}

static gpu_transfer bytes(const void *source, void *target, size_t size) {
    return (gpu_transfer){source, target, size, 1, size, size};
}

// The device copies one buffer while this thread works on the other.
static lanesort_status swap_piece(const transfer *self, const piece *part, char *buffers, gpu_queue *queue) {
    const channel *array = &self->device->channels[part->channel];
    char *on_device = array->on_device[self->buffer] + part->first * array->width;
    char *down = buffers, *up = buffers + self->team->buffer_size;
    const gpu_transfer download = bytes(on_device, down, part->leaving * array->width);
    const gpu_transfer upload = bytes(up, on_device, part->arriving * array->width);

    RETURN_IF_FAILED(driver_download(queue, &download));
    fill_buffer(self, part, up);
    RETURN_IF_FAILED(driver_wait(queue));
    RETURN_IF_FAILED(driver_upload(queue, &upload));
    empty_buffer(self, part, down);
    return driver_wait(queue);
}

static void run_piece(void *context, size_t task, size_t thread) {
    transfer *self = context;
    const copiers *team = self->team;
    if (self->failed || self->interrupted) return;
    const lanesort_exec *exec = team->exec;
    if (exec->interrupted && pthread_equal(pthread_self(), team->caller) &&
        exec->interrupted(exec->interrupt_context)) {
        self->interrupted = true;
        return;
    }
    gpu_queue queue;
    lanesort_status status = driver_open_beside(&queue, team->queue, team->streams[thread]);
    if (status == LANESORT_OK) {
        const piece part = piece_of(self, task);
        status = swap_piece(self, &part, team->buffers + 2 * thread * team->buffer_size, &queue);
        driver_close(&queue);
    }
    if (status != LANESORT_OK && !atomic_exchange(&self->failed, true)) {
        (void)snprintf(self->message, sizeof self->message, "%s", lanesort_last_error());
    }
}

lanesort_status transfer_chunks(const copiers *team, const device_buffers *device, size_t buffer,
                                const gpu_chunk *leaving, const gpu_chunk *arriving) {
    transfer self = {
        .team = team, .device = device, .buffer = buffer, .leaving = leaving, .arriving = arriving};
    size_t pieces = 0;
    for (size_t i = 0; i < device->channel_count; i++) pieces += piece_count(&self, i);
    cpu_run_tasks(team->threads, pieces, run_piece, &self);
    // Outputs may have been written, and every other status promises that nothing has changed.
    if (self.failed) return fail(LANESORT_GPU_FAILURE, "%s", self.message);
    return self.interrupted ? fail(LANESORT_INTERRUPTED, "the call was interrupted") : LANESORT_OK;
}
