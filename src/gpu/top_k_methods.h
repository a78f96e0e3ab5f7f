// The methods among which top_k.c chooses. All but the networks need the keys in rows.
#ifndef LANESORT_TOP_K_METHODS_H
#define LANESORT_TOP_K_METHODS_H

#include "gpu/plan.h"

// Of each half of an entry.
static inline uint32_t top_k_word_width(const sort_plan *plan, const top_k_arrays *arrays) {
    return arrays->order.width == 8 ? 8 : carried_index_width(plan, arrays->length, 8);
}

static inline uint64_t power_of_two_from(uint64_t value) { return (uint64_t)1 << bit_length(value - 1); }

// ---- top_k_streams.c: methods that stream long lanes past a bound ----

// The largest k whose candidates fit a block.
uint64_t top_k_block_limit(const sort_plan *plan, const top_k_arrays *arrays);

void top_k_by_blocks(sort_plan *plan, const top_k_arrays *arrays);

// Lists in input order enough of each lane's keys to hold its top k, pads them to one length, and returns the
// sort of those lists, in place. The values are the positions.
sort_task top_k_sieve(sort_plan *plan, const top_k_arrays *arrays, uint64_t padding_key);

// The length of those lists.
uint64_t top_k_sieve_length(const sort_plan *plan, const top_k_arrays *arrays);

#endif
