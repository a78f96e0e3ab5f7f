// Writes an array in any of the formats, or the input's own text in a new order.
#include "job.h"
#include "npy.h"
#include "report.h"
#include "text/text.h"

enum {
    BINARY_BATCH = 1 << 21,  // keys a write, so that progress moves
    TEXT_BATCH = 1 << 12,    // keys whose text stays in the cache until it is written
    ROW_BATCH = 1 << 18,     // bytes of rows, likewise
    LOOK_AHEAD = 16,         // rows between asking the cache for something and using it
};

static bool write_binary(output_file *output, const array *values) {
    const uint64_t count = array_count(values);
    const size_t key_size = lanesort_type_size(values->type);
    for (uint64_t first = 0; first < count; first += BINARY_BATCH) {
        const size_t batch = count - first < BINARY_BATCH ? count - first : BINARY_BATCH;
        if (!output_write(output, (const char *)values->data + first * key_size, batch * key_size))
            return false;
        progress_advance(batch);
    }
    return true;
}

static bool write_npy(output_file *output, array *values) {
    char header[NPY_WRITTEN_SIZE];
    const size_t header_size = npy_format_header(values, header);
    if (header_size == 0) {
        return FAIL("%s: .npy has no %s type; write raw binary or text", output->name,
                    lanesort_type_name(values->type));
    }
    if (values->big_endian_file) array_swap_bytes(values);
    return output_write(output, header, header_size) && write_binary(output, values);
}

static bool write_text(output_file *output, const array *values) {
    static char text[TEXT_BATCH * TEXT_KEY_SIZE];
    const char separator = format_separator(output->path);
    const uint64_t count = array_count(values);
    for (uint64_t first = 0; first < count; first += TEXT_BATCH) {
        const size_t batch = count - first < TEXT_BATCH ? count - first : TEXT_BATCH;
        if (!output_write(output, text, text_print(values, first, batch, separator, text))) return false;
        progress_advance(batch);
    }
    return true;
}

bool write_array(output_file *output, array *values, file_format format) {
    progress_phase("write", array_count(values));
    if (output_is_stream(output)) progress_hide();

    // Only .npy can record that an array is in Fortran order.
    if (format != FORMAT_NPY && !array_to_c_order(values)) return false;
    if (format != FORMAT_TEXT && values->means.time)
        return FAIL("%s: dates and times are written only as text", output->name);
    if (!output_open(output)) return false;
    const bool written = format == FORMAT_NPY   ? write_npy(output, values)
                         : format == FORMAT_RAW ? write_binary(output, values)
                                                : write_text(output, values);
    return written && output_close(output);
}

// Bytes on their way out.
typedef struct buffer {
    char *bytes;
    size_t size, capacity;
} buffer;

static bool append(buffer *to, span text) {
    if (to->size + length_of(text) >= to->capacity) {
        to->capacity = 2 * (to->size + length_of(text)) + 1;
        if (!resize(&to->bytes, to->capacity)) return false;
    }
    if (length_of(text) > 0) memcpy(to->bytes + to->size, text.begin, length_of(text));
    to->size += length_of(text);
    return true;
}

// The last line of a file may lack its end, and a cell does.
static bool append_line(buffer *to, span text, span line_end) {
    const bool ended = length_of(text) > 0 && (text.end[-1] == '\n' || text.end[-1] == '\r');
    return append(to, text) && (ended || append(to, line_end));
}

static bool write_batches(output_file *output, const table *data, const array *order, buffer *text) {
    const char *encoding = data->use >= USE_ROWS && !output_is_terminal(output) ? data->encoding : NULL;
    const uint64_t count = array_count(order);
    for (size_t i = 0; i < sizeof data->above / sizeof data->above[0]; i++) {
        if (!append(text, data->above[i])) return false;
    }
    for (uint64_t i = 0, reported = 0; i < count; i++) {
        if (i + 2 * LOOK_AHEAD < count) {
            __builtin_prefetch(&data->pieces[array_get(order, i + 2 * LOOK_AHEAD)]);
            const span soon = unpack_piece(data->text, data->pieces[array_get(order, i + LOOK_AHEAD)]);
            __builtin_prefetch(soon.begin);
            __builtin_prefetch(soon.end);
        }
        if (!append_line(text, unpack_piece(data->text, data->pieces[array_get(order, i)]), data->line_end))
            return false;
        if (text->size < ROW_BATCH || encoding) continue;
        if (!output_write(output, text->bytes, text->size)) return false;
        text->size = 0;
        progress_advance(i - reported);
        reported = i;
    }
    return append(text, data->below) &&
           (!encoding || text_convert(output->name, "UTF-8", encoding, &text->bytes, &text->size)) &&
           output_write(output, text->bytes, text->size);
}

bool write_pieces(output_file *output, const table *data, const array *order) {
    progress_phase("write", array_count(order));
    if (output_is_stream(output)) progress_hide();
    buffer text = {0};
    const bool written = output_open(output) && write_batches(output, data, order, &text);
    free(text.bytes);
    return written && output_close(output);
}
