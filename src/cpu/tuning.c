#include "cpu/tuning.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static cpu_tuning supported[3];
static size_t supported_count, preferred;

static void support(const char *name, const cpu_kernels *kernels, size_t direct_bytes, size_t bucket_bytes) {
    const char *wanted = getenv("LANESORT_CPU_ISA");
    if (wanted && strcmp(wanted, name) == 0) preferred = supported_count;
    supported[supported_count++] = (cpu_tuning){
        .kernels = kernels,
        .direct_bytes = direct_bytes,
        .bucket_bytes = bucket_bytes,
        .short_bytes = 256 << 10,       // the words and their copy fit L2
        .keys_per_thread = 1 << 16,     // a few hundred microseconds, against tens to start a thread
        .tally_length = 1 << 18,        // a look that finds many values costs 2% of the sort
        .question_interval = 50000000,  // Python's answer may wait 5 ms for the interpreter's lock
    };
}

static void survey_processor(void) {
#ifdef __x86_64__
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
    // Every processor with these three parts has F and CD too.
    const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");

    // Its splits beat a partition's scalar stores even from L3, so it partitions late, into buckets that fill
    // L2.
    if (has_avx512) support("avx512", &cpu_avx512_kernels, 64 << 20, 1 << 20);

    // The narrower a split, the fewer of them a partition is worth. These kernels also
    // deal a bucket into a copy, and the two must fit the L2 of older processors.
    if (has_avx2) support("avx2", &cpu_avx2_kernels, 4 << 20, 128 << 10);
#endif
    support("portable", &cpu_portable_kernels, 2 << 20, 128 << 10);
}

const cpu_tuning *cpu_supported_tuning(size_t index) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survey_processor);
    return index < supported_count ? &supported[index] : NULL;
}

const cpu_tuning *cpu_default_tuning(void) {
    const cpu_tuning *widest = cpu_supported_tuning(0);
    return widest + preferred;
}
