/* Keys that are accepted must survive being printed and read again, the rows of a whole file must hold all of
 * its bytes, and a float at the start of the input must get the value that the C library gives it. */
#include <math.h>

#include "fuzz.h"
#include "text/text.h"
#include "text/value.h"

/* Leaves no more room than the reader may count on, so that a sanitizer sees any read past it. */
static bool parse(const settings *asked, const void *text, size_t size, table *result) {
    require(resize(&result->text, size + TEXT_PADDING), "there is memory");
    memcpy(result->text, text, size);
    return text_parse("input", asked, size, result);
}

static void check_round_trip(const array *keys, lanesort_type type) {
    char *printed = calloc(array_count(keys) + 1, TEXT_KEY_SIZE);
    require(printed != NULL, "there is memory");
    const size_t size = text_print(keys, 0, array_count(keys), ' ', printed);
    table again = {.use = USE_VALUES};
    require(parse(&(settings){.type = type}, printed, size, &again), "it reads back");
    if (keys->means.missing_count == 0 && !strstr(printed, "nan")) { /* which loses its sign */
        require(keys->type == again.columns->type && keys->shape[0] == again.columns->shape[0],
                "type and count are kept");
        require(size == 0 || memcmp(keys->data, again.columns->data, array_size(keys)) == 0,
                "the bits are kept");
    }
    free(printed);
    table_free(&again);
}

static void check_nothing_is_lost(const table *file) {
    require(file->pieces != NULL, "the rows are kept");
    const char *next = file->above[0].end;
    require(file->above[0].begin == file->text, "the lines above start the file");
    for (uint64_t i = 0; i < file->columns->shape[0]; i++) {
        const span row = unpack_piece(file->text, file->pieces[i]);
        require(row.begin == next, "each row follows the last");
        next = row.end;
    }
    require(file->below.begin == next && *file->below.end == '\0', "the lines below end it");
}

static void check(const settings *asked, table_use use, const uint8_t *data, size_t size) {
    table result = {.use = use};
    if (parse(asked, data, size, &result)) {
        if (!result.pieces) check_round_trip(result.columns, asked->type);
        if (use == USE_WHOLE_FILE && asked->column_count > 0) check_nothing_is_lost(&result);
    }
    table_free(&result);
}

static void check_against_strtod(const uint8_t *data, size_t size) {
    char text[256 + TEXT_PADDING] = "";
    memcpy(text, data, size < 256 ? size : 256);
    number scanned;
    const char *end = number_scan((span){text, text + strlen(text)}, false, &scanned);
    if (!end || scanned.kind > NUMBER_REAL) return;
    text[end - text] = '\0';
    const double expected = strtod(scanned.text.begin, NULL);
    uint64_t bits = 0;
    const bool converted = number_to_key(&scanned, LANESORT_FLOAT64, &bits) == CONVERTED;
    require(converted ? float_value(bits, LANESORT_FLOAT64) == (scanned.negative ? -expected : expected)
                      : isinf(expected),
            "strtod agrees");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* The length picks the options, so that every file of the corpus is plain text. */
    static const char name[] = "v";
    const column_choice columns[] = {{{name, name + 1}, .may_be_name = true},
                                     {{name, name}, 1, .may_be_number = true, .descending = true},
                                     {{name, name}, 2, .may_be_number = true}};
    settings asked = {.flatten = size % 2, .skip_lines = size % 11 == 0, .device.threads = 1};
    if (size % 7 == 0) asked.delimiter = DELIMITERS[size % 5];
    text_is_likely((const char *)data, size);
    check(&asked, size % 5 == 0 ? USE_WHOLE_FILE : USE_VALUES, data, size);
    asked.type = LANESORT_BOOL + size % LANESORT_FLOAT64;
    check(&asked, size % 3 == 0 ? USE_BINARY_VALUES : USE_VALUES, data, size);

    asked = (settings){.delimiter = asked.delimiter,
                       .columns = {columns[size % 3], columns[2]},
                       .column_count = 1 + size % 2,
                       .device.threads = 1};
    check(&asked, USE_WHOLE_FILE, data, size);
    check_against_strtod(data, size);
    return 0;
}
