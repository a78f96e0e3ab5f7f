// A seeded generator that gives the same numbers everywhere, which <random>'s distributions do not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

// The finaliser of SplitMix64: a bijection that spreads every bit over the word.
inline uint64_t scramble(uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

class Random {
public:
    explicit Random(uint64_t seed, uint64_t stream = 0) : state_(scramble(scramble(seed) + stream)) {}

    uint64_t bits() { return scramble(state_ += 0x9e3779b97f4a7c15); }
    uint64_t below(uint64_t limit) { return bits() % limit; }
    uint64_t between(uint64_t low, uint64_t high) { return low + below(high - low + 1); }
    bool one_in(uint64_t count) { return below(count) == 0; }
    double unit() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }  // never 0 or 1

    template <class Value>
    Value pick(std::initializer_list<Value> values) {
        return values.begin()[below(values.size())];
    }

    template <class Value>
    void shuffle(Value *values, size_t count) {
        for (; count > 1; count--) {
            const size_t other = below(count);
            const Value last = values[count - 1];
            values[count - 1] = values[other];
            values[other] = last;
        }
    }

    void fill(void *memory, size_t size) {
        auto *bytes = static_cast<unsigned char *>(memory);
        for (; size >= 8; size -= 8, bytes += 8) {
            const uint64_t word = bits();
            std::memcpy(bytes, &word, 8);
        }
        for (; size; size--) *bytes++ = static_cast<unsigned char>(bits());
    }

private:
    uint64_t state_;
};
