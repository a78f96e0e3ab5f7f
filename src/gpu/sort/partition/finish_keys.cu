// Finishes buckets of 32-bit keys that carry nothing, in fewer registers than finish.cu. A bucket of
// floats whose ties show is left to that kernel.
#include "gpu/device/keys.cuh"
#include "gpu/sort/gather/digit_runs.cuh"
#include "gpu/sort/partition/level.cuh"
#include "gpu/sort/partition/tile_list.cuh"
#include "gpu/sort/survey/half_width.cuh"
#include "gpu/sort/tile/keys_only.cuh"

constexpr int N = ITEMS_PER_THREAD;

DEVICE void load_bucket(Packed &keys, const finish_params &params, const bucket_tile &tile,
                        RunBounds own_run) {
    const RunMap<N> map{shared_at<uint32_t>(params.tile.shared.heads),
                        shared_at<uint32_t>(params.tile.shared.packed),
                        shared_at<uint32_t>(params.tile.shared.scan_storage)};
    const HalfWidth<uint32_t> halving(&shared_at<tile_cursor>(params.tile.shared.cursor)->survey, true);
    Packed distances;
    map.mark_runs(params.runs, tile.runs, tile.length, own_run, [](uint32_t, uint32_t) {});
    map.find_distances(distances);
    load_gathered_keys(keys, distances, params.tile.source.keys, halving, tile);
}

template <class KeyAt>
DEVICE void store_bucket(const finish_params &params, const bucket_tile &tile, KeyAt key_at) {
    uint32_t *const own =
        opaque(segment_start<uint32_t>(params.tile.target.keys, tile.row, tile.bucket_start + tile.offset) +
               striped_slot<N>(0));
    for_held_groups<N>(tile.length, [&](int first, auto holds) {
        uint32_t keys[ITEM_GROUP];
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) keys[i] = key_at(first + i);
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
            if (holds(first + i)) own[(first + i) * WARP_THREADS] = keys[i];
        }
    });
}

DEVICE void list_for_packed_sort(const finish_params &params, bucket_tile tile) {
    tile.bucket_length = tile.length;
    tile.kind = TILE_SORT;
    write_listed(&params.list.tiles[atomicAdd(&params.list.counts[0], 1u)], tile);
}

// Reverses the order of negative floats, so that all ascend as signed integers. It is its own inverse.
DEVICE uint32_t mirror_negative(uint32_t bits) { return bits >> 31 ? bits ^ ~0u >> 1 : bits; }

template <class LookAhead>
DEVICE void finish_bucket(const finish_params &params, const bucket_tile &tile, RunBounds own_run,
                          LookAhead look_ahead) {
    Packed keys;
    load_bucket(keys, params, tile, own_run);
    wait_for_copies();
    if (uniform(tile.kind) == TILE_COPY) {
        __syncthreads();
        look_ahead();
        return store_bucket(params, tile, [&](int item) { return keys[item]; });
    }

    if (uniform(tile.kind) == TILE_MAY_SHOW_TIES) {
        if (__syncthreads_or(OrderedBits<uint32_t>{params.tile.order}.shows_ties(keys))) {
            if (opaque(threadIdx.x) == 0) list_for_packed_sort(params, tile);
            return look_ahead();
        }
        UNROLL for (uint32_t &key : keys) key = mirror_negative(key);
    }

    const PackedTile sorted{shared_at<uint32_t>(params.tile.shared.packed)};
    UNROLL for (uint32_t &key : keys) key ^= tile.flip;
    sort_words<false>(keys, {sorted, shared_at<uint32_t>(params.tile.shared.bins),
                             shared_at<uint32_t>(params.tile.shared.scan_storage), tile.length});
    look_ahead();
    const auto own = sorted.striped();
    const uint32_t flip = tile.flip;
    if (uniform(tile.kind) == TILE_MAY_SHOW_TIES)
        return store_bucket(params, tile, [&](int item) { return mirror_negative(own[item] ^ flip); });
    store_bucket(params, tile, [&](int item) { return own[item] ^ flip; });
}

// The shared memory of sm_120 holds only two such blocks.
KERNEL(finish_keys, finish_params, 512, ARCHITECTURE >= 120 ? 2 : 3) {
    wait_for_previous_kernel();
    for_tiles(
        params.list.counts[1], params.tail_blocks, params.runs, params.survey,
        *shared_at<tile_cursor>(params.tile.shared.cursor),
        [&](bucket_tile *shared, uint32_t index) {
            fetch_struct(shared, &params.list.tiles[params.list.capacity - 1 - index]);
        },
        [&](const bucket_tile &tile, RunBounds own_run, auto look_ahead) {
            finish_bucket(params, tile, own_run, look_ahead);
        });
}
