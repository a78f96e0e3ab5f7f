// Finishes buckets of 32-bit keys that carry nothing and whose ties cannot show. Such a key is its own word,
// so this needs half the shared memory traffic of finish_buckets.cu.
#include "block/runs.cuh"
#include "block/word_sort.cuh"
#include "thread/key.cuh"

constexpr int N = ITEMS_PER_THREAD;

// A crowd is often one repeated key, which the windows find sorted within a few rounds.
constexpr uint32_t ROUNDS_FOR_CROWD = 4;

DEVICE void load_bucket(Words &keys, const finish_params &params, const bucket_tile &tile) {
    const RunMap<N> map{shared_at<uint32_t>(params.shared.heads), shared_at<uint32_t>(params.shared.words),
                        shared_at<uint32_t>(params.shared.exchange)};
    map.locate(keys, params.runs, tile.runs, tile.length);
    const Packing<uint32_t> packing(params.survey, true);
    const column source = packing.narrowed(params.source.keys);
    const StripedPrefix<N> holds(tile.length);
    with_word<2, 4>(source.width, [&](auto word) {
        const auto *const first = segment_start<decltype(word)>(source, tile.row, tile.runs.start);
        UNROLL for (int i = 0; i < N; i++) {
            if (holds(i)) keys[i] = first[keys[i]];
        }
    });
    packing.unpack(keys);
}

DEVICE void sort_whole_tile(const WordTile &tile, uint32_t length) {
    const uint32_t own = threadIdx.x * N;
    Words words;
    UNROLL for (uint32_t &word : words) word = PADDING_WORD;
    if (own < length) tile.load(words, own);
    WordNetwork{tile, length}.sort(words, 1u << bit_length(length - 1));
    if (own < length) tile.store(words, own);
    __syncthreads();
}

DEVICE void sort_ranks(const Words &ranks, const CountingSort &counting) {
    const StripedPrefix<N> holds(counting.length);
    RankRange<uint32_t> range;
    UNROLL for (int i = 0; i < N; i++) {
        if (holds(i)) range.add(ranks[i]);
    }
    counting.clear();
    range = range.over_block(counting.exchange);

    const BitSpread<uint32_t> bin_of(range.low, range.high, CountingSort::bin_count());
    const uint32_t fullest = counting.count(ranks, bin_of);
    counting.place<false>(ranks, bin_of);
    const uint32_t possible_keys = (range.high - range.low) >> range.constant_low_bits();
    if (possible_keys < CountingSort::bin_count() - CountingSort::bin_count() / 16) return; // one to a bin

    const bool crowd = fullest > CROWD;
    if (!counting.sort_windows(crowd ? ROUNDS_FOR_CROWD : rounds_for_bin(fullest)) && crowd) {
        sort_whole_tile(counting.tile, counting.length);
    }
}

DEVICE void finish_bucket(const finish_params &params, const bucket_tile &tile) {
    const ReversibleRanker<uint32_t> ranker(params.order);
    const CountingSort counting{WordTile{shared_at<uint32_t>(params.shared.words)}, shared_at<uint32_t>(params.shared.bins),
                                shared_at<uint32_t>(params.shared.exchange), tile.length};
    uint32_t *const target = segment_start<uint32_t>(params.target.keys, tile.row, tile.bucket_start + tile.offset);
    Words keys;
    load_bucket(keys, params, tile);
    if (tile.kind == TILE_SORT) {
        ranker.to_ranks(keys);
        sort_ranks(keys, counting);
        if (warp_first_slot<N>() < tile.length) {
            UNROLL for (int i = 0; i < N; i++) keys[i] = counting.tile[striped_slot<N>(i)];
            ranker.to_keys(keys);
        }
    }
    const StripedPrefix<N> holds(tile.length);
    UNROLL for (int i = 0; i < N; i++) {
        if (holds(i)) (target + striped_slot<N>(0))[i * WARP_THREADS] = keys[i];
    }
    __syncthreads();
}

KERNEL(lone_key_buckets, finish_params, 512, 3) {
    wait_for_previous_kernel();
    const uint32_t count = params.list.counts[1];
    for (uint32_t listed = blockIdx.x; listed < count; listed += gridDim.x) {
        const bucket_tile tile = params.list.tiles[params.list.capacity - 1 - listed];
        finish_bucket(params, tile);
    }
}
