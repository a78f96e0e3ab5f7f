// Sorts rows of a few keys. Each lane holds one key, meets the others of its row by shuffles, and writes its
// item at its rank. A warp's rows are neighbours, so those writes coalesce without shared memory.
#include "gpu/device/keys.cuh"
#include "gpu/sort/compare/params.h"

template <class Bits>
struct LaneRows {
    static constexpr int N = LANE_ROW_ITEMS;

    const lane_rows_params &params;
    uint64_t row;  // of this lane's first item
    uint32_t position;
    int held;  // how many of its items lie within the rows

    // Calls body(item, the start of its row) for each held item.
    template <class Word, class Body>
    DEVICE void for_rows(const column &array, Body body) const {
        char *start = segment_start<char>(array, row, 0);
        const uint64_t step = opaque(array.row_stride * params.warp_rows);
        UNROLL for (int i = 0; i < N; i++) {
            start = opaque(start + (i ? step : 0));
            if (i < held) body(i, reinterpret_cast<Word *>(start));
        }
    }

    DEVICE void rank(const Bits (&keys)[N], uint32_t (&ranks)[N]) const {
        Bits ordered[N];
        UNROLL for (int i = 0; i < N; i++) ordered[i] = keys[i];
        OrderedBits<Bits>{params.order}(ordered);
        Bits inverted[N];
        UNROLL for (int i = 0; i < N; i++) inverted[i] = opaque(static_cast<Bits>(~ordered[i]));
        const uint32_t first_lane = lane_id() - position;
        KEEP_ROLLED for (uint32_t distance = 1; distance < params.length; distance++) {
            const bool is_earlier = position >= distance;
            const uint32_t lane = first_lane + position - distance + (is_earlier ? 0 : params.length);
            UNROLL for (int i = 0; i < N; i++) {
                const Bits other = __shfl_sync(~0u, inverted[i], lane);
                if constexpr (sizeof(Bits) == 4) {
                    // The sum carries into the rank, which takes two instructions.
                    ranks[i] = static_cast<uint32_t>(
                        ((uint64_t{ranks[i]} << 32 | ordered[i]) + other + is_earlier) >> 32);
                } else {
                    ranks[i] += is_earlier ? other >= inverted[i] : other > inverted[i];
                }
            }
        }
    }

    // A warp reads all of a column before it writes any, so the target may be the source.
    DEVICE void sort() const {
        Bits keys[N] = {};
        uint32_t ranks[N] = {};
        constexpr int NARROWEST = sizeof(Bits) == 8 ? 8 : 1;
        with_word<NARROWEST, sizeof(Bits)>(params.order.width, [&](auto word) {
            for_rows<decltype(word)>(params.source.keys, [&](int i, auto *own) { keys[i] = own[position]; });
        });
        rank(keys, ranks);
        if (params.target.keys.base) {
            with_word<NARROWEST, sizeof(Bits)>(params.order.width, [&](auto word) {
                using Key = decltype(word);
                for_rows<Key>(params.target.keys,
                              [&](int i, Key *own) { own[ranks[i]] = static_cast<Key>(keys[i]); });
            });
        }
        if (params.indices.base) {
            with_word<4, 8>(params.indices.width, [&](auto word) {
                for_rows<decltype(word)>(params.indices, [&](int i, auto *own) { own[ranks[i]] = position; });
            });
        }
        if (!params.target.values.base) return;
        with_word(params.source.values.width, [&](auto word) {
            using Value = decltype(word);
            Value values[N] = {};
            for_rows<Value>(params.source.values, [&](int i, Value *own) { values[i] = own[position]; });
            __syncwarp();
            for_rows<Value>(params.target.values, [&](int i, Value *own) { own[ranks[i]] = values[i]; });
        });
    }
};

template <class Bits>
DEVICE void sort_lane_rows(const lane_rows_params &params) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const uint32_t own_row = lane_id() / params.length, batch = params.warp_rows * LANE_ROW_ITEMS;
    for (uint64_t first = grid_thread() / WARP_THREADS * batch; first < params.rows;
         first += grid_threads() / WARP_THREADS * batch) {
        const auto rows = static_cast<uint32_t>(lesser<uint64_t>(batch, params.rows - first));
        uint32_t held = LANE_ROW_ITEMS;
        if (rows < batch) held = divide_up(greater(rows, own_row) - own_row, params.warp_rows);
        LaneRows<Bits>{params, first + own_row, lane_id() - own_row * params.length,
                       own_row < params.warp_rows ? static_cast<int>(held) : 0}
            .sort();
    }
}

KERNEL(lane_rows_32, lane_rows_params, LANE_ROW_THREADS, 4) { sort_lane_rows<uint32_t>(params); }
KERNEL(lane_rows_64, lane_rows_params, LANE_ROW_THREADS, 4) { sort_lane_rows<uint64_t>(params); }
