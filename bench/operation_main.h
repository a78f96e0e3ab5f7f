// The main program that the benchmarks of top-k and of unique share.
#pragma once

#include <cstdio>
#include <map>

#include "settings.h"

// The suite "headline" is the default.
template <class Row>
using Suites = std::map<std::string, std::vector<Row>>;

template <class Row>
void print_usage(std::FILE *file, const char *program, const Suites<Row> &suites) {
    std::string names;
    for (const auto &[name, rows] : suites) names += " " + name;
    std::fprintf(file,
                 "usage: %s [SUITE...] [OPTION...]\n\n"
                 "Suites (default: headline):%s\n\n"
                 "Options, as in lanesort-bench --help: --filter --skip --list --phases --tuning --set\n",
                 program, names.c_str());
}

inline Options parse_operation_options(const std::vector<std::string> &words) {
    const std::string known = " --help --filter --skip --list --phases --tuning --set ";
    for (const std::string &word : words) {
        if (word.starts_with("-") && known.find(" " + word + " ") == std::string::npos)
            throw std::invalid_argument("unknown option " + word);
    }
    return parse_options(words, {"headline"});
}

// A Row has name(). A Bench has print_heading(), run(row, settings, with_phases) and `failed`.
template <class Bench, class Row>
int run_rows(const Options &options, const Suites<Row> &suites) {
    std::vector<Row> rows;
    for (const std::string &suite : options.suites) {
        if (!suites.contains(suite)) throw std::invalid_argument("unknown suite " + suite);
        for (const Row &row : suites.at(suite)) {
            if (options.selects(row.name())) rows.push_back(row);
        }
    }
    if (rows.empty()) throw std::invalid_argument("the options select no workload");
    if (options.list) {
        for (const Row &row : rows) std::printf("%s\n", row.name().c_str());
        return 0;
    }
    const std::vector<Setting> settings = settings_for(options);
    Bench bench;
    bench.print_heading();
    for (const Row &row : rows) bench.run(row, settings, options.phases);
    return bench.failed;
}

template <class Bench, class Row>
int operation_main(int count, char **words, const Suites<Row> &suites) {
    (void)std::setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        const Options options = parse_operation_options({words + 1, words + count});
        if (!options.help) return run_rows<Bench>(options, suites);
        print_usage(stdout, words[0], suites);
        return 0;
    } catch (const std::invalid_argument &error) {
        std::fprintf(stderr, "%s: %s; see --help\n", words[0], error.what());
        return 2;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s: %s\n", words[0], error.what());
        return 1;
    }
}
