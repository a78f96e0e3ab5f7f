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

// The marks of a tile, or of a whole stretch. Their slots are listed, so that neighbouring threads write
// neighbouring groups.
struct ListedMarks {
    uint64_t start;
    uint64_t before;  // marks in earlier places
    uint32_t count;
    bool ends_array;  // the last mark starts no group

    static DEVICE uint32_t *slots() { return after_marked_tile<uint32_t>(); }

    // Lists the marks of the slots from `first` on, from entry `next` on. Returns the entry after them.
    static DEVICE uint32_t list(uint32_t marks, uint32_t first, uint32_t next) {
        for (; marks; marks &= marks - 1) slots()[next++] = first + __ffs(marks) - 1;
        return next;
    }
};

// Calls body(position_of), which gives the input position of the element in a slot after `start`.
template <class Body>
DEVICE void with_positions(const column &indices, uint64_t start, Body body) {
    if (!indices.base) return body([&](uint32_t slot) { return start + slot; });
    with_word<4, 8>(indices.width, [&](auto word) {
        const auto *const positions = segment_start<decltype(word)>(indices, 0, start);
        body([&](uint32_t slot) { return positions[slot]; });
    });
}

// Writes the outputs that have an entry for each group. A mark starts its own group and ends the one before.
// `last_mark` is the place of the last mark before those listed.
DEVICE void write_groups(const emit_params &params, const ListedMarks &listed, uint64_t last_mark) {
    const group_outputs &out = params.out;
    const uint32_t *const slots = listed.slots();
    const uint64_t room = out.capacity - listed.before;
    const auto starts = static_cast<uint32_t>(lesser<uint64_t>(listed.count - listed.ends_array, room));
    const auto ends = static_cast<uint32_t>(lesser<uint64_t>(listed.count, room + 1));
    if (out.keys) {
        with_word<1, 8>(params.keys.width, [&](auto word) {
            using Key = decltype(word);
            const Key *const keys = segment_start<Key>(params.keys, 0, listed.start);
            write_each(static_cast<Key *>(out.keys) + listed.before, starts,
                       [&](uint32_t i) { return keys[slots[i]]; });
        });
    }
    if (params.firsts.base) {
        with_word<4, 8>(params.firsts.width, [&](auto word) {
            with_positions(params.indices, listed.start, [&](auto position_of) {
                write_each(segment_start<decltype(word)>(params.firsts, 0, listed.before), starts,
                           [&](uint32_t i) { return position_of(slots[i]); });
            });
        });
    }
    with_word<4, 8>(out.index_width, [&](auto word) {
        using Index = decltype(word);
        if (out.offsets) {
            write_each(static_cast<Index *>(out.offsets) + listed.before, ends,
                       [&](uint32_t i) { return listed.start + slots[i]; });
        }
        if (!out.counts) return;
        Index *const counts = static_cast<Index *>(out.counts) + listed.before;
        if (listed.before && threadIdx.x == 0)
            counts[-1] = static_cast<Index>(listed.start + slots[0] - last_mark);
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
            with_positions(params.indices, tile.start, [&](auto position_of) {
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

DEVICE void emit_by_tiles(const emit_params &params, uint32_t stretch) {
    uint64_t last_mark = 0;  // 0 also means that it has not been looked for yet
    for_marked_tiles(params.marks, stretch, [&](const MarkedTile &tile) {
        if (tile.marks && tile.before <= params.out.capacity) {
            if (params.out.counts && !last_mark && warp_id() == 0)
                last_mark = last_mark_before(params.marks, stretch);
            const uint32_t packed = MarkedTile::thread_marks()[threadIdx.x];
            ListedMarks::list(packed & 0xffff, blocked_slot<MARKS_PER_THREAD>(), packed >> 16);
            __syncthreads();
            write_groups(params, {tile.start, tile.before, tile.marks, tile.is_last()}, last_mark);
            last_mark = tile.start + ListedMarks::slots()[tile.marks - 1];
        }
        emit_elements(params, tile);
    });
}

// For a stretch whose marks all fit the list. Going tile by tile, it would wait for a few keys each time.
DEVICE void emit_at_once(const emit_params &params, uint32_t stretch, uint32_t count) {
    const stretch_cut &cut = params.marks.cut;
    const uint64_t start = stretch * cut.stretch_length;
    const uint32_t *const bits = params.marks.bits + start / 32;
    const auto words = static_cast<uint32_t>(lesser(cut.stretch_length / 32, (cut.length - start) / 32 + 1));
    const uint32_t share = divide_up(words, blockDim.x), first = threadIdx.x * share,
                   end = lesser(first + share, words);
    uint32_t own = 0;
    for (uint32_t word = first; word < end; word++) own += __popc(bits[word]);
    const uint64_t before = marks_before(params.marks, stretch, marked_tile_scans().stretch_scan);
    uint32_t next = block_sum(own, marked_tile_scans().tile_scan).before;
    KEEP_ROLLED for (uint32_t word = first; word < end; word++) {
        next = ListedMarks::list(bits[word], 32 * word, next);
    }
    const uint64_t last_mark =
        params.out.counts && warp_id() == 0 ? last_mark_before(params.marks, stretch) : 0;
    __syncthreads();
    if (before <= params.out.capacity)
        write_groups(params, {start, before, count, stretch + 1 == cut.stretches}, last_mark);
    __syncthreads();
}

KERNEL(emit_groups, emit_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const mark_table &marks = params.marks;
    const group_outputs &out = params.out;
    // The count comes first, so that a host that waits for it goes on while the rest is written.
    if (blockIdx.x == 0 || (out.padded && out.capacity))
        GroupWriter{out, params.keys.width}.close(count_groups(marks), marks.cut.length);
    const bool has_elements = out.inverse || (out.indices && !params.indices.base);
    for (uint32_t turn = blockIdx.x; turn < marks.cut.stretches; turn += gridDim.x) {
        const uint32_t stretch = marks.cut.stretches - 1 - turn;  // the last keys are still in L2
        const uint64_t count = marks.sums[stretch].count;
        if (has_elements || count > marked_tile_length() || marks.cut.stretch_length > UINT32_MAX) {
            emit_by_tiles(params, stretch);
        } else if (count) {
            emit_at_once(params, stretch, static_cast<uint32_t>(count));
        }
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
