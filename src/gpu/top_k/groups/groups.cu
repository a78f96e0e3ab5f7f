// Writes the best key of every group to the workspace.
#include "gpu/top_k/groups/bests.cuh"

template <class Key>
DEVICE void along_rows(const top_k_group_params &params) {
    const top_k_arrays &arrays = params.arrays;
    KEEP_ROLLED for (uint64_t part = blockIdx.x; part < arrays.rows * params.parts; part += gridDim.x) {
        const uint64_t row = arrays.rows == 1 ? 0 : part / params.parts;
        const auto keys = RowKeys<Key>::of(arrays, row, RowExtent(arrays, row));
        const uint64_t groups = count_groups(keys.length, params.bests.group_bits);
        const uint64_t first = lesser((part - row * params.parts) * params.part_groups, groups);
        Key *const bests = reinterpret_cast<Key *>(params.bests.keys) + row * params.bests.stride + first;
        find_bests(arrays.order, keys, params.bests.group_bits, first,
                   static_cast<uint32_t>(lesser<uint64_t>(groups - first, params.part_groups)),
                   [&](uint32_t group, Key best) { bests[group] = best; });
    }
}

// Along an inner axis neighbouring rows lie side by side, so each thread takes a whole group.
template <class Key>
DEVICE void across_rows(const top_k_group_params &params) {
    constexpr int LOADS = sizeof(Key) < 4 ? 1 : 2;
    const top_k_arrays &arrays = params.arrays;
    const uint32_t group_bits = params.bests.group_bits;
    const Least<Key> least(arrays.order);
    KEEP_ROLLED for (uint64_t task = grid_thread(); task < arrays.rows * params.parts;
                     task += grid_threads()) {
        const uint64_t group = task / arrays.rows, row = task - group * arrays.rows;
        auto keys = RowKeys<Key>::of(arrays, row, RowExtent(arrays, row));
        keys.length = lesser(keys.length, (group + 1) << group_bits);
        auto best = Least<Key>::NONE;
        KEEP_ROLLED for (uint64_t first = group << group_bits; first < keys.length;
                         first += LOADS * PER_VECTOR<Key>) {
            uint4 vectors[LOADS];
            UNROLL for (int i = 0; i < LOADS; i++) {
                vectors[i] = keys.vector_by_keys(first + i * PER_VECTOR<Key>);
            }
            UNROLL for (const uint4 &vector : vectors) best = least.meet(best, vector);
        }
        reinterpret_cast<Key *>(params.bests.keys)[row * params.bests.stride + group] =
            least.key_of(least.of_both_halves(best));
    }
}

template <class Key>
DEVICE void write_bests(const top_k_group_params &params) {
    wait_for_previous_kernel();
    params.arrays.in.inner == 1 ? along_rows<Key>(params) : across_rows<Key>(params);
}

KERNEL(top_k_groups_8, top_k_group_params, 256, 4) { write_bests<uint8_t>(params); }
KERNEL(top_k_groups_16, top_k_group_params, 256, 4) { write_bests<uint16_t>(params); }
KERNEL(top_k_groups_32, top_k_group_params, 256, 4) { write_bests<uint32_t>(params); }
KERNEL(top_k_groups_64, top_k_group_params, 256, 4) { write_bests<uint64_t>(params); }
