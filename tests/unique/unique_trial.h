// One call of lanesort_unique, and its check.
#pragma once

#include <array>

#include "harness/runner.h"
#include "unique/table.h"

enum GroupOutput { COUNT, KEYS, COUNTS, FIRST_INDICES, OFFSETS, INVERSE, INDICES, STATUS, OUTPUTS };

// The capacity, by the number of groups.
enum class Room { none, some, one_short, exact, one_spare, every_element, ample };

struct UniqueCase : Setting {
    TableRecipe table;
    lanesort_layout layout = LANESORT_LAYOUT_ARRAY;
    uint64_t gap = 0;  // between rows
    lanesort_grouping grouping = LANESORT_GROUPING_DISTINCT;
    lanesort_type index_type = LANESORT_DEFAULT_TYPE;
    bool nans_apart = false, unpadded = false;
    std::array<bool, OUTPUTS> asks{};
    Room room = Room::every_element;

    uint64_t numbers = 0;  // NUMBERED: the capacity
    uint64_t strays = 0;   // about so many keys lie outside it
    bool unchecked = false;

    std::vector<uint64_t> known_firsts;  // if not empty, what the oracle must find

    uint64_t elements() const { return table.rows * table.columns; }
    const KeyType &type() const { return *table.recipes[0].ordering.type; }
    const char *type_name() const { return type().name; }
    const char *pattern_name() const { return table.recipes[0].pattern->name; }
};

std::string describe(const UniqueCase &spec);

class UniqueTrial : public Attempt {
public:
    UniqueTrial(const UniqueCase &spec, Memory &memory);

    lanesort_status call() override { return lanesort_unique(&args, &exec); }
    bool must_be_refused() const override {
        return has_bad_number_ && spec_.path != Path::device && !exec.unchecked;
    }
    std::string check() override;

    lanesort_unique_args args{};

private:
    void make_numbers(Random &random);
    void find_groups();
    uint64_t choose_capacity(Random &random) const;
    void expect(GroupOutput output, uint64_t at, uint64_t value);
    void accept_from(GroupOutput output, uint64_t at);
    void expect_groups();

    const UniqueCase &spec_;
    Memory &memory_;
    Table table_;
    bool has_bad_number_ = false;
    std::vector<uint64_t> order_, starts_;  // group g is order_[starts_[g]] up to starts_[g + 1]
    std::vector<uint64_t> strays_;          // the rows whose keys are out of range
    std::array<Buffer *, OUTPUTS> outputs_{};
};
