// The methods that sort one segment. Each has the file of its name, and none calls another.
#pragma once

#include "cpu/sort/words.h"

enum {
    TINY_LENGTH = 8,  // beyond this, comparing all pairs costs more than making words
    MAX_RUNS = 64,    // merging more takes longer than a partition
};

// Writes `order` if the job carries positions, and the keys if they are asked for.
void cpu_sort_tiny(const segment *self, permutation order);

// These two write every output, or return false if the keys do not suit them.
bool cpu_sort_bytes(const segment *self);
bool cpu_sort_by_counting(const segment *self);

static inline size_t narrow_value_count(const key_order *order) {
    return order->kind == KEY_BOOL ? 2 : 2 * order->sign;
}

// A natural run: neighbouring keys that never both rise and fall.
typedef struct natural_run {
    size_t start, length;
    word_trend trend;
} natural_run;

// The keys outside every run are strays.
typedef struct run_list {
    size_t count, strays;
    natural_run runs[MAX_RUNS];
} run_list;

// Returns false as soon as there are more runs or strays than allowed.
bool cpu_find_runs(const segment *self, size_t most_runs, size_t most_strays, run_list *found);

// These three leave sorted words, except that a partition returns false where a direct sort would be faster.
void cpu_merge_runs(word_array *result, const run_list *found);
void cpu_sort_directly(word_array *result);
bool cpu_sort_by_partition(word_array *result);

// The scratch that a partition needs for each thread.
size_t cpu_partition_scratch_size(void);
