// Keys that lie beyond element 2^32 of their array, on the CPU and on the emulator. Segments, rows and
// strides leave the rest of an array alone, so it costs addresses but hardly any memory.
#include <sys/mman.h>

#include <algorithm>
#include <numeric>

#include "calls/fixture.h"

namespace {

constexpr uint64_t FAR = uint64_t{1} << 32;
constexpr lanesort_type TYPES[] = {LANESORT_UINT8, LANESORT_FLOAT16, LANESORT_INT32, LANESORT_FLOAT64};

class SparseArray {
public:
    SparseArray(uint64_t count, size_t width)
        : width_(width),
          size_(count * width + 1),
          start_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                      0)) {
        REQUIRE(start_ != MAP_FAILED);
    }
    SparseArray(const SparseArray &) = delete;
    SparseArray &operator=(const SparseArray &) = delete;
    ~SparseArray() { munmap(start_, size_); }

    void *start() const { return start_; }

    void write(uint64_t first, const Keys &values, uint64_t stride = 1) const {
        for (size_t i = 0; i < values.size(); i++) std::memcpy(at(first + i * stride), &values[i], width_);
    }

    Keys read(uint64_t first, uint64_t count) const {
        Keys values(count);
        for (size_t i = 0; i < count; i++) std::memcpy(&values[i], at(first + i), width_);
        return values;
    }

private:
    char *at(uint64_t element) const { return static_cast<char *>(start_) + element * width_; }

    size_t width_, size_;
    void *start_;
};

// Random keys, and the oracle's answer.
struct Sequence {
    Sequence(const Ordering &ordering, uint64_t length, Random &random)
        : keys(make_keys(pattern_named("uniform"), *ordering.type, length, random)),
          positions(length),
          order(sorted_positions(ordering, keys.data(), length)) {
        std::iota(positions.begin(), positions.end(), 0);
        for (const uint64_t position : order) sorted.push_back(keys[position]);
    }

    Keys keys, positions, order, sorted;
};

Keys front(const Keys &values, uint64_t count) {
    return {values.begin(), values.begin() + static_cast<ptrdiff_t>(count)};
}

// The emulator's device memory is the host's, so a workspace can be sparse too.
template <class Args>
void call(lanesort_status (*operation)(const Args *, const lanesort_exec *),
          lanesort_status (*query)(const Args *, const lanesort_exec *, size_t *), Args args, Path path) {
    Random random(1);
    args.struct_size = sizeof args;
    lanesort_exec exec = make_exec({0, path, 1}, random);
    REQUIRE(query(&args, &exec, &exec.workspace_size) == LANESORT_OK);
    const SparseArray workspace(exec.workspace_size, 1);
    exec.workspace = workspace.start();
    REQUIRE(operation(&args, &exec) == LANESORT_OK);
}

// Calls check(path, type, random) on each back end with keys of each width.
template <class Check>
void on_each_path(Check check) {
    tuning_force(&TUNING_227K);
    Random random(1);
    for (const Path path : {Path::cpu, Path::device})
        for (const lanesort_type type : TYPES) {
            emulator::device = {};
            INFO(std::string(key_type(type).name), ", ", describe_setting({0, path}));
            check(path, key_type(type), random);
        }
}

// Each length takes another method. The first segment lies across element 2^32, and the second beyond it.
TEST_CASE("segments") {
    on_each_path([](Path path, const KeyType &type, Random &random) {
        for (const uint64_t length : {7u, 200u, 5000u, 20'000u}) {
            CAPTURE(length);
            const uint64_t offsets[] = {FAR - length / 2, FAR - length / 2 + length,
                                        FAR - length / 2 + 2 * length};
            const SparseArray keys(offsets[2], type.width), payload(offsets[2], 4);
            const Sequence parts[] = {{{&type}, length, random}, {{&type}, length, random}};
            for (const size_t i : {0u, 1u}) {
                keys.write(offsets[i], parts[i].keys);
                payload.write(offsets[i], parts[i].positions);
            }
            const lanesort_payload moved = {sizeof moved, payload.start(), payload.start(), 4};
            call(lanesort_sort, lanesort_sort_workspace_size,
                 LANESORT_SORT_ARGS(.key_type = type.id, .length = offsets[2], .keys = keys.start(),
                                    .keys_out = keys.start(), .payloads = &moved, .payload_count = 1,
                                    .layout = LANESORT_LAYOUT_SEGMENTS, .segments = 2, .offsets = offsets),
                 path);
            for (const size_t i : {0u, 1u}) {
                CHECK(keys.read(offsets[i], length) == parts[i].sorted);
                CHECK(payload.read(offsets[i], length) == parts[i].order);
            }
        }
    });
}

// Two rows, a little over 2^32 elements apart.
struct FarRows {
    static constexpr uint64_t STRIDE = FAR + 3;

    FarRows(const Ordering &ordering, uint64_t length, Random &random)
        : rows{{ordering, length, random}, {ordering, length, random}},
          keys(STRIDE + length, ordering.type->width),
          keys_out(STRIDE + length, ordering.type->width),
          indices(STRIDE + length, 8) {
        for (const size_t i : {0u, 1u}) keys.write(i * STRIDE, rows[i].keys);
    }

    template <class Args>
    Args arguments(const KeyType &type) const {
        Args args{};
        args.key_type = type.id;
        args.length = rows[0].keys.size();
        args.keys = keys.start();
        args.keys_out = keys_out.start();
        args.indices_out = indices.start();
        args.layout = LANESORT_LAYOUT_ROWS;
        args.rows = 2;
        args.row_stride = args.out_row_stride = STRIDE;
        return args;
    }

    void check_first(uint64_t count) const {
        INFO("the first ", count, " of ", rows[0].keys.size());
        for (const size_t i : {0u, 1u}) {
            CHECK(keys_out.read(i * STRIDE, count) == front(rows[i].sorted, count));
            CHECK(indices.read(i * STRIDE, count) == front(rows[i].order, count));
        }
    }

    Sequence rows[2];
    SparseArray keys, keys_out, indices;
};

TEST_CASE("sorted rows") {
    on_each_path([](Path path, const KeyType &type, Random &random) {
        for (const auto &[length, algorithm] : {std::pair{7u, LANESORT_ALGORITHM_AUTO},
                                                {200u, LANESORT_ALGORITHM_AUTO},
                                                {5000u, LANESORT_ALGORITHM_AUTO},
                                                {17'000u, LANESORT_ALGORITHM_AUTO},
                                                {30'000u, LANESORT_ALGORITHM_AUTO},
                                                {17'000u, LANESORT_ALGORITHM_BITONIC}}) {
            const FarRows far({&type}, length, random);
            const SparseArray payload(FarRows::STRIDE + length, 3);  // which follows the indices
            for (const size_t i : {0u, 1u}) payload.write(i * FarRows::STRIDE, far.rows[i].positions);
            const lanesort_payload moved = {sizeof moved, payload.start(), payload.start(), 3};
            auto args = far.arguments<lanesort_sort_args>(type);
            args.algorithm = algorithm;
            args.payloads = &moved;
            args.payload_count = 1;
            call(lanesort_sort, lanesort_sort_workspace_size, args, path);
            far.check_first(length);
            REQUIRE(payload.read(FarRows::STRIDE, length) == far.rows[1].order);
        }
    });
}

TEST_CASE("top k of rows") {
    on_each_path([](Path path, const KeyType &type, Random &random) {
        for (const auto &[length, k] : {std::pair{200u, 8u}, {40'000u, 50u}, {5000u, 4500u}}) {
            const FarRows far({&type, true}, length, random);
            auto args = far.arguments<lanesort_top_k_args>(type);
            args.k = k;
            call(lanesort_top_k, lanesort_top_k_workspace_size, args, path);
            far.check_first(k);
        }
    });
}

// A column of a very wide table, for lexsort and as the rows of unique.
TEST_CASE("strided column") {
    on_each_path([](Path path, const KeyType &type, Random &random) {
        constexpr uint64_t LENGTH = 100, STRIDE = FAR / 16 + 3;
        const Sequence column({&type}, LENGTH, random);
        const SparseArray keys(LENGTH * STRIDE, type.width), keys_out(LENGTH, type.width);
        keys.write(0, column.keys, STRIDE);

        Keys order(LENGTH);
        const lanesort_column given = {sizeof given, type.id, false, false, keys.start(), STRIDE};
        call(lanesort_lexsort, lanesort_lexsort_workspace_size,
             {0, LANESORT_INT64, LENGTH, &given, 1, order.data()}, path);
        REQUIRE(order == column.order);

        uint64_t count = 0;
        call(lanesort_unique, lanesort_unique_workspace_size,
             LANESORT_UNIQUE_ARGS(.key_type = type.id, .length = 1, .keys = keys.start(), .count_out = &count,
                                  .capacity = LENGTH, .keys_out = keys_out.start(),
                                  .layout = LANESORT_LAYOUT_ROWS, .rows = LENGTH, .row_stride = STRIDE),
             path);
        Keys distinct = column.sorted;
        const auto ties = [&](uint64_t left, uint64_t right) { return !comes_before({&type}, left, right); };
        distinct.erase(std::unique(distinct.begin(), distinct.end(), ties), distinct.end());
        REQUIRE(count == distinct.size());
        REQUIRE(keys_out.read(0, count) == distinct);
    });
}

}  // namespace
