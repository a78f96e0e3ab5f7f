// The steps around a sort of keys that number many groups. For the sort, a stray gets the number after the
// last group's, which leaves it last.
#include "gpu/unique/numbered/params.h"
#include "gpu/unique/outputs/writer.cuh"

KERNEL(clamp_numbers, numbers_params, 256, 4) {
    constexpr int N = STREAMED_PER_THREAD;
    wait_for_previous_kernel();
    const key_column &source = params.job.rows.first;
    const uint64_t length = params.job.rows.count, groups = params.job.out.capacity;
    KEEP_ROLLED for (uint64_t first = grid_thread(); first < length; first += N * grid_threads()) {
        uint64_t keys[N];
        with_word<1, 8>(source.order.width, [&](auto word) {
            UNROLL for (int i = 0; i < N; i++) {
                keys[i] = reinterpret_cast<const decltype(word) *>(
                    source.keys)[lesser(first + i * grid_threads(), length - 1)];
            }
        });
        UNROLL for (int i = 0; i < N; i++) {
            const uint64_t at = first + i * grid_threads();
            if (at < length)
                store_element(params.clamped.base, params.clamped.width, at,
                              keys[i] & source.order.flip || keys[i] >= groups ? params.stray : keys[i]);
        }
    }
}

// A thread finds each group in the sorted keys. Neighbours search the same paths, so most reads hit the
// cache.
KERNEL(search_numbers, numbers_params, 256, 8) {
    wait_for_previous_kernel();
    const group_outputs &out = params.job.out;
    const GroupWriter writer{out, params.job.rows.first.order.width};
    const uint64_t keys = params.job.rows.count, step = uint64_t{1} << bit_length(keys) >> 1;
    KEEP_ROLLED for (uint64_t group = grid_thread(); group <= out.capacity; group += grid_threads()) {
        uint64_t start = 0, end = 0;
        KEEP_ROLLED for (uint64_t width = step; width; width /= 2) {
            const auto passes = [&](uint64_t known, uint64_t bound) {
                return load_element(params.clamped.base, params.clamped.width,
                                    lesser(known + width, keys) - 1) < bound &&
                       known + width <= keys;
            };
            start += passes(start, group) ? width : 0;
            end += passes(end, group + 1) ? width : 0;
        }
        writer.offset(group, start);
        writer.key(group, group);
        writer.count(group, end - start);
        if (out.first_indices)
            writer.first(group, end > start ? position_at(params.indices, start) : writer.NO_INDEX);
        if (group < out.capacity) continue;
        if (out.count) *out.count = group;
        writer.report_numbers(start != keys);
    }
}
