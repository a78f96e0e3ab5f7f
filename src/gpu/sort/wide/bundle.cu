// Lists the wide level's buckets for the finish. Their sizes are exact now, so this also checks the fit. If
// too many items lie in oversized buckets, a level that may decline empties the list again and declines.
#include "gpu/device/standby.cuh"
#include "gpu/sort/finish/bundle.cuh"
#include "gpu/sort/wide/key_map.cuh"
#include "gpu/sort/wide/segments.cuh"
#include "gpu/sort/wide/splitters.cuh"

template <class Bits>
struct DigitOf {
    const key_order &order;
    const key_map &map;
    CellDigits digit_at;

    DEVICE uint32_t operator()(Bits ordered) const {
        return digit_at(place_of(key_with(ordered, order), map, order));
    }

    // Whether only NaNs or a single integer have this digit. The map resolves integers only near its centre,
    // so the search for it stays there.
    DEVICE bool has_one_key(uint32_t digit) const {
        constexpr uint32_t REACH = 1 << 17;
        if (order.kind == KEY_FLOAT) return digit == digit_at(NAN_PLACE);
        const PlaceOf<Bits, false> place_of(map, order, [](auto word) { return word; });
        const auto digit_with = [&](Bits ordered) { return digit_at(place_of(ordered ^ place_of.flip)); };
        const Bits lowest = lesser(greater<Bits>(place_of.centre, REACH), ~Bits{0} - REACH + 1) - REACH;
        const Bits key = lowest + prefix_length_in_fours(2 * REACH - 1, [&](uint32_t step) {
                             return digit_with(lowest + step + 1) <= digit;
                         });
        return (key == 0 || digit_with(key - 1) < digit) && (key == ~Bits{0} || digit_with(key + 1) > digit);
    }
};

// Returns the items of this thread's bucket if that is oversized.
template <class Bits>
DEVICE uint32_t list_range(const wide_bundle_params &params, const WideSegment &segment, uint32_t first,
                           bool has_map) {
    const wide_level &level = params.level;
    const DigitOf<Bits> digit_of{level.order,
                                 level.maps[segment.number],
                                 {level.cells + size_t{segment.number} * level.cell_count,
                                  CellDigits::shift_for(level.fitted_digits)}};
    const uint32_t digits = has_map ? level.fitted_digits : level.split_digits;
    if (first >= digits || !segment.length) return 0;
    const passed_segment passed{segment.row,
                                segment.start,
                                uint64_t{segment.first_tile} * wide_groups(level.most_digits) * WIDE_GROUP,
                                segment.length,
                                segment.tiles,
                                level.tile_length,
                                WIDE_GROUP_BITS};
    // With splitters the keys are uneven, and of the faster kernels only finish_keys.cu sorts those.
    // `copies_at_back` is set exactly where the plan uses it.
    BucketRange range{first, lesser<uint32_t>(MAX_DIGITS, digits - first), 0, 0,
                      has_map ? params.bundle.sorts_at_back : params.bundle.copies_at_back};
    if (range.sorts_at_back && level.order.kind == KEY_FLOAT) {
        const float_digits special = has_map
                                         ? float_digits{digit_of(static_cast<Bits>(level.order.sign)),
                                                        digit_of(static_cast<Bits>(level.order.ordered_nan))}
                                         : level.special_digits[segment.number];
        range.zero_digit = special.zero;
        range.nan_digit = special.nan;
    }
    uint32_t oversized = 0;
    Bundler{params.bundle, passed, range, *shared_at<BundleStorage>(0)}.run(
        [&](uint32_t digit) { return starts_of(level, segment.number)[digit]; },
        [&](uint32_t digit, uint32_t size) {
            if (!has_map) return SplitterDigits<Bits>::is_constant(digit);
            if (size <= params.bundle.capacity)
                return level.order.kind == KEY_FLOAT && digit_of.has_one_key(digit);
            oversized = digit_of.has_one_key(digit) ? 0 : size;
            return !oversized;
        });
    return oversized;
}

KERNEL(wide_bundle, wide_bundle_params, 256, 4) {
    wide_state &state = *params.level.state;
    if (has_declined(params.level.split_digits ? nullptr : &state.declined)) return;
    const bool has_map = !state.declined;
    if (!is_wanted(params.level.wanted)) return;
    if (!has_map && (!params.level.split_digits || is_sorted_already(params.level))) return;
    const WideSegment segment = segment_at(params.level, blockIdx.x / params.ranges);
    const uint32_t first = blockIdx.x % params.ranges * MAX_DIGITS;
    const uint32_t own = params.level.order.width == 8
                             ? list_range<uint64_t>(params, segment, first, has_map)
                             : list_range<uint32_t>(params, segment, first, has_map);
    if (!params.most_oversized) return;

    const uint32_t oversized = block_sum(own, shared_at<BundleStorage>(0)->scan_storage).total;
    if (threadIdx.x != 0) return;
    __threadfence();
    const counter64 added = counter64{1} << LISTED_SHIFT | oversized,
                    listed = atomicAdd(&state.listed, added) + added;
    if (listed >> LISTED_SHIFT < gridDim.x ||
        listed % (counter64{1} << LISTED_SHIFT) <= params.most_oversized)
        return;
    __threadfence();
    params.bundle.list.counts[0] = params.bundle.list.counts[1] = 0;
    *params.bundle.oversized.size = 0;
    state.declined = 1;
}
