// Stacks that take turns on one thread of the host.
#pragma once

#include <cstddef>

#include "core/sanitizer.h"

// swapcontext works everywhere, but its system call makes the emulator many times slower.
#if !defined(__x86_64__) && !defined(FIBER_UCONTEXT)
#define FIBER_UCONTEXT
#endif

#ifdef FIBER_UCONTEXT
#include <ucontext.h>
#endif

namespace emulator {

// A fiber that was never started stands for the host thread's own stack.
class Fiber {
public:
    Fiber() = default;
    Fiber(const Fiber &) = delete;
    Fiber &operator=(const Fiber &) = delete;
    ~Fiber();

    // Drops whatever the fiber was doing. The next switch to it calls `body`, which must never return.
    void start(void (*body)());

    // Suspends this fiber, which must be the running one.
    void switch_to(Fiber &next);

private:
    static void enter();
    void note_arrival();

#ifdef FIBER_UCONTEXT
    ucontext_t context_{};
#else
    void *stack_pointer_ = nullptr;
#endif
    void (*body_)() = nullptr;
    char *mapping_ = nullptr;
    const void *stack_ = nullptr;
    size_t stack_size_ = 0;
#if ADDRESS_SANITIZER
    void *fake_stack_ = nullptr;
#endif
};

}  // namespace emulator
