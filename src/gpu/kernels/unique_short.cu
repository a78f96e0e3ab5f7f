// Groups a short array in one launch of one block, without a workspace.
#include "block/network.cuh"
#include "block/wide_sum.cuh"
#include "thread/group_outputs.cuh"

constexpr int N = SHORT_PER_THREAD;

// An item is a key's rank above its position.
template <class Word>
DEVICE void group_short_array(const short_array_params &params) {
    using Item = std::conditional_t<sizeof(Word) == 8, __uint128_t, uint64_t>;
    constexpr uint32_t RANK_SHIFT = 8 * sizeof(Word);
    wait_for_previous_kernel();
    const unique_job &job = params.job;
    const group_outputs &out = job.out;
    const key_column &source = job.rows.first;
    const auto length = static_cast<uint32_t>(job.rows.count);
    const uint32_t first_slot = blocked_slot<N>();
    auto *const keys = shared_at<Word>(params.shared.keys);
    auto *const starts = shared_at<uint32_t>(params.shared.starts);
    const TileArray<Item, N> tile{shared_at<Item>(params.shared.items)};

    Word bits[N];
    with_key_word<Word>(source.order.width, [&](auto word) {
        const auto *const given = reinterpret_cast<const decltype(word) *>(source.keys);
        UNROLL for (uint32_t i = 0; i < N; i++) bits[i] = first_slot + i < length ? given[first_slot + i] : 0;
    });
    const Ranker<Word> rank_of(source.order);
    Item items[N];
    UNROLL for (uint32_t i = 0; i < N; i++) {
        keys[first_slot + i] = bits[i];
        items[i] =
            first_slot + i < length ? Item{rank_of(bits[i])} << RANK_SHIFT | (first_slot + i) : ~Item{0};
    }
    if (job.grouping == LANESORT_GROUPING_DISTINCT) BlockNetwork<Item, N>{tile, length}.sort(items, length);
    tile.store(items, first_slot);
    __syncthreads();

    uint32_t heads = 0;
    UNROLL for (uint32_t i = 0; i < N; i++) {
        const uint32_t slot = first_slot + i;
        const auto rank = static_cast<Word>(items[i] >> RANK_SHIFT);
        const bool differs = slot == 0 || rank != (i ? items[i - 1] : tile[slot - 1]) >> RANK_SHIFT;
        heads |= uint32_t{slot < length && (differs || (job.nans_apart && rank == rank_of.nan_rank))} << i;
    }
    const BlockSum groups = block_sum(__popc(heads), exchange_at(0));
    uint32_t next_group = groups.before;
    UNROLL for (uint32_t i = 0; i < N; i++) {
        const uint32_t slot = first_slot + i, position = static_cast<uint32_t>(items[i]);
        if (slot >= length) break;
        if (heads >> i & 1) starts[next_group++] = slot;
        if (out.inverse) store_index(out.inverse, out.index_width, position, next_group - 1);
        if (out.indices) store_index(out.indices, out.index_width, slot, position);
    }
    __syncthreads();

    const GroupWriter writer{out, source.order.width};
    for (uint32_t group = threadIdx.x; group < groups.total; group += blockDim.x) {
        const uint32_t start = starts[group], position = static_cast<uint32_t>(tile[start]);
        writer.key(group, keys[position]);
        writer.count(group, (group + 1 < groups.total ? starts[group + 1] : length) - start);
        writer.first(group, position);
        writer.offset(group, start);
    }
    writer.close(groups.total, length);
}

KERNEL(group_short_array_32, short_array_params, 512, 1) { group_short_array<uint32_t>(params); }
KERNEL(group_short_array_64, short_array_params, 512, 1) { group_short_array<uint64_t>(params); }
