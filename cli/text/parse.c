/* Turns lines into keys. The type is found by trial: a number that the present type cannot hold starts the
 * text again with a wider one, so nothing is ever converted twice and clean integers take one pass. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "line.h"
#include "report.h"
#include "text.h"

enum { BATCH_SIZE = 1 << 20 }; /* bytes of text between two checks for room, and two reports of progress */

typedef struct parser {
    const text_options *options;
    const char *next, *end;
    uint64_t line_number; /* of the line before `next` */

    lanesort_type type;
    lanesort_type wider_type; /* set when a pass stops for want of it */
    key_range range;
    size_t key_size;
    char *keys;
    size_t count, capacity;

    line header; /* `begin` is NULL if there is none */
    uint64_t header_number;
    line list; /* the first line with several numbers */
    uint64_t list_number;
    size_t list_count;
} parser;

static bool refuse(const parser *state, uint64_t line_number, line shown, const char *cause,
                   const char *hint) {
    return FAIL("%s: line %" PRIu64 ": '%s' %s%s", state->options->name, line_number,
                excerpt_of(shown.begin, shown.end).text, cause, hint);
}

/* Makes room for every number in `size` more bytes of text, at two bytes a number, and for the one that may
 * run past them. Untouched room costs no memory. */
static bool reserve(parser *state, size_t size) {
    const size_t needed = state->count + size / 2 + 2;
    if (state->keys && needed <= state->capacity) return true;
    const size_t capacity = needed + state->capacity / 2;
    char *keys = reallocate(state->keys, capacity * state->key_size + sizeof(uint64_t));
    if (!keys) return false;
    state->keys = keys;
    state->capacity = capacity;
    return true;
}

/* Stores a whole word, whatever the key's size; the next key overwrites the excess. */
static void append(parser *state, uint64_t bits) {
    memcpy(state->keys + state->count++ * state->key_size, &bits, sizeof bits);
}

/* Always false: either the pass must start again with `wider_type`, or the number has been refused. */
static bool widen_or_refuse(parser *state, const number *scanned, line written, conversion result) {
    const bool inferring = state->options->type == LANESORT_DEFAULT_TYPE;
    const char *type_name = lanesort_type_name(state->type);
    const char *round_hint = "; pass --type float64 --input-format text to round it";

    if (result == INEXACT) {
        return refuse(state, state->line_number, written,
                      "is too long an integer for float64, which other numbers in the file need", round_hint);
    }
    if (!inferring || state->type == LANESORT_FLOAT64) {
        const char *cause =
            result == NOT_WHOLE ? "is not a plain integer, but --type is " : "is out of range for ";
        return refuse(state, state->line_number, written, cause, type_name);
    }
    if (scanned->kind != NUMBER_INTEGER) {
        state->wider_type = LANESORT_FLOAT64;
        return false;
    }
    if (scanned->too_long || (scanned->negative && state->type == LANESORT_INT64)) {
        return refuse(state, state->line_number, written, "does not fit in 64 bits", round_hint);
    }
    if (state->type == LANESORT_UINT64) {
        return refuse(state, state->line_number, written,
                      "is negative, but other numbers in the file fit only uint64", round_hint);
    }
    state->wider_type = LANESORT_UINT64;
    return false;
}

/* Left to find the type, the parser reads "1.0" as a float, although an integer could hold it. */
static conversion convert(const parser *state, const number *scanned, uint64_t *bits) {
    if (scanned->kind != NUMBER_INTEGER && state->options->type == LANESORT_DEFAULT_TYPE &&
        state->type != LANESORT_FLOAT64) {
        return NOT_WHOLE;
    }
    return number_to_key(scanned, &state->range, bits);
}

/* Several numbers on the file's only line are a list. Beside other lines, or under a header, they
 * could be columns or digit groups just as well. */
static bool check_columns(const parser *state) {
    if (state->list_count == 0 || state->options->flatten) return true;
    return (state->count == state->list_count && !state->header.begin) ||
           refuse(state, state->list_number, state->list, "has a second column, or spaces inside a number",
                  "; keep one number a line, or pass --flatten to take them all");
}

static bool parse_numbers(parser *state, line content) {
    if (!reserve(state, (size_t)(content.end - content.begin))) return false;
    const size_t count_before = state->count;
    for (line rest = content; rest.begin < rest.end;) {
        number scanned;
        line written;
        if (!line_take_number(&rest, &scanned, &written)) {
            const bool at_top = state->count == 0 && (state->header.begin || line_count_words(rest) > 1);
            return refuse(state, state->line_number, rest, line_explain(rest),
                          at_top ? " (--skip-lines N passes over the lines above the numbers)" : "");
        }
        uint64_t bits = 0;
        const conversion result = convert(state, &scanned, &bits);
        if (result != CONVERTED) return widen_or_refuse(state, &scanned, written, result);
        append(state, bits);
    }
    if (state->count - count_before > 1 && state->list_count == 0) {
        state->list = content;
        state->list_number = state->line_number;
        state->list_count = state->count - count_before;
    }
    return check_columns(state);
}

static bool parse_any_line(parser *state) {
    const line content = line_at(state->next, state->end, &state->next);
    state->line_number++;
    if (state->line_number <= state->options->skip_lines) return true;
    if (content.begin == content.end || line_is_comment(content)) return true;
    if (state->count == 0 && !state->header.begin && line_is_header(content)) {
        state->header = content;
        state->header_number = state->line_number;
        return true;
    }
    return parse_numbers(state, content);
}

/* The fast path, for a line that is one good number and nothing else. Otherwise it changes nothing. */
static bool parse_clean_line(parser *state) {
    number scanned;
    uint64_t bits = 0;
    const char *end = number_scan(state->next, &scanned);
    if (!end) return false;
    if (*end == '\r') end++;
    if (*end != '\n' || convert(state, &scanned, &bits) != CONVERTED) return false;
    append(state, bits);
    state->next = end + 1;
    state->line_number++;
    return true;
}

static bool parse_all(parser *state) {
    progress_phase("parse", (uint64_t)(state->end - state->next));
    do {
        const char *start = state->next;
        const char *stop = state->end - start > BATCH_SIZE ? start + BATCH_SIZE : state->end;
        if (!reserve(state, (size_t)(stop - start))) return false;
        while (state->next < stop) {
            const bool skipping = state->line_number < state->options->skip_lines;
            if ((skipping || !parse_clean_line(state)) && !parse_any_line(state)) return false;
        }
        progress_advance((uint64_t)(state->next - start));
    } while (state->next < state->end);
    return check_columns(state);
}

/* A mistyped count would empty a file that is sorted onto itself. */
static bool check_skipped_lines(const parser *state) {
    return state->line_number == 0 || state->line_number >= state->options->skip_lines ||
           FAIL("%s: --skip-lines is %" PRIu64 ", but line %" PRIu64 " is the last", state->options->name,
                state->options->skip_lines, state->line_number);
}

/* A header over nothing is more likely a file of words, which sorting it onto itself would empty. */
static bool report_header(const parser *state) {
    if (!state->header.begin) return true;
    if (state->count == 0) {
        return refuse(state, state->header_number, state->header, "is not a number, and no numbers follow it",
                      " (--skip-lines N passes over a header)");
    }
    report("%s: line %" PRIu64 ": skipped the header '%s'", state->options->name, state->header_number,
           excerpt_of(state->header.begin, state->header.end).text);
    return true;
}

bool text_parse(const text_options *options, const char *text, size_t size, array *values) {
    const bool inferring = options->type == LANESORT_DEFAULT_TYPE;
    for (lanesort_type type = inferring ? LANESORT_INT64 : options->type; type != LANESORT_DEFAULT_TYPE;) {
        parser state = {.options = options,
                        .next = text,
                        .end = text + size,
                        .type = type,
                        .range = key_range_of(type, inferring),
                        .key_size = lanesort_type_size(type)};
        if (parse_all(&state) && check_skipped_lines(&state) && report_header(&state)) {
            *values = (array){.type = type, .rank = 1, .shape = {state.count}, .data = state.keys};
            return true;
        }
        free(state.keys);
        type = state.wider_type;
    }
    return false;
}
