// Turns the table of counts into the groups' outputs, and looks each key's group up in input order.
#include "gpu/device/block.cuh"
#include "gpu/unique/outputs/writer.cuh"
#include "gpu/unique/tally/cells.cuh"

// Whether the keys turned out too widely spread for the table, so that a sort must group them.
DEVICE bool has_given_up(const tally_params &params) {
    return params.state->out_of_range && !is_numbered(params);
}

DEVICE tally_sums_shared &sum_scans() { return *shared_at<tally_sums_shared>(0); }

// The cells that can be groups, cut into the stretches that blocks take.
struct CellStretches {
    const tally_params &params;
    uint32_t low, cells;

    DEVICE explicit CellStretches(const tally_params &given)
        : params(given),
          low(is_numbered(given) ? 0 : ~given.state->inverted_low),
          cells(is_numbered(given) ? given.entries : given.state->high - low + 1) {}

    DEVICE uint32_t start(uint32_t stretch) const {
        const uint32_t length = divide_up(cells, params.stretches * blockDim.x) * blockDim.x;
        return low + lesser(stretch * length, cells);
    }
    DEVICE uint64_t count(uint32_t cell) const {
        return params.counts ? params.counts[cell & params.mask] : 0;
    }
    DEVICE bool is_group(uint64_t count) const { return count || is_numbered(params); }
};

KERNEL(sum_tally, tally_params, 256, 6) {
    wait_for_previous_kernel();
    const CellStretches cut(params);
    // Each block of tally_keys checked only its own keys, so the whole range is checked here. A thread that
    // reads the flag before it is set below reaches the same answer.
    if (has_given_up(params) || cut.cells > params.entries) {
        if (grid_thread() == 0) params.state->out_of_range = 1;
        return;
    }
    for (uint32_t stretch = blockIdx.x; stretch < params.stretches; stretch += gridDim.x) {
        uint64_t keys = 0;
        uint32_t groups = 0;
        const uint32_t end = cut.start(stretch + 1);
        for (uint32_t cell = cut.start(stretch) + threadIdx.x; cell < end; cell += blockDim.x) {
            const uint64_t count = cut.count(cell);
            keys += count;
            groups += cut.is_group(count);
        }
        const tally_sum sum{block_sum(groups, sum_scans().groups_scan).total,
                            wide_block_sum(keys, sum_scans().keys_scan).total};
        if (threadIdx.x == 0) params.sums[stretch] = sum;
    }
}

DEVICE tally_sum sum_before(const tally_params &params, uint32_t stretch) {
    tally_sum own{0, 0};
    for (uint32_t i = threadIdx.x; i < stretch; i += blockDim.x) {
        own.groups += params.sums[i].groups;
        own.keys += params.sums[i].keys;
    }
    return {block_sum(static_cast<uint32_t>(own.groups), sum_scans().groups_scan).total,
            wide_block_sum(own.keys, sum_scans().keys_scan).total};
}

DEVICE void emit_cell(const tally_params &params, uint32_t cell, uint64_t count, tally_sum before) {
    const key_column &keys = params.job.rows.first;
    const uint32_t entry = cell & params.mask, width = keys.order.width;
    const GroupWriter writer{params.job.out, width};
    const uint64_t group = before.groups, first = params.inverted_firsts ? ~params.inverted_firsts[entry] : 0;
    if (params.groups) params.groups[entry] = static_cast<uint32_t>(group);
    writer.count(group, count);
    writer.offset(group, before.keys);
    writer.first(group, first);
    if (!params.job.out.keys) return;
    // An integer follows from its ordered bits. A zero, a NaN or a bool does not, so other keys are read
    // again.
    writer.key(group, keys.order.kind == KEY_INTEGER ? (params.state->base + cell) ^ keys.order.flip
                                                     : load_key(keys.keys + first * width, width));
}

// The two sums of each step alternate between the two scan arrays, so a barrier lies between uses of each.
KERNEL(emit_tally, tally_params, 256, 4) {
    wait_for_previous_kernel();
    if (has_given_up(params)) return;
    const GroupWriter writer{params.job.out, params.job.rows.first.order.width};
    if (is_numbered(params) && grid_thread() == 0) writer.report_numbers(params.state->out_of_range);

    const CellStretches cut(params);
    const tally_sum all = sum_before(params, params.stretches);
    writer.close(all.groups, all.keys);
    for (uint32_t stretch = blockIdx.x;
         stretch < params.stretches && cut.start(stretch) < cut.low + cut.cells; stretch += gridDim.x) {
        tally_sum before = sum_before(params, stretch);
        const uint32_t end = cut.start(stretch + 1);
        for (uint32_t first = cut.start(stretch); first < end; first += blockDim.x) {
            const uint32_t cell = first + threadIdx.x;
            const uint64_t count = cell < end ? cut.count(cell) : 0;
            const bool is_group = cell < end && cut.is_group(count);
            const BlockSum groups = block_sum(is_group, sum_scans().groups_scan);
            const WideSum keys = wide_block_sum(count, sum_scans().keys_scan);
            if (is_group)
                emit_cell(params, cell, count, {before.groups + groups.before, before.keys + keys.before});
            before = {before.groups + groups.total, before.keys + keys.total};
        }
    }
}

template <class Bits>
DEVICE void look_up_groups(const tally_params &params) {
    wait_for_previous_kernel();
    if (has_given_up(params)) return;
    const auto base = static_cast<Bits>(params.state->base);
    const uint64_t keys = params.job.rows.count;
    KEEP_ROLLED for (uint64_t start = grid_thread() / WARP_THREADS * WARP_KEYS; start < keys;
                     start += grid_threads() * N) {
        const auto length = static_cast<uint32_t>(lesser<uint64_t>(WARP_KEYS, keys - start));
        uint32_t groups[N];
        load_cells<true>(groups, params.job, base, start, length);
        if (params.groups) {
            UNROLL for (uint32_t &group : groups) group = params.groups[group & params.mask];
        }
        with_word<4, 8>(params.job.out.index_width, [&](auto word) {
            using Index = decltype(word);
            const uint32_t lane = lane_id();
            Index *const own = static_cast<Index *>(params.job.out.inverse) + start + lane;
            UNROLL for (int i = 0; i < N; i++) {
                if (lane + i * WARP_THREADS < length)
                    __stcs(own + i * WARP_THREADS, groups[i] < params.entries ? Index{groups[i]} : ~Index{0});
            }
        });
    }
}

KERNEL(look_up_groups_32, tally_params, 256, 5) { look_up_groups<uint32_t>(params); }
KERNEL(look_up_groups_64, tally_params, 256, 5) { look_up_groups<uint64_t>(params); }
