// A counting sort for keys that number a few groups, as in expert routing. The first launch counts each
// stretch. In the second, every block sums those counts for itself, so nothing needs clearing and no block
// waits. A stray is a key out of range: it belongs to no group.
#include "gpu/device/block.cuh"
#include "gpu/unique/numbered/params.h"
#include "gpu/unique/outputs/writer.cuh"

constexpr int N = STREAMED_PER_THREAD;
constexpr uint32_t DIGIT_VALUES = 256;  // lanes_with_digit compares eight bits

DEVICE uint32_t group_count(const numbers_params &params) {
    return static_cast<uint32_t>(params.job.out.capacity);
}

// A stray, and a slot beyond the tile, get the number of groups.
DEVICE void load_groups(uint32_t (&groups)[N], const numbers_params &params, uint32_t start,
                        uint32_t length) {
    const key_column &source = params.job.rows.first;
    const StripedPrefix<N> holds(length);
    with_word<1, 8>(source.order.width, [&](auto word) {
        using Key = decltype(word);
        const Key *const own = reinterpret_cast<const Key *>(source.keys) + start + striped_slot<N>(0);
        Key keys[N];
        UNROLL for (int i = 0; i < N; i++) keys[i] = holds(i) ? own[i * WARP_THREADS] : Key{0};
        UNROLL for (int i = 0; i < N; i++) {
            const bool negative = keys[i] & static_cast<Key>(source.order.flip);
            const bool valid = holds(i) && !negative && keys[i] < group_count(params);
            groups[i] = valid ? static_cast<uint32_t>(keys[i]) : group_count(params);
        }
    });
}

// Calls body(start, length) for each tile of the stretch.
template <class Body>
DEVICE void for_tiles_of(const stretch_cut &cut, uint32_t stretch, Body body) {
    const uint64_t end = lesser((stretch + 1) * cut.stretch_length, cut.length);
    KEEP_ROLLED for (uint64_t start = stretch * cut.stretch_length; start < end; start += blockDim.x * N) {
        body(static_cast<uint32_t>(start),
             static_cast<uint32_t>(lesser<uint64_t>(blockDim.x * N, end - start)));
    }
}

KERNEL(count_numbers, numbers_params, 256, 4) {
    wait_for_previous_kernel();
    const group_outputs &out = params.job.out;
    const uint32_t bins = group_count(params);
    uint32_t *const counts = shared_at<uint32_t>(0);
    for (uint32_t stretch = blockIdx.x; stretch < params.cut.stretches; stretch += gridDim.x) {
        for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x) counts[bin] = 0;
        __syncthreads();
        for_tiles_of(params.cut, stretch, [&](uint32_t start, uint32_t length) {
            uint32_t groups[N];
            load_groups(groups, params, start, length);
            UNROLL for (int i = 0; i < N; i++) {
                const bool in_group = groups[i] != bins;
                if (in_group) atomicAdd(&counts[groups[i]], 1u);
                if (out.inverse && striped_slot<N>(i) < length) {
                    store_index(out.inverse, out.index_width, start + striped_slot<N>(i),
                                in_group ? groups[i] : GroupWriter::NO_INDEX);
                }
            }
        });
        __syncthreads();
        for (uint32_t bin = threadIdx.x; bin < bins; bin += blockDim.x)
            params.histograms[stretch * bins + bin] = counts[bin];
    }
}

struct NumberPlacer {
    const numbers_params &params;
    uint32_t groups;

    DEVICE GroupWriter writer() const { return {params.job.out, params.job.rows.first.order.width}; }

    // The shared memory, as numbered.c sizes it:
    //   staged    a tile's keys by group, each as (group << 16 | slot in the tile)
    //   starts    for each group, where it starts in `indices_out`
    //   next      for each group, where this block's next key of it goes
    //   shifts    for each group, the distance from a staged slot to its place in `indices_out`
    //   counters  for each warp and group, the keys that the warp has in the tile
    DEVICE uint32_t *scan() const { return shared_at<placer_shared>(0)->scan; }
    DEVICE uint32_t *staged() const { return shared_at<uint32_t>(sizeof(placer_shared)); }
    DEVICE uint32_t *starts() const { return staged() + blockDim.x * N; }
    DEVICE uint32_t *next() const { return starts() + groups; }
    DEVICE uint32_t *shifts() const { return next() + groups; }
    DEVICE uint32_t *counters(uint32_t warp) const { return shifts() + (warp + 1) * groups; }

    // Fills `starts` and `next`, and returns the number of keys that are no strays. The first stretch also
    // writes the outputs that need no key's position.
    DEVICE uint32_t find_starts(uint32_t stretch) const {
        constexpr uint32_t IN_FLIGHT = 32;
        uint32_t carried = 0;
        for (uint32_t first = 0; first < groups; first += blockDim.x) {
            const uint32_t group = first + threadIdx.x, stretches = group < groups ? params.cut.stretches : 0;
            uint32_t before = 0, count = 0;
            KEEP_ROLLED for (uint32_t from = 0; from < stretches; from += IN_FLIGHT) {
                uint32_t counts[IN_FLIGHT];
                UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                    counts[i] = from + i < stretches ? params.histograms[(from + i) * groups + group] : 0;
                }
                UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                    before += from + i < stretch ? counts[i] : 0;
                    count += counts[i];
                }
            }
            const BlockSum sum = block_sum(count, scan());
            const uint32_t start = carried + sum.before;
            carried += sum.total;
            if (group < groups) {
                starts()[group] = start;
                next()[group] = start + before;
            }
            if (group < groups && stretch == 0) {
                writer().key(group, group);
                writer().count(group, count);
                writer().offset(group, start);
                if (!count) writer().first(group, GroupWriter::NO_INDEX);
            }
            __syncthreads();
        }
        if (stretch == 0) writer().close(groups, carried);
        if (stretch == 0 && threadIdx.x == 0) writer().report_numbers(carried != params.cut.length);
        return carried;
    }

    // Follows find_starts. The strays come after all groups, in input order.
    DEVICE void place_strays(uint32_t stretch, uint32_t in_groups) const {
        uint32_t grouped_before = 0;
        for (uint32_t group = threadIdx.x; group < groups; group += blockDim.x)
            grouped_before += next()[group] - starts()[group];
        uint32_t place = in_groups + stretch * static_cast<uint32_t>(params.cut.stretch_length) -
                         block_sum(grouped_before, scan()).total;
        for_tiles_of(params.cut, stretch, [&](uint32_t start, uint32_t length) {
            uint32_t keys[N], lanes[N], of_warp = 0;
            load_groups(keys, params, start, length);
            UNROLL for (int i = 0; i < N; i++) {
                lanes[i] = __ballot_sync(~0u, keys[i] == groups && striped_slot<N>(i) < length);
                of_warp += __popc(lanes[i]);
            }
            __syncthreads();
            const BlockSum sum = block_sum(lane_id() == WARP_THREADS - 1 ? of_warp : 0, scan());
            const group_outputs &out = params.job.out;
            uint32_t stripe_place = place + sum.before;
            UNROLL for (int i = 0; i < N; i++) {
                if (lanes[i] >> lane_id() & 1) {
                    store_index(out.indices, out.index_width, stripe_place + __popc(lanes[i] & lanes_below()),
                                start + striped_slot<N>(i));
                }
                stripe_place += __popc(lanes[i]);
            }
            place += sum.total;
        });
    }

    // Ranks each key among the warp's keys of the same group, in input order.
    DEVICE void rank_in_warp(uint32_t (&ranks)[N], const uint32_t (&keys)[N]) const {
        uint32_t *const own = counters(warp_id());
        for (uint32_t group = lane_id(); group < groups; group += WARP_THREADS) own[group] = 0;
        UNROLL for (int i = 0; i < N; i++) {
            const bool valid = keys[i] < groups;
            uint32_t peers = __ballot_sync(~0u, valid) & lanes_with_digit(keys[i]);
            if (groups > DIGIT_VALUES) peers &= lanes_with_digit(keys[i] >> 8);
            __syncwarp();
            ranks[i] = valid ? own[keys[i]] + __popc(peers & lanes_below()) : 0;
            __syncwarp();
            if (valid && peers >> lane_id() == 1) own[keys[i]] = ranks[i] + 1;
        }
    }

    // Turns the counters into starts in `staged`, and returns the number of keys to stage.
    DEVICE uint32_t scan_counters() const {
        const uint32_t share = divide_up(groups, blockDim.x);
        const uint32_t first = threadIdx.x * share, end = lesser(first + share, groups);
        uint32_t own = 0;
        for (uint32_t group = first; group < end; group++)
            for (uint32_t warp = 0; warp < block_warps(); warp++) own += counters(warp)[group];
        const BlockSum sum = block_sum(own, scan());
        for (uint32_t group = first, slot = sum.before; group < end; group++) {
            const uint32_t shift = shifts()[group] = next()[group] - slot;
            for (uint32_t warp = 0; warp < block_warps(); warp++) {
                const uint32_t count = counters(warp)[group];
                counters(warp)[group] = slot;
                slot += count;
            }
            next()[group] = shift + slot;
        }
        return sum.total;
    }

    // The tile is put in order on chip, so that each group's indices leave together.
    DEVICE void place_tile(uint32_t start, uint32_t length) const {
        uint32_t keys[N], ranks[N];
        load_groups(keys, params, start, length);
        rank_in_warp(ranks, keys);
        __syncthreads();
        const uint32_t valid = scan_counters();
        __syncthreads();
        UNROLL for (int i = 0; i < N; i++) {
            if (keys[i] < groups)
                staged()[counters(warp_id())[keys[i]] + ranks[i]] = keys[i] << 16 | striped_slot<N>(i);
        }
        __syncthreads();
        const group_outputs &out = params.job.out;
        for (uint32_t slot = threadIdx.x; slot < valid; slot += blockDim.x) {
            const uint32_t group = staged()[slot] >> 16, position = start + (staged()[slot] & 0xffff);
            const uint32_t place = shifts()[group] + slot;
            if (out.indices) store_index(out.indices, out.index_width, place, position);
            if (out.first_indices && place == starts()[group]) writer().first(group, position);
        }
    }
};

KERNEL(place_numbers, numbers_params, 256, 4) {
    wait_for_previous_kernel();
    const NumberPlacer placer{params, group_count(params)};
    const group_outputs &out = params.job.out;
    const bool places_keys = out.indices || out.first_indices;
    for (uint32_t stretch = blockIdx.x; stretch < params.cut.stretches; stretch += gridDim.x) {
        const uint32_t in_groups = placer.find_starts(stretch);
        if (!places_keys) return;
        if (out.indices && in_groups != params.cut.length) placer.place_strays(stretch, in_groups);
        for_tiles_of(params.cut, stretch,
                     [&](uint32_t start, uint32_t length) { placer.place_tile(start, length); });
    }
}
