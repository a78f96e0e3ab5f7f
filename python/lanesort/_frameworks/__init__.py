"""Finds the framework of an array. None but NumPy is imported before the program has imported it."""

from __future__ import annotations

import sys

from numpy import ndarray

from lanesort._frameworks import exchange, foreign
from lanesort._frameworks.base import Framework
from lanesort._frameworks.numpy import NUMPY

# An import statement costs about a microsecond even when the module is loaded.
_loaded: dict[str, Framework] = {}


def framework_of(array: object) -> Framework:
    if type(array) is ndarray:
        return NUMPY
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        return _loaded.get("torch") or _load("torch")
    if type(array) is list:
        return NUMPY
    cupy = sys.modules.get("cupy")
    if cupy is not None and isinstance(array, cupy.ndarray):
        return _loaded.get("cupy") or _load("cupy")
    jax = sys.modules.get("jax")
    if jax is not None and isinstance(array, jax.Array):
        return _loaded.get("jax") or _load("jax")
    if exchange.is_foreign(array):
        return foreign.framework_for(array)
    return NUMPY


def _load(name: str) -> Framework:
    """Loads a plug-in. torch.compile can follow an import statement, but not importlib."""
    framework: Framework
    if name == "torch":
        from lanesort.torch._framework import TORCH as framework
    elif name == "cupy":
        from lanesort._frameworks.cupy import CUPY as framework
    else:
        from lanesort._frameworks.jax import JAX as framework
    _loaded[name] = framework
    return framework
