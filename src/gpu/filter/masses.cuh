// The scale on which an entry weighs its logit's mass.
#pragma once

#include "gpu/filter/part.cuh"
#include "gpu/kth/entries/bins.cuh"

// 64-bit atomics on shared memory are loops, so a bin's halves are summed apart.
DEVICE void add_mass(uint64_t &bin, uint64_t mass) {
    auto *const halves = reinterpret_cast<uint32_t *>(&bin);
    const auto high =
        static_cast<uint32_t>((mass + atomicAdd(&halves[0], static_cast<uint32_t>(mass))) >> 32);
    if (high) atomicAdd(&halves[1], high);
}

struct Masses {
    using Weight = uint64_t;

    mass_scale scale;

    DEVICE Weight weight_of(Entry entry) const { return mass_of(&scale, key_of<uint32_t>(entry)); }

    template <class Tile>
    DEVICE void add_each(const Tile &tile, uint32_t chosen, const EvenBins<Entry> &bins, Weight *sums) const {
        UNROLL for (int i = 0; i < Tile::N; i++) {
            if (chosen >> i & 1) add_mass(sums[bins.bin_of(tile.entry(i))], weight_of(tile.entry(i)));
        }
    }

    template <int N>
    DEVICE void weigh(const EntryTile<uint32_t, N> &tile, uint32_t chosen, const EvenBins<Entry> &bins,
                      Weight *sums) const {
        add_each(tile, chosen, bins, sums);
    }

    DEVICE void weigh(const KeyTile<uint32_t> &tile, uint32_t chosen, const EvenBins<Entry> &bins,
                      Weight *sums) const {
        // A first look at an eighth of the items spares smooth logits the search for ties.
        const uint32_t first = __shfl_sync(~0u, tile.key(0), 0);
        if (bins.shift < 32 || warp_sum((tile.key(0) == first) + (tile.key(1) == first)) > 4)
            chosen = weigh_ties(tile, chosen, bins, sums);
        if (bins.shift >= 32 && !scale.is_half && !scale.is_greedy &&
            chosen == ALL_ITEMS<KeyTile<uint32_t>::N>) {
            Masses plain = *this;
            plain.scale.is_half = plain.scale.is_greedy = false;  // which the compiler now knows
            plain.add_each(tile, ~0u, bins, sums);
        } else if (chosen) {
            add_each(tile, chosen, bins, sums);
        }
    }

    // Atomics on one bin take turns. So while the warp's first item has many ties in its bin, the warp counts
    // those and adds their mass at once. Returns the items that are left.
    DEVICE uint32_t weigh_ties(const KeyTile<uint32_t> &tile, uint32_t chosen, const EvenBins<Entry> &bins,
                               Weight *sums) const {
        constexpr uint32_t MANY = 24;  // of a warp's 512 items; fewer cost less as atomics
        KEEP_ROLLED for (uint32_t ties = MANY; ties >= MANY;) {
            const uint32_t lanes = __ballot_sync(~0u, chosen);
            if (!lanes) break;
            const uint32_t item = trailing_zeros(chosen), lane = trailing_zeros(lanes);
            uint32_t key = 0;
            UNROLL for (uint32_t i = 0; i < KeyTile<uint32_t>::N; i++) key = i == item ? tile.key(i) : key;
            key = __shfl_sync(~0u, key, lane);
            const Entry first = make_entry(key, __shfl_sync(~0u, tile.first + item * WARP_THREADS, lane));
            const uint32_t bin = bins.bin_of(first);
            const EntryRange<Entry> range = bins.range_of(bin);
            // The positions that this key can have in the bin.
            const uint32_t low = key_of<uint32_t>(range.low) == key ? static_cast<uint32_t>(range.low) : 0,
                           high =
                               key_of<uint32_t>(range.high) == key ? static_cast<uint32_t>(range.high) : ~0u;
            const uint32_t tying =
                chosen & mask_where<KeyTile<uint32_t>::N>([&](int i) {
                    return tile.key(i) == key && tile.first - low + i * WARP_THREADS <= high - low;
                });
            chosen ^= tying;
            ties = warp_sum(__popc(tying));
            if (lane_id() == 0) add_mass(sums[bin], ties * weight_of(first));
        }
        return chosen;
    }
};
