// Checks a sort's outputs by comparing keys as numbers, so that it shares nothing with the library's ranks.

#include "elements.cuh"

namespace {

enum Fault { NONE, BAD_INDEX, WRONG_KEY, WRONG_PAYLOAD, OUT_OF_ORDER, TIES_SWAPPED, DIFFERS };
constexpr const char *FAULT_NAMES[] = {"",
                                       "index outside its segment",
                                       "key is not the input at its index",
                                       "payload is not the one of its key",
                                       "keys out of order",
                                       "ties out of input order",
                                       "differs from the peer's"};
constexpr int FAULT_BITS = 3;

struct Findings {
    unsigned long long first;  // the complement of (element << FAULT_BITS | fault), so that zero is none
    unsigned long long count;
    unsigned long long checksum;
};

// Gathers one thread's findings, which it adds to the grid's once.
class Inspector {
public:
    __device__ void note(uint64_t element, Fault fault) {
        if (fault != NONE && own_.count++ == 0) own_.first = ~(element << FAULT_BITS | fault);
    }
    __device__ void add_to_checksum(uint64_t term) { own_.checksum += term; }
    __device__ void publish(Findings *findings) const {
        unsigned long long checksum = own_.checksum;
        for (int mask = warpSize / 2; mask; mask /= 2) checksum += __shfl_xor_sync(~0u, checksum, mask);
        if (threadIdx.x % warpSize == 0 && checksum) atomicAdd(&findings->checksum, checksum);
        if (own_.count == 0) return;
        atomicMax(&findings->first, own_.first);
        atomicAdd(&findings->count, own_.count);
    }

private:
    Findings own_ = {};
};

__device__ double as_number(lanesort_type type, uint64_t bits) {
    if (type == LANESORT_FLOAT64) return __longlong_as_double(static_cast<long long>(bits));
    if (type == LANESORT_FLOAT32) return __uint_as_float(static_cast<uint32_t>(bits));
    if (type == LANESORT_FLOAT16) return __half2float(__ushort_as_half(static_cast<uint16_t>(bits)));
    return __uint_as_float(static_cast<uint32_t>(bits) << 16);
}

// Negative if key `a` belongs before key `b`, and zero if they tie.
__device__ int compare(KeyFormat format, bool descending, uint64_t a, uint64_t b) {
    const int direction = descending ? -1 : 1;
    if (format.is_float) {
        const double x = as_number(format.type, a);
        const double y = as_number(format.type, b);
        if (x != x || y != y) return (x != x) - (y != y);
        return direction * ((x > y) - (x < y));
    }
    const uint64_t sign = uint64_t{format.is_signed} << (8 * format.width - 1);
    return direction * (((a ^ sign) > (b ^ sign)) - ((a ^ sign) < (b ^ sign)));
}

// The segment's elements lie at first + i * inner, and have the indices first_index + i, for i < length.
struct Segment {
    uint64_t first, first_index, length;
};

__device__ Segment segment_of(const Shape &shape, uint64_t element) {
    if (!shape.offsets)
        return {element - element / shape.inner % shape.length * shape.inner, 0, shape.length};
    uint32_t low = 0;
    for (uint32_t high = shape.segments; high - low > 1;) {
        const uint32_t middle = (low + high) / 2;
        (static_cast<uint64_t>(shape.offsets[middle]) <= element ? low : high) = middle;
    }
    const auto first = static_cast<uint64_t>(shape.offsets[low]);
    return {first, first, static_cast<uint64_t>(shape.offsets[low + 1]) - first};
}

struct Item {
    uint64_t key, payload;
    uint64_t source;  // the input element, as far as the index or the payload tells
    Fault fault;
};

__device__ Item read_item(const SortedArrays &arrays, KeyFormat format, Segment segment, uint64_t element) {
    Item item = {};
    if (arrays.keys_out) item.key = load_word(arrays.keys_out, format.width, element);
    const auto *payload = static_cast<const uint8_t *>(arrays.payload_out) + element * arrays.payload_width;
    for (uint32_t byte = 0; byte < arrays.payload_width; byte++) {
        if (byte < 8) item.payload |= uint64_t{payload[byte]} << 8 * byte;
        if (payload[byte] != payload[byte % 8]) item.fault = WRONG_PAYLOAD;
    }
    item.source = item.payload;
    if (!arrays.indices_out) return item;

    const uint64_t position =
        load_word(arrays.indices_out, arrays.index_width, element) - segment.first_index;
    if (position >= segment.length) return {0, 0, 0, BAD_INDEX};
    item.source = segment.first + position * arrays.shape.inner;
    const uint64_t key = load_word(arrays.keys, format.width, item.source);
    if (arrays.keys_out && item.key != key) item.fault = WRONG_KEY;
    if (item.payload != truncated(item.source, arrays.payload_width)) item.fault = WRONG_PAYLOAD;
    item.key = key;
    return item;
}

__device__ uint64_t hash_item(Segment segment, uint64_t key, uint64_t origin) {
    return mix(mix(mix(segment.first) + key) + origin);
}

__global__ void inspect_sort(SortedArrays arrays, KeyFormat format, Findings *findings) {
    const Shape shape = arrays.shape;
    const uint64_t count = shape.rows * shape.length * shape.inner;
    const uint32_t source_width = arrays.indices_out ? 8 : arrays.payload_width;
    const bool ties_show = arrays.stable && truncated(count - 1, source_width) == count - 1;

    Inspector inspector;
    FOR_EACH_ELEMENT(i, count) {
        const Segment segment = segment_of(shape, i);
        Item item = read_item(arrays, format, segment, i);
        if (item.fault == NONE && i != segment.first) {
            const Item before = read_item(arrays, format, segment, i - shape.inner);
            const int order = compare(format, arrays.descending, before.key, item.key);
            if (order > 0) item.fault = OUT_OF_ORDER;
            if (order == 0 && ties_show && before.source >= item.source) item.fault = TIES_SWAPPED;
        }
        inspector.note(i, item.fault);
        inspector.add_to_checksum(
            hash_item(segment, item.key, item.source) -
            hash_item(segment, load_word(arrays.keys, format.width, i), truncated(i, source_width)));
    }
    inspector.publish(findings);
}

__global__ void inspect_pair(const void *a, const void *b, uint32_t width, uint64_t count,
                             Findings *findings) {
    Inspector inspector;
    FOR_EACH_ELEMENT(i, count)
    inspector.note(i, load_word(a, width, i) == load_word(b, width, i) ? NONE : DIFFERS);
    inspector.publish(findings);
}

Findings *blank_findings() {
    static void *findings = nullptr;
    if (!findings) check_cuda(cudaMalloc(&findings, sizeof(Findings)), "allocate device memory");
    check_cuda(cudaMemsetAsync(findings, 0, sizeof(Findings), bench_stream()), "clear the findings");
    return static_cast<Findings *>(findings);
}

std::string describe(const Findings *on_device) {
    Findings findings = {};
    check_cuda(cudaMemcpyAsync(&findings, on_device, sizeof findings, cudaMemcpyDeviceToHost, bench_stream()),
               "read the findings");
    finish_stream("check the output");
    if (findings.count == 0) return findings.checksum ? "in order, but not a permutation of the input" : "";
    const unsigned long long first = ~findings.first;
    return std::string(FAULT_NAMES[first % (1 << FAULT_BITS)]) + " at " +
           std::to_string(first >> FAULT_BITS) + " (first of " + std::to_string(findings.count) + " faults)";
}

}  // namespace

std::string find_fault(const SortedArrays &arrays) {
    Findings *findings = blank_findings();
    const Shape &shape = arrays.shape;
    launch_over(shape.rows * shape.length * shape.inner, inspect_sort, arrays, format_of(arrays.type),
                findings);
    return describe(findings);
}

std::string find_difference(const void *ours, const void *peers, uint32_t width, uint64_t count) {
    Findings *findings = blank_findings();
    launch_over(count, inspect_pair, ours, peers, width, count, findings);
    return describe(findings);
}
