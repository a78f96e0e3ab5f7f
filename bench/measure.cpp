#include "measure.h"

#include <limits>
#include <map>

#include "peers/peer.h"

namespace {

void copy(void *target, const void *source, size_t size) {
    check_cuda(cudaMemcpyAsync(target, source, size, cudaMemcpyDefault, bench_stream()), "copy an array");
}

void spoil(void *memory, size_t size) {
    if (memory) check_cuda(cudaMemsetAsync(memory, 0xa5, size, bench_stream()), "fill an array");
}

// A copy that reads and writes as many bytes in all as the workload's inputs and outputs hold.
double copy_time(const Workload &workload, Buffer &scratch) {
    static std::map<size_t, double> known;
    const size_t size = (workload.input_bytes() + workload.output_bytes()) / 2;
    if (known.contains(size)) return known[size];
    const size_t distance = (size / 4096 + 1) * 4096;
    char *memory = static_cast<char *>(scratch.reserve(distance + size));
    const auto work = [&] { copy(memory + distance, memory, size); };
    work();
    const double time = time_work([] {}, work, 5);
    return known[size] = time;
}

// CUB returns sorted keys and at most one more array.
uint32_t peer_value_width(const Workload &workload) {
    return workload.outputs.index_width + workload.outputs.payload_width;
}

PeerSort find_peer(const Workload &workload) {
    if (workload.peer == Peer::TEXTBOOK_BITONIC) return textbook_bitonic_sort;
    const bool is_plain = !workload.descending && workload.inner == 1 &&
                          !(workload.outputs.index_width && workload.outputs.payload_width) &&
                          workload.elements() <= std::numeric_limits<int>::max();
    if (workload.peer != Peer::CUB || !is_plain) return nullptr;
    return find_cub_sort(lanesort_type_name(workload.type), peer_value_width(workload),
                         workload.segments() > 1);
}

}  // namespace

Trial::Trial(const Workload &workload, const Options &options, Buffers &buffers)
    : workload_(workload), options_(options), buffers_(buffers) {
    make_inputs();
    if (workload.peer == Peer::TORCH) {
        baseline_.peer_name = "torch (quoted)";
        baseline_.peer_time = workload.quoted_time;
    }
    if (options.no_peer) return;
    baseline_.copy_time = copy_time(workload, buffers.scratch);
    run_peer();
}

void Trial::make_inputs() {
    const Outputs &outputs = workload_.outputs;
    const uint64_t count = workload_.elements();
    addresses_.keys = buffers_.keys.reserve(workload_.key_bytes());
    if (outputs.keys) addresses_.keys_out = buffers_.keys_out.reserve(workload_.key_bytes());
    if (outputs.index_width)
        addresses_.indices_out = buffers_.indices_out.reserve(count * outputs.index_width);
    if (outputs.payload_width) {
        addresses_.payload = buffers_.payload.reserve(count * outputs.payload_width);
        addresses_.payload_out = buffers_.payload_out.reserve(count * outputs.payload_width);
        generate_payload(addresses_.payload, outputs.payload_width, count);
    }
    shape_ = {workload_.rows, workload_.length, workload_.inner};
    if (!workload_.offsets.empty()) {
        const size_t size = workload_.offsets.size() * sizeof(int);
        addresses_.offsets = static_cast<int *>(buffers_.offsets.reserve(size));
        copy(addresses_.offsets, workload_.offsets.data(), size);
        shape_.offsets = addresses_.offsets;
        shape_.segments = static_cast<uint32_t>(workload_.segments());
    }
    generate_keys(addresses_.keys, workload_.type, workload_.distribution, shape_);
}

void Trial::run_peer() {
    const PeerSort sort = find_peer(workload_);
    if (!sort) return;
    const uint64_t count = workload_.elements();
    const uint32_t value_width = peer_value_width(workload_);
    const auto key_bits = static_cast<int>(8 * lanesort_type_size(workload_.type));
    PeerCall call = {
        .keys = addresses_.keys,
        .keys_out = buffers_.peer_keys_out.reserve(workload_.key_bytes()),
        .values = addresses_.payload,
        .values_out = value_width ? buffers_.peer_values_out.reserve(count * value_width) : nullptr,
        .count = static_cast<int>(count),
        .end_bit = workload_.end_bit ? workload_.end_bit : key_bits,
        .segments = static_cast<int>(workload_.segments()),
        .offsets = addresses_.offsets,
        .stream = bench_stream()};
    if (workload_.outputs.index_width) {
        void *indices = buffers_.peer_values.reserve(count * value_width);
        generate_indices(indices, value_width, count, workload_.length);
        call.values = indices;
    }
    if (workload_.rows > 1) {
        auto *offsets = static_cast<int *>(buffers_.offsets.reserve((workload_.rows + 1) * sizeof(int)));
        generate_row_offsets(offsets, workload_.rows, workload_.length);
        call.offsets = offsets;
    }
    check_cuda(sort(call), "size the peer's workspace");
    call.workspace = buffers_.scratch.reserve(call.workspace_size);

    const bool is_textbook = workload_.peer == Peer::TEXTBOOK_BITONIC;
    const auto prepare = [&] {
        if (is_textbook) copy(call.keys_out, call.keys, workload_.key_bytes());
    };
    const auto work = [&] { check_cuda(sort(call), "run the peer"); };
    prepare();
    work();
    baseline_.peer_time = time_work(prepare, work, options_.repeats);
    baseline_.peer_name = is_textbook ? "textbook bitonic" : call.segments > 1 ? "CUB segmented" : "CUB";

    // CUB sorts short segments by `<`, under which NaNs have no place.
    const bool meets_nans = call.segments > 1 && workload_.distribution == Distribution::SPECIAL_RUNS;
    if (workload_.unstable || meets_nans) return;
    peer_keys_ = call.keys_out;
    peer_values_ = call.values_out;
}

void Trial::restore_inputs() const {
    if (!workload_.in_place) return;
    if (addresses_.keys_out) copy(addresses_.keys_out, addresses_.keys, workload_.key_bytes());
    if (addresses_.payload_out) {
        copy(addresses_.payload_out, addresses_.payload,
             workload_.elements() * workload_.outputs.payload_width);
    }
}

// So that an earlier run's answer cannot pass for this one's.
void Trial::spoil_outputs() const {
    spoil(addresses_.keys_out, workload_.key_bytes());
    spoil(addresses_.indices_out, workload_.elements() * workload_.outputs.index_width);
    spoil(addresses_.payload_out, workload_.elements() * workload_.outputs.payload_width);
}

std::string Trial::check() const {
    std::string fault = find_fault({.type = workload_.type,
                                    .shape = shape_,
                                    .descending = workload_.descending,
                                    .stable = !workload_.unstable,
                                    .keys = addresses_.keys,
                                    .keys_out = addresses_.keys_out,
                                    .indices_out = addresses_.indices_out,
                                    .payload_out = addresses_.payload_out,
                                    .index_width = workload_.outputs.index_width,
                                    .payload_width = workload_.outputs.payload_width});
    if (fault.empty() && peer_keys_ && addresses_.keys_out) {
        const auto width = static_cast<uint32_t>(lanesort_type_size(workload_.type));
        fault = find_difference(addresses_.keys_out, peer_keys_, width, workload_.elements());
    }
    if (fault.empty() && peer_values_) {
        const void *ours = addresses_.indices_out ? addresses_.indices_out : addresses_.payload_out;
        fault = find_difference(ours, peer_values_, peer_value_width(workload_), workload_.elements());
    }
    return fault.empty() ? fault : "WRONG: " + fault;
}

Measurement Trial::measure() {
    Measurement result = baseline_;
    try {
        SortCall call(workload_, addresses_, bench_stream());
        result.workspace_size = call.workspace_size();
        void *workspace = buffers_.scratch.reserve(result.workspace_size);
        const auto prepare = [&] { restore_inputs(); };
        const auto sort = [&] { call.run(workspace, result.workspace_size); };

        spoil(workspace, result.workspace_size);
        spoil_outputs();
        prepare();
        sort();
        finish_stream("run lanesort");
        if (!options_.no_check) result.fault = check();
        result.time = time_work(prepare, sort, options_.repeats);
        result.phases = options_.phases ? time_phases(prepare, sort) : list_phases(sort);
    } catch (const LibraryError &error) {
        result.fault = std::string("FAILED: ") + error.what();
    }
    return result;
}
