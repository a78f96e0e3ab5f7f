// doctest, and what it needs to explain a failed call. test_main.cpp is the main program of all such tests.
#pragma once

#include <doctest/doctest.h>

#include <ostream>
#include <string>
#include <vector>

#include "lanesort.h"

// A failed `REQUIRE(call == LANESORT_OK)` so prints the library's message.
inline doctest::String toString(lanesort_status status) {
    const doctest::String name = lanesort_status_name(status);
    return status == LANESORT_OK ? name : name + " (last error: " + lanesort_last_error() + ")";
}

// For arrays in the memory of GPU 0, or of the emulator.
inline lanesort_exec on_device(void *stream = nullptr) {
    return LANESORT_EXEC(.memory = LANESORT_MEMORY_DEVICE, .stream = stream);
}

#define CHECK_LAST_ERROR(part) CHECK(doctest::String(lanesort_last_error()) == doctest::Contains(part))
