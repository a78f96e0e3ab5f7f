"""The extension's own checks. Some capsules here claim to lie on a GPU that does not exist."""

import ctypes
import sys

import numpy as np
import pytest
from lanesort import _core
from lanesort._frameworks.numpy import NUMPY

CUDA, ROCM, MISSING_GPU = 2, 10, 99

capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def sort(device_type=None, is_claimed=lambda array: True, empty=None, length=3):
    def reader(array):
        capsule = array.__dlpack__()
        if device_type and is_claimed(array):
            device = capsule_pointer(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
            (ctypes.c_int32 * 2).from_address(device)[:] = device_type, MISSING_GPU
        return capsule

    keys, indices = np.zeros(length, np.float32), np.zeros(length, np.int64)
    hooks = NUMPY.hooks._replace(reader=reader, empty=empty, array_type=None, stream=lambda keys: 0)
    return _core.sort(hooks, keys, 0, 0, 0, None, indices)


def test_missing_gpu():
    with pytest.raises(RuntimeError, match=r"lanesort: .*(?i:cuda|gpu|driver)"):
        sort(CUDA)


def test_other_accelerator():
    with pytest.raises(TypeError, match="device type 10"):
        sort(ROCM)


def test_two_devices():
    with pytest.raises(ValueError, match="out is on GPU 99, but the keys are on the CPU"):
        sort(CUDA, lambda array: array.dtype == np.int64)


def test_the_allocators_error_passes_through():
    def empty(keys, shape, dtype):
        raise MemoryError(f"no {shape[0]} elements")

    with pytest.raises(MemoryError, match=r"no \d+ elements"):
        sort(empty=empty, length=100_000)


KEYS = np.int32([2, 0, 1])
CALLS_WITH_ONE_ARRAY = {
    "sort's values": lambda array: _core.sort(NUMPY.hooks, KEYS, 0, 0, 0, array, None),
    "sort's indices": lambda array: _core.sort(NUMPY.hooks, KEYS, 0, 0, 0, None, array),
    "a payload's out": lambda array: _core.sort(
        NUMPY.hooks, KEYS, 0, 0, 0, True, None, (KEYS,), None, (array,)
    ),
    "offsets": lambda array: _core.sort(NUMPY.hooks, KEYS, 0, 0, 0, True, None, (), array),
    "top_k's values": lambda array: _core.top_k(NUMPY.hooks, KEYS, 0, 0, 0, 3, array, None),
    "top_k's indices": lambda array: _core.top_k(NUMPY.hooks, KEYS, 0, 0, 0, 3, None, array),
    "lengths": lambda array: _core.top_k(NUMPY.hooks, KEYS, 0, 0, 0, 3, True, True, array[:1]),
}


@pytest.mark.parametrize("name", CALLS_WITH_ONE_ARRAY)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_every_dtype_is_checked(name, dtype):
    array = np.zeros(3, dtype)
    with pytest.raises(TypeError, match=dtype):
        CALLS_WITH_ONE_ARRAY[name](array)
    assert not array.any()


def test_constants_keep_their_references():
    """Built with the headers of Python 3.12, a module can drop references to these that 3.11 counts."""

    def references_after(calls):
        for _ in range(calls):
            assert _core.sort(NUMPY.hooks, KEYS, 0, 0, 7, True, True) is None
            assert _core.sort(NUMPY.hooks, KEYS, 0, 0, 0, None, True)[0] is None
            assert _core.unique(NUMPY.hooks, KEYS, _core.AS_GIVEN, None, 0, None)[1] is None
        return np.array([sys.getrefcount(each) for each in (None, True, False)])

    assert abs(references_after(0) - references_after(3000)).max() < 100
