// Turns marked groups into the outputs of lanesort_unique.
#include "gpu/marks/marked_tiles.cuh"
#include "gpu/unique/emit/params.h"
#include "gpu/unique/outputs/writer.cuh"

constexpr int IN_FLIGHT = STREAMED_PER_THREAD;

// The place of the last mark before a stretch, or 0 if there is none. One warp searches.
DEVICE uint64_t last_mark_before(const mark_table &table, uint32_t stretch) {
    uint64_t place = 0;
    for (uint32_t end = stretch; end && !place; end -= lesser<uint32_t>(end, WARP_THREADS))
        place = warp_max(uint64_t{lane_id() < end ? table.sums[end - 1 - lane_id()].last : 0});
    return place;
}

// The block sets target[i] = value_of(i) for i in [0, end).
template <class Word, class ValueOf>
DEVICE void write_each(Word *target, uint32_t end, ValueOf value_of) {
    KEEP_ROLLED for (uint32_t first = striped_slot<IN_FLIGHT>(0); first < end;
                     first += IN_FLIGHT * blockDim.x) {
        Word values[IN_FLIGHT];
        UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
            values[i] = static_cast<Word>(value_of(lesser(first + i * WARP_THREADS, end - 1)));
        }
        Word *const own = target + first;
        UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
            if (first + i * WARP_THREADS < end) own[i * WARP_THREADS] = values[i];
        }
    }
}

// Lists the slots of the tile's marks, so that neighbouring threads write neighbouring groups.
DEVICE void list_marks(uint16_t *slots) {
    const uint32_t packed = MarkedTile::thread_marks()[threadIdx.x];
    uint32_t next = packed >> 16;
    for (uint32_t marks = packed & 0xffff; marks; marks &= marks - 1)
        slots[next++] = static_cast<uint16_t>(blocked_slot<MARKS_PER_THREAD>() + __ffs(marks) - 1);
    __syncthreads();
}

// Calls body(position_of), which gives the input position of the element in a slot of the tile.
template <class Body>
DEVICE void with_positions(const column &indices, const MarkedTile &tile, Body body) {
    if (!indices.base) return body([&](uint32_t slot) { return tile.start + slot; });
    with_word<4, 8>(indices.width, [&](auto word) {
        const auto *const positions = segment_start<decltype(word)>(indices, 0, tile.start);
        body([&](uint32_t slot) { return positions[slot]; });
    });
}

// Writes the outputs that have an entry for each group. A mark starts its own group and ends the one before.
// `last_mark` is the place of the last mark before the tile.
DEVICE void write_groups(const emit_params &params, const MarkedTile &tile, const uint16_t *slots,
                         uint64_t last_mark) {
    const group_outputs &out = params.out;
    const uint64_t room = out.capacity - tile.before;
    const auto starts = static_cast<uint32_t>(lesser<uint64_t>(tile.marks - tile.is_last(), room));
    const auto ends = static_cast<uint32_t>(lesser<uint64_t>(tile.marks, room + 1));
    if (out.keys) {
        with_word<1, 8>(params.keys.width, [&](auto word) {
            using Key = decltype(word);
            const Key *const keys = segment_start<Key>(params.keys, 0, tile.start);
            write_each(static_cast<Key *>(out.keys) + tile.before, starts,
                       [&](uint32_t i) { return keys[slots[i]]; });
        });
    }
    if (params.firsts.base) {
        with_word<4, 8>(params.firsts.width, [&](auto word) {
            with_positions(params.indices, tile, [&](auto position_of) {
                write_each(segment_start<decltype(word)>(params.firsts, 0, tile.before), starts,
                           [&](uint32_t i) { return position_of(slots[i]); });
            });
        });
    }
    with_word<4, 8>(out.index_width, [&](auto word) {
        using Index = decltype(word);
        if (out.offsets) {
            write_each(static_cast<Index *>(out.offsets) + tile.before, ends,
                       [&](uint32_t i) { return tile.start + slots[i]; });
        }
        if (!out.counts) return;
        Index *const counts = static_cast<Index *>(out.counts) + tile.before;
        if (tile.before && threadIdx.x == 0)
            counts[-1] = static_cast<Index>(tile.start + slots[0] - last_mark);
        write_each(counts, ends - 1, [&](uint32_t i) { return slots[i + 1] - slots[i]; });
    });
}

// Writes the outputs that have an entry for each element.
DEVICE void emit_elements(const emit_params &params, const MarkedTile &tile) {
    const group_outputs &out = params.out;
    with_word<4, 8>(out.index_width, [&](auto word) {
        using Index = decltype(word);
        const auto in_tile = [&](void *array) { return static_cast<Index *>(array) + tile.start; };
        if (!params.indices.base) {
            if (out.inverse)
                write_each(in_tile(out.inverse), tile.length, [&](uint32_t i) { return tile.group_at(i); });
            if (out.indices)
                write_each(in_tile(out.indices), tile.length, [&](uint32_t i) { return tile.start + i; });
            return;
        }
        KEEP_ROLLED for (uint32_t first = striped_slot<IN_FLIGHT>(0); out.inverse && first < tile.length;
                         first += IN_FLIGHT * blockDim.x) {
            uint64_t positions[IN_FLIGHT];
            with_positions(params.indices, tile, [&](auto position_of) {
                UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                    positions[i] = position_of(lesser(first + i * WARP_THREADS, tile.length - 1));
                }
            });
            UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                const uint32_t slot = first + i * WARP_THREADS;
                if (slot < tile.length)
                    static_cast<Index *>(out.inverse)[positions[i]] = static_cast<Index>(tile.group_at(slot));
            }
        }
    });
}

KERNEL(emit_groups, emit_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const mark_table &marks = params.marks;
    const group_outputs &out = params.out;
    if (out.padded && out.capacity)
        GroupWriter{out, params.keys.width}.close(count_groups(marks), marks.cut.length);
    uint16_t *const slots = after_marked_tile<uint16_t>();
    for (uint32_t stretch = blockIdx.x; stretch < marks.cut.stretches; stretch += gridDim.x) {
        uint64_t last_mark = 0;  // 0 also means that it has not been looked for yet
        for_marked_tiles(marks, stretch, [&](const MarkedTile &tile) {
            if (tile.is_last() && out.count && threadIdx.x == 0) *out.count = tile.before + tile.marks - 1;
            if (tile.marks && tile.before <= out.capacity) {
                if (out.counts && !last_mark && warp_id() == 0) last_mark = last_mark_before(marks, stretch);
                list_marks(slots);
                write_groups(params, tile, slots, last_mark);
                last_mark = tile.start + slots[tile.marks - 1];
            }
            emit_elements(params, tile);
        });
    }
}

// Each thread strides through the output, and updates its row and its offset by addition, so it divides only
// once.
KERNEL(gather_rows, gather_rows_params, 256, 4) {
    constexpr int WORDS = 4;
    wait_for_previous_kernel();
    const uint64_t row_words = params.row_words, groups = lesser(*params.count, params.capacity);
    const uint64_t words = (params.padded ? params.capacity : groups) * row_words;
    const uint64_t group_step = grid_threads() / row_words, offset_step = grid_threads() % row_words;
    with_word(params.keys.width, [&](auto word) {
        using Word = decltype(word);
        uint64_t group = grid_thread() / row_words, offset = grid_thread() % row_words;
        KEEP_ROLLED for (uint64_t first = grid_thread(); first < words; first += WORDS * grid_threads()) {
            const Word *sources[WORDS];
            UNROLL for (const Word *&source : sources) {
                source = group < groups
                             ? segment_start<Word>(params.rows, position_at(params.firsts, group), 0) + offset
                             : nullptr;
                offset += offset_step;
                group += group_step + (offset >= row_words);
                if (offset >= row_words) offset -= row_words;
            }
            Word loaded[WORDS];
            UNROLL for (int i = 0; i < WORDS; i++) loaded[i] = sources[i] ? *sources[i] : Word{};
            UNROLL for (int i = 0; i < WORDS; i++) {
                const uint64_t at = first + i * grid_threads();
                if (at < words) segment_start<Word>(params.keys, 0, 0)[at] = loaded[i];
            }
        }
    });
}
