// Values are narrowed by copying their first bytes, which assumes a little-endian host as CUDA does.
#include "unique/unique_trial.h"

#include <algorithm>
#include <numeric>

#include "support/queue.h"

namespace {

const char *const OUTPUT_NAMES[OUTPUTS] = {"count_out",   "keys_out",    "counts_out",  "first_indices_out",
                                           "offsets_out", "inverse_out", "indices_out", "status_out"};

}  // namespace

std::string describe(const UniqueCase &spec) {
    const char *const groupings[] = {"distinct", "consecutive", "numbered"};
    const char *const rooms[] = {"none", "some", "one short", "exact", "one spare", "every element", "ample"};
    std::string text = std::string(groupings[spec.grouping]) + " groups of " + describe(spec.table) + "\n ";
    for (size_t i = 0; i < OUTPUTS; i++) text += spec.asks[i] ? std::string(" ") + OUTPUT_NAMES[i] : "";
    const bool numbered = spec.grouping == LANESORT_GROUPING_NUMBERED;
    text += "\n  capacity: " + (numbered ? std::to_string(spec.numbers) : rooms[static_cast<int>(spec.room)]);
    if (spec.strays) text += ", keys out of range";
    if (spec.unchecked) text += ", unchecked";
    if (spec.layout == LANESORT_LAYOUT_ROWS) text += ", rows with gaps of " + std::to_string(spec.gap);
    if (spec.nans_apart) text += ", nans_apart";
    if (spec.unpadded) text += ", unpadded";
    return text + ", " + std::to_string(width_of(spec.index_type)) + "-byte indices, " +
           describe_setting(spec);
}

UniqueTrial::UniqueTrial(const UniqueCase &spec, Memory &memory) : spec_(spec), memory_(memory) {
    Random random(spec.seed, 2);
    table_ = make_table(spec.table, random);
    if (spec.grouping == LANESORT_GROUPING_NUMBERED) make_numbers(random);
    find_groups();
    exec = make_exec(spec, random);
    exec.unchecked = spec.unchecked || (has_bad_number_ && spec.path == Path::device && !spec.asks[STATUS]);

    memory.clear();
    const auto add = [&](const char *name, size_t count, size_t width) {
        const size_t shift = random.one_in(3) ? 0 : random.below(16) * width;  // any place within a vector
        return &memory.add(name, count, width, shift, spec.path == Path::device, random);
    };
    const uint64_t rows = table_.rows, columns = table_.columns.size(), stride = columns + spec.gap;
    const size_t key_width = spec.type().width, width = width_of(spec.index_type);
    Buffer &keys = *add("keys", spec.elements() ? (rows - 1) * stride + columns : 0, key_width);
    for (size_t column = 0; column < columns; column++)
        for (size_t row = 0; row < rows; row++)
            std::memcpy(keys.expected_at(row * stride + column), &table_.columns[column].keys[row],
                        key_width);

    const uint64_t capacity = choose_capacity(random);
    const std::pair<size_t, size_t> shapes[OUTPUTS] = {{1, 8},
                                                       {capacity * columns, key_width},
                                                       {capacity, width},
                                                       {capacity, width},
                                                       {capacity + 1, width},
                                                       {rows, width},
                                                       {rows, width},
                                                       {1, 4}};
    void *pointers[OUTPUTS] = {};
    for (size_t i = 0; i < OUTPUTS; i++) {
        if (!spec.asks[i]) continue;
        outputs_[i] = add(OUTPUT_NAMES[i], shapes[i].first, shapes[i].second);
        pointers[i] = outputs_[i]->pointer();
    }

    args.struct_size = sizeof args;
    args.key_type = spec.type().id;
    args.index_type = spec.index_type;
    args.length = spec.layout == LANESORT_LAYOUT_ROWS ? columns : rows;
    args.keys = keys.pointer();
    args.count_out = static_cast<uint64_t *>(pointers[COUNT]);
    args.capacity = capacity;
    args.keys_out = pointers[KEYS];
    args.counts_out = pointers[COUNTS];
    args.first_indices_out = pointers[FIRST_INDICES];
    args.offsets_out = pointers[OFFSETS];
    args.inverse_out = pointers[INVERSE];
    args.indices_out = pointers[INDICES];
    args.status_out = static_cast<uint32_t *>(pointers[STATUS]);
    args.grouping = spec.grouping;
    args.nans_apart = spec.nans_apart;
    args.unpadded = spec.unpadded;
    args.layout = spec.layout;
    if (spec.layout == LANESORT_LAYOUT_ROWS) {
        args.rows = rows;
        args.row_stride = spec.gap || random.one_in(2) ? stride : 0;
    }
    if (!spec.own_workspace) return;
    require_ok(lanesort_unique_workspace_size(&args, &exec, &exec.workspace_size));
    add_workspace(exec, spec, memory, random);
}

void UniqueTrial::make_numbers(Random &random) {
    const KeyType &type = spec_.type();
    const uint64_t largest = type.family == Family::signed_integer ? type.sign() - 1 : type.mask();
    Keys &keys = table_.columns[0].keys;
    for (uint64_t &key : keys) key = spec_.numbers ? (key & largest) % spec_.numbers : key;
    for (uint64_t i = 0; i < spec_.strays && !keys.empty(); i++) {
        const uint64_t beyond_32_bits = (uint64_t{1} << 32) + keys[0];
        keys[random.pick<uint64_t>({0, keys.size() - 1, random.below(keys.size())})] =
            random.pick({spec_.numbers, type.mask(), type.sign(), beyond_32_bits}) & type.mask();
    }
    for (uint64_t row = 0; row < keys.size(); row++) {
        if (keys[row] > largest || keys[row] >= spec_.numbers) strays_.push_back(row);
    }
    has_bad_number_ = !strays_.empty();
}

void UniqueTrial::find_groups() {
    const RowOracle oracle(table_);
    order_ = oracle.sorted_rows();
    if (spec_.grouping == LANESORT_GROUPING_CONSECUTIVE) std::iota(order_.begin(), order_.end(), 0);
    const auto is_stray = [&](uint64_t row) {
        return std::binary_search(strays_.begin(), strays_.end(), row);
    };
    order_.erase(std::remove_if(order_.begin(), order_.end(), is_stray), order_.end());
    const bool numbered = spec_.grouping == LANESORT_GROUPING_NUMBERED;
    for (uint64_t at = 0; at < order_.size(); at++) {
        const uint64_t row = order_[at];
        if (numbered) {
            starts_.resize(table_.columns[0].keys[row] + 1, at);
        } else if (!at || !oracle.ties(order_[at - 1], row) || (spec_.nans_apart && has_nan(table_, row))) {
            starts_.push_back(at);
        }
    }
    starts_.resize((numbered ? spec_.numbers : starts_.size()) + 1, order_.size());
}

uint64_t UniqueTrial::choose_capacity(Random &random) const {
    if (spec_.grouping == LANESORT_GROUPING_NUMBERED) return spec_.numbers;
    const uint64_t groups = starts_.size() - 1;
    const uint64_t choices[] = {
        0,           random.below(groups + 1), groups - (groups > 0), groups, groups + 1,
        table_.rows, 2 * table_.rows + 5};
    return choices[static_cast<int>(spec_.room)];
}

void UniqueTrial::expect(GroupOutput output, uint64_t at, uint64_t value) {
    Buffer *const buffer = outputs_[output];
    if (buffer && at * buffer->width < buffer->size)
        std::memcpy(buffer->expected_at(at), &value, buffer->width);
}

void UniqueTrial::accept_from(GroupOutput output, uint64_t at) {
    Buffer *const buffer = outputs_[output];
    if (buffer && at * buffer->width < buffer->size)
        std::memcpy(buffer->expected_at(at), buffer->found_at(at), buffer->size - at * buffer->width);
}

void UniqueTrial::expect_groups() {
    const uint64_t groups = starts_.size() - 1, columns = table_.columns.size();
    expect(COUNT, 0, groups);
    for (uint64_t group = 0; group <= std::max(groups, args.capacity); group++) {
        const uint64_t start = starts_[std::min(group, groups)], end = starts_[std::min(group + 1, groups)];
        expect(OFFSETS, group, start);
        expect(COUNTS, group, end - start);
        expect(FIRST_INDICES, group, end > start ? order_[start] : UINT64_MAX);
        for (uint64_t column = 0; column < columns; column++) {
            const uint64_t without_elements = group < groups ? group : 0;
            expect(KEYS, group * columns + column,
                   end > start ? table_.columns[column].keys[order_[start]] : without_elements);
        }
        for (uint64_t at = start; at < end; at++) {
            expect(INDICES, at, order_[at]);
            expect(INVERSE, order_[at], group);
        }
    }
    for (uint64_t i = 0; i < strays_.size(); i++) {
        expect(INDICES, order_.size() + i, strays_[i]);
        expect(INVERSE, strays_[i], UINT64_MAX);
    }
    // Host arrays must never receive what the device's memory held before.
    if (!spec_.unpadded || spec_.path == Path::staged) return;
    accept_from(KEYS, groups * columns);
    accept_from(COUNTS, groups);
    accept_from(FIRST_INDICES, groups);
    accept_from(OFFSETS, groups + 1);
}

std::string UniqueTrial::check() {
    for (size_t group = 0; group < spec_.known_firsts.size(); group++) {
        if (starts_.size() != spec_.known_firsts.size() + 1 ||
            order_[starts_[group]] != spec_.known_firsts[group])
            return "the oracle disagrees with the contract";
    }
    expect(STATUS, 0, has_bad_number_ ? LANESORT_INVALID_ARGUMENT : LANESORT_OK);
    expect_groups();
    return memory_.first_difference();
}
