// The named inputs that every path is tested on.
#pragma once

#include "sort/oracle.h"
#include "support/random.h"

enum class Suits { any_type, floats, bools };

struct Pattern {
    const char *name;
    Suits suits;
    void (*fill)(const KeyType &type, Keys &keys, Random &random);
};

const std::vector<Pattern> &patterns();

// Throws if there is none of that name.
const Pattern &pattern_named(const char *name);

Keys make_keys(const Pattern &pattern, const KeyType &type, size_t count, Random &random);
