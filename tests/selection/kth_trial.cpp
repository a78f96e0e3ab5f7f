// Values are narrowed by copying their first bytes, which assumes a little-endian host as CUDA does.
#include "selection/kth_trial.h"

#include <algorithm>
#include <cmath>

#include "sort/draw.h"
#include "support/queue.h"

std::string describe(const KthCase &spec) {
    std::string text = spec.commonest ? "the commonest" : std::to_string(spec.count) + " places";
    if (spec.place_type) text += std::string(" as ") + key_type(spec.place_type).name;
    if (spec.has_quantiles()) text += ", rounding " + std::to_string(spec.rounding);
    text += std::string(spec.per_row ? ", per row" : "") + (spec.on_host ? ", on the host" : "") +
            (spec.skip_nans ? ", without NaNs" : "") + (spec.bad_place ? ", one bad" : "");
    return text + " of " + describe(static_cast<const Case &>(spec));
}

void draw_kth_options(KthCase &spec, Random &random) {
    draw_options(spec, random);
    spec.unstable = false;
    spec.payloads.clear();
    spec.indices = !random.one_in(5);
    spec.keys_out = !spec.indices || !random.one_in(8) ? Output::separate : Output::none;
    spec.with_status = random.one_in(3);
    spec.commonest = spec.layout != LANESORT_LAYOUT_SEGMENTS && random.one_in(10);
    if (spec.commonest) return;
    spec.count = random.pick<uint64_t>({1, 1, 1, 1, 1, 2, 2, 3, 5, 9, 17, 70});
    spec.place_type =
        random.pick({LANESORT_DEFAULT_TYPE, LANESORT_INT32, LANESORT_FLOAT32, LANESORT_FLOAT64});
    if (spec.length == 0) spec.place_type = LANESORT_FLOAT64;
    spec.per_row = random.one_in(3);
    spec.on_host = !spec.per_row && random.one_in(2);
    spec.bad_place = random.one_in(16);
    if (!spec.has_quantiles()) return;
    spec.ordering.nan_largest = false;
    spec.rounding = static_cast<lanesort_rounding>(random.below(4));
    spec.skip_nans = random.one_in(2);
    spec.weights = random.one_in(2);
}

KthTrial::KthTrial(const KthCase &spec, Memory &memory)
    : spec_(spec), memory_(memory), random_(spec.seed, 2) {
    args.struct_size = sizeof args;
    args.key_type = spec.ordering.type->id;
    args.index_type = spec.index_type;
    args.descending = spec.ordering.descending;
    args.nan_largest = spec.ordering.nan_largest;
    args.commonest = spec.commonest;
    args.skip_nans = spec.skip_nans;
    args.rounding = spec.rounding;
    args.layout = spec.layout;
    args.length = spec.length;
    if (spec.layout == LANESORT_LAYOUT_ROWS || spec.layout == LANESORT_LAYOUT_AXIS) args.rows = spec.rows;
    if (spec.layout == LANESORT_LAYOUT_AXIS) args.inner = spec.inner;
    if (spec.in_gap) args.row_stride = spec.length + spec.in_gap;
    exec = make_exec(spec, random_);

    memory.clear();
    add_keys();
    if (spec.layout == LANESORT_LAYOUT_SEGMENTS) add_offsets();
    if (!spec.commonest) add_places();
    const uint64_t outputs = rows() * spec.count * sides();
    if (spec.keys_out != Output::none) {
        keys_out_ = &add_array("keys_out", outputs, spec.ordering.type->width, spec.keys_out_shift);
        args.keys_out = keys_out_->pointer();
    }
    if (spec.indices) {
        indices_out_ = &add_array("indices_out", outputs, width_of(spec.index_type), spec.indices_shift);
        args.indices_out = indices_out_->pointer();
    }
    if (spec.weights) {
        weights_out_ = &add_array("weights_out", rows() * spec.count, key_type(spec.place_type).width, 1);
        args.weights_out = weights_out_->pointer();
    }
    exec.unchecked = (has_bad_place_ || spec.segments.bad != BadOffset::none) && !spec.with_status;
    if (spec.with_status) {
        status_ = &add_array("status_out", 1, 4, 1);
        args.status_out = static_cast<uint32_t *>(status_->pointer());
    }
    if (!spec.own_workspace) return;
    require_ok(lanesort_kth_workspace_size(&args, &exec, &exec.workspace_size));
    add_workspace(exec, spec, memory, random_);
}

bool KthTrial::must_be_refused() const {
    if (spec_.path == Path::device) return has_bad_place_ && spec_.on_host;
    return has_bad_place_ || spec_.segments.bad != BadOffset::none;
}

uint64_t KthTrial::at(uint64_t row, uint64_t i, uint64_t length, uint64_t gap) const {
    return row / spec_.inner * (length * spec_.inner + gap) + i * spec_.inner + row % spec_.inner;
}

Buffer &KthTrial::add_array(const char *name, uint64_t count, size_t width, size_t shift, bool on_host) {
    return memory_.add(name, count, width, shift * width, spec_.path == Path::device && !on_host, random_);
}

void KthTrial::add_keys() {
    const KeyType &type = *spec_.ordering.type;
    while (keys_.size() < spec_.elements()) {
        const uint64_t count = spec_.pattern_per_segment ? spec_.length : spec_.elements();
        const Keys more = make_keys(*spec_.pattern, type, count, random_);
        keys_.insert(keys_.end(), more.begin(), more.end());
    }
    const uint64_t gaps = keys_.empty() ? 0 : (spec_.rows - 1) * spec_.in_gap;
    Buffer &in = add_array("keys", keys_.size() + gaps, type.width, spec_.keys_shift);
    for (uint64_t i = 0; i < keys_.size(); i++) {
        const uint64_t place = at(i / spec_.length, i % spec_.length, spec_.length, spec_.in_gap);
        std::memcpy(in.expected_at(place), &keys_[i], type.width);
    }
    args.keys = in.pointer();
}

void KthTrial::add_offsets() {
    offsets_ = make_offsets(spec_);
    Buffer &offsets = add_array("offsets", offsets_.size(), width_of(spec_.segments.offset_type), 1);
    for (size_t i = 0; i < offsets_.size(); i++)
        std::memcpy(offsets.expected_at(i), &offsets_[i], offsets.width);
    args.offset_type = spec_.segments.offset_type;
    args.segments = rows();
    args.offsets = offsets.pointer();
}

void KthTrial::add_places() {
    const uint64_t length = spec_.length, last = std::max<uint64_t>(length, 1) - 1;
    places_.resize(spec_.count * (spec_.per_row ? rows() : 1));
    for (double &place : places_) {
        const uint64_t near_end = draw_count(length, random_) - 1;
        place = static_cast<double>(std::min(
            last,
            random_.pick<uint64_t>({0, last, last / 2, random_.below(last + 1), near_end, last - near_end})));
        if (!spec_.has_quantiles()) continue;
        place = random_.pick({0.5, static_cast<double>(random_.below(101)) / 100,
                              place / std::max(static_cast<double>(last), 1.0)});
    }
    has_bad_place_ = spec_.bad_place && rows();
    if (has_bad_place_) {
        places_[random_.below(places_.size())] = spec_.has_quantiles()
                                                     ? random_.pick({-0.01, 1.01, double{NAN}})
                                                     : random_.pick({-1.0, static_cast<double>(length)});
    }
    const size_t width = spec_.place_type ? key_type(spec_.place_type).width : 8;
    Buffer &places = add_array("places", places_.size(), width, 1, spec_.on_host);
    for (size_t i = 0; i < places_.size(); i++) {
        const auto narrow = static_cast<float>(places_[i]);
        const int64_t integer = spec_.has_quantiles() ? 0 : static_cast<int64_t>(places_[i]);
        const void *bits = &integer;
        if (spec_.place_type == LANESORT_FLOAT64) bits = &places_[i];
        if (spec_.place_type == LANESORT_FLOAT32) bits = &narrow;
        std::memcpy(places.expected_at(i), bits, width);
    }
    args.count = spec_.count;
    args.places = places.pointer();
    args.place_type = spec_.place_type;
    args.places_per_row = spec_.per_row;
    args.places_on_host = spec_.on_host;
}

namespace {

bool is_nan(const KeyType &type, uint64_t key) {
    return type.is_float() && (key & ~type.sign()) > type.infinity();
}

double commonest_place(const Ordering &ordering, const Keys &sorted) {
    uint64_t best = 0, best_size = 0;
    for (uint64_t start = 0, end = 0; start < sorted.size(); start = end) {
        for (end = start + 1; end < sorted.size() && !is_nan(*ordering.type, sorted[start]); end++)
            if (comes_before(ordering, sorted[start], sorted[end])) break;
        if (end - start > best_size) std::tie(best, best_size) = std::pair(start, end - start);
    }
    return static_cast<double>(best);
}

// NaN for a bad one.
double quantile_place(const KthCase &spec, double quantile, uint64_t length, uint64_t nans) {
    if (!(quantile >= 0 && quantile <= 1)) return NAN;
    if (nans == length || (nans && !spec.skip_nans)) return static_cast<double>(length - nans);
    const uint64_t last = length - nans - 1;
    if (spec.place_type == LANESORT_FLOAT64) return quantile * static_cast<double>(last);
    if (last >= 1 << 24) return double{static_cast<float>(quantile)} * static_cast<double>(last);
    return static_cast<float>(quantile) * static_cast<float>(last);
}

}  // namespace

void KthTrial::expect_row(uint64_t row) {
    const bool is_segment = !offsets_.empty();
    const uint64_t start = is_segment ? static_cast<uint64_t>(offsets_[row]) : row * spec_.length;
    const uint64_t length = is_segment ? static_cast<uint64_t>(offsets_[row + 1]) - start : spec_.length;
    const std::vector<uint64_t> positions = sorted_positions(spec_.ordering, keys_.data() + start, length);
    Keys sorted;
    uint64_t nans = 0;
    for (const uint64_t position : positions)
        nans += is_nan(*spec_.ordering.type, sorted.emplace_back(keys_[start + position]));

    for (uint64_t i = 0; i < spec_.count; i++) {
        double place = spec_.commonest ? commonest_place(spec_.ordering, sorted)
                                       : places_[spec_.per_row ? at(row, i, spec_.count) : i];
        if (spec_.has_quantiles()) place = quantile_place(spec_, place, length, nans);
        const bool exists = place >= 0 && place < static_cast<double>(length);
        const double weight = exists ? place - std::floor(place) : double{NAN};
        const auto narrow = static_cast<float>(weight);
        if (weights_out_) {
            const void *bits = weights_out_->width == 4 ? static_cast<const void *>(&narrow) : &weight;
            std::memcpy(weights_out_->expected_at(at(row, i, spec_.count)), bits, weights_out_->width);
        }
        for (uint64_t side = 0; side < sides(); side++) {
            const double rounded[] = {std::floor(place), std::ceil(place), std::nearbyint(place)};
            const uint64_t rank =
                exists ? static_cast<uint64_t>(rounded[sides() == 2 ? side : uint64_t{spec_.rounding}]) : 0;
            const uint64_t key = exists ? sorted[rank] : 0;
            const uint64_t index = exists ? positions[rank] + (is_segment ? start : 0) : UINT64_MAX;
            const uint64_t output = at(row, i * sides() + side, spec_.count * sides());
            if (keys_out_) std::memcpy(keys_out_->expected_at(output), &key, keys_out_->width);
            if (indices_out_) std::memcpy(indices_out_->expected_at(output), &index, indices_out_->width);
        }
    }
}

std::string KthTrial::check() {
    const bool has_bad_offset = spec_.segments.bad != BadOffset::none;
    for (Buffer *output : {keys_out_, indices_out_, weights_out_})
        if (output && has_bad_offset) std::memcpy(output->expected_at(0), output->found_at(0), output->size);
    for (uint64_t row = 0; row < rows() && !has_bad_offset; row++) expect_row(row);
    const uint32_t status = has_bad_place_ || has_bad_offset ? LANESORT_INVALID_ARGUMENT : LANESORT_OK;
    if (status_) std::memcpy(status_->expected_at(0), &status, sizeof status);
    return memory_.first_difference();
}
