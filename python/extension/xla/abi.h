// The part of the ABI of XLA's foreign function interface that this module uses. Its header comes only inside
// jaxlib, which the build must not need, and fixes one version where one wheel must serve several.
// tests/python/xla_abi.c compares these declarations with the installed jaxlib's.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Up to this minor version, all that is declared here is the same.
enum { XLA_MAJOR = 0, XLA_OLDEST_MINOR = 1, XLA_NEWEST_MINOR = 4 };
enum { XLA_METADATA_EXTENSION = 1 };
enum { XLA_INVALID_ARGUMENT = 3, XLA_RESOURCE_EXHAUSTED = 8, XLA_INTERNAL = 13 };
enum { XLA_PRED = 1, XLA_S8, XLA_S16, XLA_S32, XLA_S64, XLA_U8, XLA_U16, XLA_U32, XLA_U64 };
enum { XLA_F16 = 10, XLA_F32, XLA_F64, XLA_BF16 = 16 };

typedef struct xla_error xla_error;

// Most structs start with this.
typedef struct xla_head {
    size_t size;
    struct xla_extension *extension;
} xla_head;

typedef struct xla_version {
    xla_head head;
    int major, minor;
} xla_version;

typedef struct xla_metadata {
    size_t size;
    xla_version version;
    uint32_t traits;
} xla_metadata;

typedef struct xla_extension {
    size_t size;
    int type;
    struct xla_extension *next;
    xla_metadata *metadata;  // only in an XLA_METADATA_EXTENSION
} xla_extension;

// Dense, the last dimension fastest.
typedef struct xla_buffer {
    xla_head head;
    int type;
    void *data;
    int64_t ndim;
    const int64_t *shape;
} xla_buffer;

typedef struct xla_buffers {
    xla_head head;
    int64_t count;
    const int *kinds;
    const xla_buffer *const *items;
} xla_buffers;

// An attribute that is an array of int64.
typedef struct xla_integers {
    int type;
    size_t count;
    const int64_t *items;
} xla_integers;

typedef struct xla_attributes {
    xla_head head;
    int64_t count;
    const int *kinds;
    const void *names;
    const xla_integers *const *items;
} xla_attributes;

typedef struct xla_error_request {
    xla_head head;
    const char *message;
    int code;
} xla_error_request;

typedef struct xla_stream_request {
    xla_head head;
    void *context;
    void *stream;
} xla_stream_request;

typedef struct xla_device_request {
    xla_head head;
    void *context;
    int32_t gpu;
} xla_device_request;

typedef struct xla_allocate_request {
    xla_head head;
    void *context;
    size_t size, alignment;
    void *data;
} xla_allocate_request;

typedef struct xla_free_request {
    xla_head head;
    void *context;
    size_t size;
    void *data;
} xla_free_request;

typedef struct xla_api {
    xla_head head;
    xla_version version;
    const void *internal;
    xla_error *(*create_error)(xla_error_request *request);
    void (*unused_for_errors_and_handlers[3])(void);
    xla_error *(*get_stream)(xla_stream_request *request);
    void (*unused_for_state[4])(void);
    xla_error *(*allocate)(xla_allocate_request *request);
    xla_error *(*free)(xla_free_request *request);
    void (*unused_for_threads_and_runs[6])(void);
    xla_error *(*get_device)(xla_device_request *request);
} xla_api;

typedef struct xla_frame {
    xla_head head;
    const xla_api *api;
    void *context;
    int stage;
    xla_buffers operands, results;
    xla_attributes attributes;
} xla_frame;
