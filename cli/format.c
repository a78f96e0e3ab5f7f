#include "format.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

file_format format_named(const char *name) {
    if (strcmp(name, "npy") == 0) return FORMAT_NPY;
    if (strcmp(name, "raw") == 0) return FORMAT_RAW;
    if (strcmp(name, "text") == 0) return FORMAT_TEXT;
    return FORMAT_UNKNOWN;
}

// `extensions` are separated by spaces.
static bool has_extension(const char *path, const char *extensions) {
    const char *own = strrchr(path, '.');
    for (const char *next = extensions; own && *next != '\0'; next += strspn(next, " ")) {
        const size_t length = strcspn(next, " ");
        if (strlen(own) == length && strncasecmp(own, next, length) == 0) return true;
        next += length;
    }
    return false;
}

file_format format_of_extension(const char *path) {
    static const char foreign[] =
        ".7z .bz2 .gz .lz4 .tar .xz .zip .zst .ods .xls .xlsx .arrow .feather .json .parquet "
        ".h5 .hdf5 .mat .nc .npz .pickle .pkl .pt .pth .safetensors";
    if (has_extension(path, ".npy")) return FORMAT_NPY;
    if (has_extension(path, ".bin .raw")) return FORMAT_RAW;
    if (has_extension(path, ".txt .csv .tsv")) return FORMAT_TEXT;
    return has_extension(path, foreign) ? FORMAT_FOREIGN : FORMAT_UNKNOWN;
}

char format_separator(const char *path) {
    if (has_extension(path, ".csv")) return ',';
    return has_extension(path, ".tsv") ? '\t' : ' ';
}

const char *format_explain_foreign(const char *bytes, size_t size) {
    static const struct {
        const char *magic, *explanation;
    } known[] = {
        {"PK\x03\x04", "a zip archive, such as .npz, .pt or .xlsx; save the array as .npy, or as text"},
        {"\x1f\x8b\x08", "compressed with gzip; decompress it into a pipe"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; decompress it into a pipe"},
        {"\3757zXZ", "compressed with xz; decompress it into a pipe"},
        {"BZh91AY", "compressed with bzip2; decompress it into a pipe"},
        {"\x04\x22\x4d\x18", "compressed with lz4; decompress it into a pipe"},
        {"\x89HDF\r\n", "an HDF5 file; save the array as .npy"},
        {"PAR1\x15", "a Parquet file; save the column as .npy, or as text"},
    };
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++) {
        const size_t length = strlen(known[i].magic);
        if (size >= length && memcmp(bytes, known[i].magic, length) == 0) return known[i].explanation;
    }
    return NULL;
}
