// What the three steps of reading text share: layout.c finds the header, the delimiter and the key columns,
// parse.c walks the rows, and column.c turns their cells into keys.
#ifndef LANESORT_CLI_READER_H
#define LANESORT_CLI_READER_H

#include "cell.h"
#include "report.h"
#include "text.h"

typedef struct reader {
    const char *name;  // of the input, for messages
    const settings *asked;
    table_use use;
    span text;

    span byte_order_mark, delimiter_line, header;  // each with its line end, or empty
    span title;                                    // its first line, if one was passed over
    const char *rows;                              // where they start
    char delimiter;                                // as in a row_cursor
    bool takes_comma;                              // as a decimal mark
    size_t width;                                  // the cells of a full row
    size_t places[MAX_COLUMNS];                    // of the key columns, from 0

    bool starts_again;  // a pass has stopped to change how a column is held
} reader;

// One column's keys, and what its cells have shown so far. A new pass keeps only the first three fields.
typedef struct column {
    array *keys;
    bool descending;
    bool has_long_numbers;  // float64 may not tell them apart, so `cells` is kept

    size_t key_size;
    uint64_t capacity;
    piece *cells;
    bool merges;               // it does not, so the keys have become ranks
    span first_marked;         // the first cell with a decimal mark
    char mark;                 // of that cell
    bool mark_is_decimal;      // some cell shows that it does not group thousands
    uint64_t integers, reals;  // as written
} column;

static inline size_t key_count(const reader *in) {
    return in->asked->column_count > 0 ? in->asked->column_count : 1;
}

size_t line_number(const reader *in, const char *place);

// Reports the line, the text and the cause, and yields false.
#define REFUSE(in, shown, ...) (report_at(in, shown, __VA_ARGS__), false)
__attribute__((format(printf, 3, 4))) void report_at(const reader *in, span shown, const char *format, ...);

bool find_layout(reader *in);

// Whether the line is blank or a comment.
bool is_filler(const reader *in, const char *line);

// The first line from here on that is no filler, or the end of the text.
const char *next_content(const reader *in, const char *line);

bool is_year(span content);

bool column_add(reader *in, column *to, span cell);

// Makes the checks that need the whole column.
bool column_finish(reader *in, column *read);

#endif
