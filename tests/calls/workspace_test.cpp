// The bound on the workspace, by query alone, so that the sizes can be real. A query also fails if a launch
// would not fit the card.
#include "calls/cards.h"
#include "calls/fixture.h"

namespace {

constexpr uint64_t MARGIN = 4 << 20, BYTES_PER_SEGMENT = 64;

void *output_address(Output output, uint64_t input) {
    return output == Output::none ? nullptr : address(input + (output == Output::separate));
}

uint64_t workspace_of(const Case &spec) {
    lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = spec.ordering.type->id, .length = spec.length, .keys = address(1),
                           .keys_out = output_address(spec.keys_out, 1),
                           .indices_out = spec.indices ? address(3) : nullptr, .unstable = spec.unstable,
                           .algorithm = spec.algorithm, .layout = spec.layout);
    lanesort_payload payload = {sizeof payload, address(4), nullptr, 0};
    for (const PayloadCase &given : spec.payloads) {
        payload.out = output_address(given.output, 4);
        payload.element_size = given.width;
    }
    args.payloads = &payload;
    args.payload_count = spec.payloads.size();
    if (spec.layout == LANESORT_LAYOUT_ROWS || spec.layout == LANESORT_LAYOUT_AXIS) args.rows = spec.rows;
    if (spec.layout == LANESORT_LAYOUT_AXIS) args.inner = spec.inner;
    if (spec.layout == LANESORT_LAYOUT_SEGMENTS) {
        args.segments = spec.segments.count;
        args.offsets = address(6);
    }
    const lanesort_exec exec = on_device();
    size_t size = 0;
    REQUIRE(lanesort_sort_workspace_size(&args, &exec, &size) == LANESORT_OK);
    return size;
}

// One copy of the items as carried, or two where the outputs cannot hold one, and a tenth more.
uint64_t bound_of(const Case &spec) {
    uint64_t item = spec.ordering.type->width;
    if (spec.indices) item += spec.length >> 32 ? 8 : 4;
    for (const PayloadCase &payload : spec.payloads) item += payload.width;
    const uint64_t copies = (spec.keys_out == Output::none ? 2 : 1) * item * spec.elements();
    const uint64_t segments = spec.rows * spec.inner + spec.segments.count;
    return copies + copies / 10 + MARGIN + segments * BYTES_PER_SEGMENT;
}

// The shape with every width of key and every set of outputs that has at most one native payload.
std::vector<Case> with_every_item(const Case &shape) {
    std::vector<Case> cases;
    for (const lanesort_type type : {LANESORT_BOOL, LANESORT_UINT8, LANESORT_BFLOAT16, LANESORT_INT32,
                                     LANESORT_FLOAT32, LANESORT_INT64, LANESORT_FLOAT64})
        for (const Output output : {Output::separate, Output::in_place, Output::none})
            for (const bool indices : {false, true})
                for (const size_t width : {0u, 1u, 4u, 8u, 16u}) {
                    Case spec = shape;
                    spec.ordering.type = &key_type(type);
                    spec.keys_out = output;
                    spec.indices = indices;
                    spec.payloads.assign(width > 0,
                                         {width, output == Output::in_place ? output : Output::separate});
                    cases.push_back(spec);
                }
    return cases;
}

Case shape_of(lanesort_layout layout, uint64_t rows, uint64_t length, uint64_t inner = 1) {
    Case spec = plain_case(Path::device, length);
    spec.layout = layout;
    spec.rows = rows;
    spec.inner = inner;
    return spec;
}

void check_within(const std::vector<Case> &shapes, uint64_t (*limit_of)(const Case &spec)) {
    for (const gpu_limits &limits : CARDS) {
        emulator::device.limits = limits;
        for (const Case &shape : shapes)
            for (const Case &spec : with_every_item(shape)) {
                INFO(describe(spec), ", with ", limits.shared_per_block >> 10, " KB a block");
                REQUIRE(workspace_of(spec) <= limit_of(spec));
            }
    }
}

void check_bounded(const std::vector<Case> &shapes) {
    std::vector<Case> both = shapes;
    for (Case spec : shapes) {
        spec.algorithm = LANESORT_ALGORITHM_RADIX;
        both.push_back(spec);
    }
    check_within(both, bound_of);
}

TEST_CASE("arrays") {
    std::vector<Case> shapes;
    for (uint64_t power = 1 << 14; power <= uint64_t{1} << 32; power *= 2)
        for (const uint64_t length : {power - 1, power + 1, power / 2 * 3})
            shapes.push_back(shape_of(LANESORT_LAYOUT_ARRAY, 1, length));
    check_bounded(shapes);
}

TEST_CASE("rows") {
    std::vector<Case> shapes;
    for (uint64_t length = 2; length <= 1 << 26; length *= 2)
        shapes.push_back(shape_of(LANESORT_LAYOUT_ROWS, (1 << 28) / length, length + 1));
    check_bounded(shapes);
}

TEST_CASE("axes") {
    std::vector<Case> shapes;
    for (uint64_t length = 2; length <= 1 << 22; length *= 4)
        shapes.push_back(shape_of(LANESORT_LAYOUT_AXIS, 4, length + 1, (1 << 25) / length));
    check_bounded(shapes);
}

TEST_CASE("a short axis with indices needs a twentieth of the arrays") {
    std::vector<Case> shapes;
    for (const uint64_t length : {2u, 33u, 1000u, 2048u})
        for (const uint64_t inner : {3u, 100u, 4097u, 1u << 16})
            shapes.push_back(shape_of(LANESORT_LAYOUT_AXIS, (1 << 27) / length / inner + 1, length, inner));
    check_within(shapes, [](const Case &spec) {
        uint64_t item = 2 * spec.ordering.type->width + 8;
        for (const PayloadCase &payload : spec.payloads) item += 2 * payload.width;
        return spec.indices ? item * spec.elements() / 20 + 2048 : UINT64_MAX;
    });
}

TEST_CASE("segments") {
    std::vector<Case> shapes;
    for (const uint64_t length : {1u << 20, 1u << 24, 1u << 28})
        for (const uint64_t count : {1u, 501u, 1u << 16}) {
            shapes.push_back(shape_of(LANESORT_LAYOUT_SEGMENTS, 1, length));
            shapes.back().segments.lengths = Lengths::equal;
            shapes.back().segments.count = count;
        }
    check_bounded(shapes);
}

TEST_CASE("bitonic needs none") {
    std::vector<Case> shapes = {shape_of(LANESORT_LAYOUT_ROWS, 7, 1'000'001)};
    for (const uint64_t length : {uint64_t{100'001}, uint64_t{1} << 27, (uint64_t{1} << 32) + 1})
        shapes.push_back(shape_of(LANESORT_LAYOUT_ARRAY, 1, length));
    for (Case &spec : shapes) {
        spec.algorithm = LANESORT_ALGORITHM_BITONIC;
        spec.unstable = true;
    }
    check_within(shapes, [](const Case &spec) { return spec.keys_out == Output::none ? UINT64_MAX : 0; });
}

TEST_CASE("short rows need none") {
    std::vector<Case> shapes;
    for (const uint64_t length : {2u, 33u, 1000u, 2048u})
        shapes.push_back(shape_of(LANESORT_LAYOUT_ROWS, (1 << 26) / length, length));
    check_within(shapes, [](const Case & /*spec*/) { return uint64_t{0}; });
}

}  // namespace
