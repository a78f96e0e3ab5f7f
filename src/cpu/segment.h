// The sort of one contiguous segment, and the steps that it is made of.
#ifndef LANESORT_CPU_SEGMENT_H
#define LANESORT_CPU_SEGMENT_H

#include "copy.h"
#include "core/element.h"
#include "threads.h"
#include "tuning.h"

// In a gather: enough elements to cover a trip to memory, which is more than the processor looks ahead.
enum { PREFETCH_DISTANCE = 32 };

// The threads that sort a segment together, and their scratch: one for each. A spare array is at least
// cpu_spare_size long, and between sorts of words it also holds counters.
typedef struct cpu_team {
    const cpu_tuning *tuning;
    size_t threads;
    const word_scratch *scratch;
} cpu_team;

typedef struct segment {
    const sort_job *job;  // for its arrays and its order; its layout plays no part
    size_t in, out;       // the first element in the inputs and in the outputs
    size_t length;
    size_t first_index;  // the index of position 0; 0 without indices, so that 4 bytes hold a short order
    cpu_team team;
    char *buffer;  // cpu_buffer_width bytes an element
} segment;

// Where the sorted order is written down: entry i is first_index plus the position that goes to place i.
typedef struct permutation {
    char *entries;
    size_t width;
} permutation;

static inline bool carries_positions(const sort_job *job) { return job->indices_out || job->payload_count; }

// The arrays that move: the payloads, then the keys if they are asked for.
static inline size_t moved_array_count(const sort_job *job) {
    return job->payload_count + (job->keys_out != NULL);
}

static inline sort_payload moved_array(const sort_job *job, size_t i) {
    return i < job->payload_count ? job->payloads[i]
                                  : (sort_payload){job->keys, job->keys_out, job->order.width};
}

static inline const char *segment_keys(const segment *self, size_t position) {
    return (const char *)self->job->keys + (self->in + position) * self->job->order.width;
}

static inline uint64_t segment_rank(const segment *self, size_t position) {
    const key_order *order = &self->job->order;
    return ordered_bits(order, element_load(segment_keys(self, position), 0, order->width));
}

static inline char *segment_keys_out(const segment *self, size_t place) {
    return (char *)self->job->keys_out + (self->out + place) * self->job->order.width;
}

// A step over a whole segment gives each thread one chunk. Chunk c ends where chunk c + 1 starts.
static inline size_t chunk_start(const segment *self, size_t chunk) {
    if (chunk == 0 || chunk == self->team.threads) return chunk ? self->length : 0;
    return self->length / self->team.threads * chunk;
}

static inline void for_each_chunk(const segment *self, cpu_task *run, void *context) {
    cpu_run_tasks(self->team.threads, self->team.threads, run, context);
}

// ---- segment.c ----

// What the job's segments need, if none is longer than its `length`.
size_t cpu_buffer_width(const sort_job *job, const cpu_tuning *tuning);
size_t cpu_spare_size(const sort_job *job, const cpu_tuning *tuning);

void cpu_sort_segment(const segment *self);

// ---- unpack.c ----

// A segment's words, and where they go. The methods that sort them complete `format`, of which the order, the
// width and the position bits are given.
typedef struct sorted_words {
    const segment *segment;
    word_format format;
    char *words;
    char *keys;         // where to decode them, or NULL
    permutation order;  // where to extract their positions, if they have any
    bool unpacked;      // whether the method has called cpu_unpack_range on all of them
} sorted_words;

// Otherwise the keys are not asked for, or must be gathered.
static inline bool yields_keys(const sorted_words *self) {
    return self->keys && !(self->format.lossy && self->format.position_bits);
}

static inline bool overwrites_input(const sorted_words *self) {
    return self->keys == segment_keys(self->segment, 0);
}

void cpu_unpack_range(const sorted_words *self, size_t start, size_t end);

// Does all that the method has left undone.
void cpu_unpack(sorted_words self);

// ---- tiny.c ----

enum { TINY_LENGTH = 8 };

// Writes `order` if the job carries positions, and the keys if they are asked for.
void cpu_sort_tiny(const segment *self, permutation order);

// ---- words.c ----

void cpu_sort_short(const segment *self, word_format *format, char *words);

static inline bool may_drop_bits(const word_format *format) {
    return 8 * format->order->width + format->position_bits > 64;
}

// Drops as few low bits of the ranks as leave room for the positions.
static inline void fit_format(word_format *format, word_span ranks) {
    format->base = ranks.min;
    format->dropped_bits = shift_to_fit(ranks.max - ranks.min, 64 - format->position_bits);
}

// Whether words that tie above their positions may stand for different ranks.
static inline bool hides_order(const word_format *format) { return format->dropped_bits && format->lossy; }

// Encodes the keys at the positions of `count` 8-byte words, over those words.
void cpu_encode_anew(const segment *self, word_format format, char *words, size_t count);

// Sorts words by their keys' whole ranks, dropped bits included, and by position. Where the format
// hides order, only the positions in them mean anything afterwards.
void cpu_sort_words(const segment *self, word_format format, char *words, size_t count,
                    const word_scratch *scratch);

// The same for 8-byte words with positions that are sorted already: wholly if the format drops bits, else by
// the bits above the positions.
void cpu_settle_ties(const segment *self, word_format format, char *words, size_t count,
                     const word_scratch *scratch);

// ---- partition.c ----

// The least spare array for a long segment.
size_t cpu_partition_spare_size(void);

void cpu_sort_long(const segment *self, word_format *format, char *words);

// ---- runs.c ----

enum { MAX_RUNS = 64 };

// Keys whose ranks never both rise and fall.
typedef struct key_run {
    size_t start, length;
    word_trend trend;
} key_run;

// The keys outside every run are strays.
typedef struct run_list {
    size_t count, strays;
    key_run runs[MAX_RUNS];
} run_list;

// Returns false as soon as there are more runs or strays than allowed.
bool cpu_find_runs(const segment *self, size_t most_runs, size_t most_strays, run_list *found);

void cpu_merge_runs(const run_list *found, sorted_words *result);

// ---- counting.c: keys of 1 or 2 bytes ----

static inline size_t narrow_rank_count(const key_order *order) {
    return order->kind == KEY_BOOL ? 2 : (size_t)1 << 8 * order->width;
}

size_t cpu_counting_spare_size(const key_order *order);

// Writes every output.
void cpu_counting_sort(const segment *self, permutation indices);

// ---- bytes.c: short segments of narrow integers that carry nothing ----

bool cpu_bytes_suit(const segment *self);
void cpu_sort_bytes(const segment *self);

// ---- axis.c ----

// The lanes of an axis job are copied, a group at a time, into the rows of a contiguous job, sorted there and
// copied back.
typedef struct lane_stage {
    sort_job job;
    void *keys;    // the job's, to write to
    size_t group;  // lanes in a group
} lane_stage;

// Takes the arrays for `slots` groups.
lane_stage cpu_plan_lane_stage(const sort_job *job, size_t slots, arena *workspace);

// Sorts lanes `first` to `end` - 1, counted over all rows. `worker` brings the team and the buffer.
void cpu_sort_lanes(const segment *worker, const lane_stage *stage, size_t slot, size_t first, size_t end);

// ---- move.c ----

// Writes every output for a segment that keeps its order, or reverses it.
void cpu_move_all(const segment *self, bool reverse);

// `stage` has room for the array if that is sorted in place.
void cpu_gather(const segment *self, sort_payload array, permutation order, char *stage);

// memcpy, shared among the team.
void cpu_copy(const segment *self, char *to, const char *from, size_t width);

#endif
