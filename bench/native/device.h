// Memory and clocks of GPU 0. All work goes to the default stream, and failures are exceptions.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

using Memory = std::shared_ptr<void>;
using Work = std::function<void()>;

Memory allocate(size_t size, bool on_device);
void copy(void *target, const void *source, size_t size);

// Overwrites device memory, so that an earlier answer cannot pass for the next one.
void spoil(void *memory, size_t size);

// The first byte at which two device arrays differ, or `size` if there is none.
size_t first_difference(const void *left, const void *right, size_t size);

// False after a fault that fails all later work of the process.
bool device_is_sound();

// Notes the time at which the GPU gets here. Only work that time_marks runs may call it.
void mark();

// The median microseconds from each mark that `work` makes to the next, and from the last to its end. Work
// that is `queued` waits behind an idle kernel, so the host's time to enqueue it does not count.
std::vector<double> time_marks(const Work &work, bool queued);
