/* Any text that is accepted must survive being printed and read again, and a float at the start of the input
 * must get the value that the C library gives it. */
#include <math.h>
#include <string.h>

#include "fuzz.h"
#include "text/number.h"
#include "text/text.h"

static void check_round_trip(const text_options *options, const char *text, size_t size) {
    array first;
    if (!text_parse(options, text, size, &first)) return;
    char *printed = calloc(array_count(&first) * TEXT_KEY_SIZE + TEXT_PADDING, 1);
    require(printed != NULL, "there is memory");
    const size_t printed_size = text_print(&first, 0, array_count(&first), ' ', printed);
    memset(printed + printed_size, 0, TEXT_PADDING);

    const text_options same_type = {.name = "output", .type = options->type};
    array second;
    require(text_parse(&same_type, printed, printed_size, &second), "it reads back");
    require(first.type == second.type && first.shape[0] == second.shape[0], "type and count are kept");
    const bool has_nan = strstr(printed, "nan") != NULL; /* which loses its sign */
    require(has_nan || memcmp(first.data, second.data, array_size(&first)) == 0, "the bits are kept");
    free(printed);
    array_free(&first);
    array_free(&second);
}

static void check_against_strtod(const char *text) {
    number scanned;
    const char *end = number_scan(text, &scanned);
    if (!end || scanned.kind == NUMBER_NAN || scanned.kind == NUMBER_INFINITY) return;
    char *digits = strndup(scanned.unsigned_text, (size_t)(end - scanned.unsigned_text));
    require(digits != NULL, "there is memory");
    const double expected = strtod(digits, NULL);
    free(digits);

    const key_range range = key_range_of(LANESORT_FLOAT64, false);
    uint64_t bits = 0;
    const bool converted = number_to_key(&scanned, &range, &bits) == CONVERTED;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    require(converted ? value == (scanned.negative ? -expected : expected) : isinf(expected),
            "strtod agrees");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* The length picks the options, so that every file of the corpus is plain text. */
    const text_options inferred = {.name = "input", .flatten = size % 2 == 1, .skip_lines = size % 11 == 0};
    const text_options stated = {
        .name = "input", .type = LANESORT_BOOL + size % LANESORT_FLOAT64, .flatten = true};

    char *text = malloc(size + TEXT_PADDING);
    require(text != NULL, "there is memory");
    memcpy(text, data, size);
    text_is_likely(text, size);
    if (text_check_start("input", text, size) && text_decode("input", &text, &size)) {
        check_round_trip(&inferred, text, size);
        check_round_trip(&stated, text, size);
        check_against_strtod(text);
    }
    free(text);
    return 0;
}
