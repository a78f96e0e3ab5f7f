// Rows of keys for the tests of lexsort and unique, and their right order. Nothing here comes from the
// library.
#pragma once

#include <string>

#include "sort/patterns.h"

struct TableColumn {
    Ordering ordering;
    Keys keys;
};

struct Table {
    uint64_t rows = 0;
    std::vector<TableColumn> columns;
};

// How a column's keys are drawn.
struct ColumnRecipe {
    Ordering ordering;
    const Pattern *pattern = nullptr;
    uint64_t values = 0;  // if not 0, the keys are drawn from this many of the pattern's
    uint64_t range = 0;   // if not 0, their bits lie in a range of this size, which starts at one of them
    bool has_outlier = false;  // one key lies far from that range
};

struct TableRecipe {
    uint64_t rows = 0, columns = 0;
    std::vector<ColumnRecipe> recipes;  // used by turns
    uint64_t originals = 0;             // if not 0, the rows are copies of this many
    uint64_t run = 1;                   // the mean number of copies in a row
    uint64_t changes = 0;               // keys that then take a value from another column of their type
    uint64_t padding = 0;     // if not 0, each row starts with up to this many of row 0's first keys
    std::vector<Keys> given;  // if not empty, the columns themselves
    // If not 0, each row repeats an earlier one up to the last of this many drawn columns, so rows part as
    // the paths of a tree do.
    uint64_t depth = 0;
};

ColumnRecipe draw_column(const KeyType &type, uint64_t rows, Random &random);

// Draws how rows repeat.
void draw_copies(TableRecipe &recipe, Random &random);

std::string describe(const TableRecipe &recipe);

Table make_table(const TableRecipe &recipe, Random &random);

// Compares a table's rows through each key's place among the distinct values of its column.
class RowOracle {
public:
    explicit RowOracle(const Table &table);

    std::vector<uint64_t> sorted_rows() const;
    bool ties(uint64_t left, uint64_t right) const;

private:
    const uint32_t *places_of(uint64_t row) const { return places_.data() + row * columns_; }

    size_t columns_;
    std::vector<uint32_t> places_;  // by row, then column
    std::vector<uint64_t> by_first_column_;
};

bool has_nan(const Table &table, uint64_t row);
