// Swaps the last two axes of an array through shared memory, so that both sides are coalesced.
#include "gpu/device/columns.cuh"
#include "gpu/transpose/params.h"

template <class Word, class Stored>
DEVICE void transpose_tile(const transpose_params &params, uint32_t pair, uint64_t batch, uint64_t y,
                           uint64_t x) {
    const transposition &shape = params.shape;
    const auto last = [](uint64_t left, uint32_t bits) {
        return static_cast<uint32_t>(lesser<uint64_t>(left, 1u << bits)) - 1;
    };
    // A coordinate beyond the last one borrows the spare bit above it.
    const uint32_t spare_bits = 1u << 31 | pack_point(&params, 0, 1u << params.y_bits, 1u << params.x_bits);
    const uint32_t limit =
        spare_bits | pack_point(&params, last(shape.batches - batch, params.batch_bits),
                                last(shape.height - y, params.y_bits), last(shape.width - x, params.x_bits));
    const auto for_own_slots = [&](bool in_source, auto *array, auto move) {
        const tile_place own = place_of_slot(&params, opaque(threadIdx.x), in_source);
        auto *const first = opaque(array + batch * shape.height * shape.width + own.offset);
        Word *const staged = shared_at<Word>(opaque(own.staged * uint32_t{sizeof(Word)}));
        const uint32_t room = opaque(limit - own.point);
        UNROLL for (int i = 0; i < TRANSPOSE_STEPS; i++) {
            const tile_place &step = in_source ? params.loads[i] : params.stores[i];
            if (!(~(room - step.point) & spare_bits)) move(first + step.offset, staged + step.staged);
        }
    };

    for_own_slots(true, reinterpret_cast<const Word *>(shape.sources[pair].base) + y * shape.source_pitch + x,
                  [](const Word *source, Word *staged) { copy_to_shared(staged, source); });
    wait_for_copies();
    if (shape.sources_are_ready) wait_for_previous_kernel();  // which may still be reading the targets
    __syncthreads();
    for_own_slots(false, reinterpret_cast<Stored *>(shape.targets[pair].base) + x * shape.target_pitch + y,
                  [](Stored *target, const Word *staged) { *target = *staged; });
    __syncthreads();
}

KERNEL(transpose, transpose_params, TRANSPOSE_THREADS, 6) {
    const transposition &shape = params.shape;
    if (!shape.sources_are_ready) wait_for_previous_kernel();
    for (uint32_t turn = blockIdx.x; turn < params.arrays * params.tiles; turn += gridDim.x) {
        const uint32_t pair = turn / params.tiles, tile = turn - pair * params.tiles;
        const uint32_t line = tile / params.across, batch = line / params.down;
        with_value_words(shape.sources[pair].width, shape.targets[pair].width, [&](auto word, auto stored) {
            transpose_tile<decltype(word), decltype(stored)>(
                params, pair, uint64_t{batch} << params.batch_bits,
                uint64_t{line - batch * params.down} << params.y_bits,
                uint64_t{tile - line * params.across} << params.x_bits);
        });
    }
}
