// The half-width form in which keys may travel between passes.
#pragma once

#include "gpu/device/keys.cuh"
#include "gpu/sort/survey/params.h"

// Keys travel in half their width where the survey found that they all lie near the first one, or all share
// its low half: bits = base + (stored << shift).
template <class Bits>
struct HalfWidth {
    static constexpr uint32_t half_bits = 4 * sizeof(Bits);
    static constexpr Bits low_half = (Bits{1} << half_bits) - 1;

    Bits base = 0;
    uint32_t shift = 0;
    bool halved = false;

    static DEVICE Bits range_base(Bits first_key) { return first_key - (low_half + 1) / 2; }

    DEVICE HalfWidth(const survey_result *survey, bool may_halve) {
        if (!survey || !may_halve) return;
        const auto first_key = static_cast<Bits>(survey->first_key);
        if (!(survey->flags & SURVEY_WIDE_RANGE)) {
            base = range_base(first_key);
            halved = true;
        } else if (!(survey->flags & SURVEY_LOW_BITS)) {
            base = first_key & low_half;
            shift = half_bits;
            halved = true;
        }
    }

    DEVICE column as_stored(column keys) const {
        if (halved) keys.width = keys.start_width = sizeof(Bits) / 2;
        return keys;
    }

    DEVICE Bits halve(Bits bits) const { return (bits - base) >> shift; }

    template <class Stored>
    DEVICE Bits widen(Stored stored) const {
        return sizeof(Stored) == sizeof(Bits) / 2 ? base + Bits{stored} * (Bits{1} << shift) : stored;
    }
};
