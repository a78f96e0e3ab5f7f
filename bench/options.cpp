#include "options.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <stdexcept>

namespace {

constexpr const char *USAGE = R"(usage: lanesort-bench [SUITE...] [OPTION...]

Suites (default: basics array rows)
  basics      radix passes, short arrays, the in-place bitonic sort, narrow keys
  array       one array of realistic keys
  rows        rows, an inner axis and ragged segments
  cliffs      2^24 keys in equal segments, from one key each to three segments in all
  sweep       lengths 2^10 to 2^30 against 15 distributions (default: int32 keys)
  row-sweep   row lengths 2 to 2^22 against 4 distributions (default: float32 keys+indices)
  case        the workloads that the options below describe (default: uint32 uniform 2^24 keys)
  kernels     each kernel's registers and local memory, and the occupancy of the launches
              that basics, array and rows make

Every suite
  --filter TEXT     only workloads whose name holds TEXT; repeat it for alternatives
  --skip TEXT       no workloads whose name holds TEXT; repeatable
  --list            print the workloads' names and run nothing
  --csv FILE        also write the rows to FILE
  --repeats N       timed runs of each (default: 3 to 25, by their length)
  --phases          also time each launch
  --no-peer         run neither the peer nor the device copy
  --no-check        do not check the output
  --tuning ROW      start from the hopper, portable or tiny row in place of the device's own
  --set FIELD=N,..  override a field of the tuning row; every combination is run

sweep, row-sweep and case (lists run in every combination)
  --type T,..          such as int32 or bfloat16
  --distribution D,..  see below
  --outputs O,..       keys, indices, indices32 and payloadBYTES joined by +, as in keys+indices
  --length N,..        of the array or of each row
  --algorithm A        auto, bitonic or radix
  --descending  --in-place  --unstable
  --min N  --max N     the sweeps' shortest and longest length
  --step N             the sweeps take every Nth power of two
  --no-odd             the sweeps take powers of two only
  --elements N         row-sweep's elements in all (default: 2^26)
  --rows N  --inner N  case: sort the middle axis of (rows, length, inner)
  --segments N         case: N ragged segments in place of a length

A count N is written as 1000, 2^20, 2^20+1 or 2^20-1.
The exit status is 1 if an output was wrong or a workload could not run, and 2 for bad usage.

Distributions:)";

std::vector<std::string> split(const std::string &text, char separator) {
    std::vector<std::string> parts(1);
    for (const char character : text) {
        if (character == separator) {
            parts.emplace_back();
        } else {
            parts.back() += character;
        }
    }
    return parts;
}

uint64_t parse_digits(const std::string &text) {
    uint64_t value = 0;
    const char *end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc() || stop != end) throw std::invalid_argument("`" + text + "` is not a count");
    return value;
}

uint64_t parse_count(const std::string &text) {
    if (!text.starts_with("2^")) return parse_digits(text);
    const size_t sign = text.find_first_of("+-");
    const uint64_t exponent = parse_digits(text.substr(2, sign - 2));
    if (exponent > 63) throw std::invalid_argument("`" + text + "` is too large");
    const uint64_t power = uint64_t{1} << exponent;
    if (sign == std::string::npos) return power;
    const uint64_t term = parse_digits(text.substr(sign + 1));
    return text[sign] == '+' ? power + term : power - term;
}

// Small enough that no size made from it overflows.
uint64_t parse_size(const std::string &text) {
    const uint64_t size = parse_count(text);
    if (size == 0 || size > uint64_t{1} << 40)
        throw std::invalid_argument("`" + text + "` is not in 1 to 2^40");
    return size;
}

template <class Enum>
Enum parse_name(const std::string &text, const std::vector<std::string> &names) {
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) throw std::invalid_argument("`" + text + "` is unknown");
    return static_cast<Enum>(found - names.begin());
}

Distribution parse_distribution(const std::string &text) {
    return parse_name<Distribution>(text, DISTRIBUTION_NAMES);
}

lanesort_type parse_type(const std::string &text) {
    for (int number = LANESORT_BOOL; number <= LANESORT_FLOAT64; number++) {
        const auto type = static_cast<lanesort_type>(number);
        if (text == lanesort_type_name(type)) return type;
    }
    throw std::invalid_argument("`" + text + "` is not a key type");
}

Outputs parse_outputs(const std::string &text) {
    const std::string payload = "payload";
    Outputs outputs = {.keys = false};
    for (const std::string &part : split(text, '+')) {
        if (part == "keys") {
            outputs.keys = true;
        } else if (part == "indices" || part == "indices32") {
            outputs.index_width = part == "indices" ? 8 : 4;
        } else if (part.starts_with(payload)) {
            outputs.payload_width = static_cast<uint32_t>(parse_size(part.substr(payload.size())));
        } else {
            throw std::invalid_argument("`" + part + "` is not an output");
        }
    }
    if (!outputs.keys && !outputs.index_width) throw std::invalid_argument("the check needs keys or indices");
    return outputs;
}

template <class Value>
std::vector<Value> parse_list(const std::string &text, Value (*parse)(const std::string &)) {
    std::vector<Value> values;
    for (const std::string &part : split(text, ',')) values.push_back(parse(part));
    return values;
}

FieldValues parse_field(const std::string &text) {
    const std::vector<std::string> sides = split(text, '=');
    if (sides.size() != 2) throw std::invalid_argument("`" + text + "` is not FIELD=VALUES");
    return {sides[0], parse_list(sides[1], parse_count)};
}

const std::map<std::string, bool Options::*> FLAGS = {
    {"--help", &Options::help},
    {"--list", &Options::list},
    {"--phases", &Options::phases},
    {"--no-peer", &Options::no_peer},
    {"--no-check", &Options::no_check},
    {"--no-odd", &Options::no_odd},
    {"--descending", &Options::descending},
    {"--in-place", &Options::in_place},
    {"--unstable", &Options::unstable},
};

using Text = const std::string &;
const std::map<std::string, void (*)(Options &, Text)> VALUED = {
    {"--filter", [](Options &to, Text text) { to.filters.push_back(text); }},
    {"--skip", [](Options &to, Text text) { to.skips.push_back(text); }},
    {"--csv", [](Options &to, Text text) { to.csv_path = text; }},
    {"--repeats", [](Options &to, Text text) { to.repeats = static_cast<int>(parse_size(text)); }},
    {"--tuning", [](Options &to, Text text) { to.tuning_row = text; }},
    {"--set", [](Options &to, Text text) { to.fields.push_back(parse_field(text)); }},
    {"--type", [](Options &to, Text text) { to.types = parse_list(text, parse_type); }},
    {"--distribution",
     [](Options &to, Text text) { to.distributions = parse_list(text, parse_distribution); }},
    {"--outputs", [](Options &to, Text text) { to.outputs = parse_list(text, parse_outputs); }},
    {"--length", [](Options &to, Text text) { to.lengths = parse_list(text, parse_size); }},
    {"--algorithm",
     [](Options &to, Text text) { to.algorithm = parse_name<lanesort_algorithm>(text, ALGORITHM_NAMES); }},
    {"--min", [](Options &to, Text text) { to.shortest = parse_size(text); }},
    {"--max", [](Options &to, Text text) { to.longest = parse_size(text); }},
    {"--step", [](Options &to, Text text) { to.step = parse_size(text); }},
    {"--elements", [](Options &to, Text text) { to.elements = parse_size(text); }},
    {"--rows", [](Options &to, Text text) { to.rows = parse_size(text); }},
    {"--inner", [](Options &to, Text text) { to.inner = parse_size(text); }},
    {"--segments", [](Options &to, Text text) { to.segments = parse_size(text); }},
};

}  // namespace

bool Options::selects(const std::string &workload_name) const {
    const auto occurs = [&](Text text) { return workload_name.find(text) != std::string::npos; };
    return (filters.empty() || std::ranges::any_of(filters, occurs)) && std::ranges::none_of(skips, occurs);
}

Options parse_options(const std::vector<std::string> &arguments,
                      const std::vector<std::string> &default_suites) {
    Options options;
    for (size_t i = 0; i < arguments.size(); i++) {
        const std::string &argument = arguments[i];
        if (!argument.starts_with("-")) {
            options.suites.push_back(argument);
        } else if (FLAGS.contains(argument)) {
            options.*FLAGS.at(argument) = true;
        } else if (!VALUED.contains(argument)) {
            throw std::invalid_argument("unknown option " + argument);
        } else if (++i == arguments.size()) {
            throw std::invalid_argument(argument + " needs a value");
        } else {
            try {
                VALUED.at(argument)(options, arguments[i]);
            } catch (const std::invalid_argument &error) {
                throw std::invalid_argument(argument + ": " + error.what());
            }
        }
    }
    if (options.suites.empty()) options.suites = default_suites;
    return options;
}

std::string usage() {
    std::string text = USAGE;
    for (size_t i = 0; i < DISTRIBUTION_NAMES.size(); i++)
        text += (i % 8 ? " " : "\n  ") + DISTRIBUTION_NAMES[i];
    return text + "\n";
}
