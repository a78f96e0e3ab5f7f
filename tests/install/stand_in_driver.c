// As much of libcuda as cmake/ask_driver.c calls. DRIVER is its version, as in 12040, and CARDS is as in "86
// 90".
#include <stdlib.h>

enum {
    ERROR_STUB_LIBRARY = 34,
    ERROR_NO_DEVICE = 100,
    ERROR_INVALID_DEVICE = 101,
    ATTRIBUTE_COMPUTE_MAJOR = 75
};

int cuDriverGetVersion(int *version), cuInit(unsigned flags), cuDeviceGet(int *device, int ordinal);
int cuDeviceGetAttribute(int *value, int attribute, int device);

// 0 past the last number.
static int number_in(const char *variable, int place) {
    char *text = getenv(variable);  // NOLINT(concurrency-mt-unsafe): the caller has one thread
    long number = 0;
    for (int i = 0; text && i <= place; i++) number = strtol(text, &text, 10);
    return (int)number;
}

int cuDriverGetVersion(int *version) {
    *version = number_in("DRIVER", 0);
    return *version ? 0 : ERROR_STUB_LIBRARY;
}

int cuInit(unsigned flags) { return flags == 0 && number_in("CARDS", 0) ? 0 : ERROR_NO_DEVICE; }

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return number_in("CARDS", ordinal) ? 0 : ERROR_INVALID_DEVICE;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    const int card = number_in("CARDS", device);
    *value = attribute == ATTRIBUTE_COMPUTE_MAJOR ? card / 10 : card % 10;
    return 0;
}
