/* Tells text from other data, and brings every Unicode encoding to UTF-8. */
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "text.h"

enum { DOS_END_MARK = 0x1a };

typedef struct encoding {
    size_t unit_size; /* 1: UTF-8, or any other superset of ASCII */
    bool big_endian;
} encoding;

static uint32_t unit_at(const char *bytes, encoding form) {
    uint32_t unit = 0;
    for (size_t i = 0; i < form.unit_size; i++) {
        unit = unit << 8 | (unsigned char)bytes[form.big_endian ? i : form.unit_size - 1 - i];
    }
    return unit;
}

static bool is_digit(uint32_t unit) { return unit >= '0' && unit <= '9'; }
static bool is_control(uint32_t unit) { return unit < '\t' || (unit > '\r' && unit < ' '); }

/* Without a byte-order mark, wide text shows itself by units that are nearly all ASCII. To demand a line
 * break or a space, and more than that alone, keeps most small binary integers from passing for text. */
static bool is_unmarked(const char *bytes, size_t size, encoding form) {
    const size_t sample = size / form.unit_size < 256 ? size / form.unit_size : 256;
    size_t ascii = 0;
    size_t digits = 0;
    size_t gaps = 0;
    for (size_t i = 0; i < sample; i++) {
        const uint32_t unit = unit_at(bytes + i * form.unit_size, form);
        if (is_control(unit)) return false;
        ascii += unit < 0x80;
        digits += is_digit(unit);
        gaps += unit <= ' ';
    }
    return digits > 0 && (gaps > 0 || digits == sample) && 2 * ascii > sample;
}

static encoding detect_encoding(const char *bytes, size_t size) {
    /* UTF-32 first: its little-endian mark starts with that of UTF-16. */
    static const encoding wide[] = {{4, false}, {4, true}, {2, false}, {2, true}};
    for (size_t i = 0; i < sizeof wide / sizeof wide[0]; i++) {
        if (size >= wide[i].unit_size && unit_at(bytes, wide[i]) == 0xfeff) return wide[i];
        if (wide[i].unit_size == 2 && is_unmarked(bytes, size, wide[i])) return wide[i];
    }
    return (encoding){.unit_size = 1};
}

/* A digit, or the last letter of nan or inf. */
static bool may_end_number(uint32_t unit) {
    return is_digit(unit) || (unit | 0x20) == 'n' || (unit | 0x20) == 'f';
}

/* Binary keys soon hold a control character. What has none is text if it is mostly ASCII with a digit, or if,
 * under a header in any script, some line ends as a number does. */
bool text_is_likely(const char *bytes, size_t size) {
    const encoding form = detect_encoding(bytes, size);
    const size_t count = size / form.unit_size;
    size_t ascii = 0;
    bool has_digit = false, has_number_line = false;
    uint32_t previous = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t unit = unit_at(bytes + i * form.unit_size, form);
        if (is_control(unit) && !(unit == DOS_END_MARK && i + 1 == count)) return false;
        ascii += unit < 0x80 || unit == 0xfeff;
        has_digit |= is_digit(unit);
        has_number_line |= (unit == '\n' || unit == '\r') && may_end_number(previous);
        previous = unit;
    }
    const size_t utf8_mark = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return has_number_line || (has_digit && 4 * (ascii + utf8_mark) > 3 * count);
}

bool text_check_start(const char *name, const char *bytes, size_t size) {
    if (detect_encoding(bytes, size).unit_size > 1) return true;
    for (size_t i = 0; i < size; i++) {
        if ((unsigned char)bytes[i] < '\b') {
            return FAIL("%s: neither .npy nor text; raw binary needs its key type, such as --type float32",
                        name);
        }
    }
    return true;
}

/* Each half of a surrogate pair, and anything else beyond 16 bits, becomes a replacement character: such
 * characters are never part of a number. */
static char *put_utf8(char *out, uint32_t unit) {
    if (unit > 0xffff || (unit >= 0xd800 && unit <= 0xdfff)) unit = 0xfffd;
    if (unit < 0x80) {
        *out++ = (char)unit;
        return out;
    }
    if (unit < 0x800) {
        *out++ = (char)(0xc0 | unit >> 6);
    } else {
        *out++ = (char)(0xe0 | unit >> 12);
        *out++ = (char)(0x80 | (unit >> 6 & 0x3f));
    }
    *out++ = (char)(0x80 | (unit & 0x3f));
    return out;
}

bool text_decode(const char *name, char **bytes, size_t *size) {
    const encoding form = detect_encoding(*bytes, *size);
    if (form.unit_size > 1) {
        if (*size % form.unit_size != 0) {
            return FAIL("%s: truncated: it ends inside a UTF-%zu character", name, 8 * form.unit_size);
        }
        char *text = reallocate(NULL, *size / form.unit_size * 3 + TEXT_PADDING);
        if (!text) return false;
        char *end = text;
        for (size_t i = 0; i < *size; i += form.unit_size) end = put_utf8(end, unit_at(*bytes + i, form));
        free(*bytes);
        *bytes = text;
        *size = (size_t)(end - text);
    }
    if (*size > 0 && (*bytes)[*size - 1] == DOS_END_MARK) --*size;
    memset(*bytes + *size, 0, TEXT_PADDING);
    return true;
}
