// The finish for smooth keys whose whole item is one word: a key alone, or a 32-bit key above its index. It
// sorts the words themselves, by one counting step and the windows of counting_sort.cuh. That takes less
// shared memory than finish.cu, which leaves L1 for the many loads of short runs, and a block loads its next
// bundle before it has stored the present one.
//
// It has no slower methods. A bundle whose keys cluster, or whose ties show, is listed again for finish.cu,
// or left to radix passes if it is too long for that.
#include "gpu/device/spans.cuh"
#include "gpu/device/standby.cuh"
#include "gpu/sort/finish/list.cuh"
#include "gpu/sort/finish/numbered_runs.cuh"
#include "gpu/sort/gather/tile_list.cuh"
#include "gpu/sort/tile/counting_sort.cuh"

constexpr int WINDOW = ITEMS_PER_THREAD;
constexpr uint32_t MOST_IN_BIN = 12 * HALF_WINDOW, MOST_ROUNDS = MOST_IN_BIN / HALF_WINDOW + 2;

// Its parts are live at the same time.
struct WordsScratch {
    uint64_t bounds[2 * WARP_THREADS];
    uint32_t bin_sums[WARP_THREADS];
    RunScratch runs;
};
static_assert(sizeof(WordsScratch) <= SCAN_STORAGE_SIZE, "it lies in the scan storage");

template <class Key, bool HasIndex>
struct WordsBundle {
    using Word = std::conditional_t<HasIndex, uint64_t, Key>;
    static constexpr int N = WORDS_SIZE / sizeof(Word), BIN_VECTORS = N / sizeof(uint4);
    static constexpr uint32_t KEY_SHIFT = 8 * (sizeof(Word) - sizeof(Key));

    // A thread's striped items. Until stage() makes words of them, they are as they were loaded.
    struct Items {
        Key keys[N];
        uint32_t indices[HasIndex ? N : 1];
    };

    const words_params &params;
    const bucket_tile &tile;

    DEVICE TileArray<Word, WINDOW> staged() const { return {shared_at<Word>(params.shared.words)}; }
    DEVICE uint4 *bin_vectors() const { return shared_at<uint4>(params.shared.bins); }
    DEVICE WordsScratch &scratch() const { return *shared_at<WordsScratch>(params.shared.scan_storage); }
    DEVICE bool crosses_zero() const { return uniform(tile.kind) == TILE_MAY_SHOW_TIES; }

    // The map takes the place of the bins.
    DEVICE NumberedRuns<N> map() const {
        return {shared_at<uint32_t>(params.shared.heads), shared_at<uint32_t>(params.shared.bins),
                scratch().runs};
    }

    // The words start at this slot, so that each stripe of slots is an aligned stripe of the output.
    DEVICE uint32_t lead() const {
        const Key *const first = segment_start<Key>(params.target.keys, tile.row, tile.bucket_start);
        return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(first) / sizeof(Key) % WARP_THREADS);
    }

    DEVICE uint32_t end() const { return uniform(lead() + tile.length); }

    DEVICE Key flip() const {
        return static_cast<Key>(uint64_t{tile.flip} << (8 * sizeof(Key) - 32)) |
               (sizeof(Key) == 8 && tile.flip % 2 ? ~0u : 0);
    }

    template <int Part = 0, int Parts = 1>
    DEVICE void gather(Items &items, uint32_t &run) const {
        constexpr int FIRST = Part * N / Parts, END = FIRST + N / Parts;
        const uint64_t own = tile.runs.start + striped_slot<N>(0);
        const Key *const keys = opaque(segment_start<const Key>(params.source.keys, tile.row, own));
        const uint32_t *const indices =
            HasIndex ? opaque(segment_start<const uint32_t>(params.source.values, tile.row, own)) : nullptr;
        UNROLL for (int i = FIRST; i < END; i++) items.keys[i] = items.indices[HasIndex ? i : 0] = 0;
        map().template for_items<FIRST, END>(tile.length, run, [&](int i, uint32_t distance, bool held) {
            const Key *const key = opaque(keys + distance);
            if (held) items.keys[i] = __ldg(key + i * WARP_THREADS);
            if constexpr (HasIndex) {
                const uint32_t *const index = opaque(indices + distance);
                if (held) items.indices[i] = __ldg(index + i * WARP_THREADS);
            }
        });
    }

    // Replaces the values of a group's items that lie beyond the bundle.
    template <class Value>
    DEVICE void replace_beyond(Value *values, int first, Value other) const {
        const StripedPrefix<N> holds(tile.length);
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) values[i] = opaque(holds(first + i) ? values[i] : other);
    }

    // There is a bin of 16 bits for every two slots.
    static DEVICE uint32_t bins_size() { return blockDim.x * N; }

    // Orders the words by bin, unless one is overfull. `byte_of` spreads them over the bytes of the bins.
    // Passes barriers.
    template <class ByteOf>
    DEVICE bool place(const Word (&words)[N], ByteOf byte_of) const {
        // Items beyond the bundle draw from spare bins, since a test around an atomic would be a branch.
        const auto draw = [&](uint32_t(&slots)[ITEM_GROUP], int first, bool is_cut) {
            uint32_t bytes[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) bytes[i] = byte_of(opaque(words[first + i]));
            if (is_cut) replace_beyond(bytes, first, bins_size() + 4 * lane_id());
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                const uint32_t pair = atomicAdd(shared_at<uint32_t>(params.shared.bins + (bytes[i] & ~3u)),
                                                bytes[i] & 2 ? 0x10000u : 1u);
                slots[i] = bytes[i] & 2 ? pair >> 16 : pair & 0xffff;
            }
        };
        for_touched_groups<N>(tile.length, [&](int first, bool is_cut) {
            uint32_t unused[ITEM_GROUP];
            draw(unused, first, is_cut);
        });
        __syncthreads();

        uint4 *const own = bin_vectors() + BIN_VECTORS * opaque(threadIdx.x);
        uint32_t sum = 0;
        UNROLL for (int i = 0; i < BIN_VECTORS; i++) sum += sum_of_halves(sum_of(own[i]));
        uint32_t start = lead() + block_sum(sum, scratch().bin_sums).before;
        UNROLL for (int i = 0; i < BIN_VECTORS; i++) {
            const uint4 counts = own[i];
            own[i] = starts_of_pairs(counts, start);
            start += sum_of_halves(sum_of(counts));
        }
        // A full bin of 32-bit words may hold copies of one key, which need no sorting. So only 64-bit words
        // give up here, and the others once the windows fail to settle.
        if (__syncthreads_or(sizeof(Word) == 8 && sum > 2 * MOST_IN_BIN)) return false;

        for_touched_groups<N>(tile.length, [&](int first, bool is_cut) {
            uint32_t slots[ITEM_GROUP];
            draw(slots, first, is_cut);
            if (is_cut) replace_beyond(slots, first, blockDim.x * N + WARP_THREADS + lane_id());
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) staged()[slots[i]] = words[first + i];
        });
        return true;
    }

    // Makes words that ascend, and stages them near their places. False if the bundle needs another method;
    // 32-bit keys are then staged as they come. A barrier must follow.
    DEVICE bool stage(Items &items) const {
        bool shows_ties = false;
        if (crosses_zero()) {
            shows_ties = __syncthreads_or(OrderedBits<Key>{params.order}.shows_ties(items.keys));
            UNROLL for (Key &key : items.keys) key = mirror_negative(key);
        }
        // The index fills its half, so that the copies of one key spread over that key's bins.
        Word words[N];
        const Key own_flip = uniform(flip());
        UNROLL for (int i = 0; i < N; i++) {
            words[i] = Word{items.keys[i] ^ own_flip} << KEY_SHIFT |
                       (HasIndex ? items.indices[HasIndex ? i : 0] << params.index_shift : 0);
        }

        Bounds<Key> bounds;
        for_held_slots<N>(tile.length, [&](int i) { bounds.add(static_cast<Key>(words[i] >> KEY_SHIFT)); });
        UNROLL for (int i = 0; i < BIN_VECTORS; i++) {
            bin_vectors()[i * blockDim.x + threadIdx.x] = make_uint4(0, 0, 0, 0);
        }
        bounds = over_block(bounds, reinterpret_cast<uint32_t *>(scratch().bounds));
        const Word low = Word{bounds.low} << KEY_SHIFT,
                   high = Word{bounds.high} << KEY_SHIFT | (HasIndex ? ~0u : 0);
        if (threadIdx.x < lead()) staged()[threadIdx.x] = 0;
        const uint32_t padding = end() + threadIdx.x;
        if (threadIdx.x < WINDOW + HALF_WINDOW) staged()[padding] = ~Word{0};

        if (shows_ties) {
            if constexpr (sizeof(Word) == 4) {
                for_held_slots<N>(tile.length, [&, first_slot = lead() + striped_slot<N>(0)](int i) {
                    staged()[first_slot + i * WARP_THREADS] = words[i];
                });
            }
            return false;
        }
        // Spreading doubles by value would take too many registers. Only one bundle of a row crosses zero,
        // and finish.cu takes it if its bits are too uneven.
        if (sizeof(Key) == 4 && crosses_zero() && ValueSpread<Key>::suits_floats(bounds.low, bounds.high)) {
            // A negative key's word is one below its ordered bits, which does not harm the spread.
            const ValueSpread<Key> spread(uniform(bounds.low), uniform(bounds.high), bins_size());
            return place(words, [&](Word word) { return spread(static_cast<Key>(word >> KEY_SHIFT)); });
        }
        return place(words, BitSpread<Word>(uniform(low), uniform(high), bins_size()));
    }

    template <bool HalvesSorted>
    DEVICE void sort_window(uint32_t first) const {
        Word window[WINDOW];
        staged().load(window, first);
        HalvesSorted ? merge_runs<HALF_WINDOW>(window) : sort_in_thread(window);
        staged().store(window, first);
    }

    // This thread's windows of the first or the second round, of those that start in [from, to).
    template <bool Second>
    DEVICE void sort_windows(uint32_t from, uint32_t to) const {
        constexpr uint32_t OFFSET = Second ? HALF_WINDOW : 0;
        KEEP_ROLLED for (uint32_t first = from + blocked_slot<WINDOW>() + OFFSET; first + OFFSET < to;
                         first += blockDim.x * WINDOW) {
            sort_window<Second>(first);
        }
    }

    // Further rounds of odd-even transposition, in only those windows that need one. False if it gives up.
    DEVICE bool settle_windows(uint32_t end) const {
        __syncthreads();
        KEEP_ROLLED for (uint32_t round = 2; round < MOST_ROUNDS; round++) {
            bool changed = false;
            KEEP_ROLLED for (uint32_t middle = blocked_slot<WINDOW>() + (1 + round % 2) * HALF_WINDOW;
                             middle < end; middle += blockDim.x * WINDOW) {
                if (staged()[middle - 1] <= staged()[middle]) continue;
                sort_window<true>(middle - HALF_WINDOW);
                changed = true;
            }
            if (!__syncthreads_or(changed)) return true;
        }
        return false;
    }

    template <int Count>
    DEVICE void to_keys(Key (&keys)[Count], Key own_flip, bool mirrors) const {
        UNROLL for (Key &key : keys) key ^= own_flip;
        if (!mirrors) return;
        UNROLL for (Key &key : keys) key = opaque(mirror_negative(key));
    }

    DEVICE void store_narrow() const {
        const uint32_t first = uniform(lead()), last = end(), own_flip = uniform(flip());
        const bool mirrors = crosses_zero();
        Key *const target = segment_start<Key>(params.target.keys, tile.row, tile.bucket_start) - first;
        _Pragma("unroll 2") for (uint32_t slot = blocked_slot<4>(); slot < last; slot += 4 * blockDim.x) {
            const uint4 vector = *reinterpret_cast<const uint4 *>(&staged()[slot]);
            Key keys[4] = {vector.x, vector.y, vector.z, vector.w};
            to_keys(keys, own_flip, mirrors);
            if (slot >= first && slot + 4 <= last) {
                __stcs(reinterpret_cast<uint4 *>(target + slot),
                       make_uint4(keys[0], keys[1], keys[2], keys[3]));
                continue;
            }
            UNROLL for (uint32_t i = 0; i < 4; i++) {
                if (slot + i >= first && slot + i < last) target[slot + i] = keys[i];
            }
        }
    }

    template <class Index>
    DEVICE void store_wide() const {
        const uint32_t first_slot = uniform(lead()), last = end();
        const uint64_t own = tile.bucket_start + striped_slot<N>(0) - first_slot;
        Key *const target = opaque(segment_start<Key>(params.target.keys, tile.row, own));
        Index *const indices =
            HasIndex ? opaque(segment_start<Index>(params.target.values, tile.row, own)) : nullptr;
        const Key own_flip = uniform(flip());
        const bool mirrors = crosses_zero(), has_keys = params.target.keys.base;
        const auto sorted = staged().striped();
        const StripedPrefix<N> is_early(last);
        const bool skips_first = striped_slot<N>(0) < first_slot;
        for_touched_groups<N>(last, [&](int first, bool) {
            Word words[ITEM_GROUP];
            Key keys[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) words[i] = sorted[first + i];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) keys[i] = static_cast<Key>(words[i] >> KEY_SHIFT);
            to_keys(keys, own_flip, mirrors);
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                const int offset = (first + i) * WARP_THREADS;
                const bool held = is_early(first + i) && (first + i || !skips_first);
                if (held && (!HasIndex || has_keys)) __stcs(target + offset, keys[i]);
                if (held && HasIndex)
                    __stcs(indices + offset, Index{static_cast<uint32_t>(words[i]) >> params.index_shift});
            }
        });
    }

    DEVICE void deliver(bool is_sorted) const {
        if constexpr (sizeof(Word) == 4) {
            store_narrow();
            if (!is_sorted && threadIdx.x == 0)
                append_span(params.unsorted, tile.row, tile.bucket_start, tile.length);
        } else if (is_sorted) {
            (HasIndex && params.target.values.width == 8) ? store_wide<uint64_t>() : store_wide<uint32_t>();
        } else if (threadIdx.x == 0) {
            list_again(params.list, tile);
        }
    }
};

// Lists again all of this block's bundles from `first` on.
DEVICE void list_remaining(const words_params &params, uint32_t first) {
    const finish_list &list = params.list;
    for (uint32_t index = first + threadIdx.x * gridDim.x; index < list.counts[1];
         index += blockDim.x * gridDim.x)
        list_again(list, list.tiles[list.capacity - 1 - index]);
}

template <class Key, bool HasIndex>
DEVICE void finish_words(const words_params &params) {
    using Bundle = WordsBundle<Key, HasIndex>;
    if (has_declined(params.declined)) return;
    if (blockIdx.x >= params.list.counts[1]) return;
    words_cursor &cursor = *shared_at<words_cursor>(params.shared.cursor);
    // Beyond the list lies a bundle with no runs and no items.
    const auto fetch = [&](bucket_tile &tile, uint32_t index) {
        if (index < params.list.counts[1])
            return fetch_struct(&tile, &params.list.tiles[params.list.capacity - 1 - index]);
        if (threadIdx.x == 0) tile.length = tile.runs.tiles = 0;
    };
    typename Bundle::Items items;
    RunBounds runs[WORDS_RUNS_PER_THREAD];
    uint32_t run = 0;

    const Bundle present{params, cursor.present}, next{params, cursor.next};
    fetch(cursor.next, blockIdx.x);
    if (threadIdx.x == 0) {
        cursor.next_index = blockIdx.x;
        cursor.last_failed = blockIdx.x + 1;  // not a bundle of this block, so none has failed
    }
    wait_for_copies();
    __syncthreads();
    next.map().load(runs, params.runs, cursor.next);
    next.map().mark(runs, cursor.next);
    next.gather(items, run);

    while (uniform(cursor.next.length)) {
        __syncthreads();
        for_own_word<bucket_tile>([&](uint32_t word) {
            reinterpret_cast<uint64_t *>(&cursor.present)[word] =
                reinterpret_cast<const uint64_t *>(&cursor.next)[word];
        });
        if (opaque(threadIdx.x) == 0) cursor.next_index += gridDim.x;
        __syncthreads();
        fetch(cursor.next, cursor.next_index);
        const bool is_placed = present.stage(items);
        wait_for_copies();
        __syncthreads();

        const uint32_t end = uniform(is_placed ? present.end() : 0), half = lesser(end, blockDim.x * WINDOW);
        next.map().load(runs, params.runs, cursor.next);
        if constexpr (Bundle::N > WINDOW) {
            // Narrow words leave registers for the next bundle. Its loads are issued a quarter at a time: all
            // at once, they would hold up the windows' own accesses.
            present.template sort_windows<false>(0, half);
            next.map().mark(runs, cursor.next);
            next.template gather<0, 4>(items, run);
            present.template sort_windows<false>(blockDim.x * WINDOW, end);
            next.template gather<1, 4>(items, run);
            __syncthreads();
            present.template sort_windows<true>(0, lesser(end, half + 2 * HALF_WINDOW));
            next.template gather<2, 4>(items, run);
            present.template sort_windows<true>(blockDim.x * WINDOW, end);
            next.template gather<3, 4>(items, run);
            present.deliver(present.settle_windows(end) && end);
        } else {
            present.template sort_windows<false>(0, end);
            next.map().mark(runs, cursor.next);
            present.template sort_windows<true>(0, end);
            const bool is_sorted = present.settle_windows(end) && end;
            // If two bundles in a row were too uneven, the rest will be too.
            const uint32_t index = cursor.next_index - gridDim.x;
            if (!is_sorted && cursor.last_failed + gridDim.x == index) return list_remaining(params, index);
            next.gather(items, run);
            present.deliver(is_sorted);
            if (is_sorted) continue;
            __syncthreads();
            if (opaque(threadIdx.x) == 0) cursor.last_failed = index;
        }
    }
}

KERNEL(finish_words_32, words_params, 1024, 1) { finish_words<uint32_t, false>(params); }
KERNEL(finish_words_64, words_params, 1024, 1) { finish_words<uint64_t, false>(params); }
KERNEL(finish_words_indexed, words_params, 1024, 1) { finish_words<uint32_t, true>(params); }
