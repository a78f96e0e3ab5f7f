// The launches of each operation fit every kind of card, at sizes that the emulator cannot run. A
// workspace query plans them all, and fails if one does not. workspace_test.cpp covers the sort.
#include "calls/cards.h"

#include <algorithm>

#include "support/test.h"

namespace {

constexpr lanesort_type TYPES[] = {LANESORT_UINT8, LANESORT_BFLOAT16, LANESORT_FLOAT32, LANESORT_INT64};

// Calls body(type, length) on every card.
template <class Body>
void for_real_sizes(Body body) {
    for (const gpu_limits &limits : CARDS) {
        emulator::device.limits = limits;
        for (const lanesort_type type : TYPES)
            for (uint64_t length = 16; length < uint64_t{1} << 33; length += length / 2 + 1)
                body(type, length);
    }
}

template <class Args, class Query>
void check_fit(const Args &args, Query query, const std::string &call) {
    INFO(call, " of length ", args.length, " with ", emulator::device.limits.shared_per_block >> 10,
         " KB a block");
    const lanesort_exec exec = on_device();
    size_t size = 0;
    REQUIRE(query(&args, &exec, &size) == LANESORT_OK);
}

TEST_CASE("top k") {
    for_real_sizes([](lanesort_type type, uint64_t length) {
        for (const uint64_t rows : {1u, 30u, 1000u})
            for (uint64_t k = 1; k <= std::min<uint64_t>(length, 1 << 17); k *= 2)
                for (const bool with_lengths : {false, true}) {
                    const lanesort_top_k_args args =
                        LANESORT_TOP_K_ARGS(.key_type = type, .length = length, .k = k, .keys = address(1),
                                            .keys_out = address(2), .indices_out = address(3),
                                            .layout = LANESORT_LAYOUT_ROWS, .rows = rows,
                                            .lengths = with_lengths ? address(4) : nullptr);
                    check_fit(args, lanesort_top_k_workspace_size, "top " + std::to_string(k));
                }
    });
}

TEST_CASE("kth and the filter of logits") {
    for_real_sizes([](lanesort_type type, uint64_t length) {
        for (const uint64_t rows : {1u, 30u, 1000u})
            for (const uint64_t count : {1u, 9u, 50u}) {
                const lanesort_kth_args places =
                    LANESORT_KTH_ARGS(.key_type = type, .length = length, .keys = address(1),
                                      .indices_out = address(2), .count = count, .places = address(3),
                                      .layout = LANESORT_LAYOUT_ROWS, .rows = rows);
                check_fit(places, lanesort_kth_workspace_size, std::to_string(count) + " places");
                if ((type != LANESORT_FLOAT32 && type != LANESORT_BFLOAT16) || length >> 31) continue;
                const lanesort_filter_logits_args filter =
                    LANESORT_FILTER_LOGITS_ARGS(.logit_type = type, .rows = rows, .length = length,
                                                .logits = address(1), .logits_out = address(2),
                                                .top_k = 100 * (count - 1), .top_p = 0.5);
                check_fit(filter, lanesort_filter_logits_workspace_size, "a filter");
            }
    });
}

TEST_CASE("unique") {
    for_real_sizes([](lanesort_type type, uint64_t length) {
        lanesort_unique_args args =
            LANESORT_UNIQUE_ARGS(.key_type = type, .length = length, .keys = address(1), .capacity = length,
                                 .keys_out = address(2));
        check_fit(args, lanesort_unique_workspace_size, "distinct keys");
        args.inverse_out = address(3);
        args.counts_out = address(4);
        args.first_indices_out = address(5);
        check_fit(args, lanesort_unique_workspace_size, "an inverse");
        args.indices_out = address(6);
        lanesort_unique_args rows = args;
        rows.layout = LANESORT_LAYOUT_ROWS;
        rows.rows = length;
        rows.length = 20;
        check_fit(rows, lanesort_unique_workspace_size, std::to_string(length) + " rows");
        if (type != LANESORT_INT64) return;
        args.grouping = LANESORT_GROUPING_NUMBERED;
        for (const uint64_t groups : {256u, 1024u, 100'000u}) {
            args.capacity = groups;
            check_fit(args, lanesort_unique_workspace_size, std::to_string(groups) + " groups");
        }
    });
}

TEST_CASE("lexsort") {
    for_real_sizes([](lanesort_type type, uint64_t length) {
        const lanesort_column column = LANESORT_COLUMN(.key_type = type, .keys = address(1));
        const std::vector<lanesort_column> columns(200, column);
        for (const size_t count : {1u, 3u, 200u}) {
            const lanesort_lexsort_args args =
                LANESORT_LEXSORT_ARGS(.length = length, .columns = columns.data(), .column_count = count,
                                      .indices_out = address(2));
            check_fit(args, lanesort_lexsort_workspace_size, std::to_string(count) + " columns");
        }
    });
}

}  // namespace
