// The plain radix sort of long segments, in one launch: one read that counts every digit place, then a stable
// pass with look-back for each place that varies. Segments go in batches, which bounds the histograms' memory.
#include "block/digit_sort.cuh"
#include "block/look_back.cuh"
#include "block/schedule.cuh"
#include "thread/key.cuh"
#include "thread/spans.cuh"

struct RadixTile {
    span segment;
    uint32_t batch_span;
    uint64_t batch_tile, segment_tile;
    uint64_t offset; // within the segment
    uint32_t length;
};

// Consecutive spans of the list, or consecutive rows.
struct Batch {
    const radix_params &params;
    uint64_t first_span, first_tile, tiles;
    uint32_t spans;

    DEVICE uint64_t row_tiles() const { return divide_up<uint64_t>(params.length, params.list.tile_length); }

    DEVICE span span_at(uint64_t index) const {
        return params.list.spans ? params.list.spans[index] : span{index, 0, params.length, index * row_tiles()};
    }

    DEVICE Batch(const radix_params &launch, uint64_t first, uint64_t all_spans)
        : params(launch), first_span(first), spans(static_cast<uint32_t>(lesser<uint64_t>(launch.batch_spans, all_spans - first))) {
        const span last = span_at(first + spans - 1);
        first_tile = span_at(first).first_tile;
        tiles = last.first_tile + divide_up<uint64_t>(last.length, params.list.tile_length) - first_tile;
    }

    DEVICE RadixTile tile_at(uint64_t batch_tile) const {
        uint32_t index = 0;
        if (params.list.spans) {
            for (uint32_t step = 1u << bit_length(spans) >> 1; step; step /= 2) {
                if (index + step < spans && params.list.spans[first_span + index + step].first_tile <= first_tile + batch_tile) index += step;
            }
        } else if (spans > 1) {
            index = static_cast<uint32_t>(batch_tile / row_tiles());
        }
        const span segment = span_at(first_span + index);
        const uint64_t segment_tile = first_tile + batch_tile - segment.first_tile;
        const uint64_t offset = segment_tile * params.list.tile_length;
        return {segment, index, batch_tile, segment_tile, offset,
                static_cast<uint32_t>(lesser<uint64_t>(params.list.tile_length, segment.length - offset))};
    }
};

template <class Word>
DEVICE Word *start_in(const column &array, const span &segment) {
    return segment_start<Word>(array, segment.row, segment.start, segment.length);
}

// One trip of the items from one buffer to another.
struct Move {
    const item_columns &source, &target;
    uint32_t index;
    uint32_t place; // of the digit
    bool ranks;     // otherwise it only copies
};

template <class Key, int N, bool MayCarry>
struct RadixSort {
    using Word = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;
    static constexpr uint32_t PLACES = sizeof(Key), COUNTS = PLACES * MAX_DIGITS;

    const radix_params &params;

    DEVICE uint32_t *counters() const { return shared_at<uint32_t>(params.shared.counters); }
    DEVICE counter64 *histogram(uint32_t batch_span) const { return params.histograms + size_t{batch_span} * COUNTS; }
    DEVICE bool carries() const { return MayCarry && params.value_width; }

    DEVICE void load_keys(Word (&keys)[N], const column &source, const RadixTile &tile) const {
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
            const RadixTile tile = batch.tile_at(index);
            if (threadIdx.x < MAX_DIGITS) LookBack{params, tile.batch_tile, tile.segment_tile, 0}.reset();
            Word keys[N];
            load_keys(keys, params.source.keys, tile);
            Ranker<Word>{params.order}(keys);
            const StripedPrefix<N> holds(tile.length);
            UNROLL for (int i = 0; i < N; i++) {
                UNROLL for (uint32_t place = 0; place < PLACES; place++) {
                    if (holds(i)) atomicAdd(&counters()[place * MAX_DIGITS + (keys[i] >> 8 * place) % MAX_DIGITS], 1u);
                }
            }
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
        const uint64_t length = batch.span_at(batch.first_span + batch_span).length;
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

    DEVICE Digits<N> digits_of(const Word (&keys)[N], uint32_t place) const {
        constexpr int GROUP = 8;
        Digits<N> digits;
        UNROLL for (int first = 0; first < N; first += GROUP) {
            Word ranks[GROUP];
            UNROLL for (int i = 0; i < GROUP; i++) ranks[i] = keys[first + i];
            Ranker<Word>{params.order}(ranks);
            UNROLL for (Word &rank : ranks) rank >>= 8 * place;
            digits.set(first, ranks);
        }
        return digits;
    }

    // Calls write(slot, position, key) for each staged item. A digit's shift leads from slot to position.
    template <class Write>
    DEVICE void write_runs(uint32_t length, uint32_t place, Write write) const {
        constexpr int GROUP = 4;
        const Key *const staged = shared_at<Key>(params.shared.keys);
        const uint64_t *const shifts = shared_at<uint64_t>(params.shared.shifts);
        KEEP_ROLLED for (uint32_t first = striped_slot<GROUP>(0); first < length; first += GROUP * blockDim.x) {
            Word keys[GROUP], ranks[GROUP];
            UNROLL for (int i = 0; i < GROUP; i++) keys[i] = ranks[i] = staged[first + i * WARP_THREADS];
            Ranker<Word>{params.order}(ranks);
            UNROLL for (int i = 0; i < GROUP; i++) {
                const uint32_t slot = first + i * WARP_THREADS;
                const uint64_t shift = shifts[(ranks[i] >> 8 * place) % MAX_DIGITS];
                if (slot < length) write(slot, shift + slot, static_cast<Key>(keys[i]));
            }
        }
    }

    DEVICE void write_tile(const Move &move, const RadixTile &tile) const {
        Key *const keys = move.target.keys.base ? start_in<Key>(move.target.keys, tile.segment) : nullptr;
        if (!carries()) return write_runs(tile.length, move.place, [&](uint32_t, uint64_t at, Key key) { keys[at] = key; });
        with_value_words(params.value_width, move.target.values.width, [&](auto word, auto target_word) {
            const auto *const staged = shared_at<decltype(word)>(params.shared.values);
            auto *const values = start_in<decltype(target_word)>(move.target.values, tile.segment);
            write_runs(tile.length, move.place, [&](uint32_t slot, uint64_t at, Key key) {
                if (keys) keys[at] = key;
                values[at] = staged[slot];
            });
        });
    }

    DEVICE void move_tile(const Move &move, const RadixTile &tile) const {
        const StagedValues<N> values{shared_at<char>(params.shared.values), params.value_width, tile.length};
        const LookBack look_back{params, tile.batch_tile, tile.segment_tile, move.index};
        const StableSlots<N> ranking{counters(), tile.length};
        const bool serves_digit = threadIdx.x < MAX_DIGITS;
        Word keys[N];
        load_keys(keys, move.source.keys, tile);
        uint32_t slots[N] = {};
        const auto stage = [&](int item, uint32_t slot) {
            shared_at<Key>(params.shared.keys)[slot] = static_cast<Key>(keys[item]);
            slots[item] = slot;
        };

        if (carries() && move.source.values.base) {
            const char *const first = start_in<char>(move.source.values, tile.segment) + tile.offset * params.value_width;
            values.start_loading(first, [](int item) { return striped_slot<N>(item); });
        }
        DigitRun run{};
        if (move.ranks) {
            clear_counters(counters(), ranking.counter_count());
            __syncthreads();
            const Digits<N> digits = digits_of(keys, move.place);
            run = ranking.count(digits, MAX_DIGITS, shared_at<uint32_t>(params.shared.exchange));
            if (serves_digit) look_back.publish(run.length); // early, so that later tiles wait less
            __syncthreads();
            ranking.hand_out(digits, stage);
        } else {
            const StripedPrefix<N> holds(tile.length);
            UNROLL for (int i = 0; i < N; i++) {
                if (holds(i)) stage(i, striped_slot<N>(i));
            }
        }
        if (carries()) move.source.values.base ? values.move_to(slots) : values.make_indices(slots, tile.segment.start + tile.offset);

        if (serves_digit) {
            uint64_t start = tile.offset;
            if (move.ranks) {
                const uint64_t digit_start = histogram(tile.batch_span)[move.place * MAX_DIGITS + threadIdx.x];
                start = look_back.resolve(run.length, digit_start, tile.offset + tile.length < tile.segment.length);
            }
            shared_at<uint64_t>(params.shared.shifts)[threadIdx.x] = start - run.start;
        }
        __syncthreads();
        write_tile(move, tile);
    }

    // In place the moves must be even in number, and a copy at the end makes them so.
    DEVICE uint32_t moves_for(uint32_t passes) const {
        if (!passes && params.source_final) return 0;
        const uint32_t moves = greater(passes, 1u);
        return params.in_place ? moves + moves % 2 : moves;
    }

    DEVICE const item_columns &buffer_before(uint32_t move, uint32_t moves) const {
        if (move == 0) return params.source;
        if (move == moves) return params.target;
        return (moves - move) % 2 ? params.scratch : params.spare;
    }

    DEVICE void sort_batch(Schedule &schedule, const Batch &batch, uint32_t *varying) const {
        // A block's counts must fit 32 bits, and should be added to the histograms seldom.
        const uint64_t tiles_per_unit = lesser<uint64_t>(divide_up<uint64_t>(batch.tiles, 4 * gridDim.x), 1u << 12);
        schedule.run_phase(batch.spans, [&](uint64_t unit) { clear_histogram(static_cast<uint32_t>(unit)); });
        schedule.run_phase(divide_up(batch.tiles, tiles_per_unit), [&](uint64_t unit) {
            count_tiles(batch, unit * tiles_per_unit, lesser((unit + 1) * tiles_per_unit, batch.tiles));
        });
        schedule.run_phase(batch.spans, [&](uint64_t unit) { scan_histogram(batch, static_cast<uint32_t>(unit), varying); });
        schedule.wait_for_earlier_phases();

        uint32_t places = load_relaxed(varying);
        const uint32_t moves = moves_for(__popc(places));
        KEEP_ROLLED for (uint32_t index = 0; index < moves; index++, places &= places - 1) {
            const Move move{buffer_before(index, moves), buffer_before(index + 1, moves), index, trailing_zeros(places), places != 0};
            schedule.run_phase(batch.tiles, [&](uint64_t unit) { move_tile(move, batch.tile_at(unit)); });
        }
    }

    DEVICE void run() const {
        wait_for_previous_kernel();
        if (params.survey && !(params.survey->flags & SURVEY_UNSORTED)) return;
        const uint64_t spans = params.list.spans ? span_count(params.list) : params.rows;
        if (!spans) return;
        Schedule schedule(params.progress, shared_at<counter64>(params.shared.exchange + EXCHANGE_SIZE / 2));
        uint32_t *varying = params.varying;
        for (uint64_t first = 0; first < spans; first += params.batch_spans) sort_batch(schedule, Batch(params, first, spans), varying++);
    }
};

KERNEL(radix_keys_8, radix_params, 512, 2) { RadixSort<uint8_t, LONE_KEYS_PER_THREAD, false>{params}.run(); }
KERNEL(radix_keys_16, radix_params, 512, 2) { RadixSort<uint16_t, LONE_KEYS_PER_THREAD, false>{params}.run(); }
KERNEL(radix_keys_32, radix_params, 512, 2) { RadixSort<uint32_t, LONE_KEYS_PER_THREAD, false>{params}.run(); }
KERNEL(radix_items_8, radix_params, 512, 2) { RadixSort<uint8_t, ITEMS_PER_THREAD, true>{params}.run(); }
KERNEL(radix_items_16, radix_params, 512, 2) { RadixSort<uint16_t, ITEMS_PER_THREAD, true>{params}.run(); }
KERNEL(radix_items_32, radix_params, 512, 2) { RadixSort<uint32_t, ITEMS_PER_THREAD, true>{params}.run(); }
KERNEL(radix_items_64, radix_params, 512, 2) { RadixSort<uint64_t, ITEMS_PER_THREAD, true>{params}.run(); }
