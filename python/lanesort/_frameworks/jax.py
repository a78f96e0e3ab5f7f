"""JAX arrays, outside jit.

JAX does not expose its compute stream. So a call waits for its inputs, writes into new arrays that nothing
else has seen, and waits for the sort before JAX may read them or reuse the workspace.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lanesort._frameworks.base import Array, Framework
from lanesort._frameworks.numpy import importable, name_of_dtype

# Workspaces are whole rows of this many bytes: no dimension passes 2^31, and fewer shapes are compiled.
_SCRATCH_ROW = 1 << 16


def _refuse_tracer(array: Array) -> None:
    if isinstance(array, jax.core.Tracer):
        raise TypeError("lanesort cannot run inside jax.jit, vmap or grad: call it on concrete arrays")


def _to_capsule(array: Array) -> object:
    return array.block_until_ready().__dlpack__()


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _wait_for(stream: int) -> None:
    result = _driver().cuStreamSynchronize(ctypes.c_void_p(stream))
    if result:
        raise RuntimeError(f"lanesort: cuStreamSynchronize failed with CUDA error {result}")


def _device_of(array: Array) -> Any:
    return next(iter(array.devices()))


class Jax(Framework):
    name = "JAX"
    reader = staticmethod(_to_capsule)

    def adopt(self, given: Any, name: str) -> Array:
        _refuse_tracer(given)
        if not isinstance(given.dtype, np.dtype):
            raise TypeError(f"{name} has dtype {given.dtype}, whose bytes JAX hides: use jax.random.key_data")
        if len(given.devices()) > 1:
            raise TypeError(f"{name} is sharded over {len(given.devices())} devices, which is not supported")
        if _device_of(given).platform not in ("cpu", "gpu", "cuda"):
            raise TypeError(f"{name} is on device {_device_of(given)}, neither the CPU nor an NVIDIA GPU")
        return given

    def from_list(self, like: Array, numbers: Any) -> Array:
        host = np.asarray(importable(numbers))
        array = jax.device_put(host, _device_of(like))
        if host.dtype.kind == "i" and not np.array_equal(host.astype(array.dtype), host):
            raise ValueError(f"offsets or other integers do not fit {array.dtype}, JAX's widest without x64")
        return array

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        array = jnp.empty(shape, dtype, device=_device_of(like))
        _refuse_tracer(array)  # under jit even a new array is a tracer, though the inputs be concrete
        return array

    def empty_like(self, like: Array, dtype: Any) -> Array:
        return self.empty(like, like.shape, dtype)

    def dense(self, array: Array) -> Array:
        # Only an array that was imported or given a layout is not dense already.
        return jax.device_put(np.array(array, order="C"), _device_of(array))

    def truncate(self, array: Array, length: int, by_copy: bool) -> Array:
        return array[:length]  # always a copy

    def dtype_name(self, array: Array) -> str:
        return name_of_dtype(array.dtype)

    def index_dtype(self, name: str | None) -> Any:
        widest = jax.dtypes.canonicalize_dtype(np.int64).name
        if name == "int64" and widest != name:
            raise ValueError("index_dtype is int64, which JAX has only with jax_enable_x64")
        return name or widest

    def prepare_out(self, out: Array, name: str) -> None:
        raise TypeError(f"{name} cannot be used with JAX arrays, which are immutable")

    def scratch(self, like: Array, size: int) -> Array:
        return self.empty(like, (-(-size // _SCRATCH_ROW), _SCRATCH_ROW), "uint8")

    def run(self, operation: Callable[..., bool], threads: int, keys: Array, *arguments: object) -> bool:
        held = []

        def held_scratch(like: Array, size: int) -> Array:
            held.append(self.scratch(like, size))
            return held[-1]

        device = _device_of(keys)
        stream = device.get_stream_for_external_ready_events() if device.platform != "cpu" else 0
        try:
            return operation(self.reader, held_scratch, stream, threads, keys, *arguments)
        finally:
            if stream:
                _wait_for(stream)


JAX = Jax()
