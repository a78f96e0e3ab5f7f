// More keys than 32 bits can count. Each key is a function of its position, so the host keeps no
// copy, and checks the outputs as they stream through one window. Top-k and unique of one such array are
// tested in their own folders.
#include <array>
#include <atomic>
#include <mutex>
#include <numeric>

#include "gpu/row_calls.h"
#include "support/random.h"

TEST_SUITE_BEGIN("gpu" * doctest::timeout(120));

namespace {

constexpr uint64_t BOUNDARY = uint64_t{1} << 32, WINDOW = uint64_t{1} << 28, PIECE = WINDOW / 256;

uint8_t key_at(uint64_t position) { return static_cast<uint8_t>(scramble(position / 8) >> position % 8 * 8); }

struct Histogram {
    std::array<uint64_t, 256> counts{};
    std::mutex mutex;

    void add(const uint8_t *keys, uint64_t count) {
        std::array<uint64_t, 256> own{};
        for (uint64_t i = 0; i < count; i++) own[keys[i]]++;
        const std::lock_guard<std::mutex> lock(mutex);
        for (size_t key = 0; key < own.size(); key++) counts[key] += own[key];
    }
};

struct HugeSort {
    explicit HugeSort(uint64_t count) : window(pinned_memory(WINDOW + 8)), keys(device_memory(count)) {
        uint8_t *const staged = window.get();
        for (uint64_t start = 0; start < count; start += WINDOW) {
            const uint64_t size = std::min(WINDOW, count - start);
            in_parallel(size, PIECE, [&](uint64_t begin, uint64_t end) {
                for (uint64_t i = begin; i < end; i += 8) {
                    const uint64_t eight_keys = scramble((start + i) / 8);
                    std::memcpy(staged + i, &eight_keys, 8);
                }
                input.add(staged + begin, end - begin);
            });
            copy_and_wait(keys.get() + start, staged, size, nullptr);
        }
        args = LANESORT_SORT_ARGS(.key_type = LANESORT_UINT8, .length = count, .keys = keys.get());
    }

    void run() const {
        const lanesort_exec exec = on_device();
        REQUIRE(lanesort_sort(&args, &exec) == LANESORT_OK);
    }

    // Calls check(first, elements, count) on pieces made of whole groups. Unless `first` is 0, the element
    // before a piece can be read too.
    template <class Element, class Check>
    void inspect(const void *array, uint64_t count, uint64_t group, Check check) const {
        const uint64_t step = WINDOW / sizeof(Element) / group * group;
        Element *const staged = reinterpret_cast<Element *>(window.get()) + 1;
        for (uint64_t start = 0; start < count; start += step) {
            const uint64_t size = std::min(step, count - start);
            if (start) staged[-1] = staged[step - 1];
            copy_and_wait(staged, static_cast<const Element *>(array) + start, size * sizeof(Element),
                          nullptr);
            in_parallel(size, PIECE / group * group, [&](uint64_t begin, uint64_t end) {
                check(start + begin, staged + begin, end - begin);
            });
        }
    }

    void verify_keys() const {
        Histogram output;
        inspect<uint8_t>(args.keys_out, args.length, 1,
                         [&](uint64_t first, const uint8_t *sorted, uint64_t count) {
                             CAPTURE(first);
                             REQUIRE(std::is_sorted(first ? sorted - 1 : sorted, sorted + count));
                             output.add(sorted, count);
                         });
        REQUIRE(output.counts == input.counts);
    }

    // Pairs (key, index) that rise strictly hold no index twice, so they are the stable permutation.
    void verify_indices() const {
        const uint64_t length = args.length;
        const auto pair_of = [](uint64_t index) { return (uint64_t{key_at(index)} << 40) + index + 1; };
        inspect<uint64_t>(
            args.indices_out, length, 1, [&](uint64_t first, const uint64_t *indices, uint64_t count) {
                uint64_t previous = first ? pair_of(indices[-1]) : 0, at = 0;
                for (; at < count && indices[at] < length && pair_of(indices[at]) > previous; at++)
                    previous = pair_of(indices[at]);
                CAPTURE(first);
                REQUIRE(at == count);
            });
    }

    // A key's place in the stable sort is the number of smaller keys, and of equal ones before it.
    void verify_kth(const std::vector<uint64_t> &places) const {
        const uint64_t length = args.length, size = places.size() * sizeof(uint64_t);
        std::vector<uint64_t> found(places.size());
        const CudaMemory indices = device_memory(size);
        const lanesort_kth_args kth =
            LANESORT_KTH_ARGS(.key_type = LANESORT_UINT8, .length = length, .keys = keys.get(),
                              .indices_out = indices.get(), .count = places.size(), .places = places.data(),
                              .places_on_host = true);
        const lanesort_exec exec = on_device();
        REQUIRE(lanesort_kth(&kth, &exec) == LANESORT_OK);
        copy_and_wait(found.data(), indices.get(), size, nullptr);
        for (size_t i = 0; i < places.size(); i++) {
            REQUIRE(found[i] < length);
            const uint8_t key = key_at(found[i]);
            std::atomic<uint64_t> place =
                std::accumulate(input.counts.begin(), input.counts.begin() + key, uint64_t{0});
            in_parallel(found[i], PIECE, [&](uint64_t begin, uint64_t end) {
                uint64_t equal = 0;
                for (uint64_t at = begin; at < end; at++) equal += key_at(at) == key;
                place += equal;
            });
            CHECK(place.load() == places[i]);
        }
    }

    CudaMemory window, keys;
    Histogram input;
    lanesort_sort_args args{};
};

TEST_CASE("keys alone") {
    for (const uint64_t length : {BOUNDARY - 1, BOUNDARY + 1}) {
        HugeSort sort(length);
        sort.args.keys_out = sort.keys.get();
        sort.run();
        sort.verify_keys();
    }
}

TEST_CASE("with indices") {
    HugeSort sort(BOUNDARY + 1);
    const CudaMemory keys_out = device_memory(sort.args.length),
                     indices = device_memory(sort.args.length * 8);
    sort.args.keys_out = keys_out.get();
    sort.args.indices_out = indices.get();
    sort.run();
    sort.verify_keys();
    sort.verify_indices();
}

TEST_CASE("short rows") {
    constexpr uint64_t LENGTH = 17, ROWS = BOUNDARY / LENGTH + 2;
    HugeSort sort(ROWS * LENGTH);
    sort.args.layout = LANESORT_LAYOUT_ROWS;
    sort.args.rows = ROWS;
    sort.args.length = LENGTH;
    sort.args.keys_out = sort.keys.get();
    sort.run();
    sort.inspect<uint8_t>(sort.keys.get(), ROWS * LENGTH, LENGTH,
                          [](uint64_t first, const uint8_t *keys, uint64_t count) {
                              for (uint64_t row = 0; row < count; row += LENGTH) {
                                  uint64_t balance = 0;
                                  for (uint64_t i = row; i < row + LENGTH; i++)
                                      balance += scramble(keys[i]) - scramble(key_at(first + i));
                                  if (balance != 0 || !std::is_sorted(keys + row, keys + row + LENGTH))
                                      FAIL("row ", (first + row) / LENGTH, " is wrong");
                              }
                          });
}

TEST_CASE("kth") {
    const HugeSort huge(BOUNDARY + 100'001);
    huge.verify_kth({huge.args.length / 2, BOUNDARY, huge.args.length - 1});
}

// Some kernels count in signed 32-bit numbers, and take rows up to this long.
constexpr uint64_t LONGEST_SIGNED = INT32_MAX;

TEST_CASE("sort and kth on each side of 2^31") {
    for (const uint64_t length : {LONGEST_SIGNED, LONGEST_SIGNED + 2}) {
        CAPTURE(length);
        HugeSort sort(length);
        sort.verify_kth({length / 2});
        sort.verify_kth({0, length / 3, length - 1});
        const CudaMemory indices = device_memory(length * 8);
        sort.args.indices_out = indices.get();
        sort.run();
        sort.verify_indices();
    }
}

TEST_CASE("top-k and unique on each side of 2^31") {
    for (const uint64_t length : {LONGEST_SIGNED, LONGEST_SIGNED + 2}) {
        CAPTURE(length);
        const HugeSort huge(length);
        const lanesort_exec exec = on_device();
        std::array<uint64_t, 256> found{}, expected{};
        const CudaMemory output = device_memory(sizeof found), groups = device_memory(sizeof(uint64_t));
        const lanesort_unique_args unique =
            LANESORT_UNIQUE_ARGS(.key_type = LANESORT_UINT8, .length = length, .keys = huge.keys.get(),
                                 .count_out = reinterpret_cast<uint64_t *>(groups.get()),
                                 .capacity = found.size(), .counts_out = output.get());
        REQUIRE(lanesort_unique(&unique, &exec) == LANESORT_OK);
        copy_and_wait(found.data(), output.get(), sizeof found, nullptr);
        CHECK(found == huge.input.counts);

        const lanesort_top_k_args top =
            LANESORT_TOP_K_ARGS(.key_type = LANESORT_UINT8, .length = length, .k = found.size(),
                                .keys = huge.keys.get(), .indices_out = output.get());
        REQUIRE(lanesort_top_k(&top, &exec) == LANESORT_OK);
        copy_and_wait(found.data(), output.get(), sizeof found, nullptr);
        for (uint64_t at = 0, count = 0; count < expected.size(); at++)
            if (key_at(at) == UINT8_MAX) expected[count++] = at;
        CHECK(found == expected);
    }
}

// Equal logits all weigh the same, so a prefix stays. The limit lies half a float's step below top_p.
TEST_CASE("the longest row of logits") {
    constexpr uint64_t STAY = (LONGEST_SIGNED + 1) / 2 - 64, MINUS_INFINITY = 0xff80;
    const HugeSort huge(2 * LONGEST_SIGNED);
    CUDA(cudaMemset(huge.keys.get(), 0, 2 * LONGEST_SIGNED));
    const lanesort_filter_logits_args args =
        LANESORT_FILTER_LOGITS_ARGS(.logit_type = LANESORT_BFLOAT16, .rows = 1, .length = LONGEST_SIGNED,
                                    .logits = huge.keys.get(), .logits_out = huge.keys.get(), .top_p = 0.5f);
    const lanesort_exec exec = on_device();
    REQUIRE(lanesort_filter_logits(&args, &exec) == LANESORT_OK);
    huge.inspect<uint16_t>(huge.keys.get(), LONGEST_SIGNED, 1,
                           [](uint64_t first, const uint16_t *logits, uint64_t count) {
                               uint64_t at = 0;
                               while (at < count && logits[at] == (first + at < STAY ? 0 : MINUS_INFINITY))
                                   at++;
                               REQUIRE(first + at == first + count);
                           });
}

// 2^32 rows would take 90 GB, so these are fewer and lie far apart.
TEST_CASE("lexsort of strided columns") {
    constexpr uint64_t STRIDE = 4099, ROWS = BOUNDARY / STRIDE + 100'000;
    const HugeSort huge(ROWS * STRIDE);
    lanesort_column columns[3];
    for (size_t i = 0; i < std::size(columns); i++)
        columns[i] =
            LANESORT_COLUMN(.key_type = LANESORT_UINT8, .keys = huge.keys.get() + i, .stride = STRIDE);
    std::vector<uint64_t> expected(ROWS), found(ROWS);
    const CudaMemory indices = device_memory(ROWS * sizeof(uint64_t));
    const lanesort_lexsort_args args =
        LANESORT_LEXSORT_ARGS(.length = ROWS, .columns = columns, .column_count = std::size(columns),
                              .indices_out = indices.get());
    const lanesort_exec exec = on_device();
    REQUIRE(lanesort_lexsort(&args, &exec) == LANESORT_OK);
    copy_and_wait(found.data(), indices.get(), ROWS * sizeof(uint64_t), nullptr);
    const auto keys_of = [](uint64_t row) {
        return std::array{key_at(row * STRIDE), key_at(row * STRIDE + 1), key_at(row * STRIDE + 2)};
    };
    std::iota(expected.begin(), expected.end(), 0);
    std::stable_sort(expected.begin(), expected.end(),
                     [&](uint64_t left, uint64_t right) { return keys_of(left) < keys_of(right); });
    CHECK(found == expected);
}

// The rows repeat a block of them. No power of two is a multiple of its size, so an offset that wraps shows.
void check_repeated_rows(const RowCall &call, bool in_place = false) {
    INFO(call.name);
    const uint64_t block_rows = (uint64_t{1} << 22) / call.length | 3,
                   blocks = BOUNDARY / (block_rows * call.length) + 2;
    const SolvedRows block(call, block_rows, "normal", 1);
    const size_t in_size = block.keys.size(), out_size = block.answer.size();
    const CudaMemory keys = device_memory(blocks * in_size),
                     output = device_memory(in_place ? 0 : blocks * out_size),
                     found = pinned_memory(out_size);
    copy_and_wait(keys.get(), block.keys.data(), in_size, nullptr);
    for (uint64_t i = 1; i < blocks; i++)
        CUDA(cudaMemcpyAsync(keys.get() + i * in_size, keys.get(), in_size, cudaMemcpyDefault, nullptr));
    unsigned char *const target = in_place ? keys.get() : output.get();
    if (!in_place) CUDA(cudaMemset(target, 0xee, blocks * out_size));
    const lanesort_exec exec = on_device();
    REQUIRE(call.make(keys.get(), target, blocks * block_rows, &exec) == LANESORT_OK);
    // A sample, with the blocks on each side of position 2^32.
    for (uint64_t i = 0; i < blocks; i++) {
        if (i % 16 && i + 4 < blocks) continue;
        copy_and_wait(found.get(), target + i * out_size, out_size, nullptr);
        CAPTURE(i);
        REQUIRE(std::memcmp(found.get(), block.answer.data(), out_size) == 0);
    }
}

TEST_CASE("rows of every operation") {
    constexpr uint64_t VOCABULARY = 151'936;
    constexpr lanesort_type HALF = LANESORT_BFLOAT16;
    for (const RowCall &call :
         {sort_call(HALF, 32'000), sort_call(HALF, VOCABULARY), top_k_call(HALF, 255, 8),
          top_k_call(HALF, VOCABULARY, 50), quantiles_call(HALF, 15, {0.5}),
          quantiles_call(HALF, 5000, {0.5}), quantiles_call(HALF, VOCABULARY, {0.1, 0.9}),
          filter_call(HALF, 5000, 0), filter_call(HALF, VOCABULARY, 0), filter_call(HALF, VOCABULARY, 50)})
        check_repeated_rows(call);
    check_repeated_rows(sort_call(LANESORT_FLOAT32, 1'000'001), true);  // the wide level
}

}  // namespace
