// Finishes buckets of 32-bit keys that carry nothing, in fewer registers than finish.cu. A bucket of
// floats whose ties show is left to that kernel.
#include "gpu/device/keys.cuh"
#include "gpu/device/standby.cuh"
#include "gpu/sort/finish/list.cuh"
#include "gpu/sort/gather/digit_runs.cuh"
#include "gpu/sort/gather/tile_list.cuh"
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

template <class LookAhead>
DEVICE void finish_bucket(const finish_params &params, const bucket_tile &tile, RunBounds own_run,
                          LookAhead look_ahead) {
    Packed keys;
    load_bucket(keys, params, tile, own_run);
    wait_for_copies();
    // The radix passes take keys that carry nothing from their place in the output.
    if (uniform(tile.kind) == TILE_COPY || uniform(tile.kind) == TILE_OVERSIZED) {
        __syncthreads();
        look_ahead();
        return store_bucket(params, tile, [&](int item) { return keys[item]; });
    }

    const PackedTile sorted{shared_at<uint32_t>(params.tile.shared.packed)};
    const CountingSort counting{sorted, shared_at<uint32_t>(params.tile.shared.bins),
                                shared_at<uint32_t>(params.tile.shared.scan_storage), tile.length};
    if (uniform(tile.kind) != TILE_MAY_SHOW_TIES) {
        UNROLL for (uint32_t &key : keys) key ^= tile.flip;
        sort_words(keys, counting);
        look_ahead();
        return store_bucket(
            params, tile, [own = sorted.striped(), flip = tile.flip](int item) { return own[item] ^ flip; });
    }

    // The bits of floats around zero are far from even, so these keys are spread by value. That needs a range
    // that is neither tiny nor huge.
    using Values = ValueSpread<uint32_t>;
    uint32_t largest = 0;
    UNROLL for (const uint32_t key : keys) largest = greater(largest, key & ~Values::sign);
    const bool is_unfit = OrderedBits<uint32_t>{params.tile.order}.shows_ties(keys) ||
                          largest >= __float_as_uint(Values::GREATEST_WIDTH);
    const bool has_width = __syncthreads_or(largest > __float_as_uint(Values::LEAST_WIDTH));
    if (__syncthreads_or(is_unfit) || !has_width) {
        if (opaque(threadIdx.x) == 0) list_again(params.list, tile);
        return look_ahead();
    }
    UNROLL for (uint32_t &key : keys) key = mirror_negative(key) ^ tile.flip;
    sort_words<Values>(keys, counting);
    look_ahead();
    store_bucket(params, tile, [own = sorted.striped(), flip = tile.flip](int item) {
        return mirror_negative(own[item] ^ flip);
    });
}

KERNEL(finish_keys, finish_params, 512, ARCHITECTURE >= 100 ? 2 : 3) {
    if (params.declined ? has_declined(params.declined) : stands_by(params.standby)) return;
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
