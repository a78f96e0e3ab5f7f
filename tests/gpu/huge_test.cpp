// More one-byte keys than 32 bits can count. Each key is a function of its position, so the host keeps no
// copy, and checks the outputs as they stream through one window.
#include <array>
#include <mutex>

#include "gpu/runtime.h"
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

}  // namespace
