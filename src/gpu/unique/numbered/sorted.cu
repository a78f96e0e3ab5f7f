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

// The first place in [low, high) whose sorted key is at least `group`, or else `high`.
DEVICE uint64_t group_start(const column &sorted, uint64_t group, uint64_t low, uint64_t high) {
    KEEP_ROLLED while (low < high) {
        const uint64_t middle = (low + high) / 2;
        if (load_element(sorted.base, sorted.width, middle) < group) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// A warp takes neighbouring groups, one a lane in each round. It first finds where each round's keys start,
// so that the search for a group spans only those. A group ends where the next lane's starts.
KERNEL(search_numbers, numbers_params, 256, 6) {
    wait_for_previous_kernel();
    const group_outputs &out = params.job.out;
    const GroupWriter writer{out, params.job.rows.first.order.width};
    const uint64_t keys = params.job.rows.count, first = (grid_thread() - lane_id()) * params.rounds;
    const uint64_t round_start =
        group_start(params.clamped, first + lesser(lane_id(), params.rounds) * WARP_THREADS, 0, keys);
    KEEP_ROLLED for (uint32_t round = 0; round < params.rounds; round++) {
        const uint64_t group = first + round * WARP_THREADS + lane_id();
        const uint64_t round_end = __shfl_sync(~0u, round_start, round + 1);
        const uint64_t start =
            group_start(params.clamped, group, __shfl_sync(~0u, round_start, round), round_end);
        const uint64_t next = __shfl_down_sync(~0u, start, 1);
        const uint64_t end = lane_id() + 1 < WARP_THREADS ? next : round_end;
        writer.offset(group, start);
        writer.key(group, group);
        writer.count(group, end - start);
        if (out.first_indices)
            writer.first(group, end > start ? position_at(params.indices, start) : writer.NO_INDEX);
        if (group != out.capacity) continue;
        if (out.count) *out.count = group;
        writer.report_numbers(start != keys);
    }
}
