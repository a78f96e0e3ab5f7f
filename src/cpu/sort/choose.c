#include "cpu/sort/choose.h"

#include "cpu/sort/methods.h"
#include "cpu/tally/tally.h"

// Where a segment's words lie. As the length grows, this changes at most once.
typedef enum word_home {
    IN_SCRATCH,
    IN_ARRAY,  // an output or the buffer
    NO_WORDS,  // keys of 1 or 2 bytes, so many that they are counted
} word_home;

static word_format choose_format(const sort_job *job, const cpu_tuning *tuning, size_t length) {
    word_format format = bare_format(&job->order);
    if (!carries_positions(job)) return format;
    format.position_bits = bit_length((length - 1) | 1);
    if (job->order.width >= 4) {
        format.width = 8;
        format.position_bits = (unsigned)max_of(format.position_bits, tuning->min_position_bits);
    }
    return format;
}

static word_home choose_home(const sort_job *job, const cpu_tuning *tuning, size_t length) {
    const bool is_short = length * choose_format(job, tuning, length).width <= tuning->short_bytes;
    if (job->order.width >= 4) return is_short ? IN_SCRATCH : IN_ARRAY;
    // A short segment has at most 2^16 keys, so 4-byte words hold narrow keys together with positions.
    return is_short && length < narrow_value_count(&job->order) ? IN_SCRATCH : NO_WORDS;
}

// A short segment's words follow the part of the scratch that the kernels use.
static char *short_words(const segment *self, size_t width) {
    return self->keys.team.scratch.bytes + kernel_scratch_size(self->keys.length * width);
}

// The indices serve as the permutation. Without them it heads the buffer, and the stage for arrays that are
// sorted in place follows. Narrow keys have one only in short segments, and there it replaces the words.
static size_t buffered_entry_width(const sort_job *job) {
    if (job->indices_out || !job->payload_count || job->order.width < 4) return 0;
    return job->length > UINT32_MAX ? 8 : 4;
}

static permutation place_permutation(const segment *self) {
    const sort_job *job = self->job;
    if (job->indices_out) return (permutation){segment_indices_out(self), job->index_width};
    if (job->order.width < 4) return (permutation){short_words(self, 4), 4};
    return (permutation){self->buffer, buffered_entry_width(job)};
}

// Rows along an inner axis are sorted in place, in their copies.
static bool sorts_in_place(const sort_job *job, sort_payload array) {
    return array.in == array.out || job->inner > 1;
}

// Long segments keep their words in an output where one has the width and is not also an input.
static bool output_holds_words(const sort_job *job) {
    if (carries_positions(job)) return job->indices_out && job->index_width == 8;
    return !sorts_in_place(job, moved_array(job, 0));
}

size_t cpu_buffer_width(const sort_job *job, const cpu_tuning *tuning) {
    size_t stage = 0;
    for (size_t i = 0; i < moved_array_count(job); i++) {
        const sort_payload array = moved_array(job, i);
        // Narrow integer keys always come back from their ordered bits.
        const bool decoded = i == job->payload_count && job->order.kind == KEY_INTEGER && array.width < 4;
        if (sorts_in_place(job, array) && !decoded) stage = max_of(stage, array.width);
    }
    const bool buffers_words = choose_home(job, tuning, job->length) == IN_ARRAY && !output_holds_words(job);
    return max_of(buffered_entry_width(job) + stage,
                  buffers_words ? choose_format(job, tuning, job->length).width : 0);
}

size_t cpu_scratch_size(const sort_job *job, const cpu_tuning *tuning) {
    const size_t word_bytes =
        min_of(job->length * choose_format(job, tuning, job->length).width, tuning->short_bytes);
    const size_t short_size = kernel_scratch_size(word_bytes) + word_bytes;
    const word_home longest = choose_home(job, tuning, job->length);
    if (longest == IN_SCRATCH) return short_size;
    return max_of(short_size, longest == IN_ARRAY ? cpu_partition_scratch_size()
                                                  : tally_size(narrow_value_count(&job->order)));
}

// Writes `order` if the job carries positions. Returns whether it also wrote the keys.
static bool sort_by_words(const segment *self, word_home home, const run_list *runs, permutation order) {
    const sort_job *job = self->job;
    const cpu_team *team = &self->keys.team;
    word_array sorted = {
        .segment = self, .words = self->buffer, .keys_out = segment_keys_out(self), .order = order};
    sorted.format = choose_format(job, team->call->tuning, self->keys.length);
    const size_t bytes = self->keys.length * sorted.format.width;
    if (home == IN_SCRATCH) {
        sorted.words = short_words(self, sorted.format.width);
    } else if (output_holds_words(job)) {
        sorted.words = carries_positions(job) ? order.entries : sorted.keys_out;
    }
    // The first splits of a direct sort have one thread, so the larger the team, the sooner it partitions.
    const bool partitions = home == IN_ARRAY && bytes * team->threads > team->call->tuning->direct_bytes;
    if (runs) {
        cpu_merge_runs(&sorted, runs);
    } else if (!partitions || !cpu_sort_by_partition(&sorted)) {
        cpu_sort_directly(&sorted);
    }
    cpu_unpack(&sorted);
    return yields_keys(&sorted);
}

// Only a long segment merges its runs; the others look for one run that covers them. A merge has one thread,
// and a level for every doubling of the runs, so the larger the team the sooner a partition is faster.
static bool look_for_runs(const segment *self, word_home home, run_list *runs) {
    enum { NOT_WORTH_A_LOOK = 64 };  // one network sorts so many in the time of the look
    const size_t length = self->keys.length, threads = self->keys.team.threads;
    if (home != IN_ARRAY) return length > NOT_WORTH_A_LOOK && cpu_find_runs(self, 1, 0, runs);
    const size_t most_runs = max_of(MAX_RUNS >> min_of(threads - 1, 16), 1);
    return cpu_find_runs(self, most_runs, most_runs > 1 ? length / (4 * threads) : 0, runs);
}

static void gather_the_rest(const segment *self, permutation order, bool keys_written) {
    const sort_job *job = self->job;
    char *stage = self->buffer + self->keys.length * buffered_entry_width(job);
    const size_t gathers = keys_written ? job->payload_count : moved_array_count(job);
    for (size_t i = 0; i < gathers; i++) cpu_gather(self, segment_array(self, i), order, stage);
}

void cpu_sort_segment(const segment *self) {
    if (self->keys.length <= TINY_LENGTH) {
        cpu_sort_tiny(self, place_permutation(self));
        if (self->job->payload_count) gather_the_rest(self, place_permutation(self), true);
        return;
    }
    const word_home home = choose_home(self->job, self->keys.team.call->tuning, self->keys.length);
    run_list runs;
    const bool has_runs = look_for_runs(self, home, &runs);
    if (has_runs && runs.count == 1 && runs.strays == 0) {
        // Reversing ties would be unstable.
        const word_trend trend = runs.runs[0].trend;
        if (!trend.falls || !trend.rises_or_ties) {
            cpu_move_all(self, trend.falls);
            return;
        }
    }
    const bool merges = has_runs && home == IN_ARRAY;
    if (cpu_sort_bytes(self)) return;
    if (home != IN_SCRATCH && !merges && cpu_sort_by_counting(self)) return;
    if (self->keys.team.call->stopped) return;
    const permutation order = place_permutation(self);
    gather_the_rest(self, order, sort_by_words(self, home, merges ? &runs : NULL, order));
}
