// Walks the rows of a list or a table, and hands the keys' cells to their columns.
#include <stdarg.h>
#include <stdio.h>

#include "reader.h"

enum { PROGRESS_STEP = 1 << 20 };  // bytes of text

// One attempt to read all rows with the columns' present types.
typedef struct pass {
    reader *in;
    table *result;
    column *columns;
    size_t column_count;
    uint64_t rows, capacity;  // of the pieces
    const char *next;         // the line to read
    const char *kept;         // the end of the last row's line
    const char *content;      // the next line that is no filler, once a blank one has asked
    const char *after_blank;  // the line after the latest blank one
    span footer;              // a table's first line of words after a blank one

    const char *first_short;  // the first row that lacks cells
    size_t joined;            // the cells of the latest short rows, if they were one row
    bool has_full_row;
    bool omits_cells;  // some short rows do not add up to a full one
} pass;

size_t line_number(const reader *in, const char *place) {
    size_t count = 1;
    for (const char *line = in->text.begin; *line && (line = next_line(line)) <= place;)
        count += is_one_of(line[-1], "\r\n");
    return count;
}

void report_at(const reader *in, span shown, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    report("%s: line %zu: '%s' %s", in->name, line_number(in, shown.begin), excerpt_of(shown).text, cause);
}

// Counts a row, and keeps its text if that is to be written. Where every line is kept, a comment moves with
// the row below it, except above the first.
static bool add_row(pass *self, const char *begin, const char *end) {
    const reader *in = self->in;
    const uint64_t row = self->rows++;
    if (in->use < USE_ROWS) return true;
    if (in->use == USE_WHOLE_FILE && row == 0) self->result->above[0].end = begin;
    if (in->use == USE_WHOLE_FILE && row > 0 && self->kept < begin) begin = self->kept;
    self->kept = self->next;
    const span text = {begin, end};
    if (length_of(text) > MAX_PIECE) return REFUSE(in, text, TOO_LONG);
    if (row == self->capacity &&
        !resize(&self->result->pieces, (self->capacity += row / 2 + 1024) * sizeof(piece)))
        return false;
    self->result->pieces[row] = pack_piece(in->text.begin, text);
    return true;
}

static bool check_quotes(const reader *in, const row_cursor *row, span cell) {
    return !row->broken || REFUSE(in, cell, "has a quote that does not close at the end of its cell");
}

// In a single column a blank line is a missing cell, unless only filler follows it.
static bool read_blank_line(pass *self, const char *line) {
    self->after_blank = self->next;
    if (self->content <= line) self->content = next_content(self->in, line);
    if (self->in->width > 1 || !*self->content) return true;
    for (size_t i = 0; i < self->column_count; i++) {
        if (!column_add(self->in, &self->columns[i], (span){line, line})) return false;
    }
    return add_row(self, line, self->next);
}

// ---- Lists ----

static bool read_cells(pass *self, const char *line, span content) {
    reader *in = self->in;
    row_cursor row = {.next = in->delimiter == ' ' ? content.begin : line, .delimiter = in->delimiter};
    size_t count = 0;
    for (span cell; next_cell(&row, &cell); count++) {
        if (in->delimiter == ' ' && cell.end >= content.end) {
            cell.end = content.end;
            row.ended = true;
        }
        if (!check_quotes(in, &row, cell) || !column_add(in, self->columns, cell) ||
            !add_row(self, count == 0 ? line : cell.begin, cell.end)) {
            return false;
        }
    }
    return count == in->width || in->delimiter != ',' || in->asked->delimiter ||
           REFUSE(in, content,
                  "is not as wide as the first row, so commas may lie inside numbers; if not, say "
                  "--delimiter ,");
}

static bool read_list_line(pass *self) {
    reader *in = self->in;
    const char *line = self->next, *end = line + strcspn(line, "\n\r \t,;|#");
    const bool is_bare =
        end > line && is_digit(end[-1]) && (*end == '\n' || (*end == '\r' && end[1] == '\n'));
    if (is_bare && (!in->delimiter || in->delimiter == ' ')) {  // nearly every line
        self->next = end + 1 + (*end == '\r');
        return column_add(in, self->columns, (span){line, end}) && add_row(self, line, self->next);
    }
    const span content = line_content(line);
    self->next = next_line(content.end);
    if (is_comment(content)) return true;
    if (length_of(content) == 0 && (in->width == 1 || in->delimiter == ' ' || *line != in->delimiter))
        return read_blank_line(self, line);
    const bool is_one_cell = !in->delimiter || (in->delimiter == ' ' && is_value(cell_content(content)));
    if (!is_one_cell) return read_cells(self, line, content);
    return column_add(in, self->columns, content) && add_row(self, line, self->next);
}

// ---- Tables ----

// Among full rows, short ones that always add up to full ones have an unquoted line end in a cell.
static void note_width(pass *self, const char *line, size_t count) {
    const size_t width = self->in->width;
    if (count < width && !self->first_short) self->first_short = line;
    self->has_full_row |= count >= width;
    if (count >= width && self->joined == 0) return;
    self->joined += count - (self->joined > 0);
    self->omits_cells |= self->joined > width || count >= width;
    if (self->joined >= width) self->joined = 0;
}

// More cells than the header has mean an unquoted delimiter, which may have shifted the key. Fewer are how
// some programs write empty last cells.
static bool read_table_row(pass *self) {
    reader *in = self->in;
    const char *line = self->next;
    if (*line == '#' && is_filler(in, line) &&
        (in->width == 1 || count_cells(line, in->delimiter) != in->width)) {
        self->next = next_line(line);
        return true;
    }
    span keys[MAX_COLUMNS], cell = {line, line};
    for (size_t i = 0; i < self->column_count; i++) keys[i] = cell;
    row_cursor row = {.next = line, .delimiter = in->delimiter};
    size_t count = 0;
    bool overfull = false;
    for (; next_cell(&row, &cell); count++) {
        if (!check_quotes(in, &row, cell)) return false;
        overfull |= count >= in->width && length_of(cell_content(cell)) > 0;
        for (size_t i = 0; i < self->column_count; i++) {
            if (in->places[i] == count) keys[i] = cell;
        }
    }
    self->next = row.next;
    if (self->next - line > MAX_PIECE) return REFUSE(in, line_content(line), TOO_LONG);
    if (count == 1 && length_of(line_content(line)) == 0) return read_blank_line(self, line);
    const bool is_words =
        count == 1 && in->width > 1 && is_name(cell_content(cell)) && !contains(cell, ",;\t");
    if (is_words && (self->footer.begin || line == self->after_blank)) {
        if (!self->footer.begin) self->footer = cell;
        return true;
    }
    if (self->footer.begin) return REFUSE(in, self->footer, "has 1 cell where the table has %zu", in->width);
    const bool may_be_short = length_of(in->header) > 0 && in->delimiter != ' ' && (count > 1 || is_words);
    if (overfull || (count < in->width && !may_be_short)) {
        return REFUSE(in, line_content(line), "has %zu cell%s where the table has %zu", count,
                      count == 1 ? "" : "s", in->width);
    }
    note_width(self, line, count);
    for (size_t i = 0; i < self->column_count; i++) {
        if (!column_add(in, &self->columns[i], keys[i])) return false;
    }
    return add_row(self, line, self->next);
}

// ---- The whole text ----

// A year among decimals is seldom one of them. A 0 often is, but pandas names a column so.
static bool check_first_key(const reader *in, const column *keys) {
    if (keys->integers != 1 || keys->reals < 3 || length_of(in->header) > 0 || in->asked->no_header)
        return true;
    const span first = cell_content(line_content(in->rows));
    if (equals(first, "0"))
        report_at(in, first, "is read as a key; if it is a header, say --header (or else --no-header)");
    return !is_year(first) || REFUSE(in, first, "could be a header; say --header or --no-header");
}

// Says what was left out on a guess. A list's header over nothing is more likely a file of words.
static bool report_other_lines(const pass *self) {
    const reader *in = self->in;
    const bool guessed_header = length_of(in->header) > 0 && !in->asked->column_count && !in->asked->header;
    const span header = line_content(in->header.begin);
    if (guessed_header && self->rows == 0) {
        return REFUSE(in, header,
                      "is not a number, and no numbers follow it (say --header if it is a header)");
    }
    const span skipped[] = {in->title, guessed_header ? header : (span){0}, self->footer};
    for (size_t i = 0; i < 3 && in->use != USE_WHOLE_FILE; i++) {
        if (!skipped[i].begin) continue;
        report("%s: line %zu: skipped the %s '%s'", in->name, line_number(in, skipped[i].begin),
               (const char *[]){"title", "header", "footer"}[i], excerpt_of(skipped[i]).text);
    }
    return true;
}

static bool read_rows(pass *self) {
    reader *in = self->in;
    progress_phase("parse", length_of(in->text));
    for (const char *reported = in->text.begin; *self->next;) {
        if (!(in->asked->column_count ? read_table_row(self) : read_list_line(self))) return false;
        if (self->next - reported < PROGRESS_STEP) continue;
        progress_advance((uint64_t)(self->next - reported));
        reported = self->next;
    }
    if (self->first_short && self->has_full_row && !self->omits_cells && self->joined == 0) {
        return REFUSE(in, line_content(self->first_short),
                      "seems to go on in the next line; quote the cell that holds the line end");
    }
    for (size_t i = 0; i < self->column_count; i++) {
        if (!column_finish(in, &self->columns[i])) return false;
    }
    if (in->use == USE_WHOLE_FILE) self->result->below = (span){self->kept, in->text.end};
    return check_first_key(in, self->columns) && report_other_lines(self);
}

static bool read_columns(reader *in, table *result) {
    const size_t count = key_count(in);
    column columns[MAX_COLUMNS];
    for (size_t i = 0; i < count; i++) {
        result->columns[i] = (array){.type = in->asked->type ? in->asked->type : LANESORT_INT64, .rank = 1};
        columns[i] = (column){.keys = &result->columns[i], .descending = is_descending(in->asked, i)};
    }
    bool done = false;
    do {
        for (column *each = columns; each < columns + count; each++) {
            *each = (column){each->keys, each->descending, each->has_long_numbers,
                             .key_size = lanesort_type_size(each->keys->type)};
            each->keys->shape[0] = each->keys->means.missing_count = 0;
        }
        in->starts_again = false;
        done = read_rows(
            &(pass){in, result, columns, count, .next = in->rows, .kept = in->rows, .content = in->rows});
        for (size_t i = 0; i < count; i++) {
            const bool is_written = done && in->use == USE_VALUES && columns[i].merges;
            if (is_written) result->pieces = columns[i].cells;
            if (!is_written) free(columns[i].cells);
        }
    } while (in->starts_again);
    return done;
}

bool text_parse(const char *name, const settings *asked, size_t size, table *result) {
    result->encoding = text_encoding(result->text, size, asked->encoding);
    if (result->encoding && !text_convert(name, result->encoding, "UTF-8", &result->text, &size))
        return false;
    if (size > 0 && result->text[size - 1] == '\x1a') size--;  // DOS ended files with it
    memset(result->text + size, 0, TEXT_PADDING);

    reader in = {
        .name = name, .asked = asked, .use = result->use, .text = {result->text, result->text + size}};
    if (!text_check_zeros(name, result->text, 0, size) || !find_layout(&in)) return false;

    static const char newline[] = "\n";
    const char *end = in.text.begin + strcspn(in.text.begin, "\r\n");
    result->line_end =
        *end && in.use >= USE_ROWS ? (span){end, next_line(end)} : (span){newline, newline + 1};
    if (in.use == USE_ROWS)
        memcpy(result->above, (span[]){in.byte_order_mark, in.delimiter_line, in.header},
               sizeof result->above);
    if (in.use == USE_WHOLE_FILE) result->above[0] = (span){in.text.begin, in.rows};
    return (in.use < USE_ROWS || resize(&result->pieces, 0)) && read_columns(&in, result);
}
