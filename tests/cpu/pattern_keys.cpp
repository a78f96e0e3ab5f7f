// The tests' named patterns as a loadable module, from which bench/cpu.py takes its inputs.
#include <algorithm>

#include "sort/patterns.h"

// NULL past the last pattern.
extern "C" const char *pattern_name(size_t pattern) {
    return pattern < patterns().size() ? patterns()[pattern].name : nullptr;
}

// Writes each key's bits, zero-extended. Returns false if the pattern does not suit the type.
extern "C" bool pattern_keys(size_t pattern, lanesort_type type_id, uint64_t seed, uint64_t *bits,
                             size_t count) {
    const Pattern &chosen = patterns()[pattern];
    const KeyType &type = key_type(type_id);
    if (chosen.suits == Suits::floats && !type.is_float()) return false;
    if (chosen.suits == Suits::bools && type.family != Family::boolean) return false;
    Random random(seed, pattern);
    const Keys keys = make_keys(chosen, type, count, random);
    std::copy(keys.begin(), keys.end(), bits);
    return true;
}
