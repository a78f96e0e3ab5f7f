// Each key is a function of its position alone, so every run and every grid makes the same data.
#include <cmath>

#include "elements.cuh"

namespace {

class Random {
public:
    __device__ Random(uint64_t stream, uint64_t position) : state_(mix(stream) + mix(position)) {}
    __device__ uint64_t bits() { return state_ = mix(state_); }
    __device__ uint64_t below(uint64_t bound) { return bits() % bound; }
    __device__ double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
    __device__ double normal() {
        const double radius = sqrt(-2 * log(uniform()));
        return radius * cospi(2 * uniform());
    }

private:
    uint64_t state_;
};

enum Stream : uint64_t { OF_KEY, OF_SHARED_VALUE, OF_RUN, OF_SPLAT };

// A key's bits for the number `value`. Integers saturate, and take NaN as their largest value.
__device__ uint64_t from_number(KeyFormat format, double value) {
    if (format.is_float) {
        // Only a NaN without its sign bit comes last in CUB's order too, which the bit-for-bit check needs.
        if (value != value) return ~uint64_t{0} >> (65 - 8 * format.width);
        if (format.type == LANESORT_FLOAT64) return static_cast<uint64_t>(__double_as_longlong(value));
        const auto single = static_cast<float>(value);
        if (format.type == LANESORT_FLOAT32) return __float_as_uint(single);
        if (format.type == LANESORT_FLOAT16) return __half_as_ushort(__float2half(single));
        return __bfloat16_as_ushort(__float2bfloat16(single));
    }
    const uint64_t largest = ~uint64_t{0} >> (64 - 8 * format.width + format.is_signed);
    const uint64_t smallest = format.is_signed ? ~largest : 0;
    if (!(value < static_cast<double>(largest))) return largest;
    if (value <= static_cast<double>(static_cast<int64_t>(smallest))) return smallest;
    return format.is_signed ? static_cast<uint64_t>(static_cast<int64_t>(floor(value)))
                            : static_cast<uint64_t>(value);
}

// Floats take `value` itself. Integers spread [-bound, bound] over their whole range.
__device__ uint64_t from_real(KeyFormat format, double value, double bound) {
    if (format.is_float) return from_number(format, value);
    const auto half_range = static_cast<double>(uint64_t{1} << (8 * format.width - 1));
    return from_number(format, (value / bound + !format.is_signed) * half_range);
}

__device__ uint64_t uniform_key(KeyFormat format, Random random) {
    return format.is_float ? from_number(format, random.uniform()) : random.bits();
}

__device__ uint64_t rising_key(KeyFormat format, uint64_t position, uint64_t length) {
    return from_real(format, 2 * static_cast<double>(position) / static_cast<double>(length) - 1, 1);
}

__device__ double logit(Random &random) {
    return __bfloat162float(__float2bfloat16(static_cast<float>(3 * random.normal())));
}

// Four consecutive keys share a depth and cover 2x2 tiles.
__device__ uint64_t splat_key(uint64_t element) {
    constexpr uint64_t COLUMNS = 120;
    constexpr uint64_t ROWS = 68;
    Random splat(OF_SPLAT, element / 4);
    const auto depth = static_cast<float>(0.2 * pow(500.0, splat.uniform()));
    const uint64_t column = splat.below(COLUMNS - 1) + element % 2;
    const uint64_t row = splat.below(ROWS - 1) + element / 2 % 2;
    return (row * COLUMNS + column) << 32 | __float_as_uint(depth);
}

__device__ uint64_t make_key(KeyFormat format, Distribution distribution, uint64_t element, uint64_t position,
                             uint64_t length) {
    constexpr double NORMAL_BOUND = 8;
    Random random(OF_KEY, element);
    switch (distribution) {
    case Distribution::UNIFORM:
        return uniform_key(format, random);
    case Distribution::NORMAL:
        return from_real(format, random.normal(), NORMAL_BOUND);
    case Distribution::LOG_NORMAL:
        return from_real(format, exp(2 * random.normal()), 1e5);
    case Distribution::ZIPF:
        return from_number(format, fmin(floor(pow(random.uniform(), -5.0)), 0x1p31));
    case Distribution::FEW_VALUES:
        return uniform_key(format, Random(OF_SHARED_VALUE, random.below(16)));
    case Distribution::AND3: {
        const uint64_t top_exponent_bit = uint64_t{format.is_float} << (8 * format.width - 2);  // no NaNs
        return random.bits() & random.bits() & random.bits() & ~top_exponent_bit;
    }
    case Distribution::CLUSTERS: {
        const double centre = Random(OF_SHARED_VALUE, random.below(32)).uniform();
        return from_real(format, centre + 1e-5 * random.normal(), 1);
    }
    case Distribution::OUTLIERS: {
        const double scale = random.below(1000) ? 1 : 1e6;
        return from_real(format, scale * random.normal(), 4e6);
    }
    case Distribution::SORTED:
        return rising_key(format, position, length);
    case Distribution::REVERSED:
        return rising_key(format, length - 1 - position, length);
    case Distribution::NEARLY_SORTED:
        return rising_key(format, random.below(100) ? position : random.below(length), length);
    case Distribution::SAWTOOTH:
        return rising_key(format, position % 1009, 1009);
    case Distribution::CONSTANT:
        return uniform_key(format, Random(OF_SHARED_VALUE, 0));
    case Distribution::DOMINANT:
        return uniform_key(format, random.below(10) ? Random(OF_SHARED_VALUE, 0) : random);
    case Distribution::SPECIAL_RUNS: {
        const uint64_t run = Random(OF_RUN, element / 100).below(8);
        return from_real(format, run < 2 ? -INFINITY : run == 2 ? NAN : random.normal(), NORMAL_BOUND);
    }
    case Distribution::MISSING: {
        const bool is_missing = !Random(OF_RUN, element / 100).below(64);
        return from_real(format, is_missing ? NAN : random.normal(), NORMAL_BOUND);
    }
    case Distribution::TIED:
        return from_real(format, floor(2 * random.normal() + 0.5), 2 * NORMAL_BOUND);
    case Distribution::MASKED: {
        const bool kept = random.below(length < 100 ? 100 : length) < 50;
        return from_real(format, kept ? random.normal() : -INFINITY, NORMAL_BOUND);
    }
    case Distribution::IDS:
        return from_number(format, floor(pow(10.0, 6 * random.uniform())));
    case Distribution::EXPERTS:
        return from_number(format, static_cast<double>(random.below(256)));
    case Distribution::BITS21:
        return from_number(format, static_cast<double>(random.below(1 << 21)));
    case Distribution::SCORES: {
        const auto score = static_cast<float>(1 / (1 + exp(3.5 - random.normal())));
        return from_real(format, __half2float(__float2half(score)), 1);
    }
    case Distribution::LOGITS:
        return from_real(format, logit(random), 3 * NORMAL_BOUND);
    case Distribution::SOFTMAX:
        return from_real(format, exp(logit(random) - 4.5) / static_cast<double>(length),
                         1);  // E exp(3N) = e^4.5
    case Distribution::SPLATS:
        return splat_key(element);
    }
    return 0;
}

__global__ void fill_keys(void *keys, KeyFormat format, Distribution distribution, Shape shape) {
    FOR_EACH_ELEMENT(i, shape.rows * shape.length * shape.inner) {
        const uint64_t key = make_key(format, distribution, i, i / shape.inner % shape.length, shape.length);
        store_word(keys, format.width, i, format.type == LANESORT_BOOL ? key & 1 : key);
    }
}

__global__ void fill_payload(uint8_t *payload, uint32_t width, uint64_t count) {
    FOR_EACH_ELEMENT(i, count) {
        for (uint32_t byte = 0; byte < width; byte++) {
            payload[i * width + byte] = static_cast<uint8_t>(i >> 8 * (byte % 8));
        }
    }
}

__global__ void fill_indices(void *indices, uint32_t width, uint64_t count, uint64_t period) {
    FOR_EACH_ELEMENT(i, count) store_word(indices, width, i, i % period);
}

__global__ void fill_row_offsets(int *offsets, uint64_t rows, uint64_t length) {
    FOR_EACH_ELEMENT(i, rows + 1) offsets[i] = static_cast<int>(i * length);
}

}  // namespace

void generate_keys(void *keys, lanesort_type type, Distribution distribution, const Shape &shape) {
    launch_over(shape.rows * shape.length * shape.inner, fill_keys, keys, format_of(type), distribution,
                shape);
}

void generate_payload(void *payload, uint32_t width, uint64_t count) {
    launch_over(count, fill_payload, static_cast<uint8_t *>(payload), width, count);
}

void generate_indices(void *indices, uint32_t width, uint64_t count, uint64_t period) {
    launch_over(count, fill_indices, indices, width, count, period);
}

void generate_row_offsets(int *offsets, uint64_t rows, uint64_t length) {
    launch_over(rows + 1, fill_row_offsets, offsets, rows, length);
}
