// One call of lanesort_lexsort, and its check.
#pragma once

#include "harness/runner.h"
#include "unique/table.h"

struct LexsortCase : Setting {
    TableRecipe table;
    lanesort_type index_type = LANESORT_DEFAULT_TYPE;

    uint64_t elements() const { return table.rows * table.columns; }
    const char *type_name() const { return table.recipes[0].ordering.type->name; }
    const char *pattern_name() const { return table.recipes[0].pattern->name; }
};

std::string describe(const LexsortCase &spec);

class LexsortTrial : public Attempt {
public:
    LexsortTrial(const LexsortCase &spec, Memory &memory);

    lanesort_status call() override { return lanesort_lexsort(&args, &exec); }
    bool must_be_refused() const override { return false; }
    std::string check() override;

    std::vector<lanesort_column> columns;
    lanesort_lexsort_args args{};

private:
    Memory &memory_;
    Table table_;
    Buffer *indices_ = nullptr;
};
