// What only a real GPU can show of unique and lexsort: graphs that replay on other data, and more keys than
// 32 bits can count. The CPU back end, which the other tests hold to the oracle, gives the graphs' answers.
#include <functional>

#include "gpu/runtime.h"
#include "support/random.h"

TEST_SUITE_BEGIN("gpu" * doctest::timeout(60));

namespace {

using Words = std::vector<uint64_t>;

// Makes the call on these keys, with all outputs in one array.
using Call =
    std::function<lanesort_status(const uint64_t *keys, uint64_t *outputs, const lanesort_exec *exec)>;
using MakeKey = uint64_t (*)(Random &random);

void capture_and_replay(const Call &call, uint64_t keys, uint64_t outputs,
                        std::initializer_list<MakeKey> inputs) {
    const Stream stream = side_stream();
    const CudaMemory device_keys = device_memory(8 * keys), device_outputs = device_memory(8 * outputs);
    const lanesort_exec exec = on_device(stream.get());
    const Graph graph(stream.get(), [&] {
        return call(reinterpret_cast<uint64_t *>(device_keys.get()),
                    reinterpret_cast<uint64_t *>(device_outputs.get()), &exec);
    });

    Random random(keys);
    Words host_keys(keys), expected(outputs), found(outputs);
    int number = 0;
    for (const MakeKey make_key : inputs) {
        for (uint64_t &key : host_keys) key = make_key(random);
        copy_and_wait(device_keys.get(), host_keys.data(), 8 * keys, stream.get());
        graph.replay();
        REQUIRE(call(host_keys.data(), expected.data(), nullptr) == LANESORT_OK);
        copy_and_wait(found.data(), device_outputs.get(), 8 * outputs, stream.get());
        number++;
        INFO("replay ", number, " on ", keys, " keys");
        CHECK(found == expected);
    }
}

uint64_t narrow(Random &random) { return random.below(200); }
uint64_t wide(Random &random) { return random.bits(); }
uint64_t few_but_wide(Random &random) { return scramble(random.below(3)); }
uint64_t constant(Random & /*random*/) { return 7; }

void replay_unique(uint64_t rows, uint64_t columns, uint64_t capacity, lanesort_grouping grouping,
                   bool with_indices, std::initializer_list<MakeKey> inputs) {
    const Call call = [=](const uint64_t *keys, uint64_t *next, const lanesort_exec *exec) {
        const auto take = [&](uint64_t count) { return (next += count) - count; };
        lanesort_unique_args args = LANESORT_UNIQUE_ARGS(.key_type = LANESORT_INT64);
        args.length = columns > 1 ? columns : rows;
        args.layout = columns > 1 ? LANESORT_LAYOUT_ROWS : LANESORT_LAYOUT_ARRAY;
        args.rows = columns > 1 ? rows : 0;
        args.keys = keys;
        args.grouping = grouping;
        args.capacity = capacity;
        args.count_out = take(1);
        args.keys_out = take(capacity * columns);
        args.counts_out = take(capacity);
        args.first_indices_out = take(capacity);
        args.offsets_out = take(capacity + 1);
        args.inverse_out = take(rows);
        if (with_indices) args.indices_out = take(rows);
        return lanesort_unique(&args, exec);
    };
    capture_and_replay(call, rows * columns, 2 + capacity * (columns + 3) + rows * (1 + with_indices),
                       inputs);
}

// The inputs lead the device to the table and to the sort by turns.
TEST_CASE("unique graphs") {
    for (const bool with_indices : {false, true}) {
        replay_unique(1001, 1, 500, LANESORT_GROUPING_DISTINCT, with_indices, {narrow, wide});
        replay_unique(2'500'001, 1, with_indices ? 1000 : 2'500'001, LANESORT_GROUPING_DISTINCT, with_indices,
                      {narrow, wide, constant, few_but_wide});
    }
    replay_unique(100'001, 3, 100'001, LANESORT_GROUPING_DISTINCT, true, {few_but_wide, narrow, wide});
    replay_unique(100'001, 1, 50'000, LANESORT_GROUPING_CONSECUTIVE, true, {few_but_wide, constant});
    for (const uint64_t groups : {256u, 5000u})
        replay_unique(131'072, 1, groups, LANESORT_GROUPING_NUMBERED, true, {narrow, constant, narrow});
}

// The list of columns is gone by the time of the replay.
TEST_CASE("lexsort graphs") {
    constexpr uint64_t ROWS = 100'001, COLUMNS = 6;
    const Call call = [](const uint64_t *keys, uint64_t *indices, const lanesort_exec *exec) {
        std::vector<lanesort_column> columns;
        for (uint64_t i = 0; i < COLUMNS; i++)
            columns.push_back(
                {sizeof(lanesort_column), LANESORT_INT64, i % 2 == 1, false, keys + i * ROWS, 0});
        const lanesort_lexsort_args args = {sizeof args,    LANESORT_INT64, ROWS,
                                            columns.data(), COLUMNS,        indices};
        return lanesort_lexsort(&args, exec);
    };
    capture_and_replay(call, ROWS * COLUMNS, ROWS, {few_but_wide, wide, narrow, constant, few_but_wide});
}

// Fives, then beyond position 2^32 two threes and a nine.
TEST_CASE("more keys than 32 bits count") {
    constexpr uint64_t FIVES = (uint64_t{1} << 32) + 1, KEYS = FIVES + 3, NONE = UINT64_MAX;
    const CudaMemory keys = device_memory(KEYS), outputs = device_memory(256);
    CUDA(cudaMemset(keys.get(), 5, FIVES));
    CUDA(cudaMemset(keys.get() + FIVES, 3, 2));
    CUDA(cudaMemset(keys.get() + FIVES + 2, 9, 1));
    const auto check_groups = [&](lanesort_grouping grouping, const Words &expected) {
        auto *const words = reinterpret_cast<uint64_t *>(outputs.get());
        const uint64_t groups = (expected.size() - 1) / 2;
        const lanesort_unique_args args =
            LANESORT_UNIQUE_ARGS(.key_type = LANESORT_UINT8, .length = KEYS, .keys = keys.get(),
                                 .count_out = words, .capacity = groups, .counts_out = words + 1,
                                 .first_indices_out = words + 1 + groups, .grouping = grouping);
        const lanesort_exec exec = on_device();
        REQUIRE(lanesort_unique(&args, &exec) == LANESORT_OK);
        Words found(expected.size());
        copy_and_wait(found.data(), words, 8 * found.size(), nullptr);
        CAPTURE(grouping);
        CHECK(found == expected);
    };
    check_groups(LANESORT_GROUPING_DISTINCT, {3, 2, FIVES, 1, FIVES, 0, FIVES + 2});
    check_groups(LANESORT_GROUPING_CONSECUTIVE, {3, FIVES, 2, 1, 0, FIVES, FIVES + 2});
    check_groups(LANESORT_GROUPING_NUMBERED,
                 {10,   0,    0,    0,     2,    0, FIVES, 0,    0,    0,        1,  //
                  NONE, NONE, NONE, FIVES, NONE, 0, NONE,  NONE, NONE, FIVES + 2});
}

}  // namespace
