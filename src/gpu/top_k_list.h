// The kernels and the tuning of lanesort_top_k.
#ifndef LANESORT_TOP_K_LIST_H
#define LANESORT_TOP_K_LIST_H

#define TOP_K_KERNELS(X)
#define TOP_K_TUNING_FIELDS(X)
#define TOP_K_TUNING_HOPPER
#define TOP_K_TUNING_PORTABLE
#define TOP_K_TUNING_TINY

#endif
