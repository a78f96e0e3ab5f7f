/* Any .npy header that is accepted must describe a sane array, and survive being written and read again. */
#include <string.h>

#include "fuzz.h"
#include "npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    array first;
    if (!npy_parse_header("input", (const char *)data, size, &first)) return 0;
    require(array_size(&first) <= PTRDIFF_MAX, "the size is one that could be allocated");

    int axis = 0;
    require(array_find_axis(&first, -1, &axis), "the last axis exists");
    const axis_view view = array_view_axis(&first, axis);
    const uint64_t rows = view.layout == LANESORT_LAYOUT_ARRAY ? 1 : view.rows;
    const uint64_t inner = view.layout == LANESORT_LAYOUT_AXIS ? view.inner : 1;
    require(rows * view.length * inner == array_count(&first), "the view covers the array");

    char header[NPY_WRITTEN_SIZE];
    array second;
    require(npy_parse_header("output", header, npy_format_header(&first, header), &second), "it reads back");
    require(first.type == second.type && first.rank == second.rank &&
                first.fortran_order == second.fortran_order &&
                first.big_endian_file == second.big_endian_file &&
                memcmp(first.shape, second.shape, sizeof first.shape) == 0,
            "it reads back the same");
    return 0;
}
