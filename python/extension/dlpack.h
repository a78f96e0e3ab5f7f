// The part of the DLPack 1.3 ABI that this module uses. Declared here because distributions ship older
// headers, which lack the exchange table.
#pragma once

#include <stdint.h>

enum { DLPACK_MAJOR = 1 };
enum { DLPACK_OPAQUE = 3 };
enum { DLPACK_READ_ONLY = 1, DLPACK_IS_COPIED = 2 };
enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_PINNED_HOST = 3, DLPACK_CUDA_MANAGED = 13 };

typedef struct dlpack_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t ndim;
    uint8_t type_code;
    uint8_t type_bits;
    uint16_t type_lanes;
    const int64_t *shape;
    const int64_t *strides;  // in elements; NULL: dense, the last dimension fastest
    uint64_t byte_offset;
} dlpack_tensor;

// What a capsule named "dltensor" points to.
typedef struct dlpack_unversioned_tensor {
    dlpack_tensor tensor;
    void *owner;
    void (*release)(struct dlpack_unversioned_tensor *self);
} dlpack_unversioned_tensor;

// What a capsule named "dltensor_versioned" points to.
typedef struct dlpack_owned_tensor {
    uint32_t major;
    uint32_t minor;
    void *owner;
    void (*release)(struct dlpack_owned_tensor *self);  // may be NULL
    uint64_t flags;
    dlpack_tensor tensor;
} dlpack_owned_tensor;

// What a capsule named "dlpack_exchange_api" points to. On failure its functions return non-zero, and set
// a Python exception.
typedef struct dlpack_exchange {
    uint32_t major;
    uint32_t minor;
    const struct dlpack_exchange *older;
    void (*unused_functions[3])(void);
    int (*borrow_tensor)(void *object, dlpack_tensor *tensor_out);  // may be NULL
    int (*current_stream)(int32_t device_type, int32_t device_id, void **stream_out);
} dlpack_exchange;
