"""Arrays of other libraries, such as Numba and Warp. Each call has its own framework, for their namespace.

Their allocators and streams are unknown. So on a GPU a call takes memory from the driver, runs in the legacy
default stream, and waits for its results.
"""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from lanesort._frameworks import cuda, exchange
from lanesort._frameworks.base import Array, Framework, Placement
from lanesort._frameworks.exchange import Strided
from lanesort._frameworks.numpy import NUMPY, NumPy, WithNumPyDtypes


def framework_for(array: Any) -> Framework:
    namespace = array.__array_namespace__() if hasattr(array, "__array_namespace__") else None
    if exchange.lies_on_gpu(array):
        return OnGpu(namespace)
    if namespace is None or namespace is np:
        return NUMPY

    def hand_back(result: Array) -> Array:
        """A payload from elsewhere can have a dtype that DLPack lacks, or nulls."""
        if isinstance(result, np.ma.MaskedArray) or exchange.type_code(result.dtype) is None:
            return result
        array = np.asarray(result)
        view = Strided(array, array.ctypes.data, array.shape, array.strides, array.dtype, exchange.ON_HOST)
        return namespace.from_dlpack(view)

    return NumPy(hand_back)


def _describe(array: Strided) -> tuple[Any, ...]:
    return *array.placement, array.gpu


def _broadcast(scalar: Strided, shape: tuple[int, ...]) -> Strided:
    return exchange.to_gpu(np.broadcast_to(scalar.to_host(), shape), scalar.gpu)


class OnGpu(WithNumPyDtypes):
    name = "GPU"
    module = SimpleNamespace(broadcast_to=_broadcast)
    has_arithmetic = False

    def __init__(self, namespace: Any) -> None:
        super().__init__(_describe, stream=lambda _: cuda.LEGACY_STREAM)
        self._namespace, self._gpu = namespace, 0
        self.hand_back = self._hand_back

    def _hand_back(self, result: Array) -> Array:
        if type(result) is not Strided:
            result = exchange.to_gpu(result, self._gpu)
        self.finish_writing(result)
        return result if self._namespace is None else self._namespace.from_dlpack(result)

    def finish_writing(self, out: Array) -> None:
        cuda.wait(out.gpu)

    def adopt(self, given: Any, name: str) -> Array:
        array = exchange.read(given, name)
        self._gpu = array.gpu
        return array

    def adopt_out(self, given: Any, name: str) -> Array:
        out = self.adopt(given, name)
        if out.is_read_only:
            raise ValueError(f"{name} is read-only")
        return out

    def from_host(self, like: Array, numbers: Any, name: str) -> Array:
        return exchange.to_gpu(NUMPY.from_host(like, numbers, name), like.gpu)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        return exchange.allocate(tuple(shape), dtype, like.gpu)

    def empty_like(self, like: Array, dtype: Any) -> Array:
        order = sorted(range(like.ndim), key=lambda d: -abs(like.strides[d]))
        return self.empty(like, like.transpose(order).shape, dtype).transpose(np.argsort(order))

    # With no kernel for them, the rare copies that change the layout or the dtype go by way of the host.

    def dense(self, array: Array) -> Array:
        is_aligned = array.address % (array.itemsize or 1) == 0
        return array if array.is_dense and is_aligned else exchange.to_gpu(array.to_host(), array.gpu)

    def convert(self, array: Array, dtype: Any) -> Array:
        return array if array.dtype == dtype else exchange.to_gpu(array.to_host().astype(dtype), array.gpu)

    def copy_into(self, target: Array, source: Array) -> None:
        target.assign(source.to_host())

    def truncate(self, array: Array, length: int, by_copy: bool) -> Array:
        if not by_copy:
            return array[:length]
        copy = self.empty(array, array[:length].shape, array.dtype)
        cuda.copy(array.gpu, copy.address, array.address, length * array.strides[0])
        return copy

    def placement(self, array: Array) -> Placement:
        placement: Placement = array.placement
        return placement
