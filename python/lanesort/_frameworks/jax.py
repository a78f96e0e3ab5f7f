"""JAX arrays. Every call, inside jit or not, is an operation of XLA: see xla/."""

from __future__ import annotations

import re
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lanesort._frameworks.base import Array
from lanesort._frameworks.numpy import NUMPY, WithNumPyDtypes
from lanesort._frameworks.xla import operations as xla
from lanesort._frameworks.xla.calls import has_64_bits

_NARROW = re.compile("u?int[124]$|float[46]_")


class Jax(WithNumPyDtypes):
    name = "JAX"
    module = jnp

    traced_sort = staticmethod(xla.sort)
    traced_top_k = staticmethod(xla.top_k)
    traced_unique = staticmethod(xla.unique)
    traced_lexsort = staticmethod(xla.lexsort)
    traced_kth = staticmethod(xla.kth)
    traced_filter = staticmethod(xla.filter_logits)

    def is_traced(self, *arrays: Array | None) -> bool:
        return True

    def adopt(self, given: Any, name: str) -> Array:
        dtype = given.dtype
        if not isinstance(dtype, np.dtype):
            raise TypeError(f"{name} has dtype {dtype}, whose bytes JAX hides: use jax.random.key_data")
        if dtype.itemsize == 1 and _NARROW.match(self.dtype_name(given)):
            raise TypeError(f"{name} has dtype {dtype}, whose elements are not whole bytes")
        return given

    def adopt_out(self, given: Any, name: str) -> Array:
        raise TypeError(f"{name} cannot be used with JAX arrays, which are immutable")

    def from_host(self, like: Array, numbers: Any, name: str) -> Array:
        if any(isinstance(each, jax.core.Tracer) for each in jax.tree.leaves(numbers)):
            return jnp.asarray(numbers)
        host = NUMPY.from_host(like, numbers, name)
        array = jnp.asarray(host)
        if host.dtype.kind == "i" and not np.array_equal(host.astype(array.dtype), host):
            raise ValueError(f"{name} does not fit {array.dtype}, JAX's widest integer without x64")
        return array

    def index_flag(self, name: str | None) -> int:
        widest = "int64" if has_64_bits() else "int32"
        if name == "int64" and widest != name:
            raise ValueError("index_dtype is int64, which JAX has only with jax_enable_x64")
        return super().index_flag(name or widest)

    def widest_float(self) -> str:
        return "float64" if has_64_bits() else "float32"


JAX = Jax()
