// lanesort sort
#include "job.h"

static lanesort_status call_sort(const void *args, const lanesort_exec *exec) {
    return lanesort_sort(args, exec);
}

static lanesort_status call_lexsort(const void *args, const lanesort_exec *exec) {
    return lanesort_lexsort(args, exec);
}

static bool sort_by_columns(job *work) {
    const size_t count = work->asked->column_count;
    const array *keys = work->input.columns, *indices = work->indices;
    lanesort_column columns[MAX_COLUMNS];
    uint64_t bytes = array_size(indices);
    for (size_t i = 0; i < count; i++) {
        columns[i] = (lanesort_column)LANESORT_COLUMN(.key_type = keys[i].type, .keys = keys[i].data,
                                                      .descending = is_descending(work->asked, i));
        bytes += array_size(&keys[i]);
    }
    lanesort_lexsort_args args =
        LANESORT_LEXSORT_ARGS(.index_type = indices->type, .length = keys->shape[0], .columns = columns,
                              .column_count = count, .indices_out = indices->data);
    return device_run(&work->chosen, bytes, call_lexsort, &args);
}

bool sort_keys(job *work) {
    array *keys = work->input.columns, *indices = work->indices;
    int axis = 0;
    if (!array_find_axis(keys, work->asked->axis, &axis)) return false;
    if (indices && !array_allocate_like(indices, keys)) return false;
    if (indices && work->asked->column_count > 1) return sort_by_columns(work);

    const axis_view view = array_view_axis(keys, axis);
    lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = keys->type, .index_type = indices ? indices->type : 0,
                           .length = view.length, .keys = keys->data, .keys_out = keys->data,
                           .indices_out = indices ? indices->data : NULL,
                           .descending = is_descending(work->asked, 0), .layout = view.layout,
                           .rows = view.rows, .inner = view.inner);
    return device_run(&work->chosen, array_size(keys) + (indices ? array_size(indices) : 0), call_sort,
                      &args);
}

static int run_sort(const settings *asked) { return run_job(asked, "sort", USE_ROWS, sort_keys); }

static const option DESCENDING = {"--descending", .help = "put the largest key first",
                                  .flag = offsetof(settings, descending)};

const command COMMAND_SORT = {
    .name = "sort",
    .summary = "sort the numbers in a file, or the rows of a table",
    .description = "Sorts the numbers in FILE, or in standard input if FILE is '-' or left out.\n" ABOUT_FILE
                   "Equal keys keep their order and NaNs and missing cells come last, in both directions.\n",
    .examples =
        "  lanesort sort keys.npy -o sorted.npy --indices order.npy\n"
        "  lanesort sort samples.bin --type float32 --descending -o sorted.txt\n"
        "  lanesort sort sales.csv --column date --column price:desc\n"
        "  echo 3 1 2 | lanesort sort\n",
    .options = (const option *const[]){&OPTION_COLUMNS, &DESCENDING, &OPTION_INDICES, &OPTION_AXIS, NULL},
    .reads_file = true,
    .run = run_sort,
};
