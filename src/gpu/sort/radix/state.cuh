// Where a block of the radix sort stands: its batch of segments, its move and its tile.
#pragma once

#include "gpu/device/phases.cuh"
#include "gpu/device/spans.cuh"
#include "gpu/sort/passes/digit_sort.cuh"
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
        set_tiles(last.first_tile + tiles_of(params, last.length) - first_tile);
    }

    // The list's first span alone, which is read only within the phases.
    DEVICE void select_first(const radix_params &params, uint64_t length) {
        first_span = first_tile = 0;
        spans = 1;
        set_tiles(tiles_of(params, length));
    }

    DEVICE void set_tiles(uint64_t count) {
        tiles = count;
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

// The steps of a move that do not depend on the form of the items.
struct RadixBlock {
    const radix_params &params;

    DEVICE uint32_t *counters() const { return shared_at<uint32_t>(params.shared.counters); }
    DEVICE counter64 *histogram(uint32_t batch_span) const {
        return params.histograms + size_t{batch_span} * params.order.width * MAX_DIGITS;
    }
    DEVICE DigitShift &digit_shift() const {
        return shared_at<DigitShift>(params.shared.shifts)[opaque(threadIdx.x)];
    }

    DEVICE LookBack look_back(const Move &move, const RadixTile &tile) const {
        return {params, tile.batch_tile, tile.segment_tile, move.index};
    }

    // Turns cleared counters into slots, and publishes the tile's counts early, so that later tiles wait
    // less. Passes barriers.
    template <int N>
    DEVICE void count_digits(const Move &move, const RadixTile &tile, Digits<N> &digits) const {
        // Only a segment's last tile has padding, so no tile sees it in a count.
        digits.pad(tile.length, MAX_DIGITS - 1);
        const DigitRun run = StableSlots<N>{counters(), tile.length}.count(
            digits, MAX_DIGITS, shared_at<uint32_t>(params.shared.scan_storage));
        if (threadIdx.x < MAX_DIGITS) {
            look_back(move, tile).publish(run.length);
            digit_shift().run = run;
        }
        __syncthreads();
    }

    // From a slot of this thread's digit to its position in the segment.
    DEVICE uint64_t resolve_shift(const Move &move, const RadixTile &tile) const {
        if (!move.places) return tile.offset;
        const DigitRun run = digit_shift().run;
        const uint64_t digit_start = histogram(tile.batch_span)[move.place() * MAX_DIGITS + threadIdx.x];
        return look_back(move, tile)
                   .resolve(run.length, digit_start, tile.offset + tile.length < tile.segment.length) -
               run.start;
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
};
