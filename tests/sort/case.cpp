#include "sort/case.h"

#include <algorithm>
#include <sstream>

namespace {

template <class Enum>
const char *name_of(Enum value, std::initializer_list<const char *> names) {
    return names.begin()[static_cast<size_t>(value)];
}

const char *name_of(Output output) { return name_of(output, {"no output", "separate", "in place"}); }

void describe_shape(std::ostream &text, const Case &spec) {
    const SegmentsCase &segments = spec.segments;
    switch (spec.layout) {
    case LANESORT_LAYOUT_ARRAY:
        text << "one array of " << spec.length;
        break;
    case LANESORT_LAYOUT_ROWS:
        text << spec.rows << " rows of " << spec.length << ", gaps " << spec.in_gap << " and "
             << spec.out_gap;
        break;
    case LANESORT_LAYOUT_AXIS:
        text << "the middle axis of " << spec.rows << " x " << spec.length << " x " << spec.inner;
        break;
    case LANESORT_LAYOUT_SEGMENTS:
        text << make_offsets(spec).size() - 1 << " segments ("
             << name_of(segments.lengths,
                        {"any", "tiny", "tiny and long", "equal", "around switches", "one", "between"})
             << ") in " << spec.length << ", head " << segments.head << ", tail " << segments.tail << ", "
             << (segments.offset_type == LANESORT_INT32 ? "int32" : "int64") << " offsets"
             << name_of(segments.bad, {"", ", one decreasing", ", one negative", ", one past the end"})
             << (segments.with_status ? ", status" : "");
        break;
    }
}

uint64_t draw_length(const SegmentsCase &segments, uint64_t room, Random &random) {
    switch (segments.lengths) {
    case Lengths::any:
        return random.below(2 + (room >> random.between(1, 12)));
    case Lengths::tiny:
        return random.pick<uint64_t>({0, 1, 1, 1, 2, 3, random.below(40)});
    case Lengths::tiny_and_long:
        return random.one_in(30) ? random.below(room / 2 + 1) : random.below(4);
    case Lengths::equal:
        return room / segments.count;
    case Lengths::around_switches:
        return (segments.switches[random.below(segments.switches.size())] + random.below(3) - 1) % (room + 1);
    case Lengths::between:
        return random.between(segments.shortest, segments.longest);
    case Lengths::one:
        break;
    }
    return room;
}

void spoil(std::vector<int64_t> &offsets, const Case &spec, Random &random) {
    const auto length = static_cast<int64_t>(spec.length);
    // The low half of a far int64 offset looks right.
    const int64_t far = spec.segments.offset_type == LANESORT_INT32 ? INT32_MAX / 2 : int64_t{1} << 32;
    const auto where = random.pick<size_t>({0, offsets.size() - 1, random.below(offsets.size())});
    switch (spec.segments.bad) {
    case BadOffset::none:
        break;
    case BadOffset::decreasing: {
        const size_t second = std::max<size_t>(where, 1);
        offsets[second - 1] = std::max<int64_t>(offsets[second - 1], 1);
        offsets[second] = offsets[second - 1] - 1;
        break;
    }
    case BadOffset::negative:
        offsets[where] = random.pick<int64_t>({-1, offsets[where] - far});
        break;
    case BadOffset::past_the_end:
        offsets[where] = random.pick({length + 1, offsets[where] + far});
        break;
    }
}

}  // namespace

std::string describe(const Case &spec) {
    std::ostringstream text;
    text << spec.ordering.type->name << " " << spec.pattern->name
         << (spec.pattern_per_segment ? " in each segment, " : ", ");
    describe_shape(text, spec);
    text << "\n  " << name_of(spec.algorithm, {"auto", "bitonic", "radix"})
         << (spec.ordering.descending ? ", descending" : ", ascending")
         << (spec.ordering.nan_largest ? ", nan_largest" : "") << (spec.unstable ? ", unstable" : "") << ", "
         << describe_setting(spec);
    if (spec.memory_percent) text << ", " << spec.memory_percent << "% of the memory";
    text << "\n  keys +" << spec.keys_shift << ": " << name_of(spec.keys_out);
    if (spec.keys_out == Output::separate) text << " +" << spec.keys_out_shift;
    if (spec.indices)
        text << "; " << (spec.index_type == LANESORT_INT32 ? "int32" : "int64") << " indices +"
             << spec.indices_shift;
    for (const PayloadCase &payload : spec.payloads) {
        text << "; " << payload.width << "-byte payload +" << payload.in_shift << ": "
             << name_of(payload.output);
        if (payload.output == Output::separate) text << " +" << payload.out_shift;
    }
    return text.str();
}

std::vector<int64_t> make_offsets(const Case &spec) {
    const SegmentsCase &segments = spec.segments;
    Random random(spec.seed, 1);
    const uint64_t end = spec.length - segments.tail, room = end - segments.head;
    std::vector<int64_t> offsets = {static_cast<int64_t>(segments.head)};
    // Once the room is used up, a few empty segments follow.
    for (uint64_t at = segments.head, empty = random.between(1, 3);
         offsets.size() <= segments.count && empty;) {
        at = std::min(end, at + draw_length(segments, room, random));
        offsets.push_back(static_cast<int64_t>(at));
        empty -= at == end;
    }
    spoil(offsets, spec, random);
    return offsets;
}
