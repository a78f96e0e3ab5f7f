// A block keeps the first keys of a tile's groups in shared memory, and learns their place by decoupled
// look-back. It asks only two tiles later, while the loads of the next are under way. By then the earlier
// tiles have been counted, so it seldom waits.
#include "gpu/device/block.cuh"
#include "gpu/device/random.cuh"
#include "gpu/marks/own_keys.cuh"
#include "gpu/unique/compact/params.h"

// Chooses by a sample. Long groups are left to the marks, which are faster to make, since reading the few
// first keys again costs little.
KERNEL(choose_compacting, compact_params, 256, 4) {
    constexpr uint32_t LONG = 32;
    wait_for_previous_kernel();
    for (uint64_t tile = grid_thread(); tile < params.tiles; tile += grid_threads())
        params.sums[tile].word = 0;
    if (blockIdx.x) return;
    const uint32_t wanted = is_wanted(params.source.wanted);
    bool are_long = false;
    with_word<4, 8>(params.source.order.width, [&](auto key) {
        OwnKeys<decltype(key)> own;
        const uint32_t start =
            draw_below(threadIdx.x + 1, static_cast<uint32_t>(params.source.marks.cut.length)) / own.COUNT *
            own.COUNT;
        if (wanted) own.load(params.source, start);
        are_long = LONG * block_sum(__popc(own.starts(params.source, start)),
                                    shared_at<compact_shared>(0)->tile_scan)
                              .total <
                   blockDim.x * own.COUNT;
    });
    if (threadIdx.x == 0) *params.state = {0, wanted && !are_long, wanted && are_long};
}

template <class Key>
struct Compaction {
    using Own = OwnKeys<Key>;
    static_assert(COMPACT_STEPS == 2, "one sum counts both steps, in its halves");
    static_assert(sizeof(compact_shared) % sizeof(Key) == 0, "the kept keys must be aligned");

    const compact_params &params;

    static DEVICE compact_shared &shared() { return *shared_at<compact_shared>(0); }

    DEVICE Key &kept(uint32_t buffer, uint32_t slot) const {
        return shared_at<Key>(sizeof(compact_shared) +
                              buffer * params.buffer_size)[slot + slot / COMPACT_GAP];
    }

    static DEVICE uint64_t own_start(uint32_t tile, uint32_t step) {
        return ((uint64_t{tile} * COMPACT_STEPS + step) * blockDim.x + threadIdx.x) * Own::COUNT;
    }

    // Passes a barrier, and needs one before the keys are read.
    DEVICE void keep_firsts(const Own (&own)[COMPACT_STEPS], uint32_t tile, uint32_t buffer) const {
        const uint32_t starts[] = {own[0].starts(params.source, own_start(tile, 0)),
                                   own[1].starts(params.source, own_start(tile, 1))};
        const BlockSum sum = block_sum(__popc(starts[0]) | __popc(starts[1]) << 16, shared().tile_scan);
        if (threadIdx.x == 0) {
            shared().kept[buffer] = {tile, sum_of_halves(sum.total)};
            if (tile < params.tiles) store_relaxed(&params.sums[tile].word, 2 * sum_of_halves(sum.total) + 1);
        }
        UNROLL for (int step = 0; step < COMPACT_STEPS; step++) {
            uint32_t slot = step ? (sum.total & 0xffff) + (sum.before >> 16) : sum.before & 0xffff;
            UNROLL for (uint32_t i = 0; i < Own::COUNT; i++) {
                if (starts[step] >> i & 1) kept(buffer, slot++) = own[step].keys[i];
            }
        }
    }

    // Each thread asks one earlier tile, since hundreds are under way. Passes barriers.
    DEVICE uint32_t groups_before(uint32_t tile) const {
        uint32_t before = 0;
        KEEP_ROLLED for (;; tile -= blockDim.x) {
            uint32_t word = 2;
            while (threadIdx.x < tile && !(word = load_relaxed(&params.sums[tile - 1 - threadIdx.x].word)))
                pause();
            const uint32_t nearest_total =
                over_block(Bounds<uint32_t>{word % 2 ? ~0u : threadIdx.x, 0}, shared().nearest_scan).low;
            before +=
                block_sum(threadIdx.x <= nearest_total ? (word - 1) / 2 : 0, shared().earlier_scan).total;
            if (nearest_total != ~0u) return before;
        }
    }

    DEVICE void write_kept(uint32_t buffer) const {
        const uint32_t tile = shared().kept[buffer].number, count = shared().kept[buffer].groups;
        if (tile >= params.tiles) return;
        const uint32_t before = groups_before(tile);
        if (threadIdx.x == 0) store_relaxed(&params.sums[tile].word, 2 * (before + count + 1));
        if (threadIdx.x == 0 && tile + 1 == params.tiles && params.count) *params.count = before + count;
        const auto end = static_cast<uint32_t>(
            lesser<uint64_t>(count, params.capacity - lesser<uint64_t>(before, params.capacity)));
        _Pragma("unroll 4") for (uint32_t slot = threadIdx.x; slot < end; slot += blockDim.x) {
            static_cast<Key *>(params.target)[before + slot] = kept(buffer, slot);
        }
    }

    // Tiles are drawn as tickets, so a block waits only for blocks that already run.
    DEVICE void run() const {
        wait_for_previous_kernel();
        if (!params.state->compacts) return;
        if (threadIdx.x == 0) shared().ticket = atomicAdd(&params.state->tickets, 1u);
        if (threadIdx.x < COMPACT_BUFFERS) shared().kept[threadIdx.x].number = ~0u;
        KEEP_ROLLED for (uint32_t buffer = 0, left = COMPACT_BUFFERS; left;
                         buffer = (buffer + 1) % COMPACT_BUFFERS) {
            __syncthreads();
            const uint32_t tile = shared().ticket;
            Own own[COMPACT_STEPS];
            UNROLL for (int step = 0; step < COMPACT_STEPS; step++) {
                own[step].load(params.source, own_start(tile, step));
            }
            const uint32_t next = threadIdx.x == 0 ? atomicAdd(&params.state->tickets, 1u) : 0;
            write_kept(buffer);
            keep_firsts(own, tile, buffer);
            if (threadIdx.x == 0) shared().ticket = next;
            left -= tile >= params.tiles;
        }
    }
};

KERNEL(compact_keys_32, compact_params, 384, 2) { Compaction<uint32_t>{params}.run(); }
KERNEL(compact_keys_64, compact_params, 384, 2) { Compaction<uint64_t>{params}.run(); }
