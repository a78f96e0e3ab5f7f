// A selection by digits whose rounds are launches, so that the whole card can work on one row. Each block has
// a part of it, and finds the range that is left from the totals of all earlier rounds. Where k is
// small beside the length, only the first round reads all keys.
#include "gpu/top_k/parts/params.h"
#include "gpu/top_k/tiles/tile.cuh"

struct BinNotes {
    uint64_t before, count;
    uint32_t bin;
};
static_assert(sizeof(BinNotes) <= TOP_K_PART_NOTES_SIZE, "the host sizes this");

template <class Key>
class PartSelection {
public:
    DEVICE PartSelection(const top_k_part_params &params, uint64_t row, uint32_t part)
        : params_(params),
          row_(row),
          part_(part),
          extent_(params.arrays, row),
          ties_(lesser(params.arrays.k, extent_.length)) {}

    DEVICE void run() {
        const bool writes = params_.round == params_.rounds;
        const auto output = RowOutput::of(params_.arrays, row_);
        if (writes)
            output.pad<Key>(extent_.length + uint64_t{part_} * blockDim.x + threadIdx.x,
                            uint64_t{params_.parts} * blockDim.x);
        if (!extent_.length || (follow_earlier_rounds() && !writes)) return;
        const Share<Key> share = own_share();
        Tile<Key> tile(params_.arrays.order, params_.shared.tile, share, leasts_of(share));
        writes ? write(tile, output) : count(tile);
    }

private:
    static constexpr uint64_t UNIT = WARP_THREADS * Tile<Key>::N;  // a warp's keys of a tile

    static DEVICE uint32_t bin_count() { return TOP_K_PART_BINS * blockDim.x; }
    DEVICE uint32_t *scan_storage() const { return shared_at<uint32_t>(params_.shared.tile.scan_storage); }

    DEVICE counter64 *own_totals(uint32_t round) const {
        return params_.totals + (row_ * params_.rounds + round) * bin_count() + threadIdx.x * TOP_K_PART_BINS;
    }

    DEVICE uint32_t *starts_of_part(uint32_t part) const {
        return params_.starts + (row_ * params_.parts + part) * (bin_count() + 1);
    }

    DEVICE Share<Key> own_share() const {
        const uint64_t length = divide_up(extent_.length, params_.parts * UNIT) * UNIT;
        const uint64_t first = lesser(part_ * length, extent_.length);
        return {RowKeys<Key>::of(params_.arrays, row_, extent_), first,
                static_cast<uint32_t>(lesser(length, extent_.length - first))};
    }

    DEVICE Leasts<Key> leasts_of(const Share<Key> &share) const {
        if (!params_.leasts) return {};
        const uint64_t first = row_ * divide_up(params_.arrays.length, UNIT) + share.first / UNIT;
        return {reinterpret_cast<BitsOf<Key> *>(params_.leasts) + first, params_.round > 0,
                params_.round ? range_.high() : 0};
    }

    // Returns whether they have found the cut.
    DEVICE bool follow_earlier_rounds() {
        BinNotes &notes = *shared_at<BinNotes>(params_.shared.notes);
        KEEP_ROLLED for (uint32_t round = 0; round < params_.round; round++) {
            uint64_t counts[TOP_K_PART_BINS], sum = 0;
            UNROLL for (uint32_t i = 0; i < TOP_K_PART_BINS; i++) sum += counts[i] = own_totals(round)[i];
            uint64_t before = wide_block_sum(sum, scan_storage()).before;
            UNROLL for (uint32_t i = 0; i < TOP_K_PART_BINS; before += counts[i++]) {
                if (before < ties_ && ties_ <= before + counts[i])
                    notes = {before, counts[i], threadIdx.x * TOP_K_PART_BINS + i};
            }
            __syncthreads();
            bin_ = notes.bin;
            range_ = range_.of_bin(bin_, range_.shift_for(top_bit(bin_count())));
            ties_ -= notes.before;
            if (ties_ == notes.count || !range_.bits) return true;
        }
        return false;
    }

    DEVICE void count(Tile<Key> &tile) const {
        uint32_t *const starts = starts_of_part(part_);
        const uint32_t below = params_.round ? starts[bin_] : 0;
        uint4 &own_bins = shared_at<uint4>(params_.shared.bins)[threadIdx.x];
        own_bins = make_uint4(0, 0, 0, 0);
        __syncthreads();
        tile.count(range_, top_bit(bin_count()), shared_at<uint32_t>(params_.shared.bins), params_.round > 1);
        __syncthreads();
        const uint32_t counts[TOP_K_PART_BINS] = {own_bins.x, own_bins.y, own_bins.z, own_bins.w};
        uint32_t start = below + block_sum(sum_of(own_bins), scan_storage()).before;
        UNROLL for (uint32_t i = 0; i < TOP_K_PART_BINS; start += counts[i++]) {
            starts[threadIdx.x * TOP_K_PART_BINS + i] = start;
            if (counts[i]) atomicAdd(own_totals(params_.round) + i, counter64{counts[i]});
        }
        if (threadIdx.x == blockDim.x - 1) starts[bin_count()] = start;
    }

    DEVICE void write(Tile<Key> &tile, const RowOutput &output) const {
        uint64_t below = 0, tied = 0;
        KEEP_ROLLED for (uint32_t part = threadIdx.x; part < part_; part += blockDim.x) {
            below += starts_of_part(part)[bin_];
            tied += starts_of_part(part)[bin_ + 1] - starts_of_part(part)[bin_];
        }
        below = wide_block_sum(below, scan_storage()).total;
        __syncthreads();
        tied = lesser(wide_block_sum(tied, scan_storage()).total, ties_);
        __syncthreads();
        const Cut<Key> cut = {range_.high(), !range_.bits,
                              static_cast<uint32_t>(lesser<uint64_t>(ties_ - tied, ~0u))};
        tile.list(cut,
                  [&](const Winners<Key> &winners) { winners.write(output, below + tied, extent_.first); });
    }

    const top_k_part_params &params_;
    const uint64_t row_;
    const uint32_t part_;
    const RowExtent extent_;
    KeyRange<Key> range_;
    uint64_t ties_;     // the winners within the range
    uint32_t bin_ = 0;  // the range's, in the latest round
};

template <class Key>
DEVICE void select_part(const top_k_part_params &params) {
    wait_for_previous_kernel();
    PartSelection<Key>(params, blockIdx.x / params.parts, blockIdx.x % params.parts).run();
}

KERNEL(top_k_parts_8, top_k_part_params, 512, 2) { select_part<uint8_t>(params); }
KERNEL(top_k_parts_16, top_k_part_params, 512, 2) { select_part<uint16_t>(params); }
KERNEL(top_k_parts_32, top_k_part_params, 512, 2) { select_part<uint32_t>(params); }
KERNEL(top_k_parts_64, top_k_part_params, 512, 2) { select_part<uint64_t>(params); }
