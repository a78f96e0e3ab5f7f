#include "cell.h"

#include "options.h"
#include "value.h"

static bool is_listed(span text, const char *const *words) {
    while (*words && !equals(text, *words)) words++;
    return *words != NULL;
}

// ---- Where lines and cells end ----

static bool ends_line(char character) { return character == '\n' || character == '\r' || character == '\0'; }

// CR CR LF is what Python's csv module writes on Windows, to a file opened in the usual way.
static const char *pass_line_end(const char *end) {
    const int returns = end[0] != '\r' ? 0 : end[1] != '\r' ? 1 : 2;
    return end[returns] == '\n' ? end + returns + 1 : end + (returns > 0);
}

const char *next_line(const char *place) { return pass_line_end(place + strcspn(place, "\r\n")); }

// Returns the place after the closing quote, or NULL. Text may follow that quote, as in "Weird Al" Yankovic,
// but only if the quotes hid no delimiter or line end.
static const char *pass_quotes(const char *opening, const char *stops) {
    const char *closing = strchr(opening + 1, '"');
    while (closing && closing[1] == '"') closing = strchr(closing + 2, '"');
    if (!closing) return NULL;
    const char after = closing[1 + (stops[2] == ' ' ? 0 : strspn(closing + 1, " "))];
    if (after == '\0' || is_one_of(after, stops)) return closing + 1;
    return is_one_of(after, ",;\t") || contains((span){opening, closing}, stops) ? NULL : closing + 1;
}

bool next_cell(row_cursor *row, span *cell) {
    if (row->ended) return false;
    const bool by_blanks = row->delimiter == ' ';
    const char stops[16] = {'\n', '\r', row->delimiter, by_blanks ? '\t' : '\0'};
    const char *end = cell->begin = row->next + (by_blanks ? strspn(row->next, " \t") : 0);
    while (*end == ' ') end++;
    if (*end == '"') {
        const char *closed = pass_quotes(end, stops);
        row->broken |= !closed;
        if (closed) end = closed;
    }
    cell->end = end += strcspn(end, stops);
    if (by_blanks) end += strspn(end, " \t");
    row->ended = ends_line(*end);
    row->next = row->ended ? pass_line_end(end) : end + !by_blanks;
    return true;
}

size_t count_cells(const char *row, char delimiter) {
    row_cursor cursor = {.next = row, .delimiter = delimiter};
    size_t count = 0;
    for (span cell; next_cell(&cursor, &cell);) count++;
    return cursor.broken ? 1 : count;
}

const char *next_row(const char *row, char delimiter) {
    row_cursor cursor = {.next = row, .delimiter = delimiter};
    for (span cell; next_cell(&cursor, &cell);) {
    }
    return cursor.next;
}

// ---- What surrounds a value ----

// The bytes of one padding character at either end of the text, or 0. Inside a number, the no-break and thin
// spaces group thousands.
static size_t padding_size(span text, bool at_end) {
    // No-break, narrow, thin, zero-width and ideographic spaces, the byte-order mark that joining files
    // leaves in the middle, and Latin-1's no-break space.
    static const char *const wide[] = {"\u00a0", "\u202f", "\u2009", "\u200b",
                                       "\u3000", "\ufeff", "\xa0",   NULL};
    if (text.begin == text.end) return 0;
    const unsigned char outermost = (unsigned char)*(at_end ? text.end - 1 : text.begin);
    if (outermost < 0x80) return outermost <= ' ' && is_one_of((char)outermost, " \t\f\v");
    for (const char *const *padding = wide; *padding; padding++) {
        const size_t size = strlen(*padding);
        // After another high byte, a Latin-1 space is more likely the end of a UTF-8 character.
        if (size == 1 && at_end && length_of(text) > 1 && (unsigned char)text.end[-2] >= 0x80) continue;
        if (size <= length_of(text) && memcmp(at_end ? text.end - size : text.begin, *padding, size) == 0) {
            return size;
        }
    }
    return 0;
}

static span trim(span text) {
    for (size_t size = 1; size > 0; text.begin += size) size = padding_size(text, false);
    for (size_t size = 1; size > 0; text.end -= size) size = padding_size(text, true);
    return text;
}

span line_content(const char *line) {
    span content = trim((span){line, line + strcspn(line, "\r\n")});
    while (content.begin < content.end && is_one_of(content.end[-1], ",;")) {
        content = trim((span){content.begin, content.end - 1});
    }
    return content;
}

span cell_content(span cell) {
    cell = trim(cell);
    const bool quoted = length_of(cell) >= 2 && is_one_of(*cell.begin, "\"'") && cell.end[-1] == *cell.begin;
    return quoted ? trim((span){cell.begin + 1, cell.end - 1}) : cell;
}

// ---- What a cell is ----

static bool has_digit(span text) { return contains(text, "0123456789"); }

// Beyond ASCII, the UTF-8 blocks that hold currency signs, dashes and full-width digits are left out, and so
// are the Latin-1 and Windows symbols.
static bool starts_letter(char character) {
    const unsigned char byte = (unsigned char)character;
    return byte < 0x80 ? (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'
                       : byte > 0xc2 && byte != 0xe2 && byte != 0xef;
}

// Every language has its own words for #N/A and #DIV/0!, so they are known by their shape: a word that starts
// with a capital or beyond ASCII, and has no small letters or has a mark such as '!'. A column too narrow for
// its number shows only hashes.
static bool is_error_value(span text) {
    if (length_of(text) > 4 && memcmp(text.begin, "Err:", 4) == 0) return is_digit(text.begin[4]);
    if (length_of(text) < 2 || *text.begin != '#') return false;
    if (text.begin + strspn(text.begin, "#") >= text.end || equals(text, "#Error")) return true;
    span word = {text.begin + 1, text.begin + 1};
    while (word.end < text.end && !is_one_of(*word.end, " \t")) word.end++;
    if ((*word.begin < 'A' || *word.begin > 'Z') && (unsigned char)*word.begin < 0x80) return false;
    const bool capitals = !contains(word, "abcdefghijklmnopqrstuvwxyz"), marked = contains(word, "/!?");
    return word.end == text.end ? capitals || marked : capitals && marked;
}

bool is_comment(span line) { return line.begin < line.end && *line.begin == '#' && !is_error_value(line); }

// By their exact spelling, since Na is sodium.
bool is_missing(span content) {
    static const char *const words[] = {"",     "NA",   "na",   "N/A", "n/a", "<NA>", "null",
                                        "NULL", "Null", "None", "NaT", "\\N", NULL};
    return is_listed(content, words);
}

bool is_value(span content) {
    number as_number;
    moment as_moment;
    return is_missing(content) || number_scan(content, true, &as_number) == content.end ||
           moment_scan(content, &as_moment);
}

// What does not start with a letter needs an underscore before one, an ordinal, or a word that is longer than
// most units: 2015_q1, 1st and 2015 total are names, and 12kg is a damaged number.
bool is_name(span content) {
    static const char *const placeholders[] = {"-", "--", "?", ".", "none", "nil", NULL};
    static const char *const ordinals[] = {"st", "nd", "rd", "th", NULL};
    if (is_value(content) || is_listed(content, placeholders) || is_error_value(content)) return false;
    number first;
    const char *end = number_scan(content, false, &first);
    if (end && first.kind > NUMBER_REAL && is_one_of(*end, DELIMITERS)) return false;  // nan 1
    if (!has_digit(content) || starts_letter(*content.begin) || *content.begin == '_') return true;
    if (content.begin[0] == '0' && is_one_of(content.begin[1], "xX")) return false;
    for (const char *next = content.begin + 1; next < content.end; next++) {
        span word = {next, next};
        if (!starts_letter(*next)) continue;
        while (word.end < content.end && (starts_letter(*word.end) || (unsigned char)*word.end >= 0x80))
            word.end++;
        if (next[-1] == '_' || is_listed(word, ordinals) || (length_of(word) > 3 && !is_value(word)))
            return true;
        next = word.end - 1;
    }
    return false;
}

const char *explain_cell(span content) {
    number scanned;
    const char *end = number_scan(content, false, &scanned);
    if (is_error_value(content))
        return "is a spreadsheet's error value; correct it or empty the cell (a comment starts with '# ')";
    if (*content.begin == '(' ? content.end[-1] == ')' : end == content.end - 1 && *end == '-') {
        return "may be a negative amount; write it with a leading minus";
    }
    if (*content.begin == '"' && !contains((span){content.begin + 1, content.end}, "\""))
        return "has a quote that does not close at its end";
    if (number_scan(content, true, &scanned) == content.end) {
        return "has a comma, which could be a decimal mark (--decimal ,), a thousands separator (remove it) "
               "or "
               "a second column (--column, --flatten)";
    }
    if (!end && scanned.exponent != 0) return "is out of range for float64";
    if (!end || end >= content.end) return "is not a number, a date or a time";
    if (is_one_of(*end, " \t") && !starts_letter(end[strspn(end, " \t")]))
        return "has a second column (--flatten, or --column with --delimiter ' '), or spaces inside a number";
    if (is_one_of(*end, ";|")) return "has a second column; pick the key with --column and --delimiter";
    const char *group = end + (is_one_of(*end, ".,_'") ? 1 : padding_size((span){end, content.end}, false));
    const bool second_mark = length_of(scanned.fraction) == 4 && is_one_of(*end, ".,");
    if (second_mark || (group > end && strspn(group, "0123456789") == 3)) {
        return "seems to group its digits; write it without separators, as 1234567.5";
    }
    if (is_one_of(*end, "-/.:") && is_digit(end[1])) {
        return "is not a date or a time that exists, in the form 2024-01-31 or 2024-01-31T09:30:00";
    }
    return is_one_of(*end, "xX") ? "is not a decimal number"
                                 : "has characters after the number, and is no date like 2024-01-31";
}
