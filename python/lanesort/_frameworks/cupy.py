"""CuPy arrays, sorted in the current stream of their device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cupy  # type: ignore[import-not-found, import-untyped, unused-ignore]

from lanesort._frameworks.base import Array, Framework, Placement
from lanesort._frameworks.numpy import importable, name_of_dtype

# Tells the exporter to order no streams: the sort runs in CuPy's own.
_NO_SYNCHRONISATION = -1


def _to_capsule(array: Array) -> object:
    # Not every release exports bfloat16, and the extension needs only the width.
    exported = array.view("uint16") if array.itemsize == 2 else array
    return exported.__dlpack__(stream=_NO_SYNCHRONISATION)


class CuPy(Framework):
    name = "CuPy"
    reader = staticmethod(_to_capsule)

    def adopt(self, given: Any, name: str) -> Array:
        return given

    def from_list(self, like: Array, numbers: Any) -> Array:
        with like.device:
            return cupy.asarray(importable(numbers))

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        with like.device:
            return cupy.empty(shape, dtype)

    def empty_like(self, like: Array, dtype: Any) -> Array:
        with like.device:
            return cupy.empty_like(like, dtype)

    def dense(self, array: Array) -> Array:
        with array.device:
            return array if array.flags.c_contiguous else array.copy(order="C")

    def truncate(self, array: Array, length: int, by_copy: bool) -> Array:
        with array.device:
            return super().truncate(array, length, by_copy)

    def dtype_name(self, array: Array) -> str:
        return name_of_dtype(array.dtype)

    def placement(self, array: Array) -> Placement:
        return Placement.of(array.data.ptr, array.itemsize, array.shape, array.strides)

    def copy_into(self, target: Array, source: Array) -> None:
        with target.device:
            cupy.copyto(target, source)

    def is_capturing(self, like: Array) -> bool:
        with like.device:
            stream = cupy.cuda.get_current_stream()
            return bool(stream.ptr and stream.is_capturing())

    def run(self, operation: Callable[..., bool], threads: int, keys: Array, *arguments: object) -> bool:
        with keys.device:
            stream = cupy.cuda.get_current_stream().ptr
            return operation(self.reader, self.scratch, stream, threads, keys, *arguments)


CUPY = CuPy()
