#define VECTOR_BYTES 8
#include "table.h"

const cpu_kernels cpu_portable_kernels = KERNEL_TABLE;
