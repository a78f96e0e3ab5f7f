#define VECTOR_BYTES 64
#include "table.h"

const cpu_kernels cpu_avx512_kernels = KERNEL_TABLE;
