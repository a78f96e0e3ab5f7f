// Compares rows key by key. Each lane walks the first columns of its own pair. The warp then takes the pairs
// that still tie one at a time, so that long rows are read in whole lines.
#pragma once

#include "gpu/device/warp.cuh"
#include "gpu/lexsort/row_codes.cuh"

struct RowComparer {
    static constexpr uint32_t OWN_COLUMNS = 32, IN_FLIGHT = 8;

    const key_rows &rows;
    uint32_t first_column;
    bool nans_differ = false;  // the sign of the result then means nothing

    DEVICE int compare_at(uint64_t index, uint64_t left, uint64_t right) const {
        const key_column source = key_column_at(&rows, index);
        uint64_t ordered_keys[2];
        load_ordered(ordered_keys, source, [&](int i) { return i ? right : left; });
        const bool is_nan = source.order.kind == KEY_FLOAT && ordered_keys[0] == source.order.ordered_nan;
        return ordered_keys[0] < ordered_keys[1]
                   ? -1
                   : ordered_keys[0] > ordered_keys[1] || (nans_differ && is_nan);
    }

    // For a matrix: skips stripes of columns in which both rows have the same bits, and no NaN that counts as
    // a difference. It keeps many loads in flight.
    DEVICE uint64_t skip_same_bits(uint64_t first, uint64_t left, uint64_t right) const {
        with_word<1, 8>(rows.first.order.width, [&](auto word) {
            using Key = decltype(word);
            const auto own_keys = [&](uint64_t row) {
                return reinterpret_cast<const Key *>(rows.first.keys + row * rows.first.stride) + lane_id();
            };
            const Key *const lefts = own_keys(left), *const rights = own_keys(right);
            const auto magnitude = static_cast<Key>(nans_differ ? rows.first.order.sign - 1 : 0);
            KEEP_ROLLED for (; first + IN_FLIGHT * WARP_THREADS <= rows.columns;
                             first += IN_FLIGHT * WARP_THREADS) {
                uint32_t stripes = 0;
                UNROLL for (uint32_t i = 0; i < IN_FLIGHT; i++) {
                    const Key key = lefts[first + i * WARP_THREADS], other = rights[first + i * WARP_THREADS];
                    stripes |= uint32_t{key != other || (key & magnitude) > rows.first.order.infinity} << i;
                }
                stripes = warp_or(stripes);
                if (!stripes) continue;
                first += trailing_zeros(stripes) * WARP_THREADS;
                return;
            }
        });
        return first;
    }

    DEVICE int compare_together(uint64_t left, uint64_t right) const {
        KEEP_ROLLED for (uint64_t first = first_column + OWN_COLUMNS; first < rows.columns;) {
            if (!rows.listed) first = skip_same_bits(first, left, right);
            int order = 0;
            if (first + lane_id() < rows.columns) order = compare_at(first + lane_id(), left, right);
            const uint32_t deciding = __ballot_sync(~0u, order != 0);
            if (deciding) return __shfl_sync(~0u, order, trailing_zeros(deciding));
            first += WARP_THREADS;
        }
        return 0;
    }

    // Negative if the left row comes first, 0 if they tie. All lanes call this; those not `active` get 0.
    DEVICE int operator()(bool active, uint64_t left, uint64_t right) const {
        const auto own_end =
            static_cast<uint32_t>(lesser<uint64_t>(rows.columns, first_column + OWN_COLUMNS));
        int order = 0;
        KEEP_ROLLED for (uint32_t i = first_column; active && !order && i < own_end; i++) {
            order = compare_at(i, left, right);
        }
        if (own_end == rows.columns) return order;
        for (uint32_t open = __ballot_sync(~0u, active && !order); open; open &= open - 1) {
            const uint32_t lane = trailing_zeros(open);
            const uint64_t its_left = __shfl_sync(~0u, left, lane), its_right = __shfl_sync(~0u, right, lane);
            const int found = compare_together(its_left, its_right);
            if (lane == lane_id()) order = found;
        }
        return order;
    }
};
