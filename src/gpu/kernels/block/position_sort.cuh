// The stable order of a tile's keys, whatever their width, by sorting 32-bit words.
//
// A word is a key's level above its position in the segment. Words differ, so any sort of them is stable, and
// a comparator is two instructions. Where the bits that vary do not fit, the level is an approximation that
// never decreases; neighbours on one level are then put right by their full keys.
#pragma once

#include "block/word_sort.cuh"
#include "thread/key.cuh"

// Shape tells which slots hold items: `length` slots, in segments of 2^position_bits, each filled from its
// start. Shape::single says that there is only one segment.
template <class Word, class Shape>
struct PositionSort {
    static constexpr int N = ITEMS_PER_THREAD;
    // Repair moves a key two slots a round. Beyond this, refine() is faster.
    static constexpr int REPAIR_ROUNDS = 8;

    const key_order &order;
    const Shape &shape;
    const Word *keys;  // by slot
    WordTile tile;
    uint32_t *exchange;
    RankRange<Word> *kept_range;  // shared memory, since only refine() needs it for long

    DEVICE uint32_t position_mask() const { return (1u << shape.position_bits) - 1; }
    DEVICE uint32_t level_bits() const { return 32 - greater(shape.position_bits, 1u); }
    DEVICE bool warp_has_items() const { return warp_has_slots<N>(shape.length); }

    // The slot that the item of `word` came from, given any slot of its segment.
    DEVICE uint32_t origin(uint32_t word, uint32_t slot) const {
        return (word & position_mask()) | (Shape::single ? 0 : slot & ~position_mask());
    }

    template <class LevelOf>
    DEVICE void make_words(Words &words, LevelOf level_of) const {
        constexpr int GROUP = 4;
        const Ranker<Word> ranker(order);
        const uint32_t first_slot = striped_slot<N>(0);
        UNROLL for (int first = 0; first < N; first += GROUP) {
            Word ranks[GROUP];
            UNROLL for (int i = 0; i < GROUP; i++) ranks[i] = (keys + first_slot)[(first + i) * WARP_THREADS];
            ranker(ranks);
            UNROLL for (int i = 0; i < GROUP; i++) {
                const uint32_t slot = first_slot + (first + i) * WARP_THREADS;
                words[first + i] = level_of(ranks[i]) << shape.position_bits | (slot & position_mask());
            }
        }
    }

    // False if the words crowd into a bin.
    DEVICE bool sort_by_counting(const Words &words, uint32_t top_level) const {
        const CountingSort counting{tile, tile.items, exchange, shape.length};
        const uint32_t top_word = top_level << shape.position_bits | (shape.length - 1);
        const BitSpread<uint32_t> bin_of(0, top_word, CountingSort::bin_count());
        counting.clear();
        __syncthreads();
        const uint32_t fullest = counting.count(words, bin_of);
        if (fullest > CROWD) return false;
        counting.place<true>(words, bin_of);
        counting.sort_windows(rounds_for_bin(fullest));
        return true;
    }

    DEVICE void sort_by_network(Words &words) const {
        if (warp_has_items()) {
            const auto holds = shape.striped_items();
            UNROLL for (int i = 0; i < N; i++) {
                if (!holds(i)) words[i] = PADDING_WORD;
            }
            tile.striped_to_blocked(words);
        }
        WordNetwork{tile, shape.length}.sort(words, 1u << shape.position_bits);
        if (warp_has_items()) tile.store(words, blocked_slot<N>());
        __syncthreads();
    }

    // Bit i is set if this thread's blocked slot i and the next slot hold items on one level.
    DEVICE uint32_t pairs_on_one_level() const {
        const uint32_t own = blocked_slot<N>();
        if (own >= shape.length) return 0;
        Words words;
        tile.load(words, own);
        const uint32_t following = own + N < shape.length ? tile[own + N] : words[N - 1];
        uint32_t pairs = 0;
        UNROLL for (int i = 0; i < N; i++) {
            // Equal words are padding.
            const uint32_t difference = words[i] ^ (i + 1 < N ? words[(i + 1) % N] : following);
            if (difference - 1 < position_mask()) pairs |= 1u << i;
        }
        return pairs;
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
    DEVICE bool repair() const {
        constexpr uint32_t EVEN = 0x5555, SHARED_WITH_NEIGHBOURS = 1u | 1u << (N - 1);
        const uint32_t candidates = pairs_on_one_level();
        if (!__syncthreads_or(candidates != 0)) return true;
        uint32_t due = candidates;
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

    // The bound on the worst case: one stable network sort for each level_bits() of the keys, lowest first.
    DEVICE void refine() const {
        const Ranker<Word> rank_of(order);
        const RankRange<Word> &range = *kept_range;
        const uint32_t end_bit = bit_length(static_cast<Word>(range.high - range.low));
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
            UNROLL for (int i = 0; i < N; i++) {
                const Word distance = rank_of(keys[words[i]]) - range.low;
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

    // Afterwards origin(tile[slot], slot) is the slot whose item belongs at `slot`.
    DEVICE void run(const RankRange<Word> &range, bool networks_only) const {
        if (threadIdx.x == 0) *kept_range = range;
        const Word width = range.high - range.low;
        const uint32_t excess = greater(bit_length(width), level_bits()) - level_bits();
        const uint32_t shift = greater(excess, range.constant_low_bits());
        const bool counts = Shape::single && !networks_only;
        bool by_value = counts && ValueSpread<Word>::suits(order, range.low, range.high);
        bool exact = false;

        KEEP_ROLLED for (;; by_value = false) {
            Words words;
            uint32_t top_level;
            if (by_value) {
                top_level = (1u << lesser(level_bits(), 23u)) - 1;
                make_words(words, ValueSpread<Word>(range.low, range.high, top_level));
            } else {
                top_level = static_cast<uint32_t>(width >> shift);
                make_words(words,
                           [&](Word rank) { return static_cast<uint32_t>((rank - range.low) >> shift); });
                exact = excess <= range.constant_low_bits();
            }
            if (counts && sort_by_counting(words, top_level)) break;
            if (by_value) continue;
            sort_by_network(words);
            break;
        }
        if (!exact && !repair()) refine();
    }
};
