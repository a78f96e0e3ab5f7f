// Kernels that are enqueued in case an earlier method declines.
#pragma once

#include "gpu/device/block.cuh"

// For the later kernels of the method itself. True if `declined` is not NULL and is set already. The block
// must then end, and need not wait. A fill must have cleared the word, and no kernel may clear it.
DEVICE bool has_declined_already(const uint32_t *declined) {
    if (!declined || !block_any(opaque(threadIdx.x) == 0 && load_relaxed(declined))) return false;
    skip_previous_kernel(blockIdx.x == 0);
    return true;
}

// The same in the place of wait_for_previous_kernel().
DEVICE bool has_declined(const uint32_t *declined) {
    if (has_declined_already(declined)) return true;
    wait_for_previous_kernel();
    return false;
}

// Takes the place of wait_for_previous_kernel(). True if the block has nothing to do, because `declined` is
// not NULL and holds 0. That word is final before the previous kernel starts, so a row of idle kernels need
// not wait for each other, and can pass while the last busy one is still ending.
DEVICE bool stands_by(const uint32_t *declined) {
    if (declined && !block_any(opaque(threadIdx.x) == 0 && load_relaxed(declined))) {
        skip_previous_kernel(blockIdx.x == 0);
        return true;
    }
    wait_for_previous_kernel();
    return false;
}
