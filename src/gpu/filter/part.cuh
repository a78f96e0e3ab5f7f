// A block's part of a row of logits.
#pragma once

#include "gpu/filter/params.h"
#include "gpu/kth/entries/narrow.cuh"

using Entry = uint64_t;

struct LogitRow {
    const filter_params &params;
    uint64_t row;

    DEVICE Source<uint32_t> source() const {
        const filter_job &job = params.job;
        return {job.order, static_cast<const char *>(job.logits) + row * job.in.stride * job.order.width,
                job.order.width, static_cast<uint32_t>(job.in.length)};
    }

    DEVICE uint32_t top_logit(uint64_t at) const {
        return static_cast<uint32_t>(load_element(params.top_logits, params.job.order.width, at));
    }

    DEVICE Entry end_of_top_k() const {
        if (!params.top_logits) return all_entries<Entry>().high;
        return make_entry(OrderedBits<uint32_t>{params.job.order}(top_logit(row)), params.top_positions[row]);
    }

    DEVICE float top_p() const { return top_p_of(&params.job, row); }
};

// The passes over the logits alternate, so that each begins with what the one before has left in the cache.
enum Direction { FORWARD, BACKWARD };

struct LogitPart : LogitRow {
    uint32_t number;

    DEVICE uint32_t start() const { return number * params.part_length; }
    DEVICE uint32_t end() const {
        return lesser(start() + params.part_length, static_cast<uint32_t>(params.job.in.length));
    }

    // Calls visit(start) for each tile.
    template <Direction Way, class Visit>
    DEVICE void for_each_start(Visit visit) const {
        const uint32_t tile = Source<uint32_t>::tile_length();
        KEEP_ROLLED for (uint32_t done = 0; done < params.part_length; done += tile) {
            const uint32_t first = start() + (Way == FORWARD ? done : params.part_length - tile - done);
            if (first < end()) visit(first);
        }
    }
};

// Task must be able to count all parts.
template <class Task, class Visit>
DEVICE void for_each_part(const filter_params &params, Visit visit) {
    for (Task task = blockIdx.x; task < params.job.in.rows * params.parts; task += gridDim.x) {
        const Task row = task / params.parts;
        visit(LogitPart{{params, row}, static_cast<uint32_t>(task - row * params.parts)});
        __syncthreads();
    }
}
