// Marks a function in a header that host and device code both call.
#ifndef LANESORT_CORE_SHARED_FUNCTION_H
#define LANESORT_CORE_SHARED_FUNCTION_H

#ifdef __CUDACC__
#define SHARED_FUNCTION static inline __host__ __device__
#else
#define SHARED_FUNCTION static inline
#endif

#endif
