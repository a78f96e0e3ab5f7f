// Bins for a counting step that suit any distribution of the words, at the price of a search for each. One
// word a thread is sorted, and the gaps between those pivots are divided evenly.
#pragma once

#include "gpu/sort/tile/counting_sort.cuh"

struct QuantileBins {
    uint32_t count;  // of pivots: a power of two, and at most the block's threads
    uint32_t *room;  // for 3 * count words

    DEVICE uint32_t *pivots() const { return room; }

    // The pivots again, level by level from 1 on, so that the first steps of a search meet no bank twice.
    DEVICE uint32_t *tree() const { return room + 2 * count; }

    // Any words will do. Passes barriers.
    DEVICE void choose_pivots(uint32_t word) const {
        const uint32_t own = threadIdx.x, pivot = sort_across_threads(word, count, room);
        __syncthreads();
        if (own == 0) {
            pivots()[0] = 0;
            pivots()[count] = ~0u;
        } else if (own < count) {
            pivots()[own] = tree()[(count + own) >> bit_length(own ^ (own - 1))] = pivot;
        }
        __syncthreads();
    }

    // A gap's first bin takes only the pivot itself, which may be a heavy key.
    template <int N>
    DEVICE void operator()(uint32_t (&bins)[N], const uint32_t (&words)[N]) const {
        constexpr uint32_t EACH = BINS_PER_THREAD;
        UNROLL for (uint32_t &node : bins) node = 1;
        KEEP_ROLLED for (uint32_t nodes = 1; nodes < count; nodes *= 2) {
            UNROLL for (int i = 0; i < N; i++) bins[i] = 2 * bins[i] + (tree()[bins[i]] <= words[i]);
        }
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t gap = bins[i] - count, low = pivots()[gap];
            const float share = __fdividef(static_cast<float>(words[i] - low),
                                           static_cast<float>(pivots()[gap + 1] - low) + 1.0f);
            bins[i] = gap * EACH + (words[i] != low) + __float2uint_rz(share * ((EACH - 1) * SPREAD_MARGIN));
        }
    }
};
