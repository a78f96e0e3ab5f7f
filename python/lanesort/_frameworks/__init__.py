"""Finds the framework of an array. None but NumPy is imported before the program has imported it."""

from __future__ import annotations

import sys

from numpy import ndarray

from lanesort._frameworks import exchange, foreign
from lanesort._frameworks.base import Framework
from lanesort._frameworks.numpy import NUMPY

_by_type: dict[type, Framework] = {ndarray: NUMPY, list: NUMPY}


def framework_of(array: object) -> Framework:
    return _by_type.get(type(array)) or _find(array)


def _find(array: object) -> Framework:
    """Loads a plug-in. torch.compile can follow an import statement, but not importlib."""
    framework: Framework
    if _is_instance(array, "torch", "Tensor"):
        from lanesort.torch._framework import TORCH as framework
    elif _is_instance(array, "cupy", "ndarray"):
        from lanesort._frameworks.cupy import CUPY as framework
    elif _is_instance(array, "jax", "Array"):
        from lanesort._frameworks.jax import JAX as framework
    else:
        return foreign.framework_for(array) if exchange.is_foreign(array) else NUMPY
    _by_type[type(array)] = framework
    return framework


def _is_instance(array: object, module: str, name: str) -> bool:
    found = sys.modules.get(module)
    return found is not None and isinstance(array, getattr(found, name))
