// lanesort_kth and its workspace query.
#include <inttypes.h>

#include "api/arguments.h"
#include "api/arrays.h"
#include "api/call.h"
#include "api/sized_struct.h"
#include "core/types.h"

static lanesort_status read_layout(kth_job *job, const lanesort_kth_args *args) {
    const lanesort_layout layout = args->layout;
    const lanesort_layout last = args->commonest ? LANESORT_LAYOUT_AXIS : LANESORT_LAYOUT_SEGMENTS;
    const uint32_t width = job->order.width;
    RETURN_IF_FAILED(read_shape(&job->in, layout, last, args->rows, args->length, args->inner, width));
    RETURN_IF_FAILED(read_row_stride(&job->in, layout, args->row_stride, width, "row_stride"));
    const bool has_segments = layout == LANESORT_LAYOUT_SEGMENTS;
    RETURN_IF_FAILED(check_unused(args->offset_type && !has_segments, "offset_type", layout));
    RETURN_IF_FAILED(check_unused(args->segments && !has_segments, "segments", layout));
    RETURN_IF_FAILED(check_unused(args->offsets && !has_segments, "offsets", layout));

    const uint64_t outputs = capped_product(job->count, outputs_per_place(job));
    job->out = (array_shape){has_segments ? args->segments : job->in.rows, outputs, job->in.inner,
                             capped_product(outputs, job->in.inner)};
    if (!array_fits(flat_shape(outputs), 8) || !array_fits(job->out, 8)) {
        return REFUSE("count is %" PRIu64 ", which makes outputs of over 2^56 bytes", job->count);
    }
    return read_offsets(&job->offset_width, args->offset_type, args->segments, args->offsets);
}

static lanesort_status read_commonest(kth_job *job, const lanesort_kth_args *args) {
    if (args->count || args->places || args->place_type || args->places_per_row || args->places_on_host) {
        return REFUSE("commonest is set, so count and the fields of places must be 0");
    }
    if (args->length > (uint64_t)1 << 32) {
        return REFUSE("length is %" PRIu64 ", but commonest takes at most 2^32", args->length);
    }
    job->kind = PLACE_COMMONEST;
    job->count = 1;
    return LANESORT_OK;
}

static lanesort_status read_places(kth_job *job, const lanesort_kth_args *args) {
    const lanesort_type type = args->place_type;
    if (args->places_per_row && args->places_on_host) {
        return REFUSE("places_on_host is set, but places_per_row must lie with the keys");
    }
    if (type != LANESORT_FLOAT32 && type != LANESORT_FLOAT64) {
        if (args->skip_nans || args->rounding || args->weights_out) {
            return REFUSE("skip_nans, rounding or weights_out is set, but place_type is no float");
        }
        return args->commonest ? read_commonest(job, args)
                               : read_integer_type(&job->place_width, type, "place_type");
    }
    if ((unsigned)args->rounding > LANESORT_ROUNDING_BOTH) {
        return REFUSE("rounding is %d, which names no rounding", (int)args->rounding);
    }
    if (args->nan_largest) return REFUSE("nan_largest is set, but quantiles take NaNs last");
    job->kind = PLACE_QUANTILE;
    job->place_width = (uint32_t)lanesort_type_size(type);
    return args->commonest ? read_commonest(job, args) : LANESORT_OK;
}

static array_shape shape_of_row_places(const kth_job *job) {
    return (array_shape){job->out.rows, job->count, job->in.inner, job->count * job->in.inner};
}

static lanesort_status read_arrays(api_call *call, const lanesort_kth_args *args) {
    kth_job *job = &call->job.kth;
    const uint32_t width = job->order.width;
    RETURN_IF_FAILED(read_integer_type(&job->index_width, args->index_type, "index_type"));
    if (args->indices_out) RETURN_IF_FAILED(check_index_range(job->index_width, args->length));
    RETURN_IF_FAILED(
        call_add(call, rows_of("keys", ARRAY_READ, &job->keys, job->in, width, &job->in.stride)));

    const array_shape row_places = shape_of_row_places(job);
    job_array places = array_of("places", ARRAY_READ, &job->places,
                                job->per_row ? row_places : flat_shape(job->count), job->place_width);
    places.stays_on_host = job->on_host;
    if (!args->commonest) RETURN_IF_FAILED(call_add(call, places));
    if (args->offsets) {
        RETURN_IF_FAILED(call_add(call, array_of("offsets", ARRAY_READ, &job->offsets,
                                                 flat_shape(args->segments + 1), job->offset_width)));
    }
    RETURN_IF_FAILED(call_add(call, array_of("keys_out", ARRAY_WRITTEN, &job->keys_out, job->out, width)));
    RETURN_IF_FAILED(call_add(
        call, array_of("indices_out", ARRAY_WRITTEN, &job->indices_out, job->out, job->index_width)));
    RETURN_IF_FAILED(call_add(
        call, array_of("weights_out", ARRAY_WRITTEN, &job->weights_out, row_places, job->place_width)));
    const bool may_be_bad = kth_has_outputs(job) && (job->offsets || (job->places && !job->on_host));
    return call_add_status(call, args->status_out, &job->status_out, may_be_bad);
}

static lanesort_status read_call(api_call *call, const lanesort_kth_args *given, const lanesort_exec *exec) {
    lanesort_kth_args args;
    kth_job *job = &call->job.kth;
    RETURN_IF_FAILED(call_begin(call, OPERATION_KTH, exec));
    RETURN_IF_FAILED(
        read_sized_struct(&args, sizeof args, SIZE_THROUGH(lanesort_kth_args, status_out), given, "args"));
    RETURN_IF_FAILED(check_key_type(args.key_type, "key_type"));
    *job = (kth_job){
        .order = key_order_for(args.key_type, args.descending, args.nan_largest),
        .keys = args.keys,
        .keys_out = args.keys_out,
        .indices_out = args.indices_out,
        .weights_out = args.weights_out,
        .places = args.places,
        .count = args.count,
        .rounding = args.rounding,
        .per_row = args.places_per_row,
        .on_host = args.places_on_host,
        .skips_nans = args.skip_nans,
        .offsets = args.offsets,
    };
    RETURN_IF_FAILED(read_places(job, &args));
    RETURN_IF_FAILED(read_layout(job, &args));
    RETURN_IF_FAILED(read_arrays(call, &args));
    call->has_work = job->status_out || kth_has_outputs(job);
    return LANESORT_OK;
}

static lanesort_status check_host_places(const kth_job *job) {
    const uint64_t count = job->per_row ? element_count(shape_of_row_places(job)) : job->count;
    for (uint64_t i = 0; job->places && i < count; i++) {
        const uint64_t bits = place_bits(job, i);
        if (!is_bad_place(job, bits)) continue;
        if (job->kind == PLACE_QUANTILE) {
            return REFUSE("places[%" PRIu64 "] is %g, but a quantile lies in [0, 1]", i,
                          quantile_of(job, bits));
        }
        return REFUSE("places[%" PRIu64 "] is %" PRId64 ", outside [0, length) for length %" PRIu64, i,
                      (int64_t)bits, job->in.length);
    }
    return LANESORT_OK;
}

lanesort_status lanesort_kth(const lanesort_kth_args *args, const lanesort_exec *exec) {
    api_call call;
    const kth_job *job = &call.job.kth;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    RETURN_IF_FAILED(check_overlaps(&call.job, &call.exec));
    const bool on_host = call.exec.memory == LANESORT_MEMORY_HOST;
    if (on_host || job->on_host) RETURN_IF_FAILED(check_host_places(job));
    if (on_host && job->offsets)
        RETURN_IF_FAILED(check_host_offsets(job->offsets, job->offset_width, job->out.rows, job->in.length));
    return call_run(&call);
}

lanesort_status lanesort_kth_workspace_size(const lanesort_kth_args *args, const lanesort_exec *exec,
                                            size_t *size_out) {
    api_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    return call_workspace_size(&call, size_out);
}
