#include "emulator/fiber.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

#ifndef FIBER_UCONTEXT
// Saves the registers that a call must preserve, and resumes the stack that was saved at `next`.
extern "C" void swap_stacks(void **saved, void *next);
asm(R"(
    .pushsection .text
    .p2align 4
    .globl swap_stacks
    .hidden swap_stacks
    .type swap_stacks, @function
swap_stacks:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .size swap_stacks, . - swap_stacks
    .popsection
)");
#endif

namespace emulator {
namespace {

constexpr size_t GUARD_SIZE = size_t{64} << 10;  // a whole page on every architecture
constexpr size_t STACK_SIZE = size_t{256} << 10;

Fiber *leaving, *arriving;

}  // namespace

Fiber::~Fiber() {
    if (mapping_) munmap(mapping_, GUARD_SIZE + STACK_SIZE);
}

void Fiber::start(void (*body)()) {
    if (!mapping_) {
        void *mapping = mmap(nullptr, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping == MAP_FAILED) throw std::bad_alloc();
        mapping_ = static_cast<char *>(mapping);
        mprotect(mapping_, GUARD_SIZE, PROT_NONE);
        // Stacks that all began at one offset in a page would compete for the same few cache sets.
        static size_t stacks_made;
        stack_ = mapping_ + GUARD_SIZE;
        stack_size_ = STACK_SIZE - stacks_made++ * 576 % 32768;
    }
    if (body_) ASAN_UNPOISON_MEMORY_REGION(stack_, stack_size_);  // the dropped frames' red zones
    body_ = body;
#ifdef FIBER_UCONTEXT
    getcontext(&context_);
    context_.uc_stack.ss_sp = mapping_ + GUARD_SIZE;
    context_.uc_stack.ss_size = stack_size_;
    makecontext(&context_, enter, 0);
#else
    // What swap_stacks pops: six registers and where to go. A null return address ends backtraces.
    auto *frame = reinterpret_cast<uintptr_t *>(mapping_ + GUARD_SIZE + stack_size_) - 8;
    for (int word = 0; word < 8; word++) frame[word] = 0;
    frame[6] = reinterpret_cast<uintptr_t>(&enter);
    stack_pointer_ = frame;
#endif
}

void Fiber::switch_to(Fiber &next) {
    leaving = this;
    arriving = &next;
#if ADDRESS_SANITIZER
    __sanitizer_start_switch_fiber(&fake_stack_, next.stack_, next.stack_size_);
#endif
#ifdef FIBER_UCONTEXT
    swapcontext(&context_, &next.context_);
#else
    swap_stacks(&stack_pointer_, next.stack_pointer_);
#endif
    note_arrival();
}

void Fiber::enter() {
    arriving->note_arrival();
    arriving->body_();
}

// This is also how the bounds of the host thread's stack become known.
void Fiber::note_arrival() {
#if ADDRESS_SANITIZER
    __sanitizer_finish_switch_fiber(fake_stack_, &leaving->stack_, &leaving->stack_size_);
#endif
}

}  // namespace emulator
