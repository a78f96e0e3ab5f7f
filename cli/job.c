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
    array arrays[MAX_OUTPUTS];
    uint64_t key_count;
} job;

static file_format choose_format(const output_file *output, file_format stated, file_format inherited) {
    if (stated != FORMAT_UNKNOWN) return stated;
    const file_format by_extension = format_of_extension(output->path);
    if (by_extension != FORMAT_UNKNOWN) return by_extension;
    return output_is_terminal(output) ? FORMAT_TEXT : inherited;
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
    if (!compute(asked, &work->chosen, keys, second)) return false;

    for (size_t i = 0; i < work->output_count; i++) {
        format = choose_format(&work->outputs[i], i == 0 ? asked->output_format : FORMAT_UNKNOWN, format);
        if (!write_array(&work->outputs[i], &work->arrays[i], format)) return false;
    }
    return outputs_commit(work->outputs, work->output_count);
}

/* Comes before the input is read, so that a mistyped folder costs no time. */
static int prepare_outputs(job *work) {
    const char *paths[MAX_OUTPUTS] = {work->asked->output, work->asked->second_output};
    for (size_t i = 0; i < MAX_OUTPUTS && paths[i]; i++) {
        work->output_count++;
        if (!output_prepare(&work->outputs[i], paths[i])) return EXIT_FAILURE;
    }
    if (work->output_count > 1 && outputs_collide(&work->outputs[0], &work->outputs[1])) {
        report("both outputs would go to %s", work->outputs[0].name);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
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
