// lanesort quantile
#include <math.h>

#include "job.h"
#include "report.h"
#include "text/charconv.h"

static lanesort_status call_kth(const void *args, const lanesort_exec *exec) {
    return lanesort_kth(args, exec);
}

// Replaces `count` places in each row's sort with the bits of the keys there.
static bool find_places(job *work, uint64_t rows, uint64_t length, uint64_t *places, size_t count) {
    const array *keys = work->input.columns;
    array found = {.type = keys->type, .rank = 2, .shape = {rows, count}};
    if (!array_allocate(&found)) return false;
    const lanesort_kth_args args =
        LANESORT_KTH_ARGS(.key_type = keys->type, .length = length, .keys = keys->data,
                          .keys_out = found.data, .count = count, .places = places, .places_per_row = true,
                          .layout = LANESORT_LAYOUT_ROWS, .rows = rows);
    const bool succeeded = device_run(&work->chosen, array_size(keys), call_kth, &args);
    for (uint64_t i = 0; succeeded && i < rows * count; i++) places[i] = array_get(&found, i);
    array_free(&found);
    return succeeded;
}

// The place of the last key of a row's sort that is neither missing nor a NaN, or 0.
static uint64_t last_place(const array *keys, uint64_t row, uint64_t length) {
    uint64_t count = is_float(keys->type) ? 0 : length - keys->means.missing_count;
    for (uint64_t i = 0; is_float(keys->type) && i < length; i++) {
        if (!isnan(float_value(array_get(keys, row * length + i), keys->type))) count++;
    }
    return count > 0 ? count - 1 : 0;
}

// Where a quantile lies, perhaps between two places.
static double place_of(double probability, uint64_t last, quantile_method method) {
    const double place = (double)last * probability;
    if (method == MIDPOINT) return (floor(place) + ceil(place)) / 2;
    return method == LOWER     ? floor(place)
           : method == HIGHER  ? ceil(place)
           : method == NEAREST ? rint(place)
                               : place;
}

static double value_of(uint64_t bits, lanesort_type type) {
    return is_float(type) ? float_value(bits, type) : is_signed(type) ? (double)(int64_t)bits : (double)bits;
}

// NumPy's arithmetic, step by step, except where that overflows or makes a NaN of one infinity.
static double interpolate(uint64_t low_bits, uint64_t high_bits, double weight, lanesort_type type) {
    const double low = value_of(low_bits, type), high = value_of(high_bits, type);
    const double gap =
        is_float(type) ? float_value(float_bits(high - low, type), type) : (double)(high_bits - low_bits);
    if (low_bits == high_bits) return low;
    if (!isfinite(gap)) return low * (1 - weight) + high * weight;
    return weight < 0.5 ? low + gap * weight : high - gap * (1 - weight);
}

// Fills `results`, whose first axis counts the probabilities. `places` has room for two a result.
static bool compute_rows(job *work, uint64_t length, array *results, uint64_t *places, double *weights) {
    const array *keys = work->input.columns;
    const size_t count = work->asked->probability_count, size = lanesort_type_size(results->type);
    const uint64_t rows = array_count(results) / count;
    for (uint64_t i = 0, last = 0; i < rows * count; i++) {
        if (i % count == 0) last = last_place(keys, i / count, length);
        const double place = place_of(work->asked->probabilities[i % count], last, work->asked->method);
        places[2 * i] = (uint64_t)place;
        places[2 * i + 1] = (uint64_t)ceil(place);
        weights[i] = place - floor(place);
    }
    if (!find_places(work, rows, length, places, 2 * count)) return false;
    for (uint64_t i = 0; i < rows * count; i++) {
        uint64_t bits = places[2 * i];
        if (keys->means.time) {
            bits += (uint64_t)round((double)(places[2 * i + 1] - bits) * weights[i]);
        } else if (work->asked->method <= MIDPOINT) {
            bits = float_bits(interpolate(bits, places[2 * i + 1], weights[i], keys->type), LANESORT_FLOAT64);
        }
        memcpy((char *)results->data + (i % count * rows + i / count) * size, &bits, size);
    }
    return true;
}

static bool find_quantiles(job *work) {
    const settings *asked = work->asked;
    array *keys = work->input.columns;
    int axis = 0;
    if ((!asked->axis_given || keys->rank == 0) && !array_flatten(keys)) return false;
    if (!array_find_axis(keys, asked->axis, &axis) || !array_move_axis(keys, axis, keys->rank - 1))
        return false;
    const uint64_t length = keys->shape[keys->rank - 1];
    if (length == keys->means.missing_count) return FAIL("there are no numbers to take a quantile of");

    array results = *keys;
    if (asked->method <= MIDPOINT && !keys->means.time) results.type = LANESORT_FLOAT64;
    results.means.missing_count = 0;
    results.shape[0] = asked->probability_count;
    memcpy(results.shape + 1, keys->shape, (size_t)(keys->rank - 1) * sizeof keys->shape[0]);
    uint64_t *places = NULL;
    double *weights = NULL;
    const bool found = array_allocate(&results) &&
                       resize(&places, 2 * array_count(&results) * sizeof *places) &&
                       resize(&weights, array_count(&results) * sizeof *weights) &&
                       compute_rows(work, length, &results, places, weights);
    free(places);
    free(weights);
    array_free(keys);
    *keys = results;
    return found;
}

static int run_quantile(const settings *asked) {
    if (asked->probability_count > 0) return run_job(asked, "select", USE_ESTIMATES, find_quantiles);
    report("say which quantiles to find, as in -q 0.5,0.99");
    return EXIT_USAGE;
}

static bool add_probabilities(settings *asked, const char *value) {
    for (char *end = NULL; asked->probability_count < MAX_PROBABILITIES; value = end + 1) {
        const double probability = strtod(value, &end);
        if (end == value || !(probability >= 0 && probability <= 1)) return false;
        asked->probabilities[asked->probability_count++] = probability;
        if (*end != ',') return *end == '\0';
    }
    return FAIL("at most %d quantiles can be asked for", MAX_PROBABILITIES);
}

static bool set_method(settings *asked, const char *value) {
    static const char *const names[] = {"linear", "midpoint", "lower", "higher", "nearest"};
    for (asked->method = LINEAR; asked->method <= NEAREST; asked->method++) {
        if (strcmp(value, names[asked->method]) == 0) return true;
    }
    return false;
}

static const option Q = {"-q", "P[,P...]", "the probabilities (required); it may be repeated",
                         "probabilities from 0 to 1, such as 0.5,0.99", .set = add_probabilities};
static const option METHOD = {"--method", "METHOD",
                              "linear (the default), lower, higher, nearest or midpoint",
                              "linear, lower, higher, nearest or midpoint", .set = set_method};
static const option AXIS = {"--axis", "N", "work along this axis of a .npy array (default: all keys)",
                            "an integer", .set = set_axis};

const command COMMAND_QUANTILE = {
    .name = "quantile",
    .summary = "find the median or other quantiles",
    .description =
        "Finds quantiles of the numbers in FILE, or in standard input if FILE is '-' or left "
        "out.\n" ABOUT_FILE "NaNs and missing cells are passed over, as by NumPy's nanquantile.\n",
    .examples =
        "  lanesort quantile -q 0.5,0.99 requests.csv --column latency\n"
        "  lanesort quantile -q 0.5 frames.npy --axis 0 --method lower -o median.npy\n",
    .options = (const option *const[]){&Q, &METHOD, &OPTION_COLUMN, &AXIS, NULL},
    .reads_file = true,
    .run = run_quantile,
};
