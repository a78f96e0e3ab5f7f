#include "npy.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "report.h"

static const char MAGIC[] = "\x93NUMPY";

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    VERSION_1_PREAMBLE_SIZE = 10,
    DATA_ALIGNMENT = 64,
    MAX_HEADER_SIZE = 1 << 20,  // far above any array of numbers; bounds what a damaged length can allocate
};

static const char *const TYPE_CODES[LANESORT_FLOAT64 + 1] = {
    [LANESORT_BOOL] = "b1",   [LANESORT_INT8] = "i1",    [LANESORT_UINT8] = "u1",   [LANESORT_INT16] = "i2",
    [LANESORT_UINT16] = "u2", [LANESORT_INT32] = "i4",   [LANESORT_UINT32] = "u4",  [LANESORT_INT64] = "i8",
    [LANESORT_UINT64] = "u8", [LANESORT_FLOAT16] = "f2", [LANESORT_FLOAT32] = "f4", [LANESORT_FLOAT64] = "f8",
};

typedef struct header_parser {
    const char *name;
    const char *next, *end;
} header_parser;

static void skip_spaces(header_parser *parser) {
    while (parser->next < parser->end && is_one_of(*parser->next, " \t\r\n")) parser->next++;
}

static bool take(header_parser *parser, const char *token) {
    skip_spaces(parser);
    const size_t size = strlen(token);
    if ((size_t)(parser->end - parser->next) < size || memcmp(parser->next, token, size) != 0) return false;
    parser->next += size;
    return true;
}

static bool expected(const header_parser *parser, const char *what) {
    const char *end = parser->end;
    while (end > parser->next && (end[-1] == ' ' || end[-1] == '\n')) end--;
    return FAIL("%s: damaged .npy header: expected %s at \"%s\"", parser->name, what,
                excerpt_of((span){parser->next, end}).text);
}

static bool parse_string(header_parser *parser, span *text) {
    if (!take(parser, "'") && !take(parser, "\"")) return expected(parser, "a string");
    text->begin = parser->next;
    text->end = memchr(parser->next, parser->next[-1], (size_t)(parser->end - parser->next));
    if (!text->end) return expected(parser, "a closing quote");
    parser->next = text->end + 1;
    return true;
}

static const char *describe_kind(span code) {
    if (contains(code, "c")) return "complex numbers";
    if (contains(code, "O")) return "Python objects";
    return contains(code, "SU") ? "strings" : contains(code, "Mm") ? "dates or durations" : "elements";
}

static bool parse_type(header_parser *parser, array *values) {
    if (take(parser, "[")) {
        return FAIL("%s: cannot sort a structured array; save one of its fields alone", parser->name);
    }
    span descriptor = {parser->next, parser->next};
    if (!parse_string(parser, &descriptor)) return false;

    span code = descriptor;
    if (code.begin < code.end && is_one_of(*code.begin, "<>|=")) code.begin++;
    for (lanesort_type type = LANESORT_BOOL; type <= LANESORT_FLOAT64; type++) {
        if (TYPE_CODES[type] && equals(code, TYPE_CODES[type])) {
            values->type = type;
            values->big_endian_file = *descriptor.begin == '>' && lanesort_type_size(type) > 1;
            return true;
        }
    }
    return FAIL("%s: cannot sort %s of type '%s'; keys are bools, integers or floats of up to 64 bits",
                parser->name, describe_kind(code), excerpt_of(descriptor).text);
}

static bool parse_order(header_parser *parser, array *values) {
    values->fortran_order = take(parser, "True");
    return values->fortran_order || take(parser, "False") || expected(parser, "True or False");
}

static bool parse_extent(header_parser *parser, uint64_t *extent) {
    skip_spaces(parser);
    const char *first = parser->next;
    for (*extent = 0; parser->next < parser->end && is_digit(*parser->next);) {
        if (*extent > (UINT64_MAX - 9) / 10) return FAIL("%s: the .npy shape is too large", parser->name);
        *extent = *extent * 10 + (uint64_t)(*parser->next++ - '0');
    }
    if (parser->next == first) return expected(parser, "a length");
    take(parser, "L");  // Python 2 marked long integers
    return true;
}

static bool parse_shape(header_parser *parser, array *values) {
    if (!take(parser, "(")) return expected(parser, "a shape");
    while (!take(parser, ")")) {
        if (values->rank == MAX_RANK) return FAIL("%s: more than %d dimensions", parser->name, MAX_RANK);
        if (!parse_extent(parser, &values->shape[values->rank++])) return false;
        if (!take(parser, ",")) return take(parser, ")") || expected(parser, "',' or ')'");
    }
    return true;
}

static bool parse_dictionary(header_parser *parser, array *values) {
    enum { FIELD_COUNT = 3 };
    static const struct {
        const char *key;
        bool (*parse)(header_parser *, array *);
    } fields[FIELD_COUNT] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    bool seen[FIELD_COUNT] = {false};

    if (!take(parser, "{")) return expected(parser, "'{'");
    for (bool closed = take(parser, "}"); !closed;) {
        span key = {parser->next, parser->next};
        if (!parse_string(parser, &key)) return false;
        size_t field = 0;
        while (field < FIELD_COUNT && !equals(key, fields[field].key)) field++;
        if (field == FIELD_COUNT || seen[field]) {
            return FAIL("%s: damaged .npy header: unknown or repeated key '%s'", parser->name,
                        excerpt_of(key).text);
        }
        seen[field] = true;
        if (!take(parser, ":")) return expected(parser, "':'");
        if (!fields[field].parse(parser, values)) return false;
        const bool comma = take(parser, ",");
        closed = take(parser, "}");
        if (!comma && !closed) return expected(parser, "',' or '}'");
    }
    for (size_t field = 0; field < FIELD_COUNT; field++) {
        if (!seen[field]) return FAIL("%s: damaged .npy header: no '%s'", parser->name, fields[field].key);
    }
    skip_spaces(parser);
    return parser->next == parser->end || expected(parser, "padding");
}

// Leaves zero extents out, so that no product of some of the extents overflows either.
static bool check_size(const char *name, const array *values) {
    uint64_t size = lanesort_type_size(values->type);
    for (int axis = 0; axis < values->rank; axis++) {
        if (values->shape[axis] > PTRDIFF_MAX / size) return FAIL("%s: the .npy shape is too large", name);
        if (values->shape[axis] > 0) size *= values->shape[axis];
    }
    return true;
}

static size_t preamble_size(const char *bytes) {
    return bytes[MAGIC_SIZE] == 1 ? VERSION_1_PREAMBLE_SIZE : NPY_PREAMBLE_SIZE;
}

bool npy_has_magic(const char *bytes, size_t size) {
    return size >= MAGIC_SIZE && memcmp(bytes, MAGIC, MAGIC_SIZE) == 0;
}

bool npy_header_size(const char *name, const char *bytes, size_t size, size_t *header_size) {
    if (memcmp(bytes, MAGIC, size < MAGIC_SIZE ? size : MAGIC_SIZE) != 0) {
        return FAIL("%s: not a .npy file: it does not start with \\x93NUMPY", name);
    }
    if (size < NPY_PREAMBLE_SIZE) return FAIL("%s: truncated: the file ends inside its .npy header", name);
    const unsigned major = (unsigned char)bytes[MAGIC_SIZE];
    const unsigned minor = (unsigned char)bytes[MAGIC_SIZE + 1];
    if (major < 1 || major > 3 || minor != 0) {
        return FAIL("%s: .npy version %u.%u is not supported, only 1.0, 2.0 and 3.0", name, major, minor);
    }
    uint32_t length = 0;
    memcpy(&length, bytes + MAGIC_SIZE + 2, preamble_size(bytes) - MAGIC_SIZE - 2);
    if (length > MAX_HEADER_SIZE) {
        return FAIL("%s: damaged .npy header: it claims to be %" PRIu32 " bytes long", name, length);
    }
    *header_size = preamble_size(bytes) + length;
    return true;
}

bool npy_parse_header(const char *name, const char *bytes, size_t size, array *values) {
    *values = (array){0};
    size_t header_size = 0;
    if (!npy_header_size(name, bytes, size, &header_size)) return false;
    if (size < header_size) return FAIL("%s: truncated: the file ends inside its .npy header", name);
    header_parser parser = {.name = name, .next = bytes + preamble_size(bytes), .end = bytes + header_size};
    return parse_dictionary(&parser, values) && check_size(name, values);
}

size_t npy_format_header(const array *values, char header[NPY_WRITTEN_SIZE]) {
    if (!TYPE_CODES[values->type]) return 0;
    const char *byte_order = lanesort_type_size(values->type) == 1 ? "|"
                             : values->big_endian_file             ? ">"
                                                                   : "<";

    size_t size = VERSION_1_PREAMBLE_SIZE;
    size += (size_t)snprintf(header + size, NPY_WRITTEN_SIZE - size,
                             "{'descr': '%s%s', 'fortran_order': %s, 'shape': (", byte_order,
                             TYPE_CODES[values->type], values->fortran_order ? "True" : "False");
    for (int axis = 0; axis < values->rank; axis++) {
        size += (size_t)snprintf(header + size, NPY_WRITTEN_SIZE - size, "%s%" PRIu64, axis > 0 ? ", " : "",
                                 values->shape[axis]);
    }
    size += (size_t)snprintf(header + size, NPY_WRITTEN_SIZE - size, "%s), }", values->rank == 1 ? "," : "");
    while ((size + 1) % DATA_ALIGNMENT != 0) header[size++] = ' ';
    header[size++] = '\n';

    const uint16_t length = (uint16_t)(size - VERSION_1_PREAMBLE_SIZE);
    memcpy(header, MAGIC, MAGIC_SIZE);
    header[MAGIC_SIZE] = 1;
    header[MAGIC_SIZE + 1] = 0;
    memcpy(header + MAGIC_SIZE + 2, &length, sizeof length);
    return size;
}
