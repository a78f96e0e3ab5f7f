// The workspace stays within one copy of the items, plus 10% and 4 MB. An item is the key and its
// payload or 4-byte position. Keys of 4 or 8 bytes carry a position in place of their payload, so it counts
// as 4 bytes at least.
#include "shrunken.h"

// The query reads no array, so any distinct addresses will do.
static char addresses[5];

static void check_bound(sort_job job, size_t item_width) {
    static const size_t shapes[][3] = {
        {1, 1, 1},         {1, 1000, 1},           {1, 1 << 16, 1}, {1, 1 << 20, 1},
        {1, 1 << 24, 1},   {1, UINT32_MAX / 2, 1}, {3, 1 << 22, 1}, {1 << 20, 30, 1},
        {500, 1 << 15, 1}, {1, 1 << 24, 2},        {1, 1 << 22, 3}, {2, 1 << 16, 256},
    };
    static const uint32_t thread_counts[] = {0, 1, 2, 1000};
    for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
        job.rows = shapes[s][0];
        job.length = shapes[s][1];
        job.inner = shapes[s][2];
        const size_t copy = job.rows * job.length * job.inner * item_width;
        for (size_t t = 0; t < sizeof thread_counts / sizeof *thread_counts; t++) {
            arena counter = arena_for_counting();
            const lanesort_exec exec = {.threads = thread_counts[t]};
            cpu_sort(&job, &exec, &counter);
            INFO("shape ", s, ", keys of ", job.order.width, " bytes, items of ", item_width);
            REQUIRE(arena_size(&counter) <= copy + copy / 10 + 4000000);
        }
    }
}

static void check_outputs(lanesort_type type, destination where) {
    const sort_job keys_alone = {.order = key_order_for(type, false, false),
                                 .keys = &addresses[0],
                                 .keys_out = &addresses[where == ELSEWHERE],
                                 .index_width = 8};
    const size_t key_width = keys_alone.order.width;
    check_bound(keys_alone, key_width);

    sort_job job = keys_alone;
    job.indices_out = &addresses[2];
    for (job.index_width = 4; job.index_width <= 8; job.index_width += 4) check_bound(job, key_width + 4);

    for (size_t width = 1; width <= 64; width *= 2) {
        const sort_payload payload = {&addresses[3], &addresses[3 + (where == ELSEWHERE)], width};
        job = keys_alone;
        job.payloads = &payload;
        job.payload_count = 1;
        check_bound(job, key_width + (key_width < 4 ? width : max_of(width, 4)));
    }
}

TEST_CASE("the workspace of a sort stays within its bound") {
    for (int type = LANESORT_BOOL; type <= LANESORT_FLOAT64; type++) {
        check_outputs((lanesort_type)type, ELSEWHERE);
        check_outputs((lanesort_type)type, IN_PLACE);
    }
}
