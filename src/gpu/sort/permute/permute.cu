// Moves a payload by the indices that a sort returned. Neighbouring threads take neighbouring words.
#include "gpu/device/columns.cuh"
#include "gpu/sort/permute/params.h"

// Count is uint32_t where the words number less than 2^32, because 64-bit division is slow.
template <class Word, class Count>
DEVICE void permute_words(const permute_params &params) {
    const auto words = static_cast<Count>(params.words), inner = static_cast<Count>(params.inner);
    const auto row_elements = static_cast<Count>(params.length * params.inner);
    const uint64_t total = params.rows * row_elements * words;
    for (uint64_t next = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; next < total;
         next += uint64_t{gridDim.x} * blockDim.x) {
        const auto index = static_cast<Count>(next);
        const Count flat = words == 1 ? index : index / words, word = index - flat * words;
        const Count row = params.rows == 1 ? 0 : flat / row_elements, element = flat - row * row_elements;
        uint64_t origin = element;
        if (params.indices.base) {
            origin = params.indices.width == 4 ? segment_start<uint32_t>(params.indices, row, 0)[element]
                                               : segment_start<uint64_t>(params.indices, row, 0)[element];
            if (inner > 1) origin = origin * inner + element % inner;
        }
        segment_start<Word>(params.target, row, 0)[element * words + word] =
            segment_start<Word>(params.source, row, 0)[origin * words + word];
    }
}

KERNEL(permute, permute_params, 256, 6) {
    wait_for_previous_kernel();
    const bool small = params.rows * params.length * params.inner * params.words <= UINT32_MAX;
    with_word(params.source.width, [&](auto word) {
        small ? permute_words<decltype(word), uint32_t>(params)
              : permute_words<decltype(word), uint64_t>(params);
    });
}
