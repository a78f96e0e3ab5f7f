// Searches in sorted arrays.
#pragma once

#include "gpu/device/thread.cuh"

// A binary search for the number of indices in [0, count) that pass. Those that pass must come first.
template <class Passes>
DEVICE uint32_t prefix_length(uint32_t count, Passes passes) {
    uint32_t length = 0;
    for (uint32_t step = 1u << bit_length(count) >> 1; step; step /= 2) {
        if (length + step <= count && passes(length + step - 1)) length += step;
    }
    return length;
}

// A search tree holds sorted words level by level, from node 1 on, so that a search's first steps meet no
// bank twice. It has 2^depth - 1 nodes. This is the node of the word with the given number.
DEVICE uint32_t tree_node(uint32_t number, uint32_t depth) {
    return ((1u << depth) + number + 1) >> bit_length(number ^ (number + 1));
}

// Searches a tree that lies at the offset `tree` in shared memory. A key's leaf is the offset that the node
// 2^depth + n would have, where n of the tree's words lie below the key. Offsets take half the instructions
// that the nodes' numbers would.
template <class Word, int N>
DEVICE void search_tree(uint32_t (&leaves)[N], uint32_t tree, uint32_t depth, const Word (&keys)[N]) {
    const uint32_t left = opaque(0 - tree), right = opaque(uint32_t{sizeof(Word)} - tree);
    UNROLL for (uint32_t &node : leaves) node = tree + sizeof(Word);
    KEEP_ROLLED for (uint32_t level = 0; level < depth; level++) {
        UNROLL for (int i = 0; i < N; i++) {
            leaves[i] = 2 * leaves[i] + (*shared_at<Word>(leaves[i]) < keys[i] ? right : left);
        }
    }
}

// prefix_length() in half as many rounds, each of three tests that do not wait for each other.
template <class Passes>
DEVICE uint32_t prefix_length_in_fours(uint32_t count, Passes passes) {
    uint32_t length = 0;
    KEEP_ROLLED for (uint32_t step = count ? 1u << (top_bit(count) & ~1u) : 0; step; step /= 4) {
        uint32_t passed = 0;
        UNROLL for (uint32_t i = 1; i < 4; i++) {
            const uint32_t end = length + i * step;
            passed += passes(lesser(end, count) - 1) & (end <= count);
        }
        length += passed * step;
    }
    return length;
}
