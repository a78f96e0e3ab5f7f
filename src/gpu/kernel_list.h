// Every kernel, once: X(name, parameter struct). The host's table, the entry points' declarations and the
// emulator's table all come from this list. Kernel `name` has the C symbol lanesort_kernel_name.
#ifndef LANESORT_KERNEL_LIST_H
#define LANESORT_KERNEL_LIST_H

#define LANESORT_KERNELS(X) X(permute, permute_params)

#define LANESORT_KERNEL_ID(name, params) KERNEL_##name,
typedef enum kernel_id { LANESORT_KERNELS(LANESORT_KERNEL_ID) KERNEL_COUNT } kernel_id;
#undef LANESORT_KERNEL_ID

#endif
