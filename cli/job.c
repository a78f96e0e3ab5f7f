#include "job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "report.h"

typedef struct output_set {
    size_t count;
    output_file files[MAX_OUTPUTS];
    file_format formats[MAX_OUTPUTS];  // where an option or an extension names one
} output_set;

// A file that is sorted onto itself keeps its format, whatever its name says.
static file_format named_format(const settings *asked, const output_file *output, bool is_first) {
    if (is_first && asked->output_format != FORMAT_UNKNOWN) return asked->output_format;
    return output_replaces(output, asked->input) ? FORMAT_UNKNOWN : format_of_extension(output->path);
}

// A list is written as numbers, unless that would replace its own lines.
static table_use choose_use(const settings *asked, const output_set *outputs, table_use use) {
    const bool is_table = asked->column_count > 0;
    if (use == USE_ESTIMATES) return use;
    if (outputs->formats[0] == FORMAT_NPY || outputs->formats[0] == FORMAT_RAW) return USE_BINARY_VALUES;
    if (output_replaces(&outputs->files[0], asked->input) && (use == USE_ROWS || !is_table))
        return USE_WHOLE_FILE;
    return is_table ? use : USE_VALUES;
}

// Each output hands its format on to the next, but not the text that a terminal gets: no file may depend on
// where standard output goes.
static bool write_outputs(job *work, output_set *outputs, file_format inherited) {
    array *arrays[MAX_OUTPUTS] = {work->input.columns, work->counts ? work->counts : work->indices};
    for (size_t i = 0; i < outputs->count; i++) {
        output_file *output = &outputs->files[i];
        const bool named = outputs->formats[i] != FORMAT_UNKNOWN;
        if (named) inherited = outputs->formats[i];
        const file_format format = !named && output_is_terminal(output) ? FORMAT_TEXT : inherited;
        const bool written = i == 0 && work->input.pieces ? write_pieces(output, &work->input, work->indices)
                                                          : write_array(output, arrays[i], format);
        if (!written) return false;
    }
    return outputs_commit(outputs->files, outputs->count);
}

static bool check_output_names(const settings *asked, const output_set *outputs) {
    const output_file *first = &outputs->files[0], *second = &outputs->files[1];
    for (size_t i = 0; i < outputs->count; i++) {
        if (outputs->formats[i] == FORMAT_FOREIGN) {
            return FAIL("%s: cannot write this format, only .npy, raw binary and text",
                        outputs->files[i].name);
        }
    }
    if (asked->column_count > 1 && choose_use(asked, outputs, USE_ROWS) == USE_BINARY_VALUES) {
        return FAIL("%s: takes the keys of one --column; rows are written only as text", first->name);
    }
    if (outputs->count < 2) return true;
    if (outputs_collide(first, second)) return FAIL("both outputs would go to %s", first->name);
    return !output_replaces(second, asked->input) ||
           FAIL("%s: is the input, which only -o may replace", second->name);
}

// Comes before the input is read, so that a mistyped folder costs no time.
static int prepare_outputs(const settings *asked, output_set *outputs) {
    const char *paths[MAX_OUTPUTS] = {asked->output, asked->second_output};
    for (size_t i = 0; i < MAX_OUTPUTS && paths[i]; i++) {
        outputs->count++;
        if (!output_prepare(&outputs->files[i], paths[i])) return EXIT_FAILURE;
        outputs->formats[i] = named_format(asked, &outputs->files[i], i == 0);
    }
    return check_output_names(asked, outputs) ? EXIT_SUCCESS : EXIT_USAGE;
}

static bool read_compute_write(job *work, output_set *outputs, const char *phase_name, operation compute) {
    const settings *asked = work->asked;
    array *keys = work->input.columns, indices = {0}, counts = {0};
    file_format format = FORMAT_UNKNOWN;
    if (!device_check(&work->chosen) || !read_input(asked, &work->input, &format)) return false;
    if (asked->flatten && !array_flatten(keys)) return false;
    const array read = *keys;

    const bool writes_indices = asked->second_output && !asked->counts;
    if (!writes_indices) indices.type = narrowest_index_type(array_count(keys));
    work->indices = writes_indices || work->input.pieces ? &indices : NULL;
    work->counts = asked->counts ? &counts : NULL;
    progress_phase(phase_name, 0);
    const bool done = compute(work) && write_outputs(work, outputs, format);
    work->indices = work->counts = NULL;
    array_free(&indices);
    array_free(&counts);

    progress_stop();
    if (done && asked->stats) {
        device_print(&work->chosen);
        fprintf(stderr, "%-8s%" PRIu64 " %s\n", "keys", array_count(&read), lanesort_type_name(read.type));
        progress_print_times();
    }
    return done;
}

int run_job(const settings *asked, const char *phase_name, table_use use, operation compute) {
    output_set outputs = {0};
    progress_start();
    int code = prepare_outputs(asked, &outputs);
    if (code == EXIT_SUCCESS) {
        job work = {.asked = asked, .chosen = asked->device, .input.use = choose_use(asked, &outputs, use)};
        if (!read_compute_write(&work, &outputs, phase_name, compute)) code = EXIT_FAILURE;
        table_free(&work.input);
    }
    for (size_t i = 0; i < outputs.count; i++) output_release(&outputs.files[i]);
    progress_stop();
    return code;
}
