// One call of lanesort_sort, described completely: the seed gives its data.
#pragma once

#include <string>

#include "harness/setting.h"
#include "sort/patterns.h"

enum class Output { none, separate, in_place };

struct PayloadCase {
    size_t width;
    Output output;
    size_t in_shift = 0, out_shift = 0;  // bytes past an aligned address
};

enum class Lengths { any, tiny, tiny_and_long, equal, around_switches, one, between };
enum class BadOffset { none, decreasing, negative, past_the_end };

struct SegmentsCase {
    Lengths lengths = Lengths::any;
    uint64_t count = 0;           // the most segments there may be
    uint64_t head = 0, tail = 0;  // elements before and after all segments
    BadOffset bad = BadOffset::none;
    lanesort_type offset_type = LANESORT_DEFAULT_TYPE;
    bool with_status = false;
    std::vector<uint64_t> switches;      // for Lengths::around_switches
    uint64_t shortest = 0, longest = 0;  // for Lengths::between
};

struct Case : Setting {
    const Pattern *pattern = nullptr;
    bool pattern_per_segment = false;  // else one run of the pattern is cut into the segments
    // For a pattern of fixed keys: the indices that the contract spells out, which the oracle must give too.
    std::vector<uint64_t> known_indices;

    Ordering ordering{};
    lanesort_algorithm algorithm = LANESORT_ALGORITHM_AUTO;
    bool unstable = false;
    uint64_t memory_percent = 0;  // gpu_memory_limit, as a share of what the call would like; 0: no limit

    Output keys_out = Output::separate;
    bool indices = false;
    lanesort_type index_type = LANESORT_DEFAULT_TYPE;
    std::vector<PayloadCase> payloads;
    size_t keys_shift = 0, keys_out_shift = 0, indices_shift = 0;  // elements past an aligned address

    // As in lanesort_sort_args, except that unused counts are 1 and unused gaps 0.
    lanesort_layout layout = LANESORT_LAYOUT_ARRAY;
    uint64_t length = 0, rows = 1, inner = 1;
    uint64_t in_gap = 0, out_gap = 0;  // elements between rows
    SegmentsCase segments;

    uint64_t elements() const { return rows * length * inner; }
    const char *type_name() const { return ordering.type->name; }
    const char *pattern_name() const { return pattern->name; }
};

std::string describe(const Case &spec);

// The offsets of a case with segments, a bad one included.
std::vector<int64_t> make_offsets(const Case &spec);
