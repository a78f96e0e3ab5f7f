// A partition pass. A block gathers one tile, orders it by digit and writes it back in one piece, with a table of
// where each digit's run starts. The next level gathers its buckets from those runs.
//
// No block needs to know where a bucket will lie, so there is no counting read and no look-back. Runs are gathered
// in tile order, so a pass is stable if each tile is.
#include "block/digit_sort.cuh"
#include "block/runs.cuh"
#include "thread/classifier.cuh"
#include "thread/key.cuh"

template <class Word, int N, bool Carries>
struct Partition {
    const partition_params &params;
    const bucket_tile &tile;
    const level_segment &segment;

    DEVICE bool gathered() const { return tile.runs.tiles; }
    DEVICE const item_columns &source() const { return gathered() ? params.source : params.input; }
    DEVICE uint32_t *exchange() const { return shared_at<uint32_t>(params.shared.exchange); }
    DEVICE uint32_t *counters() const { return shared_at<uint32_t>(params.shared.counters); }
    DEVICE Word *staged_keys() const { return shared_at<Word>(params.shared.keys); }
    DEVICE StagedValues<N> values() const { return {shared_at<char>(params.shared.values), params.value_width, tile.length}; }

    DEVICE void load_items(Word (&keys)[N]) const {
        uint32_t sources[N];
        RunMap<N>{shared_at<uint32_t>(params.shared.heads), shared_at<uint32_t>(params.shared.keys), exchange()}.locate(
            sources, params.parent_runs, tile.runs, tile.length);
        if (Carries && source().values.base) {
            values().start_loading(segment_start<char>(source().values, tile.row, tile.runs.start), [&](int item) { return sources[item]; });
        }
        const Packing<Word> packing(params.survey, gathered() && params.source_packable);
        const column from = packing.narrowed(source().keys);
        const StripedPrefix<N> holds(tile.length);
        with_word<sizeof(Word) / 2, sizeof(Word)>(from.width, [&](auto word) {
            const auto *const first = segment_start<decltype(word)>(from, tile.row, tile.runs.start);
            UNROLL for (int i = 0; i < N; i++) keys[i] = holds(i) ? first[sources[i]] : 0;
        });
        packing.unpack(keys);
    }

    DEVICE void load_classifier() const {
        const auto *const cells = reinterpret_cast<const uint4 *>(params.level.cells) + segment.first_slot;
        static_assert(CELLS_PER_DIGIT == sizeof(uint4), "a slot's cells are one vector");
        if (threadIdx.x * CELLS_PER_DIGIT < segment.cells) shared_at<uint4>(params.shared.cells)[threadIdx.x] = cells[threadIdx.x];
        if (!segment.depth) return;
        for (uint32_t digit = threadIdx.x; digit < segment.digits + (1u << segment.depth); digit += blockDim.x) {
            shared_at<Word>(params.shared.splitters)[digit] =
                digit < segment.digits ? static_cast<Word>(params.level.splitters[segment.first_slot + digit]) : ~Word{0};
        }
    }

    // Tied floats are told apart only if one of them is a NaN or a negative zero.
    DEVICE bool has_visible_ties(const Word (&keys)[N]) const {
        if (!params.ties_show) return false;
        const Ranker<Word> ranker(params.order);
        bool visible = false;
        UNROLL for (const Word key : keys) visible |= ranker.is_nan(key) || key == ranker.sign;
        return visible;
    }

    DEVICE Digits<N> classify(const Word (&keys)[N]) const {
        constexpr int GROUP = 32 / sizeof(Word);
        const Classifier<Word> classifier{
            CellMap<Word>(static_cast<Word>(segment.low), static_cast<Word>(segment.high), segment.cells, segment.by_value),
            segment.depth, segment.digits - 1, shared_at<uint8_t>(params.shared.cells), shared_at<Word>(params.shared.splitters)};
        Digits<N> digits{};
        if (warp_first_slot<N>() >= tile.length) return digits;
        UNROLL for (int first = 0; first < N; first += GROUP) {
            Word ranks[GROUP];
            uint32_t found[GROUP];
            UNROLL for (int i = 0; i < GROUP; i++) ranks[i] = keys[first + i];
            Ranker<Word>{params.order}(ranks);
            classifier(found, ranks);
            digits.set(first, found);
        }
        return digits;
    }

    // A bucket starts as far into its segment as its runs start into their tiles, in sum.
    DEVICE void publish(const DigitRun &run) const {
        if (threadIdx.x >= segment.digits) return;
        uint16_t *const entry = params.level.runs + segment.first_entry + size_t{threadIdx.x} * segment.tiles + tile.offset / segment.tile_length;
        *entry = static_cast<uint16_t>(run.start);
        if (threadIdx.x == segment.digits - 1) entry[segment.tiles] = static_cast<uint16_t>(tile.length);
        if (run.start) atomicAdd(&params.level.starts[segment.first_slot + threadIdx.x], run.start);
    }

    template <class Slots>
    DEVICE void stage(const Slots &ranking, const Word (&keys)[N], const Digits<N> &digits) const {
        publish(ranking.count(digits, segment.digits, exchange()));
        __syncthreads();
        uint32_t slots[N] = {};
        ranking.hand_out(digits, [&](int item, uint32_t slot) {
            staged_keys()[slot] = keys[item];
            slots[item] = slot;
        });
        if constexpr (Carries) source().values.base ? values().move_to(slots) : values().make_indices(slots, tile.runs.start);
        __syncthreads();
    }

    // Each warp's stores start on a multiple of 32 words, so that they fill whole sectors.
    template <class Stored, class Staged>
    DEVICE void store_column(const column &target, Staged staged) const {
        constexpr int IN_FLIGHT = sizeof(Stored) == 16 ? 4 : 8;
        Stored *const first = segment_start<Stored>(target, tile.row, tile.bucket_start + tile.offset);
        const auto lead = static_cast<int>(reinterpret_cast<uintptr_t>(first) / sizeof(Stored) % WARP_THREADS);
        const auto length = static_cast<int>(tile.length);
        KEEP_ROLLED for (int slot = static_cast<int>(striped_slot<IN_FLIGHT>(0)) - lead; slot < length; slot += IN_FLIGHT * static_cast<int>(blockDim.x)) {
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                const int own = slot + i * WARP_THREADS;
                if (static_cast<uint32_t>(own) < tile.length) first[own] = staged(own);
            }
        }
    }

    DEVICE void store_items() const {
        const Packing<Word> packing(params.survey, params.target_packable);
        const column to = packing.narrowed(params.target.keys);
        with_word<sizeof(Word) / 2, sizeof(Word)>(to.width, [&](auto word) {
            using Stored = decltype(word);
            store_column<Stored>(to, [&](int slot) {
                return static_cast<Stored>(sizeof(Stored) < sizeof(Word) ? packing.pack(staged_keys()[slot]) : staged_keys()[slot]);
            });
        });
        if constexpr (Carries) {
            with_word(params.value_width, [&](auto word) {
                const auto *const staged = shared_at<decltype(word)>(params.shared.values);
                store_column<decltype(word)>(params.target.values, [&](int slot) { return staged[slot]; });
            });
        }
    }

    DEVICE void run() const {
        const StableSlots<N> stable{counters(), tile.length};
        const UnorderedSlots<N> unordered{counters(), tile.length, params.replica_bits};
        Word keys[N];
        load_items(keys);
        load_classifier();
        const uint32_t stable_counters = Carries || params.ties_show ? stable.counter_count() : 0;
        clear_counters(counters(), greater(stable_counters, Carries ? 0 : segment.digits << params.replica_bits));
        const bool keeps_order = __syncthreads_or(!Carries && has_visible_ties(keys)) || Carries;
        const Digits<N> digits = classify(keys);
        keeps_order ? stage(stable, keys, digits) : stage(unordered, keys, digits);
        store_items();
        __syncthreads();
    }
};

template <class Word, int N, bool Carries>
DEVICE void partition(const partition_params &params) {
    wait_for_previous_kernel();
    const uint32_t count = params.level.counts->tiles;
    for (uint32_t listed = blockIdx.x; listed < count; listed += gridDim.x) {
        const bucket_tile &tile = params.level.tiles[listed];
        Partition<Word, N, Carries>{params, tile, params.level.segments[tile.segment]}.run();
    }
}

KERNEL(partition_keys_32, partition_params, 512, 2) { partition<uint32_t, LONE_KEYS_PER_THREAD, false>(params); }
KERNEL(partition_keys_64, partition_params, 512, 2) { partition<uint64_t, ITEMS_PER_THREAD, false>(params); }
KERNEL(partition_items_32, partition_params, 512, 2) { partition<uint32_t, ITEMS_PER_THREAD, true>(params); }
KERNEL(partition_items_64, partition_params, 512, 2) { partition<uint64_t, ITEMS_PER_THREAD, true>(params); }
