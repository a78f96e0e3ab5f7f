// The survey as a launch of its own.
#include "gpu/device/standby.cuh"
#include "gpu/sort/survey/survey.cuh"

template <class Bits>
DEVICE void survey(const survey_params &params) {
    if (stands_by(params.standby)) return;
    // Where the sort is not wanted nothing is refuted, so the later kernels return too.
    if (is_wanted(params.wanted)) survey_tiles<Bits>(params);
}

KERNEL(survey_32, survey_params, 256, 3) { survey<uint32_t>(params); }
KERNEL(survey_64, survey_params, 256, 3) { survey<uint64_t>(params); }
