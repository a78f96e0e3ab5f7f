// One cluster, or one block, filters a row in four passes, of which only the first should miss the cache: it
// finds the largest logit, weighs all into bins, lists the bin that holds the cut, and writes.
#include "gpu/filter/mask.cuh"
#include "gpu/filter/masses.cuh"
#include "gpu/kth/entries/narrow.cuh"

// The bins of the first round are even in the logits, where later ones are even in their bits. They reach
// only as far as the cut can lie, so the chosen one is mostly short enough to need no second round.
//
// What lies further goes to the last bins, one for each lane, so that a mass of masked logits does not queue
// at one address. It weighs at most half of the 1 - top_p that goes, so none of those bins is ever chosen.
class ExponentBins {
public:
    static constexpr int N = KeyTile<uint32_t>::N;

    DEVICE ExponentBins(const LogitRow &row, const mass_scale &scale, EntryRange<Entry> range)
        : row_(row), scale_(scale), range_(range), tail_(ClusterBins<uint64_t>::count() - WARP_THREADS) {
        const uint32_t halvings = 127 - (bits_of_float(1 - row.top_p()) >> 23);
        const auto of_cut = static_cast<float>(bit_length(row.length()) + halvings + 1);
        const float of_least = -exponent_of(key_of<uint32_t>(range.high));
        slope_ = -__fdividef(static_cast<float>(tail_ - 2), greater(lesser(of_cut, of_least), 0x1p-60f));
    }

    DEVICE void weigh(const KeyShare<uint32_t> &share, uint64_t *sums) const {
        share.stretch.for_each_start<N, BACKWARD>([&](uint32_t start) {
            float logits[N];
            load(share, start, logits);
            weigh_ties(logits, sums);
            UNROLL for (const float logit : logits) {
                const float exponent = mass_exponent(&scale_, logit);
                add_mass(sums[bin_of(exponent)], mass_at(&scale_, exponent));
            }
        });
    }

    // Two teams of lanes search for the first keys of this bin and of the next. The whole block calls this.
    DEVICE EntryRange<Entry> range_of(uint32_t bin) const {
        constexpr uint32_t TEAM_BITS = 4, TEAM = 1 << TEAM_BITS;
        uint32_t *const ends = shared_at<NarrowNotes>(row_.params.shared.notes)->words;
        if (warp_id() == 0) {
            const uint32_t team = lane_id() / TEAM, top = key_of<uint32_t>(range_.low);
            const uint32_t span = key_of<uint32_t>(range_.high) - top;
            uint32_t before = 0;  // from the top to the last key that is known to lie before that first one
            KEEP_ROLLED for (int shift = top_bit(span | 1) / TEAM_BITS * TEAM_BITS; shift >= 0;
                             shift -= TEAM_BITS) {
                const uint32_t tried = before + (lane_id() % TEAM << shift);
                const bool is_before = tried <= span && bin_of(exponent_of(top + tried)) < bin + team;
                const uint32_t lanes = __ballot_sync(~0u, is_before) >> team * TEAM & (1 << TEAM) - 1;
                before += top_bit(lanes | 1) << shift;
            }
            if (lane_id() % TEAM == 0) ends[team] = top + before;
        }
        __syncthreads();
        return {bin ? make_entry(ends[0] + 1, 0u) : range_.low,
                lesser(range_.high, make_entry(ends[1], ~0u))};
    }

private:
    static constexpr float ROUNDER = 0x1p23f;  // adding it leaves an integer in the lowest bits

    DEVICE float exponent_of(uint32_t key) const { return mass_exponent(&scale_, logit_value(&scale_, key)); }

    DEVICE uint32_t bin_of(float exponent) const {
        const uint32_t bin = bits_of_float(__fmaf_rn(exponent, slope_, ROUNDER)) - bits_of_float(ROUNDER);
        return lesser(bin, tail_ + lane_id());
    }

    // Items beyond the row or its top k become -inf.
    DEVICE void load(const KeyShare<uint32_t> &share, uint32_t start, float (&logits)[N]) const {
        KeyTile<uint32_t> tile;
        share.load_bits(tile, start);
        uint32_t chosen = tile.held;
        UNROLL for (int i = 0; i < N; i++) logits[i] = float_of_bits(tile.ordered[i] << scale_.shift);
        if (scale_.is_half || row_.params.top_logits) {
            share.order_tile(tile);
            chosen = tile.below(range_.high + 1);
            UNROLL for (int i = 0; i < N; i++) logits[i] = logit_value(&scale_, tile.key(i));
        }
        if (chosen == ALL_ITEMS<N>) return;
        UNROLL for (int i = 0; i < N; i++) logits[i] = chosen >> i & 1 ? logits[i] : -INFINITY;
    }

    // While many lanes begin with the same logit, the warp adds all its ties at once, and masks them.
    DEVICE void weigh_ties(float (&logits)[N], uint64_t *sums) const {
        constexpr int MANY = 6;
        KEEP_ROLLED while (true) {
            const uint32_t lanes = __ballot_sync(~0u, logits[0] != -INFINITY);
            const float first = __shfl_sync(~0u, logits[0], top_bit(lanes | 1));
            if (__popc(__ballot_sync(~0u, logits[0] == first) & lanes) < MANY) return;
            uint32_t ties = 0;
            UNROLL for (float &logit : logits) {
                ties += logit == first;
                logit = logit == first ? -INFINITY : logit;
            }
            const float exponent = mass_exponent(&scale_, first);
            const uint64_t mass = warp_sum(ties) * mass_at(&scale_, exponent);
            if (lane_id() == 0) add_mass(sums[bin_of(exponent)], mass);
        }
    }

    const LogitRow &row_;
    const mass_scale &scale_;
    EntryRange<Entry> range_;
    uint32_t tail_;
    float slope_;
};

// Returns a bound that the entries of this block's share do not exceed if they stay.
DEVICE Entry find_cut(const LogitRow &row, const KeyShare<uint32_t> &share) {
    const filter_params &params = row.params;
    const float top_p = row.top_p();
    if (top_p == 1) return row.end_of_top_k();
    Narrowing<uint32_t, KeyShare<uint32_t>> narrowing(params.shared, share, row.length(),
                                                      {0, row.end_of_top_k()});
    narrowing.tighten();
    const uint32_t top = key_of<uint32_t>(narrowing.range.low);
    const Masses masses{mass_scale_for(&params.job, row.row, top)};
    const auto limit_for = [&](uint64_t total) { return mass_limit(total, top_p); };
    if (!masses.scale.is_greedy && top != key_of<uint32_t>(narrowing.range.high)) {
        const ExponentBins bins(row, masses.scale, narrowing.range);
        const ClusterBins<uint64_t> all{params.shared};
        bins.weigh(share, all.cleared());
        const ChosenBin chosen = all.choose(limit_for);
        narrowing.move_to(bins.range_of(chosen.bin), chosen.limit);
    }
    const Entry beyond = narrowing.find(masses, limit_for).beyond;
    return over_block(Bounds<Entry>{beyond, 0}, scan_storage(params)).low - 1;
}

KERNEL(filter_rows, filter_params, 1024, 1) {
    wait_for_previous_kernel();
    KEEP_ROLLED for (uint64_t number = cluster_index(); number < params.job.in.rows;
                     number += cluster_count()) {
        const LogitRow row{params, number};
        const KeyShare<uint32_t> share = row.keys_in(Stretch::in_cluster(row.length()));
        if (block_in_cluster() == 0) check_parameters(row);
        mask(row, share.stretch, find_cut(row, share));
        sync_cluster_or_block();
    }
}
