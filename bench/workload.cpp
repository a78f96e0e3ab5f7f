#include "workload.h"

#include <bit>

#define DISTRIBUTION_NAME(enumerator, name) name,
const std::vector<std::string> DISTRIBUTION_NAMES = {BENCH_DISTRIBUTIONS(DISTRIBUTION_NAME)};
const std::vector<std::string> ALGORITHM_NAMES = {"auto", "bitonic", "radix"};

static std::string count_text(uint64_t count) {
    if (count < (1 << 14) || !std::has_single_bit(count)) return std::to_string(count);
    return "2^" + std::to_string(std::countr_zero(count));
}

std::string name_of(const Outputs &outputs) {
    std::string name = outputs.keys ? "+keys" : "";
    if (outputs.index_width) name += outputs.index_width == 8 ? "+indices" : "+indices32";
    if (outputs.payload_width) name += "+payload" + std::to_string(outputs.payload_width);
    return name.substr(1);
}

std::string Workload::name() const {
    std::string text = lanesort_type_name(type);
    text += " " + DISTRIBUTION_NAMES[static_cast<size_t>(distribution)] + " ";
    if (rows > 1) text += count_text(rows) + "x";
    text += count_text(length);
    if (inner > 1) text += "x" + count_text(inner) + " along " + count_text(length);
    if (!offsets.empty()) text += " in " + count_text(segments()) + " segments";
    text += " " + name_of(outputs);
    if (descending) text += " descending";
    if (in_place) text += " in-place";
    if (unstable) text += " unstable";
    if (algorithm != LANESORT_ALGORITHM_AUTO) text += " " + ALGORITHM_NAMES[algorithm];
    return text;
}

SortCall::SortCall(const Workload &workload, const Addresses &addresses, void *stream) {
    const Outputs &outputs = workload.outputs;
    payload_ = LANESORT_PAYLOAD(.in = workload.in_place ? addresses.payload_out : addresses.payload,
                                .out = addresses.payload_out, .element_size = outputs.payload_width);
    args_ = LANESORT_SORT_ARGS(.key_type = workload.type, .length = workload.length);
    args_.keys = workload.in_place && outputs.keys ? addresses.keys_out : addresses.keys;
    args_.keys_out = outputs.keys ? addresses.keys_out : nullptr;
    args_.indices_out = outputs.index_width ? addresses.indices_out : nullptr;
    args_.index_type = outputs.index_width == 4 ? LANESORT_INT32 : LANESORT_INT64;
    args_.payloads = &payload_;
    args_.payload_count = outputs.payload_width != 0;
    args_.descending = workload.descending;
    args_.unstable = workload.unstable;
    args_.algorithm = workload.algorithm;
    if (!workload.offsets.empty()) {
        args_.layout = LANESORT_LAYOUT_SEGMENTS;
        args_.offset_type = LANESORT_INT32;
        args_.segments = workload.segments();
        args_.offsets = addresses.offsets;
    } else if (workload.segments() > 1) {
        args_.layout = LANESORT_LAYOUT_AXIS;
        args_.rows = workload.rows;
        args_.inner = workload.inner;
    }
    exec_ = LANESORT_EXEC(.memory = LANESORT_MEMORY_DEVICE, .stream = stream);
}

void check_status(lanesort_status status) {
    if (status == LANESORT_OK) return;
    throw LibraryError(std::string(lanesort_status_name(status)) + ": " + lanesort_last_error());
}

size_t SortCall::workspace_size() const {
    size_t size = 0;
    check_status(lanesort_sort_workspace_size(&args_, &exec_, &size));
    return size;
}

void SortCall::run(void *workspace, size_t size) {
    exec_.workspace = workspace;
    exec_.workspace_size = size;
    check_status(lanesort_sort(&args_, &exec_));
}
