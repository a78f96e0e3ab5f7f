// Sorts a row by two radix passes, without leaving the cluster's shared memory in between.
//
// Each block orders its share by the lower digit. It then fetches its share of the whole row's order from the
// other blocks, orders that by the upper digit, and writes each run to its place in the output.
//
// What moves is a word for each key: its 16 ordered bits above its position in the block that loaded it.
#include "gpu/device/cluster.cuh"
#include "gpu/device/digit_counters.cuh"
#include "gpu/device/keys.cuh"
#include "gpu/sort/clusters/params.h"

struct ClusterRow {
    static constexpr int N = CLUSTER_ITEMS;
    static constexpr uint32_t HALF = 16, LOWER_HALF = 0xffff, LOWER_BYTE = 2, UPPER_BYTE = 3;
    static constexpr uint32_t DECLINED = 1u << 31;  // stored in place of a run; no run is that long

    using Items = uint32_t[N];

    const cluster_rows_params &params;
    uint32_t row;

    static DEVICE uint32_t share() { return blockDim.x * N; }
    static DEVICE uint32_t share_start() { return block_in_cluster() * share(); }
    static DEVICE bool has_digit() { return warp_id() < MAX_DIGITS / WARP_THREADS; }

    DEVICE cluster_storage &storage() const { return *shared_at<cluster_storage>(params.shared.storage); }
    DEVICE uint32_t *words() const { return shared_at<uint32_t>(params.shared.words); }
    DEVICE uint32_t *counters() const { return shared_at<uint32_t>(params.shared.counters); }
    DEVICE DigitCounters<> own_counters() const {
        return {counters() + uniform(warp_id()) * MAX_DIGITS, nullptr};
    }

    static DEVICE uint32_t byte_of(uint32_t word, uint32_t byte) {
        return __byte_perm(word, 0, 0x4440 + byte);
    }

    // Slots beyond the row get the greatest ordered bits, so they stay last. True if a key has bits set in
    // its lower half.
    DEVICE bool load(Items &own) const {
        const uint32_t first = striped_slot<N>(0);
        const auto room = static_cast<int>(params.length - share_start() - first);
        with_word<2, 4>(params.source.width, [&](auto word) {
            const auto *const keys =
                opaque(segment_start<const decltype(word)>(params.source, row, share_start() + first));
            UNROLL for (int i = 0; i < N; i++) own[i] = i * WARP_THREADS < room ? keys[i * WARP_THREADS] : 0;
            UNROLL for (uint32_t &key : own) key <<= 32 - 8 * sizeof word;
        });
        uint32_t all = 0;
        const OrderedBits<uint32_t> to_ordered(params.order);
        UNROLL for (int i = 0; i < N; i++) {
            all |= own[i];
            own[i] = (i * WARP_THREADS < room ? to_ordered(own[i]) : ~LOWER_HALF) + first + i * WARP_THREADS;
        }
        return all & LOWER_HALF;
    }

    DEVICE void prefetch_next_row() const {
        if (threadIdx.x || row + cluster_count() >= params.rows || share_start() >= params.length) return;
        prefetch_to_l2(segment_start<char>(params.source, row + cluster_count(), share_start()),
                       lesser(share(), params.length - share_start()) * params.source.width);
    }

    // ---- A pass within the block ----

    // Each word draws a number, in input order. Calls drawn(item, number).
    template <class Drawn>
    DEVICE void draw_by_ballots(const Items &own, uint32_t byte, Drawn drawn) const {
        const DigitCounters<> of_warp = own_counters();
        UNROLL for (int i = 0; i < N; i++) {
            uint32_t number[1];
            of_warp.draw_by_ballots({byte_of(own[i], byte)}, number);
            drawn(i, number[0]);
        }
    }

    // Passes a barrier.
    DEVICE void scan_counters(uint32_t *runs) const {
        scan_digit_counters(counters(), storage().warp_sums, [&](uint32_t start, uint32_t length) {
            runs[threadIdx.x] = length << HALF | start;
        });
    }

    // Whether the words fail to ascend by lower digit and position.
    DEVICE bool is_out_of_order() const {
        bool descends = false;
        KEEP_ROLLED for (uint32_t first = warp_first_slot<4>(); first < share(); first += 4 * blockDim.x) {
            const uint32_t slot = lesser(first + 4 * lane_id(), share() - 4);
            const uint4 own = *reinterpret_cast<const uint4 *>(words() + slot);
            uint32_t before = __shfl_up_sync(~0u, own.w, 1);
            if (lane_id() == 0) before = words()[greater(slot, 1u) - 1];
            descends |= (before << 8 > own.x << 8 && slot == first + 4 * lane_id()) |
                        (own.x << 8 > own.y << 8) | (own.y << 8 > own.z << 8) | (own.z << 8 > own.w << 8);
        }
        return descends;
    }

    // Lower digits seldom repeat within a warp, so atomics are the faster way to number them. False if the
    // block declines. Passes barriers.
    DEVICE bool order_by_lower_digit() const {
        Items own, numbers;
        const bool has_lower_half = load(own);
        uint32_t digits[N];
        UNROLL for (int i = 0; i < N; i++) digits[i] = byte_of(own[i], LOWER_BYTE);
        own_counters().clear();
        own_counters().draw_by_atomics(digits, numbers);
        if (block_any(has_lower_half)) return false;
        scan_counters(storage().runs[0]);
        __syncthreads();
        const uint32_t *const of_digit = own_counters().own;
        const uint32_t byte = uniform(LOWER_BYTE);  // or the compiler would keep the digits
        UNROLL for (int i = 0; i < N; i++) words()[of_digit[byte_of(own[i], byte)] + numbers[i]] = own[i];
        __syncthreads();
        if (block_any(is_out_of_order()))
            draw_by_ballots(own, LOWER_BYTE, [&](int item, uint32_t slot) { words()[slot] = own[item]; });
        return true;
    }

    // ---- Across the cluster ----

    // The row's order takes the blocks' runs of each digit in turn. A slot of this block's share is a head if
    // a run or a warp's slots start there. A head's origin holds the run's block in its lowest byte. The
    // other bytes hold the distance from the slot to its word in that block. True if a block has declined.
    DEVICE bool mark_heads() const {
        if (!has_digit()) return false;
        uint32_t runs[MOST_ROW_BLOCKS], digit_start = 0, digit_length = 0, all = 0;
        UNROLL for (uint32_t block = 0; block < MOST_ROW_BLOCKS; block++) {
            runs[block] = block < cluster_size() ? load_remote(&storage().runs[0][threadIdx.x], block) : 0;
        }
        UNROLL for (const uint32_t run : runs) {
            digit_start += run & LOWER_HALF;
            digit_length += run >> HALF;
            all |= run;
        }
        if (all & DECLINED) return true;
        const auto slots = static_cast<int>(share());
        auto start = static_cast<int>(digit_start - share_start());
        if (start >= slots || start + static_cast<int>(digit_length) <= 0) return false;
        UNROLL for (uint32_t block = 0; block < MOST_ROW_BLOCKS; block++) {
            constexpr uint32_t WARP_SLOTS = N * WARP_THREADS;
            const int end = start + static_cast<int>(runs[block] >> HALF);
            const uint32_t origin =
                ((runs[block] & LOWER_HALF) - start) * uint32_t{sizeof(uint32_t)} << 8 | block;
            KEEP_ROLLED for (uint32_t slot = max(start, 0); static_cast<int>(slot) < min(end, slots);
                             slot += WARP_SLOTS - slot % WARP_SLOTS) {
                atomicOr(&storage().heads[slot / WARP_THREADS], 1u << slot % WARP_THREADS);
                shared_at<uint32_t>(params.shared.origins)[slot] = origin;
            }
            start = end;
        }
        return false;
    }

    // Makes the first slot of each of the warp's stripes a head too, so that no search leaves its stripe.
    static DEVICE void mark_stripes(uint32_t *heads, uint32_t *origins) {
        const uint32_t stripe = lane_id(), marks = stripe < N ? heads[stripe] : 0;
        const uint32_t earlier = top_bit((__ballot_sync(~0u, marks) & lanes_below()) | 1);
        const uint32_t last_head = __shfl_sync(~0u, stripe * WARP_THREADS + top_bit(marks | 1), earlier);
        if (stripe < N && marks % 2 == 0) {
            origins[stripe * WARP_THREADS] = origins[last_head];
            heads[stripe] = marks | 1;
        }
        __syncwarp();
    }

    // Leaves each word's origin beside it.
    DEVICE void fetch(Items &own, Items &origins) const {
        uint32_t *const heads = storage().heads + uniform(warp_id()) * N;
        uint32_t *const of_head = shared_at<uint32_t>(params.shared.origins) + uniform(warp_first_slot<N>());
        mark_stripes(heads, of_head);
        const uint32_t own_offset = params.shared.words + striped_slot<N>(0) * uint32_t{sizeof(uint32_t)};
        const uint32_t through = 2 * lanes_below() + 1;
        UNROLL for (int i = 0; i < N; i++) {
            origins[i] = (of_head + i * WARP_THREADS)[top_bit(heads[i] & through)];
            const uint32_t offset = own_offset + i * WARP_THREADS * uint32_t{sizeof(uint32_t)} +
                                    (static_cast<int>(origins[i]) >> 8);
            own[i] = load_remote(shared_at<uint32_t>(opaque(offset)), byte_of(origins[i], 0));
        }
    }

    // A run moves up by the other blocks' lower digits, and by the earlier blocks' runs of its own.
    DEVICE void find_shifts() const {
        if (!has_digit()) return;
        uint32_t shift = 0;
        UNROLL for (uint32_t block = 0; block < MOST_ROW_BLOCKS; block++) {
            const bool is_other = block < cluster_size() && block != block_in_cluster();
            const uint32_t run = is_other ? load_remote(&storage().runs[1][threadIdx.x], block) : 0;
            shift += (run & LOWER_HALF) + (block < block_in_cluster() ? run >> HALF : 0);
        }
        storage().shifts[threadIdx.x] = shift;
    }

    // Afterwards a byte for each slot, in the place of the origins, names the block that loaded its word.
    // Upper digits hold a float's exponent and repeat often, so ballots number them. Passes barriers.
    DEVICE void order_by_upper_digit() const {
        Items own, notes;
        fetch(own, notes);
        own_counters().clear();
        draw_by_ballots(own, UPPER_BYTE, [&](int item, uint32_t number) {
            notes[item] = __byte_perm(notes[item], number, 0x5410);
        });
        __syncthreads();
        scan_counters(storage().runs[1]);
        cluster_sync_own();  // all blocks have fetched their words, too
        const uint32_t *const of_digit = own_counters().own;
        const uint32_t byte = uniform(UPPER_BYTE);
        UNROLL for (int i = 0; i < N; i++) {
            const uint32_t slot = of_digit[byte_of(own[i], byte)] + (notes[i] >> HALF);
            words()[slot] = own[i];
            shared_at<uint8_t>(params.shared.origins)[slot] = static_cast<uint8_t>(notes[i]);
        }
        find_shifts();
        __syncthreads();
    }

    // Ordered bits do not tell zeros or NaNs apart, so those are read again.
    template <class Key, class Index>
    DEVICE void store() const {
        const OrderedBits<uint32_t> ordering(params.order);
        const auto start_of = [&](const column &array) {
            return opaque(segment_start<char>(array.base ? array : params.source, row, 0));
        };
        const auto *const source = reinterpret_cast<const Key *>(start_of(params.source));
        auto *const target = reinterpret_cast<Key *>(start_of(params.target));
        auto *const indices = reinterpret_cast<Index *>(start_of(params.indices));
        const uint32_t keys_end = params.target.base ? params.length : 0,
                       indices_end = params.indices.base ? params.length : 0;
        const uint32_t first_slot = opaque(threadIdx.x);
        const auto store_slots = [&](auto rereads) {
            _Pragma("unroll 4") for (uint32_t i = 0, slot = first_slot; i < N; i++, slot += blockDim.x) {
                const uint32_t word = words()[slot], ordered = word & ~LOWER_HALF;
                const uint32_t position =
                    shared_at<uint8_t>(params.shared.origins)[slot] * share() + (word & LOWER_HALF);
                const uint32_t place = slot + storage().shifts[byte_of(word, UPPER_BYTE)];
                const uint32_t directed = ordered < ordering.sign ? 0 - ordered : ordered - ordering.sign;
                auto key = static_cast<Key>((directed ^ ordering.flip) >> (32 - 8 * sizeof(Key)));
                if (decltype(rereads)::value && (ordered == ordering.sign || ordered == ordering.ordered_nan))
                    key = source[position];
                if (place < keys_end) target[place] = key;
                if (place < indices_end) indices[place] = position;
            }
        };
        const auto has_digit_of = [&](uint32_t ordered) {
            return storage().runs[1][byte_of(ordered, UPPER_BYTE)] >> HALF;
        };
        if (!ordering.integer && (has_digit_of(ordering.sign) || has_digit_of(ordering.ordered_nan))) {
            store_slots(std::true_type{});
        } else {
            store_slots(std::false_type{});
        }
    }

    // False if the cluster declines the row.
    DEVICE bool sort() const {
        if (threadIdx.x < share() / WARP_THREADS) storage().heads[threadIdx.x] = 0;
        if (!order_by_lower_digit() && has_digit()) storage().runs[0][threadIdx.x] = DECLINED;
        cluster_sync_own();
        if (block_any(mark_heads())) return false;
        prefetch_next_row();
        order_by_upper_digit();
        with_word<2, 4>(params.source.width, [&](auto key) {
            params.indices.width == 4 ? store<decltype(key), uint32_t>()
                                      : store<decltype(key), unsigned long long>();
        });
        return true;
    }
};

KERNEL(cluster_rows, cluster_rows_params, 1024, 1) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    // Most floats that are declined show it at once. Every block looks at the same ones, so all agree.
    const auto *const first_keys = reinterpret_cast<const uint32_t *>(params.source.base);
    if (params.declined &&
        block_any(first_keys[lesser(threadIdx.x, params.length - 1)] & ClusterRow::LOWER_HALF)) {
        if (grid_thread() == 0) *params.declined = 1;
        return;
    }
    for (uint32_t row = cluster_index(); row < params.rows; row += cluster_count()) {
        if (ClusterRow{params, row}.sort()) continue;
        if (threadIdx.x == 0) *params.declined = 1;
        break;
    }
    cluster_sync_own();  // other blocks may still be reading this one's runs
}
