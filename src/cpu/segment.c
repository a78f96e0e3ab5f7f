// Sorts one contiguous segment: picks its method, finds the order, then writes the outputs.
#include "segment.h"

#include <string.h>

typedef enum method { METHOD_SHORT, METHOD_LONG, METHOD_COUNTING } method;

static word_format choose_format(const sort_job *job, const cpu_tuning *tuning, size_t length) {
    word_format format = rank_format(&job->order);
    if (!carries_positions(job)) return format;
    format.position_bits = bit_length((length - 1) | 1);
    if (job->order.width >= 4) {
        format.width = 8;
        format.position_bits = (unsigned)max_of(format.position_bits, tuning->min_position_bits);
    }
    return format;
}

// As the length grows, the method changes at most once.
static method choose_method(const sort_job *job, const cpu_tuning *tuning, size_t length) {
    const bool is_short = length * choose_format(job, tuning, length).width <= tuning->short_bytes;
    if (job->order.width >= 4) return is_short ? METHOD_SHORT : METHOD_LONG;
    // A short segment has at most 2^16 keys, so 4-byte words hold narrow ranks together with positions.
    return is_short && length < narrow_rank_count(&job->order) ? METHOD_SHORT : METHOD_COUNTING;
}

// The indices serve as the permutation. Without them it heads the buffer, and the stage follows. Narrow keys
// have one only in short segments, and there it takes the place of the words.
static size_t buffered_entry_width(const sort_job *job) {
    if (job->indices_out || !job->payload_count || job->order.width < 4) return 0;
    return job->length > UINT32_MAX ? 8 : 4;
}

static permutation place_permutation(const segment *self) {
    const sort_job *job = self->job;
    if (job->indices_out)
        return (permutation){(char *)job->indices_out + self->out * job->index_width, job->index_width};
    if (job->order.width < 4) return (permutation){self->team.scratch->spare, 4};
    return (permutation){self->buffer, buffered_entry_width(job)};
}

// The lanes of an axis job are sorted in place, in their stage.
static bool sorts_in_place(const sort_job *job, sort_payload array) {
    return array.in == array.out || job->inner > 1;
}

// Long segments keep their words in an output where one has the width and is not also an input.
static bool output_holds_words(const sort_job *job) {
    if (carries_positions(job)) return job->indices_out && job->index_width == 8;
    return !sorts_in_place(job, moved_array(job, 0));
}

static char *place_long_words(const segment *self) {
    if (!output_holds_words(self->job)) return self->buffer;
    return carries_positions(self->job) ? place_permutation(self).entries : segment_keys_out(self, 0);
}

size_t cpu_buffer_width(const sort_job *job, const cpu_tuning *tuning) {
    size_t stage = 0;
    for (size_t i = 0; i < moved_array_count(job); i++) {
        const sort_payload array = moved_array(job, i);
        // Narrow integer keys always come back from their ranks.
        const bool decoded = i == job->payload_count && job->order.kind == KEY_INTEGER && array.width < 4;
        if (sorts_in_place(job, array) && !decoded) stage = max_of(stage, array.width);
    }
    const bool buffers_words =
        choose_method(job, tuning, job->length) == METHOD_LONG && !output_holds_words(job);
    return max_of(buffered_entry_width(job) + stage,
                  buffers_words ? choose_format(job, tuning, job->length).width : 0);
}

// A short segment's words take the first half of the spare array.
size_t cpu_spare_size(const sort_job *job, const cpu_tuning *tuning) {
    const size_t word_width = choose_format(job, tuning, job->length).width;
    const size_t short_size = 2 * min_of(job->length * word_width, tuning->short_bytes);
    const method longest = choose_method(job, tuning, job->length);
    if (longest == METHOD_SHORT) return short_size;
    return max_of(short_size,
                  longest == METHOD_LONG ? cpu_partition_spare_size() : cpu_counting_spare_size(&job->order));
}

// Writes `order` if the job carries positions. Returns whether it also wrote the keys.
static bool sort_by_words(const segment *self, method how, const run_list *runs, permutation order) {
    const sort_job *job = self->job;
    sorted_words sorted = {
        .segment = self, .format = choose_format(job, self->team.tuning, self->length), .order = order};
    if (job->keys_out) sorted.keys = segment_keys_out(self, 0);
    if (how == METHOD_SHORT) {
        word_scratch scratch = self->team.scratch[0];
        scratch.spare_size = self->length * sorted.format.width;
        sorted.words = scratch.spare;
        scratch.spare += scratch.spare_size;
        segment alone = *self;
        alone.team.scratch = &scratch;
        cpu_sort_short(&alone, &sorted.format, sorted.words);
    } else {
        sorted.words = place_long_words(self);
        runs ? cpu_merge_runs(runs, &sorted) : cpu_sort_long(self, &sorted.format, sorted.words);
    }
    cpu_unpack(sorted);
    return yields_keys(&sorted);
}

// Only a long segment merges its runs; the others look for one run that covers them. A merge has one thread,
// and a level for every doubling of the runs, so the larger the team the sooner a partition is faster.
static bool look_for_runs(const segment *self, method how, run_list *runs) {
    enum { NOT_WORTH_A_LOOK = 64 };
    if (how != METHOD_LONG) return self->length > NOT_WORTH_A_LOOK && cpu_find_runs(self, 1, 0, runs);
    const size_t threads = self->team.threads;
    const size_t most_runs = max_of(MAX_RUNS >> min_of(threads - 1, 16), 1);
    return cpu_find_runs(self, most_runs, most_runs > 1 ? self->length / (4 * threads) : 0, runs);
}

static void gather_the_rest(const segment *self, permutation order, bool keys_written) {
    const sort_job *job = self->job;
    char *stage = self->buffer + self->length * buffered_entry_width(job);
    const size_t gathers = keys_written ? job->payload_count : moved_array_count(job);
    for (size_t i = 0; i < gathers; i++) cpu_gather(self, moved_array(job, i), order, stage);
}

void cpu_sort_segment(const segment *self) {
    const sort_job *job = self->job;
    const permutation order = place_permutation(self);
    if (self->length <= TINY_LENGTH) {
        cpu_sort_tiny(self, order);
        gather_the_rest(self, order, true);
        return;
    }
    const method how = choose_method(job, self->team.tuning, self->length);
    run_list runs;
    const bool has_runs = look_for_runs(self, how, &runs);
    if (has_runs && runs.count == 1 && runs.strays == 0) {
        // Reversing ties would be unstable.
        const word_trend trend = runs.runs[0].trend;
        if (!trend.falls || !trend.rises_or_ties) {
            cpu_move_all(self, trend.falls);
            return;
        }
    }
    if (cpu_bytes_suit(self)) {
        cpu_sort_bytes(self);
    } else if (how == METHOD_COUNTING) {
        cpu_counting_sort(self, order);
    } else {
        gather_the_rest(self, order, sort_by_words(self, how, has_runs ? &runs : NULL, order));
    }
}
