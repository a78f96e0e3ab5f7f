#include "harness/memory.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "support/queue.h"

namespace {

constexpr size_t ALIGNMENT = 256, GUARD_SIZE = 2 * ALIGNMENT;

// Copies to and from buffers. Those on the device share one queue, and one wait for it.
class Copier {
public:
    void copy(const Buffer &buffer, decltype(driver_upload) *transfer, const void *source, void *target,
              size_t size) {
        if (size == 0) return;
        if (!buffer.on_device) {
            std::memcpy(target, source, size);
            return;
        }
        if (!queue_) queue_.emplace();
        const gpu_transfer bytes = {source, target, size, 1, size, size};
        require_ok(transfer(&*queue_, &bytes));
    }

    void wait() {
        if (queue_) require_ok(driver_wait(&*queue_));
    }

private:
    std::optional<Queue> queue_;
};

// The last byte comes first, so that a key reads as a number.
std::string hex(const unsigned char *bytes, size_t size) {
    std::string text;
    while (size--) text += {"0123456789abcdef"[bytes[size] / 16], "0123456789abcdef"[bytes[size] % 16]};
    return text;
}

std::string describe_difference(const Buffer &buffer, size_t byte) {
    if (byte < buffer.front)
        return buffer.name + ": written " + std::to_string(buffer.front - byte) + " bytes before its start";
    if (byte >= buffer.front + buffer.size)
        return buffer.name + ": written " + std::to_string(byte - buffer.front - buffer.size) +
               " bytes past its end";

    const size_t first = (byte - buffer.front) / buffer.width, count = buffer.size / buffer.width;
    size_t wrong = 0, last = first;
    std::string expected, found;
    for (size_t element = first; element < count; element++) {
        const size_t at = buffer.front + element * buffer.width;
        if (element < first + 5) {
            expected += " " + hex(&buffer.expected[at], buffer.width);
            found += " " + hex(&buffer.found[at], buffer.width);
        }
        if (std::memcmp(&buffer.expected[at], &buffer.found[at], buffer.width) == 0) continue;
        wrong++;
        last = element;
    }
    return buffer.name + ": " + std::to_string(wrong) + " wrong, from element " + std::to_string(first) +
           " to " + std::to_string(last) + "\n    expected" + expected + "\n    found   " + found;
}

}  // namespace

Memory::~Memory() {
    for (std::vector<Allocation> &side : allocations_)
        for (Allocation &allocation : side) release(allocation);
}

void Memory::release(Allocation &allocation) {
    gpu_queue queue;
    if (!allocation.on_device) {
        std::free(allocation.start);
    } else if (driver_open(&queue, 0, thread_stream) == LANESORT_OK) {
        // This fails only after a fault on the device, which the case that caused it has reported.
        (void)driver_free(&queue, allocation.start);
        driver_close(&queue);
    }
    allocation = {};
}

void Memory::clear() { buffers_.clear(); }

Buffer &Memory::add(std::string name, size_t count, size_t width, size_t shift, bool on_device,
                    Random &random) {
    const size_t guard = tight_ ? 0 : GUARD_SIZE,
                 total = std::max<size_t>(shift + count * width + 2 * guard, 1);
    std::vector<Allocation> &side = allocations_[on_device];
    if (side.size() <= buffers_.size()) side.resize(buffers_.size() + 1);
    Allocation &allocation = side[buffers_.size()];
    if (tight_ || allocation.size < total) {
        release(allocation);
        const size_t size = tight_ ? total : 2 * total;  // room for longer cases
        if (on_device) {
            Queue queue;
            require_ok(driver_allocate(&queue, size, &allocation.start));
        } else if (posix_memalign(&allocation.start, ALIGNMENT, size) != 0) {
            throw std::bad_alloc();
        }
        allocation.size = size;
        allocation.on_device = on_device;
    }
    buffers_.push_back({std::move(name), width, count * width, guard + shift, on_device, false, Bytes(total),
                        Bytes(), static_cast<unsigned char *>(allocation.start)});
    // A stream of its own, so that what `random` gives next does not depend on the guard zones.
    Random(random.bits()).fill(buffers_.back().expected.data(), total);
    return buffers_.back();
}

void Memory::upload() {
    Copier copier;
    for (Buffer &buffer : buffers_)
        copier.copy(buffer, driver_upload, buffer.expected.data(), buffer.start, buffer.expected.size());
}

void Memory::download() {
    Copier copier;
    for (Buffer &buffer : buffers_) {
        // A scratch buffer's own bytes are left out of both copies.
        const size_t skipped = buffer.scratch ? buffer.size : 0;
        const auto array = buffer.expected.begin() + static_cast<ptrdiff_t>(buffer.front);
        buffer.expected.erase(array, array + static_cast<ptrdiff_t>(skipped));
        buffer.size -= skipped;
        buffer.found.resize(buffer.expected.size());
        const size_t first = skipped ? buffer.front : buffer.found.size();
        copier.copy(buffer, driver_download, buffer.start, buffer.found.data(), first);
        copier.copy(buffer, driver_download, buffer.start + first + skipped, buffer.found.data() + first,
                    buffer.found.size() - first);
    }
    copier.wait();
}

std::string Memory::first_difference() const {
    for (const Buffer &buffer : buffers_) {
        if (buffer.expected == buffer.found) continue;
        const auto wrong =
            std::mismatch(buffer.expected.begin(), buffer.expected.end(), buffer.found.begin());
        return describe_difference(buffer, static_cast<size_t>(wrong.first - buffer.expected.begin()));
    }
    return {};
}
