// Run while the build is configured. Prints the driver's CUDA version and then each card's architecture, as
// the CMake list 12.4;86;90, or nothing without a driver. It needs no cuda.h, since there may be no toolkit.
#include <dlfcn.h>
#include <stdio.h>

enum { ATTRIBUTE_COMPUTE_MAJOR = 75, ATTRIBUTE_COMPUTE_MINOR = 76 };

int main(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) return 0;
    int (*get_version)(int *) = dlsym(driver, "cuDriverGetVersion");
    int (*init)(unsigned) = dlsym(driver, "cuInit");
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");

    int version = 0;
    if (get_version(&version) != 0) return 0;  // The toolkit's stub is no driver.
    printf("%d.%d", version / 1000, version % 1000 / 10);
    if (init(0) != 0) return 0;
    for (int ordinal = 0, device = 0; get_device(&device, ordinal) == 0; ordinal++) {
        int major = 0, minor = 0;
        get_attribute(&major, ATTRIBUTE_COMPUTE_MAJOR, device);
        get_attribute(&minor, ATTRIBUTE_COMPUTE_MINOR, device);
        printf(";%d", 10 * major + minor);
    }
    return 0;
}
