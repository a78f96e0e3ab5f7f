#include "harness/injection.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "harness/launches.h"

extern "C" {
#include "core/error.h"
#include "gpu/runtime/driver.h"
}

namespace {

constexpr char MESSAGE[] = "an injected failure";

struct Watch {
    std::atomic<const RequestKind *> kind;  // NULL: every request passes, uncounted
    uint64_t nth;
    std::atomic<uint64_t> requests[std::size(REQUEST_KINDS)];
    std::atomic<bool> has_failed, launched_since;
    std::atomic<int64_t> held;  // memory, pins, streams and contexts that were taken and not given back
} watch;

// What the driver asks of the system, or of itself, is no request of the library's.
thread_local bool inside_driver;

bool is_watched() { return watch.kind && !inside_driver; }

bool fails(Request request) {
    if (!is_watched()) return false;
    const uint64_t number = ++watch.requests[static_cast<size_t>(request)];
    if (watch.kind.load()->request != request || number != watch.nth) return false;
    return watch.has_failed = true;
}

void hold(int64_t change) {
    if (is_watched()) watch.held += change;
}

lanesort_status failure() { return fail(watch.kind.load()->status, MESSAGE); }

struct InsideDriver {
    const bool outer = inside_driver;
    InsideDriver() { inside_driver = true; }
    ~InsideDriver() { inside_driver = outer; }
};

template <class Real, class... Arguments>
auto in_driver(Real real, Arguments... arguments) {
    const InsideDriver inside;
    return real(arguments...);
}

template <class Real, class... Arguments>
lanesort_status ask(Request request, Real real, Arguments... arguments) {
    return fails(request) ? failure() : in_driver(real, arguments...);
}

template <class Real, class... Arguments>
lanesort_status take(Request request, Real real, Arguments... arguments) {
    const lanesort_status status = ask(request, real, arguments...);
    hold(status == LANESORT_OK);
    return status;
}

// The request is carried out all the same, since no later one could make up for it.
template <class Real, class... Arguments>
lanesort_status complete(Request request, Real real, Arguments... arguments) {
    const lanesort_status status = in_driver(real, arguments...);
    return fails(request) ? failure() : status;
}

template <class Real, class... Arguments>
void *allocate(Real real, Arguments... arguments) {
    void *const memory = fails(Request::host_memory) ? nullptr : real(arguments...);
    hold(memory != nullptr);
    return memory;
}

}  // namespace

Injection::Injection(const RequestKind &kind, uint64_t nth) {
    watch.nth = nth;
    for (std::atomic<uint64_t> &count : watch.requests) count = 0;
    watch.has_failed = watch.launched_since = false;
    watch.held = 0;
    watch.kind = &kind;
}

Injection::~Injection() { watch.kind = nullptr; }

RequestCounts Injection::requests() {
    RequestCounts counts{};
    std::copy_n(watch.requests, counts.size(), counts.begin());
    return counts;
}

bool Injection::has_failed() { return watch.has_failed; }

std::string Injection::check(lanesort_status status, bool may_recover) {
    if (watch.held) return "the call kept " + std::to_string(watch.held) + " of the things that it took";
    const lanesort_status wanted = watch.kind.load()->status;
    if (!has_failed() || wanted == LANESORT_OK) return {};
    // A sort of host arrays makes do with less memory, and its answer is then checked.
    if (status == LANESORT_OK && wanted == LANESORT_OUT_OF_MEMORY && may_recover) return {};
    if (status != wanted) return std::string("the status is ") + lanesort_status_name(status);
    if (watch.launched_since) return "the call went on launching";
    if (watch.kind.load()->request == Request::host_memory || std::strstr(lanesort_last_error(), MESSAGE))
        return {};
    return std::string("the message is not the driver's: ") + lanesort_last_error();
}

// CMakeLists.txt lists the same names.
// NOLINTBEGIN(clang-diagnostic-reserved-identifier, bugprone-macro-parentheses)
#define WRAP(result, name, parameters)          \
    extern "C" result __real_##name parameters; \
    extern "C" result __wrap_##name parameters

WRAP(void *, malloc, (size_t size)) { return allocate(__real_malloc, size); }
WRAP(void *, calloc, (size_t count, size_t size)) { return allocate(__real_calloc, count, size); }
WRAP(void *, aligned_alloc, (size_t alignment, size_t size)) {
    return allocate(__real_aligned_alloc, alignment, size);
}

WRAP(void, free, (void *memory)) {
    if (memory) hold(-1);
    __real_free(memory);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *settings, void *(*run)(void *), void *context)) {
    return fails(Request::thread) ? EAGAIN : __real_pthread_create(thread, settings, run, context);
}

WRAP(lanesort_status, driver_open, (gpu_queue * queue, int32_t gpu, void *stream)) {
    return take(Request::context, __real_driver_open, queue, gpu, stream);
}

WRAP(lanesort_status, driver_open_beside, (gpu_queue * queue, const gpu_queue *first, void *stream)) {
    return take(Request::context, __real_driver_open_beside, queue, first, stream);
}

WRAP(lanesort_status, driver_load, (gpu_queue * queue, kernel_id kernel)) {
    return ask(Request::code, __real_driver_load, queue, kernel);
}

WRAP(void, driver_close, (gpu_queue * queue)) {
    hold(-1);
    in_driver(__real_driver_close, queue);
}

WRAP(lanesort_status, driver_launch, (gpu_queue * queue, const gpu_launch *launch, const void *params)) {
    if (is_watched() && watch.has_failed) watch.launched_since = true;
    if (!note_launch(launch->kernel)) return LANESORT_OK;
    return ask(Request::launch, __real_driver_launch, queue, launch, params);
}

WRAP(lanesort_status, driver_zero, (gpu_queue * queue, void *memory, size_t size)) {
    return ask(Request::fill, __real_driver_zero, queue, memory, size);
}

WRAP(lanesort_status, driver_allocate, (gpu_queue * queue, size_t size, void **memory_out)) {
    return take(Request::device_memory, __real_driver_allocate, queue, size, memory_out);
}

WRAP(lanesort_status, driver_free, (gpu_queue * queue, void *memory)) {
    hold(-1);
    return complete(Request::release, __real_driver_free, queue, memory);
}

WRAP(lanesort_status, driver_upload, (gpu_queue * queue, const gpu_transfer *transfer)) {
    return ask(Request::copy, __real_driver_upload, queue, transfer);
}

WRAP(lanesort_status, driver_download, (gpu_queue * queue, const gpu_transfer *transfer)) {
    return ask(Request::copy, __real_driver_download, queue, transfer);
}

WRAP(lanesort_status, driver_wait, (gpu_queue * queue)) {
    return complete(Request::wait, __real_driver_wait, queue);
}

WRAP(bool, driver_pin, (gpu_queue * queue, void *memory, size_t size)) {
    const bool pinned = !fails(Request::pin) && in_driver(__real_driver_pin, queue, memory, size);
    hold(pinned);
    return pinned;
}

WRAP(void, driver_unpin, (gpu_queue * queue, void *memory)) {
    hold(-1);
    in_driver(__real_driver_unpin, queue, memory);
}

WRAP(lanesort_status, driver_create_stream, (gpu_queue * queue, void **stream_out)) {
    return take(Request::stream, __real_driver_create_stream, queue, stream_out);
}

WRAP(void, driver_destroy_stream, (gpu_queue * queue, void *stream)) {
    hold(-1);
    in_driver(__real_driver_destroy_stream, queue, stream);
}
// NOLINTEND(clang-diagnostic-reserved-identifier, bugprone-macro-parentheses)
