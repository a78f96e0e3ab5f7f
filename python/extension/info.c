// Describes the GPUs, for lanesort.info.
#include "call.h"

static PyObject *describe_gpu(int32_t gpu) {
    lanesort_gpu_info info = LANESORT_GPU_INFO();
    if (!check_status(lanesort_describe_gpu(gpu, &info))) return NULL;
    return Py_BuildValue("sK(ii)i(ii)ss", info.name, (unsigned long long)info.memory_size, info.compute_major,
                         info.compute_minor, info.multiprocessors, info.driver_version / 1000,
                         info.driver_version % 1000 / 10, info.target, info.tuning);
}

PyObject *python_describe_gpus(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    int32_t count = 0;
    if (!check_status(lanesort_gpu_count(&count))) return NULL;
    PyObject *gpus = PyTuple_New(count);
    for (int32_t gpu = 0; gpus && gpu < count; gpu++) {
        PyObject *description = describe_gpu(gpu);
        if (!description || PyTuple_SetItem(gpus, gpu, description) != 0) Py_CLEAR(gpus);
    }
    return gpus;
}
