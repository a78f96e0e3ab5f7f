// Sorts each segment's positions by rank, then moves every array through that permutation.
#include <string.h>

#include "cpu.h"

typedef struct item {
    uint64_t rank, position;
} item;

typedef struct segment {
    uint64_t in, out, length, first_index;
} segment;

static uint64_t load_word(const void *array, uint64_t i, size_t width) {
    if (width == 1) return ((const uint8_t *)array)[i];
    if (width == 2) return ((const uint16_t *)array)[i];
    return width == 4 ? ((const uint32_t *)array)[i] : ((const uint64_t *)array)[i];
}

static item *merge_sort(item *items, item *spare, uint64_t length) {
    for (uint64_t run = 1; run < length; run *= 2) {
        for (uint64_t start = 0; start < length; start += 2 * run) {
            const uint64_t middle = start + run < length ? start + run : length;
            const uint64_t end = middle + run < length ? middle + run : length;
            for (uint64_t left = start, right = middle, i = start; i < end; i++) {
                const bool take_left =
                    right == end || (left < middle && items[left].rank <= items[right].rank);
                spare[i] = items[take_left ? left++ : right++];
            }
        }
        item *const merged = spare;
        spare = items;
        items = merged;
    }
    return items;
}

static void permute(const sort_job *job, segment part, const item *sorted, sort_payload array, char *stage) {
    const size_t width = array.width;
    for (uint64_t i = 0; i < part.length; i++)
        memcpy(stage + i * width,
               (const char *)array.in + (part.in + sorted[i].position * job->inner) * width, width);
    for (uint64_t i = 0; i < part.length; i++)
        memcpy((char *)array.out + (part.out + i * job->inner) * width, stage + i * width, width);
}

static void sort_segment(const sort_job *job, segment part, bool keep_order, item *items, char *stage) {
    for (uint64_t i = 0; i < part.length; i++) {
        const uint64_t bits = load_word(job->keys, part.in + i * job->inner, job->order.width);
        items[i] = (item){key_rank(&job->order, bits), i};
    }
    const item *sorted = keep_order ? items : merge_sort(items, items + part.length, part.length);
    if (job->keys_out)
        permute(job, part, sorted, (sort_payload){job->keys, job->keys_out, job->order.width}, stage);
    for (size_t p = 0; p < job->payload_count; p++) permute(job, part, sorted, job->payloads[p], stage);
    for (uint64_t i = 0; job->indices_out && i < part.length; i++) {
        const uint64_t index = part.first_index + sorted[i].position, at = part.out + i * job->inner;
        if (job->index_width == 4)
            ((uint32_t *)job->indices_out)[at] = (uint32_t)index;
        else
            ((uint64_t *)job->indices_out)[at] = index;
    }
}

void cpu_sort(const sort_job *job, uint32_t threads, arena *workspace) {
    (void)threads;
    size_t widest = job->order.width;
    for (size_t p = 0; p < job->payload_count; p++)
        if (job->payloads[p].width > widest) widest = job->payloads[p].width;
    item *items = arena_take(workspace, 2 * job->length * sizeof(item));
    char *stage = arena_take(workspace, job->length * widest);
    if (workspace->counting) return;

    if (job->offsets) {
        uint64_t start = 0;
        for (uint64_t s = 0; job->segments && s <= job->segments; s++) {
            const uint64_t end = load_word(job->offsets, s, job->offset_width);
            sort_segment(job, (segment){start, start, end - start, start}, s == 0, items, stage);
            start = end;
        }
        sort_segment(job, (segment){start, start, job->length - start, start}, true, items, stage);
        return;
    }
    for (uint64_t row = 0; row < job->rows; row++) {
        for (uint64_t lane = 0; lane < job->inner; lane++) {
            const segment part = {row * job->in_stride + lane, row * job->out_stride + lane, job->length, 0};
            sort_segment(job, part, false, items, stage);
        }
    }
}
