// Turns a column's cells into keys. The type is found by trial: a cell that the present type cannot hold
// starts the text again with a wider one, so nothing is ever converted twice.
#include <math.h>
#include <stdio.h>

#include "reader.h"
#include "value.h"

enum {
    DISTINCT_DIGITS = 15,      // float64 tells all decimals of this many digits apart,
    DISTINCT_EXPONENT = -290,  // unless they are as small as this
};

#define ROUND_OR_SORT_LINES \
    "; pass --type float64 --input-format text to round, or sort whole lines with --column"

static bool infers_type(const reader *in) { return in->asked->type == LANESORT_DEFAULT_TYPE; }

// Whether the keys are written, and so must be the numbers that were read.
static bool needs_exact_keys(const reader *in) { return in->use <= USE_VALUES; }

static bool start_again(reader *in, column *with, lanesort_type type) {
    with->keys->type = type;
    in->starts_again = true;
    return false;
}

static bool grow(column *to) {
    to->capacity += to->capacity / 2 + 1024;
    return resize(&to->keys->data, to->capacity * to->key_size + sizeof(uint64_t)) &&
           (!to->has_long_numbers || resize(&to->cells, to->capacity * sizeof(piece)));
}

// Stores a whole word, whatever the key's size. The next key overwrites the excess.
static inline bool append(const reader *in, column *to, span cell, uint64_t bits) {
    const uint64_t row = to->keys->shape[0]++;
    if (row == to->capacity && !grow(to)) return false;
    memcpy((char *)to->keys->data + row * to->key_size, &bits, sizeof bits);
    if (to->cells) to->cells[row] = pack_piece(in->text.begin, cell);
    return true;
}

// A missing cell becomes a key that comes last: a NaN that no text gives, or the end of a 64-bit range. In
// binary only a plain NaN can show it.
static bool add_missing(reader *in, column *to, span cell) {
    const lanesort_type type = to->keys->type;
    meaning *means = &to->keys->means;
    const bool is_binary = in->use == USE_BINARY_VALUES;
    if (!is_float(type) && is_binary && !means->time) {
        return infers_type(in) ? start_again(in, to, LANESORT_FLOAT64)
                               : REFUSE(in, cell, "is a missing value, which binary %s cannot show",
                                        lanesort_type_name(type));
    }
    if (!is_float(type) && to->key_size < sizeof(int64_t)) return start_again(in, to, LANESORT_INT64);
    if (means->missing_count++ == 0) {
        means->missing_key = is_float(type) ? float_bits((double)NAN, type) | !is_binary
                                            : largest_integer(type) + to->descending;
        snprintf(means->missing_word, sizeof means->missing_word, "%.*s", (int)length_of(cell), cell.begin);
    }
    return append(in, to, cell, means->missing_key);
}

// Microseconds reach every year, and nanoseconds only 1678 to 2261.
static bool add_moment(reader *in, column *to, span cell, moment scanned) {
    meaning *means = &to->keys->means;
    if (!infers_type(in)) return REFUSE(in, cell, "is a date or a time, which takes no --type");
    if (to->integers + to->reals > 0)
        return REFUSE(in, cell, "is a date or a time, but numbers stand above it");
    if (means->time && scanned.form != means->time &&
        (scanned.form > TIME_LOCAL || means->time > TIME_LOCAL)) {
        return REFUSE(in, cell,
                      "cannot be compared with the times above it: only one has a date or a time zone");
    }
    const bool needs_more = !means->time || (!means->nanoseconds && scanned.nanoseconds % 1000 != 0);
    if (scanned.form > means->time) means->time = scanned.form;
    means->nanoseconds |= scanned.nanoseconds % 1000 != 0;
    if (needs_more) return start_again(in, to, LANESORT_INT64);

    int64_t ticks = 0;
    if (__builtin_mul_overflow(scanned.seconds, means->nanoseconds ? BILLION : MILLION, &ticks) ||
        __builtin_add_overflow(ticks, scanned.nanoseconds / (means->nanoseconds ? 1 : 1000), &ticks) ||
        ticks == INT64_MAX) {
        return REFUSE(in, cell,
                      "is outside the years 1678 to 2261, which a column with nanoseconds can hold");
    }
    return append(in, to, cell, (uint64_t)ticks);
}

static bool widen_or_refuse(reader *in, column *to, span cell, const number *scanned, conversion result) {
    const lanesort_type type = infers_type(in) ? to->keys->type : in->asked->type;
    if (!infers_type(in) || type == LANESORT_FLOAT64) {
        return REFUSE(in, cell, "%s %s",
                      result == NOT_WHOLE ? "is not a plain integer, but --type is" : "is out of range for",
                      lanesort_type_name(type));
    }
    if (scanned->kind != NUMBER_INTEGER) return start_again(in, to, LANESORT_FLOAT64);
    if (type == LANESORT_INT64 && !scanned->negative) return start_again(in, to, LANESORT_UINT64);
    if (!needs_exact_keys(in)) return start_again(in, to, LANESORT_FLOAT64);
    return REFUSE(in, cell, "%s" ROUND_OR_SORT_LINES,
                  type == LANESORT_UINT64 && scanned->negative
                      ? "is negative, but other numbers fit only uint64"
                      : "does not fit in 64 bits");
}

// 1,234 and 1.234 could each be a thousand and more. 0,123 and 1,23 could not.
static bool note_mark(const reader *in, column *to, span cell, const number *scanned) {
    if (!to->mark) {
        to->mark = *scanned->fraction.begin;
        to->first_marked = cell;
    }
    if (*scanned->fraction.begin != (in->asked->decimal_mark ? in->asked->decimal_mark : to->mark)) {
        return REFUSE(in, cell, "has another decimal mark than its column; remove any thousands separators");
    }
    const ptrdiff_t whole_digits = scanned->fraction.begin - scanned->text.begin;
    to->mark_is_decimal |= scanned->text.end - scanned->fraction.begin != 4 || whole_digits < 1 ||
                           whole_digits > 3 || *scanned->text.begin == '0' ||
                           scanned->fraction.end != scanned->text.end;
    return true;
}

static bool float64_holds(const number *integer) {
    number magnitude = *integer;
    magnitude.negative = false;
    uint64_t bits = 0;
    return number_to_key(&magnitude, LANESORT_UINT64, &bits) == CONVERTED &&
           (bits == 0 || bits >> __builtin_ctzll(bits) >> 53 == 0);
}

static bool add_number(reader *in, column *to, span cell, const number *scanned) {
    const lanesort_type type = infers_type(in) ? to->keys->type : in->asked->type;
    if (to->keys->means.time) {
        return scanned->kind == NUMBER_NAN
                   ? add_missing(in, to, cell)
                   : REFUSE(in, cell, "is a number, but the column has dates or times");
    }
    if (length_of(scanned->fraction) > 0 && !note_mark(in, to, cell, scanned)) return false;
    // Left to find the type, the reader takes 1.0 for a float, although an integer could hold it.
    const bool needs_float = scanned->kind != NUMBER_INTEGER && infers_type(in) && type != LANESORT_FLOAT64;
    uint64_t bits = 0;
    const conversion result = needs_float ? NOT_WHOLE : number_to_key(scanned, type, &bits);
    if (result != CONVERTED) return widen_or_refuse(in, to, cell, scanned, result);

    if (type == LANESORT_FLOAT64 && infers_type(in)) {
        const ptrdiff_t digits =
            scanned->fraction.end - scanned->text.begin - (length_of(scanned->fraction) > 0);
        if (!to->has_long_numbers && in->use != USE_ESTIMATES &&
            (digits > DISTINCT_DIGITS || scanned->exponent < DISTINCT_EXPONENT)) {
            to->has_long_numbers = true;
            return start_again(in, to, type);
        }
        if (scanned->kind == NUMBER_INTEGER && needs_exact_keys(in) && !float64_holds(scanned)) {
            return REFUSE(in, cell,
                          "is too long an integer for float64, which other cells need" ROUND_OR_SORT_LINES);
        }
    }
    to->integers += scanned->kind == NUMBER_INTEGER;
    to->reals += scanned->kind == NUMBER_REAL;
    return append(in, to, cell, bits);
}

bool column_add(reader *in, column *to, span cell) {
    number as_number;
    moment as_moment;
    if (length_of(cell) > MAX_PIECE) return REFUSE(in, cell, TOO_LONG);
    if (number_scan(cell, in->takes_comma, &as_number) != cell.end) {
        cell = cell_content(cell);
        if (moment_scan(cell, &as_moment)) return add_moment(in, to, cell, as_moment);
        if (is_missing(cell)) return add_missing(in, to, cell);
        if (number_scan(cell, in->takes_comma, &as_number) != cell.end) {
            const bool is_first = to->keys->shape[0] == to->keys->means.missing_count;
            return REFUSE(in, cell, "%s%s", explain_cell(cell),
                          is_first ? "\nIf the rows start below it, see --header and --skip-lines." : "");
        }
    }
    return add_number(in, to, cell, &as_number);
}

// ---- Numbers that float64 does not tell apart ----

typedef struct written_column {
    const char *text;
    const piece *cells;
    array order;  // of the rows, by their keys
} written_column;

// Takes two elements of the order, as qsort_r passes them.
static int compare_written(const void *first, const void *second, void *context) {
    const written_column *written = context;
    uint64_t rows[2] = {0};
    memcpy(&rows[0], first, lanesort_type_size(written->order.type));
    memcpy(&rows[1], second, lanesort_type_size(written->order.type));
    const span cells[] = {unpack_piece(written->text, written->cells[rows[0]]),
                          unpack_piece(written->text, written->cells[rows[1]])};
    if (length_of(cells[0]) == length_of(cells[1]) &&
        !memcmp(cells[0].begin, cells[1].begin, length_of(cells[0]))) {
        return 0;
    }
    number values[2];
    for (int i = 0; i < 2; i++) number_scan(cells[i], true, &values[i]);
    return number_compare(&values[0], &values[1]);
}

// Sorts the keys to find those that are equal, and compares these as they were written. If any differ, the
// keys are replaced by their exact ranks, and the text is written in their place.
static bool separate_numbers(const reader *in, column *read, written_column *written, double *sorted) {
    array *keys = read->keys;
    const uint64_t count = keys->shape[0];
    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = keys->type, .index_type = written->order.type, .length = count,
                           .keys = keys->data, .keys_out = sorted, .indices_out = written->order.data);
    const lanesort_exec exec = LANESORT_EXEC(.threads = in->asked->device.threads);
    if (lanesort_sort(&args, &exec) != LANESORT_OK) return FAIL("%s", lanesort_last_error());

    const size_t size = lanesort_type_size(written->order.type);
    char *order = written->order.data;
    for (uint64_t first = 0, end = 1; first < count; first = end++) {
        bool differ = false;
        for (; end < count && sorted[end] == sorted[first] && isfinite(sorted[end]); end++) {
            differ = differ || compare_written(order + first * size, order + end * size, written) != 0;
            if (!differ || in->use != USE_BINARY_VALUES) continue;
            const span other = unpack_piece(written->text, read->cells[array_get(&written->order, first)]);
            return REFUSE(in, unpack_piece(written->text, read->cells[array_get(&written->order, end)]),
                          "differs from '%s' on line %zu, but not in float64; write text, or pass --type "
                          "float64 --input-format text to round",
                          excerpt_of(other).text, line_number(in, other.begin));
        }
        if (differ) qsort_r(order + first * size, end - first, size, compare_written, written);
        read->merges |= differ;
    }
    for (uint64_t i = 0, rank = 0; read->merges && i < count; i++) {
        if (!isfinite(sorted[i])) continue;
        rank += i > 0 && (sorted[i] != sorted[i - 1] ||
                          compare_written(order + (i - 1) * size, order + i * size, written));
        ((double *)keys->data)[array_get(&written->order, i)] = (double)rank;
    }
    return true;
}

bool column_finish(reader *in, column *read) {
    const array *keys = read->keys;
    const uint64_t count = keys->shape[0];
    // Semicolons come with decimal commas, and all else with points. Grouping leaves small numbers bare.
    const bool unusual =
        read->mark != (in->delimiter == ';' ? ',' : '.') || (read->mark == ',' && read->integers);
    if (read->mark && unusual && !read->mark_is_decimal && !in->asked->decimal_mark) {
        return REFUSE(in, read->first_marked,
                      "could have a decimal mark (say --decimal %c) or a thousands separator (remove it)",
                      read->mark);
    }
    uint64_t last_keys = 0;
    for (uint64_t i = 0; keys->means.missing_count > 0 && i < count; i++)
        last_keys += array_get(keys, i) == keys->means.missing_key;
    if (!is_float(keys->type) && last_keys > keys->means.missing_count) {
        return infers_type(in)
                   ? start_again(in, read, LANESORT_FLOAT64)
                   : FAIL("%s: the keys reach the end of their range, so none can stand for a missing value",
                          in->name);
    }
    if (!read->cells) return true;

    written_column written = {in->text.begin, read->cells, {.type = narrowest_index_type(count)}};
    double *sorted = NULL;
    const bool done = array_allocate_like(&written.order, keys) && resize(&sorted, count * sizeof *sorted) &&
                      separate_numbers(in, read, &written, sorted);
    array_free(&written.order);
    free(sorted);
    return done;
}
