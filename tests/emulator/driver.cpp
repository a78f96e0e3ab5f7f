// src/gpu/runtime/driver.h over the emulator. Device memory is the heap. Work is done when it is enqueued,
// except that copies on a created stream wait until that stream's next kernel, fill, free or wait.
#include <bitset>
#include <cstdio>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "emulator/dirty_memory.h"
#include "emulator/emulator.h"
#include "emulator/grid.h"
#include "emulator/shared_arrays.h"

extern "C" {
#include "all_params.h"
#include "core/error.h"

#define DECLARE_KERNEL(name, params_type, file)      \
    extern const uint32_t lanesort_registers_##name; \
    void lanesort_kernel_##name(params_type params);
LANESORT_KERNELS(DECLARE_KERNEL)
}

namespace emulator {
namespace {

template <class Params, void (*kernel)(Params)>
std::string run_kernel(const gpu_launch &launch, const void *given, uint64_t seed) {
    Params params = *static_cast<const Params *>(given);
    const auto run_thread = [](const void *own) { kernel(*static_cast<const Params *>(own)); };
    Grid grid{run_thread, &params, launch.blocks, launch.threads, launch.shared_size, launch.chained, seed};
    grid.cluster_size = std::max(launch.cluster_size, 1u);
    grid.lanes_in_order = device.lanes_in_order;
    grid.barriers = &device.barriers[launch.kernel];
    // Other builds keep the plan's layout, in which arrays that lie over each other can clash.
    if constexpr (ADDRESS_SANITIZER && HAS_LAYOUT<Params>)
        spread_layouts(params, std::exchange(grid.shared_size, 0), grid);
    return run_grid(grid);
}

struct Kernel {
    const char *name;
    const uint32_t *registers;
    std::string (*run)(const gpu_launch &launch, const void *params, uint64_t seed);
};

#define KERNEL_ROW(name, params_type, file) \
    {#name, &lanesort_registers_##name, run_kernel<params_type, lanesort_kernel_##name>},
constexpr Kernel KERNELS[] = {LANESORT_KERNELS(KERNEL_ROW)};

std::map<void *, DirtyMemory> heap;
const char *kernel_in_flight;
thread_local std::bitset<KERNEL_COUNT> loaded;  // by the call that is under way

using SideStream = std::vector<gpu_transfer>;
std::set<void *> side_streams, pinned;

// Blocks of a cluster may share a multiprocessor, so even the smallest card holds one.
uint32_t clusters_at_once(uint32_t size) {
    if (!device.has_clusters || device.limits.code_architecture < 90 || size > LARGEST_CLUSTER) return 0;
    return std::max(device.limits.multiprocessors / size, 1u);
}

const char *find_launch_problem(const gpu_launch &launch) {
    if (!loaded[launch.kernel]) return "the call did not load it first";
    if (launch.blocks == 0 || launch.blocks > INT32_MAX) return "the grid's size is out of range";
    if (launch.threads == 0 || launch.threads > 1024 || launch.threads % 32 != 0)
        return "a block must be 1 to 32 whole warps";
    if (launch.threads * std::min(*KERNELS[launch.kernel].registers, 256u) > 65536)
        return "the block's registers may not fit a multiprocessor";
    if (launch.shared_size > device.limits.shared_per_block) return "too much shared memory";
    if (launch.cluster_size > 1 &&
        (!clusters_at_once(launch.cluster_size) || launch.blocks % launch.cluster_size))
        return "the card cannot place its clusters";
    return nullptr;
}

lanesort_status check_ordinal(int32_t gpu) {
    return gpu == 0 ? LANESORT_OK : fail(LANESORT_NO_GPU, "gpu: there is no device %d", gpu);
}

void copy_rows(const gpu_transfer &transfer) {
    for (size_t row = 0; row < transfer.rows; row++)
        std::copy_n(static_cast<const char *>(transfer.source) + row * transfer.source_stride, transfer.size,
                    static_cast<char *>(transfer.target) + row * transfer.target_stride);
}

lanesort_status enqueue_copy(const gpu_queue &queue, const gpu_transfer &transfer) {
    if (side_streams.count(queue.stream)) {
        static_cast<SideStream *>(queue.stream)->push_back(transfer);
    } else {
        copy_rows(transfer);
    }
    return LANESORT_OK;
}

void land_copies(const gpu_queue &queue) {
    if (!side_streams.count(queue.stream)) return;
    SideStream &pending = *static_cast<SideStream *>(queue.stream);
    for (const gpu_transfer &transfer : pending) copy_rows(transfer);
    pending.clear();
}

}  // namespace

Device device;

const char *running_kernel() { return kernel_in_flight; }

}  // namespace emulator

using namespace emulator;

const char *driver_targets() { return ""; }

lanesort_status driver_count(int32_t *count_out) {
    *count_out = 1;
    return LANESORT_OK;
}

lanesort_status driver_describe(int32_t gpu, lanesort_gpu_info *info_out, gpu_limits *limits_out) {
    const auto multiprocessors = static_cast<int32_t>(device.limits.multiprocessors);
    *info_out = {info_out->struct_size, "emulator", uint64_t{1} << 32, 9, 0, multiprocessors, 13000, "", ""};
    *limits_out = device.limits;
    return check_ordinal(gpu);
}

lanesort_status driver_open(gpu_queue *queue, int32_t gpu, void *stream) {
    *queue = {device.limits, stream, nullptr, nullptr, false, nullptr};
    loaded.reset();
    return check_ordinal(gpu);
}

lanesort_status driver_open_beside(gpu_queue *queue, const gpu_queue *first, void *stream) {
    *queue = *first;
    queue->stream = stream;
    return LANESORT_OK;
}

void driver_close(gpu_queue * /*queue*/) {}

lanesort_status driver_load(gpu_queue * /*queue*/, kernel_id kernel) {
    loaded.set(kernel);
    return LANESORT_OK;
}

uint32_t driver_clusters_at_once(gpu_queue * /*queue*/, kernel_id /*kernel*/, uint32_t size) {
    return clusters_at_once(size);
}

lanesort_status driver_launch(gpu_queue *queue, const gpu_launch *launch, const void *params) {
    const Kernel &kernel = KERNELS[launch->kernel];
    char title[128];
    std::snprintf(title, sizeof title, "%s<<<%u, %u, %u>>>", kernel.name, launch->blocks, launch->threads,
                  launch->shared_size);
    if (device.trace) std::printf("  launch %s\n", title);
    device.launches++;
    device.largest_cluster = std::max(device.largest_cluster, launch->cluster_size);
    if (const char *problem = find_launch_problem(*launch))
        return fail(LANESORT_GPU_FAILURE, "%s: %s", title, problem);

    land_copies(*queue);
    kernel_in_flight = kernel.name;
    const std::string problem = kernel.run(*launch, params, scramble(device.seed) + device.launches);
    kernel_in_flight = nullptr;
    return problem.empty() ? LANESORT_OK : fail(LANESORT_GPU_FAILURE, "%s: %s", title, problem.c_str());
}

lanesort_status driver_zero(gpu_queue *queue, void *memory, size_t size) {
    land_copies(*queue);
    std::fill_n(static_cast<char *>(memory), size, 0);
    return LANESORT_OK;
}

int32_t driver_other_owner(gpu_queue * /*queue*/, const void * /*memory*/) { return -1; }

lanesort_status driver_allocate(gpu_queue * /*queue*/, size_t size, void **memory_out) {
    if (size + device.hidden_memory > device.available_memory)
        return fail(LANESORT_OUT_OF_MEMORY, "%zu bytes are not free", size);
    device.largest_allocation = std::max(device.largest_allocation, size);
    device.allocations++;
    if (size == 0) return fail(LANESORT_GPU_FAILURE, "an allocation of no bytes");
    Random dirt(device.seed, device.allocations);
    // The key is known only once the memory exists.
    auto node = heap.extract(heap.try_emplace(nullptr, size, dirt).first);
    *memory_out = node.key() = node.mapped().data();
    heap.insert(std::move(node));
    return LANESORT_OK;
}

lanesort_status driver_free(gpu_queue *queue, void *memory) {
    land_copies(*queue);
    const auto node = heap.extract(memory);
    if (node.empty()) return fail(LANESORT_GPU_FAILURE, "freeing memory that is not allocated");
    if (!node.mapped().guards_intact())
        return fail(LANESORT_GPU_FAILURE, "a write went outside an allocation");
    return LANESORT_OK;
}

lanesort_status driver_upload(gpu_queue *queue, const gpu_transfer *transfer) {
    return enqueue_copy(*queue, *transfer);
}

lanesort_status driver_download(gpu_queue *queue, const gpu_transfer *transfer) {
    return enqueue_copy(*queue, *transfer);
}

lanesort_status driver_wait(gpu_queue *queue) {
    land_copies(*queue);
    return LANESORT_OK;
}

lanesort_status driver_available_memory(gpu_queue * /*queue*/, size_t *size_out) {
    *size_out = device.available_memory;
    return LANESORT_OK;
}

// It refuses for half of the seeds.
bool driver_pin(gpu_queue * /*queue*/, void *memory, size_t /*size*/) {
    return device.seed % 2 == 0 && pinned.insert(memory).second;
}

void driver_unpin(gpu_queue * /*queue*/, void *memory) {
    if (!pinned.erase(memory)) std::abort();
}

lanesort_status driver_create_stream(gpu_queue * /*queue*/, void **stream_out) {
    side_streams.insert(*stream_out = new SideStream);
    return LANESORT_OK;
}

void driver_destroy_stream(gpu_queue * /*queue*/, void *stream) {
    side_streams.erase(stream);
    delete static_cast<SideStream *>(stream);
}
