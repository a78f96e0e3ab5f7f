// Turns marked runs into the outputs of lanesort_unique.
#include "block/marked_tiles.cuh"
#include "thread/group_outputs.cuh"

constexpr int N = MARKS_PER_THREAD, IN_FLIGHT = 4;

// The place of the last mark before a chunk.
DEVICE uint64_t last_mark_before(const mark_table &table, uint32_t chunk) {
    Bounds<uint64_t> marked;
    for (uint32_t i = threadIdx.x; i < chunk; i += blockDim.x)
        marked.high = greater<uint64_t>(marked.high, table.sums[i].last);
    return over_block(marked, exchange_at(1)).high;
}

// Lists the slots of the tile's marks, so that neighbouring threads write neighbouring groups.
DEVICE void list_marks(uint16_t *slots) {
    const uint32_t word = MarkedTile::words()[threadIdx.x];
    uint32_t next = word >> 16;
    for (uint32_t marks = word & 0xffff; marks; marks &= marks - 1)
        slots[next++] = static_cast<uint16_t>(blocked_slot<N>() + __ffs(marks) - 1);
    __syncthreads();
}

// A mark starts its own group and ends the one before. Returns the place of the last mark so far.
DEVICE uint64_t emit_groups(const emit_params &params, const MarkedTile &tile, uint64_t last_mark) {
    const group_outputs &out = params.out;
    if (!tile.marks || tile.before > out.capacity) return last_mark;
    uint16_t *const slots = after_marked_tile<uint16_t>();
    list_marks(slots);

    const GroupWriter writer{out, params.keys.width};
    KEEP_ROLLED for (uint32_t first = threadIdx.x; first < tile.marks; first += IN_FLIGHT * blockDim.x) {
        uint64_t keys[IN_FLIGHT] = {}, positions[IN_FLIGHT] = {};
        UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
            const uint32_t mark = first + i * blockDim.x;
            if (mark >= tile.marks || slots[mark] == tile.length) break;
            const uint64_t place = tile.start + slots[mark];
            if (out.keys) keys[i] = load_key(params.keys.base + place * params.keys.width, params.keys.width);
            if (out.first_indices) positions[i] = position_at(params.indices, place);
        }
        UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
            const uint32_t mark = first + i * blockDim.x;
            if (mark >= tile.marks) break;
            const uint64_t group = tile.before + mark, place = tile.start + slots[mark];
            if (group) writer.count(group - 1, place - (mark ? tile.start + slots[mark - 1] : last_mark));
            if (slots[mark] == tile.length) break;
            writer.offset(group, place);
            writer.key(group, keys[i]);
            writer.first(group, positions[i]);
        }
    }
    return tile.start + slots[tile.marks - 1];
}

DEVICE void emit_elements(const emit_params &params, const MarkedTile &tile) {
    const group_outputs &out = params.out;
    const bool scatters = out.inverse && !params.bins.pairs, counts_up = out.indices && !params.indices.base;
    if (!scatters && !counts_up) return;
    KEEP_ROLLED for (uint32_t first = threadIdx.x; first < tile.length; first += IN_FLIGHT * blockDim.x) {
        uint64_t positions[IN_FLIGHT];
        UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
            positions[i] =
                position_at(params.indices, tile.start + lesser(first + i * blockDim.x, tile.length - 1));
        }
        UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
            const uint32_t slot = first + i * blockDim.x;
            if (slot >= tile.length) break;
            if (scatters) store_index(out.inverse, out.index_width, positions[i], tile.run_at(slot));
            if (counts_up) store_index(out.indices, out.index_width, positions[i], positions[i]);
        }
    }
}

KERNEL(emit_runs, emit_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const mark_table &marks = params.marks;
    if (params.bins.pairs && blockIdx.x == 0) {
        for (uint32_t i = threadIdx.x; i <= params.bins.windows; i += blockDim.x) params.bins.filled[i] = 0;
    }
    GroupWriter{params.out, params.keys.width}.close(count_runs(marks), marks.cut.length);
    for (uint32_t chunk = blockIdx.x; chunk < marks.cut.chunks; chunk += gridDim.x) {
        uint64_t last_mark = params.out.counts ? last_mark_before(marks, chunk) : 0;
        for_marked_tiles(marks, chunk, [&](const MarkedTile &tile) {
            last_mark = emit_groups(params, tile, last_mark);
            emit_elements(params, tile);
        });
    }
}

// Stores at random positions of a large array each cost a read and a write of device memory. So the pairs of
// position and group are first ordered by window of positions, in which L2 can join them. The positions are a
// permutation, so each window's pairs fill exactly its own range, and need no counting.
DEVICE void bin_tile(const emit_params &params, const MarkedTile &tile) {
    const inverse_bins &bins = params.bins;
    uint32_t *const counters = after_marked_tile<uint32_t>(), *const shifts = counters + blockDim.x;
    auto *const staged = reinterpret_cast<counter64 *>(shifts + blockDim.x);
    const StripedPrefix<N> holds(tile.length);

    uint32_t positions[N];
    with_word<4, 8>(params.indices.width, [&](auto word) {
        const auto *const own =
            segment_start<decltype(word)>(params.indices, 0, tile.start) + striped_slot<N>(0);
        UNROLL for (int i = 0; i < N; i++) positions[i] =
            holds(i) ? static_cast<uint32_t>(own[i * WARP_THREADS]) : 0;
    });
    counters[threadIdx.x] = 0;
    __syncthreads();
    UNROLL for (int i = 0; i < N; i++) {
        if (holds(i)) atomicAdd(&counters[positions[i] >> bins.window_bits], 1u);
    }
    __syncthreads();

    const uint32_t count = counters[threadIdx.x];
    const uint32_t filled = count ? atomicAdd(&bins.filled[threadIdx.x], count) : 0;
    const uint32_t start = block_sum(count, exchange_at(2)).before;
    counters[threadIdx.x] = start;
    __syncthreads();
    UNROLL for (int i = 0; i < N; i++) {
        if (!holds(i)) break;
        staged[atomicAdd(&counters[positions[i] >> bins.window_bits], 1u)] =
            tile.run_at(striped_slot<N>(i)) << 32 | positions[i];
    }
    shifts[threadIdx.x] = (threadIdx.x << bins.window_bits) + filled - start;
    __syncthreads();
    for (uint32_t slot = threadIdx.x; slot < tile.length; slot += blockDim.x) {
        const counter64 pair = staged[slot];
        bins.pairs[shifts[static_cast<uint32_t>(pair) >> bins.window_bits] + slot] = pair;
    }
}

KERNEL(bin_inverse, emit_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    for (uint32_t chunk = blockIdx.x; chunk < params.marks.cut.chunks; chunk += gridDim.x)
        for_marked_tiles(params.marks, chunk, [&](const MarkedTile &tile) { bin_tile(params, tile); });
}

// Tiles are drawn as tickets, which keeps the whole grid within a few windows.
KERNEL(scatter_inverse, emit_params, 256, 6) {
    constexpr int PAIRS = STREAMED_PER_THREAD;
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    const uint64_t pairs = params.marks.cut.length;
    uint32_t *const tickets = shared_at<uint32_t>(0);
    for (uint32_t turn = 0;; turn ^= 1) {
        if (threadIdx.x == 0) tickets[turn] = atomicAdd(&params.bins.filled[params.bins.windows], 1u);
        __syncthreads();
        const uint64_t start = uint64_t{tickets[turn]} * blockDim.x * PAIRS;
        if (start >= pairs) return;
        const StripedPrefix<PAIRS> holds(
            static_cast<uint32_t>(lesser<uint64_t>(blockDim.x * PAIRS, pairs - start)));
        const counter64 *const own = params.bins.pairs + start + striped_slot<PAIRS>(0);
        counter64 loaded[PAIRS];
        UNROLL for (int i = 0; i < PAIRS; i++) loaded[i] = holds(i) ? __ldcs(own + i * WARP_THREADS) : 0;
        UNROLL for (int i = 0; i < PAIRS; i++) {
            if (holds(i))
                store_index(params.out.inverse, params.out.index_width, static_cast<uint32_t>(loaded[i]),
                            loaded[i] >> 32);
        }
    }
}

// A thread follows the grid's stride through the keys of the output, and so divides only once.
KERNEL(gather_rows, gather_rows_params, 256, 4) {
    wait_for_previous_kernel();
    const group_outputs &out = params.out;
    const key_column &source = params.rows.first;
    const uint64_t columns = params.rows.columns, groups = lesser(*out.count, out.capacity);
    const uint64_t keys = (out.padded ? out.capacity : groups) * columns;
    const uint64_t group_step = grid_threads() / columns, column_step = grid_threads() % columns;
    with_word<1, 8>(source.order.width, [&](auto word) {
        using Key = decltype(word);
        uint64_t group = grid_thread() / columns, column = grid_thread() % columns;
        KEEP_ROLLED for (uint64_t first = grid_thread(); first < keys; first += IN_FLIGHT * grid_threads()) {
            const Key *sources[IN_FLIGHT];
            UNROLL for (const Key *&key : sources) {
                key = nullptr;
                if (group < groups) {
                    const uint64_t row = load_index(out.first_indices, out.index_width, group);
                    key = reinterpret_cast<const Key *>(source.keys + row * source.stride) + column;
                }
                column += column_step;
                group += group_step + (column >= columns);
                if (column >= columns) column -= columns;
            }
            Key loaded[IN_FLIGHT];
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) loaded[i] = sources[i] ? *sources[i] : Key{0};
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                const uint64_t at = first + i * grid_threads();
                if (at < keys) static_cast<Key *>(out.keys)[at] = loaded[i];
            }
        }
    });
}
