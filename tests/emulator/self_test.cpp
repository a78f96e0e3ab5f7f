// The emulator on kernels small enough to see through: right ones must pass under every schedule, and each
// kind of wrong one must be caught under some.
#include "gpu/device/cluster.cuh"

#include "emulator/grid.h"
#include "support/test.h"

namespace {

constexpr uint32_t BLOCKS = 8, THREADS = 96, SEEDS = 40, CLUSTER = 4;

struct Globals {
    uint32_t mistakes;
    uint32_t ticket;
    uint32_t totals[BLOCKS];
    uint32_t squares[THREADS];
} globals;

void require(bool holds) { globals.mistakes += !holds; }

uint32_t *shared_words() { return reinterpret_cast<uint32_t *>(shared_memory()); }

void collectives() {
    const uint32_t lane = threadIdx.x % 32;
    if (threadIdx.x / 32 == 1) return;
    require(__shfl_sync(~0u, uint64_t{lane} << 40, 37) == uint64_t{5} << 40);
    require(__shfl_up_sync(~0u, lane, 3) == (lane < 3 ? lane : lane - 3));
    require(__shfl_down_sync(~0u, lane, 3) == (lane > 28 ? lane : lane + 3));
    require(__shfl_xor_sync(~0u, lane, 9) == (lane ^ 9));
    require(__ballot_sync(~0u, lane % 2 == 1) == 0xaaaaaaaa);
    require(__any_sync(~0u, lane == 7) && !__all_sync(~0u, lane != 7));
    require(warp_sum(lane) == 496 && warp_or(lane) == 31);
    require(warp_min(lane + 2) == 2 && warp_max(lane) == 31);
    require(lanes_with_digit(lane * 64) == 0x11111111u << lane % 4);
    require(__syncthreads_or(threadIdx.x == 70));
    require(!__syncthreads_or(0));
    require(__syncthreads_count(threadIdx.x % 16 == 5 && threadIdx.x < 70) == 3);  // 37 and 53 have left
}

template <bool with_barrier>
void reverse_block() {
    shared_words()[threadIdx.x] = threadIdx.x;
    if (with_barrier) __syncthreads();
    require(shared_words()[THREADS - 1 - threadIdx.x] == THREADS - 1 - threadIdx.x);
}

// Right in lane order even with no __syncwarp, so only a permuted order shows the fault.
template <bool with_sync>
void read_previous_lane() {
    shared_words()[threadIdx.x] = threadIdx.x;
    if (with_sync) __syncwarp();
    if (threadIdx.x % 32 != 0) require(shared_words()[threadIdx.x - 1] == threadIdx.x - 1);
}

template <bool with_wait>
void copy_square() {
    copy_to_shared(&shared_words()[threadIdx.x], &globals.squares[threadIdx.x]);
    if (with_wait) wait_for_copies();
    require(shared_words()[threadIdx.x] == threadIdx.x * threadIdx.x);
}

template <bool with_ticket, bool with_wait>
void look_back() {
    if (threadIdx.x == 0) shared_words()[0] = with_ticket ? atomicAdd(&globals.ticket, 1) : blockIdx.x;
    __syncthreads();
    const uint32_t tile = shared_words()[0];
    if (threadIdx.x != 40) return;
    while (with_wait && tile > 0 && !load_relaxed(&globals.totals[tile - 1])) pause();
    const uint32_t before = tile > 0 ? load_relaxed(&globals.totals[tile - 1]) : 0;
    require(before == tile);
    store_relaxed(&globals.totals[tile], before + 1);
}

void trust_shared_memory() { require(shared_words()[threadIdx.x] == 0); }

void shuffle_in_branch() {
    if (threadIdx.x % 2 == 0) __shfl_xor_sync(~0u, 1, 2);
    __syncthreads();
}

void barrier_in_branch() {
    if (threadIdx.x < 32) __syncthreads();
    __syncthreads();
}

void copy_misaligned() {
    copy_to_shared(reinterpret_cast<uint64_t *>(shared_words() + 1), reinterpret_cast<uint64_t *>(&globals));
}

enum class Lapse : uint8_t { none, no_first_barrier, no_last_barrier };

template <Lapse lapse>
void read_next_block() {
    const uint32_t next = (block_in_cluster() + 1) % cluster_size();
    shared_words()[threadIdx.x] = blockIdx.x;
    if (lapse != Lapse::no_first_barrier) cluster_sync_own();
    require(load_remote(shared_words() + THREADS - 1 - threadIdx.x, next) ==
            cluster_index() * CLUSTER + next);
    if (lapse != Lapse::no_last_barrier) cluster_sync_own();
}

template <bool publishes>
void report_to_first_block() {
    shared_words()[threadIdx.x] = 0;
    cluster_sync_own();
    if (threadIdx.x == 7) store_remote(shared_words() + block_in_cluster(), 0, block_in_cluster() + 1);
    publishes ? cluster_arrive() : cluster_arrive_own();
    if (block_in_cluster() != 0) return;
    cluster_wait();
    require(shared_words()[threadIdx.x] == (threadIdx.x < CLUSTER ? threadIdx.x + 1 : 0));
}

void cluster_barrier_in_branch() { threadIdx.x < 32 ? cluster_sync() : __syncthreads(); }

struct Trial {
    const char *name;
    void (*kernel)();
    const char *finding;  // part of the report; NULL for a right kernel
    uint32_t cluster_size = 1;
};

constexpr char WRONG[] = "wrong answer";

constexpr Trial TRIALS[] = {
    {"missing barrier", reverse_block<false>, WRONG},
    {"missing __syncwarp", read_previous_lane<false>, WRONG},
    {"missing wait for a copy", copy_square<false>, WRONG},
    {"look-back that does not wait", look_back<true, false>, WRONG},
    {"look-back by blockIdx", look_back<false, true>, "deadlock"},
    {"shared memory taken to be zero", trust_shared_memory, WRONG},
    {"shuffle in a branch", shuffle_in_branch, "lanes wait at self_test.cpp"},
    {"barrier in a branch", barrier_in_branch, "threads diverge"},
    {"misaligned copy", copy_misaligned, "misaligned"},
    {"no barrier before a remote load", read_next_block<Lapse::no_first_barrier>, "not have started",
     CLUSTER},
    {"no barrier after a remote load", read_next_block<Lapse::no_last_barrier>, "exit", CLUSTER},
    {"unpublished remote write", report_to_first_block<false>, "does not publish", CLUSTER},
    {"cluster barrier in a branch", cluster_barrier_in_branch, "deadlock", CLUSTER},
    // These come last to show that abandoned launches leave nothing behind.
    {"collectives", collectives, nullptr},
    {"barrier", reverse_block<true>, nullptr},
    {"__syncwarp", read_previous_lane<true>, nullptr},
    {"copy", copy_square<true>, nullptr},
    {"look-back", look_back<true, true>, nullptr},
    {"remote load", read_next_block<Lapse::none>, nullptr, CLUSTER},
    {"remote store", report_to_first_block<true>, nullptr, CLUSTER},
};

std::string first_finding(const Trial &trial) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        globals = {};
        for (uint32_t thread = 0; thread < THREADS; thread++) globals.squares[thread] = thread * thread;
        const auto call = [](const void *params) { static_cast<const Trial *>(params)->kernel(); };
        emulator::Grid grid{call, &trial, BLOCKS, THREADS, THREADS * 4, false, seed};
        grid.cluster_size = trial.cluster_size;
        std::string problem = emulator::run_grid(grid);
        if (!problem.empty()) return problem;
        if (globals.mistakes) return WRONG;
    }
    return {};
}

TEST_CASE("wrong kernels are caught, and right ones pass") {
    for (const Trial &trial : TRIALS) {
        INFO(std::string(trial.name));
        const std::string finding = first_finding(trial);
        if (trial.finding) {
            CHECK(doctest::String(finding.c_str()) == doctest::Contains(trial.finding));
        } else {
            CHECK(finding == "");
        }
    }
}

}  // namespace
