// Arrays between guard zones, on the host or the device, with a host copy of what they should hold.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "support/random.h"

using Bytes = std::vector<unsigned char>;

struct Buffer {
    std::string name;
    size_t width;  // of an element
    size_t size;   // of the array, in bytes
    size_t front;  // bytes of guard zone before the array
    bool on_device;
    bool scratch;  // only its guard zones are checked

    Bytes expected;  // guard zones included; before the call, the initial contents
    Bytes found;
    unsigned char *start = nullptr;

    void *pointer() const { return start + front; }
    unsigned char *expected_at(uint64_t element) { return &expected[front + element * width]; }
    const unsigned char *found_at(uint64_t element) const { return &found[front + element * width]; }
};

// One thread's buffers. Their memory is kept from case to case, since allocating on a GPU is slow.
class Memory {
public:
    // `tight`: each array is an allocation that ends where it does, for tools that watch allocations.
    explicit Memory(bool tight) : tight_(tight) {}
    Memory(const Memory &) = delete;
    Memory &operator=(const Memory &) = delete;
    ~Memory();

    // Forgets all buffers.
    void clear();

    // The buffer starts full of random bytes, `shift` bytes past an aligned address.
    Buffer &add(std::string name, size_t count, size_t width, size_t shift, bool on_device, Random &random);

    // Makes the buffers hold what is expected.
    void upload();
    // Waits for the GPU and fills `found`.
    void download();
    // Describes the first byte that is not as expected, or returns an empty string.
    std::string first_difference() const;

private:
    struct Allocation {
        void *start = nullptr;
        size_t size = 0;
        bool on_device = false;
    };

    static void release(Allocation &allocation);

    bool tight_;
    std::deque<Buffer> buffers_;
    std::vector<Allocation> allocations_[2];  // one a buffer, on the host and on the device
};
