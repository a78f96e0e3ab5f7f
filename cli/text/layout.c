// Finds the header, the delimiter and the key columns, from the first lines.
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "reader.h"

enum {
    MOST_TITLE_LINES = 10000,  // so that a mistyped name is not sought through the whole file
    LEAST_YEAR = 1000,
};

// In a table, #id,x is a header and #ff0000,3 a row.
bool is_filler(const reader *in, const char *line) {
    const span content = line_content(line);
    if (!is_comment(content)) return content.begin == content.end;
    return in->asked->column_count == 0 || is_one_of(content.begin[1], " #") || !contains(content, ",;\t|");
}

const char *next_content(const reader *in, const char *line) {
    while (*line && is_filler(in, line)) line = next_line(line);
    return line;
}

// ---- The delimiter ----

// Returns 0 if none divides the row. If several do, the next row must have as many cells with just one of
// them, or else `*ambiguous` is set. Spaces count only between quoted names, as R's write.table has them.
static char guess_delimiter(const reader *in, const char *row, bool *ambiguous) {
    if (in->delimiter) return in->delimiter;
    char guess = '\0';
    int best = 0;
    for (const char *delimiter = ",;\t "; *delimiter; delimiter++) {
        if (*delimiter == in->asked->decimal_mark || (*delimiter == ' ' && (guess || *row != '"'))) continue;
        const size_t cells = count_cells(row, *delimiter);
        if (cells < 2) continue;
        // Looking past all later comments from each of them would take quadratic time.
        const char *next = *row == '#' ? next_line(row) : next_content(in, next_row(row, *delimiter));
        const int score = 1 + (count_cells(next, *delimiter) == cells);
        if (score < best) continue;
        if (ambiguous) *ambiguous = score == best;
        guess = *delimiter;
        best = score;
    }
    return guess;
}

static bool find_delimiter(reader *in, const char *row) {
    bool ambiguous = false;
    in->delimiter = guess_delimiter(in, row, &ambiguous);
    return !ambiguous ||
           REFUSE(in, line_content(row), "could be divided in several ways; name the --delimiter");
}

// ---- Names ----

// Ends a refusal.
static bool list_columns(const reader *in, const char *row) {
    enum { MOST_LISTED = 100 };
    row_cursor cursor = {.next = row, .delimiter = guess_delimiter(in, row, NULL)};
    progress_hide();
    fprintf(stderr, "The columns of line %zu are:\n", line_number(in, row));
    span cell;
    for (int number = 1; number <= MOST_LISTED && next_cell(&cursor, &cell); number++) {
        fprintf(stderr, "%4d  %s\n", number, excerpt_of(cell_content(cell)).text);
    }
    if (!cursor.ended) fputs("      ...\n", stderr);
    return false;
}

// 2 for the same name, 1 for one that differs in case, else 0.
static int compare_names(span content, span name) {
    int likeness = 2;
    for (; content.begin < content.end && name.begin < name.end; content.begin++, name.begin++) {
        if (strncasecmp(content.begin, name.begin, 1) != 0) return 0;
        if (*content.begin != *name.begin) likeness = 1;
        if (length_of(content) > 1 && content.begin[0] == '"' && content.begin[1] == '"') content.begin++;
    }
    return content.begin == content.end && name.begin == name.end ? likeness : 0;
}

// Returns how many cells match best. NumPy writes "# " before a header.
static size_t find_name(const char *row, char delimiter, span name, size_t *place) {
    row_cursor cursor = {
        .next = row + (*row == '#' && *name.begin != '#' && (delimiter != ' ' || row[1] == ' ')),
        .delimiter = delimiter};
    size_t matches = 0, position = 0;
    int best = 1;
    for (span cell; next_cell(&cursor, &cell); position++) {
        const int likeness = compare_names(cell_content(cell), name);
        if (likeness < best) continue;
        matches = likeness > best ? 1 : matches + 1;
        best = likeness;
        *place = position;
    }
    return matches;
}

static size_t count_filled_cells(const char *row, char delimiter) {
    row_cursor cursor = {.next = row, .delimiter = delimiter};
    size_t count = 0;
    for (span cell; next_cell(&cursor, &cell);) count += length_of(cell_content(cell)) > 0;
    return count;
}

// Whether the row is more than one cell and the empty ones that pad it.
static bool is_divided(const char *row, char delimiter) {
    return delimiter && count_filled_cells(row, delimiter) > (size_t)(*row != delimiter);
}

// A name may also be some row's cell. So if it is a number, or if no row would follow, a later line must be
// fuller than the first.
static bool has_names(const reader *in, const char *line, const bool *by_name, const char *first) {
    const char delimiter = guess_delimiter(in, line, NULL);
    for (size_t i = 0, place = 0; i < in->asked->column_count; i++) {
        const span name = in->asked->columns[i].name;
        if (!by_name[i]) continue;
        if (!find_name(line, delimiter, name, &place)) return false;
        const bool suspect = line > first && (is_digit(*name.begin) || !*next_content(in, next_line(line)));
        if (suspect && count_filled_cells(line, delimiter) <= count_filled_cells(first, delimiter))
            return false;
    }
    return true;
}

// A comment, or a name alone on its line, may be a title, so the search goes on until values begin.
static const char *seek_header(const reader *in, const bool *by_name, const char *first) {
    const char *header = NULL, *line = in->rows;
    for (int count = 0; *line && count < MOST_TITLE_LINES; count++) {
        const char *row = line, delimiter = guess_delimiter(in, row, NULL);
        const bool filler = is_filler(in, row), fits = has_names(in, row, by_name, first);
        line = filler ? next_line(row) : next_row(row, delimiter);
        if (header && !filler && (is_value(cell_content(line_content(row))) || (header < first && !fits)))
            break;
        if (!fits || (filler && header && header >= first)) continue;
        header = row;
        if (!filler && is_divided(row, delimiter)) break;
    }
    return header ? header : first;
}

// ---- Whether the first row is a header, where no name says so ----

typedef enum verdict { IS_ROW, IS_UNCLEAR, IS_HEADER } verdict;

bool is_year(span content) {
    return length_of(content) == 4 && strspn(content.begin, "0123456789") == 4 &&
           (strncmp(content.begin, "19", 2) == 0 || strncmp(content.begin, "20", 2) == 0);
}

// pandas and R leave the first name empty, and pandas numbers unnamed columns from 0. Years can be names.
static verdict judge_row(const reader *in, const char *row, char delimiter) {
    row_cursor upper = {.next = row, .delimiter = delimiter},
               lower = {.next = next_content(in, next_row(row, delimiter)), .delimiter = delimiter};
    bool starts_empty = false, name_above_value = false;
    size_t names = 0, values = 0, counted = 0, years = 0;
    span cell, under;
    for (size_t place = 0; next_cell(&upper, &cell); place++) {
        cell = cell_content(cell);
        under = next_cell(&lower, &under) ? cell_content(under) : (span){row, row};
        const bool named = is_name(cell);
        for (size_t i = 0; named && i < key_count(in); i++) {
            if (in->asked->column_count ? in->asked->columns[i].number == place + 1 : place == 0)
                return IS_HEADER;
        }
        char *end = NULL;
        starts_empty |= place == 0 && length_of(cell) == 0;
        name_above_value |= named && is_value(under) && !is_missing(under);
        names += named;
        values += !named && (place > 0 || !starts_empty);
        counted += is_digit(*cell.begin) && strtoull(cell.begin, &end, 10) == counted && end == cell.end;
        years += is_year(cell) && !is_year(under);
    }
    const bool counts = counted > 0 && counted == values && names == 0;
    if (starts_empty && (counts || (names > 0 && values == 0))) return IS_HEADER;
    return name_above_value || (values > 1 && (counts || years == values)) ? IS_UNCLEAR : IS_ROW;
}

// Without a header the rows start below the last comment, since a blank line there is a missing cell.
static void start_rows(reader *in, const char *first, bool is_header) {
    const char *end = is_header ? next_row(first, in->delimiter) : first;
    in->header = (span){first, end};
    for (const char *line = in->rows; line < first; line = next_line(line)) {
        if (length_of(line_content(line)) > 0) in->rows = next_line(line);
    }
    if (is_header) in->rows = end;
}

// ---- Tables and lists ----

static bool place_column(reader *in, size_t i, bool by_name, size_t unnamed) {
    const column_choice *choice = &in->asked->columns[i];
    const bool may_be_name = length_of(in->header) > 0 && choice->may_be_name;
    size_t place = 0;
    const size_t matches = may_be_name ? find_name(in->header.begin, in->delimiter, choice->name, &place) : 0;
    by_name |= choice->number - 1 >= in->width;
    in->places[i] = by_name ? place + unnamed : choice->number - 1;
    if (by_name ? matches == 1 : matches == 0 || in->places[i] == place + unnamed) return true;
    report("%s: --column '%s' %s", in->name, excerpt_of(choice->name).text,
           !by_name  ? "is a name and a number; write name:N or number:N"
           : matches ? "names several columns; give its number"
                     : "is not found; see also --delimiter, --skip-lines and --encoding");
    return list_columns(in, in->header.begin);
}

static bool find_table_layout(reader *in, const char *first) {
    const settings *asked = in->asked;
    const char delimiter = guess_delimiter(in, first, NULL);
    const verdict judged = judge_row(in, first, delimiter);
    const size_t width = count_cells(first, delimiter);

    // A number that can be no place is a name if it is as large as a year, or the 0 of pandas.
    bool by_name[MAX_COLUMNS] = {false}, any_name = false;
    for (size_t i = 0; i < asked->column_count; i++) {
        const column_choice *choice = &asked->columns[i];
        const bool no_place = choice->number == 0
                                  ? judged != IS_ROW || (width == 1 && equals(line_content(first), "0"))
                                  : choice->number > width && choice->number >= LEAST_YEAR;
        by_name[i] = !choice->may_be_number || (no_place && choice->may_be_name);
        any_name |= by_name[i];
    }
    const bool is_header = asked->header || (!asked->no_header && (any_name || judged == IS_HEADER));
    const char *top = any_name && is_header ? seek_header(in, by_name, first) : first;
    if (top > first) in->title = line_content(first);
    if (!find_delimiter(in, top)) return false;
    start_rows(in, top, is_header);
    in->width = count_cells(top, in->delimiter);

    // R's write.table has no name above its quoted row names.
    const bool quoted = is_header && *top == '"' && *in->rows == '"';
    if (quoted && !in->delimiter) in->delimiter = guess_delimiter(in, in->rows, NULL);
    const size_t unnamed = quoted && count_filled_cells(in->rows, in->delimiter) == in->width + 1;
    in->width += unnamed;
    for (size_t i = 0; i < asked->column_count; i++) {
        if (!place_column(in, i, by_name[i], unnamed)) return false;
    }
    return is_header || asked->no_header || judged != IS_UNCLEAR ||
           REFUSE(in, line_content(first), "could be a header or a row; say --header or --no-header");
}

// Without --flatten each line is one cell. Several numbers on the file's only line are a list too, but beside
// other lines they could be columns or digit groups just as well.
static bool find_list_layout(reader *in, const char *first) {
    const settings *asked = in->asked;
    const char stated = in->delimiter;
    if (asked->flatten && !find_delimiter(in, first)) return false;
    const verdict judged = judge_row(in, first, guess_delimiter(in, first, NULL));
    const bool is_header = asked->header || (!asked->no_header && judged == IS_HEADER);
    start_rows(in, first, is_header);

    const char *row = next_content(in, in->rows), *second = next_content(in, next_line(row));
    const span content = line_content(row);
    const bool is_single = is_value(cell_content(content)) || !contains(content, DELIMITERS);
    const bool alone = !is_header && !*second && !is_single && !contains(content, ",;|");
    if (alone || asked->flatten) {
        // Tabs that only align numbers leave no empty cells between them.
        const bool aligns =
            in->delimiter == '\t' && !stated &&
            (alone || contains(content, " ") || count_cells(second, '\t') != count_cells(row, '\t'));
        if (aligns || !in->delimiter) in->delimiter = ' ';
        in->width = is_single && in->delimiter == ' ' ? 1 : count_cells(row, in->delimiter);
        return true;
    }
    const char delimiter = guess_delimiter(in, row, NULL);
    const bool named = is_header && is_divided(first, delimiter);
    if (named || (!is_single && is_divided(row, delimiter))) {
        report("%s: is a table; pick the key with --column NAME or NUMBER, or take all cells with --flatten",
               in->name);
        return list_columns(in, named ? first : row);
    }
    in->delimiter = '\0';
    return true;
}

bool find_layout(reader *in) {
    const settings *asked = in->asked;
    in->rows = in->text.begin + (strncmp(in->text.begin, "\ufeff", 3) == 0 ? 3 : 0);
    in->byte_order_mark = (span){in->text.begin, in->rows};
    in->delimiter = asked->delimiter;
    in->width = 1;

    // A mistyped count would pass for an empty file.
    uint64_t skipped = 0;
    for (; skipped < asked->skip_lines && *in->rows; skipped++) in->rows = next_line(in->rows);
    if (skipped > 0 && skipped < asked->skip_lines) {
        return FAIL("%s: --skip-lines is %" PRIu64 ", but line %" PRIu64 " is the last", in->name,
                    asked->skip_lines, skipped);
    }
    // Excel reads the delimiter from a line such as sep=; and may quote or pad it when saving.
    const char *first = next_content(in, in->rows), *word = first + (*first == '"');
    if (strncasecmp(word, "sep=", 4) == 0 && is_one_of(word[4], DELIMITERS)) {
        in->delimiter_line = (span){first, in->rows = next_line(first)};
        if (!in->delimiter) in->delimiter = word[4];
        first = next_content(in, in->rows);
    }
    const char stated = in->delimiter;
    if (!(asked->column_count > 0 && *in->rows ? find_table_layout(in, first) : find_list_layout(in, first)))
        return false;

    // In a list, a comma could as well divide columns.
    const char delimiter = stated ? stated : in->delimiter;
    const bool comma_is_free =
        delimiter != ',' && (asked->column_count > 0 || stated || is_one_of(delimiter, ";\t"));
    in->takes_comma = asked->decimal_mark ? asked->decimal_mark == ',' : comma_is_free;
    return true;
}
