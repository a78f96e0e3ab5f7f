#include "case.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <sstream>
#include <stdexcept>

namespace {

const char USAGE[] = R"(usage: lanesort-bench sort|top-k|kth|filter|unique|lexsort [OPTION...]
       lanesort-bench - | --json      read such cases from standard input, one a line
       lanesort-bench --cub-version

Checks a call on GPU 0 and prints its median time in microseconds. A sort that CUB can do is checked against
CUB and timed beside it; any other call is checked against the CPU back end. Numbers may be written as 2^24
or 1e6. Every value may be a list with commas, and then all combinations run.

  --keys NAME[:N]      a recipe from below, or `all` (uniform)
  --type TYPE          such as float32 (the recipe's)
  --shape SHAPE        LENGTH, ROWSxLENGTH or ROWSxLENGTHxINNER (2^24); lexsort takes each row as a column
  --ragged HOW         sort, top-k: the rows become segments, whose lengths are `equal` to LENGTH, `uniform`
                       from 1 to LENGTH, or have a heavy `tail` from LENGTH up
  --indices            sort: also int64 indices; unique: also the inverse and the counts
  --payload BYTES      sort: move a payload with the keys
  --descending         sort: largest first
  --algorithm NAME     sort: auto, bitonic or radix
  --cub-bits BITS      sort: tell CUB that only the lowest bits vary
  --k K                top-k: how many (1); kth: how many places, evenly spread; filter: a top_k, if above 1
  --top-p PERCENT      filter: the mass that stays (90)
  --unsorted           top-k: in input order
  --tuning ROW         take the tuning row 227k, 163k, 99k, 64k or tiny (the card's own)
  --confine            pad each block, so that no more run at once than on a card with the row's shared memory
  --set FIELD=A,B...   try these values of a tuning field; may be repeated
  --phases             also time each launch alone, which adds a few microseconds to each
  --calls              time calls back to back, so that the host's share counts
  --once               make one unchecked call and time nothing, for a profiler

Recipes:
)";

Words split(const std::string &text, char separator) {
    Words parts;
    std::istringstream stream(text + separator);
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
}

uint64_t number(const std::string &text) {
    char *end = nullptr;
    double value = std::strtod(text.c_str(), &end);
    if (*end == '^') value = std::pow(value, std::strtod(end + 1, &end));
    if (text.empty() || *end || !(value >= 0 && value < 0x1p63) || value != std::floor(value))
        throw std::invalid_argument("`" + text + "` is not a whole number");
    return static_cast<uint64_t>(value);
}

int choose(const std::string &word, const Words &choices) {
    const auto found = std::ranges::find(choices, word);
    if (found != choices.end()) return static_cast<int>(found - choices.begin());
    std::string message = "`" + word + "` is none of:";
    for (const std::string &choice : choices) message.append(" ").append(choice);
    throw std::invalid_argument(message);
}

Words recipe_names() {
    Words names;
    for (int i = 0; bench_recipe(i); i++) names.emplace_back(bench_recipe(i)->name);
    return names;
}

lanesort_type type_named(const std::string &name) {
    Words names;
    for (int type = LANESORT_BOOL; type <= LANESORT_FLOAT64; type++)
        names.emplace_back(lanesort_type_name(static_cast<lanesort_type>(type)));
    return static_cast<lanesort_type>(LANESORT_BOOL + choose(name, names));
}

void set_shape(Case &c, const std::string &text) {
    const Words sizes = split(text, 'x');
    if (sizes.size() > 3) throw std::invalid_argument("a shape has at most three sizes");
    c.layout = static_cast<lanesort_layout>(sizes.size() - 1);  // ARRAY, ROWS or AXIS
    c.rows = sizes.size() > 1 ? number(sizes[0]) : 1;
    c.length = number(sizes[sizes.size() > 1 ? 1 : 0]);
    c.inner = sizes.size() > 2 ? number(sizes[2]) : 1;
    if (!c.rows || !c.length || !c.inner) throw std::invalid_argument("the shape `" + text + "` is empty");
}

void set_option(Case &c, const std::string &option, const std::string &value) {
    static const std::map<std::string, uint64_t Case::*> numbers = {{"--k", &Case::k},
                                                                    {"--top-p", &Case::top_p},
                                                                    {"--payload", &Case::payload_size},
                                                                    {"--cub-bits", &Case::cub_bits}};
    c.name.append(" ").append(option).append(" ").append(value);
    if (numbers.contains(option)) {
        c.*numbers.at(option) = number(value);
    } else if (option == "--keys") {
        const Words parts = split(value, ':');
        c.recipe = bench_recipe(choose(parts[0], recipe_names()));
        c.parameter = parts.size() > 1 ? number(parts[1]) : 0;
    } else if (option == "--type") {
        c.type = type_named(value);
    } else if (option == "--tuning") {
        c.tuning = value;
    } else if (option == "--shape") {
        set_shape(c, value);
    } else if (option == "--ragged") {
        choose(value, {"equal", "uniform", "tail"});
        c.ragged = value;
    } else if (option == "--algorithm") {
        c.algorithm = static_cast<lanesort_algorithm>(choose(value, {"auto", "bitonic", "radix"}));
    } else {
        throw std::invalid_argument("there is no option `" + option + "`; see --help");
    }
}

// Each item with each value in turn.
template <class Item, class Apply>
void multiply(std::vector<Item> &items, const Words &values, const Apply &apply) {
    std::vector<Item> product;
    for (const Item &item : items)
        for (const std::string &value : values) apply(product.emplace_back(item), value);
    items = product;
}

void add_settings(Case &c, const std::string &text) {
    const Words sides = split(text, '=');
    if (sides.size() != 2) throw std::invalid_argument("--set takes FIELD=A,B...");
    multiply(c.settings, split(sides[1], ','), [&](Setting &setting, const std::string &value) {
        setting.emplace_back(sides[0], number(value));
    });
}

}  // namespace

void print_usage() {
    std::fputs(USAGE, stdout);
    for (int i = 0; const KeyRecipe *recipe = bench_recipe(i); i++) {
        std::printf("  %-14s %-8s %s", recipe->name, recipe->type, recipe->about);
        if (recipe->parameter) std::printf(" (%s)", std::to_string(recipe->parameter).c_str());
        std::puts("");
    }
}

std::vector<Case> parse_cases(const Words &words) {
    static const std::map<std::string, bool Case::*> flags = {
        {"--indices", &Case::indices},  {"--descending", &Case::descending}, {"--calls", &Case::calls},
        {"--confine", &Case::confine},  {"--phases", &Case::phases},         {"--once", &Case::once},
        {"--unsorted", &Case::unsorted}};
    choose(words[0], {"sort", "top-k", "kth", "filter", "unique", "lexsort"});
    std::vector<Case> cases(1);
    cases[0].name = cases[0].operation = words[0];
    for (size_t i = 1; i < words.size(); i++) {
        const std::string &option = words[i];
        if (flags.contains(option)) {
            for (Case &c : cases) c.*flags.at(option) = true, c.name.append(" ").append(option);
        } else if (++i == words.size()) {
            throw std::invalid_argument("`" + option + "` is no flag, and has no value; see --help");
        } else if (option == "--set") {
            for (Case &c : cases) add_settings(c, words[i]);
        } else {
            multiply(cases, option == "--keys" && words[i] == "all" ? recipe_names() : split(words[i], ','),
                     [&](Case &c, const std::string &value) { set_option(c, option, value); });
        }
    }
    for (Case &c : cases)
        if (!c.type) c.type = type_named(c.recipe->type);
    return cases;
}
