// Reads a row or a list once, counts the entries before each bracket, and lists those within it.
#include "gpu/kth/brackets/levels.cuh"
#include "gpu/kth/entries/bins.cuh"

template <class Entry, class Tile>
DEVICE void sieve_tile(const brackets_params &params, uint32_t bracket, const Tile &tile) {
    const bracket_level &level = params.levels[params.level];
    const Entry *const ends = static_cast<const Entry *>(level.ends) + 2 * bracket;
    const Entry low = ends[0], high = ends[1];
    const uint32_t before = tile.below(low), within = tile.below(high) & ~before;
    const BlockSum sum =
        block_sum(__popc(before) << 16 | __popc(within), shared_at<uint32_t>(params.shared.scan_storage));
    uint32_t &start = shared_at<NarrowNotes>(params.shared.notes)->listed;
    if (threadIdx.x == 0) start = reserve_in_list(level, bracket, sum.total >> 16, sum.total & 0xffff);
    __syncthreads();
    list_chosen(tile, within, opaque(list_of<Entry>(level, bracket)), start + (sum.before & 0xffff),
                level.capacity);
}

template <class Bits>
DEVICE void sieve(const brackets_params &params) {
    using Entry = EntryOf<Bits>;
    constexpr int N = TILE_ITEMS<Bits>;
    wait_for_previous_kernel();
    const kth_job &job = params.rows.job;
    const auto count = static_cast<uint32_t>(job.count);
    for (uint32_t task = blockIdx.x; task < params.tasks; task += gridDim.x) {
        const uint32_t number = task / params.tiles, start = task % params.tiles * blockDim.x * N;
        if (params.level == 0) {
            const KeyShare<Bits> row = whole_row<Bits>(params.rows, number);
            KeyTile<Bits> tile;
            row.template load_from_row<true>(tile, start);
            row.order_tile(tile);
            if (counts_nans(&job)) count_nans(params, number, tile);
            KEEP_ROLLED for (uint32_t place = 0; place < count; place++) {
                sieve_tile<Entry>(params, number * count + place, tile);
            }
            continue;
        }
        const bracket_level &earlier = params.levels[params.level - 1];
        const auto length = static_cast<uint32_t>(earlier.counts[number].both);
        if (length > earlier.capacity || start >= length) continue;
        EntryTile<Bits, N> tile;
        tile.load(list_of<Entry>(earlier, number), start, length);
        sieve_tile<Entry>(params, number, tile);
    }
}

KERNEL(kth_sieve_32, brackets_params, 256, 4) { sieve<uint32_t>(params); }
KERNEL(kth_sieve_64, brackets_params, 256, 4) { sieve<uint64_t>(params); }
