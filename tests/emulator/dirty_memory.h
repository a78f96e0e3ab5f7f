// Memory as a GPU hands it out: full of old data, with nothing to spare on either side.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <new>

#include "core/sanitizer.h"
#include "support/random.h"

namespace emulator {

class DirtyMemory {
public:
    DirtyMemory(size_t size, Random &random) : size_(size) {
        void *start = nullptr;
        if (posix_memalign(&start, ALIGNMENT, size + 2 * GUARD_SIZE) != 0) throw std::bad_alloc();
        start_ = static_cast<char *>(start);
        std::fill_n(start_, GUARD_SIZE, GUARD_BYTE);
        std::fill_n(data() + size, GUARD_SIZE, GUARD_BYTE);
        // Repeating a short random run is several times faster than drawing every word.
        size_t filled = std::min<size_t>(size, 1000);
        random.fill(data(), filled);
        for (; filled < size; filled *= 2)
            std::copy_n(data(), std::min(filled, size - filled), data() + filled);
    }
    DirtyMemory(const DirtyMemory &) = delete;
    DirtyMemory &operator=(const DirtyMemory &) = delete;
    ~DirtyMemory() { std::free(start_); }

    char *data() const { return start_ + GUARD_SIZE; }

    void forbid(size_t offset, size_t size) const { ASAN_POISON_MEMORY_REGION(data() + offset, size); }

    bool guards_intact() const {
        const auto intact = [](char byte) { return byte == GUARD_BYTE; };
        return std::all_of(start_, data(), intact) &&
               std::all_of(data() + size_, data() + size_ + GUARD_SIZE, intact);
    }

private:
    static constexpr size_t ALIGNMENT = 256;
    // AddressSanitizer's own red zones catch reads too, so they must be the nearest thing.
    static constexpr size_t GUARD_SIZE = ADDRESS_SANITIZER ? 0 : 2 * ALIGNMENT;
    static constexpr char GUARD_BYTE = 0x5a;

    char *start_;
    size_t size_;
};

}  // namespace emulator
