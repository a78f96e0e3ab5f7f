// Checks ragged offsets and lists all but the tiny segments by length, on the device, so that a captured
// graph replays with other offsets. If any offset is bad, nothing is listed and every element keeps its
// place.
#include "gpu/device/copy.cuh"
#include "gpu/device/spans.cuh"
#include "gpu/sort/segments/params.h"
#include "lanesort.h"

constexpr uint32_t UNLISTED = SEGMENT_CLASSES;

// A negative offset comes out beyond any length.
DEVICE uint64_t offset_at(const segments_params &params, uint64_t index) {
    return static_cast<uint64_t>(params.offset_width == 4
                                     ? static_cast<const int32_t *>(params.offsets)[index]
                                     : static_cast<const int64_t *>(params.offsets)[index]);
}

DEVICE uint32_t class_of(const segments_params &params, uint64_t length) {
    if (length <= TINY_LENGTH || length > params.capacity) return UNLISTED;
    return length > params.network_limit ? uint32_t{MEDIUM_CLASS} : bit_length(length - 1);
}

KERNEL(count_segments, segments_params, 256, 8) {
    wait_for_previous_kernel();
    uint32_t *const sizes = shared_at<uint32_t>(0);
    if (threadIdx.x < SEGMENT_CLASSES) sizes[threadIdx.x] = 0;
    __syncthreads();
    // Without segments the one offset bounds none, and the loop would not see it.
    bool bad = !params.segments && params.offsets && offset_at(params, 0) > params.length;
    uint32_t longest = 0;
    for (uint64_t index = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; index < params.segments;
         index += uint64_t{gridDim.x} * blockDim.x) {
        const uint64_t start = offset_at(params, index), end = offset_at(params, index + 1);
        bad |= start > end || end > params.length;
        longest = greater(longest, static_cast<uint32_t>(lesser<uint64_t>(end - start, SMALL_LENGTH + 1)));
        if (class_of(params, end - start) != UNLISTED) atomicAdd(&sizes[class_of(params, end - start)], 1u);
    }
    if (__syncthreads_or(bad) && threadIdx.x == 0) atomicOr(&params.classes->bad_offsets, 1u);
    longest = warp_max(longest);
    if (lane_id() == 0 && longest > TINY_LENGTH && longest > load_relaxed(&params.classes->longest))
        atomicMax(&params.classes->longest, longest);
    if (threadIdx.x < SEGMENT_CLASSES && sizes[threadIdx.x])
        atomicAdd(&params.classes->sizes[threadIdx.x], counter64{sizes[threadIdx.x]});
}

// For each class, where the block's segments go in the list, and how many they are.
struct ListingStorage {
    uint64_t places[SEGMENT_CLASSES];
    uint32_t sizes[SEGMENT_CLASSES];
};
static_assert(sizeof(ListingStorage) <= SCAN_STORAGE_SIZE, "the host sizes this");

KERNEL(list_segments, segments_params, 256, 6) {
    wait_for_previous_kernel();
    const bool bad = params.classes->bad_offsets;
    if (grid_thread() == 0 && params.status_out)
        *params.status_out = bad ? LANESORT_INVALID_ARGUMENT : LANESORT_OK;
    const uint32_t unlisted = longest_unlisted(params.classes, params.segments);
    if (bad || params.classes->longest <= unlisted) return;

    auto &[places, sizes] = *shared_at<ListingStorage>(0);
    const bool serves_class = threadIdx.x < SEGMENT_CLASSES;
    uint64_t class_start = 0;
    for (uint32_t earlier = 0; serves_class && earlier < threadIdx.x; earlier++)
        class_start += params.classes->sizes[earlier];

    for (uint64_t first = uint64_t{blockIdx.x} * blockDim.x; first < params.segments;
         first += uint64_t{gridDim.x} * blockDim.x) {
        const uint64_t index = first + threadIdx.x;
        const uint64_t start = index < params.segments ? offset_at(params, index) : 0;
        const uint64_t length = index < params.segments ? offset_at(params, index + 1) - start : 0;
        const uint32_t own_class = length > unlisted ? class_of(params, length) : UNLISTED;
        if (length > params.capacity) append_span(params.long_segments, 0, start, length);
        if (lists_length(&params.wide_segments, length))
            append_span(params.wide_segments.list, 0, start, length);
        if (serves_class) sizes[threadIdx.x] = 0;
        __syncthreads();
        const uint32_t in_block = own_class != UNLISTED ? atomicAdd(&sizes[own_class], 1u) : 0;
        __syncthreads();
        if (serves_class && sizes[threadIdx.x]) {
            places[threadIdx.x] =
                class_start + atomicAdd(&params.classes->filled[threadIdx.x], counter64{sizes[threadIdx.x]});
        }
        __syncthreads();
        if (own_class != UNLISTED)
            params.listed[places[own_class] + in_block] = start << SEGMENT_LENGTH_BITS | length;
    }
}

DEVICE void keep_range(const copy_columns &copy, uint64_t start, uint64_t end) {
    const uint64_t tile_length = uint64_t{blockDim.x} * ITEMS_PER_THREAD;
    for (start += blockIdx.x * tile_length; start < end; start += gridDim.x * tile_length) {
        copy_items(copy, 0, start, static_cast<uint32_t>(lesser(tile_length, end - start)));
    }
}

// Copies the elements before the first segment and after the last.
KERNEL(keep_outside, segments_params, 256, 4) {
    wait_for_previous_kernel();
    const bool sorted_any = params.segments && !params.classes->bad_offsets;
    KEEP_ROLLED for (int after = 0; after < 2; after++) {
        const uint64_t edge = sorted_any ? offset_at(params, after ? params.segments : 0) : 0;
        keep_range(params.copy, after ? edge : 0, after ? params.length : edge);
    }
}
