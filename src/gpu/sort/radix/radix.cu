// The plain radix sort of long segments, in one launch: one read that counts every digit place, then a stable
// pass with look-back for each place that varies. Segments go in batches, which bounds the histograms'
// memory.
#include "gpu/device/keys.cuh"
#include "gpu/device/phases.cuh"
#include "gpu/device/spans.cuh"
#include "gpu/sort/passes/digit_sort.cuh"
#include "gpu/sort/passes/staged_values.cuh"
#include "gpu/sort/radix/look_back.cuh"

struct RadixTile {
    span segment;
    uint32_t batch_span;
    uint64_t batch_tile, segment_tile;
    uint64_t offset;  // within the segment
    uint32_t length;
};

DEVICE uint64_t tiles_of(const radix_params &params, uint64_t length) {
    return divide_up<uint64_t>(length, params.list.tile_length);
}

DEVICE span span_at(const radix_params &params, uint64_t index) {
    return params.list.spans ? params.list.spans[index]
                             : span{index, 0, params.length, index * params.row_tiles};
}

// Consecutive spans of the list, or consecutive rows.
struct Batch {
    uint64_t first_span, spans, first_tile, tiles;
    uint64_t tiles_per_unit, units;  // a unit of the counting phase is several tiles

    DEVICE void select(const radix_params &params, uint64_t first) {
        first_span = first;
        spans = lesser<uint64_t>(params.batch_spans,
                                 (params.list.spans ? span_count(params.list) : params.rows) - first);
        if (!spans) return;
        const span last = span_at(params, first + spans - 1);
        first_tile = span_at(params, first).first_tile;
        tiles = last.first_tile + tiles_of(params, last.length) - first_tile;
        // A block's counts must fit 32 bits, and should be added to the histograms seldom.
        tiles_per_unit = lesser<uint64_t>(divide_up<uint64_t>(tiles, 4 * gridDim.x), 1u << 12);
        units = divide_up(tiles, tiles_per_unit);
    }

    DEVICE RadixTile tile_at(const radix_params &params, uint64_t batch_tile) const {
        uint32_t index = 0;
        if (params.list.spans) {
            for (uint32_t step = 1u << bit_length(spans) >> 1; step; step /= 2) {
                if (index + step < spans &&
                    params.list.spans[first_span + index + step].first_tile <= first_tile + batch_tile)
                    index += step;
            }
        } else if (spans > 1) {
            index = static_cast<uint32_t>(batch_tile) / static_cast<uint32_t>(params.row_tiles);
        }
        const span segment = span_at(params, first_span + index);
        const uint64_t segment_tile = first_tile + batch_tile - segment.first_tile;
        const uint64_t offset = segment_tile * params.list.tile_length;
        return {segment,
                index,
                batch_tile,
                segment_tile,
                offset,
                static_cast<uint32_t>(lesser<uint64_t>(params.list.tile_length, segment.length - offset))};
    }
};

template <class Word>
DEVICE Word *start_in(const column &array, const span &segment) {
    return segment_start<Word>(array, segment.row, segment.start, segment.length);
}

// One trip of the items from one buffer to another.
struct Move {
    item_columns source, target;
    uint32_t index, count;
    uint32_t places;  // a bit for each digit place still to be sorted; with none, the move only copies

    DEVICE uint32_t place() const { return trailing_zeros(places); }

    DEVICE const item_columns &buffer_before(const radix_params &params, uint32_t move) const {
        if (move == 0) return params.source;
        if (move == count) return params.target;
        return (count - move) % 2 ? params.scratch : params.spare;
    }

    // In place the moves must be even in number, and a copy at the end makes them so.
    DEVICE void begin(const radix_params &params, uint32_t varying) {
        places = varying;
        count = varying || !params.source_final ? greater(__popc(varying), 1) : 0;
        if (params.in_place) count += count % 2;
        select(params, 0);
    }

    DEVICE void advance(const radix_params &params) {
        places &= places - 1;
        select(params, index + 1);
    }

    DEVICE void select(const radix_params &params, uint32_t move) {
        index = move;
        source = buffer_before(params, move);
        target = buffer_before(params, move + 1);
    }
};

// A digit's run in the tile, until the look-back turns it into the shift from slot to position.
union DigitShift {
    DigitRun run;
    uint64_t shift;
};

// Where the block stands. It lies in shared memory, to leave the registers to the items.
struct RadixState {
    Phases phases;
    Batch batch;
    Move move;
    RadixTile tile;
};
static_assert(sizeof(RadixState) <= RADIX_STATE_SIZE, "the host sizes this");

template <class Key, int N, bool MayCarry>
struct RadixSort {
    using Bits = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;
    static constexpr uint32_t PLACES = sizeof(Key), COUNTS = PLACES * MAX_DIGITS;

    const radix_params &params;

    DEVICE uint32_t *counters() const { return shared_at<uint32_t>(params.shared.counters); }
    DEVICE counter64 *histogram(uint32_t batch_span) const {
        return params.histograms + size_t{batch_span} * COUNTS;
    }
    DEVICE DigitShift &digit_shift() const {
        return shared_at<DigitShift>(params.shared.shifts)[opaque(threadIdx.x)];
    }
    DEVICE bool carries() const { return MayCarry && params.value_width; }

    DEVICE void load_keys(Bits (&keys)[N], const column &source, const RadixTile &tile) const {
        const Key *const own = start_in<Key>(source, tile.segment) + tile.offset + striped_slot<N>(0);
        const StripedPrefix<N> holds(tile.length);
        UNROLL for (int i = 0; i < N; i++) keys[i] = holds(i) ? own[i * WARP_THREADS] : 0;
    }

    DEVICE void clear_histogram(uint32_t batch_span) const {
        for (uint32_t i = threadIdx.x; i < COUNTS; i += blockDim.x) histogram(batch_span)[i] = 0;
    }

    // Counts on chip, and adds to a segment's histogram on leaving the segment.
    DEVICE void count_tiles(const Batch &batch, uint64_t first, uint64_t end) const {
        clear_counters(counters(), COUNTS);
        __syncthreads();
        for (uint64_t index = first; index < end; index++) {
            const RadixTile tile = batch.tile_at(params, index);
            if (threadIdx.x < MAX_DIGITS) LookBack{params, tile.batch_tile, tile.segment_tile, 0}.reset();
            Bits keys[N];
            load_keys(keys, params.source.keys, tile);
            OrderedBits<Bits>{params.order}.with_fastest_form([&](auto to_ordered) {
                const StripedPrefix<N> holds(tile.length);
                UNROLL for (int i = 0; i < N; i++) {
                    const Bits ordered = to_ordered(keys[i]);
                    if (!holds(i)) break;
                    UNROLL for (uint32_t place = 0; place < PLACES; place++) {
                        atomicAdd(&counters()[place * MAX_DIGITS + (ordered >> 8 * place) % MAX_DIGITS], 1u);
                    }
                }
            });
            if (index + 1 < end && tile.offset + tile.length < tile.segment.length) continue;
            __syncthreads();
            for (uint32_t i = threadIdx.x; i < COUNTS; i += blockDim.x) {
                if (counters()[i]) atomicAdd(&histogram(tile.batch_span)[i], counter64{counters()[i]});
                counters()[i] = 0;
            }
            __syncthreads();
        }
    }

    // Turns a segment's counts into starts, a warp for each place, and records the places that vary.
    DEVICE void scan_histogram(const Batch &batch, uint32_t batch_span, uint32_t *varying) const {
        constexpr int PER_LANE = MAX_DIGITS / WARP_THREADS, LOW_BITS = 24;
        if (warp_id() >= PLACES) return;
        const uint64_t length = span_at(params, batch.first_span + batch_span).length;
        counter64 *const own = histogram(batch_span) + threadIdx.x * PER_LANE;
        uint64_t counts[PER_LANE], total = 0;
        bool varies = false;
        UNROLL for (int i = 0; i < PER_LANE; i++) {
            counts[i] = own[i];
            total += counts[i];
            varies |= counts[i] && counts[i] != length;
        }
        const uint32_t low = warp_inclusive_sum(static_cast<uint32_t>(total % (1u << LOW_BITS)));
        const uint64_t high = warp_inclusive_sum(static_cast<uint32_t>(total >> LOW_BITS));
        uint64_t start = (high << LOW_BITS) + low - total;
        UNROLL for (int i = 0; i < PER_LANE; i++) {
            own[i] = start;
            start += counts[i];
        }
        if (__any_sync(~0u, varies) && lane_id() == 0) atomicOr(varying, 1u << warp_id());
    }

    DEVICE Digits<N> digits_of(const Bits (&keys)[N], uint32_t place) const {
        constexpr int GROUP = 4;
        Digits<N> digits;
        UNROLL for (int first = 0; first < N; first += GROUP) {
            Bits ordered_keys[GROUP];
            UNROLL for (int i = 0; i < GROUP; i++) ordered_keys[i] = keys[first + i];
            OrderedBits<Bits>{params.order}(ordered_keys);
            UNROLL for (Bits &ordered : ordered_keys) ordered >>= 8 * place;
            digits.set(first, ordered_keys);
        }
        return digits;
    }

    // Calls write(slot, position, key) for each staged item.
    template <class Write>
    DEVICE void write_runs(uint32_t length, uint32_t place, Write write) const {
        constexpr int GROUP = 4;
        const Key *const staged = shared_at<Key>(params.shared.keys);
        const uint64_t *const shifts = shared_at<uint64_t>(params.shared.shifts);
        KEEP_ROLLED for (uint32_t first = striped_slot<GROUP>(0); first < length;
                         first += GROUP * blockDim.x) {
            Bits keys[GROUP], ordered_keys[GROUP];
            UNROLL for (int i = 0; i < GROUP; i++) keys[i] = ordered_keys[i] =
                staged[first + i * WARP_THREADS];
            OrderedBits<Bits>{params.order}(ordered_keys);
            UNROLL for (int i = 0; i < GROUP; i++) {
                const uint32_t slot = first + i * WARP_THREADS;
                const uint64_t shift = shifts[(ordered_keys[i] >> 8 * place) % MAX_DIGITS];
                if (slot < length) write(slot, shift + slot, static_cast<Key>(keys[i]));
            }
        }
    }

    // The values stay where they were loaded, and are found by the keys' origins.
    DEVICE void write_tile(const Move &move, const RadixTile &tile) const {
        Key *const keys = move.target.keys.base ? start_in<Key>(move.target.keys, tile.segment) : nullptr;
        if (!carries())
            return write_runs(tile.length, move.place(),
                              [&](uint32_t, uint64_t at, Key key) { keys[at] = key; });
        with_value_words(params.value_width, move.target.values.width, [&](auto word, auto target_word) {
            using Value = decltype(word);
            auto *const values = start_in<decltype(target_word)>(move.target.values, tile.segment);
            const auto write_with = [&](auto value_from) {
                write_runs(tile.length, move.place(), [&](uint32_t slot, uint64_t at, Key key) {
                    if (keys) keys[at] = key;
                    values[at] = value_from(origins()[slot]);
                });
            };
            if constexpr (sizeof(Value) == 4 || sizeof(Value) == 8) {
                const auto first_index = static_cast<Value>(tile.segment.start + tile.offset);
                if (!move.source.values.base)
                    return write_with([&](uint32_t origin) { return first_index + origin; });
            }
            write_with([&](uint32_t origin) { return shared_at<Value>(params.shared.values)[origin]; });
        });
    }

    DEVICE uint16_t *origins() const { return reinterpret_cast<uint16_t *>(counters()); }

    DEVICE LookBack look_back(const Move &move, const RadixTile &tile) const {
        return {params, tile.batch_tile, tile.segment_tile, move.index};
    }

    DEVICE void stage_as_they_come(const Bits (&keys)[N], uint32_t length) const {
        const uint32_t first_slot = striped_slot<N>(0);
        for_held_slots<N>(length, [&](int i) {
            const uint32_t slot = first_slot + i * WARP_THREADS;
            shared_at<Key>(params.shared.keys)[slot] = static_cast<Key>(keys[i]);
            if (MayCarry) origins()[slot] = static_cast<uint16_t>(slot);
        });
    }

    // False if the tile must be staged again with `by_ballots`; see CheckedSlots::stage().
    DEVICE bool stage_keys(const Move &move, const RadixTile &tile, bool by_ballots) const {
        Bits keys[N];
        load_keys(keys, move.source.keys, tile);
        if (!move.places) {
            stage_as_they_come(keys, tile.length);
            return true;
        }
        const StableSlots<N> ranking{counters(), tile.length};
        clear_counters(counters(), ranking.counter_count());
        __syncthreads();
        Digits<N> digits = digits_of(keys, move.place());
        // Only a segment's last tile has padding, so no tile sees it in a count.
        digits.pad(tile.length, MAX_DIGITS - 1);
        const DigitRun run =
            ranking.count(digits, MAX_DIGITS, shared_at<uint32_t>(params.shared.scan_storage));
        if (threadIdx.x < MAX_DIGITS) {
            look_back(move, tile).publish(run.length);  // early, so that later tiles wait less
            digit_shift().run = run;
        }
        __syncthreads();
        Key *const staged = shared_at<Key>(params.shared.keys);
        if constexpr (MayCarry) {
            return CheckedSlots<N>{ranking}.stage(digits.afresh(), staged, keys, by_ballots) || by_ballots;
        } else {
            uint32_t slots[N] = {};
            if (warp_has_slots<N>(tile.length)) ranking.hand_out(slots, digits.afresh(), staged, keys);
            return true;
        }
    }

    // Asks into L2 a tile that some block will soon take.
    DEVICE void prefetch_tile(const Move &move, const Batch &batch, uint64_t batch_tile) const {
        if (opaque(threadIdx.x) != blockDim.x - 1 || !params.look_ahead || batch_tile >= batch.tiles) return;
        const RadixTile tile = batch.tile_at(params, batch_tile);
        const auto prefetch = [&](const column &array) {
            prefetch_to_l2(start_in<char>(array, tile.segment) + tile.offset * array.width,
                           tile.length * array.width);
        };
        prefetch(move.source.keys);
        if (move.source.values.base) prefetch(move.source.values);
    }

    DEVICE void move_tile(const Move &move, const Batch &batch, const RadixTile &tile) const {
        if (carries() && move.source.values.base) {
            const char *const first =
                start_in<char>(move.source.values, tile.segment) + tile.offset * params.value_width;
            StagedValues<N>{shared_at<char>(params.shared.values), params.value_width, tile.length}
                .start_loading(first);
        }
        KEEP_ROLLED for (bool by_ballots = false; !stage_keys(move, tile, by_ballots);) by_ballots = true;
        if (MayCarry) prefetch_tile(move, batch, tile.batch_tile + params.look_ahead);

        if (threadIdx.x < MAX_DIGITS) {
            uint64_t shift = tile.offset;
            if (move.places) {
                const DigitRun run = digit_shift().run;
                const uint64_t digit_start =
                    histogram(tile.batch_span)[move.place() * MAX_DIGITS + threadIdx.x];
                shift =
                    look_back(move, tile)
                        .resolve(run.length, digit_start, tile.offset + tile.length < tile.segment.length) -
                    run.start;
            }
            digit_shift().shift = shift;
        }
        if (MayCarry) wait_for_copies();
        __syncthreads();
        write_tile(move, tile);
    }

    // Thread 0 changes the block's state, between two barriers.
    template <class Change>
    static DEVICE void update(Change change) {
        __syncthreads();
        if (threadIdx.x == 0) change();
        __syncthreads();
    }

    DEVICE void sort_batch(RadixState &state) const {
        Phases &phases = state.phases;
        const Batch &batch = state.batch;
        const auto varying = [&] {
            return params.varying + static_cast<uint32_t>(batch.first_span) / params.batch_spans;
        };
        phases.run(batch.spans, [&](uint64_t unit) { clear_histogram(static_cast<uint32_t>(unit)); });
        phases.run(batch.units, [&](uint64_t unit) {
            count_tiles(batch, unit * batch.tiles_per_unit,
                        lesser((unit + 1) * batch.tiles_per_unit, batch.tiles));
        });
        phases.run(batch.spans,
                   [&](uint64_t unit) { scan_histogram(batch, static_cast<uint32_t>(unit), varying()); });
        update([&] {
            phases.wait_for_earlier_phases();
            state.move.begin(params, load_relaxed(varying()));
        });
        while (state.move.index < state.move.count) {
            phases.run(
                batch.tiles, [&](uint64_t unit) { state.tile = batch.tile_at(params, unit); },
                [&](uint64_t) { move_tile(state.move, batch, state.tile); });
            update([&] { state.move.advance(params); });
        }
    }

    DEVICE void run() const {
        wait_for_previous_kernel();
        if (params.survey && !(params.survey->flags & SURVEY_UNSORTED)) return;
        if (params.list.spans && !span_count(params.list)) return;
        RadixState &state = *shared_at<RadixState>(params.shared.state);
        update([&] {
            state.phases.begin(params.progress);
            state.batch.select(params, 0);
        });
        while (state.batch.spans) {
            sort_batch(state);
            update([&] { state.batch.select(params, state.batch.first_span + state.batch.spans); });
        }
    }
};

KERNEL(radix_keys_8, radix_params, 512, 2) { RadixSort<uint8_t, KEYS_ONLY_PER_THREAD, false>{params}.run(); }
KERNEL(radix_keys_16, radix_params, 512, 2) {
    RadixSort<uint16_t, KEYS_ONLY_PER_THREAD, false>{params}.run();
}
KERNEL(radix_keys_32, radix_params, 512, 2) {
    RadixSort<uint32_t, KEYS_ONLY_PER_THREAD, false>{params}.run();
}
KERNEL(radix_items_8, radix_params, 512, 2) { RadixSort<uint8_t, ITEMS_PER_THREAD, true>{params}.run(); }
KERNEL(radix_items_16, radix_params, 512, 2) { RadixSort<uint16_t, ITEMS_PER_THREAD, true>{params}.run(); }
KERNEL(radix_items_32, radix_params, 512, 2) { RadixSort<uint32_t, ITEMS_PER_THREAD, true>{params}.run(); }
KERNEL(radix_items_64, radix_params, PASS_64_THREADS, 2) {
    RadixSort<uint64_t, ITEMS_PER_THREAD, true>{params}.run();
}
