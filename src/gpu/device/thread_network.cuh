// Sorting networks on a thread's registers.
//
// Every comparator of this library puts the lesser item at the lower position. So a slot beyond the data,
// which compares as the greatest, never gives up its place: padding is never stored and reserves no key.
#pragma once

#include "gpu/device/thread.cuh"

template <class Item>
DEVICE void order_pair(Item &low, Item &high) {
    const Item least = lesser(low, high);
    high = greater(low, high);
    low = least;
}

// Comparisons and selections all take the integer pipe, which networks of wide items fill. The
// multiplications by the grid's height, which is 1, put half of an exchange on another.
DEVICE void exchange_if(bool swaps, uint32_t &a, uint32_t &b) {
    const uint32_t first = opaque(swaps ? b : a);
    b = opaque(opaque(a * gridDim.y + b) + first * opaque(0 - gridDim.y));
    a = first;
}

// The general form would compare twice.
DEVICE void order_pair(uint64_t &low, uint64_t &high) {
    const bool swaps = high < low;
    const auto half_of = [](uint64_t word, int shift) {
        return opaque(static_cast<uint32_t>(word >> shift));
    };
    uint32_t lows[] = {half_of(low, 0), half_of(low, 32)}, highs[] = {half_of(high, 0), half_of(high, 32)};
    exchange_if(swaps, lows[0], highs[0]);
    exchange_if(swaps, lows[1], highs[1]);
    low = uint64_t{lows[1]} << 32 | lows[0];
    high = uint64_t{highs[1]} << 32 | highs[0];
}

template <class Item, int N>
DEVICE void reverse_if(bool reverses, Item (&items)[N]) {
    UNROLL for (int i = 0; i < N / 2; i++) {
        const Item front = items[i], back = items[N - 1 - i];
        items[i] = reverses ? back : front;
        items[N - 1 - i] = reverses ? front : back;
    }
}

// Batcher's odd-even merge of each two neighbouring sorted runs of Run items. It takes fewer comparators
// than the bitonic merge, but its pattern only suits registers.
template <int Run, int Gap = Run, class Item, int N>
DEVICE void merge_runs(Item (&items)[N]) {
    UNROLL for (int i = Gap % Run; i + Gap < N; i++) {
        const bool leads_pair = (i - Gap % Run) / Gap % 2 == 0;
        if (leads_pair && i / (2 * Run) == (i + Gap) / (2 * Run)) order_pair(items[i], items[i + Gap]);
    }
    if constexpr (Gap > 1) merge_runs<Run, Gap / 2>(items);
}

// Sorts each aligned group of `width` items, or all N.
template <int Run = 1, class Item, int N>
DEVICE void sort_in_thread(Item (&items)[N], uint32_t width = N) {
    if (width <= Run) return;
    merge_runs<Run>(items);
    if constexpr (2 * Run < N) sort_in_thread<2 * Run>(items, width);
}

// The closing steps of a bitonic merge: gaps from N / 2 down to `last_gap`.
template <class Item, int N>
DEVICE void merge_in_thread(Item (&items)[N], uint32_t last_gap = 1) {
    UNROLL for (int gap = N / 2; gap > 0; gap /= 2) {
        if (static_cast<uint32_t>(gap) < last_gap) return;
        UNROLL for (int i = 0; i < N; i++) {
            if (!(i & gap)) order_pair(items[i], items[i + gap]);
        }
    }
}
