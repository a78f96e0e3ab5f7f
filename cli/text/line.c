#include "line.h"

#include <string.h>
#include <strings.h>

/* Tolerated only at the ends of a line: inside one, the no-break and thin spaces group thousands. */
static const char *const WIDE_PADDING[] = {
    "\xc2\xa0",     /* no-break space */
    "\xe2\x80\xaf", /* narrow no-break space */
    "\xe2\x80\x89", /* thin space */
    "\xe2\x80\x8b", /* zero-width space */
    "\xe3\x80\x80", /* ideographic space */
    "\xef\xbb\xbf", /* byte-order mark, which joining files leaves in the middle */
    "\xa0",         /* no-break space in Latin-1 */
    NULL,
};

static const char *const MISSING_VALUES[] = {"na", "n/a", "<na>", "null", "none", "nil", "\\n",
                                             "-",  "--",  "?",    ".",    "",     NULL};

static bool is_one_of(char character, const char *set) { return character != '\0' && strchr(set, character); }
static bool is_space(char character) {
    return character == ' ' || character == '\t' || character == '\f' || character == '\v';
}
static bool is_quote(char character) { return character == '"' || character == '\''; }
static size_t length_of(line span) { return (size_t)(span.end - span.begin); }

static bool contains(line span, const char *set) {
    for (const char *next = span.begin; next < span.end; next++) {
        if (is_one_of(*next, set)) return true;
    }
    return false;
}

static bool has_digit(line span) { return contains(span, "0123456789"); }

static const char *skip_spaces(const char *next, const char *end) {
    while (next < end && is_space(*next)) next++;
    return next;
}

/* The bytes of one padding character at either end of the span, or 0. */
static size_t padding_size(line span, bool at_end) {
    if (span.begin == span.end) return 0;
    const char outermost = *(at_end ? span.end - 1 : span.begin);
    if ((unsigned char)outermost < 0x80) return is_space(outermost) || (at_end && is_one_of(outermost, ",;"));
    for (const char *const *padding = WIDE_PADDING; *padding; padding++) {
        const size_t size = strlen(*padding);
        /* After another high byte, a Latin-1 space is more likely the end of a UTF-8 character. */
        if (size == 1 && at_end && length_of(span) > 1 && (unsigned char)span.end[-2] > 0xa0) continue;
        if (size <= length_of(span) && memcmp(at_end ? span.end - size : span.begin, *padding, size) == 0) {
            return size;
        }
    }
    return 0;
}

line line_at(const char *text, const char *text_end, const char **next) {
    line content = {text, text};
    while (content.end < text_end && *content.end != '\n' && *content.end != '\r') content.end++;
    *next = content.end + (content.end[0] == '\r' && content.end[1] == '\n') + (content.end < text_end);

    for (size_t size = 1; size > 0; content.begin += size) size = padding_size(content, false);
    for (size_t size = 1; size > 0; content.end -= size) size = padding_size(content, true);
    return content;
}

/* Returns the end of the number and of its quotes, or NULL. A trimmed line ends before a character that no
 * number contains, so the scanner cannot pass `rest.end`. */
static const char *scan_quoted(line rest, number *scanned, line *written) {
    const bool quoted = rest.begin < rest.end && is_quote(*rest.begin);
    written->begin = quoted ? skip_spaces(rest.begin + 1, rest.end) : rest.begin;
    written->end = written->begin < rest.end ? number_scan(written->begin, scanned) : NULL;
    if (!written->end || !quoted) return written->end;
    const char *closing = skip_spaces(written->end, rest.end);
    return closing < rest.end && *closing == *rest.begin ? closing + 1 : NULL;
}

bool line_take_number(line *rest, number *scanned, line *written) {
    const char *end = scan_quoted(*rest, scanned, written);
    if (!end || (end < rest->end && !is_space(*end))) return false;
    rest->begin = skip_spaces(end, rest->end);
    return true;
}

/* Such as #N/A, #DIV/0! and their translations. */
static bool is_spreadsheet_error(line span) {
    return length_of(span) > 1 && span.begin[0] == '#' && span.begin[1] >= 'A' && span.begin[1] <= 'Z' &&
           !contains(span, "abcdefghijklmnopqrstuvwxyz ");
}

bool line_is_comment(line content) {
    static const char excel_hint[] = "sep=";
    if (length_of(content) <= sizeof excel_hint &&
        strncmp(content.begin, excel_hint, strlen(excel_hint)) == 0)
        return true;
    return *content.begin == '#' && !is_spreadsheet_error(content);
}

static line unquote(line span) {
    if (length_of(span) >= 2 && is_quote(*span.begin) && span.end[-1] == *span.begin) {
        return (line){span.begin + 1, span.end - 1};
    }
    return span;
}

static bool is_missing_value(line span) {
    span = unquote(span);
    for (const char *const *word = MISSING_VALUES; *word; word++) {
        if (strlen(*word) == length_of(span) && strncasecmp(span.begin, *word, length_of(span)) == 0)
            return true;
    }
    return is_spreadsheet_error(span);
}

/* Beyond ASCII, the UTF-8 blocks that hold currency signs, dashes and full-width digits are left out, and so
 * are the Latin-1 and Windows symbols. */
static bool starts_with_letter(line span) {
    const unsigned char first = (unsigned char)span.begin[is_quote(*span.begin)];
    if (first >= 0x80) return first > 0xc2 && first != 0xe2 && first != 0xef;
    return first == '_' || ((first | 0x20) >= 'a' && (first | 0x20) <= 'z');
}

bool line_is_header(line content) {
    number scanned;
    line written;
    const char *end = scan_quoted(content, &scanned, &written);
    const bool starts_with_number = end && (end == content.end || is_space(*end) || is_one_of(*end, ",;"));
    return !starts_with_number && !is_missing_value(content) &&
           (starts_with_letter(content) || !has_digit(content));
}

size_t line_count_words(line content) {
    size_t words = 0;
    for (const char *next = content.begin; next < content.end; words++) {
        while (next < content.end && !is_space(*next)) next++;
        next = skip_spaces(next, content.end);
    }
    return words;
}

const char *line_explain(line rest) {
    if (is_missing_value(rest)) return "marks a missing value; remove it, or write nan";
    if (memchr(rest.begin, '\0', length_of(rest)))
        return "holds a zero byte; is the file damaged, or binary?";
    if (!has_digit(rest)) return "is not a number";
    if (contains(rest, ",")) {
        return "has a comma, which could be a decimal mark, a thousands separator or a second column; write "
               "one "
               "number a line, as 1234.5";
    }
    if (contains(rest, ";|")) return "has a second column; keep one, as with cut";

    if ((*rest.begin == '(' && rest.end[-1] == ')') || rest.end[-1] == '-') {
        return "may be a negative amount; write it with a leading minus";
    }

    line written;
    number scanned;
    const char *end = scan_quoted(rest, &scanned, &written);
    if (!end)
        return written.end && is_quote(*rest.begin) ? "has a quote that does not close after the number"
                                                    : "is not a number";
    if (is_one_of(*end, "._'") || padding_size((line){end, rest.end}, false) > 0) {
        return "seems to group its digits; write it without separators, as 1234567.5";
    }
    if (is_one_of(*end, "xX")) return "is not a decimal number";
    return "has characters after the number";
}
