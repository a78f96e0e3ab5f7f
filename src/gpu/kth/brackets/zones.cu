// The sieve for a row with many brackets, at one cost whatever their number. Their sorted ends cut the
// entries into zones. A binary search finds each key's zone, and a bracket is a run of zones, so brackets may
// overlap.
#include "gpu/kth/brackets/levels.cuh"

template <class Entry>
struct Zones {
    Entry ends[ZONES];         // sorted; zone z holds the entries that z of them do not exceed
    uint32_t counts[ZONES];    // of the tile; they are 0 between tiles
    uint32_t brackets[ZONES];  // a mask of those that hold the zone
    uint32_t cursors[ZONES];   // the next free place in each bracket's list
};
static_assert(sizeof(Zones<__uint128_t>) <= ZONES_SIZE, "the host sizes this");
static_assert(ZONES == int{WARP_THREADS}, "a lane of the first warp looks after each");

template <class Bits>
struct ZonedSieve {
    using Entry = EntryOf<Bits>;
    static constexpr int N = TILE_ITEMS<Bits>;

    const brackets_params &params;
    uint32_t first_bracket = 0;
    uint32_t low_rank = 0, high_rank = 0;  // in the first warp: of the ends of the lane's bracket

    DEVICE Zones<Entry> &zones() const { return *shared_at<Zones<Entry>>(params.zones); }
    DEVICE uint32_t count() const { return static_cast<uint32_t>(params.rows.job.count); }

    // The first warp calls this.
    DEVICE void sort_ends() {
        const Entry *const ends = static_cast<const Entry *>(params.levels[0].ends) + 2 * first_bracket;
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
        low_rank = __shfl_sync(~0u, rank, 2 * lane_id() % WARP_THREADS);
        high_rank = greater(__shfl_sync(~0u, rank, (2 * lane_id() + 1) % WARP_THREADS), low_rank);
        uint32_t brackets = 0;
        KEEP_ROLLED for (uint32_t i = 0; i < count(); i++) {
            const uint32_t low = __shfl_sync(~0u, low_rank, i), high = __shfl_sync(~0u, high_rank, i);
            if (low < lane_id() && lane_id() <= high) brackets |= 1u << i;
        }
        zones().brackets[lane_id()] = brackets;
        zones().counts[lane_id()] = 0;
    }

    // It moves an offset, so that a step is a load, a comparison and an addition.
    DEVICE uint32_t zone_of(Entry entry) const {
        uint32_t next = params.zones;
        UNROLL for (uint32_t step = ZONES / 2; step; step /= 2) {
            if (shared_at<Entry>(next)[step - 1] <= entry) next += step * sizeof(Entry);
        }
        return (next - params.zones) / sizeof(Entry);
    }

    // The first warp calls this.
    DEVICE void reserve() const {
        const uint32_t through = warp_inclusive_sum(zones().counts[lane_id()]);
        const uint32_t before = __shfl_sync(~0u, through, low_rank);
        const uint32_t within = __shfl_sync(~0u, through, high_rank) - before;
        zones().counts[lane_id()] = 0;
        if (lane_id() < count())
            zones().cursors[lane_id()] =
                reserve_in_list(params.levels[0], first_bracket + lane_id(), before, within);
    }

    DEVICE void sieve_tile(const KeyTile<Bits> &tile) const {
        uint32_t of_item[N];
        UNROLL for (int i = 0; i < N; i++) of_item[i] = zone_of(tile.entry(i));
        if (tile.held != ALL_ITEMS<N>) {
            // The last zone lies beyond every bracket.
            UNROLL for (int i = 0; i < N; i++) of_item[i] = tile.held >> i & 1 ? of_item[i] : ZONES - 1;
        }
        UNROLL for (const uint32_t zone : of_item) atomicAdd(&zones().counts[zone], 1);
        UNROLL for (uint32_t &zone : of_item) zone = zones().brackets[zone];
        __syncthreads();
        if (warp_id() == 0) reserve();
        __syncthreads();
        const uint32_t capacity = params.levels[0].capacity;
        Entry *const lists = opaque(list_of<Entry>(params.levels[0], first_bracket));
        UNROLL for (int i = 0; i < N; i++) {
            KEEP_ROLLED for (uint32_t brackets = of_item[i]; brackets;) {
                const uint32_t bracket = top_bit(brackets), slot = atomicAdd(&zones().cursors[bracket], 1);
                if (slot < capacity) lists[uint64_t{bracket} * capacity + slot] = tile.entry(i);
                brackets ^= 1u << bracket;
            }
        }
    }

    // A block takes neighbouring tiles, so that it seldom sorts ends.
    DEVICE void run() {
        wait_for_previous_kernel();
        const uint32_t share = divide_up(params.tasks, gridDim.x), first = blockIdx.x * share;
        KEEP_ROLLED for (uint32_t task = first; task < lesser(first + share, params.tasks); task++) {
            const uint32_t row = task / params.tiles, start = task % params.tiles * blockDim.x * N;
            const KeyShare<Bits> keys = whole_row<Bits>(params.rows, row);
            KeyTile<Bits> tile;
            keys.load_bits(tile, start);
            if (task == first || start == 0) {
                first_bracket = row * count();
                if (warp_id() == 0) sort_ends();
                __syncthreads();
            }
            keys.order_tile(tile);
            if (counts_nans(&params.rows.job)) count_nans(params, row, tile);
            sieve_tile(tile);
        }
    }
};

KERNEL(kth_zones_32, brackets_params, 256, 4) { ZonedSieve<uint32_t>{params}.run(); }
KERNEL(kth_zones_64, brackets_params, 256, 4) { ZonedSieve<uint64_t>{params}.run(); }
