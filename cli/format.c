#include "format.h"

#include <string.h>
#include <strings.h>

file_format format_named(const char *name) {
    if (strcmp(name, "npy") == 0) return FORMAT_NPY;
    if (strcmp(name, "raw") == 0) return FORMAT_RAW;
    if (strcmp(name, "text") == 0) return FORMAT_TEXT;
    return FORMAT_UNKNOWN;
}

file_format format_of_extension(const char *path) {
    static const struct {
        const char *extension;
        file_format format;
    } known[] = {{".npy", FORMAT_NPY},  {".bin", FORMAT_RAW},  {".raw", FORMAT_RAW},
                 {".txt", FORMAT_TEXT}, {".csv", FORMAT_TEXT}, {".tsv", FORMAT_TEXT}};

    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof known / sizeof known[0]; i++) {
        if (strcasecmp(extension, known[i].extension) == 0) return known[i].format;
    }
    return FORMAT_UNKNOWN;
}
