#include "gpu/row_calls.h"

#include <utility>

namespace {

std::string name_of(const char *operation, lanesort_type type, uint64_t length) {
    return std::string(operation) + " of " + std::to_string(length) + " " + lanesort_type_name(type);
}

// `make` takes one row's keys and output.
template <class Make>
RowCall row_by_row(const char *operation, lanesort_type type, uint64_t length, size_t output_size,
                   Make make) {
    return {name_of(operation, type, length), type, length, output_size,
            [=](const void *keys, void *output, uint64_t rows, const lanesort_exec *exec) {
                lanesort_status status = LANESORT_OK;
                for (uint64_t row = 0; row < rows && status == LANESORT_OK; row++)
                    status = make(static_cast<const char *>(keys) + row * length * lanesort_type_size(type),
                                  static_cast<char *>(output) + row * output_size, exec);
                return status;
            }};
}

}  // namespace

RowCall sort_call(lanesort_type type, uint64_t length) {
    return {name_of("sort", type, length), type, length, length * lanesort_type_size(type),
            [=](const void *keys, void *output, uint64_t rows, const lanesort_exec *exec) {
                const lanesort_sort_args args =
                    LANESORT_SORT_ARGS(.key_type = type, .length = length, .keys = keys, .keys_out = output,
                                       .layout = LANESORT_LAYOUT_ROWS, .rows = rows);
                return lanesort_sort(&args, exec);
            }};
}

RowCall filter_call(lanesort_type type, uint64_t length, uint64_t top_k) {
    return {name_of("filter", type, length), type, length, length * lanesort_type_size(type),
            [=](const void *keys, void *output, uint64_t rows, const lanesort_exec *exec) {
                const lanesort_filter_logits_args args =
                    LANESORT_FILTER_LOGITS_ARGS(.logit_type = type, .rows = rows, .length = length,
                                                .logits = keys, .logits_out = output, .top_k = top_k,
                                                .top_p = 0.9f);
                return lanesort_filter_logits(&args, exec);
            }};
}

RowCall top_k_call(lanesort_type type, uint64_t length, uint64_t k) {
    return {name_of("top-k", type, length), type, length, k * sizeof(int64_t),
            [=](const void *keys, void *output, uint64_t rows, const lanesort_exec *exec) {
                const lanesort_top_k_args args =
                    LANESORT_TOP_K_ARGS(.key_type = type, .length = length, .k = k, .keys = keys,
                                        .indices_out = output, .layout = LANESORT_LAYOUT_ROWS, .rows = rows);
                return lanesort_top_k(&args, exec);
            }};
}

RowCall quantiles_call(lanesort_type type, uint64_t length, const std::vector<double> &quantiles) {
    return {name_of("quantiles", type, length), type, length, quantiles.size() * sizeof(int64_t),
            [=](const void *keys, void *output, uint64_t rows, const lanesort_exec *exec) {
                std::vector<double> places = quantiles;
                const lanesort_kth_args args =
                    LANESORT_KTH_ARGS(.key_type = type, .length = length, .keys = keys, .indices_out = output,
                                      .count = places.size(), .places = places.data(),
                                      .place_type = LANESORT_FLOAT64, .places_on_host = true,
                                      .skip_nans = true, .layout = LANESORT_LAYOUT_ROWS, .rows = rows);
                const lanesort_status status = lanesort_kth(&args, exec);
                std::fill(places.begin(), places.end(), 0);  // the call must have taken a copy
                return status;
            }};
}

RowCall inverse_call(lanesort_type type, uint64_t length) {
    return row_by_row("unique", type, length, length * sizeof(int64_t),
                      [=](const char *keys, char *output, const lanesort_exec *exec) {
                          const lanesort_unique_args args =
                              LANESORT_UNIQUE_ARGS(.key_type = type, .length = length, .keys = keys,
                                                   .inverse_out = output);
                          return lanesort_unique(&args, exec);
                      });
}

RowCall lexsort_call(lanesort_type type, uint64_t column_length) {
    constexpr size_t COLUMNS = 3;
    return row_by_row(
        "lexsort", type, COLUMNS * column_length, column_length * sizeof(int64_t),
        [=](const char *keys, char *output, const lanesort_exec *exec) {
            lanesort_column columns[COLUMNS];
            for (size_t i = 0; i < COLUMNS; i++)
                columns[i] = LANESORT_COLUMN(.key_type = type,
                                             .keys = keys + i * column_length * lanesort_type_size(type));
            const lanesort_lexsort_args args =
                LANESORT_LEXSORT_ARGS(.length = column_length, .columns = columns, .column_count = COLUMNS,
                                      .indices_out = output);
            return lanesort_lexsort(&args, exec);
        });
}

SolvedRows::SolvedRows(const RowCall &call, uint64_t rows, const char *pattern, uint64_t seed)
    : keys(rows * call.input_size()), answer(rows * call.output_size) {
    const KeyType &type = key_type(call.type);
    Random random(seed);
    unsigned char *next = keys.data();
    for (const uint64_t key : make_keys(pattern_named(pattern), type, rows * call.length, random))
        std::memcpy(std::exchange(next, next + type.width), &key, type.width);
    REQUIRE(call.make(keys.data(), answer.data(), rows, nullptr) == LANESORT_OK);
}

DeviceRows::DeviceRows(RowCall call, uint64_t rows)
    : call_(std::move(call)),
      rows_(rows),
      keys_(device_memory(keys_size())),
      output_(device_memory(rows * call_.output_size)) {}

void DeviceRows::load(const char *pattern, uint64_t seed) {
    SolvedRows solved(call_, rows_, pattern, seed);
    answer_ = std::move(solved.answer);
    CUDA(cudaMemsetAsync(output_.get(), 0xee, answer_.size(), stream()));
    copy_and_wait(input(), solved.keys.data(), keys_size(), stream());
}

void DeviceRows::verify() const {
    std::vector<unsigned char> found(answer_.size());
    copy_and_wait(found.data(), output_.get(), found.size(), stream());
    INFO(call_.name, ", ", rows_, " rows");
    REQUIRE(found == answer_);
}
