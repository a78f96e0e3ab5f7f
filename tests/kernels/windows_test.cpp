// The kernels test keys against windows of bits, which must hold exactly the keys up to a rank.
#include "gpu/top_k/stream/windows.cuh"
#include "sort/key_types.h"
#include "support/random.h"
#include "support/test.h"

extern "C" {
#include "core/types.h"
}

namespace {

// Each side of every place where the map from bits to ranks bends, and some others.
std::vector<uint64_t> edges_of(const KeyType &type, const key_order &order, Random &random) {
    std::vector<uint64_t> edges;
    for (const uint64_t half : {uint64_t{0}, type.sign()})
        for (const uint64_t edge :
             {uint64_t{0}, order.infinity, 0 - order.infinity, order.ordered_nan, random.bits()})
            for (uint64_t near = edge - 2; near != edge + 3; near++)
                edges.push_back((half + near) & type.mask());
    return edges;
}

template <class Bits>
void check_order(const KeyType &type, const key_order &order) {
    Random random(type.id);
    std::vector<uint64_t> keys = edges_of(type, order, random), limits = keys;
    for (const uint64_t key : keys) limits.push_back(ordered_bits(&order, key));
    limits.insert(limits.end(), {type.mask() + 1, UINT64_MAX});
    for (const uint64_t wide_limit : limits) {
        const auto limit = static_cast<Bits>(wide_limit);
        const auto windows = KeyWindows<Bits>::up_to(order, limit);
        for (const uint64_t key : keys) {
            INFO(std::string(type.name), " key ", key, ", limit ", limit);
            REQUIRE(windows.hold(static_cast<Bits>(key)) == (ordered_bits(&order, key) <= limit));
        }
    }
}

TEST_CASE("windows agree with ranks") {
    for (const KeyType &type : KEY_TYPES)
        for (const int direction : {0, 1, 2}) {
            const key_order order = key_order_for(type.id, direction > 0, direction > 1);
            if (type.width <= 4) check_order<uint32_t>(type, order);
            check_order<uint64_t>(type, order);
        }
}

}  // namespace
