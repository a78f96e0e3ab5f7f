// The steps with which every way of filtering ends.
#pragma once

#include "gpu/filter/part.cuh"
#include "lanesort.h"

// One block of each row calls this.
DEVICE void check_parameters(const LogitRow &row) {
    if (threadIdx.x != 0) return;
    const filter_job &job = row.params.job;
    bool is_bad = job.row_top_p && !is_probability(job.row_top_p[row.row]);
    is_bad |= job.row_temperature && !is_temperature(job.row_temperature[row.row]);
    if (job.row_top_k) {
        is_bad |= (job.top_k_width == 4 ? static_cast<const int32_t *>(job.row_top_k)[row.row]
                                        : static_cast<const int64_t *>(job.row_top_k)[row.row]) < 1;
    }
    if (is_bad && job.status_out) *job.status_out = LANESORT_INVALID_ARGUMENT;
}

template <class Logit>
DEVICE Logit *output_of(const LogitRow &row) {
    return static_cast<Logit *>(row.params.job.logits_out) + row.row * row.params.job.out.stride;
}

DEVICE uint32_t masked_logit(const LogitRow &row) {
    return static_cast<uint32_t>(minus_infinity(&row.params.job.order));
}

// At the positions of the tile's items. The output leaves the cache first, since the input is read again.
template <int N>
DEVICE void store_logits(const LogitRow &row, const KeyTile<uint32_t> &tile, const uint32_t (&logits)[N]) {
    with_word<2, 4>(row.params.job.order.width, [&](auto word) {
        using Logit = decltype(word);
        Logit *const out = opaque(output_of<Logit>(row) + tile.first);
        if (tile.held == ALL_ITEMS<N>) {
            UNROLL for (int i = 0; i < N; i++) __stcs(out + i * WARP_THREADS, static_cast<Logit>(logits[i]));
            return;
        }
        UNROLL for (int i = 0; i < N; i++) {
            if (tile.held >> i & 1) out[i * WARP_THREADS] = static_cast<Logit>(logits[i]);
        }
    });
}

// Copies a share, with -inf for the entries beyond `cut`.
DEVICE void mask(const LogitRow &row, const KeyShare<uint32_t> &share, Entry cut) {
    constexpr int N = KeyTile<uint32_t>::N;
    share.stretch.for_each_start<N, BACKWARD>([&](uint32_t start) {
        KeyTile<uint32_t> tile;
        share.load_bits(tile, start);
        uint32_t logits[N];
        UNROLL for (int i = 0; i < N; i++) logits[i] = tile.ordered[i];
        share.order_tile(tile);
        const uint32_t stays = tile.below(cut + 1);
        UNROLL for (int i = 0; i < N; i++) logits[i] = stays >> i & 1 ? logits[i] : masked_logit(row);
        store_logits(row, tile, logits);
    });
}
