#include "gpu/device_case.h"

namespace {

constexpr uint64_t PIECE = 1 << 19;

HostArray host_array(size_t size) { return HostArray(new unsigned char[size]); }

// A copy of fixed size is one instruction, where one of any size is a call.
template <class Word>
uint64_t word_at(const unsigned char *array, uint64_t position) {
    Word word = 0;
    std::memcpy(&word, array + position * sizeof word, sizeof word);
    return word;
}

}  // namespace

DeviceCase::DeviceCase(const Ordering &ordering, uint64_t length, uint64_t segments)
    : ordering_(ordering),
      stream_(side_stream()),
      keys_(device_memory(length * ordering.type->width)),
      keys_out_(device_memory(length * ordering.type->width)),
      indices_(device_memory(length * 8)),
      device_offsets_(device_memory((segments + 1) * 8)),
      workspace_(nullptr, cudaFree),
      input_(host_array(length * ordering.type->width)),
      sorted_(host_array(length * ordering.type->width)),
      sorted_indices_(host_array(length * 8)),
      other_(host_array(length * std::max(ordering.type->width, 4u))),
      offsets_({0, length}) {
    args = LANESORT_SORT_ARGS(.key_type = ordering.type->id, .length = length, .keys = keys_.get(),
                              .keys_out = keys_out_.get(), .indices_out = indices_.get(),
                              .descending = ordering.descending, .nan_largest = ordering.nan_largest);
    if (segments) {
        args.layout = LANESORT_LAYOUT_SEGMENTS;
        args.segments = segments;
        args.offsets = device_offsets_.get();
    }
    exec = on_device(stream());
}

void DeviceCase::give_workspace(size_t size) {
    workspace_ = device_memory(size);
    CUDA(cudaMemsetAsync(workspace_.get(), 0xd7, size, stream()));
    exec.workspace = workspace_.get();
    exec.workspace_size = size;
}

void DeviceCase::give_workspace() {
    size_t size = 0;
    REQUIRE(lanesort_sort_workspace_size(&args, &exec, &size) == LANESORT_OK);
    give_workspace(size);
}

// Each piece is a run of the pattern of its own, so that threads can draw them.
void DeviceCase::load(const Pattern &pattern, uint64_t seed) {
    const KeyType &type = *ordering_.type;
    in_parallel(args.length, PIECE, [&](uint64_t begin, uint64_t end) {
        Random random(seed, begin + 1);
        unsigned char *target = &input_[begin * type.width];
        for (const uint64_t key : make_keys(pattern, type, end - begin, random))
            for (unsigned byte = 0; byte < type.width; byte++)
                *target++ = static_cast<unsigned char>(key >> 8 * byte);
    });
    CUDA(cudaMemsetAsync(keys_out_.get(), 0xee, keys_size(), stream()));
    CUDA(cudaMemsetAsync(indices_.get(), 0xee, args.length * 8, stream()));
    copy_and_wait(keys_.get(), input_.get(), keys_size(), stream());
    if (!args.segments) return;

    // Offsets that crowd toward 0 give segments of every class, from empty to long.
    Random random(seed);
    const uint64_t scales = random.pick<uint64_t>({1, 12, 40});
    offsets_.resize(args.segments + 1);
    for (uint64_t &offset : offsets_) {
        const uint64_t shift = random.below(scales);
        offset = random.below(args.length + 1) >> shift;
    }
    std::sort(offsets_.begin(), offsets_.end());
    copy_and_wait(device_offsets_.get(), offsets_.data(), offsets_.size() * 8, stream());
}

void DeviceCase::sort() const { REQUIRE(lanesort_sort(&args, &exec) == LANESORT_OK); }

uint64_t DeviceCase::key_at(const HostArray &keys, uint64_t position) const {
    switch (ordering_.type->width) {
    case 1:
        return keys[position];
    case 2:
        return word_at<uint16_t>(keys.get(), position);
    case 4:
        return word_at<uint32_t>(keys.get(), position);
    default:
        return word_at<uint64_t>(keys.get(), position);
    }
}

uint64_t DeviceCase::index_at(uint64_t position) const {
    return word_at<uint64_t>(sorted_indices_.get(), position);
}

// If no position of the segment [begin, end) is at fault, its pairs (key, index) rise strictly. No index can
// then come twice, so the indices are a permutation, and the stable one.
const char *DeviceCase::fault_at(uint64_t position, uint64_t begin, uint64_t end) const {
    const uint64_t index = index_at(position), key = key_at(sorted_, position);
    if (index < begin || index >= end) return "the index lies outside the segment";
    if (key != key_at(input_, index)) return "the key is not the one that its index names";
    if (position == begin) return nullptr;
    const uint64_t previous = key_at(sorted_, position - 1);
    if (comes_before(ordering_, previous, key)) return nullptr;
    if (previous != key && comes_before(ordering_, key, previous)) return "the keys are out of order";
    return index_at(position - 1) < index ? nullptr : "tied keys are not in input order";
}

void DeviceCase::verify_range(uint64_t from, uint64_t to) const {
    auto next = offsets_.begin();
    for (uint64_t position = from; position < to; position++) {
        while (next != offsets_.end() && *next <= position) next++;
        const bool outside = next == offsets_.begin() || next == offsets_.end();
        const char *fault =
            outside ? fault_at(position, position, position + 1) : fault_at(position, next[-1], *next);
        if (fault) FAIL("at ", position, " of ", args.length, ", ", std::string(fault));
    }
}

void DeviceCase::verify() {
    copy_and_wait(sorted_.get(), keys_out_.get(), keys_size(), stream());
    copy_and_wait(sorted_indices_.get(), indices_.get(), args.length * 8, stream());
    in_parallel(args.length, PIECE / 4, [&](uint64_t from, uint64_t to) { verify_range(from, to); });
}

void DeviceCase::check_keys(const void *keys, const HostArray &expected) {
    copy_and_wait(other_.get(), keys, keys_size(), stream());
    in_parallel(keys_size(), 8 * PIECE, [&](uint64_t begin, uint64_t end) {
        REQUIRE(std::memcmp(&other_[begin], &expected[begin], end - begin) == 0);
    });
}

void DeviceCase::check_input(const void *keys) { check_keys(keys, input_); }

void DeviceCase::check_sorted_keys(const void *keys) { check_keys(keys, sorted_); }

void DeviceCase::check_indices(const void *positions) {
    copy_and_wait(other_.get(), positions, args.length * 4, stream());
    in_parallel(args.length, PIECE, [&](uint64_t begin, uint64_t end) {
        uint64_t at = begin;
        while (at < end && word_at<uint32_t>(other_.get(), at) == index_at(at)) at++;
        REQUIRE(at == end);
    });
}
