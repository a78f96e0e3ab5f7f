// Inline PTX, but for that of clusters and of pairs of keys, and what differs between architectures. The
// emulator has a portable twin of this file.
#pragma once

#include <assert.h>
#include <stdint.h>

#define DEVICE __device__ __forceinline__
#define UNROLL _Pragma("unroll")
#define KEEP_ROLLED _Pragma("unroll 1")

// What the code is compiled for, as 10 * major + minor. The card that runs it may be newer.
constexpr int ARCHITECTURE = __CUDA_ARCH__ / 10;

// Where a kernel would spill, its budget may count on the smaller blocks that less shared memory allows.
// sm_8x holds two passes over 64-bit keys only if they have at most 448 threads. Larger ones still launch.
constexpr int PASS_64_THREADS = ARCHITECTURE / 10 == 8 ? 448 : 512;
// 99 KB hold the 64-bit tile of 512 threads. Larger blocks would not launch, so tuning_fits allows none.
constexpr int TILE_64_THREADS = ARCHITECTURE >= 120 ? 512 : 1024;
// The wide pass over 32-bit keys. wide.c launches no more. sm_75's PTX may stand in for any card's code.
constexpr int WIDE_32_THREADS = ARCHITECTURE < 80 || ARCHITECTURE == 90 ? 1024 : 896;

// Defines an entry point. `threads` and `blocks` set its register budget: it may be launched with any
// block size whose registers fit a multiprocessor.
//
// The build compiles a file once for each of its kernels, with CHOOSE_name defined as CHOSEN. That adds an
// argument below, which shifts the choice from an unused function to the entry point.
#define KERNEL(name, ...) KERNEL_FORM(CHOOSE_##name, KERNEL_ENTRY, KERNEL_UNUSED, )(name, __VA_ARGS__)
#define CHOSEN ,
#define KERNEL_FORM(...) THIRD_ARGUMENT(__VA_ARGS__)
#define THIRD_ARGUMENT(first, second, third, ...) third
#define KERNEL_UNUSED(name, params_type, threads, blocks) DEVICE void unused_##name(const params_type &params)
#define KERNEL_ENTRY(name, params_type, threads, blocks)                           \
    extern "C" __global__ void __maxnreg__(65536 / ((threads) * (blocks)) / 8 * 8) \
        lanesort_kernel_##name(const __grid_constant__ params_type params)

// The block's dynamic shared memory, 16-byte aligned. Kernels have no static shared memory.
DEVICE char *shared_memory() {
    extern __shared__ uint4 shared_words[];
    return reinterpret_cast<char *>(shared_words);
}

// Returns once the previous kernel's writes are visible, and lets the next kernel be scheduled.
DEVICE void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// For a block that ends without touching anything that the previous kernel may still use. One block of the
// grid must wait all the same, so that the kernels of a stream end in order.
DEVICE void skip_previous_kernel(bool waits) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    if (waits) asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Prints the message, and fails all later work of the context. Unlike assert, it does not depend on NDEBUG.
DEVICE void fail_assertion(const char *message) { __assert_fail(message, "lanesort", 0, "check"); }

// A number that no input can predict. It differs between threads.
DEVICE uint32_t entropy() {
    uint32_t cycles;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles));
    return cycles;
}

// The same, but it changes only about once a millisecond, so that the blocks of a launch mostly agree on it.
DEVICE uint32_t shared_entropy() {
    uint64_t nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return static_cast<uint32_t>(nanoseconds >> 20) * 0x9e3779b1u;
}

// The same value, but the compiler cannot tell. What a phase derives from it is then computed in that phase,
// instead of being kept in registers from an earlier phase or from before the loop over tiles.
DEVICE uint32_t opaque(uint32_t value) {
    asm volatile("" : "+r"(value));
    return value;
}

DEVICE uint64_t opaque(uint64_t value) {
    asm volatile("" : "+l"(value));
    return value;
}

// The same for an address in global memory. An item's address then costs one instruction, where the compiler
// would otherwise derive it from the column's description each time.
template <class Word>
DEVICE Word *opaque(Word *address) {
    asm volatile("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
    return address;
}

// The number of the highest set bit; `value` is not 0.
DEVICE uint32_t top_bit(uint32_t value) {
    uint32_t bit;
    asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(value));
    return bit;
}

// All ones if the first number of 96 bits is less than the second, and else 0. Written with 128-bit integers,
// this takes twice the instructions.
DEVICE uint32_t precedes_mask(uint64_t high, uint32_t low, uint64_t other_high, uint32_t other_low) {
    uint32_t mask;
    asm("{ .reg .b32 a, b, c, d; mov.b64 {a, b}, %1; mov.b64 {c, d}, %3;\n"
        "sub.cc.u32 %0, %2, %4; subc.cc.u32 a, a, c; subc.cc.u32 b, b, d; subc.u32 %0, 0, 0; }"
        : "=r"(mask)
        : "l"(high), "r"(low), "l"(other_high), "r"(other_low));
    return mask;
}

// The lesser of the two, or `limit` if `value` is any kind of NaN. `limit` is never a NaN.
DEVICE float at_most(float value, float limit) { return fminf(value, limit); }
DEVICE double at_most(double value, double limit) { return value < limit ? value : limit; }

// ---- Warp collectives: all 32 lanes take part ----

#if __CUDA_ARCH__ >= 800
DEVICE uint32_t warp_sum(uint32_t value) { return __reduce_add_sync(~0u, value); }
DEVICE uint32_t warp_min(uint32_t value) { return __reduce_min_sync(~0u, value); }
DEVICE uint32_t warp_max(uint32_t value) { return __reduce_max_sync(~0u, value); }
DEVICE uint32_t warp_or(uint32_t value) { return __reduce_or_sync(~0u, value); }
#else
template <class Combine>
DEVICE uint32_t warp_reduce(uint32_t value, Combine combine) {
    UNROLL for (int mask = 16; mask; mask >>= 1) value = combine(value, __shfl_xor_sync(~0u, value, mask));
    return value;
}
DEVICE uint32_t warp_sum(uint32_t value) {
    return warp_reduce(value, [](uint32_t a, uint32_t b) { return a + b; });
}
DEVICE uint32_t warp_min(uint32_t value) {
    return warp_reduce(value, [](uint32_t a, uint32_t b) { return min(a, b); });
}
DEVICE uint32_t warp_max(uint32_t value) {
    return warp_reduce(value, [](uint32_t a, uint32_t b) { return max(a, b); });
}
DEVICE uint32_t warp_or(uint32_t value) {
    return warp_reduce(value, [](uint32_t a, uint32_t b) { return a | b; });
}
#endif

// The shuffle tells which lanes have a source, which spares a comparison and a selection a step.
DEVICE uint32_t warp_inclusive_sum(uint32_t value) {
    UNROLL for (int distance = 1; distance < 32; distance *= 2) {
        asm volatile(
            "{ .reg .pred has_source; .reg .b32 earlier;\n"
            "shfl.sync.up.b32 earlier|has_source, %0, %1, 0, 0xffffffff; @has_source add.u32 %0, %0, "
            "earlier; }"
            : "+r"(value)
            : "r"(distance));
    }
    return value;
}

// A value that all lanes share, now known to the compiler as such. It then lies in a uniform register, and so
// do the counters of loops that depend on it.
DEVICE uint32_t uniform(uint32_t value) {
#if __CUDA_ARCH__ >= 800
    return warp_max(value);
#else
    return value;
#endif
}

// The lanes whose low 8 bits of `digit` equal this lane's. Eight ballots beat match.any, whose time grows
// with the number of distinct values.
DEVICE uint32_t lanes_with_digit(uint32_t digit) {
    // From one register ptxas would set seven predicates at once, and then fails if it needs an eighth.
    const uint32_t nibbles[2] = {digit, opaque(digit >> 4)};
    uint32_t lanes = ~0u;
    UNROLL for (int bit = 0; bit < 8; bit++) {
        uint32_t agree;
        asm volatile(
            "{ .reg .pred set; .reg .b32 masked;\n"
            "and.b32 masked, %1, %2; setp.ne.u32 set, masked, 0;\n"
            "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
            : "=r"(agree)
            : "r"(nibbles[bit / 4]), "r"(1u << bit % 4));
        lanes &= agree;
    }
    return lanes;
}

// ---- Values that blocks of one launch pass to each other ----

template <class Word>
DEVICE Word load_relaxed(const Word *address) {
    return *static_cast<const volatile Word *>(address);
}

template <class Word>
DEVICE void store_relaxed(Word *address, Word value) {
    *static_cast<volatile Word *>(address) = value;
}

// Every loop that waits for another block calls this.
DEVICE void pause() { __nanosleep(20); }

// ---- Asynchronous copies ----

// Starts copying one word from global to shared memory. The copy is complete after wait_for_copies().
template <class Word>
DEVICE void copy_to_shared(Word *target, const Word *source) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(Word) == 16) {  // only this size can bypass L1
        const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(target));
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(source) : "memory");
        return;
    } else if constexpr (sizeof(Word) >= 4) {
        const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(target));
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(source),
                     "n"(sizeof(Word))
                     : "memory");
        return;
    }
#endif
    *target = *source;
}

// Waits for this thread's copies. Other threads see them after a barrier.
DEVICE void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// ---- Bulk stores, which copy from shared to global memory while the block goes on ----

constexpr bool HAS_BULK_STORES = ARCHITECTURE >= 90;

// Every thread that wrote the source calls this, and a barrier follows, before one thread starts the store.
DEVICE void fence_for_bulk_stores() {
#if __CUDA_ARCH__ >= 900
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

// Both addresses and the size are multiples of 16.
DEVICE void start_bulk_store(char *target, const char *source, uint32_t size) {
#if __CUDA_ARCH__ >= 900
    const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(source));
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group;" ::"l"(
            target),
        "r"(address), "r"(size)
        : "memory");
#endif
}

// Waits until this thread's stores have read their source. It must do so before its block ends.
DEVICE void wait_for_bulk_stores() {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#endif
}

// Waits until they have written their target too, so that plain stores can write over it.
DEVICE void complete_bulk_stores() {
#if __CUDA_ARCH__ >= 900
    asm volatile("cp.async.bulk.wait_group 0; fence.proxy.async.global;" ::: "memory");
#endif
}

// ---- Prefetches ----

// Asks a range of bytes into L2. Unlike a load in flight, this takes no room in L1.
DEVICE void prefetch_to_l2(const char *first, uint32_t size) {
#if __CUDA_ARCH__ >= 900
    const uint32_t lead = reinterpret_cast<uintptr_t>(first) % 16;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(first - lead),
                 "r"((lead + size + 15) / 16 * 16));
#endif
}

// The same for one line. Unlike the bulk form, the lanes of a warp ask at once.
DEVICE void prefetch_line_to_l2(const char *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}
