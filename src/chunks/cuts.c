#include "chunks/cuts.h"

#include "cpu/element.h"
#include "cpu/threads.h"

typedef struct cut_search {
    const sorted_runs *sorted;
    uint64_t *cuts;
} cut_search;

// How many keys of a run have a rank of at most `rank`.
static uint64_t count_in_run(const sorted_runs *sorted, uint64_t run, uint64_t rank) {
    const uint64_t start = run * sorted->run_length;
    uint64_t low = start;
    for (uint64_t high = min_word(start + sorted->run_length, sorted->length); low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        if (key_rank(sorted->order, element_load(sorted->keys, middle, sorted->order->width)) <= rank) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low - start;
}

// The least rank that `wanted` keys reach or precede.
static uint64_t rank_at(const sorted_runs *sorted, uint64_t wanted) {
    uint64_t low = 0;
    for (uint64_t high = 2 * sorted->order->sign - 1; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        uint64_t count = 0;
        for (uint64_t run = 0; run < sorted->runs; run++) count += count_in_run(sorted, run, middle);
        if (count < wanted) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Keys that tie across the cut are taken from the earliest runs, which keeps them in input order.
static void find_row(void *context, size_t row, size_t thread) {
    (void)thread;
    const cut_search *search = context;
    const sorted_runs *sorted = search->sorted;
    uint64_t *cuts = search->cuts + row * sorted->runs;
    uint64_t missing = min_word(row * sorted->run_length, sorted->length);
    const uint64_t rank = rank_at(sorted, missing);
    for (uint64_t run = 0; run < sorted->runs; run++) {
        cuts[run] = rank ? count_in_run(sorted, run, rank - 1) : 0;
        missing -= cuts[run];
    }
    for (uint64_t run = 0; run < sorted->runs; run++) {
        const uint64_t ties = min_word(count_in_run(sorted, run, rank) - cuts[run], missing);
        cuts[run] += run * sorted->run_length + ties;
        missing -= ties;
    }
}

void find_cuts(const sorted_runs *sorted, uint64_t *cuts, size_t threads) {
    cut_search search = {sorted, cuts};
    cpu_run_tasks(threads, sorted->runs + 1, find_row, &search);
}
