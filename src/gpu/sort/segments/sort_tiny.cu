// Sorts the ragged segments that are too short to be listed. A warp takes 32 neighbouring
// segments, and each lane orders one. The warp moves the items together, so that its accesses coalesce.
#include "gpu/device/keys.cuh"
#include "gpu/sort/segments/params.h"

// A lane's segment. The warp's tiny segments lie in its slots without gaps; a longer one has length 0 here.
struct TinySegment {
    uint64_t start;
    uint32_t first_slot, length;
};

// Tiny segments that follow each other, and so lie in one piece both in the arrays and in the slots.
struct Stretch {
    uint64_t start;
    uint32_t first_slot, length;

    // Calls body(first, step) for this lane's share of the positions. Each is first + step, in two parts so
    // that the constant one folds into addresses.
    template <class Body>
    DEVICE void for_items(Body body) const {
        KEEP_ROLLED for (uint32_t first = lane_id(); first < length; first += ITEM_GROUP * WARP_THREADS) {
            const uint32_t room = opaque(length - first);
            body(first, 0);
            UNROLL for (uint32_t i = 1; i < ITEM_GROUP; i++) {
                if (i * WARP_THREADS < room) body(first, i * WARP_THREADS);
            }
        }
    }
};

// Calls body(stretch) for each series of neighbours among `tiny_lanes`.
template <class Body>
DEVICE void for_stretches(const TinySegment &own, uint32_t tiny_lanes, Body body) {
    KEEP_ROLLED while (tiny_lanes) {
        const uint32_t first_lane = __ffs(tiny_lanes) - 1;
        // The carry clears the lowest series of set bits.
        const uint32_t later_lanes = tiny_lanes & (tiny_lanes + (1u << first_lane));
        const uint32_t first_slot = __shfl_sync(~0u, own.first_slot, first_lane);
        const uint32_t end_slot =
            __shfl_sync(~0u, own.first_slot + own.length, top_bit(tiny_lanes ^ later_lanes));
        body(Stretch{__shfl_sync(~0u, own.start, first_lane), first_slot, end_slot - first_slot});
        tiny_lanes = later_lanes;
    }
}

template <class Word>
DEVICE void stage_column(Word *staged, const column &source, const Stretch &stretch) {
    const Word *const from = opaque(segment_start<Word>(source, 0, stretch.start));
    Word *const to = staged + stretch.first_slot;
    stretch.for_items(
        [&](uint32_t first, uint32_t step) { copy_to_shared(to + first + step, from + first + step); });
}

template <class Bits>
DEVICE void stage_stretch(const tiny_params &params, const Stretch &stretch) {
    const item_columns &source = params.items.source;
    with_key_bits<Bits>(source.keys.width, [&](auto word) {
        stage_column(shared_at<decltype(word)>(params.shared.keys), source.keys, stretch);
    });
    if (!params.items.target.values.base) return;
    with_word(source.values.width, [&](auto word) {
        stage_column(shared_at<decltype(word)>(params.shared.values), source.values, stretch);
    });
}

// Notes, for each slot of a segment of at most N items, the slot whose item belongs there. Every two keys are
// compared once. A rank starts as the position, and changes only where a later key is strictly less, so ties
// keep their order and padding stays last.
template <class Bits, int N>
DEVICE void find_origins(const tiny_params &params, const TinySegment &own) {
    // All N slots lie within the warp's. Reading them all spares a branch for each key.
    Bits keys[N];
    with_key_bits<Bits>(params.items.source.keys.width, [&](auto word) {
        const auto *const staged = shared_at<decltype(word)>(params.shared.keys) + own.first_slot;
        OrderedBits<Bits>{params.order}.with_fastest_form([&](auto to_ordered) {
            UNROLL for (int i = 0; i < N; i++) keys[i] = opaque(to_ordered(staged[i]));
        });
    });
    UNROLL for (uint32_t i = 0; i < N; i++) keys[i] = i < own.length ? keys[i] : ~Bits{0};

    // Several ranks share a word, so that one addition often serves both keys of a pair.
    constexpr uint32_t BITS = N <= 16 ? 4 : 5, PER_WORD = 32 / BITS;
    static_assert(N <= 1 << BITS, "a rank must fit its bits");
    uint32_t ranks[(N + PER_WORD - 1) / PER_WORD] = {};
    UNROLL for (uint32_t i = 0; i < N; i++) ranks[i / PER_WORD] += i << i % PER_WORD * BITS;
    UNROLL for (int later = 1; later < N; later++) {
        UNROLL for (int earlier = 0; earlier < later; earlier++) {
            if (keys[later] < keys[earlier]) {
                ranks[earlier / PER_WORD] += 1u << earlier % PER_WORD * BITS;
                ranks[later / PER_WORD] -= 1u << later % PER_WORD * BITS;
            }
        }
    }

    uint16_t *const origins = shared_at<uint16_t>(params.shared.origins) + own.first_slot;
    const uint32_t length = opaque(own.length);
    UNROLL for (uint32_t i = 0; i < N; i++) {
        if (i < length)
            origins[(ranks[i / PER_WORD] >> i % PER_WORD * BITS) % (1u << BITS)] =
                static_cast<uint16_t>(own.first_slot + i);
    }
}

template <class Bits>
DEVICE void store_stretch(const tiny_params &params, const Stretch &stretch) {
    const uint16_t *const origins = shared_at<uint16_t>(params.shared.origins) + stretch.first_slot;
    const auto store = [&](const column &target, auto word_from) {
        auto *const to = opaque(segment_start<decltype(word_from(0))>(target, 0, stretch.start));
        stretch.for_items(
            [&](uint32_t first, uint32_t step) { (to + first)[step] = word_from((origins + first)[step]); });
    };
    const column &keys = params.items.target.keys, &values = params.items.target.values;
    const auto store_staged = [&](const column &target, const auto *staged) {
        store(target, [staged](uint32_t slot) { return staged[slot]; });
    };
    if (keys.base) {
        with_key_bits<Bits>(keys.width, [&](auto word) {
            store_staged(keys, shared_at<decltype(word)>(params.shared.keys));
        });
    }
    if (values.base) {
        with_word(values.width,
                  [&](auto word) { store_staged(values, shared_at<decltype(word)>(params.shared.values)); });
    }
    if (params.items.indices.base) {
        with_word<4, 8>(params.items.indices.width, [&](auto word) {
            store(params.items.indices, [&](uint32_t slot) {
                return static_cast<decltype(word)>(stretch.start - stretch.first_slot + slot);
            });
        });
    }
}

// Sorts [start, end) of each lane, if that is tiny. Every item is on chip before any is written, so the
// target may be the source.
template <class Bits, int Longest>
DEVICE void sort_in_warp(const tiny_params &params, uint64_t start, uint64_t end) {
    const bool tiny = end - start <= Longest;
    const uint32_t length = tiny ? static_cast<uint32_t>(end - start) : 0;
    const uint32_t longest = warp_max(length);
    if (!longest) return;
    const uint32_t tiny_lanes = __ballot_sync(~0u, tiny);
    const TinySegment own{start, warp_first_slot<Longest>() + warp_inclusive_sum(length) - length, length};

    for_stretches(own, tiny_lanes, [&](const Stretch &stretch) { stage_stretch<Bits>(params, stretch); });
    wait_for_copies();
    __syncwarp();
    constexpr int SHORT = Longest == TINY_LENGTH ? 4 : 18, MIDDLE = Longest == TINY_LENGTH ? 8 : 24;
    if (longest <= SHORT) {
        find_origins<Bits, SHORT>(params, own);
    } else if (longest <= MIDDLE) {
        find_origins<Bits, MIDDLE>(params, own);
    } else {
        find_origins<Bits, Longest>(params, own);
    }
    __syncwarp();
    for_stretches(own, tiny_lanes, [&](const Stretch &stretch) { store_stretch<Bits>(params, stretch); });
    __syncwarp();
}

// A checked offset's first and last word, which for int32 are the same. They stay apart until they are
// needed, since joining them waits for the loads. Indices beyond the last give the last offset, and so empty
// segments.
struct LoadedOffset {
    uint32_t low, high;

    DEVICE LoadedOffset(const tiny_params &params, uint64_t index) {
        const uint32_t size = params.offset_width / sizeof(uint32_t);
        const auto *const words =
            static_cast<const uint32_t *>(params.offsets) + lesser(index, params.segments) * size;
        low = words[0];
        high = words[size - 1];
    }

    DEVICE uint64_t value(const tiny_params &params) const {
        return uint64_t{params.offset_width == 8 ? opaque(high) : 0} << 32 | opaque(low);
    }
};

template <class Bits, int Longest>
DEVICE void sort_tiny_segments(const tiny_params &params) {
    wait_for_previous_kernel();
    if (params.classes->bad_offsets || longest_unlisted(params.classes, params.segments) != Longest) return;
    uint64_t index = grid_thread();
    LoadedOffset start(params, index), end(params, index + 1);
    KEEP_ROLLED while (index - lane_id() < params.segments) {
        // The next offsets arrive while these segments are sorted.
        index += grid_threads();
        const LoadedOffset next_start(params, index), next_end(params, index + 1);
        sort_in_warp<Bits, Longest>(params, start.value(params), end.value(params));
        start = next_start;
        end = next_end;
    }
}

KERNEL(tiny_segments_32, tiny_params, 128, 8) { sort_tiny_segments<uint32_t, TINY_LENGTH>(params); }
KERNEL(tiny_segments_64, tiny_params, 128, 6) { sort_tiny_segments<uint64_t, TINY_LENGTH>(params); }
KERNEL(small_segments_32, tiny_params, 64, 10) { sort_tiny_segments<uint32_t, SMALL_LENGTH>(params); }
KERNEL(small_segments_64, tiny_params, 64, 8) { sort_tiny_segments<uint64_t, SMALL_LENGTH>(params); }
