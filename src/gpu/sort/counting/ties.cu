// Counts forget the order of keys that tie but differ in their bits. Where there are any, these kernels save
// them in input order before the fill, and put them back after it. Otherwise they return at once.
#include "gpu/device/block.cuh"
#include "gpu/device/search.cuh"
#include "gpu/sort/counting/cells.cuh"

constexpr int N = TIES_PER_THREAD;

// A block's stretch of a row. Each set of ties is saved at the positions that it has in the output.
struct TieStretch {
    const counting_params &params;
    uint32_t row = blockIdx.x / params.stretches, stretch = blockIdx.x % params.stretches;
    OrderedBits<uint32_t> ordering{params.order};

    DEVICE uint32_t *counts(uint32_t of_stretch) const {
        return params.tie_counts + 2 * (size_t{row} * params.stretches + of_stretch);
    }

    // How many of the row's keys have lower ordered bits.
    DEVICE uint32_t keys_below(uint32_t ordered) const {
        const uint32_t cells = prefix_length(
            params.cells, [&](uint32_t cell) { return ordering(key_of(params.order, cell)) < ordered; });
        return cells ? table_of(params, row)[cells - 1] : 0;
    }

    // Calls body(keys, marks) for each tile, with this thread's striped keys. Sets whose ties do not
    // show get no marks.
    template <class Body>
    DEVICE void for_tiles(Body body) const {
        const uint64_t share = divide_up<uint64_t>(params.length, params.stretches),
                       end = lesser<uint64_t>((stretch + 1) * share, params.length);
        const uint32_t showing = *params.showing_ties;
        with_word<1, 2>(params.order.width, [&](auto word) {
            const auto *const source = segment_start<const decltype(word)>(params.source, row, 0);
            KEEP_ROLLED for (uint64_t tile = stretch * share; tile < end; tile += blockDim.x * N) {
                const uint64_t first = tile + striped_slot<N>(0);
                decltype(word) keys[N];
                uint32_t marks[N];
                UNROLL for (int i = 0; i < N; i++) keys[i] =
                    source[lesser(first + i * WARP_THREADS, end - 1)];
                UNROLL for (int i = 0; i < N; i++) {
                    marks[i] = first + i * WARP_THREADS < end ? tie_mark(ordering, keys[i]) & showing : 0;
                }
                body(keys, marks);
            }
        });
    }
};

DEVICE uint32_t *scan_storage(uint32_t turn) { return shared_at<uint32_t>(turn % 2 * SCAN_STORAGE_SIZE); }

KERNEL(count_ties, counting_params, 256, 6) {
    wait_for_previous_kernel();
    if (!*params.showing_ties) return;
    const TieStretch own{params};
    uint32_t zeros = 0, nans = 0;
    own.for_tiles([&](const auto &, const uint32_t(&marks)[N]) {
        uint32_t sum = 0;
        UNROLL for (const uint32_t mark : marks) sum += mark;
        zeros += sum % NAN_MARK;
        nans += sum / NAN_MARK;
    });
    zeros = block_sum(zeros, scan_storage(0)).total;
    nans = block_sum(nans, scan_storage(1)).total;
    if (threadIdx.x < 2) own.counts(own.stretch)[threadIdx.x] = threadIdx.x ? nans : zeros;
}

KERNEL(save_ties, counting_params, 256, 4) {
    wait_for_previous_kernel();
    const TieStretch own{params};
    if (!*params.showing_ties || !(own.counts(own.stretch)[0] | own.counts(own.stretch)[1])) return;
    uint32_t zeros = 0, nans = 0, turn = 0;  // where the next of each set belongs
    for (uint32_t earlier = threadIdx.x; earlier < own.stretch; earlier += blockDim.x) {
        zeros += own.counts(earlier)[0];
        nans += own.counts(earlier)[1];
    }
    zeros = block_sum(zeros, scan_storage(turn++)).total + own.keys_below(own.ordering(0));
    nans = block_sum(nans, scan_storage(turn++)).total + own.keys_below(own.ordering.ordered_nan);

    own.for_tiles([&](const auto &keys, const uint32_t(&marks)[N]) {
        auto *const saved = segment_start<std::decay_t<decltype(keys[0])>>(params.saved_ties, own.row, 0);
        uint32_t sum = 0;
        UNROLL for (const uint32_t mark : marks) sum += mark;
        const BlockSum sums = block_sum(sum, scan_storage(turn++));
        const uint32_t before_warp = __shfl_sync(~0u, sums.before, 0);
        const auto save = [&](uint32_t mark, uint32_t place) {
            UNROLL for (int i = 0; i < N; i++) {
                const uint32_t lanes = __ballot_sync(~0u, marks[i] == mark);
                if (marks[i] == mark) saved[place + __popc(lanes & lanes_below())] = keys[i];
                place += __popc(lanes);
            }
        };
        if (sums.total % NAN_MARK) save(ZERO_MARK, zeros + before_warp % NAN_MARK);
        if (sums.total / NAN_MARK) save(NAN_MARK, nans + before_warp / NAN_MARK);
        zeros += sums.total % NAN_MARK;
        nans += sums.total / NAN_MARK;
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
            _Pragma("unroll 8") for (uint64_t i = first; i < end; i += step) target[i] = saved[i];
        });
    }
}
