// Tells a tile how many items of each digit lie in the tiles before it, while those tiles still run. A thread
// serves the digit that equals its number.
#pragma once

#include "gpu/device/thread.cuh"
#include "gpu/sort/radix/params.h"

// Each tile has a status word for each digit: the pass's parity, a flag that the count includes all earlier
// tiles of the portion, and the count. Every pass rewrites every word, so the parity tells this pass's words
// from the last one's. Counts fit 30 bits because a long segment is cut into portions, each with a 64-bit
// base that the portion before it publishes.
struct LookBack {
    static constexpr uint32_t PARITY = 1u << 31, INCLUSIVE = 1u << 30, COUNT = INCLUSIVE - 1;
    static constexpr uint32_t BASE_BITS = 56;

    const radix_params &params;
    uint64_t batch_tile, segment_tile;
    uint32_t pass;  // its number within the batch

    DEVICE uint32_t *own_word() const { return params.look_back + batch_tile * MAX_DIGITS + threadIdx.x; }
    DEVICE uint32_t portion_tile() const {
        return static_cast<uint32_t>(segment_tile) & (params.portion_tiles - 1);
    }
    DEVICE uint32_t tag() const { return pass % 2 ? 0 : PARITY; }

    // Portions that need a base start at least portion_tiles apart, so each has its own row.
    DEVICE counter64 *base_of_portion(uint64_t first_tile) const {
        return params.bases + (first_tile >> trailing_zeros(params.portion_tiles)) * MAX_DIGITS + threadIdx.x;
    }

    // Before the first pass.
    DEVICE void reset() const {
        *own_word() = 0;
        if (segment_tile && !portion_tile()) *base_of_portion(batch_tile) = 0;
    }

    DEVICE void publish(uint32_t count) const {
        store_relaxed(own_word(), tag() | (portion_tile() ? 0 : INCLUSIVE) | count);
    }

    DEVICE uint32_t count_in_earlier_tiles() const {
        constexpr uint32_t IN_FLIGHT = 4;
        const uint32_t earlier_tiles = portion_tile();
        uint32_t count = 0;
        for (uint32_t distance = 1; distance <= earlier_tiles;) {
            uint32_t words[IN_FLIGHT];
            UNROLL for (uint32_t k = 0; k < IN_FLIGHT; k++) {
                words[k] =
                    load_relaxed(own_word() - size_t{lesser(distance + k, earlier_tiles)} * MAX_DIGITS);
            }
            if ((words[0] & PARITY) != tag()) pause();
            UNROLL for (const uint32_t word : words) {
                if ((word & PARITY) != tag()) break;
                count += word & COUNT;
                if (word & INCLUSIVE) return count;
                distance++;
            }
        }
        return count;
    }

    // Where this tile's run starts within the segment, given where the digit starts.
    DEVICE uint64_t resolve(uint32_t count, uint64_t digit_start, bool segment_goes_on) const {
        const uint32_t before = count_in_earlier_tiles();
        store_relaxed(own_word(), tag() | INCLUSIVE | (before + count));

        const counter64 base_tag = counter64{pass + 1} << BASE_BITS;
        uint64_t base = digit_start;
        if (segment_tile >= params.portion_tiles) {
            const counter64 *const published = base_of_portion(batch_tile - portion_tile());
            while ((base = load_relaxed(published) ^ base_tag) >> BASE_BITS) pause();
        }
        if (segment_goes_on && portion_tile() == params.portion_tiles - 1) {
            store_relaxed<counter64>(base_of_portion(batch_tile + 1), base_tag | (base + before + count));
        }
        return base + before;
    }
};
