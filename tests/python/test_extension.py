"""The extension's handling of devices, with capsules that claim to lie on a GPU that does not exist."""

import ctypes

import numpy as np
import pytest
from lanesort import _core

CUDA, ROCM, MISSING_GPU = 2, 10, 99

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def sort(device_type=None, is_claimed=lambda array: True, scratch=None, length=3):
    def reader(array):
        capsule = array.__dlpack__()
        if device_type and is_claimed(array):
            device = capsule_pointer(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
            (ctypes.c_int32 * 2).from_address(device)[:] = device_type, MISSING_GPU
        return capsule

    keys, indices = np.zeros(length, np.float32), np.zeros(length, np.int64)
    key_type = _core.KEY_TYPES["float32"]
    return _core.sort(reader, scratch, 0, 0, keys, key_type, 0, 0, None, indices, (), (), None, None)


def test_missing_gpu():
    with pytest.raises(RuntimeError, match=r"lanesort: .*(?i:cuda|gpu|driver)"):
        sort(CUDA)


def test_other_accelerator():
    with pytest.raises(TypeError, match="device type 10"):
        sort(ROCM)


def test_two_devices():
    with pytest.raises(ValueError, match="out is on GPU 99, but the keys are on the CPU"):
        sort(CUDA, lambda array: array.dtype == np.int64)


def test_a_count_goes_to_a_bare_address():
    keys, count = np.int8([4, 2, 4]), ctypes.c_uint64()
    how = (_core.KEY_TYPES["int8"], 0, 0, ctypes.addressof(count), *[None] * 7)
    assert _core.unique(None, lambda _, size: np.empty(size, np.uint8), 0, 0, keys, *how) and count.value == 2


def test_the_allocators_error_passes_through():
    def scratch(keys, size):
        raise MemoryError(f"no {size} bytes")

    with pytest.raises(MemoryError, match=r"no \d+ bytes"):
        sort(scratch=scratch, length=100_000)
