"""JAX arrays, outside jit.

JAX does not expose its compute stream. So a call waits for its inputs, writes into new arrays that nothing
else has seen, and waits for the sort before JAX may read them or reuse the workspace.
"""

from __future__ import annotations

import ctypes
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lanesort._frameworks.base import Array, require_version
from lanesort._frameworks.cuda import driver
from lanesort._frameworks.numpy import NUMPY, WithNumPyDtypes

require_version("JAX", jax.__version__, "0.4.30")

# Workspaces are whole rows of this many bytes: no dimension passes 2^31, and fewer shapes are compiled.
_SCRATCH_ROW = 1 << 16


def _refuse_tracer(array: Array) -> None:
    if isinstance(array, jax.core.Tracer):
        raise TypeError("lanesort cannot run inside jax.jit, vmap or grad: call it on concrete arrays")


def _to_capsule(array: Array) -> object:
    return array.block_until_ready().__dlpack__()


def _device_of(array: Array) -> Any:
    return next(iter(array.devices()))


def _stream(array: Array) -> int:
    return int(_device_of(array).get_stream_for_external_ready_events())


def _find_wait() -> Any:
    library = driver()
    return library and ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(("cuStreamSynchronize", library))


class Jax(WithNumPyDtypes):
    name = "JAX"
    module = jnp

    def adopt(self, given: Any, name: str) -> Array:
        _refuse_tracer(given)
        if not isinstance(given.dtype, np.dtype):
            raise TypeError(f"{name} has dtype {given.dtype}, whose bytes JAX hides: use jax.random.key_data")
        if len(given.devices()) > 1:
            raise TypeError(f"{name} is sharded over {len(given.devices())} devices, which is not supported")
        if _device_of(given).platform not in ("cpu", "gpu", "cuda"):
            raise TypeError(f"{name} is on device {_device_of(given)}, neither the CPU nor an NVIDIA GPU")
        return given

    def adopt_out(self, given: Any, name: str) -> Array:
        raise TypeError(f"{name} cannot be used with JAX arrays, which are immutable")

    def from_host(self, like: Array, numbers: Any, name: str) -> Array:
        host = NUMPY.from_host(like, numbers, name)
        array = jax.device_put(host, _device_of(like))
        if host.dtype.kind == "i" and not np.array_equal(host.astype(array.dtype), host):
            raise ValueError(f"{name} does not fit {array.dtype}, JAX's widest integer without x64")
        return array

    def index_flag(self, name: str | None) -> int:
        widest = jax.dtypes.canonicalize_dtype(np.int64).name
        if name == "int64" and widest != name:
            raise ValueError("index_dtype is int64, which JAX has only with jax_enable_x64")
        return super().index_flag(name or widest)

    def widest_float(self) -> str:
        return str(jax.dtypes.canonicalize_dtype(np.float64).name)

    def empty(self, like: Array, shape: tuple[int, ...], dtype: Any) -> Array:
        array = jnp.empty(shape, dtype, device=_device_of(like))
        _refuse_tracer(array)  # under jit even a new array is a tracer, though the inputs be concrete
        return array

    def empty_like(self, like: Array, dtype: Any) -> Array:
        return self.empty(like, like.shape, dtype)

    def scratch(self, like: Array, size: int) -> Array:
        return self.empty(like, (-(-size // _SCRATCH_ROW), _SCRATCH_ROW), "uint8")

    def dense(self, array: Array) -> Array:
        # Only an array that was imported or given a layout is not dense already.
        return jax.device_put(np.array(array, order="C"), _device_of(array))

    def truncate(self, array: Array, length: int, by_copy: bool) -> Array:
        return array[:length]  # always a copy


JAX = Jax(_to_capsule, stream=_stream, wait=_find_wait())
