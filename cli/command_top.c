/* lanesort top */
#include "job.h"
#include "report.h"

static lanesort_status call_top_k(const void *args, const lanesort_exec *exec) {
    return lanesort_top_k(args, exec);
}

static bool choose_top(const settings *asked, device *chosen, array *keys, array *indices) {
    int axis = 0;
    if (!array_find_axis(keys, asked->axis, &axis) || (keys->rank == 0 && !array_flatten(keys))) return false;
    array values = *keys;
    if (values.shape[axis] > asked->k) values.shape[axis] = asked->k;
    if ((indices && !array_allocate_like(indices, &values, LANESORT_INT64)) || !array_allocate(&values)) {
        return false;
    }

    const axis_view view = array_view_axis(keys, axis);
    lanesort_top_k_args args =
        LANESORT_TOP_K_ARGS(.key_type = keys->type, .length = view.length,
                            .k = view.length ? values.shape[axis] : 0, .keys = keys->data,
                            .keys_out = values.data, .indices_out = indices ? indices->data : NULL,
                            .smallest = asked->smallest, .layout = view.layout, .rows = view.rows,
                            .inner = view.inner);
    /* The CPU reads the keys about once, which is faster than copying them to a GPU. So only the results,
     * which are sorted, count towards the size at which a GPU pays. */
    const bool found =
        device_run(chosen, array_size(&values) + (indices ? array_size(indices) : 0), call_top_k, &args);
    array_free(keys);
    *keys = values;
    return found;
}

static int run_top(const settings *asked) {
    if (asked->k_given) return run_job(asked, "top", choose_top);
    report("say how many numbers to list, as in -k 10");
    return EXIT_USAGE;
}

const command COMMAND_TOP = {
    .name = "top",
    .summary = "list the largest or smallest numbers in a file",
    .description =
        "Lists the K largest numbers in FILE, or in standard input if FILE is '-' or left out, in order.\n"
        "FILE is a .npy array, raw binary (with --type), or text with one number a line.\n"
        "Of equal keys the earliest are chosen, and NaNs are chosen last.\n",
    .examples =
        "  lanesort top -k 100 scores.npy -o best.npy --indices places.npy\n"
        "  lanesort top -k 10 --smallest latencies.txt\n",
    .options = (const option *const[]){&OPTION_K, &OPTION_SMALLEST, &OPTION_OUTPUT, &OPTION_INDICES,
                                       &OPTION_AXIS, &OPTION_FLATTEN, NULL},
    .reads_file = true,
    .run = run_top,
};
