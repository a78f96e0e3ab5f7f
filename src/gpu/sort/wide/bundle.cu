// Lists the wide level's buckets for the finish. Their sizes are exact now, so this is also the last word on
// the fit: if too many items lie in oversized buckets, the level takes its list back and declines.
#include "gpu/sort/finish/bundle.cuh"
#include "gpu/sort/wide/key_map.cuh"

template <class Bits>
struct DigitOf {
    const key_order &order;
    const key_map &map;
    CellDigits digit_at;

    DEVICE uint32_t operator()(Bits ordered) const {
        return digit_at(place_of(key_with(ordered, order), map, order));
    }

    // Whether a single integer has this digit. The map resolves integers only near its centre, so the search
    // for it stays there.
    DEVICE bool has_one_key(uint32_t digit) const {
        constexpr Bits REACH = 1 << 19;
        if (order.kind == KEY_FLOAT) return false;
        Bits key = lesser(greater(static_cast<Bits>(map.centre), REACH), ~Bits{0} - REACH + 1) - REACH;
        KEEP_ROLLED for (Bits step = REACH; step; step /= 2) {
            if ((*this)(key + step) <= digit) key += step;
        }
        return (key == 0 || (*this)(key - 1) < digit) && (key == ~Bits{0} || (*this)(key + 1) > digit);
    }
};

// Returns the items of this thread's bucket if that is oversized.
template <class Bits>
DEVICE uint32_t list_range(const wide_bundle_params &params, uint32_t row, uint32_t first) {
    const wide_level &level = params.level;
    const DigitOf<Bits> digit_of{
        level.order,
        level.maps[row],
        {level.cells + size_t{row} * level.cell_count, CellDigits::shift_for(level.digits)}};
    const passed_segment passed{row,
                                0,
                                uint64_t{row} * wide_groups(level.digits) * WIDE_GROUP * level.tiles,
                                level.length,
                                level.tiles,
                                level.tile_length,
                                WIDE_GROUP_BITS};
    BucketRange range{first, lesser<uint32_t>(MAX_DIGITS, level.digits - first), 0, 0};
    if (params.bundle.sorts_at_back && level.order.kind == KEY_FLOAT) {
        range.zero_digit = digit_of(static_cast<Bits>(level.order.sign));
        range.nan_digit = digit_of(static_cast<Bits>(level.order.ordered_nan));
    }
    uint32_t oversized = 0;
    Bundler{params.bundle, passed, range, *shared_at<BundleStorage>(0)}.run(
        [&](uint32_t digit) { return level.starts[size_t{row} * (level.digits + 1) + digit]; },
        [&](uint32_t digit, uint32_t size) {
            if (size <= params.bundle.capacity) return false;
            oversized = digit_of.has_one_key(digit) ? 0 : size;
            return !oversized;
        });
    return oversized;
}

KERNEL(wide_bundle, wide_bundle_params, 256, 4) {
    wait_for_previous_kernel();
    wide_state &state = *params.level.state;
    if (!is_wanted(params.level.wanted) || state.declined) return;
    const uint32_t row = blockIdx.x / params.ranges, first = blockIdx.x % params.ranges * MAX_DIGITS;
    const uint32_t own = params.level.order.width == 8 ? list_range<uint64_t>(params, row, first)
                                                       : list_range<uint32_t>(params, row, first);

    const uint32_t oversized = block_sum(own, shared_at<BundleStorage>(0)->scan_storage).total;
    if (threadIdx.x != 0) return;
    __threadfence();
    const counter64 added = counter64{1} << JUDGED_SHIFT | oversized,
                    judged = atomicAdd(&state.judged, added) + added;
    if (judged >> JUDGED_SHIFT < gridDim.x ||
        judged % (counter64{1} << JUDGED_SHIFT) <= params.most_oversized)
        return;
    __threadfence();
    params.bundle.list.counts[0] = params.bundle.list.counts[1] = 0;
    *params.bundle.oversized.size = 0;
    state.declined = 1;
}
