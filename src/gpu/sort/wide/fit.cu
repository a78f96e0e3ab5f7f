// Fits the wide level's digits to the keys of each row. From a sample of one key a thread, a block chooses
// the map to cells. It then counts many more keys into the cells, and gives each cell digits in proportion to
// its count. Where no such digits would cut the row evenly, the fit declines. None of this decides the
// answer, only the speed.
//
// A long row takes several blocks. They draw the same sample and so choose the same map, and count different
// keys. Further blocks meanwhile draw the sample from which split.cu would then choose splitters.
#include "gpu/device/random.cuh"
#include "gpu/sort/survey/half_width.cuh"
#include "gpu/sort/wide/choose_map.cuh"
#include "gpu/sort/wide/segments.cuh"

// Each reduction has its own storage, so that none needs a barrier after the one before.
struct FitScratch {
    uint64_t bounds[2 * WARP_THREADS];
    uint32_t signs[WARP_THREADS], weights[WARP_THREADS], roughness[WARP_THREADS];
};
static_assert(sizeof(FitScratch) <= SCAN_STORAGE_SIZE, "it lies in the scan storage");

template <class Bits>
struct Fit {
    const wide_fit_params &params;
    const wide_level &level;
    WideSegment segment;
    uint32_t part;

    DEVICE const Bits *keys() const {
        return segment_start<const Bits>(level.input, segment.row, segment.start);
    }
    DEVICE uint32_t *counts() const { return shared_at<uint32_t>(params.shared.counts); }
    DEVICE Bits *samples() const { return shared_at<Bits>(params.shared.samples); }
    DEVICE key_map &map() const { return *shared_at<key_map>(params.shared.map); }
    DEVICE FitScratch &scratch() const { return *shared_at<FitScratch>(params.shared.scan_storage); }

    // A table in which equal samples meet: each entry names one of the threads whose key hashes there.
    DEVICE uint32_t &owner_of(Bits ordered) const {
        const uint32_t folded =
            static_cast<uint32_t>(ordered) + static_cast<uint32_t>(uint64_t{ordered} >> 32) * 0x9e3779b1u;
        return shared_at<uint32_t>(params.shared.owners)[draw_below(folded, level.cell_count)];
    }

    // The row is cut into equal stretches, and a warp takes one stripe of 32 keys from a random place in each
    // of its own.
    DEVICE void load_stripes(Bits (&drawn)[FIT_PER_THREAD], uint32_t round) const {
        const uint32_t stripes = segment.length / WARP_THREADS, spacing = params.stripe_share;
        const uint32_t first = ((part * params.rounds + round) * block_warps() + warp_id()) * FIT_PER_THREAD;
        const uint32_t own = first + lane_id() % FIT_PER_THREAD;
        const uint32_t stripe = __umulhi(own * spacing + draw_below(own, spacing), stripes);
        const Bits *const of_lane = keys() + lane_id();
        UNROLL for (int i = 0; i < FIT_PER_THREAD; i++) {
            drawn[i] = of_lane[__shfl_sync(~0u, stripe, i) * WARP_THREADS];
        }
    }

    // Two keys of one row mostly rule out all of the survey's shortcuts, which spares it its own reading. The
    // whole warp calls this.
    DEVICE void set_survey_flags(Bits earlier, Bits later) const {
        constexpr Bits LOW_HALF = HalfWidth<Bits>::low_half;
        const OrderedBits<Bits> ordering(level.order);
        const uint32_t flags = warp_or(0u | (ordering(later) < ordering(earlier) ? SURVEY_UNSORTED : 0) |
                                       (later - earlier + LOW_HALF > 2 * LOW_HALF ? SURVEY_WIDE_RANGE : 0) |
                                       ((later ^ earlier) & LOW_HALF ? SURVEY_LOW_BITS : 0));
        if (lane_id() == 0) atomicOr(&params.survey->flags, flags);
    }

    // A 64-bit key is often a group's number above a field that uses little of its 32 bits. Each group is
    // then a lump that no cell can cut, and evenly spaced lumps do not show in the counts. The whole warp
    // calls this.
    DEVICE bool has_heavy_groups(Bits sample, Bounds<Bits> all) const {
        if (sizeof(Bits) == 4 || level.order.kind == KEY_FLOAT) return false;
        const auto low_half = static_cast<uint32_t>(sample);
        const uint64_t groups = (uint64_t{all.high} >> 32) - (uint64_t{all.low} >> 32);
        return groups > 1 && groups < params.fewest_groups &&
               warp_max(low_half) - warp_min(low_half) < 1u << 29;
    }

    // Ends with a barrier.
    DEVICE void choose(Bits ordered) const {
        samples()[threadIdx.x] = ordered;
        atomicExch(&owner_of(ordered), threadIdx.x);
        reinterpret_cast<uint4 *>(counts())[threadIdx.x] = make_uint4(0, 0, 0, 0);
        Bounds<Bits> finite;
        if (is_finite(level.order, ordered)) finite.add(ordered);
        finite = over_block(finite, reinterpret_cast<uint32_t *>(scratch().bounds));
        if (uniform(warp_id()) == 0) {
            const Bits sample = samples()[lane_id() * block_warps()];
            const key_map chosen = has_heavy_groups(sample, finite)
                                       ? key_map{}
                                       : choose_map(sample, finite, level.order, level.cell_count);
            if (lane_id() == 0) map() = chosen;
        }
        __syncthreads();
    }

    // Whether the sample shows keys that the level would sort slowly. `neighbour` lies close to the thread's
    // sample in the input. Passes barriers.
    template <class PlaceOfKey>
    DEVICE bool sample_shows_slow_keys(PlaceOfKey place_of, Bits neighbour) const {
        const Bits ordered = samples()[opaque(threadIdx.x)], key = key_with(ordered, level.order);
        // Neighbours that share their digits make the pass's atomics take turns, and a stripe of them says
        // little. That is so for keys that are nearly sorted, and where one key fills much of the row.
        const uint32_t place = place_of(key);
        const bool is_alike = place >> CELL_SHIFT == place_of(neighbour) >> CELL_SHIFT;
        // NaNs, and an integer that has a good part of a cell to itself, get a bucket of their own if they
        // are heavy, which is only copied.
        const bool stands_alone =
            level.order.kind == KEY_FLOAT
                ? place == NAN_PLACE
                : place_of(key_with<Bits>(ordered + 1, level.order)) - place >= (1u << CELL_SHIFT) / 32;
        uint32_t &entry = owner_of(ordered);
        const uint32_t owner = entry;
        const bool repeats = owner != threadIdx.x && samples()[owner] == ordered && !stands_alone;
        const uint32_t signs = block_sum(is_alike | repeats << 16, scratch().signs).total;
        if ((signs & 0xffff) > params.most_alike || signs >> 16 > params.most_repeats) return true;
        return signs >> 16 &&
               __syncthreads_or(repeats && (atomicAdd(&entry, 1u << 16) >> 16) + 2 >= params.heavy_copies);
    }

    // Adds the block's counts to the row's. True in the block that completes them, which then holds the sums.
    // Passes barriers.
    DEVICE bool join_parts() const {
        uint32_t *const sums = params.sums + size_t{segment.number} * (level.cell_count + 1);
        KEEP_ROLLED for (uint32_t cell = threadIdx.x; cell < level.cell_count; cell += blockDim.x) {
            if (counts()[cell]) atomicAdd(&sums[cell], counts()[cell]);
        }
        __syncthreads();
        bool is_last = false;
        if (threadIdx.x == 0) {
            __threadfence();
            is_last = atomicAdd(&sums[level.cell_count], 1u) == params.parts - 1;
            if (is_last) __threadfence();
        }
        if (!__syncthreads_or(is_last)) return false;
        _Pragma("unroll 4") for (uint32_t cell = threadIdx.x; cell < level.cell_count; cell += blockDim.x) {
            counts()[cell] = load_relaxed(&sums[cell]);
        }
        __syncthreads();
        return true;
    }

    // Where the keys end abruptly, they crowd into a part of their last cell. Its digits are spread over the
    // whole cell, so it needs as many as its full neighbour.
    static DEVICE uint32_t weight_of(uint32_t left, uint32_t count, uint32_t right) {
        return 8 * lesser(left, right) < count ? greater(count, greater(left, right)) : count;
    }

    // Writes the row's map and cells, and clears its starts. False if the counts show lumps that would
    // overflow their buckets. Passes barriers.
    template <class PlaceOfKey>
    DEVICE bool share_out_digits(PlaceOfKey place_of) const {
        static_assert(FIT_CELLS_PER_THREAD == 4, "a thread's cells are one vector");
        const uint32_t first = threadIdx.x * FIT_CELLS_PER_THREAD;
        uint4 own = reinterpret_cast<const uint4 *>(counts())[threadIdx.x];
        if (!first) own.x = 0;
        const uint32_t left = first ? counts()[first - 1] : 0,
                       right = threadIdx.x + 1 < blockDim.x ? counts()[first + 4] : 0;
        const uint4 weights = make_uint4(weight_of(left, own.x, own.y), weight_of(own.x, own.y, own.z),
                                         weight_of(own.y, own.z, own.w), weight_of(own.z, own.w, right));
        const BlockSum scanned = block_sum(sum_of(weights), scratch().weights);
        const uint4 before = starts_of(weights, scanned.before);
        const float scale = __fdividef(static_cast<float>(params.units), static_cast<float>(scanned.total));
        const auto units_of = [&](uint32_t weight) {
            return params.first_unit +
                   lesser(__float2uint_rz(static_cast<float>(weight) * scale), params.units);
        };
        const uint32_t x = units_of(before.x), y = units_of(before.y), z = units_of(before.z),
                       w = units_of(before.w), end = units_of(before.w + weights.w);
        reinterpret_cast<uint4 *>(level.cells + size_t{segment.number} * level.cell_count)[threadIdx.x] =
            make_uint4(first ? CellDigits::entry(x, y) : CellDigits::entry(params.nan_unit, params.nan_unit),
                       CellDigits::entry(y, z), CellDigits::entry(z, w), CellDigits::entry(w, end));
        if (threadIdx.x == 0) level.maps[segment.number] = map();
        uint32_t *const starts = starts_of(level, segment.number);
        KEEP_ROLLED for (uint32_t digit = threadIdx.x; digit <= level.fitted_digits; digit += blockDim.x) {
            starts[digit] = 0;
        }

        // For smooth keys, the second differences of the counts are noise, and their squares sum to about the
        // number of keys counted. Keys that come in lumps multiply that by a lump's size. Each thread's term
        // is capped, so that a few steep edges alone do not count.
        const auto bend = static_cast<float>(static_cast<int>(own.x - own.y - own.z + own.w));
        const uint32_t roughness =
            block_sum(__float2uint_rz(at_most(bend * bend * params.per_square, ROUGH / 16.0f)),
                      scratch().roughness)
                .total;
        // More than a block's worth of keys may lie beyond the map's ends, as infinities do.
        const auto count_at = [&](float distance) {
            return counts()[place_of.place_at(distance) >> CELL_SHIFT];
        };
        return (roughness < ROUGH || place_of.resolves_integers()) &&
               greater(count_at(place_of.least), count_at(place_of.most)) <= params.most_at_ends;
    }

    // False if the fit must decline.
    DEVICE bool run() const {
        const uint32_t share = (segment.length - NEIGHBOUR_DISTANCE) >> top_bit(blockDim.x);
        const uint32_t position = NEIGHBOUR_DISTANCE + threadIdx.x * share + draw_below(~threadIdx.x, share);
        const Bits key = keys()[position], neighbour = keys()[position - NEIGHBOUR_DISTANCE];
        Bits drawn[FIT_PER_THREAD];
        // The first stripes are on their way while the map is chosen, where the registers hold both.
        constexpr bool LOADS_EARLY = sizeof(Bits) == 4 || ARCHITECTURE == 90;
        if (LOADS_EARLY) load_stripes(drawn, 0);
        if (params.survey && blockIdx.x == 0 && warp_id() == block_warps() - 1)
            set_survey_flags(neighbour, key);
        choose(OrderedBits<Bits>{level.order}(key));
        if (!map().factor) return false;

        bool suits = true;
        with_places<Bits>(map(), level.order, [&](auto place_of) {
            suits = !sample_shows_slow_keys(place_of, neighbour);
            if (!suits) return;
            KEEP_ROLLED for (uint32_t round = 0; round < params.rounds; round++) {
                if (round || !LOADS_EARLY) load_stripes(drawn, round);
                UNROLL for (const Bits own : drawn) atomicAdd(&counts()[place_of(own) >> CELL_SHIFT], 1u);
            }
            __syncthreads();
            if (params.parts > 1 && !join_parts()) return;
            suits = share_out_digits(place_of);
        });
        return suits;
    }
};

// Each sample comes from a random place in its own stretch of the row.
template <class Bits>
DEVICE void draw_batch(const wide_fit_params &params, uint32_t index) {
    const wide_level &level = params.level;
    const wide_sample &sample = params.sample;
    const uint32_t row = index / sample.batches, total = sample.batches * sample.length;
    const uint32_t first = index % sample.batches * sample.length + blocked_slot<SAMPLES_PER_THREAD>();
    const uint32_t stretch = UINT32_MAX / total, salt = entropy();
    Bits own[SAMPLES_PER_THREAD];
    UNROLL for (uint32_t i = 0; i < SAMPLES_PER_THREAD; i++) {
        const uint32_t fraction = (first + i) * stretch + draw_below(first + i + salt, stretch);
        own[i] = segment_start<const Bits>(level.input, row, 0)[__umulhi(fraction, level.length)];
    }
    OrderedBits<Bits>{level.order}(own);
    sort_across_block(own, blockDim.x, shared_at<Bits>(params.shared.batch));
    Bits *const batch = static_cast<Bits *>(sample.ordered_keys) + size_t{row} * total + first;
    UNROLL for (uint32_t i = 0; i < SAMPLES_PER_THREAD; i++) batch[i] = own[i];
}

template <class Bits>
DEVICE void fit(const wide_fit_params &params) {
    const wide_level &level = params.level;
    wait_for_previous_kernel();
    if (blockIdx.x == 0 && params.words_to_zero) {
        KEEP_ROLLED for (uint32_t i = threadIdx.x; i < params.words_to_zero; i += blockDim.x) {
            params.to_zero[i] = 0;
        }
        __syncthreads();
    }
    if (!is_wanted(level.wanted)) return;
    if (blockIdx.x >= level.rows * params.parts)
        return draw_batch<Bits>(params, blockIdx.x - level.rows * params.parts);
    const WideSegment segment = segment_at(level, uniform(blockIdx.x / params.parts));
    if (level.ragged.spans) {
        for (uint32_t tile = threadIdx.x; tile < segment.tiles; tile += blockDim.x)
            level.listed_tiles[segment.first_tile + tile] = tile_of(level, segment, tile);
    }
    // With no segment at all it declines too, so that the level's other launches need not wait.
    const bool suits = uniform(segment.length)
                           ? Fit<Bits>{params, level, segment, uniform(blockIdx.x % params.parts)}.run()
                           : blockIdx.x != 0;
    if (!suits && threadIdx.x == 0) level.state->declined = 1;
}

KERNEL(wide_fit_32, wide_fit_params, 1024, 1) { fit<uint32_t>(params); }
KERNEL(wide_fit_64, wide_fit_params, 1024, 1) { fit<uint64_t>(params); }
