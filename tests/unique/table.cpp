#include "unique/table.h"

#include <algorithm>
#include <numeric>

#include "harness/scale.h"

namespace {

Keys make_column(const ColumnRecipe &recipe, uint64_t rows, Random &random) {
    const KeyType &type = *recipe.ordering.type;
    if (!recipe.values && !recipe.range) return make_keys(*recipe.pattern, type, rows, random);
    const Keys pool = make_keys(*recipe.pattern, type, std::max<uint64_t>(recipe.values, 1), random);
    // A range may cross zero, or wrap around from the largest key to the least.
    const uint64_t base = pool[0] - (random.one_in(2) ? random.below(recipe.range + 1) : 0);
    Keys keys(rows);
    for (uint64_t &key : keys)
        key = recipe.range ? (base + random.below(recipe.range)) & type.mask()
                           : pool[random.below(pool.size())];
    if (recipe.has_outlier) keys[random.below(rows)] ^= type.sign() / 2;
    return keys;
}

// Where a row leaves its parent, their keys often differ in one bit only.
void grow_tree(Table &table, uint64_t depth, Random &random) {
    for (uint64_t row = 1; row < table.rows; row++) {
        const uint64_t parent = random.below(row);
        uint64_t fork = 0;
        for (uint64_t i = 0; i < depth; i++) fork = std::max(fork, random.below(table.columns.size()));
        for (uint64_t i = 0; i <= fork; i++) {
            auto &[ordering, keys] = table.columns[i];
            if (i < fork)
                keys[row] = keys[parent];
            else if (random.one_in(2))
                keys[row] = keys[parent] ^ uint64_t { 1 } << random.below(8 * ordering.type->width);
        }
    }
}

}  // namespace

ColumnRecipe draw_column(const KeyType &type, uint64_t rows, Random &random) {
    ColumnRecipe recipe{{&type}};
    const Suits special = type.is_float()            ? Suits::floats
                          : type.id == LANESORT_BOOL ? Suits::bools
                                                     : Suits::any_type;
    do {
        recipe.pattern = &patterns()[random.below(patterns().size())];
    } while (recipe.pattern->suits != Suits::any_type && recipe.pattern->suits != special);
    if (random.one_in(3)) {
        recipe.range = draw_count(2 * rows, random);
    } else if (random.one_in(2)) {
        recipe.values = draw_count(random.one_in(2) ? 4 : rows, random);
    }
    return recipe;
}

void draw_copies(TableRecipe &recipe, Random &random) {
    if (!random.one_in(3)) return;
    recipe.originals = draw_count(recipe.rows, random);
    recipe.run = random.one_in(2) ? draw_count(recipe.rows, random) : 1;
    recipe.changes = random.one_in(2) ? draw_count(recipe.rows, random) : 0;
}

std::string describe(const TableRecipe &recipe) {
    using std::to_string;
    std::string text = to_string(recipe.rows) + " rows of " + to_string(recipe.columns);
    if (recipe.originals) {
        text += ", copies of " + to_string(recipe.originals) + " in runs of " + to_string(recipe.run) +
                " with " + to_string(recipe.changes) + " changes";
    }
    if (recipe.depth) text += ", a tree of depth " + to_string(recipe.depth);
    if (recipe.padding) text += ", padded by up to " + to_string(recipe.padding);
    for (const ColumnRecipe &column : recipe.recipes) {
        text += std::string("\n  ") + column.ordering.type->name + " " + column.pattern->name;
        if (column.values) text += ", " + to_string(column.values) + " values";
        if (column.range) text += ", a range of " + to_string(column.range);
        if (column.has_outlier) text += ", an outlier";
        if (column.ordering.descending) text += ", descending";
        if (column.ordering.nan_largest) text += ", nan_largest";
    }
    return text;
}

Table make_table(const TableRecipe &recipe, Random &random) {
    std::vector<uint64_t> origins(recipe.rows);
    for (size_t row = 0; recipe.originals && row < recipe.rows; row++)
        origins[row] = row && !random.one_in(recipe.run) ? origins[row - 1] : random.below(recipe.originals);

    Table table{recipe.rows, {}};
    const size_t period = recipe.recipes.size();
    for (size_t i = 0; i < recipe.columns; i++) {
        const ColumnRecipe &column = recipe.recipes[i % period];
        Keys keys = recipe.given.empty()
                        ? make_column(column, recipe.originals ? recipe.originals : recipe.rows, random)
                        : recipe.given[i];
        if (recipe.originals) {
            const Keys originals = std::move(keys);
            keys = origins;
            for (uint64_t &key : keys) key = originals[key];
        }
        table.columns.push_back({column.ordering, std::move(keys)});
    }
    if (recipe.depth) grow_tree(table, recipe.depth, random);
    for (uint64_t row = 0; recipe.padding && row < recipe.rows; row++) {
        const uint64_t padded = random.below(recipe.padding + 1);
        for (size_t i = 0; i < padded; i++) table.columns[i].keys[row] = table.columns[i % period].keys[0];
    }
    for (uint64_t i = 0; recipe.rows && recipe.columns && i < recipe.changes; i++) {
        const size_t column = random.below(recipe.columns);
        const size_t other = column % period + period * random.below(column / period + 1);
        const uint64_t key = table.columns[other].keys[random.below(recipe.rows)];
        table.columns[column].keys[random.below(recipe.rows)] = key;
    }
    return table;
}

RowOracle::RowOracle(const Table &table)
    : columns_(table.columns.size()), places_(table.rows * columns_), by_first_column_(table.rows) {
    std::iota(by_first_column_.begin(), by_first_column_.end(), 0);
    for (size_t i = 0; i < columns_; i++) {
        const auto &[ordering, keys] = table.columns[i];
        const std::vector<uint64_t> rows = sorted_positions(ordering, keys.data(), keys.size());
        uint32_t place = 0;
        for (size_t at = 1; at < rows.size(); at++) {
            place += comes_before(ordering, keys[rows[at - 1]], keys[rows[at]]);
            places_[rows[at] * columns_ + i] = place;
        }
        if (i == 0) by_first_column_ = rows;
    }
}

bool RowOracle::ties(uint64_t left, uint64_t right) const {
    return std::equal(places_of(left), places_of(left + 1), places_of(right));
}

std::vector<uint64_t> RowOracle::sorted_rows() const {
    std::vector<uint64_t> rows = by_first_column_;
    if (columns_ < 2) return rows;
    std::stable_sort(rows.begin(), rows.end(), [&](uint64_t a, uint64_t b) {
        return std::lexicographical_compare(places_of(a), places_of(a + 1), places_of(b), places_of(b + 1));
    });
    return rows;
}

bool has_nan(const Table &table, uint64_t row) {
    return std::any_of(table.columns.begin(), table.columns.end(), [row](const TableColumn &column) {
        const KeyType &type = *column.ordering.type;
        return type.is_float() && (column.keys[row] & ~type.sign()) > type.infinity();
    });
}
