// The stable order of a tile's keys, whatever their width, by sorting 32-bit words.
//
// A word is a key's level above its position in the segment. Words differ, so any sort of them is stable, and
// a comparator is two instructions. Where the bits that vary do not fit, the level is an approximation that
// never decreases; neighbours on one level are then put right by their full keys.
#pragma once

#include "block/key_range.cuh"
#include "block/word_radix.cuh"
#include "thread/key.cuh"

// Kept in shared memory, to spare registers.
template <class Word>
struct SortNotes {
    KeyRange<Word> range;
    bool exact;  // the words' order is the keys' order
};
static_assert(sizeof(SortNotes<uint64_t>) <= SORT_NOTES_SIZE, "the host sizes this");

// Shape tells which slots hold items: `length` slots, in segments of 2^position_bits, each filled from its
// start. Shape::single says that there is only one segment.
template <class Word, class Shape>
struct PositionSort {
    static constexpr int N = ITEMS_PER_THREAD;
    // Repair moves a key two slots a round. Beyond this, it is faster to sort by the full keys.
    static constexpr int REPAIR_ROUNDS = Shape::single ? 4 : 8;
    // From this many words in a bin, a repeated key is worth a second counting step.
    static constexpr uint32_t MANY_TIES = 8 * HALF_WINDOW;

    const key_order &order;
    const Shape &shape;
    const Word *keys;  // by slot
    WordTile tile;
    uint32_t *exchange;
    SortNotes<Word> &notes;

    DEVICE uint32_t position_mask() const { return (1u << shape.position_bits) - 1; }
    DEVICE uint32_t level_bits() const { return 32 - greater(shape.position_bits, 1u); }
    DEVICE bool warp_has_items() const { return warp_has_slots<N>(shape.length); }

    // The slot that the item of `word` came from, given any slot of its segment.
    DEVICE uint32_t origin(uint32_t word, uint32_t slot) const {
        return (word & position_mask()) | (Shape::single ? 0 : slot & ~position_mask());
    }

    // The words of slots beyond the tile are arbitrary.
    template <class LevelOf>
    DEVICE void make_words(Words &words, const Ranker<Word> &ranker, LevelOf level_of) const {
        const uint32_t first_slot = striped_slot<N>(0), per_level = opaque(1u << shape.position_bits);
        UNROLL for (uint32_t &word : words) word = 0;
        const auto key_at = [&](int item) { return (keys + first_slot)[item * WARP_THREADS]; };
        const auto set = [&](int item, Word rank) {
            const uint32_t slot = first_slot + item * WARP_THREADS;
            words[item] = level_of(rank) * per_level + (Shape::single ? slot : slot & position_mask());
        };
        if constexpr (Shape::single) {
            UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
                if (warp_first_slot<N>() + first * WARP_THREADS >= shape.length) return;
                Word ranks[ITEM_GROUP];
                UNROLL for (int i = 0; i < ITEM_GROUP; i++) ranks[i] = key_at(first + i);
                ranker(ranks);
                UNROLL for (int i = 0; i < ITEM_GROUP; i++) set(first + i, ranks[i]);
            }
        } else {
            ranker.with_rank_function([&](auto rank_of) {
                shape.for_twin_stripes([&](int item, int twin) {
                    set(item, rank_of(key_at(item)));
                    set(twin, rank_of(key_at(twin)));
                });
            });
        }
    }

    // Leaves the words in the tile as they come.
    DEVICE void stage(const Words &words) const {
        if (warp_has_items()) {
            const auto holds = shape.striped_items();
            const auto own = tile.striped();
            UNROLL for (int i = 0; i < N; i++) own[i] = holds(i) ? words[i] : PADDING_WORD;
        }
        __syncwarp();
    }

    // Between two counting steps, a bin's entry holds the low bits of one of its levels above its start.
    DEVICE int beyond_pivot(uint32_t word, uint32_t entry) const {
        return static_cast<int16_t>((word >> shape.position_bits) - (entry >> 16));
    }

    // Draws the bins' pivots from one word a thread. True if, in bins above `size`, nearly all of those words
    // are on their pivot's level; else the entries are left as they were.
    DEVICE bool crowds_are_ties(uint32_t word, const BitSpread<uint32_t> &bin_of, uint32_t size) const {
        constexpr uint32_t STRAYS = 3;
        const bool has_word = shape.holds(striped_slot<N>(0));
        uint32_t *const entry = tile.items + (has_word ? bin_of(word) : 0);
        const uint32_t start = entry[0];
        const bool in_crowd = has_word && entry[1] - start > size;
        __syncthreads();
        if (has_word) atomicExch(entry, word >> shape.position_bits << 16 | start);
        __syncthreads();
        if (block_sum(in_crowd && beyond_pivot(word, *entry), exchange).total <= STRAYS) return true;
        if (has_word) atomicExch(entry, start);
        __syncthreads();
        return false;
    }

    // The words of one repeated key differ only in position. So a second counting step spreads them over
    // their bin's slots by position, and sends others to its ends. False if that leaves the tile unsorted.
    DEVICE bool sort_crowds_as_ties(const Words &words, const BitSpread<uint32_t> &first_bin_of) const {
        const uint32_t last_bin = CountingSort::bin_count() - 2, per_position = ~0u / shape.length;
        const auto bin_of = [&](uint32_t word) {
            const uint32_t *const entry = tile.items + lesser(first_bin_of(word), last_bin);
            const int side = beyond_pivot(word, entry[0]);
            const uint32_t fraction = side < 0 ? 0 : side > 0 ? ~0u : (word & position_mask()) * per_position;
            return ((entry[0] & 0xffff) + __umulhi(fraction, (entry[1] - entry[0]) & 0xffff)) /
                   (N / BINS_PER_THREAD);
        };
        const CountingSort counting{tile, tile.items + CountingSort::bin_count(), exchange, shape.length};
        counting.clear();
        __syncthreads();
        if (counting.count(words, bin_of) > CROWD) return false;
        counting.place<true>(words, bin_of);
        return counting.sort_windows(rounds_for_bin(CROWD));
    }

    // False if it gives up on a crowd.
    DEVICE bool sort_by_counting(const Words &words, uint32_t top_level) const {
        const CountingSort counting{tile, tile.items, exchange, shape.length};
        const uint32_t top_word = top_level << shape.position_bits | (shape.length - 1);
        // The last bin stays empty, so that every other has an end.
        const BitSpread<uint32_t> bin_of(0, top_word, CountingSort::bin_count() - 1);
        counting.clear();
        __syncthreads();
        const uint32_t fullest = counting.count(words, bin_of);
        // Where a level spans several bins, they divide its words by position already.
        if (fullest > MANY_TIES && top_level >= CountingSort::bin_count() / 2 &&
            crowds_are_ties(words[0], bin_of, fullest > CROWD ? CROWD : MANY_TIES))
            return sort_crowds_as_ties(words, bin_of);
        if (fullest > CROWD) return false;
        counting.place<true>(words, bin_of);
        counting.sort_windows(rounds_for_bin(fullest));
        return true;
    }

    // Bit i stands for the pair of this thread's blocked slot i and the next slot.
    struct Pairs {
        uint32_t on_one_level;
        uint32_t suspect;  // those of them that may hold different keys
    };

    DEVICE Pairs find_pairs() const {
        constexpr int FEW = 3;
        const uint32_t own = blocked_slot<N>();
        if (own >= shape.length) return {0, 0};
        Words words;
        tile.load(words, own);
        const uint32_t following = own + N < shape.length ? tile[own + N] : words[N - 1];
        uint32_t pairs = 0;
        UNROLL for (int i = 0; i < N; i++) {
            // Equal words are padding.
            const uint32_t difference = words[i] ^ (i + 1 < N ? words[(i + 1) % N] : following);
            if (difference - 1 < position_mask()) pairs |= 1u << i;
        }
        if (__popc(pairs) <= FEW) return {pairs, pairs};

        // Many pairs are most likely ties, which one sweep over the keys clears.
        const auto key_at = [&](int i) { return keys[lesser(origin(words[i], own + i), shape.length - 1)]; };
        uint32_t differing = 1u << (N - 1);
        Word key = key_at(0);
        UNROLL for (int i = 1; i < N; i++) {
            const Word next = key_at(i);
            if (key != next) differing |= 1u << (i - 1);
            key = next;
        }
        return {pairs, pairs & differing};
    }

    // Orders the given pairs, which do not overlap, by their full keys. Returns those that it swapped.
    DEVICE uint32_t order_pairs(uint32_t pairs) const {
        const Ranker<Word> rank_of(order);
        uint32_t swapped = 0;
        for (; pairs; pairs &= pairs - 1) {
            const uint32_t pair = trailing_zeros(pairs), slot = blocked_slot<N>() + pair;
            if (!((slot + 1) & position_mask()) || !shape.holds(slot + 1)) continue;
            const uint32_t left = tile[slot], right = tile[slot + 1];
            if (rank_of(keys[origin(left, slot)]) <= rank_of(keys[origin(right, slot)])) continue;
            tile[slot] = right;
            tile[slot + 1] = left;
            swapped |= 1u << pair;
        }
        return swapped;
    }

    // Odd-even transposition within each level. Ties never swap. False if it gives up.
    DEVICE bool repair(const Pairs &pairs) const {
        constexpr uint32_t EVEN = 0x5555, SHARED_WITH_NEIGHBOURS = 1u | 1u << (N - 1);
        constexpr int HOPELESS = Shape::single ? N * 3 / 4 : N - 1;
        const uint32_t candidates = pairs.on_one_level;
        if (__syncthreads_or(__popc(pairs.suspect) > HOPELESS))
            return false;  // a long level of different keys
        uint32_t due = pairs.suspect;
        KEEP_ROLLED for (int round = 0; round < REPAIR_ROUNDS; round++) {
            const uint32_t even = order_pairs(due & EVEN);
            __syncthreads();
            const uint32_t odd = order_pairs((due | even << 1 | even >> 1) & candidates & ~EVEN);
            // The even pairs were in order before the odd ones moved.
            if (!__syncthreads_or(odd != 0)) return true;
            due = (odd << 1 | odd >> 1 | SHARED_WITH_NEIGHBOURS) & candidates;
        }
        return false;
    }

    // The pairs that are out of order, by their full keys or else by their positions.
    DEVICE uint32_t find_descents() const {
        const Ranker<Word> rank_of(order);
        const uint32_t own = blocked_slot<N>();
        if (own >= shape.length) return 0;
        uint32_t position = origin(tile[own], 0), descents = 0;
        Word rank = rank_of(keys[position]);
        const uint32_t pairs = lesser<uint32_t>(N, shape.length - 1 - own);
        _Pragma("unroll 4") for (uint32_t pair = 0; pair < pairs; pair++) {
            const uint32_t next_position = origin(tile[own + pair + 1], 0);
            const Word next_rank = rank_of(keys[next_position]);
            descents |= uint32_t{next_rank < rank || (next_rank == rank && next_position < position)} << pair;
            position = next_position;
            rank = next_rank;
        }
        return descents;
    }

    // A pass for each byte of the keys' distances from `first_bit` up. A word has room for two.
    DEVICE void sort_by_radix(uint32_t first_bit) const {
        const KeyRange<Word> &range = notes.range;
        const CountingSort space{tile, tile.items, exchange, shape.length};
        const uint32_t end_bit = uniform(bit_length(range.greatest_distance()));
        Words words;
        UNROLL for (int i = 0; i < N; i++) words[i] = striped_slot<N>(i);
        KEEP_ROLLED for (uint32_t pass = 0, bit = uniform(first_bit); bit < end_bit;
                         pass++, bit += WordRadix::DIGIT_BITS) {
            if (pass % 2 == 0 && warp_has_items()) {
                const Distance<Word> distance_of = range.distance();
                const auto holds = shape.striped_items();
                Ranker<Word>{order}.with_rank_function([&](auto rank_of) {
                    UNROLL for (int i = 0; i < N; i++) {
                        const uint32_t position = holds(i) ? opaque(words[i]) & 0xffff : 0;
                        words[i] =
                            opaque(static_cast<uint32_t>(distance_of(rank_of(keys[position])) >> bit) << 16 |
                                   position);
                    }
                });
            }
            WordRadix{space}.pass([&](int item) { return words[item]; }, 0,
                                  16 + pass % 2 * WordRadix::DIGIT_BITS);
            const auto own = tile.striped();
            UNROLL for (int i = 0; i < N; i++) words[i] = own[i];
        }
    }

    // Wide keys mostly differ within their leading 32 bits, so those are tried first. False if the passes'
    // check fails.
    DEVICE bool sort_crowded() const {
        constexpr uint32_t LEADING_BITS = 32;
        KEEP_ROLLED for (bool may_skip = sizeof(Word) == 8;; may_skip = false) {
            const uint32_t low_bit = notes.range.constant_low_bits(),
                           end_bit = bit_length(notes.range.greatest_distance());
            const bool skips = may_skip && uniform(end_bit - low_bit) > LEADING_BITS + WordRadix::DIGIT_BITS;
            sort_by_radix(skips ? end_bit - LEADING_BITS : low_bit);
            KEEP_ROLLED for (bool repaired = !skips;; repaired = true) {
                const uint32_t descents = find_descents();
                if (!__syncthreads_or(descents != 0)) return true;
                if (repaired || __syncthreads_or(__popc(descents) > N / 4) ||
                    !repair({(1u << N) - 1, descents}))
                    break;
            }
            if (!skips) return false;
        }
    }

    // Sure of its answer in any case: one stable network sort for each level_bits() of the keys, lowest
    // first.
    DEVICE void refine() const {
        const Ranker<Word> rank_of(order);
        const KeyRange<Word> &range = notes.range;
        const uint32_t end_bit = bit_length(range.greatest_distance());
        uint32_t held = 0;
        KEEP_ROLLED for (int i = 0; i < N; i++) {
            tile[blocked_slot<N>() + i] = blocked_slot<N>() + i;
            held |= uint32_t{shape.holds(blocked_slot<N>() + i)} << i;
        }
        // Between rounds the tile holds the origin of each slot.
        KEEP_ROLLED for (uint32_t shift = range.constant_low_bits(); shift < end_bit; shift += level_bits()) {
            Words words;
            uint32_t origin_pairs[N / 2];
            tile.load(words, blocked_slot<N>());
            UNROLL for (int i = 0; i < N / 2; i++) origin_pairs[i] = words[2 * i] | words[2 * i + 1] << 16;
            const uint32_t own = blocked_slot<N>(), own_items = opaque(held);
            const Distance<Word> distance_of = range.distance();
            UNROLL for (int i = 0; i < N; i++) {
                const Word distance = distance_of(rank_of(keys[words[i]]));
                const uint32_t word = static_cast<uint32_t>(distance >> shift) << shape.position_bits;
                words[i] = own_items >> i & 1 ? word | ((own + i) & position_mask()) : PADDING_WORD;
            }
            WordNetwork{tile, shape.length}.sort(words, 1u << shape.position_bits);
            __syncthreads();
            UNROLL for (int i = 0; i < N / 2; i++) tile.items[blocked_slot<N / 2>() + i] = origin_pairs[i];
            __syncthreads();
            const auto *const origins = reinterpret_cast<const uint16_t *>(tile.items);
            UNROLL for (int i = 0; i < N; i++) words[i] =
                opaque(held) >> i & 1 ? origins[origin(words[i], blocked_slot<N>() + i)] : 0;
            __syncthreads();
            tile.store(words, blocked_slot<N>());
        }
        __syncthreads();
    }

    DEVICE void keep_order() const {
        const auto words = tile.striped();
        const uint32_t first_slot = striped_slot<N>(0);
        UNROLL for (int i = 0; i < N; i++) words[i] = first_slot + i * WARP_THREADS;
    }

    // The maps from ranks to levels. BITS is the last resort, and the only one that can be exact.
    enum class Map { BITS, VALUES, CORE_BITS, CORE_VALUES };

    DEVICE Map first_map(const KeyRange<Word> &range) const {
        using Values = ValueSpread<Word>;
        constexpr uint32_t STRETCH = 8;  // by which outliers must widen the range
        const Bounds<Word> &all = range.all, &core = range.core;
        if (core.low < core.high) {
            // A NaN compares false, so it counts as an outlier.
            if (Values::suits(order, core.low, core.high)) {
                if (!(Values::width_of(all.low, all.high) < STRETCH * Values::width_of(core.low, core.high)))
                    return Map::CORE_VALUES;
            } else if ((all.high - all.low) / STRETCH > core.high - core.low) {
                return Map::CORE_BITS;
            }
        }
        return Values::suits(order, all.low, all.high) ? Map::VALUES : Map::BITS;
    }

    // Returns the highest level.
    DEVICE uint32_t map_to_words(Words &words, Map map) const {
        const KeyRange<Word> &range = notes.range;
        if (map == Map::BITS) {
            const uint32_t shift = greater(excess_bits(), range.constant_low_bits());
            Ranker<Word> ranker(order);
            Distance<Word> distance_of = range.distance();
            if constexpr (sizeof(Word) == 4)
                distance_of.low -= ranker.simplify_within(range.all.low, range.all.high);
            make_words(words, ranker,
                       [&](Word rank) { return static_cast<uint32_t>(distance_of(rank) >> shift); });
            return static_cast<uint32_t>(range.greatest_distance() >> shift);
        }
        const uint32_t bits = lesser(level_bits(), 23u);  // what a float resolves
        if (map == Map::VALUES) {
            make_words(words, Ranker<Word>(order),
                       ValueSpread<Word>(range.all.low, range.all.high, 1u << bits));
        } else {
            make_words(words, Ranker<Word>(order),
                       CoreSpread<Word>(range.core.low, range.core.high, bits, map == Map::CORE_VALUES));
        }
        return (1u << bits) - 1;
    }

    // Of the keys' range, beyond what a level holds.
    DEVICE uint32_t excess_bits() const {
        return greater(bit_length(notes.range.greatest_distance()), level_bits()) - level_bits();
    }

    DEVICE uint32_t begin_with(Map map, Words &words) const {
        if (threadIdx.x == 0)
            notes.exact = map == Map::BITS && excess_bits() <= notes.range.constant_low_bits();
        return map_to_words(words, map);
    }

    // False if it gives up.
    DEVICE bool sort_words(Map map, bool counts) const {
        KEEP_ROLLED for (;; map = Map::BITS) {
            Words words;
            const uint32_t top_level = begin_with(map, words);
            if (!counts) {
                stage(words);
                sort_tile_by_network(tile, shape.length, 1u << shape.position_bits);
                return true;
            }
            if (sort_by_counting(words, top_level)) return true;
            if (map == Map::BITS) return false;
        }
    }

    // Afterwards origin(tile[slot], slot) is the slot whose item belongs at `slot`.
    DEVICE void run(const KeyRange<Word> &range, bool networks_only) const {
        if (threadIdx.x == 0) notes.range = range;
        const bool counts = Shape::single && !networks_only;
        const Map first = counts ? first_map(range) : Map::BITS;
        __syncthreads();
        if (sort_words(first, counts) && (notes.exact || repair(find_pairs()))) return;
        if (!counts || !sort_crowded()) refine();
    }
};
