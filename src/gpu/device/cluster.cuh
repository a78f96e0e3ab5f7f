// Clusters: blocks that run at the same time, share a barrier, and reach each other's shared memory. A block
// that was launched alone, as on every card before sm_90, is a cluster of one. The emulator has a twin of
// this file, which checks the rules stated here.
#pragma once

#include "gpu/device/ptx.cuh"

#if __CUDA_ARCH__ >= 900

DEVICE uint32_t cluster_size() { return __clusterSizeInBlocks(); }
DEVICE uint32_t block_in_cluster() { return __clusterRelativeBlockRank(); }
DEVICE uint32_t cluster_index() { return __clusterIdx().x; }
DEVICE uint32_t cluster_count() { return __clusterGridDimInClusters().x; }

// Every thread of the cluster arrives and then waits, with its whole warp, and may do other work in between.
// After the wait, it sees what any thread wrote before arriving.
DEVICE void cluster_arrive() { asm volatile("barrier.cluster.arrive.aligned;" ::: "memory"); }
DEVICE void cluster_wait() { asm volatile("barrier.cluster.wait.aligned;" ::: "memory"); }

// An arrival that publishes only the thread's writes to its own block's shared memory. It spares a fence
// across the whole device.
DEVICE void cluster_arrive_own() {
    asm volatile(
        "fence.release.sync_restrict::shared::cta.cluster; barrier.cluster.arrive.relaxed.aligned;" ::
            : "memory");
}

template <class Word>
DEVICE Word *in_block(const Word *own, uint32_t block) {
    return static_cast<Word *>(__cluster_map_shared_rank(own, block));
}

#else

DEVICE uint32_t cluster_size() { return 1; }
DEVICE uint32_t block_in_cluster() { return 0; }
DEVICE uint32_t cluster_index() { return blockIdx.x; }
DEVICE uint32_t cluster_count() { return gridDim.x; }
DEVICE void cluster_arrive() {}
DEVICE void cluster_wait() { __syncthreads(); }
DEVICE void cluster_arrive_own() {}

template <class Word>
DEVICE Word *in_block(const Word *own, uint32_t) {
    return const_cast<Word *>(own);
}

#endif

DEVICE void cluster_sync() {
    cluster_arrive();
    cluster_wait();
}

DEVICE void cluster_sync_own() {
    cluster_arrive_own();
    cluster_wait();
}

// These reach the word that lies in `block` where `own` lies in this block's shared memory. A barrier of the
// cluster must come before, since that block may not have started, and another before that block exits.
template <class Word>
DEVICE Word load_remote(const Word *own, uint32_t block) {
    return *in_block(own, block);
}

template <class Word>
DEVICE void store_remote(Word *own, uint32_t block, Word value) {
    *in_block(own, block) = value;
}

// A word that no barrier need publish, since the other block polls for it. Both sides are atomic, so that a
// race checker sees the intent.
DEVICE void send_remote(uint32_t *own, uint32_t block, uint32_t value) {
    atomicExch(in_block(own, block), value);
}
DEVICE uint32_t poll_sent(uint32_t *own) { return atomicMin(own, ~0u); }
