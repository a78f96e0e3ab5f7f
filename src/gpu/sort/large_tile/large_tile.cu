// Sorts a row in one block. Shared memory holds only ordered bits and 16-bit positions, and both move.
//
// Smooth keys take one counting step and windows, as in the finish. Others take radix passes.
#include "gpu/device/block_network.cuh"
#include "gpu/device/digit_counters.cuh"
#include "gpu/device/elements.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/sort/large_tile/params.h"
#include "gpu/sort/tile/spread.cuh"

struct LargeTile {
    static constexpr int N = LARGE_TILE_ITEMS, WINDOW = ITEMS_PER_THREAD;
    static constexpr uint32_t DIGIT_BITS = 8;
    // In the counting step, slots beyond the row get this position and the greatest key.
    static constexpr uint32_t PADDING = 0xffff;
    // Beyond this many keys in a bin, the windows would take longer than radix passes.
    static constexpr uint32_t OVERFULL = 64;

    using Items = uint32_t[N];

    // What the row's ordered bits have in common.
    struct KeySummary {
        Bounds<uint32_t> bounds;
        uint32_t differing = 0;
        uint32_t must_reload_keys = 0;  // some keys cannot be rebuilt from their ordered bits

        DEVICE KeySummary over_warp() const {
            return {bounds.over_warp(), warp_or(differing), warp_or(must_reload_keys)};
        }
        DEVICE uint32_t first_bit() const { return trailing_zeros(differing); }
        DEVICE uint32_t end_bit() const { return bit_length(bounds.high - bounds.low); }
    };

    struct Scratch {
        KeySummary summaries[WARP_THREADS];
        uint32_t warp_sums[WARP_THREADS], spare[WARP_THREADS];
    };
    static_assert(sizeof(Scratch) <= LARGE_TILE_SCRATCH, "the host sizes this");

    const large_tile_params &params;
    uint64_t row;

    static DEVICE uint32_t slots() { return blockDim.x * N; }
    DEVICE TileArray<uint32_t, WINDOW> keys() const { return {shared_at<uint32_t>(params.shared.keys)}; }
    DEVICE TileArray<uint16_t, WINDOW> positions() const {
        return {shared_at<uint16_t>(params.shared.positions)};
    }
    DEVICE Scratch &scratch() const { return *shared_at<Scratch>(params.shared.scratch); }
    DEVICE KeySummary summary() const {
        return recall_over_block<KeySummary>(shared_at<uint32_t>(params.shared.scratch));
    }

    template <class Word>
    static DEVICE auto striped(const TileArray<Word, WINDOW> &array) {
        using Striped = typename TileArray<Word, WINDOW>::Striped;
        return Striped{array.items + uniform(warp_first_slot<N>()), lane_id()};
    }

    // Slots beyond the row repeat its first word.
    DEVICE void load_column(const column &array, Items &own) const {
        const StripedPrefix<N> holds(params.length);
        with_word<1, 4>(array.width, [&](auto word) {
            const auto *const start = segment_start<const decltype(word)>(array, row, 0);
            const auto *const words = opaque(start + striped_slot<N>(0));
            const uint32_t first = *start;
            UNROLL for (int i = 0; i < N; i++) own[i] = holds(i) ? words[i * WARP_THREADS] : first;
        });
    }

    // Loads the ordered bits, and leaves their summary in the scratch. Passes a barrier.
    DEVICE void load(Items &own) const {
        load_column(params.source.keys, own);
        const OrderedBits<uint32_t> to_ordered(params.order);
        const uint32_t reference = to_ordered(static_cast<uint32_t>(
            load_key(segment_start<char>(params.source.keys, row, 0), params.order.width)));
        KeySummary seen;
        bool has_negative_zero = false;
        UNROLL for (uint32_t &key : own) {
            has_negative_zero |= key == to_ordered.sign;
            key = to_ordered(key);
            seen.bounds.add(key);
            seen.differing |= key ^ reference;
        }
        const bool has_nan =
            seen.bounds.low == to_ordered.ordered_nan || seen.bounds.high == to_ordered.ordered_nan;
        seen.must_reload_keys = params.order.kind == KEY_BOOL ||
                                (params.order.kind == KEY_FLOAT && (has_negative_zero || has_nan));
        over_block(seen, shared_at<uint32_t>(params.shared.scratch));
    }

    // ---- By counting ----

    // There is a bin of 16 bits for every two slots. A thread scans one vector in each half of them.
    DEVICE uint4 &own_bins(uint32_t half) const {
        return shared_at<uint4>(
            params.shared.counters)[half * blockDim.x + uniform(warp_first_slot<1>()) + lane_id()];
    }

    // Increments the bin that holds a byte, and returns its old value.
    DEVICE uint32_t draw_from_bin(uint32_t byte) const {
        const uint32_t pair =
            atomicAdd(shared_at<uint32_t>(params.shared.counters + (byte & ~3u)), byte & 2 ? 0x10000u : 1u);
        return byte & 2 ? pair >> 16 : pair & 0xffff;
    }

    // Turns the counts into starts. False if a bin is overfull. Passes barriers.
    DEVICE bool start_bins() const {
        __syncthreads();
        const uint4 low = own_bins(0), high = own_bins(1);
        const uint32_t all = low.x | low.y | low.z | low.w | high.x | high.y | high.z | high.w;
        const BlockSum scanned =
            block_sum(sum_of_halves(sum_of(low)) | sum_of_halves(sum_of(high)) << 16, scratch().warp_sums);
        own_bins(0) = starts_of_pairs(low, scanned.before & 0xffff);
        own_bins(1) = starts_of_pairs(high, (scanned.before >> 16) + (scanned.total & 0xffff));
        return !block_any(all & ~((OVERFULL - 1) * 0x10001));
    }

    // Calls body(first, bytes, holds) for each group of items, with the bytes of their bins. Each lane's
    // padding has a bin of its own at the end. In full groups, holds(item) is true at no cost.
    template <class Spread, class Body>
    DEVICE void for_binned_groups(const Items &own, Body body) const {
        const uint32_t spread_size = slots() - WARP_THREADS * sizeof(uint32_t);
        const Bounds<uint32_t> bounds = summary().bounds;
        const Spread byte_of(bounds.low, bounds.high, spread_size);
        const auto room = static_cast<int>(uniform(params.length - warp_first_slot<N>()));
        const auto take = [&](int first, auto holds) {
            uint32_t bytes[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                bytes[i] = holds(first + i) ? byte_of(opaque(own[first + i])) : spread_size + 4 * lane_id();
            }
            body(first, bytes, holds);
        };
        UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
            if (room >= (first + ITEM_GROUP) * WARP_THREADS) {
                take(first, [](int) { return true; });
            } else {
                take(first,
                     [&](int item) { return static_cast<int>(item * WARP_THREADS + lane_id()) < room; });
            }
        }
    }

    // Puts each item in its bin, unless one is overfull.
    template <class Spread>
    DEVICE bool place_in_bins(const Items &own) const {
        for_binned_groups<Spread>(own, [&](int, const auto &bytes, auto) {
            UNROLL for (const uint32_t byte : bytes) draw_from_bin(byte);
        });
        if (!start_bins()) return false;
        const uint32_t first_slot = uniform(warp_first_slot<N>()) + lane_id();
        for_binned_groups<Spread>(own, [&](int first, const auto &bytes, auto holds) {
            uint32_t places[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) places[i] = draw_from_bin(bytes[i]);
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                const bool is_held = holds(first + i);
                keys()[places[i]] = is_held ? own[first + i] : ~0u;
                positions()[places[i]] =
                    static_cast<uint16_t>(is_held ? first_slot + (first + i) * WARP_THREADS : PADDING);
            }
        });
        return true;
    }

    template <bool HalvesSorted>
    DEVICE void sort_window(uint32_t first) const {
        uint32_t own_keys[WINDOW];
        uint16_t own_positions[WINDOW];
        uint64_t items[WINDOW];
        keys().load(own_keys, first);
        positions().load(own_positions, first);
        UNROLL for (int i = 0; i < WINDOW; i++) items[i] = uint64_t{own_keys[i]} << 32 | own_positions[i];
        HalvesSorted ? merge_runs<WINDOW / 2>(items) : sort_in_thread(items);
        UNROLL for (int i = 0; i < WINDOW; i++) {
            own_keys[i] = static_cast<uint32_t>(items[i] >> 32);
            own_positions[i] = static_cast<uint16_t>(items[i]);
        }
        keys().store(own_keys, first);
        positions().store(own_positions, first);
    }

    DEVICE bool descends_at(uint32_t slot) const {
        const uint32_t before = keys()[slot - 1], own = keys()[slot];
        return before > own || (before == own && positions()[slot - 1] > positions()[slot]);
    }

    // Odd-even transposition of half windows, until nothing moves. Begins and ends with a barrier.
    DEVICE void sort_windows() const {
        __syncthreads();
        KEEP_ROLLED for (uint32_t first = blocked_slot<WINDOW>(); first < slots(); first += slots() / 2) {
            sort_window<false>(first);
        }
        __syncthreads();
        KEEP_ROLLED for (uint32_t offset = WINDOW;; offset = 3 * WINDOW / 2 - offset) {
            bool moved = false;
            KEEP_ROLLED for (uint32_t middle = blocked_slot<WINDOW>() + offset; middle < slots();
                             middle += slots() / 2) {
                if (!descends_at(middle)) continue;
                sort_window<true>(middle - WINDOW / 2);
                moved = true;
            }
            if (!block_any(moved)) return;
        }
    }

    // False if the keys are too uneven, or if two radix passes sort them anyway.
    DEVICE bool sort_by_counting(const Items &own) const {
        const KeySummary all = summary();
        if (all.end_bit() <= all.first_bit() + 2 * DIGIT_BITS) return false;
        const bool by_value = ValueSpread<uint32_t>::suits(params.order, all.bounds.low, all.bounds.high);
        if (!(by_value ? place_in_bins<ValueSpread<uint32_t>>(own) : place_in_bins<BitSpread<uint32_t>>(own)))
            return false;
        sort_windows();
        return true;
    }

    // ---- By radix passes ----

    // Orders the items by one digit of their distance from `low`. They start in `own`, with their positions
    // in shared memory. Ends with a barrier.
    DEVICE void pass(Items &own, uint32_t low, uint32_t shift, bool by_ballots) const {
        uint32_t *const all_counters = shared_at<uint32_t>(params.shared.counters);
        const DigitCounters<> counters{all_counters + uniform(warp_id()) * MAX_DIGITS, scratch().spare};
        const auto digit_of = [&](uint32_t ordered) { return (ordered - low) >> shift & (MAX_DIGITS - 1); };
        counters.clear();
        UNROLL for (const uint32_t ordered : own) counters.count(digit_of(ordered));
        const bool by_streaks = counters.repeats_often(digit_of(own[0]));
        __syncthreads();
        scan_digit_counters(all_counters, scratch().warp_sums, [](uint32_t, uint32_t) {});
        __syncthreads();
        low = uniform(low);  // or the compiler would keep the digits

        // An item's register then holds its place above its position.
        const auto own_positions = striped(positions());
        const auto place = [&](int first, auto draw) {
            uint32_t digits[ITEM_GROUP], places[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) digits[i] = digit_of(own[first + i]);
            draw(digits, places);
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                keys()[places[i]] = own[first + i];
                own[first + i] = places[i] << 16 | own_positions[first + i];
            }
        };
        UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
            counters.with_draw(by_ballots, by_streaks, [&](auto draw) { place(first, draw); });
        }
        __syncthreads();
        UNROLL for (const uint32_t item : own) positions()[item >> 16] = static_cast<uint16_t>(item);
        __syncthreads();
    }

    // False if atomics have run out of order. Passes barriers.
    DEVICE bool sort_by_passes(Items &own, bool by_ballots) const {
        const KeySummary all = summary();
        const StripedPrefix<N> holds(params.length);
        const uint32_t first_slot = striped_slot<N>(0);
        const auto own_positions = striped(positions());
        UNROLL for (int i = 0; i < N; i++) {
            own[i] = holds(i) ? own[i] : all.bounds.high;
            own_positions[i] = static_cast<uint16_t>(first_slot + i * WARP_THREADS);
        }
        KEEP_ROLLED for (uint32_t shift = all.first_bit();;) {
            pass(own, all.bounds.low, shift, by_ballots);
            shift += DIGIT_BITS;
            if (shift >= all.end_bit()) break;
            const auto own_keys = striped(keys());
            UNROLL for (int i = 0; i < N; i++) own[i] = own_keys[i];
        }
        return by_ballots || is_sorted();
    }

    // Passes a barrier.
    DEVICE bool is_sorted() const {
        bool descends = false;
        KEEP_ROLLED for (uint32_t first = blocked_slot<WINDOW>(); first < slots(); first += slots() / 2) {
            uint32_t own_keys[WINDOW];
            uint16_t own_positions[WINDOW];
            keys().load(own_keys, first);
            positions().load(own_positions, first);
            const auto item = [&](int i) { return uint64_t{own_keys[i]} << 32 | own_positions[i]; };
            UNROLL for (int i = 1; i < WINDOW; i++) descends |= item(i - 1) > item(i);
            descends |= first && descends_at(first);
        }
        return !block_any(descends);
    }

    // ---- The result ----

    template <int Narrowest, int Widest, class WordAt>
    DEVICE void store_column(const column &array, WordAt word_at) const {
        with_word<Narrowest, Widest>(array.width, [&](auto word) {
            using Word = decltype(word);
            constexpr int STRIPES = 8;
            const uint32_t first_slot = striped_slot<N>(0);
            Word *target = opaque(segment_start<Word>(array, row, first_slot));
            auto room = static_cast<int>(params.length - first_slot);
            KEEP_ROLLED for (uint32_t first = 0; first < N; first += STRIPES) {
                uint32_t words[STRIPES];
                UNROLL for (int i = 0; i < STRIPES; i++) {
                    words[i] = word_at(first * WARP_THREADS, i, i * WARP_THREADS < room);
                }
                UNROLL for (int i = 0; i < STRIPES; i++) {
                    if (i * WARP_THREADS < room) target[i * WARP_THREADS] = static_cast<Word>(words[i]);
                }
                target += STRIPES * WARP_THREADS;
                room -= STRIPES * WARP_THREADS;
            }
        });
    }

    // The striped word of an item, `offset` slots further on. The swizzle repeats within such offsets.
    template <class Word>
    static DEVICE auto stripes_of(const TileArray<Word, WINDOW> &array) {
        return [own = striped(array)](uint32_t offset, int item, bool) -> uint32_t {
            return (&own[item])[offset];
        };
    }

    // Moves a column by the positions, through the place of the keys. Passes barriers.
    DEVICE void follow_positions(const column &source, const column &target) const {
        Items own;
        load_column(source, own);
        __syncthreads();
        uint32_t *const staged = keys().items;
        UNROLL for (int i = 0; i < N; i++) { (staged + striped_slot<N>(0))[i * WARP_THREADS] = own[i]; }
        __syncthreads();
        store_column<1, 4>(
            target, [&, position_at = stripes_of(positions())](uint32_t offset, int item, bool is_held) {
                return is_held ? staged[position_at(offset, item, is_held)] : 0;
            });
    }

    DEVICE void store() const {
        if (params.indices.base) store_column<4, 8>(params.indices, stripes_of(positions()));
        const bool must_reload_keys = summary().must_reload_keys;
        if (params.target.keys.base && !must_reload_keys) {
            const OrderedBits<uint32_t> ordering(params.order);
            // In descending order, the bits of a positive zero are flipped to those of a negative one.
            const uint32_t first_positive = ordering.sign + (ordering.sign && ordering.flip);
            store_column<1, 4>(params.target.keys, [&, ordered_at = stripes_of(keys())](
                                                       uint32_t offset, int item, bool is_held) {
                const uint32_t ordered = ordered_at(offset, item, is_held);
                return (ordered < first_positive ? 2 * ordering.sign - ordered : ordered - ordering.sign) ^
                       ordering.flip;
            });
        }
        KEEP_ROLLED for (uint32_t is_payload = !must_reload_keys; is_payload < 2; is_payload++) {
            const column &target = is_payload ? params.target.values : params.target.keys;
            if (target.base) follow_positions(is_payload ? params.source.values : params.source.keys, target);
        }
    }

    // Nothing is written before the order is known, so the target may be the source.
    DEVICE void sort() const {
        KEEP_ROLLED for (bool by_ballots = false;; by_ballots = true) {
            Items own;
            own_bins(0) = own_bins(1) = uint4{};
            load(own);
            if (threadIdx.x == 0 && row + gridDim.x < params.rows) {
                prefetch_to_l2(segment_start<char>(params.source.keys, row + gridDim.x, 0),
                               params.length * params.order.width);
            }
            if (sort_by_counting(own) || sort_by_passes(own, by_ballots)) break;
        }
        store();
    }
};

KERNEL(large_tiles, large_tile_params, 1024, 1) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    for (uint64_t row = blockIdx.x; row < params.rows; row += gridDim.x) {
        LargeTile{params, row}.sort();
        __syncthreads();
    }
}
