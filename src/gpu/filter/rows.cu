// One cluster, or one block, filters a row in three passes, of which only the first should miss the cache. It
// finds the largest logit, and weighs all into bins. It then writes the output, in which the bin that holds
// the cut stays for now, and lists that bin. What turns out to lie beyond the cut is masked last.
#include "gpu/device/pairs.cuh"
#include "gpu/filter/mask.cuh"
#include "gpu/filter/masses.cuh"
#include "gpu/kth/entries/narrow.cuh"

// The bins of the first round are even in the logits, where later ones are even in their bits. They reach
// only as far as the cut can lie, so the chosen one is mostly short enough to need no second round.
//
// What lies further goes to the last bins, one for each lane, so that a mass of masked logits does not queue
// at one address. It weighs at most half of the mass that top_p drops, so none of those bins is ever chosen.
class ExponentBins {
public:
    static constexpr int N = KeyTile<uint32_t>::N;

    DEVICE ExponentBins(const LogitRow &row, const mass_scale &scale, EntryRange<Entry> range)
        : row_(row), scale_(scale), last_(range.high), tail_(ClusterBins<uint64_t>::count() - WARP_THREADS) {
        const uint32_t halvings = 127 - (bits_of_float(1 - row.top_p()) >> 23);
        const auto of_cut = static_cast<float>(bit_length(row.length()) + halvings + 1);
        const float of_least = -mass_exponent(&scale, logit_value(&scale, key_of<uint32_t>(range.high)));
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

    // Writes the logits up to the end of `bin`, and calls take(tile, chosen) for those within it.
    template <class Take>
    DEVICE void write(const KeyShare<uint32_t> &share, uint32_t bin, Take take) const {
        const float limit = ROUNDER + static_cast<float>(bin);
        share.stretch.for_each_start<N, FORWARD>([&](uint32_t start) {
            float logits[N];
            KeyTile<uint32_t> tile = load(share, start, logits);
            uint32_t chosen = 0;
            UNROLL for (int i = 0; i < N; i++) {
                const float rounded = rounded_bin(mass_exponent(&scale_, logits[i]));
                if (rounded > limit) tile.ordered[i] = masked_logit(row_);
                if (rounded == limit) chosen = opaque(chosen | 1u << i);
            }
            store_logits(row_, tile, tile.ordered);
            take(tile, chosen);
        });
    }

private:
    static constexpr float ROUNDER = 0x1p23f;  // adding it leaves an integer in the lowest bits

    DEVICE float rounded_bin(float exponent) const { return __fmaf_rn(exponent, slope_, ROUNDER); }

    DEVICE uint32_t bin_of(float exponent) const {
        return lesser(bits_of_float(rounded_bin(exponent)) - bits_of_float(ROUNDER), tail_ + lane_id());
    }

    // Returns the tile with its keys' own bits, of which `logits` are the values. Items beyond the row or its
    // top k become -inf.
    DEVICE KeyTile<uint32_t> load(const KeyShare<uint32_t> &share, uint32_t start, float (&logits)[N]) const {
        KeyTile<uint32_t> tile;
        share.load_bits(tile, start);
        uint32_t chosen = tile.held;
        if (row_.params.top_logits) {
            KeyTile<uint32_t> keys = tile;
            share.order_tile(keys);
            chosen = keys.below(last_ + 1);
        }
        if (chosen != ALL_ITEMS<N>) {
            UNROLL for (int i = 0; i < N; i++) tile.ordered[i] =
                chosen >> i & 1 ? tile.ordered[i] : masked_logit(row_);
        }
        if (scale_.is_half) {
            UNROLL for (int i = 0; i < N; i++) logits[i] = value_of_half(tile.ordered[i]);
        } else {
            UNROLL for (int i = 0; i < N; i++) logits[i] = float_of_bits(tile.ordered[i] << scale_.shift);
        }
        return tile;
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
    Entry last_;
    uint32_t tail_;
    float slope_;
};

DEVICE void mask_listed(const LogitRow &row, const Entry *list, uint32_t count, Entry cut) {
    KEEP_ROLLED for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) {
        if (list[i] <= cut) continue;
        with_word<2, 4>(row.params.job.order.width, [&](auto word) {
            using Logit = decltype(word);
            output_of<Logit>(row)[static_cast<uint32_t>(list[i])] = static_cast<Logit>(masked_logit(row));
        });
    }
}

DEVICE void filter_share(const LogitRow &row, const KeyShare<uint32_t> &share) {
    const filter_params &params = row.params;
    Entry cut = row.end_of_top_k();  // the entries of this share stay if they do not exceed it
    if (uniform(bits_of_float(row.top_p())) != bits_of_float(1)) {
        Narrowing<uint32_t, KeyShare<uint32_t>> narrowing(params.shared, share, row.length(),
                                                          {0, uniform(cut)});
        narrowing.tighten();
        const uint32_t top = key_of<uint32_t>(narrowing.range.low);
        const Masses masses{mass_scale_for(&params.job, row.row, top)};
        const auto limit_for = [&](uint64_t total) { return mass_limit(total, row.top_p()); };
        bool is_written = false;  // but for the kept entries
        if (__all_sync(~0u, !masses.scale.is_greedy && top != key_of<uint32_t>(narrowing.range.high))) {
            const ExponentBins bins(row, masses.scale, narrowing.range);
            const ClusterBins<uint64_t> all{params.shared};
            bins.weigh(share, all.cleared());
            const ChosenBin chosen = all.choose(limit_for);
            is_written =
                narrowing.keep_bin(chosen.limit, [&](auto take) { bins.write(share, chosen.bin, take); });
        }
        const Entry beyond = narrowing.find(masses, limit_for).beyond;
        cut = over_block(Bounds<Entry>{beyond, 0}, scan_storage(params)).low - 1;
        if (is_written) return mask_listed(row, narrowing.kept(), narrowing.kept_count(), cut);
    }
    mask(row, share, cut);
}

KERNEL(filter_rows, filter_params, 1024, 1) {
    wait_for_previous_kernel();
    KEEP_ROLLED for (uint64_t number = cluster_index(); number < params.job.in.rows;
                     number += cluster_count()) {
        const LogitRow row{params, number};
        KeyShare<uint32_t> share = row.keys_in(Stretch::in_cluster(row.length()));
        share.fill_stash(params.shared, params.stashed);
        if (block_in_cluster() == 0) check_parameters(row);
        filter_share(row, share);
        sync_cluster_or_block();
    }
}
