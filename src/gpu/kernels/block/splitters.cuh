// Chooses a segment's splitters from a sorted sample, and builds the classifier's tables for them.
#pragma once

#include "block/collectives.cuh"
#include "thread/classifier.cuh"

// Thread d looks after the d-th quantile of the sample, and then after digit d.
template <class Word>
struct SplitterChoice {
    const key_order &order;
    const Word *samples;
    uint32_t sample_count, quantiles;
    Word *splitters;
    uint32_t *splitter_cells;
    uint32_t *exchange;

    DEVICE uint32_t quantile_slot(uint32_t quantile) const { return quantile * sample_count / quantiles; }
    DEVICE bool has_quantile() const { return threadIdx.x > 0 && threadIdx.x < quantiles; }

    // A key that covers two quantiles is followed by the next rank, which gives it a bucket of its own.
    // Further repeats are dropped. Returns the number of digits.
    DEVICE uint32_t pick_splitters() const {
        const uint32_t own = threadIdx.x;
        const auto proposal = [&](uint32_t quantile) {
            const Word rank = samples[quantile_slot(quantile)];
            const bool repeats = quantile > 1 && samples[quantile_slot(quantile - 1)] == rank;
            return repeats && rank != ~Word{0} ? rank + 1 : rank;
        };
        const bool is_new = has_quantile() && (own == 1 || proposal(own) != proposal(own - 1));
        const BlockSum scanned = block_sum(is_new, exchange);
        if (is_new) splitters[scanned.before + 1] = proposal(own);
        if (own == 0) splitters[0] = 0;
        __syncthreads();
        return scanned.total + 1;
    }

    // The number of splitters in cells below `cell`.
    DEVICE uint32_t splitters_before(uint32_t cell, uint32_t digits) const {
        uint32_t count = 0;
        for (uint32_t step = 1u << bit_length(digits) >> 1; step; step /= 2) {
            if (count + step < digits && splitter_cells[count + step] < cell) count += step;
        }
        return count;
    }

    // The steps of search that this map needs. Leaves the splitters' cells in splitter_cells.
    DEVICE uint32_t depth_with(const ClampedSpread<Word> &cell_of, uint32_t digits) const {
        const bool has_splitter = threadIdx.x > 0 && threadIdx.x < digits;
        if (has_splitter) splitter_cells[threadIdx.x] = cell_of(splitters[threadIdx.x]);
        // Moving a splitter to its cell's start must shift less than half a bucket, and split no repeated key
        // off.
        bool stays = digits < quantiles;
        if (has_quantile()) {
            const uint32_t slot = quantile_slot(threadIdx.x);
            stays |= cell_of(samples[slot - sample_count / quantiles / 2]) == cell_of(samples[slot]);
        }
        if (!__syncthreads_or(stays)) return 0;
        const uint32_t in_cell =
            has_splitter ? threadIdx.x - splitters_before(splitter_cells[threadIdx.x], digits) : 1;
        const uint32_t depth = bit_length(over_block(Bounds<uint32_t>{in_cell, in_cell}, exchange).high);
        __syncthreads();
        return depth;
    }

    // A thread walks its cells, and searches only where one holds several splitters. At depth 0 a cell's
    // digit counts the splitter within it too.
    DEVICE void fill_cells(uint8_t *table, uint32_t digits, uint32_t depth) const {
        const uint32_t first = threadIdx.x * CELLS_PER_DIGIT + !depth;
        uint32_t digit = splitters_before(first, digits);
        KEEP_ROLLED for (uint32_t i = 0; i < CELLS_PER_DIGIT; i++) {
            if (digit + 1 < digits && splitter_cells[digit + 1] < first + i) {
                digit++;
                if (digit + 1 < digits && splitter_cells[digit + 1] < first + i)
                    digit = splitters_before(first + i, digits);
            }
            table[threadIdx.x * CELLS_PER_DIGIT + i] = static_cast<uint8_t>(digit);
        }
    }

    // Fills in the classifier's part of `segment`, and its slots of the level's tables.
    DEVICE void build(level_segment &segment, const level_tables &level) const {
        const uint32_t digits = pick_splitters(), cells = quantiles * CELLS_PER_DIGIT;
        // The outermost samples are left out, lest an outlier stretch the cells.
        const uint32_t margin = sample_count / quantiles / 4;
        const Word low = samples[margin], high = samples[sample_count - 1 - margin];
        const uint32_t bits_depth = depth_with(ClampedSpread<Word>(low, high, cells, false), digits);
        bool by_value = bits_depth && ValueSpread<Word>::suits(order, low, high);
        uint32_t depth =
            by_value ? depth_with(ClampedSpread<Word>(low, high, cells, true), digits) : bits_depth;
        if (by_value && depth > bits_depth) {
            by_value = false;
            depth = depth_with(ClampedSpread<Word>(low, high, cells, false), digits);
        }

        if (threadIdx.x < quantiles)
            fill_cells(level.cells + size_t{segment.first_slot} * CELLS_PER_DIGIT, digits, depth);
        if (threadIdx.x < digits) level.splitters[segment.first_slot + threadIdx.x] = splitters[threadIdx.x];

        const ClampedSpread<Word> cell_of(low, high, cells, by_value);
        const auto digit_of = [&](Word rank) {
            const bool at_or_below =
                threadIdx.x > 0 && threadIdx.x < digits &&
                (depth ? splitters[threadIdx.x] <= rank : splitter_cells[threadIdx.x] <= cell_of(rank));
            return uint32_t{at_or_below};
        };
        const uint32_t special = block_sum(digit_of(static_cast<Word>(order.sign)) |
                                               digit_of(static_cast<Word>(order.nan_rank)) << 16,
                                           exchange)
                                     .total;
        segment.low = low;
        segment.high = high;
        segment.digits = digits;
        segment.cells = cells;
        segment.by_value = by_value;
        segment.depth = depth;
        segment.zero_digit = special & 0xffff;
        segment.nan_digit = special >> 16;
    }
};
