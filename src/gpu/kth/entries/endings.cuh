// The last step of narrowing, once the range holds few entries, or only ties in a row. Either passes a
// barrier, after which the scan storage is free.
#pragma once

#include "gpu/kth/entries/census.cuh"
#include "gpu/kth/entries/shares.cuh"

constexpr uint32_t NO_POSITION = ~0u;

// What one thread knows of the result.
template <class Entry>
struct Outcome {
    Entry found;  // NO_ENTRY in all threads of the cluster but one
    // The position of the entry after it, likewise; only on the scale of counts, and if the range holds it.
    uint32_t next;
    // The block's entries below the least of these, over its threads, are those up to the one found.
    Entry beyond;
};

// Each block fetches the lists of all into the room of its bins. A team of lanes then takes each of its own
// entries, and sums the weights of the lesser ones.
template <class Bits, class Scale, class Entry = EntryOf<Bits>>
DEVICE Outcome<Entry> among_few(const Census<Bits> &census, const Entry *list, EntryRange<Entry> range,
                                const Scale &scale, typename Scale::Weight limit) {
    using Weight = typename Scale::Weight;
    constexpr uint32_t TEAM = 8;
    static_assert(sizeof(Entry) + sizeof(Weight) <= NARROW_BINS_SIZE, "one of each for a thread");
    Entry *const entries = shared_at<Entry>(census.shared.bins);
    auto *const weights = reinterpret_cast<Weight *>(entries + blockDim.x);
    KEEP_ROLLED for (uint32_t block = warp_id(); block < cluster_size(); block += block_warps()) {
        const uint32_t start = census.before(block), count = census.before(block + 1) - start;
        KEEP_ROLLED for (uint32_t i = lane_id(); i < count; i += WARP_THREADS) {
            const Entry entry = cluster_size() == 1 ? list[i] : load_remote(list + i, block);
            entries[start + i] = entry;
            weights[start + i] = scale.weight_of(entry);
        }
    }
    const uint32_t start = census.before(block_in_cluster()), end = uniform(start + census.own_count());
    const uint32_t total = census.total();
    __syncthreads();

    Outcome<Entry> outcome = {NO_ENTRY<Entry>, NO_POSITION, range.high + 1};
    uint32_t found_at = end;
    KEEP_ROLLED for (uint32_t first = uniform(start + warp_id() * (WARP_THREADS / TEAM)); first < end;
                     first += blockDim.x / TEAM) {
        const uint32_t at = first + lane_id() / TEAM;
        const Entry entry = entries[lesser(at, end - 1)];
        Weight before = 0;
        _Pragma("unroll 4") for (uint32_t i = lane_id() % TEAM; i < total; i += TEAM) {
            before += weights[i] * (entries[i] < entry);
        }
        UNROLL for (uint32_t mask = 1; mask < TEAM; mask *= 2) before += shuffle_xor(before, mask);
        if (at >= end || lane_id() % TEAM) continue;
        if (before <= limit && limit - before < weights[at]) found_at = at;
        if (before == limit + 1) outcome.next = static_cast<uint32_t>(entry);
        if (before > limit) outcome.beyond = lesser(outcome.beyond, entry);
    }
    if (found_at != end) outcome.found = entries[found_at];
    return outcome;
}

// How many entries of the range lie in each stripe of a share, which is one warp's part of a tile. They take
// the room of the list for few entries.
template <class Bits>
struct Stripes {
    static constexpr uint32_t N = TILE_ITEMS<Bits>, LENGTH = WARP_THREADS * N;

    const narrow_shared &shared;
    const KeyShare<Bits> &share;

    DEVICE uint16_t *counts() const { return shared_at<uint16_t>(shared.few); }

    // In every block, however the row is shared.
    static DEVICE bool have_room(uint32_t last_position) {
        return last_position / LENGTH <
               cluster_size() * blockDim.x * (sizeof(uint64_t) / sizeof(uint16_t) - 1);
    }

    DEVICE void note(const KeyTile<Bits> &tile, uint32_t chosen) const {
        const uint32_t count = warp_sum(__popc(chosen));
        if (lane_id() == 0)
            counts()[(tile.first - share.stretch.start) / LENGTH] = static_cast<uint16_t>(count);
    }

    // The position of the entry that follows `rank` others of the share. The first warp calls this.
    DEVICE uint32_t position_at(uint32_t rank, EntryRange<EntryOf<Bits>> range) const {
        const uint32_t stripes = divide_up(share.stretch.end - share.stretch.start, LENGTH);
        uint32_t stripe = 0;
        KEEP_ROLLED for (uint32_t first = 0; first == stripe; first += WARP_THREADS) {
            const uint32_t count = first + lane_id() < stripes ? counts()[first + lane_id()] : 0;
            const bool is_before = warp_inclusive_sum(count) <= rank;
            stripe += __popc(__ballot_sync(~0u, is_before));
            rank -= warp_sum(is_before ? count : 0);
        }
        KeyTile<Bits> tile;
        share.load_from_row(tile, share.stretch.start + stripe * LENGTH);
        share.order_tile(tile);
        const uint32_t chosen = tile.within(range);
        KEEP_ROLLED for (uint32_t i = 0;; i++) {
            const uint32_t lanes = __ballot_sync(~0u, chosen >> i & 1);
            const bool is_it =
                chosen >> i & 1 && static_cast<uint32_t>(__popc(lanes & lanes_below())) == rank;
            if (rank < static_cast<uint32_t>(__popc(lanes)))
                return warp_max(is_it ? tile.first + i * WARP_THREADS : 0);
            rank -= __popc(lanes);
        }
    }
};

// All entries of the range have one key, so they weigh the same and lie in the row's order.
template <class Bits, class Scale, class Entry = EntryOf<Bits>>
DEVICE Outcome<Entry> among_ties(const Census<Bits> &census, const Stripes<Bits> &stripes,
                                 EntryRange<Entry> range, const Scale &scale, typename Scale::Weight limit) {
    Outcome<Entry> outcome = {NO_ENTRY<Entry>, NO_POSITION, range.high + 1};
    __syncthreads();
    if (uniform(warp_id()) != 0) return outcome;
    const uint32_t rank = uniform(static_cast<uint32_t>(limit / scale.weight_of(range.low)));
    const uint32_t start = uniform(census.before(block_in_cluster()));
    if (rank < start) outcome.beyond = range.low;
    KEEP_ROLLED for (uint32_t step = 0; step < (std::is_same_v<Scale, Counts> ? 2 : 1); step++) {
        if (rank + step - start >= uniform(census.own_count())) continue;
        const Entry entry =
            make_entry<Bits>(key_of<Bits>(range.low), stripes.position_at(rank + step - start, range));
        if (lane_id() == 0 && step == 0) outcome.found = entry, outcome.beyond = entry + 1;
        if (lane_id() == 0 && step == 1) outcome.next = static_cast<uint32_t>(entry);
    }
    return outcome;
}
