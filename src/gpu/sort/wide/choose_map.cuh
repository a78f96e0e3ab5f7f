// Chooses the map from keys to cells. One warp does this while its block waits, so every instruction adds to
// the time.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/block_network.cuh"
#include "gpu/sort/wide/key_map.cuh"

DEVICE float power_of_two_in(float value) { return __uint_as_float(__float_as_uint(value) >> 23 << 23); }
DEVICE double power_of_two_in(double value) {
    return __longlong_as_double(__double_as_longlong(value) >> 52 << 52);
}

// The map is even around the densest quarter of the warp's samples. It reaches beyond the `finite` bounds of
// a larger sample, and the further the heavier the tails are. A factor of 0 says that no map suits. The whole
// warp calls this, with ordered bits.
template <class Bits>
DEVICE key_map choose_map(Bits sample, Bounds<Bits> finite, const key_order &order, uint32_t cells) {
    using Values = ValueSpread<Bits>;
    using Real = typename Values::Real;
    constexpr uint32_t QUARTER = WARP_THREADS / 4;
    const bool is_float = order.kind == KEY_FLOAT;
    const auto distance = [&](Bits low, Bits high) {
        return is_float ? Values::width_of(low, high) : static_cast<Real>(high - low);
    };

    Bits own[] = {sample};
    sort_across_warp(own);
    const Bits sorted = own[0];
    const auto sample_at = [&](uint32_t lane) { return __shfl_sync(~0u, sorted, lane % WARP_THREADS); };
    const Real middle_half = distance(sample_at(QUARTER), sample_at(3 * QUARTER - 1));
    const Real own_share = distance(sorted, sample_at(lane_id() + QUARTER)) / middle_half;
    const uint32_t ranked = lane_id() + QUARTER < WARP_THREADS
                                ? __float_as_uint(at_most(static_cast<float>(own_share), 4.0f))
                                : ~0u;
    const uint32_t densest = warp_min((ranked & ~(WARP_THREADS - 1)) | lane_id()) % WARP_THREADS;
    const Bits centre = sample_at(densest + QUARTER / 2);
    const Real knee = 6 * distance(sample_at(densest), sample_at(densest + QUARTER));

    // Tied keys leave no width, and infinities none that is finite.
    const auto limit = static_cast<Real>(is_float && sizeof(Bits) == 8 ? 1e300 : 1e37);
    if (!(knee > 1 / limit && knee < limit && middle_half > 0 && middle_half < limit)) return {};
    // A power of two, so that where cells are as fine as the integers, each integer has whole ones.
    const Real scale = 1 / power_of_two_in(knee);
    const auto middle_width = static_cast<float>(middle_half * scale);
    const auto reach = [&](Real to_bound) {
        const auto scaled = static_cast<float>(to_bound * scale);
        return at_most(scaled * at_most(1.125f + __fdividef(scaled, 2 * middle_width), 16.0f) + 0.0625f,
                       1e37f);
    };
    const float below = reach(distance(finite.low, centre)), above = reach(distance(centre, finite.high));

    // The first cell is left to NaNs. One more is lost where the centre moves to a cell's start. Each
    // doubling then starts a cell too, so that the places are even in the keys within every cell.
    const uint32_t spread = (((cells - 3) << CELL_SHIFT) - 1) / (compress(below) + compress(above));
    if (!spread) return {};
    const uint32_t factor = 1u << top_bit(spread);
    const Real directed = is_float && order.flip ? -scale : scale;
    key_map map = {is_float ? key_with(centre, order) : centre,
                   is_float && sizeof(Bits) == 8 ? static_cast<uint64_t>(__double_as_longlong(directed))
                                                 : __float_as_uint(static_cast<float>(directed)),
                   -below,
                   above,
                   ((compress(below) * factor >> CELL_SHIFT) + 2) << CELL_SHIFT,
                   factor};
    // Each integer moves to the middle of its places, for which one more cell is kept free. At their very
    // start, a heavy one would share a digit with the keys before it.
    const float step =
        static_cast<float>(compress(at_most(static_cast<float>(scale), 1.0f))) * static_cast<float>(factor);
    if (!is_float) map.middle += __float2uint_rz(at_most(step, float{1 << CELL_SHIFT}) / 2);
    return map;
}
