// The top k of short rows, in registers. The threads of a row read it in batches, and sort each batch into
// sorted runs of at least k entries. A bitonic merge then keeps the lesser half of that run and of the best
// run so far. The time does not depend on the keys.
#include "gpu/device/entries.cuh"
#include "gpu/top_k/networks/params.h"
#include "gpu/top_k/rows/row.cuh"

constexpr int N = TOP_K_NETWORK_ENTRIES;

// Gives the entries of lane (lane_id() ^ mask), in reverse order.
template <class Entry>
DEVICE void mirror(Entry (&mirrored)[N], const Entry (&entries)[N], uint32_t mask) {
    UNROLL for (int i = 0; i < N; i++) mirrored[i] = entries[N - 1 - i];
    if (!mask) return;
    UNROLL for (Entry &entry : mirrored) entry = shuffle_xor(entry, mask);
}

// Sorts each bitonic sequence that `threads` neighbouring threads hold together.
template <class Entry>
DEVICE void merge_run(Entry (&entries)[N], uint32_t threads) {
    KEEP_ROLLED for (uint32_t mask = threads / 2; mask; mask /= 2) compare_in_warp(entries, mask);
    merge_in_thread(entries);
}

template <class Entry>
DEVICE void sort_runs(Entry (&entries)[N], uint32_t run_threads) {
    sort_in_thread(entries);
    KEEP_ROLLED for (uint32_t half = 1; half < run_threads; half *= 2) {
        Entry others[N];
        mirror(others, entries, 2 * half - 1);
        const bool lower = !(lane_id() & half);
        UNROLL for (int i = 0; i < N; i++) entries[i] = keep_side(lower, entries[i], others[i]);
        merge_run(entries, half);
    }
}

// Leaves in `best`, sorted, the lesser half of two sorted runs: `best` itself, and the `rivals` of the
// threads `distance` away.
template <class Entry>
DEVICE void keep_best(Entry (&best)[N], const Entry (&rivals)[N], uint32_t distance, uint32_t run_threads) {
    Entry others[N];
    mirror(others, rivals, distance | (run_threads - 1));
    UNROLL for (int i = 0; i < N; i++) best[i] = lesser(best[i], others[i]);
    merge_run(best, run_threads);
}

// A position beyond the length gets the greatest ordered bits, so it follows every true entry.
template <class Bits>
DEVICE void load_batch(EntryOf<Bits> (&entries)[N], const top_k_network_params &params, const char *keys,
                       uint32_t first, uint32_t length) {
    const top_k_arrays &arrays = params.arrays;
    const auto position = [&](int i) { return first + (static_cast<uint32_t>(i) << params.row_thread_bits); };
    Bits ordered_keys[N];
    with_word<sizeof(Bits) == 8 ? 8 : 1, sizeof(Bits)>(arrays.order.width, [&](auto word) {
        const auto *key = reinterpret_cast<const decltype(word) *>(keys) + first * arrays.in.inner;
        const uint64_t step = arrays.in.inner << params.row_thread_bits;
        UNROLL for (int i = 0; i < N; i++) ordered_keys[i] = position(i) < length ? key[i * step] : 0;
    });
    OrderedBits<Bits>{arrays.order}(ordered_keys);
    UNROLL for (int i = 0; i < N; i++) {
        entries[i] = make_entry<Bits>(position(i) < length ? ordered_keys[i] : ~Bits{0}, position(i));
    }
}

// Ordered bits do not tell which zero or NaN a key was, so the winners are read again. This thread takes
// those from `first` on, `step` apart.
template <class Key>
DEVICE void write_winners(const top_k_arrays &arrays, uint64_t row, const RowExtent &extent,
                          const uint32_t *positions, uint32_t first, uint32_t step) {
    constexpr int IN_FLIGHT = 2;
    const Key *const keys = RowKeys<Key>::of(arrays, row, extent).keys;
    const auto output = RowOutput::of(arrays, row);
    const auto kept = static_cast<uint32_t>(lesser(arrays.k, extent.length));
    output.pad<Key>(kept + first, step);
    KEEP_ROLLED for (; first < kept; first += IN_FLIGHT * step) {
        Key found[IN_FLIGHT];
        UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
            found[i] = keys[positions[lesser(first + i * step, kept - 1)] * arrays.in.inner];
        }
        UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
            const uint32_t place = first + i * step;
            if (place < kept) output.write(place, found[i], extent.first + positions[place]);
        }
    }
}

template <class Bits>
DEVICE void select_row(const top_k_network_params &params, uint64_t row) {
    const top_k_arrays &arrays = params.arrays;
    const uint32_t row_threads = 1u << params.row_thread_bits, member = threadIdx.x & (row_threads - 1);
    const RowExtent extent(arrays, lesser(row, arrays.rows - 1));
    const bool is_taken = row < arrays.rows && extent.length <= params.longest;
    const char *const keys =
        arrays.keys + (is_taken ? row_start(arrays.in, row) + extent.first : 0) * arrays.order.width;
    const auto length = static_cast<uint32_t>(is_taken ? extent.length : 0);

    EntryOf<Bits> best[N];
    load_batch<Bits>(best, params, keys, member, length);
    sort_runs(best, params.run_threads);
    const uint32_t longest = warp_max(length);
    KEEP_ROLLED for (uint32_t start = N * row_threads; start < longest; start += N * row_threads) {
        EntryOf<Bits> batch[N];
        load_batch<Bits>(batch, params, keys, start + member, length);
        sort_runs(batch, params.run_threads);
        keep_best(best, batch, 0, params.run_threads);
    }
    KEEP_ROLLED for (uint32_t distance = params.run_threads; distance < row_threads; distance *= 2) {
        keep_best(best, best, distance, params.run_threads);
    }

    uint32_t winners[N];
    UNROLL for (int i = 0; i < N; i++) winners[i] = static_cast<uint32_t>(best[i]);
    if (arrays.unsorted) {
        UNROLL for (int i = 0; i < N; i++) winners[i] = member * N + i < arrays.k ? winners[i] : ~0u;
        sort_runs(winners, params.run_threads);
    }

    // The winners lie in the first threads. They pass through shared memory, so that all threads of the row
    // write.
    uint32_t *const positions = shared_at<uint32_t>(0) + (threadIdx.x - member) * N;
    if (member < params.run_threads) {
        UNROLL for (int i = 0; i < N; i++) positions[member * N + i] = winners[i];
    }
    __syncwarp();
    if (is_taken) {
        with_word<sizeof(Bits) == 8 ? 8 : 1, sizeof(Bits)>(arrays.order.width, [&](auto word) {
            write_winners<decltype(word)>(arrays, row, extent, positions, member, row_threads);
        });
    }
    __syncwarp();
}

template <class Bits>
DEVICE void select_rows(const top_k_network_params &params) {
    wait_for_previous_kernel();
    const uint64_t tile_rows = blockDim.x >> params.row_thread_bits;
    for (uint64_t first = blockIdx.x * tile_rows; first < params.arrays.rows;
         first += gridDim.x * tile_rows) {
        select_row<Bits>(params, first + (threadIdx.x >> params.row_thread_bits));
    }
}

KERNEL(top_k_networks_32, top_k_network_params, 128, 5) { select_rows<uint32_t>(params); }
KERNEL(top_k_networks_64, top_k_network_params, 128, 3) { select_rows<uint64_t>(params); }
