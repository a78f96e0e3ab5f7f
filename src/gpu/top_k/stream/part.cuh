// A block's part of a row, read as entries: a tile at a time, or as a sample.
#pragma once

#include "gpu/device/random.cuh"
#include "gpu/device/warp.cuh"
#include "gpu/top_k/rows/row.cuh"
#include "gpu/top_k/stream/params.h"
#include "gpu/top_k/stream/windows.cuh"

// A bound on entries, in the block's shared memory.
template <class Bits>
struct Bound {
    KeyWindows<Bits> windows[2];  // the keys that pass: [0] with the bound's own key, [1] without it
    EntryOf<Bits> entry;

    // One thread sets it, between barriers.
    DEVICE void set(const key_order &order, EntryOf<Bits> bound) {
        const auto ordered = static_cast<Bits>(bound >> 8 * sizeof(Bits));
        entry = bound;
        windows[0] = KeyWindows<Bits>::up_to(order, ordered);
        windows[1] = ordered ? KeyWindows<Bits>::up_to(order, ordered - 1) : KeyWindows<Bits>{};
    }
};
static_assert(sizeof(Bound<uint64_t>) <= TOP_K_BOUND_SIZE, "the host sizes this");

// A part that is read in tiles has at most 2^30 elements. One that is only sampled may be longer.
template <class Bits>
struct Part {
    using Entry = EntryOf<Bits>;
    // A thread takes VECTORS vectors of PER_VECTOR neighbours from each tile, a warp's width apart.
    static constexpr int N = TOP_K_TILE_SIZE / sizeof(Bits), VECTORS = 4, PER_VECTOR = N / VECTORS;

    const key_order &order;
    const char *first;
    uint32_t width;  // of an element: a key, or an entry that an earlier launch made
    Bits length, first_position;

    // Part `number` of an array of `elements`.
    DEVICE Part(const key_order &its_order, const char *array, uint32_t its_width, uint64_t elements,
                uint32_t number, uint64_t part_length)
        : order(its_order), width(its_width) {
        const uint64_t start = lesser(number * part_length, elements);
        first = array + start * width;
        length = uniform(static_cast<Bits>(lesser(elements - start, part_length)));
        first_position = uniform(static_cast<Bits>(start));
    }

    // Tiles start at the aligned address at or before the part, so that threads can load vectors. Slots count
    // elements from there, and the part begins at slot lead().
    DEVICE uint32_t lead() const {
        return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(first)) >> top_bit(width) & (PER_VECTOR - 1);
    }
    DEVICE uint32_t end_slot() const { return lead() + static_cast<uint32_t>(length); }
    static DEVICE uint32_t tile_slots() { return blockDim.x * N; }

    // This thread's item i of a tile has the index first_index + offset_of(i) in the part. For a slot before
    // the part the index wraps around, and so fails the test against `length`.
    DEVICE uint32_t first_index(uint32_t tile_start) const {
        return opaque(tile_start + warp_first_slot<N>() + lane_id() * PER_VECTOR - lead());
    }

    static DEVICE uint32_t offset_of(uint32_t i) {
        return i / PER_VECTOR * PER_VECTOR * WARP_THREADS + i % PER_VECTOR;
    }

    // Bit i tells whether this thread's item i lies in the part and below `bound`.
    DEVICE uint32_t items_below(uint32_t tile_start, const Bound<Bits> &bound) const {
        const uint32_t warp_start = tile_start + warp_first_slot<N>(), own = first_index(tile_start);
        if (warp_start >= end_slot()) return 0;
        const Bits warp_position = first_position + (warp_start - lead()),
                   tie_end = static_cast<Bits>(bound.entry);
        const bool is_whole = warp_start >= lead() && warp_start + WARP_SLOTS <= end_slot();
        // A key equal to the bound's passes only at positions before tie_end.
        const bool ties_lose = warp_position >= tie_end;
        if (!is_whole || holds_entries() || (!ties_lose && tie_end - warp_position < WARP_SLOTS)) {
            return entries_below(own, bound.entry);
        }
        return keys_within(own, bound.windows[ties_lose]);  // the positions cannot matter in this warp
    }

    // Reads an item again. That is cheaper than keeping a tile in registers, since few items are wanted.
    DEVICE Entry entry_at(uint32_t index) const {
        if (holds_entries()) return elements<Entry>()[index];
        Bits key = 0;
        with_word<1, sizeof(Bits)>(width, [&](auto word) { key = elements<decltype(word)>()[index]; });
        return make_entry<Bits>(OrderedBits<Bits>{order}(key), first_position + index);
    }

    // Prefetches those of `slots` elements from `slot` that lie in the part.
    DEVICE void prefetch(uint32_t slot, uint32_t slots) const {
        if (threadIdx.x != 0 || slot >= length || !slots) return;
        prefetch_to_l2(first + uint64_t{slot} * width,
                       lesser(slots, static_cast<uint32_t>(length) - slot) * width);
    }

    // The positions come from the GPU's clock, so no input can be built to defeat the sample. Stretches
    // beyond the part give NO_ENTRY.
    DEVICE void sample(Entry *samples, const top_k_sampling &sampling) const {
        constexpr int IN_FLIGHT = 4;
        const uint32_t salt = entropy();
        KEEP_ROLLED for (uint32_t own = opaque(threadIdx.x); own < sampling.count;
                         own += IN_FLIGHT * blockDim.x) {
            Bits indices[IN_FLIGHT];
            UNROLL for (int i = 0; i < IN_FLIGHT; i++) {
                const uint32_t number = own + i * blockDim.x;
                const uint64_t index =
                    uint64_t{number} * sampling.spacing + draw_below(number + salt, sampling.spacing);
                indices[i] = static_cast<Bits>(lesser<uint64_t>(index, length));
            }
            gather<IN_FLIGHT>([&](int i) { return indices[i]; },
                              [&](int i, Entry entry) {
                                  if (own + i * blockDim.x < sampling.count)
                                      samples[own + i * blockDim.x] = entry;
                              });
        }
    }

private:
    static constexpr uint32_t WARP_SLOTS = N * WARP_THREADS;

    DEVICE bool holds_entries() const { return width == sizeof(Entry); }

    template <class Element>
    DEVICE const Element *elements() const {
        return reinterpret_cast<const Element *>(first);
    }

    // Compares whole entries. It takes half of the items at a time, since entries need twice the registers of
    // keys.
    DEVICE uint32_t entries_below(uint32_t own, Entry bound) const {
        uint32_t chosen = 0;
        KEEP_ROLLED for (uint32_t half = 0; half < N; half += N / 2) {
            const uint32_t first_of_half = own + offset_of(half);
            uint32_t of_half = 0;
            gather<N / 2>([&](int i) { return first_of_half + offset_of(i); },
                          [&](int i, Entry entry) { of_half |= uint32_t{entry < bound} << i; });
            chosen |= of_half << half;
        }
        return chosen;
    }

    DEVICE uint32_t keys_within(uint32_t own, const KeyWindows<Bits> windows) const {
        Bits keys[N];
        with_word<1, sizeof(Bits)>(width, [&](auto word) {
            using Key = decltype(word);
            struct alignas(PER_VECTOR * sizeof(Key)) Vector {
                Key keys[PER_VECTOR];
            };
            const auto *const vectors = reinterpret_cast<const Vector *>(elements<Key>() + own);
            Vector loaded[VECTORS];
            UNROLL for (int i = 0; i < VECTORS; i++) loaded[i] = vectors[i * WARP_THREADS];
            UNROLL for (int i = 0; i < N; i++) keys[i] = loaded[i / PER_VECTOR].keys[i % PER_VECTOR];
        });
        uint32_t chosen = 0;
        UNROLL for (int i = 0; i < N; i++) chosen |= uint32_t{windows.hold(keys[i])} << i;
        return chosen;
    }

    // Calls use(i, entry) for each of Count indices, with all loads in flight together.
    template <int Count, class Index, class Use>
    DEVICE void gather(Index index, Use use) const {
        if (holds_entries()) {
            Entry entries[Count];
            UNROLL for (int i = 0; i < Count; i++) {
                entries[i] = index(i) < length ? elements<Entry>()[index(i)] : NO_ENTRY<Entry>;
            }
            UNROLL for (int i = 0; i < Count; i++) use(i, entries[i]);
            return;
        }
        Bits keys[Count];
        with_word<1, sizeof(Bits)>(width, [&](auto word) {
            UNROLL for (int i = 0; i < Count; i++) {
                keys[i] = index(i) < length ? elements<decltype(word)>()[index(i)] : 0;
            }
        });
        const OrderedBits<Bits> to_ordered(order);
        UNROLL for (int i = 0; i < Count; i++) {
            use(i, index(i) < length ? make_entry<Bits>(to_ordered(keys[i]), first_position + index(i))
                                     : NO_ENTRY<Entry>);
        }
    }
};
