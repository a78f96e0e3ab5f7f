// Values are narrowed by copying their first bytes, which assumes a little-endian host as CUDA does.
#include "sort/trial.h"

#include <algorithm>

#include "core/sanitizer.h"
#include "support/queue.h"

namespace {

uint64_t hash_bytes(uint64_t hash, const unsigned char *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        std::memcpy(&word, bytes + at, std::min<size_t>(8, size - at));
        hash = scramble(hash + word + 1);
    }
    return hash;
}

}  // namespace

Trial::Trial(const Case &spec, Memory &memory) : spec_(spec), memory_(memory), random_(spec.seed, 2) {
    args.struct_size = sizeof args;
    args.key_type = spec.ordering.type->id;
    args.index_type = spec.index_type;
    args.descending = spec.ordering.descending;
    args.nan_largest = spec.ordering.nan_largest;
    args.unstable = spec.unstable;
    args.algorithm = spec.algorithm;
    args.layout = spec.layout;
    args.length = spec.length;
    if (spec.layout == LANESORT_LAYOUT_ROWS || spec.layout == LANESORT_LAYOUT_AXIS) args.rows = spec.rows;
    if (spec.layout == LANESORT_LAYOUT_AXIS) args.inner = spec.inner;
    if (spec.layout == LANESORT_LAYOUT_ROWS) {
        // Dense rows may say so in either way.
        args.row_stride = spec.in_gap || random_.one_in(2) ? spec.length + spec.in_gap : 0;
        args.out_row_stride = spec.out_gap || random_.one_in(2) ? spec.length + spec.out_gap : 0;
    }

    exec = make_exec(spec, random_);

    memory_.clear();
    if (spec.layout == LANESORT_LAYOUT_SEGMENTS) offsets_ = make_offsets(spec);
    find_segments();
    add_keys();
    if (spec.indices) {
        const size_t width = width_of(spec.index_type);
        columns_.push_back({&add_array("indices_out", spec.out_gap, width, spec.indices_shift * width), {}});
        args.indices_out = columns_.back().out->pointer();
    }
    add_payloads();
    if (spec.layout == LANESORT_LAYOUT_SEGMENTS) add_offsets();
    if (spec.memory_percent) {
        // Each array and table is rounded up, however short, and under the sanitizer a gap follows it.
        constexpr size_t LEAST_LIMIT = ADDRESS_SANITIZER ? 16 << 10 : 8 << 10;
        size_t whole = 0;
        require_ok(lanesort_sort_workspace_size(&args, &exec, &whole));
        exec.gpu_memory_limit = std::max(whole * spec.memory_percent / 100, LEAST_LIMIT);
    }
    if (!spec.own_workspace) return;
    require_ok(lanesort_sort_workspace_size(&args, &exec, &exec.workspace_size));
    add_workspace(exec, spec, memory, random_);
}

void Trial::find_segments() {
    if (spec_.layout != LANESORT_LAYOUT_SEGMENTS) {
        const uint64_t row_size = spec_.length * spec_.inner;
        for (uint64_t row = 0; row < spec_.rows; row++)
            for (uint64_t lane = 0; lane < spec_.inner; lane++)
                segments_.push_back({row * (row_size + spec_.in_gap) + lane,
                                     row * (row_size + spec_.out_gap) + lane, spec_.length, 0});
        return;
    }
    uint64_t at = 0;
    const auto add_up_to = [&](uint64_t end) {
        if (end > at) segments_.push_back({at, at, end - at, at});
        at = end;
    };
    if (spec_.segments.bad == BadOffset::none) {
        while (at < static_cast<uint64_t>(offsets_[0])) add_up_to(at + 1);
        for (const int64_t offset : offsets_) add_up_to(static_cast<uint64_t>(offset));
    }
    while (at < spec_.length) add_up_to(at + 1);
}

Buffer &Trial::add_array(const std::string &name, uint64_t gap, size_t width, size_t shift) {
    const uint64_t count = spec_.elements() ? spec_.elements() + (spec_.rows - 1) * gap : 0;
    return memory_.add(name, count, width, shift, spec_.path == Path::device, random_);
}

void *Trial::add_output(Buffer &in, Output output, size_t shift) {
    if (output == Output::none) return nullptr;
    Buffer &out =
        output == Output::in_place ? in : add_array(in.name + "_out", spec_.out_gap, in.width, shift);
    const unsigned char *first = in.expected.data() + in.front;
    columns_.push_back({&out, Bytes(first, first + in.size)});
    return out.pointer();
}

void Trial::add_keys() {
    const KeyType &type = *spec_.ordering.type;
    if (spec_.pattern_per_segment) {
        for (const Segment &segment : segments_) {
            const Keys own = make_keys(*spec_.pattern, type, segment.length, random_);
            keys_.insert(keys_.end(), own.begin(), own.end());
        }
    } else {
        keys_ = make_keys(*spec_.pattern, type, spec_.elements(), random_);
    }
    Buffer &in = add_array("keys", spec_.in_gap, type.width, spec_.keys_shift * type.width);
    const uint64_t *key = keys_.data();
    for (const Segment &segment : segments_)
        for (uint64_t i = 0; i < segment.length; i++)
            std::memcpy(in.expected_at(segment.in + i * spec_.inner), key++, type.width);
    args.keys = in.pointer();
    args.keys_out = add_output(in, spec_.keys_out, spec_.keys_out_shift * type.width);
}

void Trial::add_payloads() {
    for (const PayloadCase &payload : spec_.payloads) {
        Buffer &in = add_array("payload" + std::to_string(payloads_.size()), spec_.in_gap, payload.width,
                               payload.in_shift);
        void *out = add_output(in, payload.output, payload.out_shift);
        payloads_.push_back({sizeof(lanesort_payload), in.pointer(), out, payload.width});
    }
    args.payloads = payloads_.data();
    args.payload_count = payloads_.size();
}

void Trial::add_offsets() {
    const bool on_device = spec_.path == Path::device;
    const size_t width = width_of(spec_.segments.offset_type);
    Buffer &offsets =
        memory_.add("offsets", offsets_.size(), width, random_.below(2) * width, on_device, random_);
    for (size_t i = 0; i < offsets_.size(); i++) std::memcpy(offsets.expected_at(i), &offsets_[i], width);
    args.offset_type = spec_.segments.offset_type;
    args.segments = offsets_.size() - 1;
    args.offsets = offsets.pointer();
    exec.unchecked = spec_.segments.bad != BadOffset::none && !spec_.segments.with_status;
    if (!spec_.segments.with_status) return;
    status_ = &memory_.add("status_out", 1, 4, 4, on_device, random_);
    args.status_out = static_cast<uint32_t *>(status_->pointer());
}

// The element at `position` of the segment's input belongs at `rank` in its output.
void Trial::expect(const Segment &segment, uint64_t rank, uint64_t position) {
    const uint64_t index = segment.first_index + position, source = segment.in + position * spec_.inner;
    for (Column &column : columns_) {
        const size_t width = column.out->width;
        const void *value =
            column.in.empty() ? static_cast<const void *>(&index) : &column.in[source * width];
        std::memcpy(column.out->expected_at(segment.out + rank * spec_.inner), value, width);
    }
}

// If the ranks [begin, end), which tie, hold the expected items in some order, expects that order instead.
// An item is hashed across all outputs, so its key, index and payloads must have stayed together.
void Trial::accept_any_order(const Segment &segment, uint64_t begin, uint64_t end) {
    uint64_t balance = 0;
    for (uint64_t rank = begin; rank < end; rank++) {
        const uint64_t at = segment.out + rank * spec_.inner;
        uint64_t expected = 0, found = 0;
        for (Column &column : columns_) {
            expected = hash_bytes(expected, column.out->expected_at(at), column.out->width);
            found = hash_bytes(found, column.out->found_at(at), column.out->width);
        }
        balance += expected - found;
    }
    if (balance != 0) return;
    for (uint64_t rank = begin; rank < end; rank++) {
        const uint64_t at = segment.out + rank * spec_.inner;
        for (Column &column : columns_)
            std::memcpy(column.out->expected_at(at), column.out->found_at(at), column.out->width);
    }
}

std::string Trial::check() {
    const uint64_t *keys = keys_.data();
    for (const Segment &segment : segments_) {
        const std::vector<uint64_t> positions = sorted_positions(spec_.ordering, keys, segment.length);
        if (!spec_.known_indices.empty() && positions != spec_.known_indices)
            return "the oracle disagrees with the contract";
        for (uint64_t rank = 0; rank < segment.length; rank++) expect(segment, rank, positions[rank]);
        for (uint64_t begin = 0, end = 1; spec_.unstable && end <= segment.length; end++) {
            if (end < segment.length &&
                !comes_before(spec_.ordering, keys[positions[begin]], keys[positions[end]]))
                continue;
            if (end - begin > 1) accept_any_order(segment, begin, end);
            begin = end;
        }
        keys += segment.length;
    }
    if (status_) {
        const uint32_t status =
            spec_.segments.bad == BadOffset::none ? LANESORT_OK : LANESORT_INVALID_ARGUMENT;
        std::memcpy(status_->expected_at(0), &status, sizeof status);
    }
    return memory_.first_difference();
}
