#include "write_array.h"

#include "npy.h"
#include "report.h"
#include "text/text.h"

enum {
    BINARY_BATCH = 1 << 21, /* keys a write, so that progress moves */
    TEXT_BATCH = 1 << 12,   /* keys whose text stays in the cache until it is written */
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

    /* Only .npy can record that an array is in Fortran order. */
    if (format != FORMAT_NPY && !array_to_c_order(values)) return false;
    if (!output_open(output)) return false;
    const bool written = format == FORMAT_NPY   ? write_npy(output, values)
                         : format == FORMAT_RAW ? write_binary(output, values)
                                                : write_text(output, values);
    return written && output_close(output);
}
