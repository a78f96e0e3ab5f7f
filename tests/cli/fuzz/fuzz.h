/* The entry point that libFuzzer and replay.c call. */
#ifndef LANESORT_TESTS_FUZZ_H
#define LANESORT_TESTS_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size); /* NOLINT(readability-identifier-naming) */

static inline void require(bool holds, const char *claim) {
    if (holds) return;
    printf("not so: %s\n", claim);
    fflush(stdout);
    abort();
}

#endif
