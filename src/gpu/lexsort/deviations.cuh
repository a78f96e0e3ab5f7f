// Codes for rows that share long prefixes, as sparse or padded rows do.
//
// A code lists where and by how much a row deviates from a reference, from the left and as far as it has
// room, so columns that agree cost no bits. Such codes order as the rows do, whatever the reference is: it
// only decides how many ties they break.
#pragma once

#include "gpu/lexsort/compare_rows.cuh"

// A deviation is its side, the place of its distance's leading one, and the distance's bits after that one,
// so small distances take few bits. A row that deviates no more ends with the side of the equals.
struct DeviationCode {
    static constexpr uint32_t PLACE_BITS = 6;

    uint64_t code;
    uint32_t room;  // the low bits of the code that are still to be written, or read

    static DEVICE uint32_t side_bits(uint64_t columns) { return bit_length(2 * columns); }
    static DEVICE uint64_t low_bits(uint64_t value, uint32_t bits) {
        return value & ((uint64_t{1} << bits) - 1);
    }

    // Takes the low `bits` bits of the value, at most 63, and drops those that do not fit.
    DEVICE void write(uint64_t value, uint32_t bits) {
        const uint32_t taken = lesser(bits, room);
        room -= taken;
        code |= low_bits(value, bits) >> (bits - taken) << room;
    }

    DEVICE uint64_t read(uint32_t bits) { return low_bits(code >> (room -= bits), bits); }

    // The rows agree before `column`. All lanes call this; those that are not `open` write nothing. Returns
    // whether the row deviates.
    DEVICE bool write_deviations(const ties_params &params, bool open, uint64_t row, uint64_t reference,
                                 uint64_t column) {
        const uint64_t columns = params.rows.columns;
        bool deviates = false;
        KEEP_ROLLED while (__any_sync(~0u, open)) {
            const Difference found = RowComparer<>{params}.first_difference(open, row, reference, column);
            if (open) write(found.side(columns), side_bits(columns));
            if (found.column < columns) {
                const uint64_t distance =
                    found.is_below() ? found.other - found.own : found.own - found.other;
                const uint32_t place = bit_length(distance) - 1;
                write(found.is_below() ? ~place : place, PLACE_BITS);
                write(found.is_below() ? ~distance : distance, place);
                deviates = true;
            }
            column = found.column + 1;
            open = found.column < columns && room >= side_bits(columns);
        }
        return deviates;
    }

    // The first column in which rows with this code can still differ.
    DEVICE uint64_t read_open_column(uint64_t columns) {
        uint64_t column = 0;
        KEEP_ROLLED while (room >= side_bits(columns)) {
            const uint64_t side = read(side_bits(columns));
            column = side < columns ? side : 2 * columns - side;
            if (column == columns || room < PLACE_BITS) break;
            const auto place = static_cast<uint32_t>(read(PLACE_BITS)) ^ (side < columns ? 63 : 0);
            if (room < place) break;
            room -= place;
            column++;
        }
        return column;
    }
};
