// The input as the commands see it: columns of keys, and the text to write for each row.
#ifndef LANESORT_CLI_TABLE_H
#define LANESORT_CLI_TABLE_H

#include <stdlib.h>

#include "array.h"
#include "options.h"

// What becomes of the keys. It decides how exact they must be, and how much of the text is kept.
typedef enum table_use {
    USE_BINARY_VALUES,
    USE_VALUES,      // they are written as text
    USE_ESTIMATES,   // they are computed with, so they may be rounded
    USE_ROWS,        // they order the rows, which are written under the header
    USE_WHOLE_FILE,  // the same, and every other line is written too
} table_use;

// A row or a cell in one word: its offset in the text, above its length.
typedef uint64_t piece;

enum { PIECE_LENGTH_BITS = 24, MAX_PIECE = (1 << PIECE_LENGTH_BITS) - 1 };

#define TOO_LONG "is too long: a cell or a table's row must be under 16 MiB"

typedef struct table {
    table_use use;
    array columns[MAX_COLUMNS];  // one for each --column, and otherwise just the first

    char *text;            // owned
    const char *encoding;  // from which the text became UTF-8, or NULL
    piece *pieces;         // owned; NULL if the keys themselves are written
    span above[3], below;  // are written around the pieces
    span line_end;         // for those that have none
} table;

static inline piece pack_piece(const char *text, span part) {
    return (piece)(part.begin - text) << PIECE_LENGTH_BITS | length_of(part);
}

static inline span unpack_piece(const char *text, piece part) {
    const char *begin = text + (part >> PIECE_LENGTH_BITS);
    return (span){begin, begin + (part & MAX_PIECE)};
}

static inline void table_free(table *data) {
    for (size_t i = 0; i < MAX_COLUMNS; i++) array_free(&data->columns[i]);
    free(data->text);
    free(data->pieces);
}

#endif
