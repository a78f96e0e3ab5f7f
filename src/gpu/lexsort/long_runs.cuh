// The list of the long runs of ties that a round leaves.
#pragma once

#include "gpu/device/spans.cuh"
#include "gpu/lexsort/params.h"

DEVICE span_list long_runs(const ties_params &params, uint32_t round) {
    return {params.spans, &params.state->rounds[round].long_runs, params.tile_length};
}

DEVICE span *run_of_tile(const span_list &list, uint64_t tile) {
    const uint64_t runs = span_count(list);
    uint64_t index = 0;
    for (uint64_t step = uint64_t{1} << bit_length(runs) >> 1; step; step /= 2) {
        if (index + step < runs && list.spans[index + step].first_tile <= tile) index += step;
    }
    return list.spans + index;
}
