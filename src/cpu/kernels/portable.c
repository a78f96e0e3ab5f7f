#include "table.h"

const cpu_kernels *cpu_portable_kernels(void) { return &kernel_table; }
