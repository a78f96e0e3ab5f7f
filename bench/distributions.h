// The benchmark's keys. generate.cu has the recipes. N is standard normal, U uniform on (0, 1).
#pragma once

// X(enumerator, name)
#define BENCH_DISTRIBUTIONS(X)                                                              \
    X(UNIFORM, "uniform")             /* integers: all bits random; floats: U */            \
    X(NORMAL, "normal")               /* N */                                               \
    X(LOG_NORMAL, "log-normal")       /* exp(2N) */                                         \
    X(ZIPF, "zipf")                   /* floor(U^-5), a tail of exponent 1.2, up to 2^31 */ \
    X(FEW_VALUES, "few-values")       /* 16 uniform values */                               \
    X(AND3, "and3")                   /* the AND of three random words */                   \
    X(CLUSTERS, "clusters")           /* 32 centres U, plus 0.00001 N */                    \
    X(OUTLIERS, "outliers")           /* N, one in 1000 a million times larger */           \
    X(SORTED, "sorted")               /* evenly rising along each row */                    \
    X(REVERSED, "reversed")           /* evenly falling */                                  \
    X(NEARLY_SORTED, "nearly-sorted") /* sorted, one in 100 replaced by a random key */     \
    X(SAWTOOTH, "sawtooth")           /* rising, with a period of 1009 */                   \
    X(CONSTANT, "constant")           /* one value */                                       \
    X(DOMINANT, "dominant")           /* nine in ten one value, the rest uniform */         \
    X(SPECIAL_RUNS, "special-runs")   /* N, with runs of 100 -inf (1/4) and NaN (1/8) */    \
    X(MISSING, "missing")             /* N, with runs of 100 NaN (1/64) */                  \
    X(TIED, "tied")                   /* 2N rounded to an integer */                        \
    X(MASKED, "masked")               /* -inf but for about 50 N a row, at most half */     \
    X(IDS, "ids")                     /* floor(10^(6U)) */                                  \
    X(EXPERTS, "experts")             /* uniform below 256 */                               \
    X(BITS21, "21-bit")               /* uniform below 2^21 */                              \
    X(SCORES, "scores")               /* sigmoid(N - 3.5) rounded to float16 */             \
    X(LOGITS, "logits")               /* 3N rounded to bfloat16 */                          \
    X(SOFTMAX, "softmax")             /* exp(logits) over a row's expected sum */           \
    X(SPLATS, "splats")               /* a tile of a 120x68 grid above 32 bits of depth */

#define BENCH_DISTRIBUTION_ENUMERATOR(enumerator, name) enumerator,
enum class Distribution { BENCH_DISTRIBUTIONS(BENCH_DISTRIBUTION_ENUMERATOR) };
#undef BENCH_DISTRIBUTION_ENUMERATOR
