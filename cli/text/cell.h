// Lines and cells: where they end, and what a cell is if it holds no key. All of it needs padded text.
#ifndef LANESORT_CLI_CELL_H
#define LANESORT_CLI_CELL_H

#include "span.h"

// Walks along one row, with the quoting of RFC 4180.
typedef struct row_cursor {
    const char *next;  // once `ended`, the start of the next row
    char delimiter;    // ' ': any run of spaces and tabs; 0: the row is one cell
    bool ended;
    bool broken;  // a quote opened a cell, and none closed it
} row_cursor;

bool next_cell(row_cursor *row, span *cell);

// A broken row counts as one cell.
size_t count_cells(const char *row, char delimiter);

const char *next_row(const char *row, char delimiter);

// The start of the line after the one that `place` is in, or the end of the text.
const char *next_line(const char *place);

// The line that starts here, without its padding and its empty last cells.
span line_content(const char *line);

// A line that starts with '#' and is no spreadsheet's error value.
bool is_comment(span line);

// The cell without its padding and its quotes. The functions below take this.
span cell_content(span cell);

bool is_missing(span content);

// A number, a date, a time, or a word for a missing value.
bool is_value(span content);

// Whether it reads as the name of a column, and not as a value or a damaged one.
bool is_name(span content);

// Why it is no value, as the end of a sentence about it.
const char *explain_cell(span content);

#endif
