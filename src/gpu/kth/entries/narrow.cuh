// A cluster, or one block, finds the entry at which the running weight of a source's sorted entries passes a
// limit.
//
// Each round fits its bins to the least and greatest key that is left, and keeps one bin. So it gains at
// least as many bits as there are in a bin's number, whatever the keys, and a tight clump of keys costs
// one round more, not one for each digit.
//
// Blocks only read each other's shared memory. The caller ends with sync_cluster_or_block(), before it
// narrows again or exits.
#pragma once

#include "gpu/kth/entries/endings.cuh"

// `Source` is the block's share of the entries, with for_each_tile().
template <class Bits, class Source>
class Narrowing {
public:
    using Entry = EntryOf<Bits>;

    EntryRange<Entry> range;

    // The entries are those of a row of `length` keys.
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
        range = within_keys(range, census().template take<false>(keys), 0, last_position_);
    }

    // The entries of the whole cluster in `part`. It comes before find().
    DEVICE uint32_t count(EntryRange<Entry> part) const {
        if (threadIdx.x == 0) notes().listed = 0;
        sync_cluster_or_block();
        uint32_t own = 0;
        share_.template for_each_tile<BACKWARD>([&](const auto &tile) { own += __popc(tile.within(part)); });
        if (own) atomicAdd(&notes().listed, own);
        census().template take<true>({});
        return census().total();
    }

    // For a caller that has chosen a first bin by ClusterBins. It lists that bin: for_each(take) calls
    // take(tile, chosen) for each tile, which still holds its keys' own bits. Returns whether every
    // block's entries fitted kept().
    template <class ForEach>
    DEVICE bool keep_bin(uint64_t limit, ForEach for_each) {
        limit_ = limit;
        has_limit_ = true;
        takes_all_ = false;
        Bounds<Bits> keys;
        for_each([&](KeyTile<Bits> &tile, uint32_t chosen) {
            if (append(tile, chosen, keys)) return;
            share_.order_tile(tile);
            add_keys(keys, tile, chosen);
        });
        settle(keys);
        return is_kept();
    }

    // The list that stands in for the share, once there is one.
    DEVICE const Entry *kept() const { return shared_at<Entry>(shared_.kept); }
    DEVICE uint32_t kept_count() const { return kept_; }

    // Seeks the last entry of the range before which the weight is at most limit_for(total).
    template <class Scale, class Limit>
    DEVICE Outcome<Entry> find(const Scale &scale, Limit limit_for) {
        KEEP_ROLLED while (ending_ == NONE_YET) {
            weigh(scale, limit_for);
            Bounds<Bits> keys;
            for_each_tile<FORWARD>([&](const auto &tile) {
                const uint32_t chosen = tile.within(range);
                if (!append(tile, chosen, keys)) add_keys(keys, tile, chosen);
            });
            settle(keys);
        }
        const auto limit = static_cast<typename Scale::Weight>(limit_);
        if constexpr (READS_ROWS) {
            if (ending_ == TIES)
                return among_ties(census(), Stripes<Bits>{shared_, share_}, range, scale, limit);
        }
        return among_few(census(), ending_ == FEW_KEPT ? kept() : shared_at<Entry>(shared_.few), range, scale,
                         limit);
    }

    // After find() on the scale of counts: whether some thread has the next entry.
    DEVICE bool has_next() const { return __all_sync(~0u, limit_ + 1 < census().total()); }

private:
    static constexpr uint32_t FEW_PAIRS = 24000;  // of entries, which cost a block less than another round
    static constexpr uint32_t NOT_KEPT = ~0u;
    static constexpr bool READS_ROWS = std::is_base_of_v<KeyShare<Bits>, Source>;

    enum Ending { NONE_YET, TIES, FEW_KEPT, FEW_APART };

    DEVICE Census<Bits> census() const { return {shared_}; }
    DEVICE NarrowNotes &notes() const { return *shared_at<NarrowNotes>(shared_.notes); }
    DEVICE bool is_kept() const { return kept_ != NOT_KEPT; }

    // Where a round lists its bin.
    DEVICE uint32_t list() const { return is_kept() ? shared_.few : shared_.kept; }
    DEVICE uint32_t capacity() const { return (is_kept() ? 1 : NARROW_KEPT_PER_THREAD) * blockDim.x; }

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
            tile.load(kept(), start, kept_);
            visit(tile);
        });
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
        range = bins.range_of(chosen.bin);
        limit_ = chosen.limit;
        has_limit_ = true;
        takes_all_ = false;
    }

    // A thread mostly has one chosen key or none. Reading it again costs less than asking each register.
    template <class Visit>
    DEVICE void for_chosen(const KeyTile<Bits> &tile, uint32_t chosen, Visit visit) const {
        KEEP_ROLLED for (; chosen; chosen &= chosen - 1) {
            visit(share_.entry_at(tile.first + (__ffs(chosen) - 1) * WARP_THREADS));
        }
    }

    template <int N, class Visit>
    DEVICE void for_chosen(const EntryTile<Bits, N> &tile, uint32_t chosen, Visit visit) const {
        UNROLL for (int i = 0; i < N; i++) {
            if (chosen >> i & 1) visit(tile.entry(i));
        }
    }

    // Counts the chosen items. If the list has room, they go there and into `keys`; else it returns false.
    template <class Tile>
    DEVICE bool append(const Tile &tile, uint32_t chosen, Bounds<Bits> &keys) const {
        note_stripe(tile, chosen);
        if (!chosen) return true;
        uint32_t slot = atomicAdd(&notes().listed, __popc(chosen));
        if (slot + __popc(chosen) > capacity()) return false;
        for_chosen(tile, chosen, [&](Entry entry) {
            keys.add(key_of<Bits>(entry));
            shared_at<Entry>(list())[slot++] = entry;
        });
        return true;
    }

    // Whether a round's listing can also count the stripes of a row, in case its entries all tie.
    DEVICE bool counts_stripes() const {
        if constexpr (READS_ROWS) {
            return share_.is_row() && !is_kept() && Stripes<Bits>::have_room(last_position_);
        } else {
            return false;
        }
    }

    DEVICE void note_stripe(const KeyTile<Bits> &tile, uint32_t chosen) const {
        if (counts_stripes()) Stripes<Bits>{shared_, share_}.note(tile, chosen);
    }

    template <int N>
    DEVICE void note_stripe(const EntryTile<Bits, N> &, uint32_t) const {}

    // Ends a round.
    DEVICE void settle(Bounds<Bits> keys) {
        keys = census().template take<true>(keys);
        range = within_keys(range, keys, 0, last_position_);
        const uint32_t total = uniform(census().total()), most = uniform(census().most()),
                       own = uniform(census().own_count());
        if (keys.low == keys.high && counts_stripes()) ending_ = TIES;
        if (total <= blockDim.x && total * most <= FEW_PAIRS) ending_ = is_kept() ? FEW_APART : FEW_KEPT;
        if (!is_kept() && most <= capacity()) kept_ = own;
    }

    const narrow_shared &shared_;
    const Source &share_;
    uint32_t last_position_;
    bool takes_all_;  // the range holds every key of the share
    bool has_limit_ = false;
    uint64_t limit_ = 0;        // what is left of it at the start of the range
    uint32_t kept_ = NOT_KEPT;  // the length of that list
    Ending ending_ = NONE_YET;
};
