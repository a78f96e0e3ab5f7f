// Makes one of the library's requests fail, and checks that a call gives back what it took. The linker's
// --wrap puts this between the library and the system or the driver, so it serves a real GPU as it does the
// emulator.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "lanesort.h"

enum class Request {
    host_memory,
    thread,
    device_memory,
    pin,
    stream,
    code,
    launch,
    fill,
    copy,
    wait,
    context,
    release
};

struct RequestKind {
    Request request;
    const char *name;
    lanesort_status status;  // of a call whose request fails; LANESORT_OK where it can do without
};

// In the order of Request.
inline constexpr RequestKind REQUEST_KINDS[] = {
    {Request::host_memory, "host allocation", LANESORT_OUT_OF_MEMORY},
    {Request::thread, "thread", LANESORT_OK},
    {Request::device_memory, "device allocation", LANESORT_OUT_OF_MEMORY},
    {Request::pin, "pinning", LANESORT_OK},
    {Request::stream, "stream", LANESORT_OUT_OF_MEMORY},
    {Request::code, "kernel load", LANESORT_OUT_OF_MEMORY},
    {Request::launch, "launch", LANESORT_GPU_FAILURE},
    {Request::fill, "fill", LANESORT_GPU_FAILURE},
    {Request::copy, "copy", LANESORT_GPU_FAILURE},
    {Request::wait, "wait", LANESORT_GPU_FAILURE},
    {Request::context, "context", LANESORT_GPU_FAILURE},
    {Request::release, "release", LANESORT_GPU_FAILURE},
};

using RequestCounts = std::array<uint64_t, std::size(REQUEST_KINDS)>;

// While it lives, requests are counted, and the `nth` of a kind fails; with 0, none does. One may live at a
// time, around one call.
class Injection {
public:
    Injection(const RequestKind &kind, uint64_t nth);
    Injection(const Injection &) = delete;
    Injection &operator=(const Injection &) = delete;
    ~Injection();

    static RequestCounts requests();
    static bool has_failed();

    // Follows the call. Returns what is wrong with how it ended, or an empty string.
    static std::string check(lanesort_status status, bool may_recover);
};
