#include "chunks/sorted_runs.h"

#include <stdbool.h>

#include "core/element.h"
#include "cpu/copy.h"
#include "cpu/threads.h"

// With keys in random order, each run gives each merge an equal share. A share spans at least this many
// slices.
enum { SLICES_PER_SHARE = 4 };

run_layout run_layout_for(uint64_t length, uint64_t capacity) {
    const uint64_t share = capacity / divide_up(length, capacity);
    // A power of two, so that two threads seldom fault on the same page.
    const uint64_t slice = (uint64_t)1 << bit_length(share / SLICES_PER_SHARE / 2);
    const uint64_t slices = divide_up(length, slice);
    const uint64_t run_length = divide_up(slices, divide_up(slices, capacity / slice)) * slice;
    return (run_layout){length, divide_up(length, run_length), run_length, slice};
}

stripes stripes_of_run(const run_layout *layout, uint64_t run) {
    const uint64_t slice = layout->slice_length, interleaved = layout->runs - 1;
    return run < interleaved ? (stripes){run * slice, slice, interleaved * slice}
                             : (stripes){run * layout->run_length, slice, slice};
}

static uint64_t place_of(const run_layout *layout, uint64_t run, uint64_t i) {
    const stripes where = stripes_of_run(layout, run);
    return where.start + i / where.length * where.stride + i % where.length;
}

// ---- Cuts ----

typedef struct cut_search {
    const run_layout *layout;
    const key_order *order;
    const char *keys;
    uint64_t *cuts;
} cut_search;

// How many keys of a run have ordered bits of at most `ordered`.
static uint64_t count_in_run(const cut_search *self, uint64_t run, uint64_t ordered) {
    const run_layout *layout = self->layout;
    uint64_t low = 0;
    for (uint64_t high = min_of(layout->run_length, layout->length - run * layout->run_length); low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        const uint64_t key = element_load(self->keys, place_of(layout, run, middle), self->order->width);
        if (ordered_bits(self->order, key) <= ordered) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// The ordered bits of the `wanted`-th key of the whole row, found by bisection.
static uint64_t ordered_at(const cut_search *self, uint64_t wanted) {
    uint64_t low = 0;
    for (uint64_t high = 2 * self->order->sign - 1; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        uint64_t count = 0;
        for (uint64_t run = 0; run < self->layout->runs; run++) count += count_in_run(self, run, middle);
        if (count < wanted) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Keys that tie across the cut are taken from the earliest runs, which keeps them in input order.
static void find_cut(void *context, size_t merge, size_t thread) {
    (void)thread;
    const cut_search *self = context;
    const run_layout *layout = self->layout;
    uint64_t *cuts = self->cuts + merge * layout->runs;
    uint64_t missing = min_of(merge * layout->run_length, layout->length);
    const uint64_t ordered = ordered_at(self, missing);
    for (uint64_t run = 0; run < layout->runs; run++) {
        cuts[run] = ordered ? count_in_run(self, run, ordered - 1) : 0;
        missing -= cuts[run];
    }
    for (uint64_t run = 0; run < layout->runs; run++) {
        const uint64_t ties = min_of(count_in_run(self, run, ordered) - cuts[run], missing);
        cuts[run] += ties;
        missing -= ties;
    }
}

void find_cuts(const run_layout *layout, const key_order *order, const char *keys, uint64_t *cuts,
               size_t threads) {
    cut_search search = {layout, order, keys, cuts};
    cpu_run_tasks(threads, layout->runs + 1, find_cut, &search);
}

// ---- Merges ----

// Of elements [first, end) of a run, those that lie in the same slice as `first`.
typedef struct slice_part {
    uint64_t place, length;
    bool late;  // an earlier merge overwrites this place before this merge reads it
} slice_part;

static slice_part part_at(const run_layout *layout, uint64_t merge, uint64_t run, uint64_t first,
                          uint64_t end) {
    const uint64_t place = place_of(layout, run, first);
    return (slice_part){place, min_of(end - first, layout->slice_length - first % layout->slice_length),
                        merge > place / layout->run_length + 1};
}

typedef struct removal {
    const run_layout *layout;
    const uint64_t *cuts;
    run_storage storage;
} removal;

// A task is one run's share of one merge.
static void move_share(void *context, size_t task, size_t thread) {
    (void)thread;
    const removal *self = context;
    const uint64_t runs = self->layout->runs, end = self->cuts[task + runs];
    const run_storage storage = self->storage;
    for (uint64_t first = self->cuts[task]; first < end;) {
        const slice_part part = part_at(self->layout, task / runs, task % runs, first, end);
        const size_t at = part.place * storage.width;
        if (part.late) cpu_bulk_copy(storage.spare + at, storage.home + at, part.length * storage.width);
        first += part.length;
    }
}

void move_late_elements(const run_layout *layout, const uint64_t *cuts, run_storage storage, size_t threads) {
    removal all = {layout, cuts, storage};
    if (storage.home != storage.spare) cpu_run_tasks(threads, layout->runs * layout->runs, move_share, &all);
}

void gather_merge(const run_layout *layout, const uint64_t *cuts, run_storage storage, uint64_t merge,
                  uint64_t first, uint64_t count, char *buffer) {
    cuts += merge * layout->runs;
    for (uint64_t run = 0, skip = first; count; run++) {
        const uint64_t skipped = min_of(skip, cuts[layout->runs + run] - cuts[run]);
        const uint64_t end = min_of(cuts[layout->runs + run], cuts[run] + skipped + count);
        skip -= skipped;
        for (uint64_t at = cuts[run] + skipped; at < end;) {
            const slice_part part = part_at(layout, merge, run, at, end);
            cpu_bulk_copy(buffer, (part.late ? storage.spare : storage.home) + part.place * storage.width,
                          part.length * storage.width);
            buffer += part.length * storage.width;
            at += part.length;
            count -= part.length;
        }
    }
}
