// The portable twin of src/gpu/device/cluster.cuh, which documents these functions.
#pragma once

#include "gpu/device/ptx.cuh"

DEVICE uint32_t cluster_size() { return emulator::blocks_per_cluster; }
DEVICE uint32_t block_in_cluster() { return blockIdx.x % cluster_size(); }
DEVICE uint32_t cluster_index() { return blockIdx.x / cluster_size(); }
DEVICE uint32_t cluster_count() { return gridDim.x / cluster_size(); }

DEVICE void cluster_arrive(CALL_SITE) { emulator::arrive_in_cluster(true, site); }
DEVICE void cluster_arrive_own(CALL_SITE) { emulator::arrive_in_cluster(false, site); }
DEVICE void cluster_wait(CALL_SITE) { emulator::wait_for_cluster(site); }

DEVICE void cluster_sync(CALL_SITE) {
    cluster_arrive(site);
    cluster_wait(site);
}

DEVICE void cluster_sync_own(CALL_SITE) {
    cluster_arrive_own(site);
    cluster_wait(site);
}

template <class Word>
DEVICE Word load_remote(const Word *own, uint32_t block, CALL_SITE) {
    return *static_cast<const Word *>(emulator::reach_block(own, block, false, site));
}

template <class Word>
DEVICE void store_remote(Word *own, uint32_t block, Word value, CALL_SITE) {
    *static_cast<Word *>(emulator::reach_block(own, block, true, site)) = value;
}

DEVICE void send_remote(uint32_t *own, uint32_t block, uint32_t value, CALL_SITE) {
    store_relaxed(static_cast<uint32_t *>(emulator::reach_block(own, block, false, site)), value);
}

DEVICE uint32_t poll_sent(const uint32_t *own) { return load_relaxed(own); }
