// Chooses the splitters of each row, if the fit has declined. It has left a sample in sorted batches. A
// sample's rank among all is the sum of its ranks in the batches, and those at even steps of rank are the
// splitters. So the whole card shares the work, and no warp waits for another.
//
// This launch also makes the survey. A launch of its own would delay smooth keys, even with nothing to do.
#include "gpu/device/standby.cuh"
#include "gpu/sort/survey/survey.cuh"
#include "gpu/sort/wide/segments.cuh"
#include "gpu/sort/wide/splitters.cuh"

// Samples that tie keep the order in which they lie.
template <class Bits>
DEVICE uint32_t rank_of(const Bits *samples, const wide_sample &sample, uint32_t own) {
    constexpr int AT_ONCE = 9;
    const uint32_t total = sample.batches * sample.length, own_batch = own & ~(sample.length - 1);
    const Bits ordered = samples[own];
    uint32_t rank = own - own_batch;
    KEEP_ROLLED for (uint32_t first = 0; first < total; first += AT_ONCE * sample.length) {
        uint32_t places[AT_ONCE];
        // A batch's samples below its limit come first. A limit that wraps to 0 is put right below.
        Bits limits[AT_ONCE];
        UNROLL for (int i = 0; i < AT_ONCE; i++) {
            places[i] = lesser(first + i * sample.length, total - sample.length);
            limits[i] = ordered + (places[i] < own_batch);
        }
        KEEP_ROLLED for (uint32_t step = sample.length / 2; step; step /= 2) {
            const Bits *const probes = opaque(samples + step - 1);
            UNROLL for (int i = 0; i < AT_ONCE; i++) {
                places[i] += __ldg(probes + places[i]) < limits[i] ? step : 0;
            }
        }
        UNROLL for (int i = 0; i < AT_ONCE; i++) {
            const uint32_t batch = first + i * sample.length;
            const uint32_t found = places[i] - batch + (__ldg(samples + places[i]) < limits[i]);
            rank += batch >= total || batch == own_batch ? 0 : limits[i] < ordered ? sample.length : found;
        }
    }
    return rank;
}

template <class Bits>
DEVICE void split(const wide_split_params &params) {
    const wide_level &level = params.level;
    if (stands_by(&level.state->declined)) return;
    survey_tiles<Bits>(params.survey);

    const uint32_t blocks_a_row = gridDim.x / level.rows, row = blockIdx.x / blocks_a_row;
    const uint32_t total = params.sample.batches * params.sample.length, gaps = level.split_digits / 2;
    const Bits *const samples = static_cast<const Bits *>(params.sample.ordered_keys) + size_t{row} * total;
    Bits *const tree = splitters_of<Bits>(level, row);
    for (uint32_t own = (warp_id() * blocks_a_row + blockIdx.x % blocks_a_row) * WARP_THREADS + lane_id();
         own < total; own += blocks_a_row * blockDim.x) {
        const uint32_t rank = rank_of(samples, params.sample, own), number = rank * gaps / total;
        if ((rank + 1) * gaps / total > number && number + 1 < gaps)
            tree[tree_node(number, level.depth)] = samples[own];
        // There are more samples than digits, so they can share out the padding and the clearing.
        if (own + 1 >= gaps && own < 1u << level.depth)
            tree[own + 1 < 1u << level.depth ? tree_node(own, level.depth) : 0] = ~Bits{0};
        if (own <= level.split_digits) starts_of(level, row)[own] = 0;
    }
}

KERNEL(wide_split_32, wide_split_params, 256, 3) { split<uint32_t>(params); }
KERNEL(wide_split_64, wide_split_params, 256, 3) { split<uint64_t>(params); }
