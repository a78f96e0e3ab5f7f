// The sieve for a row with many brackets, at one cost whatever their number. Their sorted ends cut the
// entries into zones. A binary search finds each key's zone, and a bracket is a run of zones, so brackets may
// overlap.
#include "gpu/kth/brackets/levels.cuh"

// Zone z holds the entries that exactly z ends do not exceed. A lane looks after each zone, each end and each
// bracket.
template <class Entry>
struct Zones {
    Entry ends[ZONES];         // sorted
    uint32_t ranks[ZONES];     // among those: of the bracket's low end, and above it of its high end
    uint32_t brackets[ZONES];  // a mask of those that hold the zone
    uint32_t counts[ZONES];    // of the tile; they are 0 between tiles
    uint32_t places[ZONES];    // the next item's rank << ZONE_BITS | the zone
    uint32_t starts[ZONES];    // the tile's entries in earlier zones
    uint32_t slots[ZONES];     // add a start to get a place in the row's lists; or NO_ROOM
};
static_assert(sizeof(Zones<__uint128_t>) <= ZONES_SIZE, "the host sizes this");
static_assert(ZONES == int{WARP_THREADS}, "one for each lane");

template <class Bits>
struct ZonedSieve {
    using Entry = EntryOf<Bits>;
    static constexpr int N = TILE_ITEMS<Bits>;
    static constexpr uint32_t ZONE_BITS = 5, NO_ROOM = 1u << 31;

    const brackets_params &params;

    DEVICE Zones<Entry> &zones() const { return *shared_at<Zones<Entry>>(params.shared.zones); }
    DEVICE uint32_t count() const { return static_cast<uint32_t>(params.rows.job.count); }

    DEVICE void begin_tile() const {
        zones().counts[lane_id()] = 0;
        zones().places[lane_id()] = lane_id();
    }

    // The first warp calls this.
    DEVICE void sort_ends(uint32_t row) const {
        const Entry *const ends = static_cast<const Entry *>(params.levels[0].ends) + 2 * row * count();
        const Entry own = lane_id() < 2 * count() ? ends[lane_id()] : NO_ENTRY<Entry>;
        zones().ends[lane_id()] = own;
        __syncwarp();
        uint32_t rank = 0;
        _Pragma("unroll 8") for (uint32_t i = 0; i < ZONES; i++) {
            const Entry other = zones().ends[i];
            rank += other < own || (other == own && i < lane_id());
        }
        __syncwarp();
        zones().ends[rank] = own;
        const uint32_t low = __shfl_sync(~0u, rank, 2 * lane_id());
        const uint32_t ranks = greater(__shfl_sync(~0u, rank, 2 * lane_id() + 1), low) << ZONE_BITS | low;
        uint32_t brackets = 0;
        KEEP_ROLLED for (uint32_t i = 0; i < count(); i++) {
            const uint32_t its = __shfl_sync(~0u, ranks, i);
            if (its % ZONES < lane_id() && lane_id() <= its >> ZONE_BITS) brackets |= 1u << i;
        }
        zones().ranks[lane_id()] = ranks;
        zones().brackets[lane_id()] = brackets;
        begin_tile();
    }

    // The slack keeps every end's position out of a warp's stripe, so each end comes down to a key that they
    // exceed or not. The lanes hold those keys as a tree, in which node n has the children 2n and 2n + 1.
    DEVICE void find_zones(const KeyTile<Bits> &tile, uint32_t (&of_item)[N]) const {
        const uint32_t depth = top_bit(lane_id() | 1);
        const Entry end = zones().ends[(((2 * lane_id() + 1) << (ZONE_BITS - 1 - depth)) - 1) % ZONES];
        const bool is_earlier = static_cast<Bits>(end) <= tile.first - lane_id();
        const Bits its_key = key_of<Bits>(end),
                   room = opaque(static_cast<Bits>(~(its_key - (is_earlier && its_key))));
        const Bits root = __shfl_sync(~0u, room, 1);
        UNROLL for (int i = 0; i < N; i++) {
            uint32_t node = descend(opaque(1u), tile.key(i), root);
            UNROLL for (uint32_t step = 1; step < ZONE_BITS; step++) {
                node = descend(node, tile.key(i), __shfl_sync(~0u, room, node));
            }
            of_item[i] = node - ZONES;
        }
        // Even the least key has passed these ends.
        const uint32_t passed = __popc(__ballot_sync(~0u, lane_id() && is_earlier && !its_key));
        if (!passed && tile.held == ALL_ITEMS<N>) return;
        // The last zone lies beyond every bracket.
        UNROLL for (int i = 0; i < N; i++) {
            of_item[i] = tile.held >> i & 1 ? greater(of_item[i], passed) : ZONES - 1;
        }
    }

    // A key exceeds a node's if it does not fit the room above that. The carry shifts into the node, as in
    // keys_at_most().
    static DEVICE uint32_t descend(uint32_t node, Bits key, Bits room) {
        if constexpr (sizeof(Bits) == 8) return 2 * node + (key > ~room);
        return static_cast<uint32_t>(((uint64_t{node} << 32 | key) + (uint64_t{opaque(node)} << 32 | room)) >>
                                     32);
    }

    // The first warp calls this.
    DEVICE void reserve(uint32_t first_bracket) const {
        const bracket_level &level = params.levels[0];
        const uint32_t own = zones().counts[lane_id()], through = warp_inclusive_sum(own);
        begin_tile();
        zones().starts[lane_id()] = through - own;
        const uint32_t ranks = zones().ranks[lane_id()];
        const uint32_t before = __shfl_sync(~0u, through, ranks);
        const uint32_t within = __shfl_sync(~0u, through, ranks >> ZONE_BITS) - before;
        if (lane_id() >= count()) return;
        const uint32_t slot = reserve_in_list(level, first_bracket + lane_id(), before, within);
        zones().slots[lane_id()] =
            slot + within > level.capacity ? NO_ROOM : lane_id() * level.capacity + slot - before;
    }

    DEVICE void sieve_tile(const KeyTile<Bits> &tile, uint32_t first_bracket) const {
        uint32_t places[N];  // an item's zone, and above it its rank among the tile's items of a listed zone
        find_zones(tile, places);
        uint32_t brackets = zones().brackets[lane_id()];
        const uint32_t listed = __ballot_sync(~0u, brackets);
        // An atomic whose result is used takes turns with those on the same address, so only listed zones
        // pay.
        UNROLL for (const uint32_t zone : places) atomicAdd(&zones().counts[zone], 1);
        UNROLL for (uint32_t &place : places) {
            if (listed >> place & 1) place = atomicAdd(&zones().places[place], ZONES);
        }
        __syncthreads();
        if (uniform(warp_id()) == 0) reserve(first_bracket);
        __syncthreads();
        Entry *const lists = opaque(list_of<Entry>(params.levels[0], first_bracket));
        // Each turn writes every zone to one of its brackets.
        KEEP_ROLLED for (; __any_sync(~0u, brackets); brackets &= brackets - 1) {
            const uint32_t slot = brackets ? zones().slots[__ffs(brackets) - 1] : NO_ROOM;
            const uint32_t start = slot == NO_ROOM ? NO_ROOM : slot + zones().starts[lane_id()];
            const uint32_t first = opaque(tile.first);
            UNROLL for (int i = 0; i < N; i++) {
                const uint32_t at = __shfl_sync(~0u, start, places[i]) + (places[i] >> ZONE_BITS);
                if (at < NO_ROOM) lists[at] = make_entry<Bits>(tile.key(i), first + i * WARP_THREADS);
            }
        }
    }

    // A block takes neighbouring tiles, so that it seldom sorts ends.
    DEVICE void run() const {
        wait_for_previous_kernel();
        KEEP_ROLLED for (uint32_t done = 0; done < params.tiles_per_block; done++) {
            const uint32_t task = opaque(blockIdx.x) * params.tiles_per_block + done;
            if (uniform(task) >= params.tasks) return;
            const uint32_t row = uniform(task / params.tiles), number = uniform(task % params.tiles);
            const KeyShare<Bits> keys = whole_row<Bits>(params.rows, row);
            KeyTile<Bits> tile;
            keys.template load_from_row<true>(tile, number * blockDim.x * N);
            if (done == 0 || number == 0) {
                if (uniform(warp_id()) == 0) sort_ends(row);
                __syncthreads();
            }
            keys.order_tile(tile);
            if (counts_nans(&params.rows.job)) count_nans(params, row, tile);
            sieve_tile(tile, row * count());
        }
    }
};

KERNEL(kth_zones_32, brackets_params, 256, 4) { ZonedSieve<uint32_t>{params}.run(); }
KERNEL(kth_zones_64, brackets_params, 256, 4) { ZonedSieve<uint64_t>{params}.run(); }
