// A row of logits, and a block's part of one.
#pragma once

#include "gpu/filter/params.h"
#include "gpu/kth/entries/shares.cuh"

using Entry = uint64_t;

DEVICE uint32_t *scan_storage(const filter_params &params) {
    return shared_at<uint32_t>(params.shared.scan_storage);
}

struct LogitRow {
    const filter_params &params;
    uint64_t row;

    DEVICE uint32_t length() const { return static_cast<uint32_t>(params.job.in.length); }

    DEVICE KeyShare<uint32_t> keys_in(Stretch stretch) const {
        const filter_job &job = params.job;
        return {job.order, static_cast<const char *>(job.logits) + row * job.in.stride * job.order.width,
                stretch};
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

struct LogitPart : LogitRow {
    uint32_t number;

    DEVICE Stretch stretch() const {
        const uint32_t start = number * params.part_length;
        return {start, lesser(start + params.part_length, length())};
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
