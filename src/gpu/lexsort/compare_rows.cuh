// Finds the first column in which two rows differ. Each lane has its own pair of rows.
#pragma once

#include "gpu/device/warp.cuh"
#include "gpu/lexsort/row_codes.cuh"

struct Difference {
    uint64_t column;      // the number of columns, if there is none
    uint64_t own, other;  // the keys' ordered bits

    DEVICE bool is_below() const { return own < other; }

    // Orders rows that are compared with the same other row. Those that fall below it come first, the
    // earliest first. Those that rise above it come last, the earliest last. Its equals lie between them.
    DEVICE uint64_t side(uint64_t columns) const { return is_below() ? column : 2 * columns - column; }
};

// `Marks` is for the comparison that marks groups. There a NaN differs from itself if the call sets
// `nans_apart`.
template <bool Marks = false>
struct RowComparer {
    const ties_params &params;

    DEVICE bool may_differ(uint64_t own, uint64_t other) const {
        const row_words &words = params.words;
        return own != other || (Marks && ((own & words.magnitudes) + words.nan_carry) & ~words.magnitudes);
    }

    DEVICE bool may_differ(uint4 own, uint4 other) const {
        const auto joined = [](uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; };
        return may_differ(joined(own.x, own.y), joined(other.x, other.y)) ||
               may_differ(joined(own.z, own.w), joined(other.z, other.w));
    }

    template <class Word>
    static constexpr uint32_t IN_FLIGHT = sizeof(Word) < 8 ? 8 : 32 / sizeof(Word);

    // Reads words that lie `step` apart from `first` on, and counts those before the first that may differ.
    template <class Word>
    DEVICE uint32_t count_same(uint64_t row, uint64_t other, uint64_t first, uint32_t step) const {
        const key_column &matrix = params.rows.first;
        const uint64_t end = params.rows.columns >> params.words.key_bits;
        const auto word_of = [&](uint64_t its_row, uint32_t i) {
            return reinterpret_cast<const Word *>(matrix.keys +
                                                  its_row * matrix.stride)[lesser(first + i * step, end - 1)];
        };
        uint32_t stops = 1u << IN_FLIGHT<Word>;
        UNROLL for (uint32_t i = 0; i < IN_FLIGHT<Word>; i++) {
            stops |= static_cast<uint32_t>(may_differ(word_of(row, i), word_of(other, i)) |
                                           (first + i * step >= end))
                     << i;
        }
        return __ffs(stops) - 1;
    }

    // For a matrix: the first word from `first` on that may differ. A lane reads its own rows as far as the
    // whole warp would in one step. The warp then takes the pairs that still tie, one at a time.
    template <class Word>
    DEVICE uint64_t skip_same_words(bool open, uint64_t row, uint64_t other, uint64_t first) const {
        KEEP_ROLLED for (uint32_t step = 0; open && step < WARP_THREADS; step++) {
            const uint32_t same = count_same<Word>(row, other, first, 1);
            first += same;
            open = same == IN_FLIGHT<Word>;
        }
        KEEP_ROLLED for (uint32_t lanes = __ballot_sync(~0u, open); lanes; lanes &= lanes - 1) {
            constexpr uint32_t ALL = IN_FLIGHT<Word> * WARP_THREADS;
            const uint32_t owner = __ffs(lanes) - 1;
            const uint64_t its_row = __shfl_sync(~0u, row, owner), its_other = __shfl_sync(~0u, other, owner);
            uint64_t at = __shfl_sync(~0u, first, owner);
            KEEP_ROLLED for (uint32_t same = ALL; same == ALL; at += same) {
                same = warp_min(count_same<Word>(its_row, its_other, at + lane_id(), WARP_THREADS) *
                                    WARP_THREADS +
                                lane_id());
            }
            if (lane_id() == owner) first = at;
        }
        return first;
    }

    // Searches from `column` on. All lanes call this; those that are not `open` find none.
    DEVICE Difference first_difference(bool open, uint64_t row, uint64_t other, uint64_t column) const {
        const key_rows &rows = params.rows;
        Difference found{rows.columns, 0, 0};
        KEEP_ROLLED while (__any_sync(~0u, open = open && column < rows.columns)) {
            uint64_t end = rows.columns;
            if (!rows.listed) {
                const uint32_t key_bits = params.words.key_bits;
                uint64_t word = column >> key_bits;
                with_word(params.words.width,
                          [&](auto type) { word = skip_same_words<decltype(type)>(open, row, other, word); });
                column = greater(column, word << key_bits);
                end = lesser(end, (word + 1) << key_bits);
            }
            // Keys of different bits may still tie.
            KEEP_ROLLED for (; open && column < end; column++) {
                const key_column source = key_column_at(&rows, column);
                uint64_t keys[2];
                load_ordered(keys, source, [&](int i) { return i ? other : row; });
                open = keys[0] == keys[1] &&
                       !(Marks && params.nans_apart && keys[0] == source.order.ordered_nan);
                if (!open) found = {column, keys[0], keys[1]};
            }
        }
        return found;
    }
};
