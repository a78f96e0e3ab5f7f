// Ranks a few scores in host memory, best first, and carries a name along with each.
//   cc sort_host.c $(pkg-config --cflags --libs lanesort)
#include <lanesort.h>
#include <math.h>
#include <stdio.h>

int main(void) {
    enum { COUNT = 5 };
    float scores[COUNT] = {0.5F, NAN, 2.0F, 0.5F, -1.0F};
    const char *names[COUNT] = {"ash", "birch", "cedar", "elm", "fir"};
    int64_t positions[COUNT];

    const lanesort_payload payload =
        LANESORT_PAYLOAD(.in = names, .out = names, .element_size = sizeof *names);
    const lanesort_sort_args args =
        LANESORT_SORT_ARGS(.key_type = LANESORT_FLOAT32, .length = COUNT, .keys = scores, .keys_out = scores,
                           .indices_out = positions, .payloads = &payload, .payload_count = 1,
                           .descending = true);
    if (lanesort_sort(&args, NULL) != LANESORT_OK) {
        (void)fprintf(stderr, "%s\n", lanesort_last_error());
        return 1;
    }

    // The tie keeps its input order, and the NaN comes last.
    for (int i = 0; i < COUNT; i++) printf("%s %g, was %d\n", names[i], scores[i], (int)positions[i]);
    return 0;
}
