// A cluster, or one block, finds the entry at which the running weight of a source's sorted entries passes a
// limit.
//
// Each round fits its bins to the least and greatest key that is left, and keeps one bin. So it gains at
// least as many bits as there are in a bin's number, whatever the keys, and a tight cluster or a mass of ties
// costs one round more, not one for each digit.
//
// Blocks only read each other's shared memory. The caller ends with sync_cluster_or_block(), before it
// narrows again or exits.
#pragma once

#include "gpu/kth/entries/bins.cuh"
#include "gpu/kth/entries/shares.cuh"

// What one thread knows of the result.
template <class Entry>
struct Outcome {
    Entry found;   // NO_ENTRY in all threads of the cluster but one
    Entry beyond;  // the least in the block is a bound that parts the block's entries just after that one
};

template <class Bits, class Source>
class Narrowing {
public:
    using Entry = EntryOf<Bits>;

    EntryRange<Entry> range;

    // `share` is the block's, of a row of `length` keys.
    DEVICE Narrowing(const narrow_shared &shared, const Source &share, uint32_t length,
                     EntryRange<Entry> start)
        : range(start),
          shared_(shared),
          share_(share),
          last_position_(length - 1),
          takes_all_(start.low == 0 && start.high == all_entries<Entry>().high) {}

    // Cuts the range to the least and the greatest key in it.
    DEVICE void tighten() {
        Bounds<Bits> keys;
        share_.template for_each_tile<FORWARD>(
            [&](const auto &tile) { add_keys(keys, tile, in_range(tile)); });
        cut_to(exchange({over_block(keys, scan_storage()), 0}));
    }

    // The entries of the whole cluster in `part`.
    DEVICE uint32_t count(EntryRange<Entry> part) const {
        uint32_t own = 0;
        share_.template for_each_tile<BACKWARD>([&](const auto &tile) { own += __popc(tile.within(part)); });
        sync_cluster_or_block();
        return warp_sum(exchange({{}, block_sum(own, scan_storage()).total}).count);
    }

    // For a caller that has chosen a first bin itself, by ClusterBins.
    DEVICE void move_to(EntryRange<Entry> bin, uint64_t limit) {
        range = bin;
        limit_ = limit;
        has_limit_ = true;
        takes_all_ = false;
    }

    // Seeks the last entry of the range before which the weight is at most limit_for(total).
    template <class Scale, class Limit>
    DEVICE Outcome<Entry> find(const Scale &scale, Limit limit_for) {
        KEEP_ROLLED for (bool weighs = !has_limit_;; weighs = true) {
            if (weighs) weigh(scale, limit_for);
            Entry *const list = shared_at<Entry>(is_kept() ? shared_.few : shared_.kept);
            const uint32_t capacity = (is_kept() ? 1 : NARROW_KEPT_PER_THREAD) * blockDim.x;
            const Summary own = list_range(list, capacity), of_lane = exchange(own);
            cut_to(of_lane);
            const uint32_t total = warp_sum(of_lane.count), most = warp_max(of_lane.count);
            if (total <= blockDim.x && total * most <= FEW_PAIRS)
                return among_few(scale, list, of_lane.count);
            if (!is_kept() && most <= capacity) kept_ = own.count;
        }
    }

private:
    static constexpr uint32_t FEW_PAIRS = 24000;  // of entries, which cost a block less than another round
    static constexpr uint32_t NOT_KEPT = ~0u;

    // Of a block's entries in the range.
    struct alignas(uint4) Summary {
        Bounds<Bits> keys;
        uint32_t count;
    };
    static_assert(sizeof(Summary) <= sizeof(NarrowNotes::summary), "the notes hold one");

    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(shared_.scan_storage); }
    DEVICE NarrowNotes &notes() const { return *shared_at<NarrowNotes>(shared_.notes); }
    DEVICE bool is_kept() const { return kept_ != NOT_KEPT; }

    DEVICE uint32_t in_range(const KeyTile<Bits> &tile) const {
        return takes_all_ ? tile.held : tile.within(range);
    }

    template <int N>
    DEVICE uint32_t in_range(const EntryTile<Bits, N> &tile) const {
        return tile.within(range);
    }

    template <Direction Way, class Visit>
    DEVICE void for_each_tile(Visit visit) const {
        if (!is_kept()) return share_.template for_each_tile<Way>(visit);
        Stretch{0, kept_}.for_each_start<1, FORWARD>([&](uint32_t start) {
            EntryTile<Bits, 1> tile;
            tile.load(shared_at<Entry>(shared_.kept), start, kept_);
            visit(tile);
        });
    }

    // Gives lane i the summary of block i, or an empty one. Another barrier of the cluster lies between two
    // exchanges.
    DEVICE Summary exchange(const Summary &own) const {
        if (cluster_size() == 1) return lane_id() == 0 ? own : Summary{};
        auto *const published = reinterpret_cast<Summary *>(notes().summary);
        if (threadIdx.x == 0) *published = own;
        cluster_sync_own();
        return lane_id() < cluster_size() ? load_remote(published, lane_id()) : Summary{};
    }

    DEVICE void cut_to(const Summary &of_lane) {
        range = within_keys(range, of_lane.keys.over_warp(), 0, last_position_);
    }

    template <class Scale, class Limit>
    DEVICE void weigh(const Scale &scale, Limit limit_for) {
        using Weight = typename Scale::Weight;
        const ClusterBins<Weight> all{shared_};
        const EvenBins<Entry> bins(range, all.count());
        Weight *const sums = all.cleared();
        for_each_tile<BACKWARD>([&](const auto &tile) { scale.weigh(tile, in_range(tile), bins, sums); });
        const ChosenBin chosen =
            all.choose([&](Weight total) { return has_limit_ ? limit_ : limit_for(total); });
        move_to(bins.range_of(chosen.bin), chosen.limit);
    }

    // A thread mostly has one chosen key or none. Reading it again costs less than asking each register.
    DEVICE void append(const KeyTile<Bits> &tile, uint32_t chosen, Entry *end, Bounds<Bits> &keys) const {
        KEEP_ROLLED for (; chosen; chosen &= chosen - 1) {
            const Entry entry = share_.entry_at(tile.first + (__ffs(chosen) - 1) * WARP_THREADS);
            keys.add(key_of<Bits>(entry));
            *end++ = entry;
        }
    }

    template <int N>
    DEVICE void append(const EntryTile<Bits, N> &tile, uint32_t chosen, Entry *end,
                       Bounds<Bits> &keys) const {
        UNROLL for (int i = 0; i < N; i++) {
            if (chosen >> i & 1) keys.add(tile.key(i)), *end++ = tile.entry(i);
        }
    }

    // The list is complete if the count is within its capacity.
    DEVICE Summary list_range(Entry *list, uint32_t capacity) const {
        Bounds<Bits> keys;
        for_each_tile<FORWARD>([&](const auto &tile) {
            const uint32_t chosen = tile.within(range);
            if (!chosen) return;
            const uint32_t count = __popc(chosen), slot = atomicAdd(&notes().listed, count);
            slot + count <= capacity ? append(tile, chosen, list + slot, keys) : add_keys(keys, tile, chosen);
        });
        keys = over_block(keys, scan_storage());
        return {keys, notes().listed};
    }

    // Each block fetches the lists of all into the room of its bins. A team of lanes then takes each of its
    // own entries, and sums the weights of the lesser ones.
    template <class Scale>
    DEVICE Outcome<Entry> among_few(const Scale &scale, const Entry *list, uint32_t count_of_lane) const {
        using Weight = typename Scale::Weight;
        constexpr uint32_t TEAM = 8;
        static_assert(sizeof(Entry) + sizeof(Weight) <= NARROW_BINS_SIZE, "one of each for a thread");
        Entry *const entries = shared_at<Entry>(shared_.bins);
        auto *const weights = reinterpret_cast<Weight *>(entries + blockDim.x);
        const uint32_t end_of_lane = warp_inclusive_sum(count_of_lane);
        const auto stretch_of = [&](uint32_t block) {
            const uint32_t end = __shfl_sync(~0u, end_of_lane, block);
            return Stretch{end - __shfl_sync(~0u, count_of_lane, block), end};
        };
        KEEP_ROLLED for (uint32_t block = warp_id(); block < cluster_size(); block += block_warps()) {
            const Stretch its = stretch_of(block);
            KEEP_ROLLED for (uint32_t at = its.start + lane_id(); at < its.end; at += WARP_THREADS) {
                const Entry entry = load_from_block(list + (at - its.start), block);
                entries[at] = entry;
                weights[at] = scale.weight_of(entry);
            }
        }
        const Stretch own = stretch_of(block_in_cluster());
        const uint32_t total = stretch_of(WARP_THREADS - 1).end;
        __syncthreads();

        Outcome<Entry> outcome = {NO_ENTRY<Entry>, range.high + 1};
        KEEP_ROLLED for (uint32_t first = own.start + warp_id() * (WARP_THREADS / TEAM); first < own.end;
                         first += blockDim.x / TEAM) {
            const uint32_t at = first + lane_id() / TEAM;
            const Entry entry = entries[lesser(at, own.end - 1)];
            Weight before = 0;
            _Pragma("unroll 4") for (uint32_t i = lane_id() % TEAM; i < total; i += TEAM) before +=
                weights[i] * (entries[i] < entry);
            UNROLL for (uint32_t mask = 1; mask < TEAM; mask *= 2) before += shuffle_xor(before, mask);
            if (at >= own.end || lane_id() % TEAM) continue;
            if (before > limit_) outcome.beyond = lesser(outcome.beyond, entry);
            if (before <= limit_ && limit_ - before < weights[at]) outcome.found = entry;
        }
        return outcome;
    }

    const narrow_shared &shared_;
    const Source &share_;
    uint32_t last_position_;
    bool takes_all_;  // the range holds every key of the share
    bool has_limit_ = false;
    uint64_t limit_ = 0;        // what is left of it at the start of the range
    uint32_t kept_ = NOT_KEPT;  // the length of the list that stands in for the share
};
