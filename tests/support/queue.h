// The library's own driver layer, which lets one test move arrays to a real GPU or to the emulator.
#pragma once

#include <stdexcept>
#include <string>

extern "C" {
#include "gpu/driver.h"
}

struct CallFailed : std::runtime_error {
    explicit CallFailed(lanesort_status result)
        : std::runtime_error(std::string(lanesort_status_name(result)) + ": " + lanesort_last_error()),
          status(result) {}
    lanesort_status status;
};

inline void require_ok(lanesort_status status) {
    if (status != LANESORT_OK) throw CallFailed(status);
}

// Device 0 and its default stream.
struct Queue : gpu_queue {
    Queue() : gpu_queue() { require_ok(driver_open(this, 0, nullptr)); }
    Queue(const Queue &) = delete;
    Queue &operator=(const Queue &) = delete;
    ~Queue() { driver_close(this); }
};
