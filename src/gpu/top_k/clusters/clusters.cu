// The top k of a row by one cluster of blocks, or by one block. A row that is long beside k takes two
// selections: one among the best keys of its groups, and one among the keys of the groups that won.
#include "gpu/top_k/clusters/cut.cuh"
#include "gpu/top_k/clusters/ranks.cuh"
#include "gpu/top_k/groups/bests.cuh"

DEVICE uint32_t own_count(uint32_t count, uint32_t share) {
    return lesser(share, count - lesser(block_in_cluster() * share, count));
}

// The first warp works out a row's description for the whole block, in shared memory.
template <class Key>
struct Row {
    uint64_t number, first_index, out_start;
    RowKeys<Key> keys;
    uint32_t wanted;
    uint32_t group_bits;   // 0: one selection
    Share<Key> shares[2];  // of the last selection, and of the one before
};
static_assert(sizeof(Row<uint64_t>) <= TOP_K_ROW_SIZE, "the host sizes this");

template <class Key>
struct RowSelection {
    static constexpr uint32_t N = Tile<Key>::N;

    const top_k_cluster_params &params;

    DEVICE Row<Key> &row() const { return *shared_at<Row<Key>>(params.shared.row); }
    DEVICE RowOutput output() const { return {params.arrays, row().out_start}; }
    static DEVICE uint32_t capacity() { return cluster_size() * Tile<Key>::length(); }

    // The cluster's next row from `number` on that this launch takes, or any beyond the last.
    DEVICE uint64_t next_row(uint64_t number) const {
        if (!params.arrays.offsets) return number;
        KEEP_ROLLED for (; number < params.arrays.rows; number += uint64_t{WARP_THREADS} * cluster_count()) {
            const uint64_t own = number + uint64_t{lane_id()} * cluster_count();
            const uint64_t length =
                own < params.arrays.rows ? RowExtent(params.arrays, own).length : params.shortest;
            const uint32_t taken = __ballot_sync(~0u, params.shortest <= length && length <= params.longest);
            if (taken) return number + uint64_t{cluster_count()} * (__ffs(taken) - 1);
        }
        return number;
    }

    // 0 where groups would save little.
    DEVICE uint32_t choose_group_bits(uint64_t length) const {
        if (!params.group_bits || length <= (params.bests.keys ? 0 : capacity())) return 0;
        const uint32_t bits = params.bests.keys
                                  ? params.group_bits
                                  : top_k_group_bits_to_fit(params.group_bits, length, capacity());
        return params.arrays.k << bits <= length / 2 ? bits : 0;
    }

    DEVICE Share<Key> own_share(const RowKeys<Key> &all) const {
        const auto count = static_cast<uint32_t>(all.length);
        const uint32_t share = (over_cluster_size(params, count + cluster_size() - 1) + N - 1) / N * N;
        return {all, block_in_cluster() * share, own_count(count, share)};
    }

    DEVICE void describe(uint64_t number) const {
        row().number = number;
        if (number >= params.arrays.rows) return;
        const RowExtent extent(params.arrays, number);
        const auto keys = RowKeys<Key>::of(params.arrays, number, extent);
        const uint32_t group_bits = choose_group_bits(extent.length);
        row().first_index = extent.first;
        row().out_start = row_start(params.arrays.out, number);
        row().keys = keys;
        row().wanted = static_cast<uint32_t>(lesser(params.arrays.k, extent.length));
        row().group_bits = group_bits;
        if (!group_bits) {
            row().shares[0] = own_share(keys);
            return;
        }
        row().shares[1] =
            own_share({reinterpret_cast<const Key *>(params.bests.keys) + number * params.bests.stride,
                       count_groups(extent.length, group_bits), 1, keys.padding});
        row().shares[1].is_staged = !params.bests.keys;
    }

    DEVICE void stage_bests() const {
        const uint32_t count = row().shares[1].count;
        const auto stage = [&](uint32_t slot, Key key) { Tile<Key>::staged(params.shared.tile, slot) = key; };
        find_bests(params.arrays.order, RowKeys<Key>(row().keys), row().group_bits, row().shares[1].first,
                   count, stage);
        if (threadIdx.x < (0 - count) % N) stage(count + threadIdx.x, row().keys.padding);
        __syncthreads();
    }

    // The groups that won are dealt to the blocks, 2^this to each, wherever in the row they lie.
    DEVICE uint32_t deal_bits(uint32_t groups) const {
        return bit_length(greater(over_cluster_size(params, groups - 1), (N - 1) >> row().group_bits));
    }

    // A last thread's keys are completed by groups beyond the row.
    DEVICE void describe_groups(uint32_t groups) const {
        const uint32_t own = own_count(groups, 1u << deal_bits(groups)), bits = row().group_bits;
        shared_at<uint32_t>(params.shared.groups)[own + threadIdx.x] =
            static_cast<uint32_t>(row().shares[1].row.length);
        if (threadIdx.x == 0) row().shares[0] = {row().keys, 0, own << bits, bits, params.shared.groups};
    }

    // Hands each winner on: a group to the last selection, and a key to the ranking or the outputs.
    DEVICE void hand_on(Tile<Key> &tile, const Selection<Key> &selection, bool has_groups) const {
        const Ranking<Key> ranking(params, selection.count);
        const uint32_t bits = has_groups ? deal_bits(selection.count) : 0;
        tile.list(selection.cut, [&](uint32_t place, Key key, uint64_t position) {
            if (has_groups) {
                store_remote(shared_at<uint32_t>(params.shared.groups) + (place & ((1u << bits) - 1)),
                             place >> bits, static_cast<uint32_t>(position));
            } else if (params.most_winners) {
                ranking.add(place, key, row().first_index + position);
            } else {
                output().write(place, key, row().first_index + position);
            }
        });
        if (!has_groups && !params.most_winners) return;
        if (!has_groups) ranking.pad();
        if (has_groups && threadIdx.x < N) describe_groups(selection.count);
        cluster_size() == 1 ? __syncthreads() : cluster_sync();
        if (!has_groups) ranking.write(output(), row().wanted);
    }

    // Both selections run the same instructions, which the second then need not fetch.
    DEVICE void select(CutFinder &finder) const {
        KeyRange<Key> range;
        KEEP_ROLLED for (uint32_t has_groups = row().group_bits != 0;; has_groups = 0) {
            if (has_groups && !params.bests.keys) stage_bests();
            Tile<Key> tile(params.arrays.order, params.shared.tile, row().shares[has_groups]);
            const uint32_t most =
                has_groups ? lesser(params.most_groups, capacity() >> row().group_bits) : params.most_winners;
            const Selection<Key> selection =
                finder.select(tile, range, row().wanted, greater(most, row().wanted));
            range = {selection.least_bits, bit_length(selection.cut.range.high() - selection.least_bits)};
            hand_on(tile, selection, has_groups);
            if (!has_groups) return;
        }
    }

    DEVICE void run() const {
        CutFinder finder(params);
        wait_for_previous_kernel();
        KEEP_ROLLED for (uint64_t number = cluster_index();;) {
            if (warp_id() == 0) number = next_row(number);
            if (threadIdx.x == 0) describe(number);
            __syncthreads();
            if (row().number >= params.arrays.rows) break;
            if (row().wanted < params.arrays.k) {
                output().template pad<Key>(row().wanted + block_in_cluster() * blockDim.x + threadIdx.x,
                                           cluster_size() * blockDim.x);
            }
            if (row().wanted) select(finder);
            number = row().number + cluster_count();
            if (number >= params.arrays.rows) break;
            __syncthreads();
        }
        // Other blocks may still be reading this one's histogram, unless a later barrier has come between.
        if (cluster_size() > 1 && !params.most_winners) cluster_sync_own();
    }
};

KERNEL(top_k_clusters_8, top_k_cluster_params, 1024, 1) { RowSelection<uint8_t>{params}.run(); }
KERNEL(top_k_clusters_16, top_k_cluster_params, 1024, 1) { RowSelection<uint16_t>{params}.run(); }
KERNEL(top_k_clusters_32, top_k_cluster_params, 1024, 1) { RowSelection<uint32_t>{params}.run(); }
KERNEL(top_k_clusters_64, top_k_cluster_params, 1024, 1) { RowSelection<uint64_t>{params}.run(); }
