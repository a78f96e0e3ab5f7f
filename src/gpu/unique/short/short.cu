// Groups a short array in one block. Each key has a thread, and the number of threads is a power of two.
#include "gpu/device/block.cuh"
#include "gpu/unique/outputs/writer.cuh"
#include "gpu/unique/short/params.h"

// The shared memory, as short.c sizes it. Each array has an entry a thread.
template <class Bits>
struct ShortArrays {
    static_assert(sizeof(short_array_shared) % sizeof(Bits) == 0, "the keys must be aligned");

    uint32_t *scan = shared_at<short_array_shared>(0)->scan;
    Bits *ordered_keys = shared_at<Bits>(sizeof(short_array_shared));
    Bits *keys = ordered_keys + blockDim.x;  // during the sort, its second buffer
    uint32_t *positions = reinterpret_cast<uint32_t *>(keys + blockDim.x);
    uint32_t *starts = positions + blockDim.x;  // of the groups
};

// Returns the key's place in the stable order. It is a merge sort in which each key searches the neighbouring
// sorted run, which takes far fewer instructions than a network. `ordered_keys` has two slots a thread.
template <class Bits>
DEVICE uint32_t sorted_slot(Bits ordered, Bits *ordered_keys) {
    uint32_t slot = threadIdx.x;
    UNROLL for (uint32_t pass = 0; pass < SHORT_ARRAY_BITS; pass++) {
        const uint32_t half = 1u << pass;
        if (half == blockDim.x) break;
        Bits *const sorted_runs = ordered_keys + pass % 2 * blockDim.x;
        sorted_runs[slot] = ordered;
        __syncthreads();
        // A key of the right run goes behind equal keys, so its bound is one higher. If that wraps around,
        // the whole sibling comes first.
        const Bits bound = ordered + (slot >> pass & 1);
        const uint32_t sibling = (slot ^ half) & ~(half - 1);
        uint32_t next = sibling;
        UNROLL for (uint32_t step = half / 2; step; step /= 2) {
            if (sorted_runs[next + step - 1] < bound) next += step;
        }
        slot = (slot & ~half) + (bound < ordered ? half : next - sibling + (sorted_runs[next] < bound));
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
    const ShortArrays<Bits> shared;

    // Sort. The sort is stable, so the padding stays behind every key.
    const OrderedBits<Bits> to_ordered(source.order);
    const Bits key = own < length ? static_cast<Bits>(load_key(source.keys + own * width, width)) : 0;
    const Bits ordered = own < length ? to_ordered(key) : ~Bits{0};
    const uint32_t slot =
        job.grouping == LANESORT_GROUPING_DISTINCT ? sorted_slot(ordered, shared.ordered_keys) : own;
    shared.ordered_keys[slot] = ordered;
    shared.keys[slot] = key;
    shared.positions[slot] = own;
    __syncthreads();

    // Number the groups, and write the outputs that have an entry for each element.
    const bool is_head =
        own < length && (own == 0 || shared.ordered_keys[own] != shared.ordered_keys[own - 1] ||
                         (job.nans_apart && shared.ordered_keys[own] == to_ordered.ordered_nan));
    const BlockSum groups = block_sum(is_head, shared.scan);
    if (is_head) shared.starts[groups.before] = own;
    if (own < length && out.inverse)
        store_index(out.inverse, out.index_width, shared.positions[own], groups.before + is_head - 1);
    if (own < length && out.indices) store_index(out.indices, out.index_width, own, shared.positions[own]);
    __syncthreads();

    // Write the outputs that have an entry for each group.
    const GroupWriter writer{out, width};
    if (own < groups.total) {
        const uint32_t start = shared.starts[own];
        writer.key(own, shared.keys[start]);
        writer.count(own, (own + 1 < groups.total ? shared.starts[own + 1] : length) - start);
        writer.first(own, shared.positions[start]);
        writer.offset(own, start);
    }
    writer.close(groups.total, length);
}

KERNEL(group_short_array_32, unique_job, 1024, 1) { group_short_array<uint32_t>(params); }
KERNEL(group_short_array_64, unique_job, 1024, 1) { group_short_array<uint64_t>(params); }
