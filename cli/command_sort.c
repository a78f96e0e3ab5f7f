/* lanesort sort */
#include "job.h"

static lanesort_status call_sort(const void *args, const lanesort_exec *exec) {
    return lanesort_sort(args, exec);
}

static bool sort_keys(const settings *asked, device *chosen, array *keys, array *indices) {
    int axis = 0;
    if (!array_find_axis(keys, asked->axis, &axis)) return false;
    if (indices && !array_allocate_like(indices, keys, LANESORT_INT64)) return false;

    const axis_view view = array_view_axis(keys, axis);
    lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = keys->type, .length = view.length, .keys = keys->data,
                           .keys_out = keys->data, .indices_out = indices ? indices->data : NULL,
                           .descending = asked->descending, .layout = view.layout, .rows = view.rows,
                           .inner = view.inner);
    return device_run(chosen, array_size(keys) + (indices ? array_size(indices) : 0), call_sort, &args);
}

static int run_sort(const settings *asked) { return run_job(asked, "sort", sort_keys); }

const command COMMAND_SORT = {
    .name = "sort",
    .summary = "sort the numbers in a file",
    .description =
        "Sorts the numbers in FILE, or in standard input if FILE is '-' or left out.\n"
        "FILE is a .npy array, raw binary (with --type), or text with one number a line.\n"
        "Equal keys keep their order and NaNs come last, in both directions.\n",
    .examples =
        "  lanesort sort keys.npy -o sorted.npy --indices order.npy\n"
        "  lanesort sort samples.bin --type float32 --descending -o sorted.txt\n"
        "  echo 3 1 2 | lanesort sort\n",
    .options = (const option *const[]){&OPTION_OUTPUT, &OPTION_INDICES, &OPTION_DESCENDING, &OPTION_AXIS,
                                       &OPTION_FLATTEN, NULL},
    .reads_file = true,
    .run = run_sort,
};
