// Lists the work of the finish, from the exact sizes of the last level's buckets. Buckets are made much
// smaller than a block, so that a sample's errors seldom overflow one; here neighbours are joined into
// bundles that fill it.
#include "gpu/device/block.cuh"
#include "gpu/device/spans.cuh"
#include "gpu/sort/partition/level.cuh"

struct BundleStorage {
    uint32_t scan_storage[WARP_THREADS];
    uint32_t starts[MAX_DIGITS + 1];
    uint32_t first_tile[2];                            // at the front and the back of the list
    uint32_t listed_at[MAX_DIGITS];                    // of the bundle that a digit leads
    uint32_t long_leaders[MAX_DIGITS / WARP_THREADS];  // a bit for each bundle of several tiles
    uint16_t ends[MAX_DIGITS];                         // of the bundle that a digit would lead
    uint16_t jumps[MAX_DIGITS];
    uint8_t leads[MAX_DIGITS];
    uint8_t constant[MAX_DIGITS];
};
static_assert(sizeof(BundleStorage) <= BUNDLE_SHARED_SIZE, "the host sizes this");

// Thread d looks after digit d.
struct Bundler {
    const bundle_params &params;
    const level_segment &segment;
    BundleStorage &storage;

    DEVICE uint32_t size(uint32_t first, uint32_t end) const {
        return storage.starts[end] - storage.starts[first];
    }
    DEVICE uint32_t bundle_size(uint32_t leader) const { return size(leader, storage.ends[leader]); }

    DEVICE void load_digits() const {
        const uint32_t digit = threadIdx.x;
        if (digit == 0) storage.starts[segment.digits] = segment.length;
        if (digit >= segment.digits) return;
        storage.starts[digit] = params.level.starts[segment.first_bucket + digit];
        storage.constant[digit] = is_constant(params.level, segment, digit, params.order);
        storage.leads[digit] = digit == 0;
    }

    // A heavy key only needs copying, and would overfill a bin in the sort of any bundle that it joined.
    DEVICE bool stays_alone(uint32_t digit) const {
        return storage.constant[digit] && size(digit, digit + 1) > params.bundle_length / 4;
    }

    DEVICE void find_bundles() const {
        const uint32_t digit = threadIdx.x;
        if (digit < segment.digits) {
            uint32_t end = digit + 1;
            if (!stays_alone(digit)) {
                while (end < segment.digits && size(digit, end + 1) <= params.bundle_length &&
                       !stays_alone(end))
                    end++;
            }
            storage.ends[digit] = static_cast<uint16_t>(end);
        }
        __syncthreads();
        // Digit 0 leads, and so does the end of each bundle. Each round doubles the length of that chain.
        uint32_t jump = digit < segment.digits ? storage.ends[digit] : segment.digits;
        for (uint32_t reach = 1; reach < segment.digits; reach *= 2) {
            const bool passes_on = jump < segment.digits && storage.leads[digit];
            storage.jumps[digit] = static_cast<uint16_t>(jump);
            __syncthreads();
            if (passes_on) storage.leads[jump] = 1;
            if (jump < segment.digits) jump = storage.jumps[jump];
            __syncthreads();
        }
    }

    DEVICE bool may_show_ties(uint32_t leader) const {
        const auto holds = [&](uint32_t digit) { return digit >= leader && digit < storage.ends[leader]; };
        return params.order.kind == KEY_FLOAT && (holds(segment.zero_digit) || holds(segment.nan_digit));
    }

    DEVICE tile_kind kind_of(uint32_t leader) const {
        if (storage.ends[leader] == leader + 1 && storage.constant[leader]) return TILE_COPY;
        if (bundle_size(leader) > params.capacity) return TILE_OVERSIZED;
        return params.keys_only && may_show_ties(leader) ? TILE_MAY_SHOW_TIES : TILE_SORT;
    }

    DEVICE bool goes_to_back(uint32_t leader) const {
        return params.keys_only && kind_of(leader) != TILE_OVERSIZED;
    }

    // What finish_keys XORs into the keys. The floats of most bundles lie on one side of zero, and so sort
    // like integers. Those of a TILE_MAY_SHOW_TIES are first turned into signed integers.
    DEVICE uint32_t flip_of(uint32_t leader) const {
        const auto flip = static_cast<uint32_t>(params.order.flip);
        if (params.order.kind != KEY_FLOAT) return flip;
        if (kind_of(leader) == TILE_MAY_SHOW_TIES) return flip ? ~0u >> 1 : 1u << 31;
        return leader < segment.zero_digit ? ~0u : 0;
    }

    DEVICE void list_tile(uint32_t leader, uint32_t tile) const {
        const uint32_t length = bundle_size(leader), offset = tile * params.capacity;
        // A bucket that is its whole segment has a full run in every tile, so its place is known without a
        // search.
        const uint32_t passed = length == segment.length ? offset / segment.tile_length : 0;
        const run_source runs = runs_from(runs_of(segment, leader, storage.ends[leader]), passed,
                                          offset - passed * segment.tile_length);
        const bool back = goes_to_back(leader);
        const uint32_t index = storage.first_tile[back] + storage.listed_at[leader] + tile;
        write_listed(&params.list.tiles[back ? params.list.capacity - 1 - index : index],
                     {runs,
                      segment.row,
                      segment.start + storage.starts[leader],
                      offset,
                      lesser(params.capacity, length - offset),
                      {back ? flip_of(leader) : length},
                      static_cast<uint32_t>(kind_of(leader))});
    }

    DEVICE void list_bundles() const {
        const uint32_t digit = threadIdx.x;
        const bool leads = digit < segment.digits && storage.leads[digit] && bundle_size(digit);
        const uint32_t tiles = leads ? (bundle_size(digit) - 1) / params.capacity + 1 : 0;
        const bool back = leads && goes_to_back(digit);
        const BlockSum at_front = block_sum(back ? 0 : tiles, storage.scan_storage);
        __syncthreads();
        const BlockSum at_back = block_sum(back ? tiles : 0, storage.scan_storage);
        if (digit < 2)
            storage.first_tile[digit] =
                atomicAdd(&params.list.counts[digit], digit ? at_back.total : at_front.total);
        if (leads) storage.listed_at[digit] = back ? at_back.before : at_front.before;
        const uint32_t long_leaders = __ballot_sync(~0u, tiles > 1);
        if (lane_id() == 0) storage.long_leaders[warp_id()] = long_leaders;
        const bool any_long = __syncthreads_or(tiles > 1);

        if (leads) list_tile(digit, 0);
        if (leads && kind_of(digit) == TILE_OVERSIZED) {
            append_span(params.oversized, segment.row, segment.start + storage.starts[digit],
                        bundle_size(digit));
        }
        if (any_long) list_further_tiles();
    }

    // Lists the other tiles of bundles that have several. Each bundle starts at another warp, since most have
    // tiles for only a few threads.
    DEVICE void list_further_tiles() const {
        uint32_t turn = 0;
        for (uint32_t word = 0; word < block_warps(); word++) {
            for (uint32_t leaders = storage.long_leaders[word]; leaders; leaders &= leaders - 1) {
                const uint32_t leader = word * WARP_THREADS + trailing_zeros(leaders);
                const uint32_t length = bundle_size(leader);
                for (uint64_t tile = (threadIdx.x + turn) % blockDim.x + 1; tile * params.capacity < length;
                     tile += blockDim.x) {
                    list_tile(leader, static_cast<uint32_t>(tile));
                }
                turn += WARP_THREADS;
            }
        }
    }
};

KERNEL(bundle_buckets, bundle_params, 256, 4) {
    wait_for_previous_kernel();
    const uint32_t count = params.level.counts->segments;
    for (uint32_t index = blockIdx.x; index < count; index += gridDim.x) {
        const level_segment segment = params.level.segments[index];
        const Bundler bundler{params, segment, *shared_at<BundleStorage>(0)};
        bundler.load_digits();
        __syncthreads();
        bundler.find_bundles();
        __syncthreads();
        bundler.list_bundles();
        __syncthreads();
    }
}
