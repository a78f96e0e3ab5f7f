// The operations as XLA calls them. An axis counts from the end, since vmap puts its dimensions in front.
// Exported JAX programs store the order of each operation's buffers and options, so it must not change.
#include <stdlib.h>
#include <string.h>

#include "../layout.h"
#include "frame.h"

DEFINE_OPERATION(sort);
DEFINE_OPERATION(lexsort);
DEFINE_OPERATION(unique);
DEFINE_OPERATION(top_k);
DEFINE_OPERATION(kth);
DEFINE_OPERATION(filter_logits);

static lanesort_layout describe_axis(const xla_array *keys, int64_t from_end, uint64_t *length,
                                     uint64_t *rows, uint64_t *inner) {
    const int64_t axis = keys->ndim + from_end;
    const row_layout layout = {.rows = (int64_t)xla_extent(keys, 0, axis),
                               .inner = (int64_t)xla_extent(keys, axis + 1, keys->ndim)};
    *length = (uint64_t)keys->shape[axis];
    return layout_describe(&layout, rows, inner);
}

// Operands: keys, offsets, payloads. Results: status, values, indices, payloads. Options: the axis, and each
// payload's bytes for a key.
static xla_error *serve_sort(xla_call *call) {
    const xla_array keys = xla_take(&call->operands), offsets = xla_take(&call->operands);
    if (!keys.data && !offsets.data) return NULL;
    lanesort_sort_args args = LANESORT_SORT_ARGS(.key_type = keys.type, .keys = keys.data);
    set_sort_flags(&args, (long)call->flags);
    args.status_out = xla_take(&call->results).data;
    args.keys_out = xla_take(&call->results).data;
    args.indices_out = xla_take(&call->results).data;
    args.layout = describe_axis(&keys, call->options[0], &args.length, &args.rows, &args.inner);
    if (offsets.data) {
        args.layout = LANESORT_LAYOUT_SEGMENTS;
        args.offsets = offsets.data;
        args.offset_type = offsets.type;
        args.segments = xla_size(&offsets) - 1;
    }

    args.payload_count = call->option_count - 1;
    lanesort_payload *payloads = calloc(args.payload_count + 1, sizeof *payloads);
    if (!payloads) return xla_fail(call, XLA_RESOURCE_EXHAUSTED, "no memory for the list of payloads");
    for (size_t i = 0; i < args.payload_count; i++) {
        payloads[i] = (lanesort_payload)LANESORT_PAYLOAD(.element_size = (size_t)call->options[1 + i]);
        payloads[i].in = xla_take(&call->operands).data;
        payloads[i].out = xla_take(&call->results).data;
    }
    args.payloads = payloads;
    xla_error *error = xla_run(call, &sort, &args);
    free(payloads);
    return error;
}

// Operands: the columns, of which the first leads. Results: indices. Options: each column's flags.
static xla_error *serve_lexsort(xla_call *call) {
    lanesort_column *columns = calloc(call->option_count, sizeof *columns);
    if (!columns) return xla_fail(call, XLA_RESOURCE_EXHAUSTED, "no memory for the list of columns");
    for (size_t i = 0; i < call->option_count; i++) {
        const xla_array keys = xla_take(&call->operands);
        columns[i] = (lanesort_column)LANESORT_COLUMN(.key_type = keys.type, .keys = keys.data);
        columns[i].descending = call->options[i] & FLAG_DESCENDING;
        columns[i].nan_largest = call->options[i] & FLAG_NAN_LARGEST;
    }
    const xla_array indices = xla_take(&call->results);
    const lanesort_lexsort_args args =
        LANESORT_LEXSORT_ARGS(.index_type = indices.type, .length = xla_size(&indices), .columns = columns,
                              .column_count = call->option_count, .indices_out = indices.data);
    xla_error *error = xla_run(call, &lexsort, &args);
    free(columns);
    return error;
}

// Operands: a vector or a matrix of keys. Results: status, values, first indices, inverse, counts, order,
// offsets, count.
static xla_error *serve_unique(xla_call *call) {
    const xla_array keys = xla_take(&call->operands);
    lanesort_unique_args args = LANESORT_UNIQUE_ARGS(.key_type = keys.type, .keys = keys.data);
    set_unique_flags(&args, (long)call->flags);
    args.length = (uint64_t)keys.shape[keys.ndim - 1];
    if (keys.ndim > 1) {
        args.layout = LANESORT_LAYOUT_ROWS;
        args.rows = (uint64_t)keys.shape[0];
    }
    args.status_out = xla_take(&call->results).data;
    const xla_array values = xla_take(&call->results);
    args.keys_out = values.data;
    args.capacity = xla_extent(&values, 0, values.ndim > 0);
    args.first_indices_out = xla_take(&call->results).data;
    args.inverse_out = xla_take(&call->results).data;
    args.counts_out = xla_take(&call->results).data;
    args.indices_out = xla_take(&call->results).data;
    args.offsets_out = xla_take(&call->results).data;
    args.count_out = xla_take(&call->results).data;
    return xla_run(call, &unique, &args);
}

// Operands: keys, and lengths or offsets. Results: status, values, indices. Options: the axis.
static xla_error *serve_top_k(xla_call *call) {
    const xla_array keys = xla_take(&call->operands), limits = xla_take(&call->operands);
    lanesort_top_k_args args = LANESORT_TOP_K_ARGS(.key_type = keys.type, .keys = keys.data);
    set_top_k_flags(&args, (long)call->flags);
    args.status_out = xla_take(&call->results).data;
    const xla_array values = xla_take(&call->results);
    if (!values.data && !limits.data) return NULL;
    args.keys_out = values.data;
    args.indices_out = xla_take(&call->results).data;
    args.k = (uint64_t)values.shape[values.ndim + call->options[0]];
    args.layout = describe_axis(&keys, call->options[0], &args.length, &args.rows, &args.inner);
    if (call->flags & FLAG_SEGMENTED) {
        args.layout = LANESORT_LAYOUT_SEGMENTS;
        args.offsets = limits.data;
        args.offset_type = limits.type;
        args.segments = xla_size(&limits) - 1;
    } else {
        args.lengths = limits.data;
        args.length_type = limits.type;
    }
    return xla_run(call, &top_k, &args);
}

// Operands: keys, offsets, places. Results: status, values, indices, weights. Options: the axis, the number
// of places, their type, and unless they are an operand, their bytes.
static xla_error *serve_kth(xla_call *call) {
    const xla_array keys = xla_take(&call->operands), offsets = xla_take(&call->operands);
    const xla_array places = xla_take(&call->operands);
    lanesort_kth_args args = LANESORT_KTH_ARGS(.key_type = keys.type, .keys = keys.data);
    set_kth_flags(&args, (long)call->flags);
    args.status_out = xla_take(&call->results).data;
    args.keys_out = xla_take(&call->results).data;
    if (!args.keys_out) return NULL;
    args.indices_out = xla_take(&call->results).data;
    args.weights_out = xla_take(&call->results).data;
    args.count = (uint64_t)call->options[1];
    args.place_type = (lanesort_type)call->options[2];
    args.places = places.data ? places.data : (const void *)&call->options[3];
    args.places_on_host = !places.data;
    args.places_per_row = places.ndim > 1;
    args.layout = describe_axis(&keys, call->options[0], &args.length, &args.rows, &args.inner);
    if (offsets.data) {
        args.layout = LANESORT_LAYOUT_SEGMENTS;
        args.offsets = offsets.data;
        args.offset_type = offsets.type;
        args.segments = xla_size(&offsets) - 1;
    }
    return xla_run(call, &kth, &args);
}

// Operands: logits, and each row's top_k, top_p and temperature. Results: status, logits. Options: top_k, and
// the bytes of top_p and temperature.
static xla_error *serve_filter_logits(xla_call *call) {
    const xla_array logits = xla_take(&call->operands), row_top_k = xla_take(&call->operands);
    if (!logits.data) return NULL;
    float numbers[2];
    memcpy(numbers, &call->options[1], sizeof numbers);
    lanesort_filter_logits_args args =
        LANESORT_FILTER_LOGITS_ARGS(.logit_type = logits.type, .top_k_type = row_top_k.type,
                                    .rows = xla_extent(&logits, 0, logits.ndim - 1),
                                    .length = (uint64_t)logits.shape[logits.ndim - 1], .logits = logits.data,
                                    .top_k = (uint64_t)call->options[0], .top_p = numbers[0],
                                    .temperature = numbers[1], .row_top_k = row_top_k.data);
    args.row_top_p = xla_take(&call->operands).data;
    args.row_temperature = xla_take(&call->operands).data;
    args.status_out = xla_take(&call->results).data;
    args.logits_out = xla_take(&call->results).data;
    return xla_run(call, &filter_logits, &args);
}

// XLA tells a handler nothing of its platform, so each operation has one for each.
#define DEFINE_HANDLERS(name)                                 \
    static xla_error *name##_on_cpu(const xla_frame *frame) { \
        return xla_handle(frame, false, serve_##name);        \
    }                                                         \
    static xla_error *name##_on_gpu(const xla_frame *frame) { return xla_handle(frame, true, serve_##name); }

DEFINE_HANDLERS(sort)
DEFINE_HANDLERS(lexsort)
DEFINE_HANDLERS(unique)
DEFINE_HANDLERS(top_k)
DEFINE_HANDLERS(kth)
DEFINE_HANDLERS(filter_logits)

PyObject *python_xla_handlers(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
#define ENTRY(name) #name, (Py_ssize_t)name##_on_cpu, (Py_ssize_t)name##_on_gpu
    return Py_BuildValue("{s(nn)s(nn)s(nn)s(nn)s(nn)s(nn)}", ENTRY(sort), ENTRY(lexsort), ENTRY(unique),
                         ENTRY(top_k), ENTRY(kth), ENTRY(filter_logits));
}
