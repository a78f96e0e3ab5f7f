// The portable twin of src/gpu/device/ptx.cuh, which documents these functions.
#pragma once

#include "emulator/cuda_shim.h"

#define DEVICE inline
#define UNROLL
#define KEEP_ROLLED

// The architecture with the largest register budgets that every tuning row must be able to launch.
constexpr int ARCHITECTURE = 80, PASS_64_THREADS = 448, TILE_64_THREADS = 1024, WIDE_32_THREADS = 1024;

// The register budget is kept, so that a launch with too many threads for it fails here too.
#define KERNEL(name, params_type, threads, blocks)                                                \
    extern "C" const uint32_t lanesort_registers_##name = 65536 / ((threads) * (blocks)) / 8 * 8; \
    extern "C" void lanesort_kernel_##name(const params_type params)

DEVICE char *shared_memory() { return emulator::shared_base; }
DEVICE void wait_for_previous_kernel() { emulator::note_wait_for_previous_kernel(); }
DEVICE void fail_assertion(const char *message, CALL_SITE) { emulator::fault(message, site); }
DEVICE void skip_previous_kernel(bool) { emulator::note_wait_for_previous_kernel(); }
DEVICE uint32_t entropy() { return emulator::seeded_entropy(); }
DEVICE uint32_t shared_entropy() { return emulator::seeded_entropy(); }
DEVICE uint32_t opaque(uint32_t value) { return value; }
DEVICE uint64_t opaque(uint64_t value) { return value; }
template <class Word>
DEVICE Word *opaque(Word *address) {
    return address;
}
DEVICE uint32_t precedes_mask(uint64_t high, uint32_t low, uint64_t other_high, uint32_t other_low) {
    return high < other_high || (high == other_high && low < other_low) ? ~0u : 0;
}

DEVICE uint32_t top_bit(uint32_t value) { return 31 - static_cast<uint32_t>(__builtin_clz(value)); }

DEVICE uint32_t warp_sum(uint32_t value, CALL_SITE) {
    return static_cast<uint32_t>(emulator::meet_warp(emulator::Collective::sum, value, 0, site));
}
DEVICE uint32_t warp_min(uint32_t value, CALL_SITE) {
    return static_cast<uint32_t>(emulator::meet_warp(emulator::Collective::min, value, 0, site));
}
DEVICE uint32_t warp_max(uint32_t value, CALL_SITE) {
    return static_cast<uint32_t>(emulator::meet_warp(emulator::Collective::max, value, 0, site));
}
DEVICE uint32_t warp_or(uint32_t value, CALL_SITE) {
    return static_cast<uint32_t>(emulator::meet_warp(emulator::Collective::bit_or, value, 0, site));
}
DEVICE uint32_t warp_inclusive_sum(uint32_t value, CALL_SITE) {
    for (uint32_t distance = 1; distance < 32; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(~0u, value, distance, 32, site);
        if (emulator::lane() >= distance) value += earlier;
    }
    return value;
}
template <class Real>
DEVICE Real at_most(Real value, Real limit) {
    return value < limit ? value : limit;
}
DEVICE uint32_t uniform(uint32_t value, CALL_SITE) { return warp_max(value, site); }
DEVICE uint32_t lanes_with_digit(uint32_t digit, CALL_SITE) {
    return static_cast<uint32_t>(
        emulator::meet_warp(emulator::Collective::match_digit, digit % 256, 0, site));
}

template <class Word>
DEVICE Word load_relaxed(const Word *address) {
    emulator::before_polling();
    return *address;
}

template <class Word>
DEVICE void store_relaxed(Word *address, Word value) {
    emulator::before_publishing();
    *address = value;
}

DEVICE void pause() { emulator::give_way(); }

template <class Word>
DEVICE void copy_to_shared(Word *target, const Word *source, CALL_SITE) {
    emulator::start_copy(target, source, sizeof(Word), site);
}

DEVICE void wait_for_copies() { emulator::finish_copies(); }

constexpr bool HAS_BULK_STORES = true;
DEVICE void fence_for_bulk_stores() {}
DEVICE void start_bulk_store(char *target, const char *source, uint32_t size, CALL_SITE) {
    emulator::start_store(target, source, size, site);
}
DEVICE void wait_for_bulk_stores() { emulator::finish_stores(); }
DEVICE void complete_bulk_stores() { emulator::finish_stores(); }

// Reads both ends, so that a sanitizer sees a range outside the array.
DEVICE void prefetch_to_l2(const char *first, uint32_t size) {
    const volatile char *const bytes = first;
    static_cast<void>(bytes[0] + bytes[size - 1]);
}
DEVICE void prefetch_line_to_l2(const char *address) { prefetch_to_l2(address, 1); }
