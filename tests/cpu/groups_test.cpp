// Random calls of unique and lexsort on several threads, with thresholds shrunk so that few keys reach every
// method, against a comparison sort.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>

#include "shrunken.h"

namespace {

using Numbers = std::vector<uint64_t>;
constexpr uint64_t NONE = UINT64_MAX;

struct Groups {
    Numbers counts, first_indices, offsets, inverse, indices;
    std::vector<char> keys;
};

class Matrix {
public:
    Matrix(uint64_t *state, size_t count, lanesort_grouping grouping, size_t capacity) {
        const bool numbered = grouping == LANESORT_GROUPING_NUMBERED;
        order = key_order_for(
            numbered ? (random_below(state, 2) ? LANESORT_INT16 : LANESORT_INT64) : random_type(state), false,
            false);
        const size_t columns = numbered || random_below(state, 3) ? 1 : 2 + random_below(state, 3);
        bytes.resize(count * columns * order.width);
        generate_keys(bytes.data(), count * columns, &order, (key_shape)random_below(state, KEY_SHAPE_COUNT),
                      state);
        for (size_t i = 0; numbered && i < count; i++)
            element_store(bytes.data(), i, order.width, random_below(state, capacity + 4) - 2);
        rows = {count, columns, nullptr, {order, bytes.data(), columns * order.width}};
    }

    uint64_t at(size_t row, size_t column) const {
        return ordered_bits(&order, element_load(bytes.data(), row * rows.columns + column, order.width));
    }

    bool less(size_t a, size_t b) const {
        size_t column = 0;
        while (column + 1 < rows.columns && at(a, column) == at(b, column)) column++;
        return at(a, column) < at(b, column);
    }

    bool has_nan(size_t row) const {
        for (size_t column = 0; column < rows.columns; column++) {
            if (at(row, column) == order.ordered_nan) return true;
        }
        return false;
    }

    key_order order;
    std::vector<char> bytes;
    key_rows rows;
};

Groups expect_groups(const Matrix &matrix, const unique_job &job) {
    const size_t count = job.rows.count, capacity = job.out.capacity, size = job.rows.first.stride;
    const bool numbered = job.grouping == LANESORT_GROUPING_NUMBERED;
    const auto number = [&](size_t row) { return std::min(matrix.at(row, 0) - matrix.order.flip, capacity); };
    Groups groups = {.inverse = Numbers(count), .indices = Numbers(count)};
    std::iota(groups.indices.begin(), groups.indices.end(), 0);
    if (job.grouping != LANESORT_GROUPING_CONSECUTIVE) {
        std::stable_sort(groups.indices.begin(), groups.indices.end(), [&](size_t a, size_t b) {
            return numbered ? number(a) < number(b) : matrix.less(a, b);
        });
    }
    for (size_t place = 0, before = 0; place < count; before = groups.indices[place++]) {
        const size_t row = groups.indices[place];
        const bool opens = !place || matrix.less(before, row) || matrix.less(row, before) ||
                           (job.nans_apart && matrix.has_nan(row));
        groups.offsets.resize(numbered ? number(row) + 1 : groups.offsets.size() + opens, place);
        groups.inverse[row] = numbered && number(row) == capacity ? NONE : groups.offsets.size() - 1;
    }
    groups.offsets.resize(capacity + 1, count);
    groups.keys.resize(capacity * size);
    for (size_t group = 0; group < capacity; group++) {
        groups.counts.push_back(groups.offsets[group + 1] - groups.offsets[group]);
        groups.first_indices.push_back(groups.counts[group] ? groups.indices[groups.offsets[group]] : NONE);
        if (numbered) element_store(groups.keys.data(), group, size, group);
        if (!numbered && groups.counts[group])
            std::memcpy(&groups.keys[group * size], &matrix.bytes[groups.first_indices[group] * size], size);
    }
    return groups;
}

// An output that may be asked for, and what it should hold.
struct Output {
    std::vector<char> found, expected;

    void *ask(const Numbers &numbers, size_t width, bool wanted) {
        expected.resize(wanted ? numbers.size() * width : 0);
        for (size_t i = 0; wanted && i < numbers.size(); i++)
            element_store(expected.data(), i, width, numbers[i]);
        found.assign(expected.size(), 0x5a);
        return wanted ? found.data() : nullptr;
    }
};

// Returns whether the call was interrupted.
bool check_random_call(uint64_t seed, bool interrupts) {
    CAPTURE(seed);
    uint64_t state = seed;
    const size_t count = 1 + random_below(&state, size_t{40000} >> random_below(&state, interrupts ? 4 : 10));
    const size_t capacity =
        random_below(&state, 2) ? std::min<size_t>(count + 3, 30000) : 1 + random_below(&state, 300);
    const auto grouping = (lanesort_grouping)(random_below(&state, 5) % 3 * random_below(&state, 2));
    const Matrix matrix(&state, count, grouping, capacity);
    const uint32_t width = random_below(&state, 2) ? 4 : 8;
    unique_job job = {matrix.rows,
                      grouping,
                      matrix.order.kind == KEY_FLOAT && random_below(&state, 2),
                      {.capacity = capacity, .index_width = width, .padded = true}};
    const Groups expected = expect_groups(matrix, job);

    const bool lexsort = grouping == LANESORT_GROUPING_DISTINCT && random_below(&state, 4) == 0;
    const auto wanted = [&] { return !lexsort && random_below(&state, 2); };
    const bool positions = random_below(&state, 3);  // without any, keys may be thinned
    Output outputs[6];
    job.out.indices = outputs[0].ask(expected.indices, width, lexsort || (positions && wanted()));
    job.out.inverse = outputs[1].ask(expected.inverse, width, positions && wanted());
    job.out.counts = outputs[2].ask(expected.counts, width, wanted());
    job.out.offsets = outputs[3].ask(expected.offsets, width, positions && wanted());
    job.out.first_indices = outputs[4].ask(expected.first_indices, width, positions && wanted());
    job.out.keys = outputs[5].ask(Numbers(expected.keys.begin(), expected.keys.end()), 1, wanted());
    uint64_t groups = NONE;
    if (wanted()) job.out.count = &groups;

    lanesort_exec exec = {.threads = random_threads(&state)};
    cpu_tuning tuning = random_tuning(count, &state);
    std::optional<Interrupter> interrupter;
    if (interrupts) interrupter.emplace(exec, tuning, &state);
    const lexsort_job order = {matrix.rows, job.out.indices, width};
    const lanesort_status status =
        run_tuned(nullptr, lexsort ? nullptr : &job, lexsort ? &order : nullptr, &exec, &tuning);
    REQUIRE(status == (interrupts && interrupter->has_stopped() ? LANESORT_INTERRUPTED : LANESORT_OK));
    if (status == LANESORT_INTERRUPTED) return true;
    for (size_t i = 0; i < std::size(outputs); i++) {
        CAPTURE(i);
        REQUIRE(bool{outputs[i].found == outputs[i].expected});
    }
    const uint64_t last_group = expected.inverse[expected.indices.back()];
    if (job.out.count)
        REQUIRE(groups == (grouping == LANESORT_GROUPING_NUMBERED ? capacity : last_group + 1));
    return false;
}

}  // namespace

TEST_CASE("random groups and orders of rows are right") {
    for (uint64_t i = 0; i < 2500; i++) check_random_call(first_seed() + i, false);
}

TEST_CASE("unique and lexsort can be interrupted at any point") {
    size_t stopped = 0;
    for (uint64_t i = 0; i < 300; i++) stopped += check_random_call(first_seed() + i, true);
    CHECK(stopped > 100);
}

TEST_CASE("a long top-k can be interrupted") {
    std::vector<int32_t> keys(size_t{1} << 21);
    std::iota(keys.begin(), keys.end(), 0);
    std::vector<int32_t> best(keys.size());
    const lanesort_exec exec = LANESORT_EXEC(
            .threads = 1, .interrupted = [](void *) { return true; });
    for (const size_t k : {size_t{10}, keys.size()}) {
        const lanesort_top_k_args args =
            LANESORT_TOP_K_ARGS(.key_type = LANESORT_INT32, .length = keys.size(), .k = k,
                                .keys = keys.data(), .keys_out = best.data(), .smallest = true);
        CHECK(lanesort_top_k(&args, &exec) == LANESORT_INTERRUPTED);
    }
}
