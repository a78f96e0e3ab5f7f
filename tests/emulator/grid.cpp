// A warp runs in rounds: each ready lane runs until it must wait, then switches straight to the next. After a
// round the warp goes on if a collective is complete, and else returns to the scheduler on the host's stack,
// which picks the next warp or block. So a warp normally runs from one barrier to the next before any other
// has begun, which is the order most likely to expose a missing barrier.
#include "emulator/grid.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "emulator/device_calls.h"
#include "emulator/dirty_memory.h"
#include "emulator/fiber.h"

emulator::Index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

char *shared_base;
size_t shared_size;
uint32_t blocks_per_cluster;

namespace {

constexpr uint32_t LANES = 32, MAX_WARPS = 32, MAX_RESIDENT_BLOCKS = 6, MAX_CLUSTER = 16;
constexpr uint64_t MAX_FRUITLESS_POLLS = 20'000'000;

struct Copy {
    void *target;
    const void *source;
    size_t size;
};

struct Thread {
    Fiber fiber;
    bool at_rest = false;  // between kernels, so that the fiber can be used again as it is
    bool waited_for_previous_kernel = false;
    uint32_t arrivals = 0, waits = 0;  // at the cluster's barrier
    bool wrote_other_block = false;    // since its latest arrival
    std::vector<Copy> copies, stores;
};

// Bit i of each mask is the lane that runs i-th in a round, lane_at[i].
struct Warp {
    uint32_t first_thread = 0;
    uint32_t alive = 0, in_collective = 0, at_barrier = 0, at_cluster = 0;
    uint32_t left_in_round = 0;  // its lowest bit is the running lane
    uint8_t lane_at[LANES] = {};

    Collective kind = Collective::sync;
    Site site;
    uint64_t values[LANES] = {}, results[LANES] = {};

    Thread threads[LANES];

    uint32_t ready() const { return alive & ~in_collective & ~at_barrier & ~at_cluster; }
    uint32_t running_bit() const { return left_in_round & -left_in_round; }
    uint32_t running_lane() const { return lane_at[__builtin_ctz(left_in_round)]; }
};

struct Block;

// Its blocks start together, in neighbouring slots.
struct Cluster {
    Block *blocks = nullptr;
    uint32_t unfinished_blocks = 0, live_threads = 0, arrivals = 0, barriers_passed = 0;
};

struct Block {
    uint32_t index = 0;
    Cluster *cluster = nullptr;
    bool finished = false;
    // The cluster's barriers that it has waited for, and those that it must before it exits.
    uint32_t waits = 0, waits_needed = 0;
    std::unique_ptr<DirtyMemory> shared;
    Warp warps[MAX_WARPS];
    uint8_t warp_order[MAX_WARPS] = {};
    uint32_t turn = 0;  // a position in warp_order

    uint32_t barriers_passed = 0, barrier_arrivals = 0;
    Site barrier_site;
    uint32_t barrier_votes = 0, barrier_result = 0;
};

// How one launch is interleaved.
struct Schedule {
    uint32_t resident_blocks;
    uint32_t longest_slice;  // in points where a block may be interrupted
    bool permute_lanes;
    bool mix_warps;  // an interruption also passes to another warp
};

Block block_slots[MAX_CLUSTER];
Cluster cluster_slots[MAX_RESIDENT_BLOCKS];
Fiber scheduler;
Grid grid;
Schedule schedule;
Random chance(0);
std::string failure;

Block *block;
Warp *warp;
uint32_t slice_left;
bool interrupted;
uint64_t fruitless_polls;

std::string describe(Site site) {
    const char *slash = std::strrchr(site.file, '/');
    return std::string(slash ? slash + 1 : site.file) + ":" + std::to_string(site.line);
}

Thread &running_thread() { return warp->threads[threadIdx.x % LANES]; }

uint32_t warp_count() { return grid.threads / LANES; }

// ---- On the threads' stacks ----

// `failure` is set by the caller, since nothing on an abandoned stack is ever destroyed.
[[noreturn]] void abandon_launch() {
    running_thread().fiber.switch_to(scheduler);
    std::abort();
}

[[noreturn]] __attribute__((noinline)) void diverged(const char *who, Site first, Site second) {
    failure =
        std::string(who) + " diverge: some wait at " + describe(first) + ", others at " + describe(second);
    abandon_launch();
}

void complete_collective() {
    const uint64_t *values = warp->values, *end = values + LANES;
    const auto broadcast = [](uint64_t result) { std::fill_n(warp->results, LANES, result); };
    switch (warp->kind) {
    case Collective::sync:
        break;
    case Collective::shuffle:
        std::copy(values, end, warp->results);
        break;
    case Collective::sum:
        broadcast(std::accumulate(values, end, uint64_t{0}));
        break;
    case Collective::min:
        broadcast(*std::min_element(values, end));
        break;
    case Collective::max:
        broadcast(*std::max_element(values, end));
        break;
    case Collective::ballot:
    case Collective::bit_or:
        broadcast(std::accumulate(values, end, uint64_t{0}, [](uint64_t a, uint64_t b) { return a | b; }));
        break;
    case Collective::match_digit: {
        uint32_t lanes_of[256] = {};
        for (uint32_t lane = 0; lane < LANES; lane++) lanes_of[values[lane]] |= 1u << lane;
        for (uint32_t lane = 0; lane < LANES; lane++) warp->results[lane] = lanes_of[values[lane]];
        break;
    }
    }
    warp->in_collective = 0;
}

bool slice_ends() { return interrupted = --slice_left == 0; }

// Returns whether the warp goes straight on to another round.
bool end_round() {
    // Only __syncwarp is safe once lanes have exited: the others would read what those lanes never gave.
    const uint32_t needed = warp->kind == Collective::sync ? warp->alive : ~0u;
    if (!warp->in_collective || warp->in_collective != needed) return false;
    complete_collective();
    warp->left_in_round = warp->ready();
    return !(schedule.mix_warps && slice_ends());
}

// Returns when this lane's next turn comes.
inline void end_turn() {
    Fiber &self = running_thread().fiber;
    warp->left_in_round &= warp->left_in_round - 1;
    if (!warp->left_in_round && !end_round()) return self.switch_to(scheduler);
    const uint32_t lane = warp->running_lane();
    threadIdx.x = warp->first_thread + lane;
    if (&warp->threads[lane].fiber != &self) self.switch_to(warp->threads[lane].fiber);
}

// As on the device, threads that have exited count as arrived.
void release_if_all_arrived(Cluster &cluster) {
    if (!cluster.arrivals || cluster.arrivals < cluster.live_threads) return;
    cluster.arrivals = 0;
    cluster.barriers_passed++;
    for (Block *member = cluster.blocks; member < cluster.blocks + grid.cluster_size; member++)
        for (uint32_t number = 0; number < warp_count(); number++) member->warps[number].at_cluster = 0;
}

void leave_cluster(const Thread &thread, Cluster &cluster) {
    cluster.live_threads--;
    cluster.arrivals -= thread.arrivals > cluster.barriers_passed;
    release_if_all_arrived(cluster);
}

[[noreturn]] void run_thread() {
    Thread &self = running_thread();
    for (;;) {
        self.at_rest = self.waited_for_previous_kernel = self.wrote_other_block = false;
        self.arrivals = self.waits = 0;
        self.copies.clear();
        self.stores.clear();
        grid.kernel(grid.params);
        if (grid.chained && !self.waited_for_previous_kernel) {
            failure = "a thread of a chained launch never called wait_for_previous_kernel";
            abandon_launch();
        }
        self.at_rest = true;
        leave_cluster(self, *block->cluster);
        warp->alive &= ~warp->running_bit();
        end_turn();
    }
}

// ---- On the host's stack ----

void draw_warp_order(Block &self) {
    chance.shuffle(self.warp_order, warp_count());
    self.turn = 0;
}

void start_block(Block &self, uint32_t index) {
    self.index = index;
    self.finished = false;
    self.waits = self.waits_needed = 0;
    self.shared = std::make_unique<DirtyMemory>(grid.shared_size, chance);
    for (const uint32_t gap : grid.gaps) self.shared->forbid(gap, SHARED_GAP);
    self.barriers_passed = self.barrier_arrivals = 0;
    self.barrier_votes = 0;
    std::iota(self.warp_order, self.warp_order + warp_count(), uint8_t{0});
    draw_warp_order(self);
    for (uint32_t number = 0; number < warp_count(); number++) {
        Warp &member = self.warps[number];
        member.first_thread = number * LANES;
        member.alive = ~0u;
        member.in_collective = member.at_barrier = member.at_cluster = member.left_in_round = 0;
        std::iota(member.lane_at, member.lane_at + LANES, uint8_t{0});
        if (schedule.permute_lanes) chance.shuffle(member.lane_at, LANES);
        for (Thread &thread : member.threads)
            if (!thread.at_rest) thread.fiber.start(run_thread);
    }
}

void start_cluster(Cluster &self, uint32_t index, std::vector<Block *> &resident) {
    self = {self.blocks, grid.cluster_size, grid.cluster_size * grid.threads};
    for (uint32_t number = 0; number < grid.cluster_size; number++) {
        self.blocks[number].cluster = &self;
        start_block(self.blocks[number], index * grid.cluster_size + number);
        resident.push_back(self.blocks + number);
    }
}

bool waits_for_cluster(const Block &self) {
    const Warp *const end = self.warps + warp_count();
    return std::any_of(self.warps, end, [](const Warp &member) { return member.at_cluster; }) &&
           std::none_of(self.warps, end, [](const Warp &member) { return member.ready(); });
}

bool is_stuck(const Cluster &self) {
    return std::all_of(self.blocks, self.blocks + grid.cluster_size,
                       [](const Block &member) { return member.finished || waits_for_cluster(member); });
}

void run_warp(Warp &self) {
    warp = &self;
    if (!self.left_in_round) self.left_in_round = self.ready();
    const uint32_t lane = self.running_lane();
    threadIdx.x = self.first_thread + lane;
    scheduler.switch_to(self.threads[lane].fiber);
    if (failure.empty() && self.in_collective && !self.ready())
        failure = "lanes wait at " + describe(self.site) + " for others that have exited or are at a barrier";
}

// Gives each warp a turn, unless the slice ends first. Returns whether the block has finished.
bool run_block(Block &self) {
    block = &self;
    blockIdx.x = self.index;
    shared_base = self.shared->data();
    interrupted = false;
    for (; self.turn < warp_count(); self.turn++) {
        Warp &next = self.warps[self.warp_order[self.turn]];
        if (next.ready()) run_warp(next);
        if (!failure.empty()) return false;
        if (interrupted) {
            slice_left = static_cast<uint32_t>(chance.between(1, schedule.longest_slice));
            if (schedule.mix_warps) draw_warp_order(self);
            return false;
        }
    }
    draw_warp_order(self);

    Warp *const end = self.warps + warp_count();
    if (std::any_of(self.warps, end, [](const Warp &member) { return member.ready(); })) return false;
    if (waits_for_cluster(self)) {
        if (is_stuck(*self.cluster)) failure = "deadlock: some threads never arrive at the cluster's barrier";
        return false;
    }
    if (!self.barrier_arrivals) return true;
    // As on the device, threads that have exited count as arrived.
    for (Warp *member = self.warps; member < end; member++) member->at_barrier = 0;
    self.barrier_arrivals = 0;
    self.barriers_passed++;
    self.barrier_result = std::exchange(self.barrier_votes, 0);
    return false;
}

void finish_block(Block &self) {
    self.finished = true;
    self.cluster->unfinished_blocks--;
    if (!self.shared->guards_intact()) failure = "a write went outside shared memory";
    if (self.waits < self.waits_needed) failure = "it exits while another block may still use its memory";
}

Schedule draw_schedule() {
    Schedule drawn{};
    drawn.resident_blocks = static_cast<uint32_t>(chance.between(1, MAX_RESIDENT_BLOCKS));
    drawn.longest_slice = chance.pick({100u, 1000u, 100'000u});
    drawn.permute_lanes = chance.one_in(2) && !grid.lanes_in_order;
    drawn.mix_warps = chance.one_in(4);
    return drawn;
}

}  // namespace

std::string run_grid(const Grid &launched) {
    grid = launched;
    gridDim.x = grid.blocks;
    blockDim.x = grid.threads;
    shared_size = grid.shared_size;
    blocks_per_cluster = grid.cluster_size;
    chance = Random(grid.seed);
    schedule = draw_schedule();
    slice_left = schedule.longest_slice;
    fruitless_polls = 0;
    failure.clear();

    std::vector<uint32_t> waiting(grid.blocks / grid.cluster_size);
    std::iota(waiting.begin(), waiting.end(), 0u);
    chance.shuffle(waiting.data(), waiting.size());
    std::vector<Block *> resident;
    const auto start_next = [&](Cluster &slot) {
        if (waiting.empty()) return;
        start_cluster(slot, waiting.back(), resident);
        waiting.pop_back();
    };
    for (size_t slot = 0; slot < std::max(schedule.resident_blocks / grid.cluster_size, 1u); slot++) {
        cluster_slots[slot].blocks = block_slots + slot * grid.cluster_size;
        start_next(cluster_slots[slot]);
    }

    while (!resident.empty() && failure.empty()) {
        const size_t place = chance.below(resident.size());
        Block &chosen = *resident[place];
        if (!run_block(chosen)) continue;
        fruitless_polls = 0;
        finish_block(chosen);
        resident[place] = resident.back();
        resident.pop_back();
        if (!chosen.cluster->unfinished_blocks) start_next(*chosen.cluster);
    }
    if (failure.empty()) return {};
    return "block " + std::to_string(blockIdx.x) + ", thread " + std::to_string(threadIdx.x) + ": " + failure;
}

uint64_t meet_warp(Collective kind, uint64_t value, uint32_t source, Site site) {
    Warp &self = *warp;
    const uint32_t lane = threadIdx.x % LANES;
    if (!self.in_collective) {
        self.kind = kind;
        self.site = site;
    } else if (self.kind != kind || self.site.line != site.line) {
        diverged("lanes", self.site, site);
    }
    self.values[lane] = value;
    self.in_collective |= self.running_bit();
    end_turn();
    return self.results[kind == Collective::shuffle ? source : lane];
}

uint32_t meet_block(bool predicate, Site site) {
    if (block->barrier_arrivals++ == 0) block->barrier_site = site;
    if (block->barrier_site.line != site.line) diverged("threads", block->barrier_site, site);
    if (grid.barriers && block->barriers_passed) ++*grid.barriers;
    block->barrier_votes += predicate;
    warp->at_barrier |= warp->running_bit();
    end_turn();
    return block->barrier_result;
}

void arrive_in_cluster(bool publishes_all, Site site) {
    Thread &self = running_thread();
    if (self.arrivals++ != self.waits) fault("a second arrival before the cluster's wait", site);
    if (std::exchange(self.wrote_other_block, false) && !publishes_all)
        fault("an arrival that does not publish a write to another block", site);
    meet_warp(Collective::sync, 0, 0, site);
    block->cluster->arrivals++;
    release_if_all_arrived(*block->cluster);
}

void wait_for_cluster(Site site) {
    Thread &self = running_thread();
    if (self.arrivals != ++self.waits) fault("a wait for the cluster without an arrival", site);
    if (grid.barriers && self.waits > 1) ++*grid.barriers;
    if (block->cluster->barriers_passed < self.waits) {
        warp->at_cluster |= warp->running_bit();
        end_turn();
    }
    block->waits = std::max(block->waits, self.waits);
}

void *reach_block(const void *own, uint32_t number, bool writes, Site site) {
    if (number >= grid.cluster_size || !is_shared(own)) fault("an address outside the cluster", site);
    Block &other = block->cluster->blocks[number];
    if (&other != block) {
        Thread &self = running_thread();
        if (!self.waits) fault("a use of a block that may not have started", site);
        if (slice_ends()) self.fiber.switch_to(scheduler);
        if (other.finished) fault("a use of a block that has exited", site);
        other.waits_needed = std::max(other.waits_needed, self.arrivals + 1);
        self.wrote_other_block |= writes;
    }
    return other.shared->data() + (static_cast<const char *>(own) - shared_base);
}

void before_polling() {
    if (++fruitless_polls > MAX_FRUITLESS_POLLS) {
        failure = "deadlock: the resident blocks wait for a word that none of them writes";
        abandon_launch();
    }
    if (slice_ends()) running_thread().fiber.switch_to(scheduler);
}

void before_publishing() {
    fruitless_polls = 0;
    if (slice_ends()) running_thread().fiber.switch_to(scheduler);
}

void give_way() {
    before_polling();
    end_turn();
}

void start_copy(void *target, const void *source, size_t size, Site site) {
    if ((reinterpret_cast<uintptr_t>(target) | reinterpret_cast<uintptr_t>(source)) % size != 0)
        fault("a misaligned copy to shared memory", site);
    if (!is_shared(target) || !is_shared(static_cast<char *>(target) + size - 1) || is_shared(source))
        fault("a copy that does not go from global to shared memory", site);
    std::memset(target, 0xa7, size);  // neither the old word nor the new one may be relied on until the wait
    running_thread().copies.push_back({target, source, size});
}

void start_store(void *target, const void *source, size_t size, Site site) {
    if ((reinterpret_cast<uintptr_t>(target) | reinterpret_cast<uintptr_t>(source) | size) % 16 != 0)
        fault("a misaligned bulk store", site);
    if (is_shared(target) || !is_shared(source)) fault("a store that does not leave shared memory", site);
    running_thread().stores.push_back({target, source, size});
}

static void finish(std::vector<Copy> &copies) {
    for (const Copy &copy : copies) std::memcpy(copy.target, copy.source, copy.size);
    copies.clear();
}

void finish_copies() { finish(running_thread().copies); }
void finish_stores() { finish(running_thread().stores); }

void note_wait_for_previous_kernel() { running_thread().waited_for_previous_kernel = true; }

uint32_t seeded_entropy() { return static_cast<uint32_t>(chance.bits()); }

void fault(const char *problem, Site site) {
    failure = problem + (" at " + describe(site));
    abandon_launch();
}

}  // namespace emulator
