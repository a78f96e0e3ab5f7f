// A block's share of a row of keys, or of a list that an earlier step has made of it.
#pragma once

#include "gpu/device/cluster.cuh"
#include "gpu/device/elements.cuh"
#include "gpu/kth/entries/order.cuh"
#include "gpu/kth/entries/tiles.cuh"

// Passes over the same items alternate, so that each begins with what the one before has left in the cache.
enum Direction { FORWARD, BACKWARD };

struct Stretch {
    uint32_t start, end;  // less than 2^31

    // This block's, of all that its cluster has.
    static DEVICE Stretch in_cluster(uint32_t length) {
        if (cluster_size() == 1) return {0, length};
        const uint32_t share = divide_up(length, cluster_size() * WARP_THREADS) * WARP_THREADS;
        const uint32_t start = lesser(block_in_cluster() * share, length);
        return {start, lesser(start + share, length)};
    }

    // Calls visit(start) for each tile of which this warp has a part.
    template <int N, Direction Way, class Visit>
    DEVICE void for_each_start(Visit visit) const {
        const auto tile = static_cast<int>(blockDim.x * N);
        const auto room = static_cast<int>(uniform(end - start - warp_first_slot<N>()));
        if (room <= 0) return;
        int done = 0;
        KEEP_ROLLED while (Way == BACKWARD && room - done > tile) done += tile;
        KEEP_ROLLED for (;; done += Way == FORWARD ? tile : -tile) {
            visit(start + done);
            if (Way == FORWARD ? room - done <= tile : done == 0) return;
        }
    }
};

template <class Bits>
struct KeyShare {
    static constexpr int N = TILE_ITEMS<Bits>, VECTORS = STREAM_TILE_SIZE / sizeof(uint4);

    const key_order &order;
    const void *row;
    Stretch stretch;
    uint32_t stash = 0, stashed = 0;  // see fill_stash()

    static DEVICE bool is_row() { return true; }

    // Calls body(keys) with the row's keys as their own type.
    template <class Body>
    DEVICE void with_keys(Body body) const {
        with_word<sizeof(Bits) == 8 ? 8 : 1, sizeof(Bits)>(
            order.width, [&](auto word) { body(static_cast<const decltype(word) *>(row)); });
    }

    DEVICE StripedPrefix<N> place(KeyTile<Bits> &tile, uint32_t start) const {
        const StripedPrefix<N> holds(stretch.end - start);
        tile.first = start + striped_slot<N>(0);
        tile.held = first_items<N>(holds.count());
        return holds;
    }

    // Leaves the keys' own bits in the tile, until order_tile(). What is not read again leaves the
    // cache first, which spares the lists and the kernels' code.
    template <bool IsLastRead = false>
    DEVICE void load_from_row(KeyTile<Bits> &tile, uint32_t start) const {
        const StripedPrefix<N> holds = place(tile, start);
        with_keys([&](auto *keys) {
            keys += tile.first;
            const auto read = [&](int i) {
                return IsLastRead ? __ldcs(keys + i * WARP_THREADS) : keys[i * WARP_THREADS];
            };
            if (holds(N - 1)) {
                UNROLL for (int i = 0; i < N; i++) tile.ordered[i] = read(i);
            } else {
                UNROLL for (int i = 0; i < N; i++) tile.ordered[i] = holds(i) ? read(i) : 0;
            }
        });
    }

    // Each thread keeps its keys of the first tiles in shared memory. A barrier of a cluster empties L1, and
    // L2 holds the rows of a whole card only in part.
    DEVICE void fill_stash(const narrow_shared &shared, uint32_t most) {
        stash = shared.stash;
        stashed = lesser(most, stretch.end - stretch.start);
        Stretch{stretch.start, stretch.start + stashed}.for_each_start<N, FORWARD>([&](uint32_t start) {
            KeyTile<Bits> tile;
            load_from_row<true>(tile, start);
            UNROLL for (int i = 0; i < VECTORS; i++) {
                uint4 vector;
                memcpy(&vector, &tile.ordered[i * N / VECTORS], sizeof vector);
                stashed_vector(start, i) = vector;
            }
        });
    }

    DEVICE uint4 &stashed_vector(uint32_t start, int i) const {
        return shared_at<uint4>(stash + (start - stretch.start) * sizeof(Bits))[striped_slot<VECTORS>(i)];
    }

    // As load_from_row(), for the tiles of for_each_start().
    DEVICE void load_bits(KeyTile<Bits> &tile, uint32_t start) const {
        if (start - stretch.start >= stashed) return load_from_row(tile, start);
        place(tile, start);
        UNROLL for (int i = 0; i < VECTORS; i++) {
            const uint4 vector = stashed_vector(start, i);
            memcpy(&tile.ordered[i * N / VECTORS], &vector, sizeof vector);
        }
    }

    DEVICE void order_tile(KeyTile<Bits> &tile) const {
        tile.may_have_nans = order_keys(order, tile.ordered);
    }

    DEVICE KeyTile<Bits> tile_at(uint32_t start) const {
        KeyTile<Bits> tile;
        load_bits(tile, start);
        order_tile(tile);
        return tile;
    }

    DEVICE EntryOf<Bits> entry_at(uint32_t position) const {
        Bits key = 0;
        with_keys([&](auto *keys) { key = keys[position]; });
        OrderedBits<Bits>{order}.with_fastest_form([&](auto to_ordered) { key = to_ordered(key); });
        return make_entry<Bits>(key, position);
    }

    template <Direction Way, class Visit>
    DEVICE void for_each_tile(Visit visit) const {
        stretch.for_each_start<N, Way>([&](uint32_t start) { visit(tile_at(start)); });
    }
};

// Its stretch lies in the list if there is one, and else in the row.
template <class Bits>
struct Share : KeyShare<Bits> {
    const EntryOf<Bits> *list;

    DEVICE bool is_row() const { return __all_sync(~0u, !list); }

    template <Direction Way, class Visit>
    DEVICE void for_each_tile(Visit visit) const {
        if (is_row()) return KeyShare<Bits>::template for_each_tile<Way>(visit);
        EntryTile<Bits, TILE_ITEMS<Bits> / 2> tile;
        this->stretch.template for_each_start<tile.N, Way>([&](uint32_t start) {
            tile.load(list, start, this->stretch.end);
            visit(tile);
        });
    }
};
