#include "harness/scale.h"

#include <algorithm>

std::set<uint64_t> boundary_lengths(const Scale &scale, Random &random) {
    std::vector<uint64_t> edges = scale.switches;
    std::set<uint64_t> lengths = {scale.longest};
    for (uint64_t power = 1; power <= scale.longest; power *= 2) {
        edges.push_back(power);
        lengths.insert(power + random.below(power));
    }
    for (const uint64_t edge : edges) lengths.insert({edge - 1, edge, edge + 1});
    lengths.erase(lengths.upper_bound(scale.longest), lengths.end());
    return lengths;
}

uint64_t draw_case_count(uint64_t dense_count, uint64_t dense_up_to, uint64_t length, Random &random) {
    // A fraction of a case is the chance of one more.
    const uint64_t divisor = std::max(length, dense_up_to);
    return (dense_count * dense_up_to + random.below(divisor)) / divisor;
}

uint64_t draw_count(uint64_t most, Random &random) {
    const auto bits = static_cast<uint64_t>(64 - __builtin_clzll(most | 1));
    return std::min(most | 1, random.between(1, uint64_t{2} << random.below(bits)));
}
