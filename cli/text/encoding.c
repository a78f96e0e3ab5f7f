// Tells text from other data, and converts between encodings.
#include <errno.h>
#include <iconv.h>

#include "report.h"
#include "text.h"

const char *text_encoding(const char *bytes, size_t size, const char *stated) {
    // UTF-32 first: its little-endian mark starts with that of UTF-16.
    if (size >= 4 && memcmp(bytes, "\xff\xfe\0\0", 4) == 0) return "UTF-32LE";
    if (size >= 4 && memcmp(bytes, "\0\0\xfe\xff", 4) == 0) return "UTF-32BE";
    if (size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0) return NULL;
    if (size >= 2 && memcmp(bytes, "\xff\xfe", 2) == 0) return "UTF-16LE";
    return size >= 2 && memcmp(bytes, "\xfe\xff", 2) == 0 ? "UTF-16BE" : stated;
}

// Binary keys soon hold a control character. What has none, or has a byte-order mark, is text if it is mostly
// ASCII with a digit, or if, under a header in any script, some line ends as a number does.
bool text_is_likely(const char *bytes, size_t size) {
    const bool wide = text_encoding(bytes, size, NULL) != NULL;
    size_t ascii = text_encoding(bytes, size, "") ? 2 * (size_t)wide : 3;  // a mark counts too
    bool has_digit = false, has_number_line = false;
    char previous = '\0';
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = (unsigned char)bytes[i];
        const bool is_control = byte < '\t' || (byte > '\r' && byte < ' ');
        if (is_control && !wide && !(byte == '\x1a' && i + 1 == size)) return false;
        ascii += byte < 0x80 && (byte == 0 || !is_control);
        has_digit |= is_digit(bytes[i]);
        has_number_line |= is_one_of(bytes[i], "\r\n") && is_one_of(previous, "0123456789nNfF");
        if (byte != 0) previous = bytes[i];
    }
    return has_number_line || (has_digit && 4 * ascii > 3 * size);
}

bool text_check_zeros(const char *name, const char *bytes, size_t start, size_t size) {
    const char *zero = memchr(bytes + start, '\0', size - start);
    return !zero || FAIL(
                        "%s: neither .npy nor text, since byte %td is zero; text in UTF-16 needs --encoding "
                        "UTF-16LE or UTF-16BE, and raw binary its key type, such as --type float32",
                        name, zero - bytes);
}

bool text_convert(const char *name, const char *from, const char *to, char **bytes, size_t *size) {
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1) return FAIL("%s: cannot convert %s to %s; see iconv -l", name, from, to);
    // A byte becomes at most four, after a byte-order mark. Untouched room costs no memory.
    size_t unread = *size, room = 4 * (*size + 1);
    char *converted = NULL;
    const bool has_room = resize(&converted, room + TEXT_PADDING);
    char *source = *bytes, *target = converted;
    const bool done = has_room && (iconv(converter, &source, &unread, &target, &room) != (size_t)-1 ||
                                   FAIL("%s: byte %td: %s %s character", name, source - *bytes,
                                        errno == EINVAL ? "the file ends inside a" : "not a valid", from));
    if (done) iconv(converter, NULL, NULL, &target, &room);  // some encodings hold the last character back
    iconv_close(converter);
    free(*bytes);
    *bytes = converted;
    *size = (size_t)(target - converted);
    return done;
}
