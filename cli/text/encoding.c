/* Tells text from other data, and brings every Unicode encoding to UTF-8. */
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "text.h"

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
        digits += unit >= '0' && unit <= '9';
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

bool text_is_likely(const char *bytes, size_t size) {
    const encoding form = detect_encoding(bytes, size);
    const size_t count = size / form.unit_size;
    size_t ascii = 0;
    bool has_digit = false;
    for (size_t i = 0; i < count; i++) {
        const uint32_t unit = unit_at(bytes + i * form.unit_size, form);
        if (is_control(unit)) return false;
        ascii += unit < 0x80 || unit == 0xfeff;
        has_digit |= unit >= '0' && unit <= '9';
    }
    const size_t utf8_mark = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return has_digit && 4 * (ascii + utf8_mark) > 3 * count;
}

bool text_check_start(const char *name, const char *bytes, size_t size) {
    static const struct {
        const char *magic, *description;
    } packed[] = {
        {"PK\x03\x04",
         "a zip archive, such as .npz or .xlsx; extract the array, or export the column as text"},
        {"\x1f\x8b", "compressed with gzip; decompress it into a pipe"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; decompress it into a pipe"},
        {"\3757zXZ", "compressed with xz; decompress it into a pipe"},
    };
    for (size_t i = 0; i < sizeof packed / sizeof packed[0]; i++) {
        const size_t length = strlen(packed[i].magic);
        if (size >= length && memcmp(bytes, packed[i].magic, length) == 0) {
            return FAIL("%s: is %s", name, packed[i].description);
        }
    }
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
    if (*size > 0 && (*bytes)[*size - 1] == '\x1a') --*size; /* the end-of-file mark of DOS */
    memset(*bytes + *size, 0, TEXT_PADDING);
    return true;
}
