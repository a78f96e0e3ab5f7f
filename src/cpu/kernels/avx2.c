#define VECTOR_BYTES 32
#include "table.h"

const cpu_kernels cpu_avx2_kernels = KERNEL_TABLE;
