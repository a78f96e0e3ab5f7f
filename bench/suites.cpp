#include "suites.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace {

using enum Distribution;
using Workloads = std::vector<Workload>;

constexpr Outputs KEYS = {};
constexpr Outputs WITH_INDICES = {.index_width = 8};
constexpr Outputs WITH_PAYLOAD = {.payload_width = 4};

constexpr uint64_t pow2(uint64_t exponent) { return uint64_t{1} << exponent; }

Workload against_cub(Workload workload, Outputs outputs, double bar, double goal = 0) {
    workload.outputs = outputs;
    workload.bar = bar;
    workload.goal = goal;
    return workload;
}

// `time` is that of torch.sort in torch 2.11 on an H100 80GB HBM3, called from Python, in microseconds.
Workload against_torch(Workload workload, double time, double bar, double goal) {
    workload = against_cub(workload, WITH_INDICES, bar, goal);
    workload.peer = Peer::TORCH;
    workload.quoted_time = time;
    return workload;
}

// Lengths of min(4 U^(-1/1.2), 2^20): mostly a few keys, with a heavy tail.
Workload ragged(Workload workload, uint64_t segments) {
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): every run has the same segments
    workload.length = 0;
    workload.offsets = {0};
    for (uint64_t i = 0; i < segments; i++) {
        const double uniform = (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52;
        workload.length += static_cast<uint64_t>(std::min(4 * std::pow(uniform, -1 / 1.2), 0x1p20));
        if (workload.length > std::numeric_limits<int>::max())
            throw std::invalid_argument("too many segments");
        workload.offsets.push_back(static_cast<int>(workload.length));
    }
    return workload;
}

Workloads basics() {
    Workloads all;
    for (const lanesort_algorithm algorithm : {LANESORT_ALGORITHM_AUTO, LANESORT_ALGORITHM_RADIX}) {
        all.push_back(against_cub({.length = pow2(27), .algorithm = algorithm}, WITH_INDICES, 1.3));
        all.push_back(against_cub({.length = pow2(27), .algorithm = algorithm}, KEYS, 1));
    }
    for (const Outputs outputs : {KEYS, WITH_INDICES}) {
        for (uint64_t exponent = 5; exponent <= 13; exponent++) {
            all.push_back(against_cub({.length = pow2(exponent)}, outputs, 1));
        }
    }
    for (const uint64_t length : {pow2(20), pow2(24), pow2(27)}) {
        all.push_back({.length = length,
                       .in_place = true,
                       .algorithm = LANESORT_ALGORITHM_BITONIC,
                       .peer = Peer::TEXTBOOK_BITONIC,
                       .bar = length > pow2(20) ? 5.0 : 0.0});
    }
    for (const lanesort_type type : {LANESORT_UINT8, LANESORT_UINT16})
        all.push_back({type, UNIFORM, pow2(27)});
    return all;
}

Workloads one_array() {
    return {
        against_cub({LANESORT_INT32, UNIFORM, pow2(27)}, KEYS, 1.7, 2.5),
        against_cub({LANESORT_FLOAT32, NORMAL, pow2(27)}, KEYS, 1.6, 2.5),
        against_cub({LANESORT_INT64, UNIFORM, pow2(27)}, KEYS, 2.6, 4),
        against_cub({LANESORT_FLOAT64, NORMAL, pow2(27)}, KEYS, 2.2, 4),
        against_cub({LANESORT_INT32, UNIFORM, pow2(20)}, KEYS, 2, 4),
        against_cub({LANESORT_INT32, SORTED, pow2(27)}, KEYS, 3, 7),
        against_cub({LANESORT_INT32, AND3, pow2(27)}, KEYS, 1, 1.5),
        against_cub({LANESORT_INT32, UNIFORM, pow2(27)}, WITH_PAYLOAD, 1.4, 2),
        against_cub({LANESORT_INT64, UNIFORM, pow2(27)}, WITH_PAYLOAD, 2.2, 3.5),
        against_cub({.type = LANESORT_INT64, .distribution = SPLATS, .length = pow2(24), .end_bit = 46},
                    WITH_PAYLOAD, 1.5, 2.5),
        against_torch({LANESORT_FLOAT32, NORMAL, pow2(27)}, 6870, 2.2, 3),
        against_torch({LANESORT_INT64, UNIFORM, pow2(27)}, 16990, 2.8, 4),
        against_torch({LANESORT_BFLOAT16, NORMAL, pow2(27)}, 3270, 1.4, 2.5),
        against_torch({LANESORT_INT64, IDS, pow2(26)}, 7360, 2.5, 5),
        against_torch({LANESORT_INT64, EXPERTS, 131072}, 137, 3, 6),
        against_torch({LANESORT_FLOAT32, SCORES, pow2(26)}, 3190, 1.5, 2.5),
    };
}

Workloads rows_and_segments() {
    const auto rows_of = [](uint64_t length) {
        return Workload{LANESORT_FLOAT32, NORMAL, length, pow2(26) / length};
    };
    Workload probabilities = {LANESORT_FLOAT32, SOFTMAX, 151936, 256};
    probabilities.descending = true;
    return {
        against_torch(rows_of(32), 6380, 7, 14),
        against_torch(rows_of(128), 3280, 4, 7),
        against_torch(rows_of(256), 6230, 7, 14),
        against_torch(rows_of(1024), 2280, 3.2, 5),
        against_torch(rows_of(4096), 2190, 3.2, 5),
        against_torch(rows_of(8192), 5490, 7, 12),
        against_torch(rows_of(32768), 5630, 3, 9),
        against_torch({LANESORT_FLOAT32, LOGITS, 151936, 8}, 173, 2.5, 5),
        against_torch({LANESORT_FLOAT32, LOGITS, 151936, 64}, 771, 3, 6),
        against_torch(probabilities, 3215, 3, 6),
        against_torch(rows_of(pow2(20)), 6770, 3, 6),
        against_torch({LANESORT_INT32, UNIFORM, 1000000, 16}, 1650, 3, 6),
        against_torch({LANESORT_INT64, UNIFORM, 1000000, 16}, 3330, 4, 7),
        against_torch({LANESORT_BFLOAT16, NORMAL, 128256, 256}, 1290, 2, 5),
        against_torch({LANESORT_FLOAT32, NORMAL, 65536, 1, 256}, 1900, 2.5, 5),
        against_cub(ragged({LANESORT_INT32, BITS21}, pow2(20)), WITH_PAYLOAD, 5, 15),
    };
}

// Time should follow the number of keys, however they are cut.
Workloads cliffs() {
    constexpr uint64_t LENGTH = pow2(24);
    Workloads all;
    for (const uint64_t segments : {LENGTH, pow2(23), pow2(20), pow2(16), pow2(12), pow2(8), uint64_t{3}}) {
        Workload workload = against_cub({LANESORT_INT32, UNIFORM, LENGTH}, WITH_PAYLOAD, 1);
        for (uint64_t i = 0; i <= segments; i++)
            workload.offsets.push_back(static_cast<int>(i * LENGTH / segments));
        all.push_back(workload);
    }
    return all;
}

// What a suite runs unless the options say otherwise.
struct Grid {
    lanesort_type type;
    Outputs outputs;
    std::vector<Distribution> distributions;
    std::vector<uint64_t> lengths;
    double bar;
};

template <class Value>
std::vector<Value> given_or(const std::vector<Value> &given, const std::vector<Value> &fallback) {
    return given.empty() ? fallback : given;
}

Workloads combinations(const Grid &grid, const Options &options) {
    Workloads all;
    for (const lanesort_type type : given_or(options.types, {grid.type})) {
        for (const Outputs outputs : given_or(options.outputs, {grid.outputs})) {
            for (const uint64_t length : given_or(options.lengths, grid.lengths)) {
                for (const Distribution distribution : given_or(options.distributions, grid.distributions)) {
                    all.push_back({.type = type,
                                   .distribution = distribution,
                                   .length = length,
                                   .outputs = outputs,
                                   .descending = options.descending,
                                   .in_place = options.in_place,
                                   .unstable = options.unstable,
                                   .algorithm = options.algorithm,
                                   .bar = grid.bar});
                }
            }
        }
    }
    return all;
}

// Powers of two, each followed by the odd lengths that `odd_after` gives it.
template <class OddAfter>
std::vector<uint64_t> ladder(uint64_t shortest, uint64_t longest, const Options &options,
                             OddAfter odd_after) {
    shortest = options.shortest.value_or(shortest);
    longest = options.longest.value_or(longest);
    std::vector<uint64_t> lengths;
    uint64_t exponent = 0;
    while (pow2(exponent) < shortest) exponent++;
    for (; exponent < 63 && pow2(exponent) <= longest; exponent += options.step) {
        lengths.push_back(pow2(exponent));
        if (options.no_odd) continue;
        for (const uint64_t odd : odd_after(pow2(exponent))) {
            if (odd > lengths.back() && odd <= longest) lengths.push_back(odd);
        }
    }
    return lengths;
}

Workloads sweep(const Options &options) {
    const auto halfway = [](uint64_t power) { return std::vector{power + power / 2 + 1}; };
    return combinations({LANESORT_INT32,
                         KEYS,
                         {UNIFORM, NORMAL, LOG_NORMAL, ZIPF, FEW_VALUES, AND3, CLUSTERS, OUTLIERS, SORTED,
                          REVERSED, NEARLY_SORTED, SAWTOOTH, CONSTANT, DOMINANT, SPECIAL_RUNS},
                         ladder(pow2(10), pow2(30), options, halfway),
                         0.95},
                        options);
}

Workloads row_sweep(const Options &options) {
    // Methods and tile shapes switch just above powers of two, and may switch halfway between them.
    const auto just_above = [](uint64_t power) { return std::vector{power + 1, (power + power / 2) | 1}; };
    Workloads all = combinations({LANESORT_FLOAT32,
                                  WITH_INDICES,
                                  {NORMAL, TIED, MASKED, OUTLIERS},
                                  ladder(2, pow2(22), options, just_above),
                                  1},
                                 options);
    for (Workload &workload : all) {
        workload.rows = std::max<uint64_t>(options.elements.value_or(pow2(26)) / workload.length, 1);
    }
    return all;
}

Workloads cases(const Options &options) {
    if (options.segments && (options.rows || options.inner > 1 || !options.lengths.empty())) {
        throw std::invalid_argument("--segments does not go with --rows, --inner or --length");
    }
    Workloads all = combinations({LANESORT_UINT32, KEYS, {UNIFORM}, {pow2(24)}, 0}, options);
    for (Workload &workload : all) {
        workload.rows = options.rows.value_or(1);
        workload.inner = options.inner;
        if (workload.length > pow2(40) / workload.rows / workload.inner) {
            throw std::invalid_argument("--rows, --length and --inner make over 2^40 elements");
        }
        if (options.segments) workload = ragged(workload, *options.segments);
    }
    return all;
}

Workloads all_of(const std::string &suite, const Options &options) {
    if (suite == "basics") return basics();
    if (suite == "array") return one_array();
    if (suite == "rows") return rows_and_segments();
    if (suite == "cliffs") return cliffs();
    if (suite == "sweep") return sweep(options);
    if (suite == "row-sweep") return row_sweep(options);
    if (suite == "case") return cases(options);
    if (suite != "kernels") throw std::invalid_argument("unknown suite " + suite);
    Workloads all;
    for (const Workloads &part : {basics(), one_array(), rows_and_segments()}) {
        all.insert(all.end(), part.begin(), part.end());
    }
    return all;
}

}  // namespace

Workloads workloads_of(const std::string &suite, const Options &options) {
    Workloads all = all_of(suite, options);
    std::erase_if(all, [&](const Workload &workload) { return !options.selects(workload.name()); });
    return all;
}
