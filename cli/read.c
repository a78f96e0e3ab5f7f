// Recognises the input's format and reads it.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job.h"
#include "npy.h"
#include "report.h"
#include "text/text.h"

enum {
    FIRST_CAPACITY = 1 << 16,
    READ_SIZE = 1 << 24,  // large enough to hide the call, small enough for progress to move
    SAMPLE_SIZE = 4096,   // of raw input, to see whether it is text after all
};

typedef struct input_file {
    const char *name;
    int fd;
    bool sized, ended;
    uint64_t unread;  // if `sized`
    char *bytes;      // what has been read; TEXT_PADDING more than `capacity` are allocated
    size_t size, capacity;
} input_file;

static bool open_input(input_file *input, const char *path) {
    const bool standard = strcmp(path, "-") == 0;
    input->name = standard ? "standard input" : path;
    input->fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0) {
        return FAIL("%s: cannot open: %s", input->name, strerror(errno));
    }
    // Standard input may be a file of which the shell has already read a part.
    const off_t position = lseek(input->fd, 0, SEEK_CUR);
    input->sized = S_ISREG(status.st_mode) && position >= 0 && status.st_size > position;
    input->unread = input->sized ? (uint64_t)(status.st_size - position) : 0;

    progress_phase("read", input->unread);
    if (isatty(input->fd)) progress_hide();
    return true;
}

// A file of known size gets its room at once, and one byte over in which to find its end.
static bool grow(input_file *input, size_t limit) {
    size_t capacity = input->unread > 0 ? input->size + input->unread + 1 : 2 * input->size + FIRST_CAPACITY;
    if (capacity > limit) capacity = limit;
    if (!resize(&input->bytes, capacity + TEXT_PADDING)) return false;
    input->capacity = capacity;
    return true;
}

// Reads until `limit` bytes are held or the input ends. Successive limits must not fall below `capacity`.
static bool read_up_to(input_file *input, size_t limit) {
    while (input->size < limit && !input->ended) {
        if (input->size == input->capacity && !grow(input, limit)) return false;
        const size_t room = input->capacity - input->size;
        const ssize_t got = read(input->fd, input->bytes + input->size, room < READ_SIZE ? room : READ_SIZE);
        if (got >= 0) {
            input->ended = got == 0;
            input->size += (size_t)got;
            input->unread -= (uint64_t)got < input->unread ? (uint64_t)got : input->unread;
            progress_advance((uint64_t)got);
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            return FAIL("%s: cannot read: %s", input->name, strerror(errno));
        }
    }
    return true;
}

static void *take_bytes(input_file *input) {
    void *bytes = input->bytes;
    input->bytes = NULL;
    input->size = input->capacity = 0;
    return bytes;
}

// Extra bytes are refused too: they may be further arrays, which sorting the file onto itself would lose.
static bool check_data_size(const input_file *input, uint64_t claimed, uint64_t found) {
    if (found < claimed) {
        return FAIL("%s: truncated: the header promises %" PRIu64 " bytes of data, but only %" PRIu64
                    " follow",
                    input->name, claimed, found);
    }
    return found == claimed ||
           FAIL("%s: more data follows the %" PRIu64 " bytes that the header describes; a second array?",
                input->name, claimed);
}

static bool read_npy(input_file *input, const settings *asked, array *values) {
    size_t header_size = 0;
    if (!npy_header_size(input->name, input->bytes, input->size, &header_size) ||
        !read_up_to(input, header_size) ||
        !npy_parse_header(input->name, input->bytes, input->size, values)) {
        return false;
    }
    if (asked->type != LANESORT_DEFAULT_TYPE && asked->type != values->type) {
        return FAIL("%s: holds %s, but --type says %s; a .npy file needs no --type", input->name,
                    lanesort_type_name(values->type), lanesort_type_name(asked->type));
    }
    free(take_bytes(input));

    const size_t size = array_size(values);
    if (input->sized && !check_data_size(input, size, input->unread)) return false;
    if (!read_up_to(input, size + 1) || !check_data_size(input, size, input->size)) return false;
    values->data = take_bytes(input);
    if (values->big_endian_file) array_swap_bytes(values);
    return true;
}

static bool check_whole_keys(const input_file *input, uint64_t size, lanesort_type type) {
    return size % lanesort_type_size(type) == 0 ||
           FAIL("%s: truncated, or not %s: its %" PRIu64 " bytes are not a multiple of %zu", input->name,
                lanesort_type_name(type), size, lanesort_type_size(type));
}

static bool read_raw(input_file *input, const settings *asked, array *values) {
    if (asked->type == LANESORT_DEFAULT_TYPE) {
        return FAIL("%s: raw binary input needs its key type, such as --type float32", input->name);
    }
    if (input->sized && !check_whole_keys(input, input->size + input->unread, asked->type)) return false;
    if (!read_up_to(input, PTRDIFF_MAX) || !check_whole_keys(input, input->size, asked->type)) return false;
    *values =
        (array){.type = asked->type, .rank = 1, .shape = {input->size / lanesort_type_size(asked->type)}};
    values->data = take_bytes(input);
    return true;
}

// Reads in steps, so that binary data or an endless cell is refused before it fills the memory.
static bool read_text(input_file *input, const settings *asked, table *data) {
    while (!input->ended) {
        const size_t start = input->size;
        if (!read_up_to(input, start + MAX_PIECE + SAMPLE_SIZE)) return false;
        if (!text_encoding(input->bytes, input->size, asked->encoding) &&
            !text_check_zeros(input->name, input->bytes, start, input->size)) {
            return false;
        }
        const span step = {input->bytes + start, input->bytes + input->size};
        if (!asked->encoding && length_of(step) > MAX_PIECE && !contains(step, "\n\r" DELIMITERS)) {
            return FAIL("%s: the text from byte %zu " TOO_LONG, input->name, start);
        }
    }
    const size_t size = input->size;
    data->text = take_bytes(input);
    const bool parsed = text_parse(input->name, asked, size, data);
    if (!data->pieces) {
        free(data->text);
        data->text = NULL;
    }
    return parsed;
}

static bool recognise_format(input_file *input, const settings *asked, file_format *format) {
    if (!read_up_to(input, NPY_PREAMBLE_SIZE)) return false;
    *format = asked->input_format;
    if (*format == FORMAT_UNKNOWN && npy_has_magic(input->bytes, input->size)) *format = FORMAT_NPY;
    if (*format == FORMAT_UNKNOWN) *format = format_of_extension(asked->input);
    const char *foreign = *format == FORMAT_RAW ? NULL : format_explain_foreign(input->bytes, input->size);
    if (foreign) return FAIL("%s: is %s", input->name, foreign);
    if (*format == FORMAT_FOREIGN) {
        return FAIL("%s: cannot read this format, only .npy, raw binary and text (see --input-format)",
                    input->name);
    }
    if (*format != FORMAT_UNKNOWN) return true;

    *format = asked->type == LANESORT_DEFAULT_TYPE || asked->text_option ? FORMAT_TEXT : FORMAT_RAW;
    if (*format == FORMAT_TEXT) return true;

    // Any bytes are valid raw keys, so `seq 9 | lanesort sort --type int16` would quietly sort characters.
    if (!read_up_to(input, SAMPLE_SIZE)) return false;
    return !text_is_likely(input->bytes, input->size) ||
           FAIL(
               "%s: looks like text, but --type alone means raw binary; add --input-format text or "
               "--input-format raw",
               input->name);
}

static bool read_format(input_file *input, const settings *asked, file_format format, table *data) {
    if (format == FORMAT_TEXT) return read_text(input, asked, data);
    if (asked->text_option) return FAIL("%s: %s applies only to text", input->name, asked->text_option);
    return format == FORMAT_NPY ? read_npy(input, asked, data->columns)
                                : read_raw(input, asked, data->columns);
}

bool read_input(const settings *asked, table *data, file_format *format) {
    input_file input = {0};
    const bool done = open_input(&input, asked->input) && recognise_format(&input, asked, format) &&
                      read_format(&input, asked, *format, data);
    free(input.bytes);
    if (input.fd > STDIN_FILENO) close(input.fd);
    return done;
}
