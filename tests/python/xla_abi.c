// Compiles only if extension/xla/abi.h agrees with the header of the installed jaxlib.
#include <xla/ffi/api/c_api.h>

#include "../../python/extension/xla/abi.h"

#define SAME(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)
#define FIELD(type, field, their_type, their_field)                           \
    SAME(offsetof(type, field), offsetof(XLA_FFI_##their_type, their_field)); \
    SAME(sizeof(((type *)0)->field), sizeof(((XLA_FFI_##their_type *)0)->their_field))
#define REQUEST(type, field, their_type, their_field)   \
    FIELD(type, field, their_type##_Args, their_field); \
    SAME(sizeof(type), sizeof(XLA_FFI_##their_type##_Args))
#define TYPE(name) SAME(XLA_##name, XLA_FFI_DataType_##name)
#define CODE(name) SAME(XLA_##name, XLA_FFI_Error_Code_##name)

SAME(XLA_MAJOR, XLA_FFI_API_MAJOR);
SAME(XLA_METADATA_EXTENSION, XLA_FFI_Extension_Metadata);
CODE(INVALID_ARGUMENT);
CODE(RESOURCE_EXHAUSTED);
CODE(INTERNAL);
TYPE(PRED);
TYPE(S8);
TYPE(S64);
TYPE(U8);
TYPE(U64);
TYPE(F16);
TYPE(F32);
TYPE(F64);
TYPE(BF16);

FIELD(xla_version, minor, Api_Version, minor_version);
FIELD(xla_metadata, version, Metadata, api_version);
FIELD(xla_metadata, traits, Metadata, traits);
FIELD(xla_extension, type, Metadata_Extension, extension_base.type);
FIELD(xla_extension, metadata, Metadata_Extension, metadata);
FIELD(xla_buffer, type, Buffer, dtype);
FIELD(xla_buffer, data, Buffer, data);
FIELD(xla_buffer, ndim, Buffer, rank);
FIELD(xla_buffer, shape, Buffer, dims);
FIELD(xla_integers, count, Array, size);
FIELD(xla_integers, items, Array, data);
FIELD(xla_frame, api, CallFrame, api);
FIELD(xla_frame, context, CallFrame, ctx);
FIELD(xla_frame, operands.items, CallFrame, args.args);
FIELD(xla_frame, results.items, CallFrame, rets.rets);
FIELD(xla_frame, attributes.items, CallFrame, attrs.attrs);

FIELD(xla_api, version, Api, api_version);
FIELD(xla_api, create_error, Api, XLA_FFI_Error_Create);
FIELD(xla_api, get_stream, Api, XLA_FFI_Stream_Get);
FIELD(xla_api, allocate, Api, XLA_FFI_DeviceMemory_Allocate);
FIELD(xla_api, free, Api, XLA_FFI_DeviceMemory_Free);
FIELD(xla_api, get_device, Api, XLA_FFI_DeviceOrdinal_Get);
REQUEST(xla_error_request, code, Error_Create, errc);
REQUEST(xla_stream_request, stream, Stream_Get, stream);
REQUEST(xla_device_request, gpu, DeviceOrdinal_Get, device_ordinal);
REQUEST(xla_allocate_request, alignment, DeviceMemory_Allocate, alignment);
REQUEST(xla_free_request, size, DeviceMemory_Free, size);
