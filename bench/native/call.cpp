#include "call.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <random>
#include <stdexcept>
#include <utility>

namespace {

std::vector<int32_t> make_offsets(const Case &c) {
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): every run sorts the same segments
    std::vector<uint64_t> lengths(c.rows, c.length);
    for (size_t i = 0; i < c.rows; i++) {
        // The tail takes evenly spaced quantiles of a Pareto law, so that its few giants are no matter of
        // luck.
        const double quantile = (static_cast<double>(i) + 0.5) / static_cast<double>(c.rows);
        if (c.ragged == "tail")
            lengths[i] = static_cast<uint64_t>(static_cast<double>(c.length) * std::pow(quantile, -1 / 1.2));
        if (c.ragged == "uniform") lengths[i] = 1 + random() % c.length;
    }
    if (c.ragged == "tail") std::ranges::shuffle(lengths, random);
    std::vector<int32_t> offsets = {0};
    for (const uint64_t length : lengths) {
        if (length > static_cast<uint64_t>(INT_MAX - offsets.back()))
            throw std::invalid_argument("the segments exceed int32 offsets");
        offsets.push_back(offsets.back() + static_cast<int32_t>(length));
    }
    return offsets;
}

Array make_array(const char *name, size_t element_size, size_t count, bool on_device = true) {
    return {name, allocate(element_size * count, on_device), element_size, count};
}

void fill(const Array &array, const char *recipe, uint64_t parameter, lanesort_type type, uint64_t rows) {
    const uint64_t length = array.size() / lanesort_type_size(type) / rows;
    const char *error =
        bench_fill(recipe, parameter, lanesort_type_name(type), rows, length, array.memory.get(), true);
    if (error) throw std::runtime_error(std::string("cannot make the keys: ") + error);
}

// A struct of the library, with all options at their defaults.
template <class Struct>
Struct sized() {
    Struct result{};
    result.struct_size = sizeof result;
    return result;
}

// The fields that sort, top-k, kth and unique have in common.
template <class Args>
Args args_for(const Case &c, const Inputs &inputs) {
    auto args = sized<Args>();
    args.key_type = c.type;
    args.keys = inputs.keys.memory.get();
    args.layout = c.layout;
    args.length = c.length;
    if (c.layout != LANESORT_LAYOUT_ARRAY) args.rows = c.rows;
    if constexpr (requires { args.inner; }) args.inner = c.layout == LANESORT_LAYOUT_AXIS ? c.inner : 0;
    if constexpr (requires { args.segments; }) {
        if (c.ragged.empty()) return args;
        args.layout = LANESORT_LAYOUT_SEGMENTS;
        args.length = inputs.keys.count;
        args.rows = 0;
        args.segments = c.rows;
        args.offset_type = LANESORT_INT32;
        args.offsets = inputs.offsets.memory.get();
    }
    return args;
}

}  // namespace

void require(lanesort_status status) {
    if (status != LANESORT_OK) throw std::runtime_error(lanesort_last_error());
}

Inputs::Inputs(const Case &c) {
    size_t count = c.rows * c.length * c.inner;
    if (!c.ragged.empty()) {
        if (c.operation != "sort" && c.operation != "top-k")
            throw std::invalid_argument("only sort and top-k take --ragged");
        const std::vector<int32_t> values = make_offsets(c);
        offsets = make_array("offsets", sizeof values[0], values.size());
        copy(offsets.memory.get(), values.data(), offsets.size());
        count = static_cast<size_t>(values.back());
    }
    keys = make_array("keys", lanesort_type_size(c.type), count);
    fill(keys, c.recipe->name, c.parameter, c.type, c.ragged.empty() ? c.rows : 1);
    if (c.payload_size) {
        payload = make_array("payload", c.payload_size, count);
        fill(payload, "runs", 1, c.payload_size % 4 ? LANESORT_UINT8 : LANESORT_UINT32, 1);  // positions
    }
}

Inputs Inputs::on_host() const {
    Inputs host = *this;
    host.on_device = false;
    for (Array *array : {&host.keys, &host.payload, &host.offsets}) {
        if (!array->memory) continue;
        const Memory source = std::exchange(array->memory, allocate(array->size(), false));
        copy(array->memory.get(), source.get(), array->size());
    }
    return host;
}

Call::Call(const Case &c, const Inputs &inputs) : exec_(sized<lanesort_exec>()) {
    exec_.memory = inputs.on_device ? LANESORT_MEMORY_DEVICE : LANESORT_MEMORY_HOST;
    if (c.operation == "sort") prepare_sort(c, inputs);
    if (c.operation == "top-k") prepare_top_k(c, inputs);
    if (c.operation == "kth") prepare_kth(c, inputs);
    if (c.operation == "filter") prepare_filter(c, inputs);
    if (c.operation == "unique") prepare_unique(c, inputs);
    if (c.operation == "lexsort") prepare_lexsort(c, inputs);
}

size_t Call::workspace_size() const {
    size_t size = 0;
    require(query_(&size));
    return size;
}

void Call::run(void *workspace, size_t size) const {
    lanesort_exec exec = exec_;
    exec.workspace = workspace;
    exec.workspace_size = size;
    require(run_(&exec));
}

void *Call::add_output(const char *name, size_t element_size, size_t count, bool per_group) {
    Array &output =
        outputs.emplace_back(make_array(name, element_size, count, exec_.memory == LANESORT_MEMORY_DEVICE));
    output.per_group = per_group;
    return output.memory.get();
}

template <class Args>
void Call::bind(const Args &args, lanesort_status (*call)(const Args *, const lanesort_exec *),
                lanesort_status (*query)(const Args *, const lanesort_exec *, size_t *)) {
    run_ = [=](const lanesort_exec *exec) { return call(&args, exec); };
    query_ = [=, this](size_t *size) { return query(&args, &exec_, size); };
}

void Call::prepare_sort(const Case &c, const Inputs &inputs) {
    const size_t count = inputs.keys.count;
    sort = args_for<lanesort_sort_args>(c, inputs);
    sort.descending = c.descending;
    sort.algorithm = c.algorithm;
    sort.keys_out = add_output("keys", inputs.keys.element_size, count);
    if (c.indices) sort.indices_out = add_output("indices", sizeof(int64_t), count);
    if (c.payload_size) {
        payload_ = {sizeof payload_, inputs.payload.memory.get(),
                    add_output("payload", c.payload_size, count), c.payload_size};
        sort.payloads = &payload_;
        sort.payload_count = 1;
    }
    bind(sort, lanesort_sort, lanesort_sort_workspace_size);
}

void Call::prepare_top_k(const Case &c, const Inputs &inputs) {
    auto args = args_for<lanesort_top_k_args>(c, inputs);
    args.k = c.k;
    args.unsorted = c.unsorted;
    args.keys_out = add_output("keys", inputs.keys.element_size, c.rows * c.k * c.inner);
    args.indices_out = add_output("indices", sizeof(int64_t), c.rows * c.k * c.inner);
    bind(args, lanesort_top_k, lanesort_top_k_workspace_size);
}

void Call::prepare_kth(const Case &c, const Inputs &inputs) {
    auto args = args_for<lanesort_kth_args>(c, inputs);
    for (uint64_t i = 1; i <= c.k; i++) places_.push_back(static_cast<int64_t>(i * c.length / (c.k + 1)));
    args.count = c.k;
    args.places = places_.data();
    args.places_on_host = true;
    args.keys_out = add_output("keys", inputs.keys.element_size, c.rows * c.k * c.inner);
    args.indices_out = add_output("indices", sizeof(int64_t), c.rows * c.k * c.inner);
    bind(args, lanesort_kth, lanesort_kth_workspace_size);
}

void Call::prepare_filter(const Case &c, const Inputs &inputs) {
    if (c.inner > 1) throw std::invalid_argument("the filter takes only rows");
    auto args = sized<lanesort_filter_logits_args>();
    args.logit_type = c.type;
    args.rows = c.rows;
    args.length = c.length;
    args.logits = inputs.keys.memory.get();
    args.logits_out = add_output("logits", inputs.keys.element_size, inputs.keys.count);
    args.top_k = c.k > 1 ? c.k : 0;
    args.top_p = static_cast<float>(c.top_p) / 100;
    bind(args, lanesort_filter_logits, lanesort_filter_logits_workspace_size);
}

void Call::prepare_unique(const Case &c, const Inputs &inputs) {
    auto args = args_for<lanesort_unique_args>(c, inputs);
    const size_t count = c.layout == LANESORT_LAYOUT_ARRAY ? c.length : c.rows;
    args.capacity = count;
    args.unpadded = true;
    args.count_out = group_count = static_cast<uint64_t *>(add_output("count", sizeof(uint64_t), 1));
    args.keys_out = add_output("keys", inputs.keys.size() / count, count, true);
    if (c.indices) {
        args.counts_out = add_output("counts", sizeof(int64_t), count, true);
        args.inverse_out = add_output("inverse", sizeof(int64_t), count);
    }
    bind(args, lanesort_unique, lanesort_unique_workspace_size);
}

void Call::prepare_lexsort(const Case &c, const Inputs &inputs) {
    for (size_t i = 0; i < c.rows; i++) {
        lanesort_column &column = columns_.emplace_back(sized<lanesort_column>());
        column.key_type = c.type;
        column.keys =
            static_cast<const char *>(inputs.keys.memory.get()) + i * c.length * inputs.keys.element_size;
    }
    auto args = sized<lanesort_lexsort_args>();
    args.length = c.length;
    args.columns = columns_.data();
    args.column_count = columns_.size();
    args.indices_out = add_output("indices", sizeof(int64_t), c.length);
    bind(args, lanesort_lexsort, lanesort_lexsort_workspace_size);
}
