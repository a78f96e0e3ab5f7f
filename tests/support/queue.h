// The library's own driver layer, which lets one test move arrays to a real GPU or to the emulator.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

extern "C" {
#include "gpu/runtime/driver.h"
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

// The default stream, unless an OwnStream lives on this thread.
inline thread_local void *thread_stream;

// Device 0 and the thread's stream.
struct Queue : gpu_queue {
    Queue() : gpu_queue() { require_ok(driver_open(this, 0, thread_stream)); }
    Queue(const Queue &) = delete;
    Queue &operator=(const Queue &) = delete;
    ~Queue() { driver_close(this); }
};

class OwnStream {
public:
    OwnStream() { require_ok(driver_create_stream(&queue_, &thread_stream)); }
    OwnStream(const OwnStream &) = delete;
    OwnStream &operator=(const OwnStream &) = delete;
    ~OwnStream() { driver_destroy_stream(&queue_, std::exchange(thread_stream, nullptr)); }

private:
    Queue queue_;
};
