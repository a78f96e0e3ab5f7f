// A partition pass. A block gathers one tile, orders it by digit and writes it back in one piece, with a
// table of where each digit's run starts. The next level gathers its buckets from those runs.
//
// No block needs to know where a bucket will lie, so there is no counting read and no look-back. Runs are
// gathered in tile order, so a pass is stable if each tile is.
#include "gpu/device/keys.cuh"
#include "gpu/device/standby.cuh"
#include "gpu/sort/gather/digit_runs.cuh"
#include "gpu/sort/gather/tile_list.cuh"
#include "gpu/sort/partition/classifier.cuh"
#include "gpu/sort/partition/level.cuh"
#include "gpu/sort/passes/digit_sort.cuh"
#include "gpu/sort/passes/staged_values.cuh"
#include "gpu/sort/survey/half_width.cuh"

// What a block must know of a segment to fetch its tables.
struct TableSizes {
    uint32_t first_bucket, digits, depth, cells;
};

template <class Bits, int N, bool Carries>
struct Partition {
    // Whether a tile in one piece asks for its tables before its items. Wider keys would then spill.
    static constexpr bool TABLES_FIRST = sizeof(Bits) == 4 && !Carries;

    const partition_params &params;
    const bucket_tile &tile;
    const level_segment &segment;

    DEVICE bool gathered() const { return uniform(tile.runs.tiles); }
    DEVICE const item_columns &source() const { return gathered() ? params.source : params.input; }
    DEVICE const survey_result *survey() const {
        return &shared_at<tile_cursor>(params.shared.cursor)->survey;
    }
    DEVICE bool ties_show() const { return params.order.kind == KEY_FLOAT; }
    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(params.shared.scan_storage); }
    DEVICE uint32_t *counters() const { return shared_at<uint32_t>(params.shared.counters); }
    DEVICE uint16_t *origins() const { return CheckedSlots<N>{{counters(), tile.length}}.origins(); }
    DEVICE Bits *staged_keys() const { return shared_at<Bits>(params.shared.keys); }
    DEVICE StagedValues<N> values() const {
        return {shared_at<char>(params.shared.values), params.value_width, tile.length};
    }

    DEVICE HalfWidth<Bits> source_halving() const {
        return {survey(), gathered() && params.source_may_halve};
    }

    DEVICE void load_items(Bits (&keys)[N], RunBounds own_run) const {
        const level_segment &listed = params.level.segments[tile.segment];
        const TableSizes sizes = {listed.first_bucket, listed.digits, listed.depth, listed.cells};
        uint32_t distances[N] = {};
        const RunMap<N> map{shared_at<uint32_t>(params.shared.heads), shared_at<uint32_t>(params.shared.keys),
                            scan_storage()};
        const bool is_gathered = gathered();
        if (is_gathered) {
            map.mark_runs(params.parent_runs, tile.runs, tile.length, own_run, [](uint32_t, uint32_t) {});
            prepare_segment(sizes);  // early, or its copies would queue behind the loads of the items
            map.find_distances(distances);
        } else {
            if (params.prefetches && opaque(threadIdx.x) == 0)
                prefetch_run(params.input.keys, tile, 0, tile.length);
            if (TABLES_FIRST) prepare_segment(sizes);
        }
        if (Carries && source().values.base) {
            const char *const first = segment_start<char>(source().values, tile.row, tile.runs.start);
            gathered() ? values().start_loading(first, [&](int item) { return distances[item]; })
                       : values().start_loading(first);
        }
        load_gathered_keys(keys, distances, source().keys, source_halving(), tile);
        if (!is_gathered && !TABLES_FIRST) prepare_segment(sizes);
    }

    // Copies the segment's description and tables to shared memory, and clears the counters that it needs.
    DEVICE void prepare_segment(const TableSizes &sizes) const {
        const uint32_t first_bucket = sizes.first_bucket, digits = sizes.digits, depth = sizes.depth;
        static_assert(CELLS_PER_DIGIT == sizeof(uint4), "a digit's cells are one vector");
        if (threadIdx.x * CELLS_PER_DIGIT < sizes.cells) {
            copy_to_shared(shared_at<uint4>(params.shared.cells) + threadIdx.x,
                           reinterpret_cast<const uint4 *>(params.level.cells) + first_bucket + threadIdx.x);
        }
        fetch_struct(shared_at<level_segment>(params.shared.segment), &params.level.segments[tile.segment]);
        KEEP_ROLLED for (uint32_t digit = opaque(threadIdx.x); depth && digit < digits + (1u << depth);
                         digit += blockDim.x) {
            Bits *const own = shared_at<Bits>(params.shared.splitters) + digit;
            if (digit >= digits) *own = ~Bits{0};
            // Splitters are stored in 64 bits, of which a 32-bit key needs the first half.
            if (digit < digits)
                copy_to_shared(own,
                               reinterpret_cast<const Bits *>(params.level.splitters + first_bucket + digit));
        }
        const uint32_t for_stable = Carries || ties_show() ? StableSlots<N>::counter_count() : 0;
        clear_counters(counters(), greater(for_stable, Carries ? 0 : (digits + 1) << params.replica_bits));
    }

    // Whether the tile holds a negative zero or different NaNs, whose order could show. Passes barriers.
    DEVICE bool has_unequal_ties(const Bits (&keys)[N]) const {
        const OrderedBits<Bits> ordering(params.order);
        const bool has_odd_key = ties_show() && ordering.shows_ties(keys);
        if (!uniform(static_cast<uint32_t>(__syncthreads_or(has_odd_key)))) return false;
        BitsSeen<Bits> odd;
        if (has_odd_key) {
            UNROLL for (const Bits key : keys) {
                const Bits bits = opaque(key);
                if (isnan(ValueSpread<Bits>::from_bits(bits)) || bits == ordering.sign) odd.add(bits);
            }
        }
        odd = over_block(odd, scan_storage());
        return odd.differing() || odd.ones == ordering.sign;
    }

    // Gives +inf, -inf and the NaNs their own digits, in turn. One test of integers serves all three, since
    // doubles would need aligned registers.
    DEVICE void set_ends_apart(Digits<N> &digits, const Bits (&keys)[N]) const {
        const auto sign = static_cast<Bits>(params.order.sign),
                   infinity = static_cast<Bits>(params.order.infinity);
        KEEP_ROLLED for (uint32_t end = 0; end < 3; end++) {
            const bool nans = end == 2;
            const uint32_t digit = uniform(nans ? segment.nan_digit : uint32_t{segment.infinity_digits[end]});
            if (digit == NO_DIGIT) continue;
            const Bits turn = nans ? 0 : ~(infinity + end * sign), mask = nans ? sign - 1 : ~Bits{0},
                       limit = nans ? infinity : ~Bits{1};
            UNROLL for (int i = 0; i < N; i++) {
                if (((keys[i] ^ turn) & mask) > limit) digits.replace(i, digit);
            }
        }
    }

    DEVICE Digits<N> classify(const Bits (&keys)[N]) const {
        constexpr int GROUP = 32 / sizeof(Bits);
        const Classifier<Bits> classifier{
            {uniform(static_cast<Bits>(segment.low)), uniform(static_cast<Bits>(segment.high)),
             uniform(segment.map), uniform(segment.scale), uniform(segment.up)},
            uniform(segment.depth),
            uniform(segment.digits - 1),
            shared_at<uint8_t>(params.shared.cells),
            shared_at<Bits>(params.shared.splitters)};
        Digits<N> digits;
        if (classifier.cell_of.map == CELLS_BY_VALUE && !classifier.depth) {
            const FloatCells<Bits> cell_of(classifier.cell_of, params.order);
            UNROLL for (int first = 0; first < N; first += GROUP) {
                uint32_t found[GROUP];
                UNROLL for (int i = 0; i < GROUP; i++) found[i] = classifier.cells[cell_of(keys[first + i])];
                digits.set(first, found);
            }
        } else {
            UNROLL for (int first = 0; first < N; first += GROUP) {
                Bits ordered_keys[GROUP];
                uint32_t found[GROUP];
                UNROLL for (int i = 0; i < GROUP; i++) ordered_keys[i] = keys[first + i];
                OrderedBits<Bits>{params.order}(ordered_keys);
                classifier(found, ordered_keys);
                digits.set(first, found);
            }
        }
        if (uniform(segment.ends_apart)) set_ends_apart(digits, keys);
        digits.pad(tile.length, segment.digits);
        return digits;
    }

    // Writes the tile's entries of the run table. Summed over all tiles, the starts of a digit's runs give
    // the start of its bucket.
    DEVICE void publish(const DigitRun &run) const {
        if (threadIdx.x >= segment.digits) return;
        uint16_t *const entry = params.level.runs + segment.first_entry +
                                size_t{threadIdx.x} * segment.tiles + tile.offset / segment.tile_length;
        *entry = static_cast<uint16_t>(run.start);
        if (threadIdx.x == segment.digits - 1) entry[segment.tiles] = static_cast<uint16_t>(tile.length);
        if (run.start) atomicAdd(&params.level.starts[segment.first_bucket + threadIdx.x], run.start);
    }

    template <class Slots>
    DEVICE void stage_keys(const Slots &ranking, const Bits (&keys)[N], const Digits<N> &digits) const {
        publish(ranking.count(digits, segment.digits + 1, scan_storage()));
        __syncthreads();
        uint32_t slots[N] = {};
        if (warp_has_slots<N>(tile.length)) ranking.hand_out(slots, digits.afresh(), staged_keys(), keys);
        __syncthreads();
    }

    // The values stay where they were loaded, and are found by the keys' origins.
    DEVICE bool stage_items(const Bits (&keys)[N]) const {
        const CheckedSlots<N> ranking{{counters(), tile.length}};
        const Digits<N> digits = classify(keys);
        const DigitRun run = ranking.stable.count(digits, segment.digits + 1, scan_storage());
        if (tile.kind != TILE_RETRY) publish(run);
        __syncthreads();
        return ranking.stage(digits.afresh(), staged_keys(), keys, uniform(tile.kind) == TILE_RETRY) ||
               uniform(tile.kind) == TILE_RETRY;
    }

    // Each warp's stores start on a multiple of 32 words, so that they fill whole sectors.
    template <class Stored, class Staged>
    DEVICE void store_column(const column &target, Staged staged) const {
        constexpr int IN_FLIGHT = sizeof(Stored) == 16 ? 4 : 8;
        Stored *const first = segment_start<Stored>(target, tile.row, tile.bucket_start + tile.offset);
        const auto lead =
            static_cast<int>(reinterpret_cast<uintptr_t>(first) / sizeof(Stored) % WARP_THREADS);
        const auto length = static_cast<int>(tile.length);
        int slot = static_cast<int>(striped_slot<IN_FLIGHT>(0)) - lead;
        KEEP_ROLLED for (; slot < length; slot += IN_FLIGHT * static_cast<int>(blockDim.x)) {
            Stored *const own = opaque(first + slot);
            const auto holds = [&](int i) {
                return static_cast<uint32_t>(slot + i * WARP_THREADS) < static_cast<uint32_t>(length);
            };
            Stored words[IN_FLIGHT] = {};
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                if (holds(i)) words[i] = staged(slot + i * WARP_THREADS);
            }
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                if (holds(i)) own[i * WARP_THREADS] = words[i];
            }
        }
    }

    DEVICE void store_items() const {
        const HalfWidth<Bits> halving(survey(), params.target_may_halve);
        const column to = halving.as_stored(params.target.keys);
        with_word<sizeof(Bits) / 2, sizeof(Bits)>(to.width, [&](auto word) {
            using Stored = decltype(word);
            store_column<Stored>(to, [&](int slot) {
                return static_cast<Stored>(sizeof(Stored) < sizeof(Bits) ? halving.halve(staged_keys()[slot])
                                                                         : staged_keys()[slot]);
            });
        });
        if constexpr (Carries) store_values(origins());
    }

    DEVICE void store_values(const uint16_t *origins) const {
        if (source().values.base) {
            with_word(params.value_width, [&](auto word) {
                const auto *const staged = shared_at<decltype(word)>(params.shared.values);
                store_column<decltype(word)>(params.target.values,
                                             [&](int slot) { return staged[origins[slot]]; });
            });
        } else {
            with_word<4, 8>(params.value_width, [&](auto word) {
                const auto first_index = static_cast<decltype(word)>(tile.runs.start);
                store_column<decltype(word)>(params.target.values,
                                             [&](int slot) { return first_index + origins[slot]; });
            });
        }
    }

    // The sample of a constant segment makes its key the first splitter, so all items have digit 1.
    DEVICE void stage_constant(const Bits (&keys)[N]) const {
        __syncthreads();
        publish({threadIdx.x > 1 ? tile.length : 0, 0});
        const uint32_t first_slot = striped_slot<N>(0);
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t slot = first_slot + i * WARP_THREADS;
            staged_keys()[slot] = keys[i];
            if constexpr (Carries) origins()[slot] = static_cast<uint16_t>(slot);
        }
        __syncthreads();
    }

    // False if the tile must be done again as a TILE_RETRY; see CheckedSlots::stage().
    DEVICE bool order_items(RunBounds own_run) const {
        Bits keys[N];
        load_items(keys, own_run);
        wait_for_copies();
        if (uniform(tile.kind) == TILE_COPY) {
            stage_constant(keys);
            return true;
        }
        if constexpr (Carries) {
            __syncthreads();
            return stage_items(keys);
        } else {
            const bool keeps_order = has_unequal_ties(keys);
            const Digits<N> digits = classify(keys);
            if (keeps_order) {
                stage_keys(StableSlots<N>{counters(), tile.length}, keys, digits);
            } else {
                stage_keys(UnorderedSlots<N>{counters(), tile.length, params.replica_bits}, keys, digits);
            }
            return true;
        }
    }
};

// Rows are cut alike, so their tiles need no list.
DEVICE bucket_tile tile_of_rows(const partition_params &params, uint32_t index) {
    const uint32_t row = index / opaque(params.rows.tiles),
                   offset = (index - row * params.rows.tiles) * params.rows.tile_length;
    return {contiguous_from(offset),
            row,
            0,
            offset,
            lesser(params.rows.tile_length, params.rows.length - offset),
            {row},
            TILE_SORT};
}

template <class Bits, int N, bool Carries>
DEVICE void partition(const partition_params &params) {
    if (stands_by(params.standby)) return;
    const auto fetch = [&](bucket_tile *shared, uint32_t index) {
        if (!params.rows.tiles) return fetch_struct(shared, &params.level.tiles[index]);
        if (opaque(threadIdx.x) == 0) *shared = tile_of_rows(params, index);
    };
    const level_segment &segment = *shared_at<level_segment>(params.shared.segment);
    tile_cursor &cursor = *shared_at<tile_cursor>(params.shared.cursor);
    for_tiles(params.level.counts->tiles, params.tail_blocks, params.parent_runs, params.survey, cursor,
              fetch, [&](const bucket_tile &tile, RunBounds own_run, auto look_ahead) {
                  const Partition<Bits, N, Carries> pass{params, tile, segment};
                  const bool ordered = pass.order_items(own_run);
                  if (!ordered) repeat_tile(cursor, TILE_RETRY);
                  look_ahead();
                  if (ordered) pass.store_items();
              });
}

KERNEL(partition_keys_32, partition_params, 512, 2) {
    partition<uint32_t, KEYS_ONLY_PER_THREAD, false>(params);
}
KERNEL(partition_keys_64, partition_params, PASS_64_THREADS, 2) {
    partition<uint64_t, ITEMS_PER_THREAD, false>(params);
}
KERNEL(partition_items_32, partition_params, 512, 2) { partition<uint32_t, ITEMS_PER_THREAD, true>(params); }
KERNEL(partition_items_64, partition_params, PASS_64_THREADS, 2) {
    partition<uint64_t, ITEMS_PER_THREAD, true>(params);
}
