// Counts forget the order of keys that tie but differ in their bits. Where there are such keys, these kernels
// copy them in input order, over what the fill has written. A sort in place saves them in a buffer first.
// Without such keys the kernels return at once.
#include "gpu/device/block.cuh"
#include "gpu/device/search.cuh"
#include "gpu/sort/counting/cells.cuh"

constexpr int N = TIES_PER_THREAD;

// A block's stretch of a row, of which each warp has a share. Each set of ties is saved at the positions that
// it has in the output.
struct TieStretch {
    const counting_params &params;
    uint32_t row = blockIdx.x / params.stretches, stretch = blockIdx.x % params.stretches;
    OrderedBits<uint32_t> ordering{params.order};

    DEVICE uint32_t shares() const { return params.stretches * block_warps(); }
    DEVICE uint32_t share() const { return stretch * block_warps() + warp_id(); }
    DEVICE uint2 &counts(uint32_t of_share) const {
        return reinterpret_cast<uint2 *>(params.tie_counts)[size_t{row} * shares() + of_share];
    }

    // How many of the row's keys have lower ordered bits.
    DEVICE uint32_t keys_below(uint32_t ordered) const {
        const uint32_t cells = prefix_length(
            params.cells, [&](uint32_t cell) { return ordering(key_of(params.order, cell)) < ordered; });
        return cells ? table_of(params, row)[cells - 1] : 0;
    }

    // Calls body(keys, room) for each of the warp's tiles, with this lane's striped keys. Key i exists if
    // 32 * i is less than `room`.
    template <class Body>
    DEVICE void for_tiles(Body body) const {
        constexpr uint32_t TILE = N * WARP_THREADS;
        const uint64_t each = divide_up<uint64_t>(params.length, uint64_t{shares()} * TILE) * TILE,
                       end = lesser<uint64_t>((share() + 1) * each, params.length);
        with_word<1, 2>(params.order.width, [&](auto word) {
            KEEP_ROLLED for (uint64_t tile = share() * each; tile < end; tile += TILE) {
                const auto *const source = segment_start<const decltype(word)>(params.source, row, tile);
                const auto length = static_cast<uint32_t>(lesser<uint64_t>(end - tile, TILE));
                const uint32_t lane = lane_id();
                decltype(word) keys[N];
                if (length == TILE) {
                    UNROLL for (int i = 0; i < N; i++) keys[i] = source[lane + i * WARP_THREADS];
                } else {
                    UNROLL for (int i = 0; i < N; i++) {
                        keys[i] = source[lesser(lane + i * WARP_THREADS, length - 1)];
                    }
                }
                body(keys, static_cast<int>(length - lane));
            }
        });
    }
};

// Sets whose ties do not show count as empty.
KERNEL(count_ties, counting_params, 256, 6) {
    wait_for_previous_kernel();
    const uint32_t showing = *params.showing_ties;
    if (!showing) return;
    const TieStretch own{params};
    uint32_t zeros = 0, nans = 0;
    own.for_tiles([&](const auto &keys, int room) {
        uint32_t sum = 0;
        UNROLL for (int i = 0; i < N; i++) {
            sum += i * WARP_THREADS < room ? tie_mark(own.ordering, keys[i]) & showing : 0;
        }
        zeros += sum % NAN_MARK;
        nans += sum / NAN_MARK;
    });
    const uint2 counts = make_uint2(warp_sum(zeros), warp_sum(nans));
    if (lane_id() == 0) own.counts(own.share()) = counts;
}

KERNEL(save_ties, counting_params, 256, 4) {
    wait_for_previous_kernel();
    if (!*params.showing_ties) return;
    const TieStretch own{params};
    const uint2 counts = own.counts(own.share());
    if (!__syncthreads_or(counts.x || counts.y)) return;
    // Where the warp's next zero and next NaN belong.
    uint32_t zeros = 0, nans = 0;
    for (uint32_t earlier = threadIdx.x; earlier < own.stretch * block_warps(); earlier += blockDim.x) {
        zeros += own.counts(earlier).x;
        nans += own.counts(earlier).y;
    }
    const auto start_of = [&](uint32_t in_stretches, uint32_t count, uint32_t ordered) {
        const uint32_t before = block_sum(in_stretches, shared_at<uint32_t>(0)).total;
        return before + own.keys_below(ordered) +
               block_sum(lane_id() == WARP_THREADS - 1 ? count : 0, shared_at<uint32_t>(SCAN_STORAGE_SIZE))
                   .before;
    };
    zeros = start_of(zeros, counts.x, own.ordering(0));
    nans = start_of(nans, counts.y, own.ordering.ordered_nan);
    if (!counts.x && !counts.y) return;

    own.for_tiles([&](const auto &keys, int room) {
        auto *const saved =
            opaque(segment_start<std::decay_t<decltype(keys[0])>>(params.saved_ties, own.row, 0));
        const auto save = [&](uint32_t &place, auto ties) {
            const uint32_t below = lanes_below();
            UNROLL for (int i = 0; i < N; i++) {
                const bool saves = i * WARP_THREADS < room && ties(keys[i]);
                const uint32_t lanes = __ballot_sync(~0u, saves);
                if (saves) saved[place + __popc(lanes & below)] = keys[i];
                place += __popc(lanes);
            }
        };
        if (counts.x) save(zeros, [&](uint32_t key) { return !(key & own.ordering.magnitude_mask); });
        if (counts.y) save(nans, [&](uint32_t key) { return own.ordering.is_nan(key); });
    });
}

KERNEL(restore_ties, counting_params, 256, 6) {
    wait_for_previous_kernel();
    const TieStretch own{params};
    KEEP_ROLLED for (uint32_t set = 0; set < 2; set++) {
        if (!(*params.showing_ties & (set ? NAN_MARK : ZERO_MARK))) continue;
        const uint32_t ordered = set ? own.ordering.ordered_nan : own.ordering(0);
        const uint64_t first = own.keys_below(ordered) + uint64_t{own.stretch} * blockDim.x + threadIdx.x,
                       end = own.keys_below(ordered + 1), step = uint64_t{params.stretches} * blockDim.x;
        with_word<1, 2>(params.order.width, [&](auto word) {
            const auto *__restrict__ const saved =
                segment_start<const decltype(word)>(params.saved_ties, own.row, 0);
            auto *__restrict__ const target = segment_start<decltype(word)>(params.target, own.row, 0);
            _Pragma("unroll 16") for (uint64_t i = first; i < end; i += step) target[i] = saved[i];
        });
    }
}
