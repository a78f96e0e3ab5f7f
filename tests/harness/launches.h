// Which kernels a run has launched under each tuning row, on a real GPU or an emulated one.
#pragma once

#include <bitset>
#include <functional>
#include <string>

#include "harness/platform.h"

// This thread's launches count for `target` from now on.
void attribute_launches_to(const Target &target);

// Comes before each launch. Returns false if that is only rehearsed, and must be left out.
bool note_launch(kernel_id kernel);

// The kernels that `call` would launch on this thread.
std::bitset<KERNEL_COUNT> rehearse(const std::function<void()> &call);

// Names, each after a space.
std::string kernels_not_launched(const Target &target);
