// The survey as a launch of its own.
#include "gpu/device/standby.cuh"
#include "gpu/sort/survey/survey.cuh"

template <class Bits>
DEVICE void survey(const survey_params &params) {
    if (stands_by(params.standby)) return;
    // If the sort is not wanted, the result keeps saying that the keys are sorted, so the later kernels
    // return too.
    if (is_wanted(params.wanted)) survey_tiles<Bits>(params);
}

KERNEL(survey_32, survey_params, 256, 3) { survey<uint32_t>(params); }
KERNEL(survey_64, survey_params, 256, 3) { survey<uint64_t>(params); }
