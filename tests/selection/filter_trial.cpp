// Each row must equal what the CPU makes of that row alone, and that must be the exact cut but for the
// rounding of masses.
#include "selection/filter_trial.h"

#include <cmath>

#include "sort/draw.h"
#include "support/queue.h"

std::string describe(const FilterCase &spec) {
    const auto say = [](const std::string &name, Given given) {
        return given == Given::not_at_all ? "" : name + (given == Given::once ? ", " : " per row, ");
    };
    return "filter by " + say("top_k up to " + std::to_string(spec.most_top_k), spec.top_k) +
           say("top_p", spec.top_p) + say("temperature", spec.temperature) +
           (spec.bad_parameter ? "one bad, " : "") + describe(static_cast<const Case &>(spec));
}

void draw_filter_options(FilterCase &spec, Random &random) {
    draw_setting(spec, random);
    spec.keys_out = random.one_in(3) ? Output::in_place : Output::separate;
    if (spec.keys_out == Output::in_place) spec.out_gap = spec.in_gap;
    spec.keys_shift = random.below(2);
    spec.top_k =
        random.pick({Given::not_at_all, Given::not_at_all, Given::once, Given::once, Given::per_row});
    spec.top_p = random.pick(
        {Given::not_at_all, Given::once, Given::once, Given::once, Given::per_row, Given::per_row});
    spec.temperature = random.pick({Given::not_at_all, Given::once, Given::per_row});
    spec.most_top_k = random.pick({uint64_t{100}, spec.length + 2});
    spec.bad_parameter = random.one_in(10);
    spec.with_status = random.one_in(3);
}

template <class Number, class Draw>
std::vector<Number> FilterTrial::add_parameter(Given given, Number by_default, Draw draw, Number bad,
                                               const Number *&array) {
    std::vector<Number> numbers(spec_.rows, given == Given::once ? draw() : by_default);
    if (given != Given::per_row) return numbers;
    Buffer &buffer =
        memory_.add("a parameter", spec_.rows, sizeof(Number), 0, spec_.path == Path::device, random_);
    for (Number &number : numbers) number = draw();
    std::memcpy(buffer.expected_at(0), numbers.data(), buffer.size);
    array = static_cast<const Number *>(buffer.pointer());
    if (!spec_.bad_parameter || has_bad_parameter_ || !spec_.length || random_.one_in(3)) return numbers;
    const uint64_t row = random_.below(spec_.rows);
    std::memcpy(buffer.expected_at(row), &bad, sizeof bad);
    numbers[row] = by_default;
    has_bad_parameter_ = true;
    return numbers;
}

FilterTrial::FilterTrial(const FilterCase &spec, Memory &memory)
    : spec_(spec), memory_(memory), random_(spec.seed, 2) {
    const KeyType &type = *spec.ordering.type;
    args.struct_size = sizeof args;
    args.logit_type = type.id;
    args.rows = spec.rows;
    args.length = spec.length;
    args.row_stride = spec.in_gap ? spec.length + spec.in_gap : 0;
    args.out_row_stride = spec.out_gap ? spec.length + spec.out_gap : 0;
    exec = make_exec(spec, random_);

    memory.clear();
    Buffer &in = add_rows("logits", spec.in_gap, spec.keys_shift);
    for (uint64_t row = 0; row < spec.rows; row++) {
        const Keys &logits = logits_.emplace_back(make_keys(*spec.pattern, type, spec.length, random_));
        for (uint64_t i = 0; i < spec.length; i++)
            std::memcpy(in.expected_at(row * (spec.length + spec.in_gap) + i), &logits[i], type.width);
    }
    out_ = spec.keys_out == Output::in_place ? &in : &add_rows("logits_out", spec.out_gap, 1);
    args.logits = in.pointer();
    args.logits_out = out_->pointer();

    const int64_t *row_top_k = nullptr;
    const auto draw_top_k = [&] { return static_cast<int64_t>(draw_count(spec.most_top_k, random_)); };
    const auto draw_top_p = [&] {
        return random_.pick({0.9f, 0.9f, 0.5f, 0.99f, 0.9999f, 0x1.fffffep-1f, 0.1f, 1e-30f, 1.f});
    };
    const auto draw_temperature = [&] { return random_.pick({0.7f, 0.3f, 2.f, 1e4f, 1e-30f, 1e37f}); };
    top_k_ =
        add_parameter(spec.top_k, int64_t{INT64_MAX}, draw_top_k, random_.pick<int64_t>({0, -1}), row_top_k);
    top_p_ = add_parameter(spec.top_p, 1.f, draw_top_p, random_.pick({-0.1f, 1.1f, NAN}), args.row_top_p);
    temperature_ = add_parameter(spec.temperature, 1.f, draw_temperature, random_.pick({0.f, INFINITY, NAN}),
                                 args.row_temperature);
    args.row_top_k = row_top_k;
    if (spec.top_k == Given::once) args.top_k = static_cast<uint64_t>(top_k_[0]);
    if (spec.top_p == Given::once) args.top_p = top_p_[0];
    if (spec.temperature == Given::once) args.temperature = temperature_[0];

    exec.unchecked = has_bad_parameter_ && !spec.with_status;
    if (spec.with_status) {
        status_ = &memory.add("status_out", 1, 4, 4, spec.path == Path::device, random_);
        args.status_out = static_cast<uint32_t *>(status_->pointer());
    }
    if (!spec.own_workspace) return;
    require_ok(lanesort_filter_logits_workspace_size(&args, &exec, &exec.workspace_size));
    add_workspace(exec, spec, memory, random_);
}

Buffer &FilterTrial::add_rows(const char *name, uint64_t gap, size_t shift) {
    const size_t width = spec_.ordering.type->width;
    const uint64_t count = spec_.length ? spec_.rows * (spec_.length + gap) - gap : 0;
    return memory_.add(name, count, width, shift * width, spec_.path == Path::device, random_);
}

Keys FilterTrial::filtered_on_cpu(uint64_t row) const {
    const size_t width = spec_.ordering.type->width;
    Keys logits = logits_[row];
    Bytes packed(logits.size() * width);
    for (size_t i = 0; i < logits.size(); i++) std::memcpy(&packed[i * width], &logits[i], width);
    lanesort_filter_logits_args alone{};
    alone.struct_size = sizeof alone;
    alone.logit_type = args.logit_type;
    alone.rows = 1;
    alone.length = spec_.length;
    alone.logits = alone.logits_out = packed.data();
    alone.top_k = static_cast<uint64_t>(top_k_[row]);
    alone.top_p = top_p_[row];
    alone.temperature = temperature_[row];
    require_ok(lanesort_filter_logits(&alone, nullptr));
    for (size_t i = 0; i < logits.size(); i++) std::memcpy(&logits[i], &packed[i * width], width);
    return logits;
}

bool FilterTrial::is_near_exact_cut(uint64_t row, const Keys &filtered) const {
    const KeyType &type = *spec_.ordering.type;
    const Ordering ordering = {&type, true, true};
    const Keys &logits = logits_[row];
    const std::vector<uint64_t> order = sorted_positions(ordering, logits.data(), logits.size());
    const uint64_t top_k = std::min(static_cast<uint64_t>(top_k_[row]), spec_.length), top = logits[order[0]];
    std::vector<double> mass_before = {0};
    for (uint64_t rank = 0; rank < top_k; rank++) {
        const uint64_t logit = logits[order[rank]];
        // The library takes the difference in float32, where it may overflow.
        const auto difference = static_cast<float>(float_value(type, logit) - float_value(type, top));
        const double mass = std::isfinite(difference) ? std::exp(double{difference} / temperature_[row]) : 0;
        mass_before.push_back(mass_before.back() + (comes_before(ordering, top, logit) ? mass : 1));
    }
    const double wanted = top_p_[row] * mass_before.back();
    const double slack = 5e-7 * mass_before.back() + 1e-12 * static_cast<double>(top_k);
    bool has_masked = false;
    for (uint64_t rank = 0; rank < spec_.length; rank++) {
        const bool is_kept = filtered[order[rank]] == logits[order[rank]];
        const bool is_masked = filtered[order[rank]] == (type.sign() | type.infinity());
        const bool may_stay = rank < top_k && !has_masked && mass_before[rank] <= wanted + slack;
        const bool may_go = rank >= top_k || (rank && top_p_[row] < 1 && mass_before[rank] >= wanted - slack);
        if (!(is_kept && may_stay) && !(is_masked && may_go)) return false;
        has_masked |= !is_kept;
    }
    return true;
}

std::string FilterTrial::check() {
    for (uint64_t row = 0; row < spec_.rows && spec_.length; row++) {
        const Keys filtered = filtered_on_cpu(row);
        if (!is_near_exact_cut(row, filtered))
            return "the CPU cuts row " + std::to_string(row) + " in the wrong place";
        for (uint64_t i = 0; i < spec_.length; i++)
            std::memcpy(out_->expected_at(row * (spec_.length + spec_.out_gap) + i), &filtered[i],
                        out_->width);
    }
    const uint32_t status = has_bad_parameter_ ? LANESORT_INVALID_ARGUMENT : LANESORT_OK;
    if (status_) std::memcpy(status_->expected_at(0), &status, sizeof status);
    return memory_.first_difference();
}
