#include "job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "output_file.h"
#include "read_array.h"
#include "report.h"
#include "write_array.h"

typedef struct job {
    const settings *asked;
    device chosen;
    size_t output_count;
    output_file outputs[MAX_OUTPUTS];
    file_format formats[MAX_OUTPUTS]; /* where an option or an extension names one */
    array arrays[MAX_OUTPUTS];
    uint64_t key_count;
} job;

/* A file that is sorted onto itself keeps its format, whatever its name says. */
static file_format named_format(const job *work, size_t i) {
    if (i == 0 && work->asked->output_format != FORMAT_UNKNOWN) return work->asked->output_format;
    const output_file *output = &work->outputs[i];
    return output_replaces(output, work->asked->input) ? FORMAT_UNKNOWN : format_of_extension(output->path);
}

/* Each output hands its format on to the next, but not the text that a terminal gets: no file may depend on
 * where standard output goes. */
static bool write_outputs(job *work, file_format inherited) {
    for (size_t i = 0; i < work->output_count; i++) {
        output_file *output = &work->outputs[i];
        const bool named = work->formats[i] != FORMAT_UNKNOWN;
        if (named) inherited = work->formats[i];
        const file_format format = !named && output_is_terminal(output) ? FORMAT_TEXT : inherited;
        if (!write_array(output, &work->arrays[i], format)) return false;
    }
    return outputs_commit(work->outputs, work->output_count);
}

static bool read_compute_write(job *work, const char *phase_name, operation compute) {
    const settings *asked = work->asked;
    array *keys = &work->arrays[0];
    array *second = work->output_count > 1 ? &work->arrays[1] : NULL;

    file_format format = FORMAT_UNKNOWN;
    if (!device_check(&work->chosen) || !read_array(asked, keys, &format)) return false;
    if (asked->flatten && !array_flatten(keys)) return false;
    work->key_count = array_count(keys);

    progress_phase(phase_name, 0);
    return compute(asked, &work->chosen, keys, second) && write_outputs(work, format);
}

static bool check_output_names(const job *work) {
    for (size_t i = 0; i < work->output_count; i++) {
        if (work->formats[i] == FORMAT_FOREIGN) {
            return FAIL("%s: cannot write this format, only .npy, raw binary and text",
                        work->outputs[i].name);
        }
    }
    if (work->output_count < 2) return true;
    const output_file *first = &work->outputs[0], *second = &work->outputs[1];
    if (outputs_collide(first, second)) return FAIL("both outputs would go to %s", first->name);
    return !output_replaces(second, work->asked->input) ||
           FAIL("%s: is the input, which only -o may replace", second->name);
}

/* Comes before the input is read, so that a mistyped folder costs no time. */
static int prepare_outputs(job *work) {
    const char *paths[MAX_OUTPUTS] = {work->asked->output, work->asked->second_output};
    for (size_t i = 0; i < MAX_OUTPUTS && paths[i]; i++) {
        work->output_count++;
        if (!output_prepare(&work->outputs[i], paths[i])) return EXIT_FAILURE;
        work->formats[i] = named_format(work, i);
    }
    return check_output_names(work) ? EXIT_SUCCESS : EXIT_USAGE;
}

int run_job(const settings *asked, const char *phase_name, operation compute) {
    job work = {.asked = asked,
                .chosen = {.backend = asked->backend,
                           .gpu = asked->gpu,
                           .threads = asked->threads,
                           .gpu_memory_limit = asked->gpu_memory_limit}};

    progress_start();
    int code = prepare_outputs(&work);
    if (code == EXIT_SUCCESS && !read_compute_write(&work, phase_name, compute)) code = EXIT_FAILURE;
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        if (i < work.output_count) output_release(&work.outputs[i]);
        array_free(&work.arrays[i]);
    }
    progress_stop();

    if (code == EXIT_SUCCESS && asked->stats) {
        device_print(&work.chosen);
        fprintf(stderr, "%-8s%" PRIu64 " %s\n", "keys", work.key_count,
                lanesort_type_name(work.arrays[0].type));
        progress_print_times();
    }
    return code;
}
