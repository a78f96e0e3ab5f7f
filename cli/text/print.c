#include "text.h"
#include "value.h"

static char *print_key(char *out, const array *values, uint64_t position) {
    const uint64_t bits = array_get(values, position);
    const meaning *means = &values->means;
    if (means->missing_count > 0 && bits == means->missing_key) return stpcpy(out, means->missing_word);
    if (means->time) return moment_print(out, (int64_t)bits, means);
    if (is_float(values->type)) return float_print(out, float_value(bits, values->type), values->type);
    const bool negative = is_signed(values->type) && (int64_t)bits < 0;
    *out = '-';
    return integer_print(out + negative, negative ? 0 - bits : bits);
}

size_t text_print(const array *values, uint64_t first, size_t count, char separator, char *text) {
    if (count == 0) return 0;
    const uint64_t columns = values->rank > 1 ? values->shape[values->rank - 1] : 1;
    char *out = text;
    uint64_t column = first % columns;
    for (size_t i = 0; i < count; i++) {
        out = print_key(out, values, first + i);
        if (++column == columns) column = 0;
        *out++ = (char)(column == 0 ? '\n' : separator);
    }
    return (size_t)(out - text);
}
