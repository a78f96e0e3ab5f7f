"""The few things for which Python asks the CUDA driver itself."""

from __future__ import annotations

import ctypes
import functools
import sys
import weakref
from ctypes import byref, c_int, c_uint64, c_void_p
from typing import Any

from lanesort import _core

_NO_DESTRUCTOR_SYNC = _MOVE_REFERENCE = 1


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


def _call(name: str, *arguments: Any) -> None:
    if error := getattr(driver(), name)(*arguments):
        raise RuntimeError(f"lanesort: {name} failed with CUDA error {error}")
