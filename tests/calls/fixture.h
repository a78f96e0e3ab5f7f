// What the tests of whole calls share. They run on the emulator, which counts the driver's calls.
#pragma once

#include <cstring>

#include "emulator/emulator.h"
#include "sort/trial.h"
#include "support/test.h"

extern "C" {
#include "gpu/runtime/tuning.h"
}

inline constexpr Path PATHS[] = {Path::cpu, Path::device, Path::staged};

// Normal float32 keys with every kind of output, each in an array of its own.
inline Case plain_case(Path path, uint64_t length) {
    Case spec;
    spec.path = path;
    spec.pattern = &pattern_named("normal");
    spec.ordering.type = &key_type(LANESORT_FLOAT32);
    spec.length = length;
    spec.indices = true;
    spec.payloads = {{4, Output::separate}, {12, Output::separate}};
    return spec;
}

inline void *shifted(const void *pointer, uint64_t bytes) {
    return static_cast<char *>(const_cast<void *>(pointer)) + bytes;
}

// A C caller can store any number in an enum. A C++ one may only copy the bytes.
template <class Enum>
void set_number(Enum &field, int32_t number) {
    std::memcpy(&field, &number, sizeof field);
}

// Returns the number of launches that the call made.
inline uint64_t check_right_answer(Attempt &attempt, Memory &memory) {
    emulator::device.launches = 0;
    memory.upload();
    REQUIRE(attempt.call() == LANESORT_OK);
    memory.download();
    CHECK(attempt.check() == "");
    return emulator::device.launches;
}

// The call must fail with these words in its message, launch nothing and change nothing.
template <class Call>
void check_refused(Call &call, Memory &memory, lanesort_status status, const char *words) {
    emulator::device.launches = 0;
    memory.upload();
    CHECK(call.call() == status);
    CHECK_LAST_ERROR(words);
    CHECK(emulator::device.launches == 0);
    memory.download();
    CHECK(memory.first_difference() == "");
}

template <class Call>
struct Mistake {
    const char *words;  // which the message must hold
    void (*make)(Call &call);
    lanesort_status status = LANESORT_INVALID_ARGUMENT;
};

// Spoils a valid call with each mistake in turn, on each path.
template <class Call, class Spec>
void check_refusals(Spec spec, std::initializer_list<Mistake<Call>> mistakes) {
    Memory memory(false);
    for (const Mistake<Call> &mistake : mistakes)
        for (const Path path : PATHS) {
            spec.path = path;
            INFO("mistake ", &mistake - mistakes.begin(), ", ", describe(spec));
            Call call(spec, memory);
            mistake.make(call);
            check_refused(call, memory, mistake.status, mistake.words);
        }
}
