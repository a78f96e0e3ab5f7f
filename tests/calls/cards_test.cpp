// The launches of top-k, unique and lexsort fit every kind of card, at sizes that the emulator cannot run. A
// workspace query plans them all, and fails if one does not. workspace_test.cpp covers the sort.
#include "calls/cards.h"

#include "calls/fixture.h"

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
void expect_fit(Args args, Query query, const std::string &call) {
    args.struct_size = sizeof args;
    lanesort_exec exec{};
    exec.struct_size = sizeof exec;
    exec.memory = LANESORT_MEMORY_DEVICE;
    size_t size = 0;
    expect_status(query(&args, &exec, &size), LANESORT_OK,
                  call + " of length " + std::to_string(args.length) + " with " +
                      std::to_string(emulator::device.limits.shared_per_block >> 10) + " KB a block");
}

void top_k() {
    for_real_sizes([](lanesort_type type, uint64_t length) {
        for (const uint64_t rows : {1u, 30u, 1000u})
            for (uint64_t k = 1; k <= std::min<uint64_t>(length, 1 << 14); k *= 2)
                for (const bool with_lengths : {false, true}) {
                    lanesort_top_k_args args{};
                    args.key_type = type;
                    args.layout = LANESORT_LAYOUT_ROWS;
                    args.rows = rows;
                    args.length = length;
                    args.k = k;
                    args.keys = address(1);
                    args.keys_out = address(2);
                    args.indices_out = address(3);
                    args.lengths = with_lengths ? address(4) : nullptr;
                    expect_fit(args, lanesort_top_k_workspace_size, "top " + std::to_string(k));
                }
    });
}

void unique() {
    for_real_sizes([](lanesort_type type, uint64_t length) {
        lanesort_unique_args args{};
        args.key_type = type;
        args.length = args.capacity = length;
        args.keys = address(1);
        args.keys_out = address(2);
        expect_fit(args, lanesort_unique_workspace_size, "distinct keys");
        args.inverse_out = address(3);
        args.counts_out = address(4);
        args.first_indices_out = address(5);
        expect_fit(args, lanesort_unique_workspace_size, "an inverse");
        args.indices_out = address(6);
        lanesort_unique_args rows = args;
        rows.layout = LANESORT_LAYOUT_ROWS;
        rows.rows = length;
        rows.length = 20;
        expect_fit(rows, lanesort_unique_workspace_size, std::to_string(length) + " rows");
        if (type != LANESORT_INT64) return;
        args.grouping = LANESORT_GROUPING_NUMBERED;
        for (const uint64_t groups : {256u, 1024u, 100'000u}) {
            args.capacity = groups;
            expect_fit(args, lanesort_unique_workspace_size, std::to_string(groups) + " groups");
        }
    });
}

void lexsort() {
    for_real_sizes([](lanesort_type type, uint64_t length) {
        lanesort_column column{};
        column.struct_size = sizeof column;
        column.key_type = type;
        column.keys = address(1);
        const std::vector<lanesort_column> columns(200, column);
        for (const size_t count : {1u, 3u, 200u}) {
            lanesort_lexsort_args args{};
            args.length = length;
            args.columns = columns.data();
            args.column_count = count;
            args.indices_out = address(2);
            expect_fit(args, lanesort_lexsort_workspace_size, std::to_string(count) + " columns");
        }
    });
}

}  // namespace

int main(int count, char **words) {
    return run_tests({{"top_k", top_k}, {"unique", unique}, {"lexsort", lexsort}}, count, words, 300);
}
