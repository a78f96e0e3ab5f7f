// Lists the work of the finish, from the exact sizes of the last level's buckets. Where it can, a level makes
// its buckets smaller than a block, so that a sample's errors seldom overflow one. Here neighbours are joined
// into bundles that fill it.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/search.cuh"
#include "gpu/device/spans.cuh"
#include "gpu/sort/finish/params.h"
#include "gpu/sort/gather/buckets.cuh"

struct BundleStorage {
    uint32_t scan_storage[WARP_THREADS];
    uint32_t starts[MAX_DIGITS + 1];
    uint32_t first_tile[2];                     // at the front and the back of the list
    uint32_t listed_at[MAX_DIGITS];             // of the bundle that a digit leads
    uint32_t tiles_before[MAX_DIGITS];          // at both ends
    uint32_t alone[MAX_DIGITS / WARP_THREADS];  // a bit for each bucket that joins no other
    uint16_t ends[MAX_DIGITS];                  // of the bundle that a digit would lead
    uint16_t jumps[MAX_DIGITS];
    uint8_t leads[MAX_DIGITS];
    uint8_t constant[MAX_DIGITS];
};
static_assert(sizeof(BundleStorage) <= BUNDLE_SHARED_SIZE, "the host sizes this");

// Up to MAX_DIGITS neighbouring buckets of one segment.
struct BucketRange {
    uint32_t first, count;
    uint32_t zero_digit, nan_digit;  // of the segment
    bool sorts_at_back;              // bundles that fit a block go to the back of the list
};

// Thread d looks after the range's d-th bucket, and digits count from the range's first.
struct Bundler {
    const bundle_params &params;
    passed_segment segment;
    BucketRange range;
    BundleStorage &storage;

    DEVICE uint32_t size(uint32_t first, uint32_t end) const {
        return storage.starts[end] - storage.starts[first];
    }
    DEVICE uint32_t bundle_size(uint32_t leader) const { return size(leader, storage.ends[leader]); }

    // The first digit from `first` on that joins no other, or the range's end.
    DEVICE uint32_t next_alone(uint32_t first) const {
        uint32_t word = first / WARP_THREADS,
                 bits = storage.alone[word] >> first % WARP_THREADS << first % WARP_THREADS;
        while (!bits && ++word < block_warps()) bits = storage.alone[word];
        return bits ? word * WARP_THREADS + trailing_zeros(bits) : range.count;
    }

    DEVICE void find_bundles() const {
        const uint32_t digit = threadIdx.x;
        if (digit < range.count) {
            const uint32_t joined = prefix_length_in_fours(next_alone(digit) - digit, [&](uint32_t more) {
                return size(digit, digit + more + 1) <= params.bundle_length;
            });
            storage.ends[digit] = static_cast<uint16_t>(digit + greater(joined, 1u));
        }
        __syncthreads();
        // A digit leads if a bundle starts there: digit 0 does, and so does the digit after each bundle.
        // Pointer jumping follows that chain, twice as far in each round.
        uint32_t jump = digit < range.count ? storage.ends[digit] : range.count;
        for (uint32_t reach = 1; reach < range.count; reach *= 2) {
            const bool passes_on = jump < range.count && storage.leads[digit];
            storage.jumps[digit] = static_cast<uint16_t>(jump);
            __syncthreads();
            if (passes_on) storage.leads[jump] = 1;
            if (jump < range.count) jump = storage.jumps[jump];
            __syncthreads();
        }
    }

    DEVICE bool may_show_ties(uint32_t leader) const {
        const auto holds = [&](uint32_t digit) {
            return digit >= range.first + leader && digit < range.first + storage.ends[leader];
        };
        return params.order.kind == KEY_FLOAT && (holds(range.zero_digit) || holds(range.nan_digit));
    }

    DEVICE tile_kind kind_of(uint32_t leader) const {
        if (storage.ends[leader] == leader + 1 && storage.constant[leader]) return TILE_COPY;
        if (bundle_size(leader) > params.capacity) return TILE_OVERSIZED;
        return range.sorts_at_back && may_show_ties(leader) ? TILE_MAY_SHOW_TIES : TILE_SORT;
    }

    DEVICE bool goes_to_back(uint32_t leader) const {
        const tile_kind kind = kind_of(leader);
        return kind == TILE_COPY || kind == TILE_OVERSIZED ? params.copies_at_back : range.sorts_at_back;
    }

    DEVICE uint32_t tile_length_of(uint32_t leader) const {
        return goes_to_back(leader) ? params.capacity : params.piece_length;
    }

    // What the kernels at the back XOR into the keys' top 32 bits. The floats of most bundles lie on one side
    // of zero, and so sort like integers. Those of a TILE_MAY_SHOW_TIES are first turned into signed
    // integers.
    DEVICE uint32_t flip_of(uint32_t leader) const {
        const auto flip = static_cast<uint32_t>(params.order.flip >> (params.order.width == 8 ? 32 : 0));
        if (params.order.kind != KEY_FLOAT) return flip;
        if (kind_of(leader) == TILE_MAY_SHOW_TIES) return flip ? ~0u >> 1 : 1u << 31;
        return range.first + leader < range.zero_digit ? ~0u : 0;
    }

    DEVICE void list_tile(uint32_t leader, uint32_t tile) const {
        const uint32_t length = bundle_size(leader), offset = tile * tile_length_of(leader);
        // A bucket that is its whole segment has a full run in every tile, so its place is known without a
        // search.
        const uint32_t passed = length == segment.length ? offset / segment.tile_length : 0;
        const run_source runs =
            runs_from(runs_of(segment, range.first + leader, range.first + storage.ends[leader]), passed,
                      offset - passed * segment.tile_length);
        const bool back = goes_to_back(leader);
        const uint32_t index = storage.first_tile[back] + storage.listed_at[leader] + tile;
        write_listed(&params.list.tiles[back ? params.list.capacity - 1 - index : index],
                     {runs,
                      segment.row,
                      segment.start + storage.starts[leader],
                      offset,
                      lesser(tile_length_of(leader), length - offset),
                      {back ? flip_of(leader) : length},
                      static_cast<uint32_t>(kind_of(leader))});
    }

    DEVICE void list_bundles() const {
        const uint32_t digit = threadIdx.x;
        const bool leads = digit < range.count && storage.leads[digit] && bundle_size(digit);
        const uint32_t tiles = leads ? (bundle_size(digit) - 1) / tile_length_of(digit) + 1 : 0;
        const bool back = leads && goes_to_back(digit);
        const BlockSum at_front = block_sum(back ? 0 : tiles, storage.scan_storage);
        __syncthreads();
        const BlockSum at_back = block_sum(back ? tiles : 0, storage.scan_storage);
        if (digit < 2)
            storage.first_tile[digit] =
                atomicAdd(&params.list.counts[digit], digit ? at_back.total : at_front.total);
        if (leads) storage.listed_at[digit] = back ? at_back.before : at_front.before;
        storage.tiles_before[digit] = at_front.before + at_back.before;
        const bool any_long = block_any(tiles > 1);

        if (leads && kind_of(digit) == TILE_OVERSIZED) {
            append_span(params.oversized, segment.row, segment.start + storage.starts[digit],
                        bundle_size(digit));
        }
        // A heavy key may have thousands of tiles, so the threads then share out all of them.
        const uint32_t count = any_long ? at_front.total + at_back.total : leads ? digit + 1 : 0;
        KEEP_ROLLED for (uint32_t index = digit; index < count; index += blockDim.x) {
            const auto starts_before = [&](uint32_t other) { return storage.tiles_before[other] <= index; };
            const uint32_t leader = any_long ? prefix_length_in_fours(range.count, starts_before) - 1 : digit;
            list_tile(leader, any_long ? index - storage.tiles_before[leader] : 0);
        }
    }

    // start_of(digit) is where a digit's bucket starts in the segment; it is also asked for the range's end.
    // is_constant(digit, size) says whether all its keys are known to tie. Passes barriers.
    template <class StartOf, class IsConstant>
    DEVICE void run(StartOf start_of, IsConstant is_constant) const {
        const uint32_t digit = threadIdx.x;
        bool stays_alone = false;
        if (digit < range.count) {
            const uint32_t start = start_of(range.first + digit), end = start_of(range.first + digit + 1);
            storage.starts[digit + 1] = end;
            if (digit == 0) storage.starts[0] = start;
            storage.constant[digit] = is_constant(range.first + digit, end - start);
            storage.leads[digit] = digit == 0;
            // A heavy key only needs copying, and would overfill a bin in the sort of any bundle that it
            // joined.
            stays_alone = storage.constant[digit] && end - start > params.bundle_length / 4;
        }
        const uint32_t alone = __ballot_sync(~0u, stays_alone);
        if (lane_id() == 0) storage.alone[warp_id()] = alone;
        __syncthreads();
        find_bundles();
        __syncthreads();
        list_bundles();
        __syncthreads();
    }
};
