// lanesort unique
#include "job.h"

static lanesort_status call_unique(const void *args, const lanesort_exec *exec) {
    return lanesort_unique(args, exec);
}

// Slices along an axis become rows once that axis is the slowest.
static bool arrange(const settings *asked, array *keys, int *axis) {
    *axis = 0;
    if (!asked->axis_given) return array_flatten(keys);
    return array_find_axis(keys, asked->axis, axis) &&
           (keys->rank == 0 ? array_flatten(keys) : array_move_axis(keys, *axis, 0));
}

// No more than the elements have bit patterns. Counts for all of many bytes would need eight times the
// input's memory, and slices without keys all tie, however many the header claims.
static uint64_t most_groups(uint64_t elements, uint64_t element_size) {
    const uint64_t patterns = element_size < sizeof patterns ? UINT64_C(1) << 8 * element_size : UINT64_MAX;
    return elements < patterns ? elements : patterns;
}

static bool find_distinct(job *work) {
    array *keys = work->input.columns, *counts = work->counts, *firsts = work->indices;
    int axis = 0;
    if (!arrange(work->asked, keys, &axis)) return false;
    const uint64_t elements = keys->shape[0];
    const uint64_t width = elements > 0 ? array_count(keys) / elements : 0;
    const uint64_t capacity = most_groups(elements, width * lanesort_type_size(keys->type));

    array values = *keys;
    values.shape[0] = capacity;
    if (counts) *counts = (array){.type = LANESORT_INT64, .rank = 1, .shape = {capacity}};
    if (firsts) *firsts = (array){.type = LANESORT_INT64, .rank = 1, .shape = {capacity}};
    if ((counts && !array_allocate(counts)) || (firsts && !array_allocate(firsts)) ||
        !array_allocate(&values))
        return false;

    uint64_t groups = capacity;
    lanesort_unique_args args =
        LANESORT_UNIQUE_ARGS(.key_type = keys->type, .length = elements, .keys = keys->data,
                             .count_out = &groups, .capacity = capacity, .keys_out = values.data,
                             .counts_out = counts ? counts->data : NULL,
                             .first_indices_out = firsts ? firsts->data : NULL, .unpadded = true);
    bool found = true;
    if (width == 0) {
        if (counts && capacity) *(uint64_t *)counts->data = elements;
    } else {
        if (keys->rank > 1) {
            args.layout = LANESORT_LAYOUT_ROWS;
            args.rows = elements;
            args.length = width;
        }
        found = device_run(&work->chosen, array_size(keys), call_unique, &args);
    }
    array_free(keys);
    *keys = values;
    keys->shape[0] = groups;
    if (counts) counts->shape[0] = groups;
    if (firsts) firsts->shape[0] = groups;
    return found && array_move_axis(keys, 0, axis);
}

static int run_unique(const settings *asked) { return run_job(asked, "unique", USE_VALUES, find_distinct); }

static bool set_counts(settings *asked, const char *value) {
    asked->second_output = value;
    asked->counts = true;
    return *value != '\0';
}

static const option COUNTS = {"--counts", "OUT2", "write how often each occurs to OUT2", "a file name",
                              .set = set_counts};
static const option SLICES = {"--axis", "N", "list distinct slices along this axis (default: single keys)",
                              "an integer", .set = set_axis};

const command COMMAND_UNIQUE = {
    .name = "unique",
    .summary = "list the distinct numbers in a file",
    .description =
        "Lists the distinct numbers in FILE, or in standard input if FILE is '-' or left out, "
        "ascending.\n" ABOUT_FILE "-0 equals 0, and all NaNs and missing cells are equal and come last.\n",
    .examples =
        "  lanesort unique ids.npy -o distinct.npy --counts counts.npy\n"
        "  lanesort unique voxels.npy --axis 0 -o occupied.npy\n"
        "  lanesort unique sales.csv --column date\n",
    .options = (const option *const[]){&OPTION_COLUMN, &COUNTS, &SLICES, NULL},
    .reads_file = true,
    .run = run_unique,
};
