// lanesort top
#include "job.h"
#include "report.h"

static lanesort_status call_top_k(const void *args, const lanesort_exec *exec) {
    return lanesort_top_k(args, exec);
}

static bool choose_top(job *work) {
    const settings *asked = work->asked;
    array *keys = work->input.columns, *indices = work->indices;
    if (indices && asked->column_count > 1) {
        if (!sort_keys(work)) return false;
        if (indices->shape[0] > asked->k) indices->shape[0] = asked->k;
        return true;
    }
    int axis = 0;
    if (!array_find_axis(keys, asked->axis, &axis) || (keys->rank == 0 && !array_flatten(keys))) return false;
    array values = *keys;
    if (values.shape[axis] > asked->k) values.shape[axis] = asked->k;
    if ((indices && !array_allocate_like(indices, &values)) || !array_allocate(&values)) {
        return false;
    }

    const axis_view view = array_view_axis(keys, axis);
    lanesort_top_k_args args =
        LANESORT_TOP_K_ARGS(.key_type = keys->type, .index_type = indices ? indices->type : 0,
                            .length = view.length, .k = view.length ? values.shape[axis] : 0,
                            .keys = keys->data, .keys_out = values.data,
                            .indices_out = indices ? indices->data : NULL,
                            .smallest = !is_descending(asked, 0), .layout = view.layout, .rows = view.rows,
                            .inner = view.inner);
    // The CPU reads the keys about once, which is faster than copying them to a GPU. So only the results,
    // which are sorted, count towards the size at which a GPU pays.
    const bool found = device_run(&work->chosen, array_size(&values) + (indices ? array_size(indices) : 0),
                                  call_top_k, &args);
    array_free(keys);
    *keys = values;
    return found;
}

static int run_top(const settings *asked) {
    settings directed = *asked;
    directed.descending = !asked->smallest;
    if (asked->k_given) return run_job(&directed, "top", USE_ROWS, choose_top);
    report("say how many numbers to list, as in -k 10");
    return EXIT_USAGE;
}

static bool set_k(settings *asked, const char *value) {
    long long k = 0;
    asked->k_given = parse_integer(value, 0, INT64_MAX, &k);
    asked->k = (uint64_t)k;
    return asked->k_given;
}

static const option K = {"-k", "K", "how many to list (required); all if there are fewer", "a count",
                         .set = set_k};
static const option SMALLEST = {"--smallest", .help = "list the smallest instead",
                                .flag = offsetof(settings, smallest)};

const command COMMAND_TOP = {
    .name = "top",
    .summary = "list the largest or smallest numbers, or their rows",
    .description =
        "Lists the K largest numbers in FILE, or in standard input if FILE is '-' or left out, in "
        "order.\n" ABOUT_FILE
        "Of equal keys the earliest are chosen, and NaNs and missing cells are chosen last.\n",
    .examples =
        "  lanesort top -k 100 scores.npy -o best.npy --indices places.npy\n"
        "  lanesort top -k 10 --smallest requests.csv --column latency\n",
    .options = (const option *const[]){&K, &SMALLEST, &OPTION_COLUMNS, &OPTION_INDICES, &OPTION_AXIS, NULL},
    .reads_file = true,
    .run = run_top,
};
