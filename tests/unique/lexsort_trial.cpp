#include "unique/lexsort_trial.h"

#include "support/queue.h"

std::string describe(const LexsortCase &spec) {
    return "lexsort of " + describe(spec.table) + "\n  " + std::to_string(width_of(spec.index_type)) +
           "-byte indices, " + describe_setting(spec);
}

LexsortTrial::LexsortTrial(const LexsortCase &spec, Memory &memory) : memory_(memory) {
    Random random(spec.seed, 2);
    const bool on_device = spec.path == Path::device;
    table_ = make_table(spec.table, random);
    exec = make_exec(spec, random);
    memory.clear();
    for (const auto &[ordering, keys] : table_.columns) {
        const size_t width = ordering.type->width;
        const uint64_t stride = random.pick<uint64_t>({0, 0, 1, 2, 3}), step = stride ? stride : 1;
        Buffer &buffer = memory.add("column", keys.empty() ? 0 : (keys.size() - 1) * step + 1, width,
                                    random.below(3) * width, on_device, random);
        for (size_t row = 0; row < keys.size(); row++)
            std::memcpy(buffer.expected_at(row * step), &keys[row], width);
        columns.push_back({sizeof(lanesort_column), ordering.type->id, ordering.descending,
                           ordering.nan_largest, buffer.pointer(), stride});
    }
    const size_t width = width_of(spec.index_type);
    indices_ = &memory.add("indices_out", table_.rows, width, random.below(3) * width, on_device, random);
    args = {sizeof args, spec.index_type, table_.rows, columns.data(), columns.size(), indices_->pointer()};
    if (!spec.own_workspace) return;
    require_ok(lanesort_lexsort_workspace_size(&args, &exec, &exec.workspace_size));
    add_workspace(exec, spec, memory, random);
}

std::string LexsortTrial::check() {
    const std::vector<uint64_t> rows = RowOracle(table_).sorted_rows();
    for (size_t i = 0; i < rows.size(); i++) std::memcpy(indices_->expected_at(i), &rows[i], indices_->width);
    return memory_.first_difference();
}
