// A plan packs its arrays into one piece of shared memory, where an overrun of any but the last looks legal.
// This moves them apart, by rewriting the offsets in a launch's parameters.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <type_traits>
#include <utility>

#include "emulator/grid.h"

extern "C" {
#include "all_params.h"
}

namespace emulator {

// Appends to the grid's shared memory the arrays whose offsets in `packed_size` bytes are the fields of
// `layout`, with a gap after each. An array ends where the next begins.
template <class Layout>
void spread_arrays(Layout &layout, uint32_t packed_size, Grid &grid) {
    std::array<uint32_t, sizeof(Layout) / sizeof(uint32_t)> offsets{};
    std::memcpy(offsets.data(), &layout, sizeof layout);
    const std::set<uint32_t> starts(offsets.begin(), offsets.end());
    const uint32_t base = grid.shared_size;
    const auto moved = [&](uint32_t offset) {
        const auto arrays_before = std::distance(starts.begin(), starts.lower_bound(offset));
        return base + offset + static_cast<uint32_t>(arrays_before) * SHARED_GAP;
    };
    for (const uint32_t start : starts) {
        const auto next = starts.upper_bound(start);
        grid.gaps.push_back(moved(start) + (next == starts.end() ? packed_size : *next) - start);
    }
    grid.shared_size = grid.gaps.back() + SHARED_GAP;
    std::transform(offsets.begin(), offsets.end(), offsets.begin(), moved);
    std::memcpy(&layout, offsets.data(), sizeof layout);
}

template <class Params>
auto layout_of(Params &params) -> decltype((params.shared)) {
    return params.shared;
}

// Kernels that sort on chip keep their layout in a tile_params named `tile`.
template <class Params>
auto layout_of(Params &params) -> decltype((params.tile.shared)) {
    return params.tile.shared;
}

template <class Params, class = void>
constexpr bool HAS_LAYOUT = false;
template <class Params>
constexpr bool HAS_LAYOUT<Params, std::void_t<decltype(layout_of(std::declval<Params &>()))>> = true;

template <class Params>
void spread_layouts(Params &params, uint32_t packed_size, Grid &grid) {
    spread_arrays(layout_of(params), packed_size, grid);
}

// A slice's block goes on to sort a tile, so its parameters hold two layouts.
inline void spread_layouts(slice_params &params, uint32_t packed_size, Grid &grid) {
    spread_arrays(params.tile.shared, packed_size, grid);
    spread_arrays(params.shared, packed_size, grid);
}

}  // namespace emulator
