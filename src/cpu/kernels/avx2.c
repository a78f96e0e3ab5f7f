// The only file that is compiled for AVX2 and BMI2.
#define KERNELS_USE_AVX2
#include "table.h"

const cpu_kernels *cpu_avx2_kernels(void) { return &kernel_table; }
