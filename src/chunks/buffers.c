#include "chunks/buffers.h"

#include <stdlib.h>

#include "core/error.h"
#include "gpu/sort/sort.h"

lanesort_status buffers_describe(device_buffers *self, const sort_job *job) {
    *self = (device_buffers){.job = job, .channel_count = FIRST_PAYLOAD_CHANNEL + job->payload_count};
    channel *channels = self->channels = calloc(self->channel_count, sizeof *channels);
    self->payloads = calloc(job->payload_count + 1, sizeof *self->payloads);
    if (!channels || !self->payloads) {
        return fail(LANESORT_OUT_OF_MEMORY, "no memory for payload_count %zu", job->payload_count);
    }
    channels[OFFSETS_CHANNEL] = (channel){.width = job->offsets ? job->offset_width : 0, .in = job->offsets};
    channels[KEYS_CHANNEL] = (channel){.width = job->order.width, .in = job->keys, .out = job->keys_out};
    channels[INDICES_CHANNEL] =
        (channel){.width = job->indices_out ? job->index_width : 0, .out = job->indices_out};
    for (size_t i = 0; i < job->payload_count; i++) {
        const sort_payload *payload = &job->payloads[i];
        channels[FIRST_PAYLOAD_CHANNEL + i] =
            (channel){.width = payload->width, .in = payload->in, .out = payload->out};
    }
    return LANESORT_OK;
}

void buffers_release(device_buffers *self) {
    free(self->channels);
    free(self->payloads);
}

size_t buffers_item_width(const device_buffers *self) {
    size_t width = 0;
    for (size_t i = KEYS_CHANNEL; i < self->channel_count; i++) width += self->channels[i].width;
    return width;
}

// An output can hold the runs if it is dense, and is not the input that they are still being made from.
run_storage buffers_runs(const device_buffers *self, size_t channel_number, const gpu_chunk *part) {
    const channel *array = &self->channels[channel_number];
    const bool in_output = array->out && array->out != array->in && self->job->inner == 1;
    return (run_storage){in_output ? array->out + part->row_out * array->width : array->spare, array->spare,
                         array->width};
}

void buffers_take(device_buffers *self, uint64_t capacity, arena workspace) {
    for (size_t i = 0; i < self->channel_count; i++) {
        channel *array = &self->channels[i];
        const uint64_t count = i == OFFSETS_CHANNEL ? most_segments(capacity) + 1 : capacity;
        for (size_t buffer = 0; buffer < 2 && array->width; buffer++) {
            array->on_device[buffer] = arena_take(&workspace, count * array->width);
        }
    }
    self->rest = workspace;
}

// A merge lists its stretches in the order of the runs, so a stable sort of it keeps ties in input order. Its
// indices are those of the runs, and move as a payload.
static sort_job job_of(device_buffers *self, size_t buffer, const gpu_chunk *part) {
    const sort_job *whole = self->job;
    const channel *channels = self->channels;
    const bool merges = part->kind == CHUNK_MERGE;
    char *keys = channels[KEYS_CHANNEL].on_device[buffer];
    sort_job job = {
        .order = whole->order,
        // Networks would need indices to keep ties in order.
        .algorithm =
            whole->algorithm == LANESORT_ALGORITHM_BITONIC ? LANESORT_ALGORITHM_AUTO : whole->algorithm,
        .rows = part->shape.rows,
        .length = part->shape.length,
        .inner = part->shape.inner,
        .in_stride = part->shape.stride,
        .out_stride = part->shape.stride,
        .keys = keys,
        .keys_out = whole->keys_out || part->kind == CHUNK_RUN ? keys : NULL,
        .indices_out = merges ? NULL : channels[INDICES_CHANNEL].on_device[buffer],
        .index_width = whole->index_width,
        .payloads = self->payloads,
        .offsets = part->has_offsets ? channels[OFFSETS_CHANNEL].on_device[buffer] : NULL,
        .offsets_are_absent = !part->segments,
        .offset_width = whole->offset_width,
        .segments = part->segments,
    };
    for (size_t i = merges ? INDICES_CHANNEL : FIRST_PAYLOAD_CHANNEL; i < self->channel_count; i++) {
        char *array = channels[i].on_device[buffer];
        if (array) self->payloads[job.payload_count++] = (sort_payload){array, array, channels[i].width};
    }
    return job;
}

lanesort_status buffers_sort(device_buffers *self, size_t buffer, const gpu_chunk *part, gpu_queue *queue) {
    const sort_job job = job_of(self, buffer, part);
    const size_t before_sort = self->rest.used;
    const lanesort_status status = device_sort(&job, queue, &self->rest);
    self->rest.used = before_sort;
    return status;
}
