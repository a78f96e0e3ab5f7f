// Codes for long runs of rows that share long prefixes, as sparse or padded rows do.
//
// Each run gets a reference row. A row's code lists where and by how much it deviates from that, from the
// left and as far as the code has room, so columns that agree cost no bits. Such codes order as the rows do,
// whatever the reference is: it only decides how many ties they break.
#include "gpu/device/random.cuh"
#include "gpu/device/warp.cuh"
#include "gpu/lexsort/long_runs.cuh"
#include "gpu/lexsort/row_codes.cuh"

struct DeviationCode {
    uint64_t code;
    uint32_t room;  // the low bits of the code that are still free

    // Takes the low `bits` bits of the value, at most 63, and drops those that do not fit.
    DEVICE void append(uint64_t value, uint32_t bits) {
        const uint32_t taken = lesser(bits, room);
        room -= taken;
        if (taken) code |= (value & ((uint64_t{1} << bits) - 1)) >> (bits - taken) << room;
    }

    // Rows that fall below the reference come first, the earliest first. Those that rise above it come last,
    // the earliest last. Between them lie the rows that deviate no more, whose `column` is `columns`.
    DEVICE void append_column(uint64_t column, uint64_t columns, bool below) {
        append(below ? column : 2 * columns - column, bit_length(2 * columns));
    }

    // The place of the leading one, then the bits after it, so that small distances take few bits.
    DEVICE void append_distance(uint64_t distance, bool below) {
        const uint32_t bits = bit_length(distance) - 1;
        append(below ? ~bits : bits, 6);
        append(below ? ~distance : distance, bits);
    }
};

// Yields a run's reference, 32 columns at a time and one a lane: the key that two of three drawn rows share.
// Where all three differ, odd rounds repeat the last shared key, which continues a padding. Even rounds take
// a drawn row's key, which lies close to the others.
struct Reference {
    uint64_t rows[3];
    bool repeats;
    uint64_t last_shared = 0;

    DEVICE uint64_t next(const key_column &source) {
        uint64_t keys[3];
        load_ordered(keys, source, [&](int i) { return rows[i]; });
        const uint64_t own = keys[1] == keys[2] ? keys[1] : keys[0];
        if (!repeats) return own;
        const uint32_t shared =
            __ballot_sync(~0u, own == keys[1] || own == keys[2]) & (2 * lanes_below() + 1);
        const uint64_t nearest = __shfl_sync(~0u, own, shared ? top_bit(shared) : 0);
        const uint64_t key = shared ? nearest : last_shared;
        last_shared = __shfl_sync(~0u, key, WARP_THREADS - 1);
        return key;
    }
};

// Each lane owns a row's code, but the warp reads the rows together, in whole lines. Returns whether any row
// deviates.
DEVICE bool append_deviations(DeviationCode &own, uint64_t own_row, const key_rows &rows, uint64_t first,
                              Reference reference) {
    bool deviates = false;
    KEEP_ROLLED for (; first < rows.columns && __any_sync(~0u, own.room != 0); first += WARP_THREADS) {
        const key_column source = key_column_at(&rows, lesser(first + lane_id(), rows.columns - 1));
        const uint64_t expected = reference.next(source);
        KEEP_ROLLED for (uint32_t open = __ballot_sync(~0u, own.room != 0); open; open &= open - 1) {
            const uint32_t owner = trailing_zeros(open);
            const uint64_t row = __shfl_sync(~0u, own_row, owner);
            uint64_t key[1];
            load_ordered(key, source, [&](int) { return row; });
            uint32_t differing = __ballot_sync(~0u, key[0] != expected && first + lane_id() < rows.columns);
            for (; differing && __shfl_sync(~0u, own.room, owner); differing &= differing - 1) {
                const uint32_t lane = trailing_zeros(differing);
                const uint64_t found = __shfl_sync(~0u, key[0], lane),
                               wanted = __shfl_sync(~0u, expected, lane);
                deviates = true;
                if (lane_id() != owner) continue;
                own.append_column(first + lane, rows.columns, found < wanted);
                own.append_distance(found < wanted ? wanted - found : found - wanted, found < wanted);
            }
        }
    }
    own.append_column(rows.columns, rows.columns, false);
    return deviates;
}

// Fills the bits that encode_ties left free, for the rows of the previous round's long runs.
KERNEL(encode_deviations, ties_params, 256, 3) {
    wait_for_previous_kernel();
    rows_state &state = *params.state;
    tie_round &round = state.rounds[params.round];
    if (!round.wanted || !round.deviation_bits) return;
    const span_list list = long_runs(params, params.round - 1);
    const uint32_t first_column = first_open_column(state, round.sorted_bits);

    KEEP_ROLLED for (uint64_t tile = blockIdx.x; tile < (*list.size & SPAN_TILES_MASK); tile += gridDim.x) {
        const span &run = *run_of_tile(list, tile);
        const uint64_t offset = (tile - run.first_tile) * blockDim.x + threadIdx.x;
        const bool holds = offset < run.length;
        const uint64_t place = run.start + (holds ? offset : 0);
        Reference reference{{}, params.round % 2 == 1};
        UNROLL for (uint32_t i = 0; i < 3; i++) {
            const auto limit = static_cast<uint32_t>(lesser<uint64_t>(run.length, ~0u));
            reference.rows[i] =
                position_at(params.indices, run.start + draw_below(3 * params.round + i, limit));
        }
        DeviationCode own{0, holds ? round.deviation_bits : 0};
        const bool deviates =
            append_deviations(own, position_at(params.indices, place), params.rows, first_column, reference);
        if (holds) params.codes[place] |= own.code;
        if (deviates && lane_id() == 0) store_relaxed(&round.deviates, 1u);
    }
}
