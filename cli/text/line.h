/* What may surround the numbers on a line, and what is wrong with a line that holds anything else. Every
 * span lies in padded text. */
#ifndef LANESORT_CLI_LINE_H
#define LANESORT_CLI_LINE_H

#include "number.h"

typedef struct line {
    const char *begin, *end;
} line;

/* The line that starts at `text`, without its padding and its empty last cells. `*next` is the one after. */
line line_at(const char *text, const char *text_end, const char **next);

/* Takes a number, its quotes and the spaces after it off the front of `rest`. False if none stands there. */
bool line_take_number(line *rest, number *scanned, line *written);

/* A line that starts with '#', or the "sep=;" that some exports put first for Excel. */
bool line_is_comment(line content);

/* Whether a first line reads as the name of a column, and not as a damaged or a missing number. */
bool line_is_header(line content);

size_t line_count_words(line content);

/* Why line_take_number failed on `rest`, as the end of a sentence about the line. */
const char *line_explain(line rest);

#endif
