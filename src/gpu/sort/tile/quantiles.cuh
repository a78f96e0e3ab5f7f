// A map that spreads a tile's items evenly whatever their keys, at the price of a search for each.
//
// The block sorts one or two random keys of each thread. Each of these samples stands for an equal share of
// the result. The distinct ones are the pivots. The keys between two pivots are spread evenly over part of a
// share, and the copies of a pivot over the rest of all its shares, by their positions. So only the keys
// between two neighbouring samples can meet in one place: 8 or 16 on average, and seldom ten times that.
#pragma once

#include "gpu/device/block.cuh"
#include "gpu/device/block_network.cuh"
#include "gpu/device/random.cuh"
#include "gpu/device/search.cuh"

template <class Bits>
struct Quantiles {
    // More samples leave shorter streaks to sort by the full keys, but wide ones take long to sort.
    static constexpr int PER_THREAD = sizeof(Bits) == 4 ? 2 : 1;

    uint32_t *room;  // ITEMS_PER_THREAD words a thread. The tables leave the first half free
    uint32_t samples = 0, depth = 0;

    // The tree holds all pivots but the last, and its leaves are the pivots again.
    DEVICE Bits *tree() const { return reinterpret_cast<Bits *>(room + ITEMS_PER_THREAD / 2 * blockDim.x); }
    DEVICE Bits &node_of(uint32_t number) const { return tree()[tree_node(number, depth)]; }
    DEVICE Bits *pivots() const { return tree() + (1u << depth); }

    // A pivot's entry is the float that scales the distances below the pivot. Its low 16 bits are replaced by
    // the number of the pivot's first share.
    static DEVICE uint32_t &entry_of(Bits *pivot) {
        return *reinterpret_cast<uint32_t *>(pivot + PER_THREAD * blockDim.x);
    }

    static DEVICE uint32_t between_pivots(uint32_t share) { return share - share / 4; }

    // Draws and sorts the samples. The highest key is always one, so that every key has a pivot at or above
    // it. Threads without a key take it too. key_at(first, item) is the key of striped item first + item.
    template <class KeyAt>
    DEVICE void sort_samples(Bits (&own)[PER_THREAD], KeyAt key_at, uint32_t length, Bits highest) {
        constexpr int N = ITEMS_PER_THREAD, EACH = N / PER_THREAD;
        const uint32_t random = draw_below(threadIdx.x + entropy(), N * N);
        samples = 1;
        UNROLL for (int i = 0; i < PER_THREAD; i++) {
            const uint32_t item = (i ? random / N : random) % EACH;
            const bool is_held = threadIdx.x && striped_slot<N>(i * EACH) + item * WARP_THREADS < length;
            own[i] = is_held ? key_at(i * EACH, item) : highest;
            samples += static_cast<uint32_t>(__syncthreads_count(is_held));
        }
        samples = uniform(samples);
        sort_across_block(own, uniform(divide_up<uint32_t>(length, N * WARP_THREADS) * WARP_THREADS),
                          reinterpret_cast<Bits *>(room));
    }

    // Makes the tables for a tile of `length` keys within `bounds`. The result of the map lies below
    // `samples` shares, and share_for(samples) is their size, at least 4. Begins and ends with a barrier.
    template <class KeyAt, class ShareFor>
    DEVICE void choose(KeyAt key_at, uint32_t length, Bounds<Bits> bounds, uint32_t *scan_storage,
                       ShareFor share_for) {
        constexpr float MARGIN = 0.99f;  // for what the low half of an entry adds to its float
        Bits own[PER_THREAD];
        sort_samples(own, key_at, length, bounds.high);
        const uint32_t thread = opaque(threadIdx.x);
        Bits *const last_of_thread = reinterpret_cast<Bits *>(room + 4 * blockDim.x);
        last_of_thread[thread] = own[PER_THREAD - 1];
        __syncthreads();

        const Bits below[] = {thread ? last_of_thread[thread - 1] : bounds.low, own[0]};
        const bool is_new[] = {thread == 0 || below[0] != own[0], below[1] != own[PER_THREAD - 1]};
        // The high half numbers the samples.
        const BlockSum scanned = block_sum(PER_THREAD << 16 | (is_new[0] + is_new[1]), scan_storage);
        const BlockSum distinct = {scanned.before & 0xffff, scanned.total & 0xffff};
        depth = uniform(bit_length(distinct.total - 1));
        const float between = MARGIN * static_cast<float>(between_pivots(share_for(samples)));
        UNROLL for (uint32_t i = 0; i < PER_THREAD; i++) {
            const uint32_t number = distinct.before + (i && is_new[0]), sample = (scanned.before >> 16) + i;
            if (is_new[i]) {
                const float scale = __fdividef(between, static_cast<float>(own[i] - below[i]));
                pivots()[number] = own[i];
                entry_of(pivots() + number) = (__float_as_uint(scale) & 0xffff0000) | sample;
                if (number + 1 < distinct.total) node_of(number) = own[i];
            }
            if (distinct.total + sample < 1u << depth) node_of(distinct.total + sample - 1) = ~Bits{0};
        }
        if (thread == 0) entry_of(pivots() + distinct.total) = samples;
        __syncthreads();
    }

    // Maps a group of striped items, of which the first lies in `slot`. `per_slot` is 2^32 over the tile's
    // length. The result never decreases with the key, nor among equal keys with the slot.
    DEVICE void operator()(uint32_t (&places)[ITEM_GROUP], const Bits (&keys)[ITEM_GROUP], uint32_t share,
                           uint32_t slot, uint32_t per_slot) const {
        search_tree(places, offset_in_shared(tree()), depth, keys);
        const uint32_t between = between_pivots(share);
        UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
            Bits *const pivot = shared_at<Bits>(places[i]);
            const Bits distance = *pivot - keys[i];
            const uint32_t entry = entry_of(pivot);
            const uint32_t first_copy = (entry & 0xffff) * share + between;
            const uint32_t end = distance ? 0 : (entry_of(pivot + 1) & 0xffff) * share;
            places[i] =
                distance
                    ? first_copy - 1 - __float2uint_rz(static_cast<float>(distance) * __uint_as_float(entry))
                    : first_copy + __umulhi((slot + i * WARP_THREADS) * per_slot, end - first_copy);
        }
    }
};
