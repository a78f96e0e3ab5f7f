"""CuPy arrays, sorted in the current stream of their device."""

from __future__ import annotations

import contextlib
from typing import Any

import cupy  # type: ignore[import-not-found, import-untyped, unused-ignore]

from lanesort._frameworks.base import Array, Placement, require_version
from lanesort._frameworks.cuda import keep_with_graph
from lanesort._frameworks.numpy import NUMPY, WithNumPyDtypes
from lanesort._frameworks.words import WithPinnedWords

require_version("CuPy", cupy.__version__, "13.0")

_NO_CHANGE = contextlib.nullcontext()


def _on_device_of(array: Array) -> Any:
    """Entering even the current device would replace the caller's context by the primary one."""
    return _NO_CHANGE if array.data.device_id == cupy.cuda.runtime.getDevice() else array.device


def _stream(array: Array) -> int:
    return int(cupy.cuda.get_current_stream(array.data.device_id).ptr)


def _is_capturing(stream: int) -> bool:
    return bool(stream and cupy.cuda.runtime.streamIsCapturing(stream))


def _keep_if_captured(array: Array) -> None:
    """CuPy's pool knows nothing of graphs, and would hand out memory that a later launch overwrites."""
    if _is_capturing(stream := _stream(array)):
        keep_with_graph(stream, array.data)


def _describe(array: Array) -> tuple[Any, ...]:
    """The extension reads every array of a call through this, its scratch too."""
    _keep_if_captured(array)
    return array.data.ptr, array.itemsize, array.shape, array.strides, array.data.device_id


def _is_aligned(array: Array) -> bool:
    bits = array.data.ptr
    for stride in array.strides:
        bits |= stride
    return bool(array.itemsize == 0 or bits % array.itemsize == 0)


class CuPy(WithNumPyDtypes, WithPinnedWords):
    name = "CuPy"
    module = cupy

    def takes(self, given: Any) -> bool:
        return type(given) is cupy.ndarray

    def adopt(self, given: Any, name: str) -> Array:
        # CuPy's own kernels fault on an unaligned array, so not even a reshape may see it.
        return given if _is_aligned(given) else self._copy(given)

    def adopt_out(self, given: Any, name: str) -> Array:
        return given

    def from_host(self, like: Array, numbers: Any, name: str) -> Array:
        if self.is_capturing(like):
            raise RuntimeError(f"a CUDA graph cannot copy {name} from the host: pass a CuPy array")
        with _on_device_of(like):
            is_list = isinstance(numbers, (list, tuple))  # which may hold numbers that lie on the GPU
            return cupy.asarray(numbers if is_list else NUMPY.from_host(like, numbers, name))

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        with _on_device_of(like):
            return cupy.empty(shape, dtype)

    def empty_like(self, like: Array, dtype: Any) -> Array:
        with _on_device_of(like):
            return cupy.empty_like(like, dtype)

    def dense(self, array: Array) -> Array:
        return array if array.flags.c_contiguous else self._copy(array)

    def _copy(self, array: Array) -> Array:
        copy = self.empty(array, array.shape, array.dtype)
        self.copy_into(copy, array)
        return copy

    def truncate(self, array: Array, length: int, by_copy: bool) -> Array:
        return self._copy(array[:length]) if by_copy else array[:length]

    def copy_into(self, target: Array, source: Array) -> None:
        _keep_if_captured(target)
        _keep_if_captured(source)
        if not (_is_aligned(target) and _is_aligned(source)):
            target, source = (each[..., None].view("uint8") for each in (target, source))
        with _on_device_of(target):
            cupy.copyto(target, source)

    def placement(self, array: Array) -> Placement:
        return array.data.ptr, array.itemsize, array.shape, array.strides

    def is_capturing(self, like: Array) -> bool:
        return _is_capturing(_stream(like))

    def allocate_pinned(self, size: int) -> tuple[object, int]:
        memory = cupy.cuda.alloc_pinned_memory(size)
        return memory, memory.ptr

    def wait(self, like: Array) -> None:
        with _on_device_of(like):
            cupy.cuda.get_current_stream().synchronize()

    def free_cache(self, like: Array) -> bool:
        if self.is_capturing(like):
            return False
        with _on_device_of(like):
            cupy.get_default_memory_pool().free_all_blocks()
        return True


CUPY = CuPy(
    _describe,
    stream=_stream,
    allocate_on_gpu=lambda shape, strides, dtype: cupy.ndarray(shape, dtype),
    current_gpu=cupy.cuda.runtime.getDevice,
)
