// The kernels and the tuning of lanesort_unique and lanesort_lexsort.
#ifndef LANESORT_UNIQUE_LIST_H
#define LANESORT_UNIQUE_LIST_H

#define UNIQUE_KERNELS(X)
#define UNIQUE_TUNING_FIELDS(X)
#define UNIQUE_TUNING_HOPPER
#define UNIQUE_TUNING_PORTABLE
#define UNIQUE_TUNING_TINY

#endif
