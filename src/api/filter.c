// lanesort_filter_logits and its workspace query.
#include <inttypes.h>

#include "api/arguments.h"
#include "api/arrays.h"
#include "api/call.h"
#include "api/sized_struct.h"
#include "core/types.h"

static lanesort_status read_layout(filter_job *job, const lanesort_filter_logits_args *args) {
    const lanesort_layout rows = LANESORT_LAYOUT_ROWS;
    const uint32_t width = job->order.width;
    if (args->length > INT32_MAX)
        return REFUSE("length is %" PRIu64 ", but must be below 2^31", args->length);
    RETURN_IF_FAILED(read_shape(&job->in, rows, rows, args->rows, args->length, 0, width));
    job->out = job->in;
    RETURN_IF_FAILED(read_row_stride(&job->in, rows, args->row_stride, width, "row_stride"));
    RETURN_IF_FAILED(read_row_stride(&job->out, rows, args->out_row_stride, width, "out_row_stride"));
    if (args->logits_out && args->logits_out == args->logits && job->in.stride != job->out.stride) {
        return REFUSE("logits_out is logits, but out_row_stride differs from row_stride");
    }
    return LANESORT_OK;
}

static lanesort_status add_parameter(api_call *call, const char *name, bool has_number, bool has_array,
                                     void *pointer, uint32_t width) {
    if (!has_array) return LANESORT_OK;
    if (has_number) return REFUSE("%s and %s are both set", name + strlen("row_"), name);
    return call_add(call, array_of(name, ARRAY_READ, pointer, flat_shape(call->job.filter.in.rows), width));
}

static lanesort_status read_parameters(api_call *call, const lanesort_filter_logits_args *args) {
    filter_job *job = &call->job.filter;
    job->top_k = args->top_k && args->top_k < args->length ? args->top_k : args->length;
    job->top_p = args->top_p == 0 ? 1 : args->top_p;
    job->temperature = args->temperature == 0 ? 1 : args->temperature;
    if (!is_probability(job->top_p)) return REFUSE("top_p is %g, outside [0, 1]", (double)job->top_p);
    if (!is_temperature(job->temperature)) {
        return REFUSE("temperature is %g, but must be positive and finite", (double)job->temperature);
    }
    RETURN_IF_FAILED(read_integer_type(&job->top_k_width, args->top_k_type, "top_k_type"));
    RETURN_IF_FAILED(
        add_parameter(call, "row_top_k", args->top_k, job->row_top_k, &job->row_top_k, job->top_k_width));
    RETURN_IF_FAILED(
        add_parameter(call, "row_top_p", args->top_p != 0, job->row_top_p, &job->row_top_p, sizeof(float)));
    return add_parameter(call, "row_temperature", args->temperature != 0, job->row_temperature,
                         &job->row_temperature, sizeof(float));
}

static lanesort_status read_call(api_call *call, const lanesort_filter_logits_args *given,
                                 const lanesort_exec *exec) {
    lanesort_filter_logits_args args;
    filter_job *job = &call->job.filter;
    RETURN_IF_FAILED(call_begin(call, OPERATION_FILTER, exec));
    RETURN_IF_FAILED(read_sized_struct(&args, sizeof args,
                                       SIZE_THROUGH(lanesort_filter_logits_args, status_out), given, "args"));
    const lanesort_type type = args.logit_type;
    if (type != LANESORT_FLOAT32 && type != LANESORT_FLOAT16 && type != LANESORT_BFLOAT16) {
        return REFUSE("logit_type is %d, but must be float32, float16 or bfloat16", (int)type);
    }
    *job = (filter_job){
        .order = key_order_for(type, true, true),
        .logits = args.logits,
        .logits_out = args.logits_out,
        .row_top_k = args.row_top_k,
        .row_top_p = args.row_top_p,
        .row_temperature = args.row_temperature,
    };
    RETURN_IF_FAILED(read_layout(job, &args));
    if (!job->logits_out && has_elements(job->out)) return REFUSE("logits_out is NULL");
    const uint32_t width = job->order.width;
    RETURN_IF_FAILED(
        call_add(call, rows_of("logits", ARRAY_READ, &job->logits, job->in, width, &job->in.stride)));
    RETURN_IF_FAILED(call_add(call, rows_of("logits_out", ARRAY_WRITTEN_OR_IN_PLACE, &job->logits_out,
                                            job->out, width, &job->out.stride)));
    RETURN_IF_FAILED(read_parameters(call, &args));
    const bool may_be_bad =
        has_elements(job->in) && (job->row_top_k || job->row_top_p || job->row_temperature);
    RETURN_IF_FAILED(call_add_status(call, args.status_out, &job->status_out, may_be_bad));
    call->has_work = job->status_out || has_elements(job->in);
    return LANESORT_OK;
}

static lanesort_status check_host_parameters(const filter_job *job, uint64_t row) {
    const int64_t top_k = job->row_top_k ? integer_at(job->row_top_k, job->top_k_width, row) : 1;
    if (top_k < 1) return REFUSE("row_top_k[%" PRIu64 "] is %" PRId64 ", but must be at least 1", row, top_k);
    if (job->row_top_p && !is_probability(job->row_top_p[row])) {
        return REFUSE("row_top_p[%" PRIu64 "] is %g, outside [0, 1]", row, (double)job->row_top_p[row]);
    }
    if (!job->row_temperature || is_temperature(job->row_temperature[row])) return LANESORT_OK;
    return REFUSE("row_temperature[%" PRIu64 "] is %g, but must be positive and finite", row,
                  (double)job->row_temperature[row]);
}

lanesort_status lanesort_filter_logits(const lanesort_filter_logits_args *args, const lanesort_exec *exec) {
    api_call call;
    const filter_job *job = &call.job.filter;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    RETURN_IF_FAILED(check_overlaps(&call.job, &call.exec));
    const bool checks = call.exec.memory == LANESORT_MEMORY_HOST && has_elements(job->in);
    for (uint64_t row = 0; checks && row < job->in.rows; row++)
        RETURN_IF_FAILED(check_host_parameters(job, row));
    return call_run(&call);
}

lanesort_status lanesort_filter_logits_workspace_size(const lanesort_filter_logits_args *args,
                                                      const lanesort_exec *exec, size_t *size_out) {
    api_call call;
    RETURN_IF_FAILED(read_call(&call, args, exec));
    return call_workspace_size(&call, size_out);
}
