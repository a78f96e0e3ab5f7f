// The top k of a row by one cluster of blocks, or by one block. A row that is long beside k takes two
// selections: one among the best keys of its groups, and one among the keys of the groups that won.
#include "gpu/top_k/clusters/cut.cuh"
#include "gpu/top_k/clusters/ranks.cuh"
#include "gpu/top_k/clusters/segments.cuh"
#include "gpu/top_k/groups/bests.cuh"

DEVICE uint32_t own_count(uint32_t count, uint32_t share) {
    return lesser(share, count - lesser(block_in_cluster() * share, count));
}

// One thread works out a row's description for the whole block, in shared memory.
template <class Key>
struct Row {
    uint64_t task, first_index, out_start;
    uint32_t wanted, group_bits;
    Share<Key> shares[2];  // of the last selection, and of the bests
};
static_assert(sizeof(Row<uint64_t>) <= TOP_K_ROW_SIZE, "the host sizes this");

template <class Key, bool Resident = false>
struct RowSelection {
    static constexpr uint32_t N = Tile<Key>::N;

    const top_k_cluster_params &params;

    DEVICE Row<Key> &row() const { return *shared_at<Row<Key>>(params.shared.row); }
    DEVICE RowOutput output() const { return {params.arrays, row().out_start}; }
    DEVICE uint32_t *groups() const { return shared_at<uint32_t>(params.shared.groups); }

    DEVICE void describe(uint64_t number, const RowExtent &extent, const top_k_row_plan &plan) const {
        const auto keys = RowKeys<Key>::of(params.arrays, number, extent);
        const uint32_t first = block_in_cluster() * plan.share, count = own_count(plan.count, plan.share);
        row().first_index = extent.first;
        row().out_start = row_start(params.arrays.out, number);
        row().wanted = plan.wanted;
        row().group_bits = plan.group_bits;
        row().shares[0] = {keys, first, count};

        if (!plan.group_bits) return;
        const Key *const bests =
            reinterpret_cast<const Key *>(params.bests.keys) + number * params.bests.stride;
        row().shares[1] = {{bests, plan.count, 1, keys.padding}, first, count, 0, 0, !params.bests.stride};
    }

    // The first warp calls this. The whole block waits for it, so rows of one length take the host's plan.
    DEVICE void describe_next(uint64_t task) const {
        RowExtent extent(params.arrays.length);
        top_k_row_plan plan = params.full_row;
        uint64_t number = task;
        if (params.arrays.lengths || params.arrays.offsets) {
            wait_for_previous_kernel();
            if (params.arrays.offsets) number = next_segment(params, task);
            extent = RowExtent(params.arrays, number);
            plan = top_k_plan_row(&params, extent.length);
        }
        if (threadIdx.x != 0) return;
        row().task = task;
        describe(number, extent, plan);
    }

    DEVICE void stage_bests() const {
        const uint32_t count = (row().shares[1].count + N - 1) / N * N;  // groups beyond the row give padding
        const StagedKeys<Key> staged{shared_at<Key>(params.shared.tile.keys)};
        const RowKeys<Key> keys = row().shares[0].row;
        wait_for_previous_kernel();
        find_bests(params.arrays.order, keys, row().group_bits, row().shares[1].first, count,
                   [&](uint32_t slot, Key key) { staged[slot] = key; });

        __syncthreads();
    }

    // Whether the groups hold so few keys that the first block is faster alone, without the cluster's
    // barriers.
    DEVICE bool ends_alone(uint32_t groups) const {
        return params.may_end_alone && groups <= Tile<Key>::length() >> row().group_bits;
    }

    // The groups that won are dealt to the blocks, 2^this to each, wherever in the row they lie.
    DEVICE uint32_t deal_bits(uint32_t count) const {
        return bit_length(greater(ends_alone(count) ? count - 1 : over_cluster_size(&params, count - 1),
                                  (N - 1) >> row().group_bits));
    }

    DEVICE void deal(const Winners<Key> &winners, const Selection<Key> &selection) const {
        uint32_t *const list = groups();
        if (params.size == 1) {
            return winners.for_each(
                [&](uint32_t place, Key, uint64_t group) { list[place] = static_cast<uint32_t>(group); });
        }
        const uint32_t bits = deal_bits(selection.count);
        winners.for_each([&](uint32_t place, Key, uint64_t group) {
            place += selection.place;
            store_remote(list + (place & ((1u << bits) - 1)), place >> bits, static_cast<uint32_t>(group));
        });
    }

    // Pads the list with groups beyond the row, so that its last thread has a full share of keys.
    DEVICE void describe_groups(uint32_t count) const {
        const uint32_t own = own_count(count, 1u << deal_bits(count)), bits = row().group_bits;
        groups()[own + threadIdx.x] = static_cast<uint32_t>(row().shares[1].row.length);
        if (threadIdx.x == 0)
            row().shares[0] = {row().shares[0].row, 0, own << bits, bits, params.shared.groups};
    }

    // Hands each winner on: a group to the last selection, and a key to the ranking or the outputs.
    DEVICE void hand_on(Tile<Key, Resident> &tile, const Selection<Key> &selection, bool has_groups,
                        CutFinder &finder) const {
        const Ranking<Key> ranking{params, finder, selection.count};
        // No block may exit while others still read its histogram.
        const bool is_last_step = !has_groups && !params.most_winners;
        if (is_last_step && !finder.is_alone) cluster_arrive_own();
        tile.list(selection.cut, [&](const Winners<Key> &winners) {
            if (has_groups) {
                deal(winners, selection);
            } else if (params.most_winners) {
                ranking.add(winners, selection.place);
            } else {
                winners.write(output(), selection.place, row().first_index);
            }
        });
        if (is_last_step && !finder.is_alone) cluster_wait();
        if (is_last_step) return;
        if (has_groups && threadIdx.x < N) describe_groups(selection.count);
        finder.publish();
        if (!has_groups) ranking.write(row().shares[0].row, output(), row().first_index, row().wanted);
    }

    // Both selections run the same instructions, which the second then need not fetch.
    DEVICE void select(CutFinder &finder) const {
        if (uniform(row().group_bits) && !params.bests.stride) stage_bests();
        KeyRange<Key> range;
        finder.is_alone = params.size == 1;
        KEEP_ROLLED for (uint32_t has_groups = uniform(row().group_bits) != 0;; has_groups = 0) {
            Tile<Key, Resident> tile(params.arrays.order, params.shared.tile, row().shares[has_groups]);
            const uint32_t most = has_groups ? lesser(params.most_groups, params.capacity >> row().group_bits)
                                             : params.most_winners;
            const Selection<Key> selection = finder.select(tile, range, row().wanted, most);
            range = {selection.least, bit_length(selection.cut.last - selection.least)};
            hand_on(tile, selection, has_groups, finder);
            if (!has_groups) return;
            if (!uniform(ends_alone(selection.count) ? 1u : 0u)) continue;
            if (block_in_cluster() != 0) return;
            finder.is_alone = true;
        }
    }

    // Each step waits for the previous kernel only where it first touches global memory.
    DEVICE void run() const {
        CutFinder finder(params);
        KEEP_ROLLED for (uint64_t task = cluster_index();;) {
            if (warp_id() == 0) describe_next(task);
            __syncthreads();
            if (row().task >= params.tasks) break;
            if (row().wanted < params.arrays.k) {
                wait_for_previous_kernel();
                output().template pad<Key>(row().wanted + block_in_cluster() * blockDim.x + threadIdx.x,
                                           params.size * blockDim.x);
            }
            if (uniform(row().wanted)) select(finder);
            task = row().task + cluster_count();
            if (task >= params.tasks) break;
            __syncthreads();
        }
        wait_for_previous_kernel();
    }
};

KERNEL(top_k_clusters_8, top_k_cluster_params, 1024, 1) { RowSelection<uint8_t>{params}.run(); }
KERNEL(top_k_clusters_16, top_k_cluster_params, 1024, 1) { RowSelection<uint16_t>{params}.run(); }
KERNEL(top_k_clusters_32, top_k_cluster_params, 1024, 1) { RowSelection<uint32_t>{params}.run(); }
// The tuning rows that sm_120 can take launch at most 512 threads.
KERNEL(top_k_clusters_64, top_k_cluster_params, ARCHITECTURE >= 120 ? 768 : 1024, 1) {
    RowSelection<uint64_t>{params}.run();
}

// For the usual widths, where no share has more than one tile. These have far fewer instructions, and
// fetching those sets the time of a short call.
KERNEL(top_k_resident_16, top_k_cluster_params, 1024, 1) { RowSelection<uint16_t, true>{params}.run(); }
KERNEL(top_k_resident_32, top_k_cluster_params, 1024, 1) { RowSelection<uint32_t, true>{params}.run(); }
