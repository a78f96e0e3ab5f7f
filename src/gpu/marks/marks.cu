// Marks the places where an element differs from the one before it.
#include "gpu/device/block.cuh"
#include "gpu/marks/own_keys.cuh"

KERNEL(mark_keys, mark_keys_params, 256, 4) {
    wait_for_previous_kernel();
    if (!is_wanted(params.wanted)) return;
    mark_keys_shared &shared = *shared_at<mark_keys_shared>(0);
    const stretch_cut &cut = params.marks.cut;
    for (uint32_t stretch = blockIdx.x; stretch < cut.stretches; stretch += gridDim.x) {
        // The table ends with a whole 32-bit word.
        const uint64_t end = lesser((stretch + 1) * cut.stretch_length, (cut.length | 31) + 1);
        uint32_t count = 0;
        Bounds<uint64_t> marked;
        with_word<1, 8>(params.order.width, [&](auto key) {
            using Own = OwnKeys<decltype(key)>;
            KEEP_ROLLED for (uint64_t start = stretch * cut.stretch_length + threadIdx.x * Own::COUNT;
                             start < end; start += blockDim.x * Own::COUNT) {
                Own keys;
                keys.load(params, start);
                const typename Own::Marks own = keys.marks(params, start);
                reinterpret_cast<typename Own::Marks *>(params.marks.bits)[start / Own::COUNT] = own;
                count += __popc(own);
                if (own) marked.high = start + top_bit(own);
            }
        });
        const mark_sum sum{block_sum(count, shared.count_scan).total,
                           over_block(marked, shared.last_scan).high};
        if (threadIdx.x == 0) params.marks.sums[stretch] = sum;
    }
}
