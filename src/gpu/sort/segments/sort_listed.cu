// Sorts the ragged segments that fit a block, from the lists that list.cu made.
#include "gpu/sort/segments/params.h"
#include "gpu/sort/tile/sort_tile.cuh"

struct ListedSegments {
    const uint64_t *entries;

    DEVICE uint32_t length(uint32_t segment) const {
        return entries[segment] & ((1u << SEGMENT_LENGTH_BITS) - 1);
    }
    DEVICE uint64_t start(uint32_t segment) const { return entries[segment] >> SEGMENT_LENGTH_BITS; }

    template <class Word>
    DEVICE auto addresses(const column &array, uint32_t bits) const {
        return [this, &array, bits](uint32_t slot) {
            return reinterpret_cast<Word *>(array.base) + start(slot >> bits) + (slot & ((1u << bits) - 1));
        };
    }
};

// The tiles of all classes form one sequence, which the grid strides over.
template <class Bits>
DEVICE void sort_short_segments(const listed_params &params) {
    wait_for_previous_kernel();
    if (params.classes->bad_offsets) return;
    const uint64_t *entries = params.segments;
    uint64_t tile = blockIdx.x;
    KEEP_ROLLED for (uint32_t bits = 0; bits < MEDIUM_CLASS; bits++) {
        const uint64_t size = params.classes->sizes[bits];
        if (!size) continue;
        const bool is_listed = 1u << bits > longest_unlisted(params.classes, params.count);
        const uint32_t per_tile = blockDim.x * ITEMS_PER_THREAD >> bits;
        const uint64_t tiles = is_listed ? divide_up<uint64_t>(size, per_tile) : 0;
        for (; tile < tiles; tile += gridDim.x) {
            const auto count = static_cast<uint32_t>(lesser<uint64_t>(per_tile, size - tile * per_tile));
            sort_tile<Bits>(params.tile,
                            ShortSegments<ListedSegments>({entries + tile * per_tile}, count, bits));
            __syncthreads();
        }
        tile -= tiles;
        entries += size;
    }
}

template <class Bits>
DEVICE void sort_segments(const listed_params &params) {
    wait_for_previous_kernel();
    if (params.classes->bad_offsets) return;
    uint64_t first = 0;
    for (int earlier = 0; earlier < MEDIUM_CLASS; earlier++) first += params.classes->sizes[earlier];
    for (uint64_t segment = blockIdx.x; segment < params.classes->sizes[MEDIUM_CLASS]; segment += gridDim.x) {
        const ListedSegments listed{params.segments + first + segment};
        sort_tile<Bits>(params.tile, WholeSegment(0, listed.start(0), listed.length(0)));
        __syncthreads();
    }
}

KERNEL(short_segments_32, listed_params, 128, 5) { sort_short_segments<uint32_t>(params); }
KERNEL(short_segments_64, listed_params, 128, 4) { sort_short_segments<uint64_t>(params); }
KERNEL(segments_32, listed_params, 512, 1) { sort_segments<uint32_t>(params); }
KERNEL(segments_64, listed_params, 512, 1) { sort_segments<uint64_t>(params); }
