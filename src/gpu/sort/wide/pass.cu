// The wide level's pass. A block orders one tile by digit and writes it back in one piece, with a table of
// where each digit's run starts.
//
// The atomics of one instruction run in lane order on every GPU seen, but that is not promised. So where
// equal digits must keep their order the block checks it, and mends the tile if need be.
#include "gpu/device/search.cuh"
#include "gpu/device/standby.cuh"
#include "gpu/sort/gather/tile_list.cuh"
#include "gpu/sort/wide/counters.cuh"
#include "gpu/sort/wide/key_map.cuh"
#include "gpu/sort/wide/segments.cuh"
#include "gpu/sort/wide/splitters.cuh"

template <class Bits, bool HasSplitters>
struct WidePass {
    static constexpr int N = WIDE_TILE_SIZE / sizeof(Bits);

    const wide_pass_params &params;
    const wide_level &level;
    const wide_tile &tile, &upcoming;  // in shared memory, to leave the registers to the items

    DEVICE SlotCounters counters() const { return {params, digit_count()}; }
    DEVICE uint16_t *origins() const { return shared_at<uint16_t>(params.shared.origins); }
    DEVICE const key_map &map() const { return *shared_at<key_map>(params.shared.map); }
    DEVICE uint32_t digit_count() const { return HasSplitters ? level.split_digits : level.fitted_digits; }
    DEVICE bool has_slots() const { return warp_has_slots<N>(tile.length); }

    template <class Word>
    DEVICE Word *tile_in(const column &array) const {
        return segment_start<Word>(array, tile.row, tile.start);
    }

    // Slots beyond the tile get 0.
    template <class Word, int Count>
    DEVICE void load(Word (&words)[Count], const column &array, int first) const {
        const Word *const own = opaque(tile_in<const Word>(array) + striped_slot<N>(0));
        if (warp_first_slot<N>() + N * WARP_THREADS <= tile.length) {
            UNROLL for (int i = 0; i < Count; i++) words[i] = __ldcs(own + (first + i) * WARP_THREADS);
            return;
        }
        const StripedPrefix<N> holds(tile.length);
        UNROLL for (int i = 0; i < Count; i++) {
            words[i] = holds(first + i) ? own[(first + i) * WARP_THREADS] : Word{};
        }
    }

    DEVICE WidePass next() const { return {params, level, upcoming, upcoming}; }

    // Whether equal digits must keep their order. Passes a barrier.
    DEVICE bool must_be_stable(const Bits (&keys)[N]) const {
        const key_order &order = level.order;
        return block_any(params.target.values.base ||
                         (order.kind == KEY_FLOAT && OrderedBits<Bits>{order}.shows_ties(keys)));
    }

    // find(digits, keys) classifies a group, and then(offsets) gets the offsets of its counters. A warp's
    // slots beyond the tile take one more digit, so that no atomic needs a test.
    template <class Find, class Then>
    DEVICE void classify(Halves<N> &digits, const Bits (&keys)[N], Find find, Then then) const {
        const bool is_full = uniform(uint32_t{warp_first_slot<N>() + N * WARP_THREADS <= tile.length});
        UNROLL for (int first = 0; first < N; first += ITEM_GROUP) {
            Bits group[ITEM_GROUP];
            uint32_t found[ITEM_GROUP];
            UNROLL for (int i = 0; i < ITEM_GROUP; i++) group[i] = opaque(keys[first + i]);
            find(found, group);
            if (!is_full) {
                const StripedPrefix<N> holds(tile.length);
                UNROLL for (int i = 0; i < ITEM_GROUP; i++) {
                    found[i] = opaque(holds(first + i) ? found[i] : digit_count());
                }
            }
            UNROLL for (uint32_t &digit : found) digit = opaque(SlotCounters::offset_of(digit));
            then(found);
            UNROLL for (int i = 0; i < ITEM_GROUP; i += 2) {
                digits.pairs[(first + i) / 2] = opaque(found[i] + found[i + 1] * 0x10000);
            }
        }
    }

    DEVICE void count_by_map(Halves<N> &digits, const Bits (&keys)[N]) const {
        const CellDigits digit_at{shared_at<uint32_t>(params.shared.table),
                                  CellDigits::shift_for(level.fitted_digits)};
        with_places<Bits>(map(), level.order, [&](auto place_of) {
            const auto find = [&](auto &found, auto &group) {
                UNROLL for (int i = 0; i < ITEM_GROUP; i++) found[i] = digit_at(place_of(group[i]));
            };
            classify(digits, keys, find, [&, one = SlotCounters::own_one()](auto &found) {
                UNROLL for (const uint32_t offset : found) atomicAdd(counters().at(offset), one);
            });
        });
    }

    DEVICE void count_by_splitters(Halves<N> &digits, const Bits (&keys)[N]) const {
        const auto find = [&](auto &found, auto &group) {
            OrderedBits<Bits>{level.order}(group);
            SplitterDigits<Bits>{level.depth}(found, params.shared.table, group);
        };
        classify(digits, keys, find, [](auto &) {});
        counters().count_setting_aside(digits);
    }

    template <class Word, int Count>
    DEVICE void scatter(const Word (&words)[Count], Halves<N> &slots, int first) const {
        UNROLL for (int i = 0; i < Count; i++) {
            if (i % 2 == 0) slots.pairs[(first + i) / 2] = opaque(slots.pairs[(first + i) / 2]);
            shared_at<Word>(params.shared.items)[slots[first + i]] = words[i];
        }
        fence_for_bulk_stores();
    }

    // Stages the keys in their slots, and loads in their place the payload, if that has their width, or
    // without a payload the next tile's keys.
    DEVICE void stage_and_reload(Halves<N> &slots, Bits (&keys)[N]) const {
        if (has_slots()) scatter(keys, slots, 0);
        const bool has_payload = params.payload.base;
        const WidePass then{params, level, has_payload ? tile : upcoming, upcoming};
        if (!has_payload || params.payload.width == sizeof(Bits))
            then.load(keys, has_payload ? params.payload : level.input, 0);
    }

    // Replaces the digits by slots, and stages the keys there. In turns, a warp stages its keys while the
    // next one draws; but placing what is set aside would hold up the turns. Ends with a barrier.
    DEVICE void stage_keys(Halves<N> &digits, Bits (&keys)[N], bool in_turns) const {
        const bool sets_aside = HasSplitters && uniform(counters().set_aside());
        const uint32_t draws = uniform(in_turns ? counters().own_turn() : 0),
                       turns = in_turns ? SlotCounters::turns() + !HasSplitters : 1;
        KEEP_ROLLED for (uint32_t turn = 0; turn < turns; turn++) {
            if (turn == draws && has_slots()) {
                if (sets_aside) counters().draw_for_set_aside();
                counters().draw(digits);
            }
            if (!HasSplitters && turn == draws + in_turns) stage_and_reload(digits, keys);
            __syncthreads();
        }
        if (!HasSplitters) return;
        if (sets_aside) counters().place_set_aside(digits);
        stage_and_reload(digits, keys);
        __syncthreads();
    }

    // A bucket starts as far into its row as its runs start into their tiles, in sum.
    DEVICE void add_to_starts() const {
        uint32_t *const starts = starts_of(level, tile.segment) + 1;
        KEEP_ROLLED for (uint32_t digit = threadIdx.x; digit < digit_count(); digit += blockDim.x) {
            atomicAdd(&starts[digit], counters().run_end(digit));
        }
    }

    // Writes the staged column. It may be overwritten after wait_for_bulk_stores() and a barrier.
    template <class Word>
    DEVICE void store_staged(const column &array) const {
        Word *const target = tile_in<Word>(array);
        const Word *const staged = shared_at<Word>(params.shared.items);
        const bool is_aligned = reinterpret_cast<uintptr_t>(target) % sizeof(uint4) == 0;
        const uint32_t in_bulk = HAS_BULK_STORES && params.in_bulk && is_aligned
                                     ? tile.length * uint32_t{sizeof(Word)} / 16 * 16
                                     : 0;
        if (in_bulk && threadIdx.x == 0)
            start_bulk_store(reinterpret_cast<char *>(target), reinterpret_cast<const char *>(staged),
                             in_bulk);
        _Pragma("unroll 4") for (uint32_t slot = in_bulk / uint32_t{sizeof(Word)} + threadIdx.x;
                                 slot < tile.length; slot += blockDim.x) {
            target[slot] = staged[slot];
        }
    }

    DEVICE void free_items() const {
        wait_for_bulk_stores();
        __syncthreads();
    }

    // Ends with a barrier.
    DEVICE void stage_origins(const Halves<N> &slots) const {
        if (params.shared.origins == params.shared.items) free_items();
        if (has_slots()) {
            const uint32_t first_slot = striped_slot<N>(0);
            UNROLL for (int i = 0; i < N; i++) {
                origins()[slots[i]] = static_cast<uint16_t>(first_slot + i * WARP_THREADS);
            }
        }
        __syncthreads();
    }

    // Items of one instruction come from less than a warp's width apart. A step back of that size is rare,
    // and harmless where a run starts.
    DEVICE bool steps_back_at(uint32_t slot) const {
        if (!slot || slot >= tile.length ||
            static_cast<uint32_t>(origins()[slot - 1] - origins()[slot] - 1) >= WARP_THREADS - 1)
            return false;
        return counters().run_end(prefix_length(
                   digit_count(), [&](uint32_t digit) { return counters().run_end(digit) < slot; })) != slot;
    }

    DEVICE bool finds_disorder() const {
        bool found = false;
        KEEP_ROLLED for (uint32_t first = blocked_slot<8>(); first < tile.length; first += 8 * blockDim.x) {
            const uint4 vector = *reinterpret_cast<const uint4 *>(origins() + first);
            const uint32_t pairs[4] = {vector.x, vector.y, vector.z, vector.w};
            uint32_t previous = origins()[first - (first != 0)], least = WARP_THREADS;
            UNROLL for (const uint32_t pair : pairs) {
                least =
                    lesser(least, lesser(previous - (pair & 0xffff) - 1, (pair & 0xffff) - (pair >> 16) - 1));
                previous = pair >> 16;
            }
            if (least >= WARP_THREADS - 1) continue;
            KEEP_ROLLED for (uint32_t slot = first; slot < first + 8; slot++) found |= steps_back_at(slot);
        }
        return found;
    }

    // Orders each run's origins by odd-even transposition, and writes the tile again. Passes barriers.
    DEVICE void mend() const {
        complete_bulk_stores();
        KEEP_ROLLED for (uint32_t round = 0, swapped = 0;; round++, swapped = 0) {
            KEEP_ROLLED for (uint32_t slot = 2 * threadIdx.x + round % 2; slot < tile.length;
                             slot += 2 * blockDim.x) {
                if (!steps_back_at(slot)) continue;
                const uint16_t origin = origins()[slot];
                origins()[slot] = origins()[slot - 1];
                origins()[slot - 1] = origin;
                swapped = 1;
            }
            if (!uniform(static_cast<uint32_t>(__syncthreads_or(swapped))) && round) break;
        }
        const auto gather = [&](const column &source, const column &target) {
            KEEP_ROLLED for (uint32_t byte = threadIdx.x; byte < tile.length * source.width;
                             byte += blockDim.x) {
                tile_in<char>(target)[byte] = tile_in<char>(
                    source)[origins()[byte / source.width] * source.width + byte % source.width];
            }
        };
        gather(level.input, params.target.keys);
        if (params.payload.base) gather(params.payload, params.target.values);
        if (!params.payload.base && params.target.values.base) store_indices();
        __syncthreads();
    }

    DEVICE void store_indices() const {
        uint32_t *const target = tile_in<uint32_t>(params.target.values);
        const uint32_t first_index = tile.start;
        const uint32_t vectors = reinterpret_cast<uintptr_t>(target) % sizeof(uint4) ? 0 : tile.length / 4;
        _Pragma("unroll 4") for (uint32_t i = threadIdx.x; i < vectors; i += blockDim.x) {
            const uint2 pairs = reinterpret_cast<const uint2 *>(origins())[i];
            reinterpret_cast<uint4 *>(target)[i] =
                make_uint4(first_index + (pairs.x & 0xffff), first_index + (pairs.x >> 16),
                           first_index + (pairs.y & 0xffff), first_index + (pairs.y >> 16));
        }
        _Pragma("unroll 4") for (uint32_t slot = 4 * vectors + threadIdx.x; slot < tile.length;
                                 slot += blockDim.x) {
            target[slot] = first_index + origins()[slot];
        }
    }

    // A payload of another width than the keys follows them through the same shared memory.
    template <class Value>
    DEVICE void stage_payload(Halves<N> &slots) const {
        constexpr int AT_ONCE = sizeof(Value) > sizeof(Bits) ? WIDE_TILE_SIZE / sizeof(Value) : N;
        UNROLL for (int first = 0; first < N; first += AT_ONCE) {
            Value values[AT_ONCE];
            load(values, params.payload, first);
            if (first == 0) free_items();
            if (has_slots()) scatter(values, slots, first);
        }
    }

    // `keys` holds the payload already if that has their width, and receives the next tile's keys.
    DEVICE void move_payload(Halves<N> &slots, Bits (&keys)[N]) const {
        if (params.payload.width == sizeof(Bits)) {
            free_items();
            if (has_slots()) scatter(keys, slots, 0);
        } else {
            with_word(params.payload.width, [&](auto word) {
                if constexpr (sizeof word != sizeof(Bits)) stage_payload<decltype(word)>(slots);
            });
        }
        next().load(keys, level.input, 0);
        __syncthreads();
        with_word(params.payload.width,
                  [&](auto word) { store_staged<decltype(word)>(params.target.values); });
    }

    // Brings the segment's splitters, or its map and cells, to shared memory. A barrier must follow.
    DEVICE void enter_segment() const {
        if (!HasSplitters) fetch_struct(shared_at<key_map>(params.shared.map), &level.maps[tile.segment]);
        const void *const table = HasSplitters
                                      ? static_cast<const void *>(splitters_of<Bits>(level, tile.segment))
                                      : level.cells + size_t{tile.segment} * level.cell_count;
        const size_t size = HasSplitters ? sizeof(Bits) << level.depth : sizeof(uint32_t) * level.cell_count;
        KEEP_ROLLED for (uint32_t i = threadIdx.x; i < size / sizeof(uint4); i += blockDim.x) {
            copy_to_shared(shared_at<uint4>(params.shared.table) + i, static_cast<const uint4 *>(table) + i);
        }
        wait_for_copies();
    }

    // For the bundling, which would take longer to search in global memory.
    DEVICE void find_special_digits() const {
        const Bits ordered_keys[] = {static_cast<Bits>(level.order.sign),
                                     static_cast<Bits>(level.order.ordered_nan)};
        uint32_t found[2];
        SplitterDigits<Bits>{level.depth}(found, params.shared.table, ordered_keys);
        level.special_digits[tile.segment] = {found[0], found[1]};
    }

    // Takes the tile's keys, and leaves the next tile's in their place. The tile before may still be on its
    // way out of shared memory. True if this thread finds that the tile needs mending.
    DEVICE bool run(Bits (&keys)[N]) const {
        counters().clear();
        if (HasSplitters && tile.number == 0 && threadIdx.x == 0) find_special_digits();
        const bool is_stable = must_be_stable(keys);
        Halves<N> slots{};
        if (HasSplitters && lane_id() == 0) counters().set_aside() = 0;
        if (has_slots()) HasSplitters ? count_by_splitters(slots, keys) : count_by_map(slots, keys);
        __syncthreads();
        if (HasSplitters) counters().mark_spares();
        counters().start_runs(tile);
        free_items();

        stage_keys(slots, keys, is_stable);
        store_staged<Bits>(params.target.keys);
        add_to_starts();
        if (!is_stable) return false;

        stage_origins(slots);
        const bool is_disordered = finds_disorder();
        if (params.payload.base) {
            move_payload(slots, keys);
        } else if (params.target.values.base) {
            store_indices();
        }
        return is_disordered;
    }
};

DEVICE wide_tile tile_at(const wide_level &level, uint32_t index, uint32_t segment_before) {
    wide_tile tile = {};
    if (!level.ragged.spans) {
        const uint32_t row = index / level.tiles;
        if (row < level.rows) tile = tile_of(level, row_segment(level, row), index - row * level.tiles);
    } else if (index < tile_count(level.ragged)) {
        tile = level.listed_tiles[index];
    }
    tile.enters_segment = tile.segment != segment_before;
    return tile;
}

template <class Bits, bool HasSplitters>
DEVICE void pass(const wide_pass_params &params) {
    using Pass = WidePass<Bits, HasSplitters>;
    const wide_level &level = params.level;
    wide_tile *const tiles = shared_at<wide_tile>(params.shared.tiles);
    if (HasSplitters && (stands_by(&level.state->declined) || block_any(is_sorted_already(level)))) return;
    if (!HasSplitters && !level.split_digits && has_declined_already(&level.state->declined)) return;
    if (level.ragged.spans) wait_for_previous_kernel();  // for the list of tiles
    // The fit did not begin until the input was complete, so the first tile is loaded while it may still run.
    const wide_tile first = tile_at(level, blockIdx.x, ~0u);
    Bits keys[Pass::N];
    Pass{params, level, first, first}.load(keys, level.input, 0);
    if (threadIdx.x == 0) tiles[0] = first;
    if (!HasSplitters) wait_for_previous_kernel();
    const bool idles = !HasSplitters && (!is_wanted(level.wanted) || level.state->declined);
    if (!idles) Pass{params, level, first, first}.enter_segment();
    if (block_any(idles)) return;

    for (uint32_t turn = 0; uniform(tiles[turn].length); turn ^= 1) {
        const Pass pass{params, level, tiles[turn], tiles[turn ^ 1]};
        if (opaque(threadIdx.x) == 0)
            tiles[turn ^ 1] = tile_at(level, pass.tile.index + gridDim.x, pass.tile.segment);
        if (block_any(pass.run(keys))) {
            pass.mend();
            pass.next().load(keys, level.input, 0);  // again, so that mending has their registers
        }
        if (!uniform(uint32_t{pass.upcoming.enters_segment && pass.upcoming.length})) continue;
        pass.next().enter_segment();
        __syncthreads();
    }
    wait_for_bulk_stores();
}

KERNEL(wide_pass_32, wide_pass_params, WIDE_32_THREADS, 1) { pass<uint32_t, false>(params); }
KERNEL(wide_pass_64, wide_pass_params, 1024, 1) { pass<uint64_t, false>(params); }
KERNEL(wide_split_pass_32, wide_pass_params, WIDE_32_THREADS, 1) { pass<uint32_t, true>(params); }
KERNEL(wide_split_pass_64, wide_pass_params, 1024, 1) { pass<uint64_t, true>(params); }
