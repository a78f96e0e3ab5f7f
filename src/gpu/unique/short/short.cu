// Groups a short array in one launch of one block, without a workspace. Each key has a thread, and the
// threads are a power of two.
#include "gpu/device/wide_sum.cuh"
#include "gpu/unique/outputs.cuh"

// Returns the key's place in the stable order. A merge sort in which each key searches the neighbouring run
// takes a fraction of a network's instructions, which here are the cost. `ranks` has two slots a thread.
template <class Bits>
DEVICE uint32_t sorted_slot(Bits ordered, Bits *ordered_keys) {
    uint32_t slot = threadIdx.x;
    UNROLL for (uint32_t level = 0; level < SHORT_ARRAY_BITS; level++) {
        const uint32_t half = 1u << level;
        if (half == blockDim.x) break;
        Bits *const runs = ordered_keys + level % 2 * blockDim.x;
        runs[slot] = ordered;
        __syncthreads();
        // A key on the right goes behind its like. For the greatest rank the bound wraps, and all come first.
        const Bits bound = ordered + (slot >> level & 1);
        const uint32_t sibling = (slot ^ half) & ~(half - 1);
        uint32_t next = sibling;
        UNROLL for (uint32_t step = half / 2; step; step /= 2) {
            if (runs[next + step - 1] < bound) next += step;
        }
        slot = (slot & ~half) + (bound < ordered ? half : next - sibling + (runs[next] < bound));
    }
    __syncthreads();
    return slot;
}

template <class Bits>
DEVICE void group_short_array(const unique_job &job) {
    wait_for_previous_kernel();
    const group_outputs &out = job.out;
    const key_column &source = job.rows.first;
    const auto length = static_cast<uint32_t>(job.rows.count);
    const uint32_t own = threadIdx.x, width = source.order.width;
    Bits *const ordered_keys = shared_at<Bits>(SCAN_STORAGE_SIZE), *const keys = ordered_keys + blockDim.x;
    auto *const positions = reinterpret_cast<uint32_t *>(keys + blockDim.x);
    uint32_t *const starts = positions + blockDim.x;

    // The sort is stable, so padding stays behind every key.
    const OrderedBits<Bits> to_ordered(source.order);
    const Bits key = own < length ? static_cast<Bits>(load_key(source.keys + own * width, width)) : 0;
    const Bits ordered = own < length ? to_ordered(key) : ~Bits{0};
    const uint32_t slot =
        job.grouping == LANESORT_GROUPING_DISTINCT ? sorted_slot(ordered, ordered_keys) : own;
    ordered_keys[slot] = ordered;
    keys[slot] = key;
    positions[slot] = own;
    __syncthreads();

    const bool is_head = own < length && (own == 0 || ordered_keys[own] != ordered_keys[own - 1] ||
                                          (job.nans_apart && ordered_keys[own] == to_ordered.ordered_nan));
    const BlockSum groups = block_sum(is_head, scan_storage_at(0));
    if (is_head) starts[groups.before] = own;
    if (own < length && out.inverse)
        store_index(out.inverse, out.index_width, positions[own], groups.before + is_head - 1);
    if (own < length && out.indices) store_index(out.indices, out.index_width, own, positions[own]);
    __syncthreads();

    const GroupWriter writer{out, width};
    if (own < groups.total) {
        const uint32_t start = starts[own];
        writer.key(own, keys[start]);
        writer.count(own, (own + 1 < groups.total ? starts[own + 1] : length) - start);
        writer.first(own, positions[start]);
        writer.offset(own, start);
    }
    writer.close(groups.total, length);
}

KERNEL(group_short_array_32, unique_job, 1024, 1) { group_short_array<uint32_t>(params); }
KERNEL(group_short_array_64, unique_job, 1024, 1) { group_short_array<uint64_t>(params); }
