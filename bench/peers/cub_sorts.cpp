#include <cstring>
#include <vector>

#include "peer.h"

// A function's static, since the instances are added during static initialisation.
static std::vector<CubSort> &instances() {
    static std::vector<CubSort> all;
    return all;
}

bool add_cub_sort(const CubSort &instance) {
    instances().push_back(instance);
    return true;
}

PeerSort find_cub_sort(const char *key_type, size_t value_size, bool segmented) {
    for (const CubSort &instance : instances()) {
        if (std::strcmp(instance.key_type, key_type) == 0 && instance.value_size == value_size &&
            instance.segmented == segmented) {
            return instance.sort;
        }
    }
    return nullptr;
}
