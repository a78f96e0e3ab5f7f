// What only a real GPU can show of lanesort_top_k.
#include "gpu/runtime.h"
#include "sort/patterns.h"

TEST_SUITE_BEGIN("gpu" * doctest::timeout(60));

namespace {

// The largest keys of device arrays, on a stream of its own.
struct DeviceTopK {
    DeviceTopK(lanesort_type type, uint64_t rows, uint64_t length, uint64_t k)
        : keys(device_memory(rows * length * lanesort_type_size(type))),
          lengths(device_memory(rows * sizeof(int64_t))),
          indices(device_memory(rows * k * sizeof(int64_t))) {
        args =
            LANESORT_TOP_K_ARGS(.key_type = type, .length = length, .k = k, .keys = keys.get(),
                                .indices_out = indices.get(), .layout = LANESORT_LAYOUT_ROWS, .rows = rows);
    }

    void check_indices(const std::vector<uint64_t> &expected) const {
        std::vector<uint64_t> found(expected.size());
        copy_and_wait(found.data(), indices.get(), found.size() * sizeof(uint64_t), stream.get());
        INFO("the top ", args.k, " of ", args.length);
        CHECK(found == expected);
    }

    Stream stream = side_stream();
    CudaMemory keys, lengths, indices;
    lanesort_top_k_args args{};
    lanesort_exec exec = on_device(stream.get());
};

// Draws and uploads keys and lengths, and returns the right indices.
std::vector<uint64_t> load(const DeviceTopK &top, const Pattern &pattern, Random &random) {
    const Ordering ordering = {&key_type(LANESORT_FLOAT32), true};
    const Keys keys = make_keys(pattern, *ordering.type, top.args.rows * top.args.length, random);
    const std::vector<uint32_t> narrow(keys.begin(), keys.end());
    std::vector<uint64_t> lengths, expected;
    for (uint64_t row = 0; row < top.args.rows; row++) {
        lengths.push_back(row % 2 ? random.below(top.args.length) : top.args.length);
        std::vector<uint64_t> positions =
            sorted_positions(ordering, &keys[row * top.args.length], lengths.back());
        positions.resize(top.args.k, UINT64_MAX);
        expected.insert(expected.end(), positions.begin(), positions.end());
    }
    copy_and_wait(top.keys.get(), narrow.data(), narrow.size() * sizeof(uint32_t), top.stream.get());
    copy_and_wait(top.lengths.get(), lengths.data(), lengths.size() * sizeof(uint64_t), top.stream.get());
    return expected;
}

// Each method, replayed on other keys and other lengths.
TEST_CASE("graphs") {
    Random random(1);
    for (const auto &[length, k] : {std::pair<uint64_t, uint64_t>{300, 8}, {100'001, 50}, {100'001, 6000}}) {
        DeviceTopK top(LANESORT_FLOAT32, 4, length, k);
        top.args.lengths = top.lengths.get();
        const Graph graph(top.stream.get(), [&] { return lanesort_top_k(&top.args, &top.exec); });
        for (const char *pattern : {"normal", "constant", "sorted", "dense_specials"}) {
            const std::vector<uint64_t> expected = load(top, pattern_named(pattern), random);
            graph.replay();
            top.check_indices(expected);
        }
    }
}

// All keys tie but three, of which the largest is the last.
TEST_CASE("positions beyond 32 bits") {
    for (const uint64_t length : {(uint64_t{1} << 32) - 1, (uint64_t{1} << 32) + 1001})
        for (const uint64_t k : {100u, 10'000u}) {
            const DeviceTopK top(LANESORT_UINT8, 1, length, k);
            std::vector<uint64_t> expected = {length - 1, length / 2, length - 500};
            CUDA(cudaMemsetAsync(top.keys.get(), 1, length, top.stream.get()));
            for (const int i : {0, 1, 2})
                CUDA(cudaMemsetAsync(top.keys.get() + expected[size_t(i)], 9 - i, 1, top.stream.get()));
            while (expected.size() < k) expected.push_back(expected.size() - 3);
            REQUIRE(lanesort_top_k(&top.args, &top.exec) == LANESORT_OK);
            top.check_indices(expected);
        }
}

}  // namespace
