// Finishes buckets of 32-bit keys that carry nothing. Such a key is its own word, so this needs half the
// shared memory traffic of finish_buckets.cu. A bucket of floats that is sorted here holds no zero and no
// NaN: its ties cannot show, and all its keys have one sign.
#include "block/runs.cuh"
#include "block/tile_list.cuh"
#include "block/word_sort.cuh"
#include "thread/key.cuh"

constexpr int N = ITEMS_PER_THREAD;

DEVICE void load_bucket(Words &keys, const finish_params &params, const bucket_tile &tile) {
    const RunMap<N> map{shared_at<uint32_t>(params.shared.heads), shared_at<uint32_t>(params.shared.words),
                        shared_at<uint32_t>(params.shared.exchange)};
    const Packing<uint32_t> packing(params.survey, true);
    Words sources;
    map.locate(sources, params.runs, tile.runs, tile.length);
    load_gathered_keys(keys, sources, params.source.keys, packing, tile);
}

DEVICE void sort_words(const Words &words, const CountingSort &counting) {
    Bounds<uint32_t> bounds;
    with_held_slots<N>(counting.length, [&](auto holds) {
        UNROLL for (int i = 0; i < N; i++) {
            if (holds(i)) bounds.add(words[i]);
        }
    });
    counting.clear();
    bounds = over_block(bounds, counting.exchange);

    const BitSpread<uint32_t> bin_of(bounds.low, bounds.high, CountingSort::bin_count());
    const uint32_t fullest = counting.count(words, bin_of);
    counting.place<false>(words, bin_of);
    const bool one_key_a_bin = bounds.high - bounds.low < CountingSort::bin_count() / 16 * 15;
    if (one_key_a_bin) return;

    const bool crowd = fullest > CROWD;
    if (!counting.sort_windows(crowd ? ROUNDS_FOR_CROWD : rounds_for_bin(fullest)) && crowd) {
        sort_tile_by_network(counting.tile, counting.length, counting.length);
    }
}

template <class KeyAt>
DEVICE void store_bucket(const finish_params &params, const bucket_tile &tile, KeyAt key_at) {
    uint32_t *const own =
        segment_start<uint32_t>(params.target.keys, tile.row, tile.bucket_start + tile.offset) +
        striped_slot<N>(0);
    with_held_slots<N>(tile.length, [&](auto holds) {
        UNROLL for (int i = 0; i < N; i++) {
            if (holds(i)) own[i * WARP_THREADS] = key_at(i);
        }
    });
}

DEVICE void finish_bucket(const finish_params &params, const bucket_tile &tile) {
    Words keys;
    load_bucket(keys, params, tile);
    if (uniform(uint32_t{tile.kind}) == TILE_COPY)
        return store_bucket(params, tile, [&](int item) { return keys[item]; });

    const WordTile sorted{shared_at<uint32_t>(params.shared.words)};

    UNROLL for (uint32_t &key : keys) key ^= tile.flip;
    sort_words(keys, {sorted, shared_at<uint32_t>(params.shared.bins),
                      shared_at<uint32_t>(params.shared.exchange), tile.length});
    const auto own = sorted.striped();
    const uint32_t flip = tile.flip;
    store_bucket(params, tile, [&](int item) { return own[item] ^ flip; });
}

KERNEL(lone_key_buckets, finish_params, 512, 3) {
    wait_for_previous_kernel();
    for_tiles(
        params.list.counts[1], params.look_ahead, *shared_at<tile_cursor>(params.shared.cursor),
        [&](bucket_tile *shared, uint32_t index) {
            fetch_struct(shared, &params.list.tiles[params.list.capacity - 1 - index]);
        },
        [&](const bucket_tile &tile, const bucket_tile &later) {
            if (params.look_ahead)
                prefetch_tile(later, params.runs,
                              Packing<uint32_t>(params.survey, true).narrowed(params.source.keys),
                              params.source.values);
            finish_bucket(params, tile);
        });
}
