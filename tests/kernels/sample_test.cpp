// The split's work on a sample of 32-bit keys, at sizes that emulated sorts seldom reach. A fault there may
// only unbalance the buckets, which no test of a sort's result would see.
#include <algorithm>
#include <type_traits>

#include "emulator/cuda_shim.h"
#include "emulator/grid.h"
#include "gpu/sort/partition/params.h"
#include "sort/patterns.h"
#include "support/test.h"

extern "C" {
#include "core/types.h"
}

namespace {

#include "gpu/sort/partition/sample_sort.cuh"
#include "gpu/sort/partition/splitters.cuh"

constexpr uint32_t SAMPLES_PER_DIGIT = 32;

struct Split {
    split_params params = {};
    std::vector<uint32_t> keys, sorted;
    level_segment segment = {};
    uint64_t splitters[MAX_DIGITS] = {};
    uint4 cells[MAX_DIGITS] = {};
};

void split_sample(const void *argument) {
    Split &split = **static_cast<Split *const *>(argument);
    const split_params &params = split.params;
    const SingleShape shape(static_cast<uint32_t>(split.keys.size()));
    uint32_t *const samples = shared_at<uint32_t>(params.shared.samples);
    if (threadIdx.x == 0) std::copy(split.keys.begin(), split.keys.end(), samples);
    __syncthreads();
    const auto ordered_at = sort_samples(params, samples, shape);
    for (uint32_t place = threadIdx.x; place < shape.length; place += blockDim.x)
        split.sorted[place] = ordered_at(place);
    SplitterChoice<uint32_t>{params.order, shape.length, params.max_digits,
                             shared_at<uint4>(params.shared.cells),
                             shared_at<uint32_t>(params.shared.scan_storage)}
        .build(split.segment, params.level, 0, ordered_at);
}

// Checks that the sample comes out sorted.
level_segment run_split(const std::string &name, const Keys &keys, const key_order &order, uint32_t threads,
                        Random &random) {
    const auto count = static_cast<uint32_t>(keys.size());
    Split split;
    split.keys.assign(keys.begin(), keys.end());
    split.sorted.resize(count);
    split_params &params = split.params;
    params.order = order;
    params.max_digits = std::clamp<uint32_t>(count / SAMPLES_PER_DIGIT, MIN_DIGITS, MAX_DIGITS - 1);
    params.level.splitters = split.splitters;
    params.level.cells = reinterpret_cast<uint8_t *>(split.cells);
    params.shared.packed = 4 * ITEMS_PER_THREAD * threads;
    params.shared.cells = params.shared.packed + 4 * ITEMS_PER_THREAD * threads;
    params.shared.scan_storage = params.shared.cells + params.max_digits * CELLS_PER_DIGIT;

    Split *const argument = &split;
    const std::string problem =
        emulator::run_grid({split_sample, &argument, 1, threads,
                            params.shared.scan_storage + SCAN_STORAGE_SIZE, false, random.bits()});
    std::vector<uint32_t> expected;
    for (const uint64_t key : keys) expected.push_back(static_cast<uint32_t>(ordered_bits(&order, key)));
    std::sort(expected.begin(), expected.end());
    INFO(name, ", ", count, " samples");
    CHECK(problem == "");
    CHECK(split.sorted == expected);
    return split.segment;
}

TEST_CASE("every pattern is sorted") {
    Random random(1);
    for (const Pattern &pattern : patterns()) {
        for (const uint32_t count : {16u, 256u, 2048u, 8192u}) {
            const bool floats = pattern.suits == Suits::floats || random.one_in(2);
            const KeyType &type = key_type(floats ? LANESORT_FLOAT32 : LANESORT_INT32);
            const uint32_t threads = std::max(count / ITEMS_PER_THREAD, random.pick({32u, 96u, 512u}));
            const key_order order = key_order_for(type.id, random.one_in(2), true);
            run_split(pattern.name, make_keys(pattern, type, count, random), order, threads, random);
        }
    }
}

TEST_CASE("any number of warps sorts its pivots") {
    static uint32_t words[2 * 512];
    Random random(4);
    for (uint32_t threads = WARP_THREADS; threads <= 512; threads += WARP_THREADS) {
        for (uint32_t &word : words) word = static_cast<uint32_t>(random.below(1000));
        const auto sort = [](const void *argument) {
            uint32_t own[] = {words[2 * threadIdx.x], words[2 * threadIdx.x + 1]};
            sort_across_block(own, *static_cast<const uint32_t *>(argument), shared_at<uint32_t>(0));
            std::copy_n(own, 2, words + 2 * threadIdx.x);
        };
        std::vector<uint32_t> expected(std::begin(words), std::end(words));
        std::sort(expected.begin(), expected.begin() + 2 * threads);
        const std::string problem =
            emulator::run_grid({sort, &threads, 1, 512, 16 * threads, false, random.bits()});
        CAPTURE(threads);
        CHECK(problem == "");
        CHECK(std::equal(expected.begin(), expected.end(), words));
    }
}

// A map that failed to spread some keys would still sort them, but in quadratic time.
TEST_CASE("quantiles leave no bin overfull") {
    constexpr uint32_t THREADS = 256, LENGTH = THREADS * ITEMS_PER_THREAD - 100;
    static uint32_t tile[THREADS * ITEMS_PER_THREAD], fullest;
    const auto place = [](const void *) {
        const uint32_t length = LENGTH;
        const CountingSort counting{{shared_at<uint32_t>(0)},
                                    shared_at<uint32_t>(sizeof tile),
                                    shared_at<uint32_t>(2 * sizeof tile),
                                    length};
        Packed words = {};
        Bounds<uint32_t> bounds;
        for_held_slots<ITEMS_PER_THREAD>(
            length, [&](int i) { bounds.add(words[i] = tile[striped_slot<ITEMS_PER_THREAD>(i)]); });
        over_block(bounds, counting.scratch().kept_bounds);
        fullest = place_by_quantiles(words, counting);
    };
    Random random(2);
    for (const Pattern &pattern : patterns()) {
        const KeyType &type = key_type(pattern.suits == Suits::floats ? LANESORT_FLOAT32 : LANESORT_UINT32);
        std::ranges::transform(make_keys(pattern, type, LENGTH, random), tile,
                               [](uint64_t key) { return static_cast<uint32_t>(key); });
        INFO(std::string(pattern.name));
        CHECK(emulator::run_grid({place, &fullest, 1, THREADS, 2 * sizeof tile + SCAN_STORAGE_SIZE, false,
                                  random.bits()}) == "");
        CHECK(fullest <= OVERFULL);
    }
}

TEST_CASE("infinities and NaNs need no search") {
    Random random(3);
    const KeyType &type = key_type(LANESORT_FLOAT32);
    for (const uint64_t end : {type.infinity(), type.sign() | type.infinity(), type.infinity() + 1}) {
        for (const bool descending : {false, true}) {
            Keys keys = make_keys(pattern_named("normal"), type, 8192, random);
            std::fill_n(keys.begin() + 1000, 800, end);
            const level_segment segment =
                run_split("a run", keys, key_order_for(type.id, descending, true), 512, random);
            CAPTURE(end);
            CHECK(segment.depth == 0);
            CHECK(segment.ends_apart);
        }
    }
}

}  // namespace
