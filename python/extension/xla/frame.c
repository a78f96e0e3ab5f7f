#include "frame.h"

#include <fenv.h>
#include <stdio.h>

// A size that includes padding serves too: XLA only refuses requests that are too small.
#define REQUEST(type, ...) \
    { .head = {.size = sizeof(type)}, __VA_ARGS__ }

enum { SCRATCH_ALIGNMENT = 16 };  // XLA refuses to promise much more, and the library needs none

xla_array xla_take(buffer_queue *queue) {
    static const lanesort_type types[] = {
        [XLA_PRED] = LANESORT_BOOL,     [XLA_S8] = LANESORT_INT8,     [XLA_S16] = LANESORT_INT16,
        [XLA_S32] = LANESORT_INT32,     [XLA_S64] = LANESORT_INT64,   [XLA_U8] = LANESORT_UINT8,
        [XLA_U16] = LANESORT_UINT16,    [XLA_U32] = LANESORT_UINT32,  [XLA_U64] = LANESORT_UINT64,
        [XLA_F16] = LANESORT_FLOAT16,   [XLA_F32] = LANESORT_FLOAT32, [XLA_F64] = LANESORT_FLOAT64,
        [XLA_BF16] = LANESORT_BFLOAT16,
    };
    const bool is_absent = queue->absent & 1;
    queue->absent >>= 1;
    if (is_absent) return (xla_array){0};
    const xla_buffer *buffer = *queue->next++;
    const lanesort_type type = buffer->type <= XLA_BF16 ? types[buffer->type] : LANESORT_DEFAULT_TYPE;
    xla_array array = {buffer->data, type, buffer->ndim, buffer->shape};
    if (xla_size(&array) == 0) array.data = NULL;  // XLA may give it another buffer's address
    return array;
}

uint64_t xla_extent(const xla_array *array, int64_t first, int64_t end) {
    uint64_t extent = 1;
    for (int64_t d = first; d < end; d++) extent *= (uint64_t)array->shape[d];
    return extent;
}

xla_error *xla_fail(const xla_call *call, int code, const char *reason) {
    char message[512];
    (void)snprintf(message, sizeof message, "lanesort: %s", reason);
    xla_error_request request = REQUEST(xla_error_request, .message = message, .code = code);
    return call->frame->api->create_error(&request);
}

static xla_error *error_of(const xla_call *call, lanesort_status status) {
    if (status == LANESORT_OK) return NULL;
    int code = XLA_INTERNAL;
    if (status == LANESORT_INVALID_ARGUMENT) code = XLA_INVALID_ARGUMENT;
    if (status == LANESORT_OUT_OF_MEMORY) code = XLA_RESOURCE_EXHAUSTED;
    return xla_fail(call, code, lanesort_last_error());
}

typedef struct xla_workspace {
    const xla_frame *frame;
    xla_allocate_request taken;
    xla_error *error;
} xla_workspace;

static void *allocate_workspace(void *context, size_t size) {
    xla_workspace *self = context;
    self->taken = (xla_allocate_request)REQUEST(xla_allocate_request, .context = self->frame->context,
                                                .size = size, .alignment = SCRATCH_ALIGNMENT);
    self->error = self->frame->api->allocate(&self->taken);
    return self->error ? NULL : self->taken.data;
}

// The scratch is freed before the GPU may have started. XLA reuses a block only later in the same stream.
static xla_error *run_in_scratch(const xla_call *call, operation *op, const void *args, lanesort_exec exec) {
    const xla_frame *frame = call->frame;
    xla_workspace scratch = {.frame = frame};
    exec.allocate = allocate_workspace;
    exec.allocate_context = &scratch;
    const lanesort_status status = op(args, &exec);
    if (!scratch.error && scratch.taken.data) {
        xla_free_request freed = REQUEST(xla_free_request, .context = frame->context,
                                         .size = scratch.taken.size, .data = scratch.taken.data);
        scratch.error = frame->api->free(&freed);
    }
    return scratch.error ? scratch.error : error_of(call, status);
}

xla_error *xla_run(const xla_call *call, operation *op, const void *args) {
    lanesort_exec exec = LANESORT_EXEC(.unchecked = call->flags & FLAG_UNCHECKED);
    exec.threads = call->threads > INT32_MAX ? INT32_MAX : (uint32_t)call->threads;
    // XLA has no allocator to offer on the CPU.
    if (!call->on_gpu) return error_of(call, op(args, &exec));

    const xla_frame *frame = call->frame;
    xla_stream_request stream = REQUEST(xla_stream_request, .context = frame->context);
    xla_device_request device = REQUEST(xla_device_request, .context = frame->context);
    xla_error *error = frame->api->get_stream(&stream);
    if (!error) error = frame->api->get_device(&device);
    if (error) return error;
    exec.memory = LANESORT_MEMORY_DEVICE;
    exec.stream = stream.stream;
    exec.gpu = device.gpu;
    return run_in_scratch(call, op, args, exec);
}

// XLA refuses a handler that is newer than itself, or much older. So the answer is XLA's own version, as far
// as abi.h is known to hold. The oldest releases ask without showing theirs.
static void tell_version(const xla_frame *frame, xla_metadata *metadata) {
    const int minor = frame->api ? frame->api->version.minor : XLA_OLDEST_MINOR;
    metadata->version = (xla_version)REQUEST(xla_version, .major = XLA_MAJOR,
                                             .minor = minor < XLA_NEWEST_MINOR ? minor : XLA_NEWEST_MINOR);
    metadata->traits = 0;  // XLA must not capture a call in a graph, which would outlive its scratch
}

xla_error *xla_handle(const xla_frame *frame, bool on_gpu, xla_error *(*serve)(xla_call *call)) {
    if (frame->head.extension && frame->head.extension->type == XLA_METADATA_EXTENSION) {
        tell_version(frame, frame->head.extension->metadata);
        return NULL;
    }
    const xla_integers *options = frame->attributes.items[0];
    xla_call call = {
        .frame = frame,
        .on_gpu = on_gpu,
        .flags = options->items[OPTION_FLAGS],
        .threads = options->items[OPTION_THREADS],
        .options = options->items + COMMON_OPTIONS,
        .option_count = options->count - COMMON_OPTIONS,
        .operands = {frame->operands.items, (uint64_t)options->items[OPTION_ABSENT_OPERANDS]},
        .results = {frame->results.items, (uint64_t)options->items[OPTION_ABSENT_RESULTS]},
    };
    // XLA's threads take subnormal numbers for zeros, which would change the filter's answers.
    fenv_t environment;
    (void)fegetenv(&environment);
    (void)fesetenv(FE_DFL_ENV);
    xla_error *error = serve(&call);
    (void)fesetenv(&environment);
    return error;
}
