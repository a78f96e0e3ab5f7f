// Chooses a segment's splitters from a sorted sample, and builds the classifier's tables for them.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/device/search.cuh"
#include "gpu/sort/partition/classifier.cuh"

// Thread q looks after the q-th quantile of the sample, and after the q-th vector of cells.
template <class Bits>
struct SplitterChoice {
    static_assert(CELLS_PER_DIGIT == sizeof(uint4), "a digit's cells are one vector");
    static constexpr uint32_t EACH_BYTE = 0x01010101;

    const key_order &order;
    uint32_t sample_count, quantiles;
    uint4 *cell_counts;  // a byte a cell
    uint32_t *scan_storage;

    struct Proposal {
        Bits splitter = 0;
        Bits earlier = 0;  // the sample half a bucket below
        bool is_new = false;
        bool is_inner = false;  // its quantile and the earlier sample are finite
    };

    // How the splitters fall into the cells of one map.
    struct CellCounts {
        uint4 counts;    // in this thread's cells
        uint32_t depth;  // the steps of search that it needs
    };

    DEVICE uint32_t quantile_slot(uint32_t quantile) const { return quantile * sample_count / quantiles; }
    DEVICE bool has_quantile() const { return threadIdx.x > 0 && threadIdx.x < quantiles; }

    // A key that covers two quantiles is followed by the next greater value, which gives it a bucket of its
    // own. Further repeats are dropped.
    template <class OrderedAt>
    DEVICE Proposal propose(OrderedAt ordered_at) const {
        if (!has_quantile()) return {};
        const uint32_t own = threadIdx.x;
        Bits ordered_keys[3];
        UNROLL for (uint32_t back = 0; back < 3; back++) {
            ordered_keys[back] = ordered_at(quantile_slot(greater(own, back) - back));
        }
        const auto splitter = [&](uint32_t back) -> Bits {
            const bool repeats = own > back + 1 && ordered_keys[back + 1] == ordered_keys[back];
            return ordered_keys[back] + (repeats && ordered_keys[back] != ~Bits{0});
        };
        const Bits earlier = ordered_at(quantile_slot(own) - sample_count / quantiles / 2);
        return {splitter(0), earlier, own == 1 || splitter(0) != splitter(1),
                is_finite(order, earlier) && is_finite(order, ordered_keys[0])};
    }

    // The ordered bits that the cells span. Infinities, NaNs and the outermost of the other samples are left
    // out, lest they stretch the cells.
    template <class OrderedAt>
    DEVICE Bounds<Bits> cell_range(OrderedAt ordered_at) const {
        uint32_t margin = sample_count / quantiles / 4;
        const Bounds<Bits> all = {ordered_at(margin), ordered_at(sample_count - 1 - margin)};
        if (is_finite(order, all.low) && is_finite(order, all.high)) return all;
        const auto samples_below = [&](uint64_t ordered) {
            return prefix_length(sample_count, [&](uint32_t place) { return ordered_at(place) < ordered; });
        };
        const uint32_t first = samples_below(order.sign - order.infinity + 1),
                       end = samples_below(order.sign + order.infinity);
        if (first == end) return all;
        margin = lesser(margin, (end - first) / 4);
        return {ordered_at(first + margin), ordered_at(end - 1 - margin)};
    }

    DEVICE CellCounts count_in_cells(const CellSpread<Bits> &cell_of, const Proposal &own) const {
        if (threadIdx.x < quantiles) cell_counts[threadIdx.x] = make_uint4(0, 0, 0, 0);
        const uint32_t cell = cell_of(own.splitter);
        // No search is needed if every splitter can move to its cell's start. One must stay if moving would
        // shift half a bucket or more, or if it sets a repeated key apart. A splitter above all finite keys
        // never moves, so without a search no cell counts it.
        const bool any_stays =
            __syncthreads_or(own.is_inner && (!own.is_new || cell_of(own.earlier) == cell));
        if (own.is_new && (any_stays || own.splitter < order.sign || is_finite(order, own.splitter)))
            atomicAdd(reinterpret_cast<uint32_t *>(cell_counts) + cell / 4, 1u << cell % 4 * 8);
        __syncthreads();
        const uint4 counts = threadIdx.x < quantiles ? cell_counts[threadIdx.x] : make_uint4(0, 0, 0, 0);
        if (!any_stays) return {counts, 0};
        // The union of the counts' bits is as long as the greatest.
        uint32_t bits = counts.x | counts.y | counts.z | counts.w;
        bits |= bits >> 16;
        bits = (bits | bits >> 8) & 0xff;
        return {counts, bit_length(over_block(Bounds<uint32_t>{bits, bits}, scan_storage).high)};
    }

    // A cell's first digit is the number of splitters before it, which fits a byte. At depth 0 it counts the
    // splitter within the cell too.
    static DEVICE uint4 first_digits(const CellCounts &cells, uint32_t before) {
        const auto next = [&](uint32_t counts) {
            const uint32_t through = (before + counts) * EACH_BYTE;
            before = through >> 24;
            return cells.depth ? through - counts : through;
        };
        const uint32_t x = next(cells.counts.x), y = next(cells.counts.y), z = next(cells.counts.z);
        return make_uint4(x, y, z, next(cells.counts.w));
    }

    // Fills in the classifier's part of `segment`, and the cells and splitters of its digits. Returns the
    // number of digits.
    template <class OrderedAt>
    DEVICE uint32_t build(level_segment &segment, const level_tables &level, uint32_t first_bucket,
                          OrderedAt ordered_at) const {
        const Proposal own = propose(ordered_at);
        const uint32_t cells = quantiles * CELLS_PER_DIGIT;
        const Bounds<Bits> range = cell_range(ordered_at);
        const Bits low = range.low, high = range.high;
        CellSpread<Bits> cell_of = CellSpread<Bits>::over(low, high, cells, CELLS_BY_BITS);
        CellCounts best = count_in_cells(cell_of, own);
        if (best.depth) {
            const CellSpread<Bits> rival = CellSpread<Bits>::over(
                low, high, cells,
                ValueSpread<Bits>::suits(order, low, high) ? CELLS_BY_VALUE : CELLS_BY_LOGARITHM);
            const CellCounts other = count_in_cells(rival, own);
            if (other.depth < best.depth) {
                best = other;
                cell_of = rival;
            }
        }
        if (threadIdx.x < 2) segment.infinity_digits[threadIdx.x] = NO_DIGIT;
        const bool ends_apart =
            __syncthreads_or(own.is_new && !is_finite(order, own.splitter)) && !best.depth;

        // One scan serves four counts of splitters, a byte each.
        const auto is_at_or_below = [&](uint64_t special) -> uint32_t {
            const auto ordered = static_cast<Bits>(special);
            const bool is_exact =
                best.depth || (ends_apart && !(is_finite(order, ordered) && is_finite(order, own.splitter)));
            return own.is_new &&
                   (is_exact ? own.splitter <= ordered : cell_of(own.splitter) <= cell_of(ordered));
        };
        const BlockSum scanned =
            block_sum(own.is_new | is_at_or_below(order.sign) << 8 | is_at_or_below(order.ordered_nan) << 16 |
                          (sum_of(best.counts) * EACH_BYTE & 0xff000000),
                      scan_storage);
        const uint32_t digits = (scanned.total & 0xff) + 1;

        if (threadIdx.x < quantiles) {
            reinterpret_cast<uint4 *>(level.cells)[first_bucket + threadIdx.x] =
                first_digits(best, scanned.before >> 24);
        }
        const uint32_t own_digit = (scanned.before & 0xff) + own.is_new;
        if (own.is_new || threadIdx.x == 0) level.splitters[first_bucket + own_digit] = own.splitter;
        const bool is_low = own.splitter == static_cast<Bits>(order.sign - order.infinity);
        if (ends_apart && own.is_new &&
            (is_low || own.splitter == static_cast<Bits>(order.sign + order.infinity)))
            segment.infinity_digits[is_low == !order.flip] = static_cast<uint16_t>(own_digit);
        if (threadIdx.x == 0) {
            segment.low = low;
            segment.high = high;
            segment.digits = digits;
            segment.cells = cells;
            segment.map = cell_of.map;
            segment.scale = cell_of.scale;
            segment.up = cell_of.up;
            segment.depth = best.depth;
            segment.zero_digit = scanned.total >> 8 & 0xff;
            segment.nan_digit = scanned.total >> 16 & 0xff;
            segment.ends_apart = ends_apart;
        }
        return digits;
    }
};
