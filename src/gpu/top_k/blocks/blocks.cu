// The top k of long rows, where a block can hold several times k entries. A block streams its part once, and
// keeps what lies below a bound: first a guess from a sample, then, whenever the buffer fills, the k-th least
// so far. A part that is not its whole row leaves its best entries to the next launch of the same kernel.
#include "gpu/device/block_network.cuh"
#include "gpu/top_k/blocks/params.h"
#include "gpu/top_k/stream/part.cuh"
#include "gpu/top_k/stream/select.cuh"

template <class Bits>
struct Candidates : EntrySelect<EntryOf<Bits>> {
    using Entry = EntryOf<Bits>;
    using Select = EntrySelect<Entry>;
    using Select::entries, Select::scan_storage, Select::find_bound, Select::notes, Select::sort_least;
    static constexpr int N = Part<Bits>::N;

    const top_k_block_params &params;

    DEVICE explicit Candidates(const top_k_block_params &all) : Select{all.shared}, params(all) {}
    DEVICE uint32_t k() const { return static_cast<uint32_t>(params.arrays.k); }

    DEVICE Bound<Bits> &shared_bound() const { return *shared_at<Bound<Bits>>(params.shared.bound); }
    DEVICE uint16_t *sorted_slots() const { return shared_at<uint16_t>(params.shared.sorted); }

    struct Appended {
        uint32_t first_slot = ~0u;
        bool overflows = false;
    };

    // Appends this thread's entries below the bound to the buffer. If they do not all fit, it stores none.
    DEVICE Appended append_below(const Part<Bits> &part, uint32_t tile_start) const {
        uint32_t below = part.items_below(tile_start, shared_bound());
        if (!below) return {};
        const uint32_t count = __popc(below), slot = atomicAdd(&notes().count, count);
        if (slot + count > params.capacity) return {slot, true};
        const uint32_t own = part.first_index(tile_start);
        KEEP_ROLLED for (Entry *next = entries() + slot; below; next++) {
            const uint32_t item = top_bit(below);
            *next = part.entry_at(own + part.offset_of(item));
            below ^= 1u << item;
        }
        return {slot, false};
    }

    // Compacts the first `count` entries to those below `bound`. It works in place, since each round writes
    // only to slots that have been read.
    DEVICE void keep_below(uint32_t count, Entry bound) const {
        constexpr int AT_ONCE = 4;
        if (threadIdx.x == 0) notes().count = 0;
        KEEP_ROLLED for (uint32_t first = 0; first < count; first += AT_ONCE * blockDim.x) {
            Entry own[AT_ONCE];
            UNROLL for (int i = 0; i < AT_ONCE; i++) {
                const uint32_t slot = first + i * blockDim.x + opaque(threadIdx.x);
                own[i] = slot < count ? entries()[slot] : NO_ENTRY<Entry>;
            }
            __syncthreads();
            uint32_t kept = 0;
            UNROLL for (const Entry &entry : own) kept += entry < bound;
            Entry *next = entries() + atomicAdd(&notes().count, kept);
            UNROLL for (const Entry &entry : own) {
                if (entry < bound) *next++ = entry;
            }
        }
        __syncthreads();
    }

    DEVICE Entry guess_bound(const Part<Bits> &part) const {
        constexpr uint32_t SLACK = 3;  // a looser bound often saves a round of selection
        const top_k_sampling &sampling = params.sampling;
        if (!sampling.count) return NO_ENTRY<Entry>;
        part.sample(entries(), sampling);
        __syncthreads();
        return find_bound(sampling.count, sampling.wanted, sampling.wanted + sampling.wanted / 4 + SLACK);
    }

    // Follows a tile that overflowed the buffer. It tightens the bound and drops that tile's entries, since
    // the tile is read again. Threads that stored nothing left gaps, but only in the buffer's last N slots.
    DEVICE void make_room(uint32_t first_slot) const {
        const uint32_t earlier = over_block(Bounds<uint32_t>{first_slot, 0}, scan_storage()).low;
        __syncthreads();
        const Entry bound = find_bound(params.capacity - N, k(), params.keep);
        if (threadIdx.x == 0) shared_bound().set(params.arrays.order, bound);
        keep_below(earlier, bound);
    }

    // Reads the part once, and returns the number of entries that it leaves in the buffer. Unless there are
    // fewer than k, the best k are among them.
    DEVICE uint32_t stream(const Part<Bits> &part, Entry bound) const {
        if (threadIdx.x == 0) {
            notes().count = 0;
            shared_bound().set(params.arrays.order, bound);
        }
        __syncthreads();
        const uint32_t tile = part.tile_slots();
        KEEP_ROLLED for (uint32_t start = 0; start < part.end_slot();) {
            if (params.look_ahead) part.prefetch(start + params.look_ahead * tile, tile);
            const Appended appended = append_below(part, start);
            if (__syncthreads_or(appended.overflows)) {
                make_room(appended.first_slot);
            } else {
                start += tile;
            }
        }
        const uint32_t count = notes().count;
        __syncthreads();
        return count;
    }

    // Leaves the part's best k in the buffer among others, and returns the number of entries there. If the
    // sample's bound lets fewer than k pass, it reads the part again without one.
    DEVICE uint32_t gather(const Part<Bits> &part) const {
        part.prefetch(0, params.look_ahead * part.tile_slots());
        KEEP_ROLLED for (Entry bound = guess_bound(part);; bound = NO_ENTRY<Entry>) {
            const uint32_t count = stream(part, bound);
            if (count >= k() || bound == NO_ENTRY<Entry>) return count;
        }
    }

    // Returns the number of entries left in the buffer. Without `sorts` it only trims them to `keep`. With
    // it, the first of these that applies puts the best k in order:
    // 1. a counting sort, unless a bin is overfull;
    // 2. the same after trimming, which spreads the rest over finer bins;
    // 3. a sorting network.
    DEVICE uint32_t trim_and_sort(uint32_t count, bool sorts) const {
        KEEP_ROLLED for (; count; count = notes().count) {
            if (sorts) {
                const bool is_sorted = sort_least(count, lesser(count, k()), sorted_slots());
                if (is_sorted) return count;
            }
            if (count <= params.keep) break;
            keep_below(count, find_bound(count, k(), params.keep));
        }
        if (sorts) sort_by_network(count);
        return count;
    }

    DEVICE void write_list(uint32_t count, uint64_t part) const {
        Entry *const list = reinterpret_cast<Entry *>(params.target) + part * params.keep;
        for (uint32_t i = opaque(threadIdx.x); i < params.keep; i += blockDim.x) {
            list[i] = i < count ? entries()[i] : NO_ENTRY<Entry>;
        }
    }

    // The last fallback, whose time does not depend on the entries.
    DEVICE void sort_by_network(uint32_t count) const {
        constexpr int SORTED = TOP_K_SORTED_PER_THREAD;
        const TileArray<Entry, SORTED> tile{entries()};
        if (threadIdx.x < (0 - count) % SORTED) entries()[count + threadIdx.x] = NO_ENTRY<Entry>;
        __syncthreads();
        // TileArray permutes the slots within each thread's share, which is harmless while they are in no
        // order.
        Entry own[SORTED];
        UNROLL for (Entry &entry : own) entry = NO_ENTRY<Entry>;
        if (blocked_slot<SORTED>() < count) tile.load(own, blocked_slot<SORTED>());
        BlockNetwork<Entry, SORTED>{tile, count}.sort(own, count);
        if (blocked_slot<SORTED>() < count) tile.store(own, blocked_slot<SORTED>());
        for (uint32_t i = opaque(threadIdx.x); i < lesser(count, k()); i += blockDim.x) {
            sorted_slots()[i] = static_cast<uint16_t>(&tile[i] - entries());
        }
        __syncthreads();
    }

    DEVICE void write_sorted(uint64_t row) const {
        const RowOutput output(params.arrays, row);
        output.write_all(row_keys(params.arrays, row), opaque(threadIdx.x), blockDim.x,
                         [&](uint32_t place) { return static_cast<Bits>(entries()[sorted_slots()[place]]); });
    }
};

template <class Bits>
DEVICE Part<Bits> part_of(const top_k_block_params &params, uint64_t row, uint32_t number) {
    const top_k_arrays &arrays = params.arrays;
    const uint32_t width = params.listed ? sizeof(EntryOf<Bits>) : arrays.order.width;
    const uint64_t length = params.listed ? params.source_stride : row_length(arrays, row);
    return {arrays.order,      params.source + row * params.source_stride * width, width, length, number,
            params.part_length};
}

template <class Bits>
DEVICE void select_parts(const top_k_block_params &params) {
    wait_for_previous_kernel();
    const Candidates<Bits> candidates(params);
    // 32 bits can count the parts, since each has over 64 keys in device memory.
    for (uint32_t part = blockIdx.x; part < params.arrays.rows * params.parts; part += gridDim.x) {
        const uint32_t row = params.parts == 1 ? part : part / params.parts;
        uint32_t count = candidates.gather(part_of<Bits>(params, row, part - row * params.parts));
        count = candidates.trim_and_sort(count, !params.target);
        if (params.target) {
            candidates.write_list(count, opaque(part));
        } else {
            candidates.write_sorted(opaque(part));
        }
        __syncthreads();
    }
}

KERNEL(top_k_blocks_32, top_k_block_params, 512, 2) { select_parts<uint32_t>(params); }
KERNEL(top_k_blocks_64, top_k_block_params, 256, 2) { select_parts<uint64_t>(params); }
