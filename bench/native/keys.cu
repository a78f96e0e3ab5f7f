#include "keys.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <iterator>
#include <string_view>
#include <type_traits>

#define ANYWHERE __host__ __device__

namespace {

// SplitMix64's output function.
ANYWHERE uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

// Equal seeds draw equal numbers. So keys share a cluster's centre, or a row's length, by seeding with its
// number.
struct Random {
    uint64_t state;
    ANYWHERE explicit Random(uint64_t seed) : state(mix(seed)) {}
    ANYWHERE uint64_t bits() { return mix(state += 0x9e3779b97f4a7c15); }
    ANYWHERE uint64_t below(uint64_t limit) { return bits() % limit; }
    ANYWHERE double unit() { return (double(bits() >> 12) + 0.5) * 0x1p-52; }
    ANYWHERE double normal() {
        const double radius = sqrt(-2 * log(unit()));
        return radius * cos(6.283185307179586 * unit());
    }
};

// What a recipe knows of the key that it makes.
struct Draw : Random {
    uint64_t position, count, row, column, length, n;
    int key_bits;
    bool is_float;
};

// An integer, which wraps to the keys' width, or a real number, which is rounded to their type.
struct Value {
    int64_t integer;
    double real;
    ANYWHERE Value(uint64_t x) : integer(int64_t(x)), real(double(integer)) {}
    ANYWHERE Value(double x) : integer(fabs(x) < 0x1p63 ? int64_t(x) : INT64_MIN), real(x) {}
};

ANYWHERE uint64_t zipf_id(Draw &d) { return uint64_t(pow(double(d.n), d.unit())); }

ANYWHERE Value uniform(Draw &d) { return d.is_float ? Value(d.unit()) : Value(d.bits()); }
ANYWHERE Value normal(Draw &d) { return d.normal(); }
ANYWHERE Value log_normal(Draw &d) { return exp(d.normal()); }
ANYWHERE Value logits(Draw &d) { return double(float(__nv_bfloat16(float(3 * d.normal())))); }
ANYWHERE Value below(Draw &d) { return d.below(d.n); }
ANYWHERE Value tenths(Draw &d) { return double(d.below(d.n)) / 10; }
ANYWHERE Value few(Draw &d) { return Random(d.below(d.n)).bits(); }
ANYWHERE Value zipf(Draw &d) { return zipf_id(d); }
ANYWHERE Value hashed_zipf(Draw &d) { return Random(zipf_id(d)).bits(); }
ANYWHERE Value repeats(Draw &d) { return Random(d.below(d.count < 2 * d.n ? 2 : d.count / d.n)).normal(); }
ANYWHERE Value quantised(Draw &d) { return rint(30 * d.normal()) * 0.0137; }
ANYWHERE Value prices(Draw &d) { return rint(1000 * exp(d.normal())) / 100; }
ANYWHERE Value sigmoid(Draw &d) { return 1 / (1 + exp(-12 * d.normal())); }
ANYWHERE Value and3(Draw &d) { return d.bits() & d.bits() & d.bits(); }
ANYWHERE Value runs(Draw &d) { return d.position / d.n; }
ANYWHERE Value nearly_sorted(Draw &d) { return double(d.position) + 20 * d.normal(); }
ANYWHERE Value masked(Draw &d) { return d.below(d.n) ? -HUGE_VAL : d.normal(); }
ANYWHERE Value nan_runs(Draw &d) { return Random(~(d.position / 1000)).below(d.n) ? d.normal() : nan(""); }
ANYWHERE Value one_hot(Draw &d) { return uint64_t(d.column == Random(~d.row).below(d.length)); }
ANYWHERE Value padded(Draw &d) { return d.column < Random(~d.row).below(d.length) ? d.below(d.n) : 0; }
ANYWHERE Value left_padded(Draw &d) { return d.column < Random(~d.row).below(d.length) ? 0 : d.below(d.n); }

ANYWHERE Value outlier(Draw &d) { return d.position + 1 == d.count ? uint64_t{INT32_MAX} : d.below(d.n); }

// Each row is a path from the root of a binary tree, which forks every N columns.
ANYWHERE Value paths(Draw &d) {
    const uint64_t forks = d.column / d.n < 40 ? d.column / d.n : 40;
    return Random(Random(~d.row).bits() >> 24 >> (40 - forks) << 20 ^ d.column).below(50000);
}

ANYWHERE Value sorted(Draw &d) {
    return ((double(d.position) + d.unit()) / double(d.count) - 0.5) * ldexp(1.0, d.key_bits);
}

ANYWHERE Value peaked(Draw &d) {
    const double peak = d.below(d.n) ? 0 : 16;
    return double(float(__nv_bfloat16(float(peak + 2 * d.normal()))));
}

ANYWHERE Value noisy(Draw &d) {
    const double step = rint(8 * d.normal());
    return step + 1e-6 * d.normal();
}

ANYWHERE Value zeroed(Draw &d) {
    const double factor = d.below(10) == 0;
    return factor * d.normal();
}

ANYWHERE Value times(Draw &d) {
    return d.below(10) ? 1'700'000'000'000'000'000 + d.below(86'400'000'000'000) : uint64_t{1} << 63;
}

ANYWHERE Value morton(Draw &d) {
    const int bits = d.key_bits / 3;
    Random cluster(~d.below(64));
    const double spread = 0.05 * pow(d.unit(), 4.0);
    uint64_t code = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double coordinate = fmin(fmax(cluster.unit() + spread * d.normal(), 0.0), 0.999999);
        const auto cell = uint64_t(ldexp(coordinate, bits));
        for (int bit = 0; bit < bits; bit++) code |= (cell >> bit & 1) << (3 * bit + axis);
    }
    return code;
}

// Each step picks a quadrant of the adjacency matrix, with the chances 57, 19, 19 and 5 in 100.
ANYWHERE Value edges(Draw &d) {
    uint64_t source = 0, target = 0;
    for (int step = 0; step < 22; step++) {
        const uint64_t chance = d.below(100);
        const int quadrant = (chance >= 57) + (chance >= 76) + (chance >= 95);
        source = 2 * source + quadrant / 2;
        target = 2 * target + quadrant % 2;
    }
    return source << 32 | target;
}

// Four neighbouring keys are one splat, which covers two by two tiles of a screen of 120 by 68.
ANYWHERE Value splats(Draw &d) {
    Random splat(d.position / 4);
    const uint64_t x = splat.below(119) + d.position % 2, y = splat.below(67) + d.position / 2 % 2;
    const auto depth = float(0.2 * pow(500.0, splat.unit()));
    uint32_t depth_bits;
    memcpy(&depth_bits, &depth, sizeof depth);
    return (120 * y + x) << 32 | depth_bits;
}

#define RECIPES(X)                                                                                \
    X(uniform, int32, 0, "all bits random; floats between 0 and 1")                               \
    X(normal, float32, 0, "standard normal")                                                      \
    X(log_normal, float32, 0, "e to a standard normal")                                           \
    X(logits, float32, 0, "normal, rounded to bfloat16")                                          \
    X(peaked, float32, 10000, "logits of which one in N is far higher, and holds the mass")       \
    X(below, int64, 1000, "integers below N")                                                     \
    X(tenths, float32, 5, "the first N multiples of 0.1")                                         \
    X(few, int64, 1000, "N values spread over all bits")                                          \
    X(zipf, int64, 10000000, "ids below N, each as frequent as its reciprocal")                   \
    X(hashed_zipf, int64, 10000000, "hashes of such ids")                                         \
    X(repeats, float32, 9000, "normal values that each occur about N times")                      \
    X(quantised, float32, 0, "normal, on a grid of about 250 values")                             \
    X(noisy, float32, 0, "about 60 integers with noise of a millionth")                           \
    X(prices, float64, 0, "log-normal, in whole cents")                                           \
    X(times, int64, 0, "nanoseconds of one day; a tenth are missing, as the least int64")         \
    X(sigmoid, float32, 0, "probabilities, most of them close to 0 or 1")                         \
    X(zeroed, float32, 0, "normal; nine in ten are multiplied by zero")                           \
    X(masked, float32, 1000, "-inf, but for one normal key in N")                                 \
    X(nan_runs, float32, 64, "normal; one stretch of 1000 keys in N is NaN")                      \
    X(and3, int32, 0, "each bit is set with a chance of one in eight")                            \
    X(morton, int32, 0, "Morton codes of points in 64 clusters with dense cores")                 \
    X(edges, int64, 0, "source and target of the edges of a power-law graph")                     \
    X(splats, int64, 0, "tile and depth of Gaussian splats, in 46 bits")                          \
    X(sorted, int32, 0, "rising through a signed type's range")                                   \
    X(nearly_sorted, float32, 0, "each key about 20 places from its own")                         \
    X(runs, float32, 100, "rising, with N equal keys at a time")                                  \
    X(outlier, int32, 1000000, "integers below N, but for a huge last one")                       \
    X(paths, int32, 12, "rows of tokens with shared prefixes, which fork in two every N columns") \
    X(one_hot, float32, 0, "a single 1 in each row")                                              \
    X(padded, int32, 128256, "tokens below N, then zeros from a random place in each row")        \
    X(left_padded, int32, 50000, "zeros up to a random place in each row, then tokens below N")

#define DESCRIBE(name, type, parameter, about) {#name, #type, parameter, about},
constexpr KeyRecipe DESCRIPTIONS[] = {RECIPES(DESCRIBE)};

ANYWHERE __noinline__ Value make_value(int recipe, Draw draw) {
#define TRY(name, type, parameter, about) \
    if (recipe-- == 0) return name(draw);
    RECIPES(TRY)
    return 0.0;
}

struct Request {
    int recipe;
    uint64_t parameter, count, length;
};

template <class Key>
ANYWHERE Key make_key(const Request &r, uint64_t i) {
    constexpr bool is_float = !std::is_integral_v<Key>;
    const Value value = make_value(r.recipe, {Random(i), i, r.count, i / r.length, i % r.length, r.length,
                                              r.parameter, 8 * sizeof(Key), is_float});
    if constexpr (is_float)
        return Key(value.real);
    else
        return Key(value.integer);
}

template <class Key>
__global__ void make_keys(Request request, Key *keys) {
    const uint64_t step = uint64_t{gridDim.x} * blockDim.x;
    for (uint64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < request.count; i += step)
        keys[i] = make_key<Key>(request, i);
}

template <class Key>
const char *fill(const Request &request, void *memory, bool on_device) {
    Key *keys = static_cast<Key *>(memory);
    if (!on_device) {
        for (uint64_t i = 0; i < request.count; i++) keys[i] = make_key<Key>(request, i);
        return nullptr;
    }
    make_keys<<<2048, 256>>>(request, keys);
    const cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

}  // namespace

const KeyRecipe *bench_recipe(int number) {
    return size_t(number) < std::size(DESCRIPTIONS) ? &DESCRIPTIONS[number] : nullptr;
}

const char *bench_fill(const char *recipe, uint64_t parameter, const char *type, uint64_t rows,
                       uint64_t length, void *keys, bool on_device) {
    int number = 0;
    while (bench_recipe(number) && std::string_view(recipe) != bench_recipe(number)->name) number++;
    if (!bench_recipe(number)) return "no such recipe";
    const Request request = {number, parameter ? parameter : bench_recipe(number)->parameter, rows * length,
                             length};
    const std::string_view name = type;
    if (name == "bool") return fill<bool>(request, keys, on_device);
    if (name == "int8" || name == "uint8") return fill<uint8_t>(request, keys, on_device);
    if (name == "int16" || name == "uint16") return fill<uint16_t>(request, keys, on_device);
    if (name == "int32" || name == "uint32") return fill<uint32_t>(request, keys, on_device);
    if (name == "int64" || name == "uint64") return fill<uint64_t>(request, keys, on_device);
    if (name == "float16") return fill<__half>(request, keys, on_device);
    if (name == "bfloat16") return fill<__nv_bfloat16>(request, keys, on_device);
    if (name == "float32") return fill<float>(request, keys, on_device);
    if (name == "float64") return fill<double>(request, keys, on_device);
    return "no such type";
}
