#include "kernels.h"

#include <cstdio>
#include <map>
#include <set>

#include "device.h"
#include "launches.h"

#define DECLARE_IMAGE(name, params, file) extern "C" const unsigned char kernel_image_##file[];
LANESORT_KERNELS(DECLARE_IMAGE)  // NOLINT(readability-redundant-declaration)

namespace {

using LaunchShape = std::pair<uint32_t, uint32_t>;  // threads, shared bytes

// Distinct and aligned, and never read.
void *stand_in(uintptr_t number) { return reinterpret_cast<void *>(number << 48); }  // NOLINT(*-int-to-ptr)

std::vector<Phase> phases_of(const Workload &workload) {
    const Addresses addresses = {stand_in(1), stand_in(2), stand_in(3),
                                 stand_in(4), stand_in(5), static_cast<int *>(stand_in(6))};
    SortCall call(workload, addresses, bench_stream());
    return list_phases([&] { call.run(stand_in(7), call.workspace_size()); });
}

// The runtime's own copy of the kernel: the library's binding has no use for these queries.
const void *load(kernel_id kernel) {
#define KERNEL_IMAGE(name, params, file) kernel_image_##file,
    static const unsigned char *const images[] = {LANESORT_KERNELS(KERNEL_IMAGE)};
    static std::map<const void *, cudaLibrary_t> libraries;
    cudaLibrary_t &library = libraries[images[kernel]];
    if (!library) {
        check_cuda(cudaLibraryLoadData(&library, images[kernel], nullptr, nullptr, 0, nullptr, nullptr, 0),
                   "load the kernels");
    }
    cudaKernel_t handle = nullptr;
    const std::string symbol = std::string("lanesort_kernel_") + kernel_name(kernel);
    check_cuda(cudaLibraryGetKernel(&handle, library, symbol.c_str()), "find a kernel");
    return handle;
}

void print_kernel(kernel_id kernel, const std::set<LaunchShape> &shapes, int threads_per_multiprocessor) {
    const void *handle = load(kernel);
    cudaFuncAttributes attributes;
    check_cuda(cudaFuncGetAttributes(&attributes, handle), "read a kernel's attributes");
    const auto print_resources = [&] {
        std::printf("| %-28s | %3d | %4zu |", kernel_name(kernel), attributes.numRegs,
                    attributes.localSizeBytes);
    };
    if (shapes.empty()) {
        print_resources();
        std::printf(" | | | |\n");
    }
    for (const auto &[threads, shared_size] : shapes) {
        int blocks = 0;
        check_cuda(cudaFuncSetAttribute(handle, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        static_cast<int>(shared_size)),
                   "allow a kernel its shared memory");
        check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, handle, static_cast<int>(threads),
                                                                 shared_size),
                   "compute a kernel's occupancy");
        print_resources();
        std::printf(" %4u | %6u | %2d | %3.0f%% |\n", threads, shared_size, blocks,
                    100.0 * blocks * threads / threads_per_multiprocessor);
    }
}

}  // namespace

void print_kernels(const std::vector<Workload> &workloads, const std::vector<Setting> &settings) {
    std::vector<std::set<LaunchShape>> shapes(KERNEL_COUNT);
    for (const Setting &setting : settings) {
        tuning_force(&setting.row);
        for (const Workload &workload : workloads) {
            for (const Phase &phase : phases_of(workload)) {
                if (phase.cleared_size) continue;
                shapes[phase.launch.kernel].insert({phase.launch.threads, phase.launch.shared_size});
            }
        }
    }
    int threads = 0;
    check_cuda(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0), "query the GPU");
    std::printf("\n## kernels\n\n");
    std::printf("| Kernel | Registers | Local bytes | Threads | Shared bytes | Blocks an SM | Occupancy |\n");
    std::printf("|---|--:|--:|--:|--:|--:|--:|\n");
    for (size_t kernel = 0; kernel < shapes.size(); kernel++) {
        print_kernel(static_cast<kernel_id>(kernel), shapes[kernel], threads);
    }
}
