// Lists the buckets of the last partition level for the finish.
#include "gpu/device/standby.cuh"
#include "gpu/sort/finish/bundle.cuh"
#include "gpu/sort/partition/level.cuh"

KERNEL(bundle_buckets, level_bundle_params, 256, 4) {
    if (stands_by(params.standby)) return;
    const level_tables &level = params.level;
    const uint32_t count = level.counts->segments;
    for (uint32_t index = blockIdx.x; index < count; index += gridDim.x) {
        const level_segment segment = level.segments[index];
        const BucketRange range{0, segment.digits, segment.zero_digit, segment.nan_digit,
                                params.bundle.sorts_at_back};
        Bundler{params.bundle, as_passed(segment), range, *shared_at<BundleStorage>(0)}.run(
            [&](uint32_t digit) { return level.starts[segment.first_bucket + digit]; },
            [&](uint32_t digit, uint32_t) {
                return is_constant(level, segment, digit, params.bundle.order);
            });
    }
}
