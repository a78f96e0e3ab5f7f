// The plain radix sort of long segments, in one launch: one read that counts every digit place, then a stable
// pass with look-back for each place that varies. Segments go in batches, which bounds the histograms'
// memory.
#pragma once

#include "gpu/sort/radix/state.cuh"

template <class Tiles>
struct RadixSort {
    static constexpr uint32_t PLACES = Tiles::PLACES, COUNTS = PLACES * MAX_DIGITS;

    const radix_params &params;
    const Tiles tiles{{params}};

    DEVICE void clear_histogram(uint32_t batch_span) const {
        for (uint32_t i = threadIdx.x; i < COUNTS; i += blockDim.x) tiles.histogram(batch_span)[i] = 0;
    }

    // Counts on chip, and adds to a segment's histogram on leaving the segment.
    DEVICE void count_tiles(const Batch &batch, uint64_t first, uint64_t end) const {
        clear_counters(tiles.counters(), COUNTS);
        __syncthreads();
        for (uint64_t index = first; index < end; index++) {
            const RadixTile tile = batch.tile_at(params, index);
            if (threadIdx.x < MAX_DIGITS) LookBack{params, tile.batch_tile, tile.segment_tile, 0}.reset();
            tiles.count_tile(tile);
            if (index + 1 < end && tile.offset + tile.length < tile.segment.length) continue;
            __syncthreads();
            for (uint32_t i = threadIdx.x; i < COUNTS; i += blockDim.x) {
                if (tiles.counters()[i])
                    atomicAdd(&tiles.histogram(tile.batch_span)[i], counter64{tiles.counters()[i]});
                tiles.counters()[i] = 0;
            }
            __syncthreads();
        }
    }

    // Turns a segment's counts into starts, a warp for each place, and records the places that vary.
    DEVICE void scan_histogram(const Batch &batch, uint32_t batch_span, uint32_t *varying) const {
        constexpr int PER_LANE = MAX_DIGITS / WARP_THREADS, LOW_BITS = 24;
        if (warp_id() >= PLACES) return;
        const uint64_t length = span_at(params, batch.first_span + batch_span).length;
        counter64 *const own = tiles.histogram(batch_span) + threadIdx.x * PER_LANE;
        uint64_t counts[PER_LANE], total = 0;
        bool varies = false;
        UNROLL for (int i = 0; i < PER_LANE; i++) {
            counts[i] = own[i];
            total += counts[i];
            varies |= counts[i] && counts[i] != length;
        }
        const uint32_t low = warp_inclusive_sum(static_cast<uint32_t>(total % (1u << LOW_BITS)));
        const uint64_t high = warp_inclusive_sum(static_cast<uint32_t>(total >> LOW_BITS));
        uint64_t start = (high << LOW_BITS) + low - total;
        UNROLL for (int i = 0; i < PER_LANE; i++) {
            own[i] = start;
            start += counts[i];
        }
        if (__any_sync(~0u, varies) && lane_id() == 0) atomicOr(varying, 1u << warp_id());
    }

    // Thread 0 changes the block's state, between two barriers.
    template <class Change>
    static DEVICE void update(Change change) {
        __syncthreads();
        if (threadIdx.x == 0) change();
        __syncthreads();
    }

    // varying() points to a zeroed word for this batch.
    template <class Varying>
    DEVICE void sort_batch(RadixState &state, Varying varying) const {
        Phases &phases = state.phases;
        const Batch &batch = state.batch;
        phases.run(batch.spans, [&](uint64_t unit) { clear_histogram(static_cast<uint32_t>(unit)); });
        phases.run(batch.units, [&](uint64_t unit) {
            count_tiles(batch, unit * batch.tiles_per_unit,
                        lesser((unit + 1) * batch.tiles_per_unit, batch.tiles));
        });
        phases.run(batch.spans,
                   [&](uint64_t unit) { scan_histogram(batch, static_cast<uint32_t>(unit), varying()); });
        update([&] {
            phases.wait_for_earlier_phases();
            state.move.begin(params, load_relaxed(varying()));
        });
        while (state.move.index < state.move.count) {
            phases.run(
                batch.tiles, [&](uint64_t unit) { state.tile = batch.tile_at(params, unit); },
                [&](uint64_t) { tiles.move_tile(state.move, batch, state.tile); });
            update([&] { state.move.advance(params); });
        }
    }

    DEVICE void run() const {
        wait_for_previous_kernel();
        if (params.survey && !(params.survey->flags & SURVEY_UNSORTED)) return;
        if (params.list.spans && !span_count(params.list)) return;
        RadixState &state = *shared_at<RadixState>(params.shared.state);
        update([&] {
            state.phases.begin(params.progress);
            state.batch.select(params, 0);
        });
        while (state.batch.spans) {
            sort_batch(state, [&] {
                return params.varying + static_cast<uint32_t>(state.batch.first_span) / params.batch_spans;
            });
            update([&] { state.batch.select(params, state.batch.first_span + state.batch.spans); });
        }
    }
};
