"""The few things for which Python asks the CUDA driver itself."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import sys
import weakref
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from lanesort import _core

LEGACY_STREAM = 1

_NO_DESTRUCTOR_SYNC = _MOVE_REFERENCE = 1
_DEVICE_ORDINAL = 9
_OUT_OF_MEMORY = 2


class _Held(list[object]):
    """What one graph keeps alive. Unlike a plain list, it can be referred to weakly."""


_held_by_capture: weakref.WeakValueDictionary[int, _Held] = weakref.WeakValueDictionary()


@functools.cache
def driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None


def current_gpu() -> int:
    """The calling thread's device, as torch and CuPy mean it."""
    # torch remembers a device that has no context yet, of which the driver knows nothing.
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    gpu, library = c_int(), driver()
    return gpu.value if library is not None and library.cuCtxGetDevice(byref(gpu)) == 0 else 0


def keep_with_graph(stream: int, *objects: object) -> None:
    """Keeps objects alive until the graph under capture is destroyed and its launches are done."""
    state, capture, graph = c_int(), c_uint64(), c_void_p()
    _call(
        "cuStreamGetCaptureInfo_v2", c_void_p(stream), byref(state), byref(capture), byref(graph), None, None
    )
    if not graph:  # the capture has already failed
        return
    held = _held_by_capture.get(capture.value)
    if held is None:
        held, owner = _Held(), c_void_p()
        reference = ctypes.py_object(held)
        ctypes.pythonapi.Py_IncRef(reference)
        release = c_void_p(_core.RELEASE_LATER)
        _call("cuUserObjectCreate", byref(owner), reference, release, 1, _NO_DESTRUCTOR_SYNC)
        _call("cuGraphRetainUserObject", graph, owner, 1, _MOVE_REFERENCE)
        _held_by_capture[capture.value] = held
    held.extend(objects)


class Memory:
    """Device memory straight from the driver, which waits for the GPU before it frees any."""

    def __init__(self, gpu: int, size: int) -> None:
        address = c_void_p()
        if size:
            _call_on(gpu, "cuMemAlloc_v2", byref(address), c_size_t(size))
            weakref.finalize(self, _call_on, gpu, "cuMemFree_v2", address).atexit = False
        self.address = address.value or 0


def gpu_of(address: int) -> int:
    gpu = c_int()
    _call("cuPointerGetAttribute", byref(gpu), _DEVICE_ORDINAL, c_void_p(address))
    return gpu.value


def wait(gpu: int, stream: int = LEGACY_STREAM) -> None:
    _call_on(gpu, "cuStreamSynchronize", c_void_p(stream))


def copy(gpu: int, target: int, source: int, size: int) -> None:
    """In the legacy default stream. Either address may be the host's, whose bytes are then done with."""
    if size:
        _call_on(gpu, "cuMemcpy", c_void_p(target), c_void_p(source), c_size_t(size))


@functools.cache
def _primary_context(gpu: int) -> c_void_p:
    context = c_void_p()
    _call("cuDevicePrimaryCtxRetain", byref(context), gpu)
    return context


def _call_on(gpu: int, name: str, *arguments: Any) -> None:
    """Chooses the context as the library does."""
    current, library = c_int(), driver()
    with contextlib.ExitStack() as stack:
        if library is None or library.cuCtxGetDevice(byref(current)) != 0 or current.value != gpu:
            _call("cuCtxPushCurrent_v2", _primary_context(gpu))
            stack.callback(_call, "cuCtxPopCurrent_v2", byref(c_void_p()))
        _call(name, *arguments)


def _call(name: str, *arguments: Any) -> None:
    if driver() is None:
        raise _core.UnusableGpu("lanesort: an array lies on a GPU, but there is no CUDA driver")
    if error := getattr(driver(), name)(*arguments):
        kind = MemoryError if error == _OUT_OF_MEMORY else RuntimeError
        raise kind(f"lanesort: {name} failed with CUDA error {error}")
