// Which keys of one or two bytes need their ties saved. Either way the answer is right, so only the
// kernels that had work show it.
#include "calls/fixture.h"

namespace {

bool saves_ties(const char *pattern, lanesort_type type, const gpu_tuning &card = TUNING_227K) {
    Case spec = plain_case(Path::device, 40'001);
    spec.pattern = &pattern_named(pattern);
    spec.ordering.type = &key_type(type);
    spec.indices = false;
    spec.payloads.clear();
    spec.keys_shift = 3;
    spec.keys_out_shift = 1;
    INFO(describe(spec));

    gpu_tuning row = card;
    row.slice_limit = row.counting_min = 0;
    Memory memory(false);
    tuning_force(&row);
    Trial trial(spec, memory);
    emulator::device = {};
    check_right_answer(trial, memory);
    tuning_force(nullptr);
    CHECK(emulator::device.barriers[KERNEL_sum_values] > 0);
    return emulator::device.barriers[KERNEL_save_ties] > 0;
}

TEST_CASE("keys whose ties cannot show are only counted") {
    for (const gpu_tuning *card : {&TUNING_227K, &TUNING_99K, &TUNING_64K})
        CHECK_FALSE(saves_ties("uniform", LANESORT_INT16, *card));
    CHECK_FALSE(saves_ties("uniform", LANESORT_UINT8));
    CHECK_FALSE(saves_ties("normal", LANESORT_BFLOAT16));
    CHECK_FALSE(saves_ties("masked", LANESORT_FLOAT16));
    CHECK_FALSE(saves_ties("constant", LANESORT_BOOL));
}

TEST_CASE("ties that show are saved") {
    CHECK(saves_ties("dense_specials", LANESORT_FLOAT16));
    CHECK(saves_ties("odd_bools", LANESORT_BOOL));
}

}  // namespace
