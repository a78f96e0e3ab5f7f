/* Any .npy header that is accepted must describe a sane array, and survive being written and read again. */
#include <string.h>

#include "fuzz.h"
#include "npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    array first;
    if (!npy_parse_header("input", (const char *)data, size, &first)) return 0;
    require(array_size(&first) <= PTRDIFF_MAX, "the size is one that could be allocated");

    axis_view view;
    require(array_view_axis(&first, -1, &view), "the last axis exists");
    require(view.rows * view.length * view.inner == array_count(&first), "the view covers the array");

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
