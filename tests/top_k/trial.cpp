// Values are narrowed by copying their first bytes, which assumes a little-endian host as CUDA does.
#include "top_k/trial.h"

#include <algorithm>

#include "support/queue.h"

TopKTrial::TopKTrial(const TopKCase &spec, Memory &memory)
    : spec_(spec), memory_(memory), random_(spec.seed, 2), lengths_(lanes(), spec.length), starts_(lanes()) {
    args.struct_size = sizeof args;
    args.key_type = spec.ordering.type->id;
    args.index_type = spec.index_type;
    args.smallest = !spec.ordering.descending;
    args.nan_largest = spec.ordering.nan_largest;
    args.layout = spec.layout;
    args.length = spec.length;
    args.k = spec.k;
    args.unsorted = spec.unsorted;
    if (spec.with_fill) args.fill = &(fill_ = random_.bits());
    if (spec.layout != LANESORT_LAYOUT_ARRAY && !has_segments()) args.rows = spec.rows;
    if (spec.layout == LANESORT_LAYOUT_AXIS) args.inner = spec.inner;
    if (spec.layout == LANESORT_LAYOUT_ROWS) {
        // Dense rows may say so in either way.
        args.row_stride = spec.in_gap || random_.one_in(2) ? spec.length + spec.in_gap : 0;
        args.out_row_stride = spec.out_gap || random_.one_in(2) ? spec.k + spec.out_gap : 0;
    }
    exec = make_exec(spec, random_);

    memory.clear();
    add_keys();
    if (spec.keys_out != Output::none) {
        keys_out_ = &add_array("keys_out", lanes(), spec.k, spec.out_gap, spec.ordering.type->width,
                               spec.keys_out_shift);
        args.keys_out = keys_out_->pointer();
    }
    if (spec.indices) {
        indices_out_ = &add_array("indices_out", lanes(), spec.k, spec.out_gap, width_of(spec.index_type),
                                  spec.indices_shift);
        args.indices_out = indices_out_->pointer();
    }
    if (has_segments()) {
        add_offsets();
    } else if (spec.lengths != RowLengths::none) {
        add_lengths();
    }
    exec.unchecked = has_bad_length_ && !spec.with_status;
    if (spec.with_status) {
        status_ = &memory.add("status_out", 1, 4, 4, spec.path == Path::device, random_);
        args.status_out = static_cast<uint32_t *>(status_->pointer());
    }
    if (!spec.own_workspace) return;
    require_ok(lanesort_top_k_workspace_size(&args, &exec, &exec.workspace_size));
    add_workspace(exec, spec, memory, random_);
}

uint64_t TopKTrial::place(uint64_t lane, uint64_t i, uint64_t length, uint64_t gap) const {
    return lane / spec_.inner * (length * spec_.inner + gap) + i * spec_.inner + lane % spec_.inner;
}

Buffer &TopKTrial::add_array(const char *name, uint64_t count, uint64_t length, uint64_t gap, size_t width,
                             size_t shift) {
    const uint64_t elements = count && length ? place(count - 1, length - 1, length, gap) + 1 : 0;
    return memory_.add(name, elements, width, shift * width, spec_.path == Path::device, random_);
}

void TopKTrial::add_keys() {
    const KeyType &type = *spec_.ordering.type;
    while (keys_.size() < spec_.elements()) {
        const uint64_t length = spec_.pattern_per_segment ? spec_.length : spec_.elements();
        const Keys more = make_keys(*spec_.pattern, type, length, random_);
        keys_.insert(keys_.end(), more.begin(), more.end());
    }
    const uint64_t count = spec_.rows * spec_.inner;
    Buffer &in = add_array("keys", count, spec_.length, spec_.in_gap, type.width, spec_.keys_shift);
    const uint64_t *key = keys_.data();
    for (uint64_t lane = 0; lane < count; lane++) {
        const uint64_t first = place(lane, 0, spec_.length, spec_.in_gap);
        for (uint64_t i = 0; i < spec_.length; i++)
            std::memcpy(in.expected_at(first + i * spec_.inner), key++, type.width);
    }
    args.keys = in.pointer();
}

void TopKTrial::add_lengths() {
    const size_t width = width_of(spec_.length_type);
    Buffer &lengths =
        memory_.add("lengths", lanes(), width, random_.below(2) * width, spec_.path == Path::device, random_);
    const uint64_t full = spec_.length, k = spec_.k;
    for (uint64_t lane = 0; lane < lanes(); lane++) {
        lengths_[lane] = std::min(
            full,
            random_.pick<uint64_t>({0, k - 1, k, k + 1, full, random_.below(k + 1), random_.below(full + 1),
                                    random_.below(full + 1), draw_count(full, random_)}));
        std::memcpy(lengths.expected_at(lane), &lengths_[lane], width);
    }
    args.lengths = lengths.pointer();
    args.length_type = spec_.length_type;
    has_bad_length_ = spec_.lengths == RowLengths::one_bad && lanes();
    if (!has_bad_length_) return;
    // The low half of a far int64 length looks right.
    const uint64_t far = width == 4 ? INT32_MAX : (uint64_t{1} << 32) + full;
    const uint64_t lane = random_.below(lanes()), bad = random_.pick({full + 1, UINT64_MAX, far});
    std::memcpy(lengths.expected_at(lane), &bad, width);
    lengths_[lane] = 0;
}

// The cuts crowd toward one end, so that long segments lie beside short and empty ones.
void TopKTrial::add_offsets() {
    const size_t width = width_of(spec_.length_type);
    std::vector<uint64_t> cuts(lanes() + 1);
    const uint64_t least_shift = random_.below(3);
    for (uint64_t &cut : cuts) cut = random_.below(spec_.length + 1) >> (least_shift + random_.below(3));
    if (random_.one_in(2)) cuts.back() = spec_.length;
    std::sort(cuts.begin(), cuts.end());
    if (random_.one_in(2)) {
        for (uint64_t &cut : cuts) cut = spec_.length - cut;
        std::reverse(cuts.begin(), cuts.end());
    }
    for (uint64_t lane = 0; lane < lanes(); lane++) {
        starts_[lane] = cuts[lane];
        lengths_[lane] = cuts[lane + 1] - cuts[lane];
    }
    has_bad_length_ = spec_.lengths == RowLengths::one_bad && lanes();
    if (has_bad_length_) {
        cuts.back() = random_.pick({spec_.length + 1, UINT64_MAX, starts_.back() - 1});
        lengths_.back() = 0;
    }
    Buffer &offsets = memory_.add("offsets", cuts.size(), width, random_.below(2) * width,
                                  spec_.path == Path::device, random_);
    for (size_t i = 0; i < cuts.size(); i++) std::memcpy(offsets.expected_at(i), &cuts[i], width);
    args.segments = lanes();
    args.offsets = offsets.pointer();
    args.offset_type = spec_.length_type;
}

std::string TopKTrial::check() {
    for (uint64_t lane = 0; lane < lanes(); lane++) {
        const uint64_t *keys = keys_.data() + (has_segments() ? starts_[lane] : lane * spec_.length);
        std::vector<uint64_t> positions = sorted_positions(spec_.ordering, keys, lengths_[lane]);
        positions.resize(spec_.k, UINT64_MAX);
        if (!spec_.known_indices.empty() && positions != spec_.known_indices)
            return "the oracle disagrees with the contract";
        if (spec_.unsorted) std::sort(positions.begin(), positions.end());
        for (uint64_t i = 0; i < spec_.k; i++) {
            const uint64_t at = place(lane, i, spec_.k, spec_.out_gap);
            const uint64_t key = i < lengths_[lane] ? keys[positions[i]] : fill_;
            if (i < lengths_[lane]) positions[i] += starts_[lane];
            if (keys_out_) std::memcpy(keys_out_->expected_at(at), &key, keys_out_->width);
            if (indices_out_) std::memcpy(indices_out_->expected_at(at), &positions[i], indices_out_->width);
        }
    }
    const uint32_t status = has_bad_length_ ? LANESORT_INVALID_ARGUMENT : LANESORT_OK;
    if (status_) std::memcpy(status_->expected_at(0), &status, sizeof status);
    return memory_.first_difference();
}
