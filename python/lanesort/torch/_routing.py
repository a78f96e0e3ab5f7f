"""Replaces the kernels of torch's own operators, and puts them back."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch

from lanesort import _core
from lanesort._torch_operators import Library, calls
from lanesort.torch import _sort, _topk, _unique

# By overload of an aten operator: a function of its arguments that returns None to decline.
_KERNELS = _sort.KERNELS | _topk.KERNELS | _unique.KERNELS
_DISPATCH_KEYS = {"cuda": "CUDA", "cpu": "CPU"}

_lock = threading.Lock()
_libraries: dict[str, Library] = {}  # by routed device type


class Stats(NamedTuple):
    """Calls that lanesort ran, and calls that it left to torch."""

    served: int
    declined: int


class Routing:
    """What enable returns. As a context manager it restores the earlier routing on exit."""

    def __init__(self, earlier: frozenset[str]) -> None:
        self._earlier = earlier

    def __enter__(self) -> Routing:
        return self

    def __exit__(self, *exception: object) -> None:
        with _lock:
            _route_only(self._earlier)


def enable(*, devices: Iterable[str] = ("cuda",)) -> Routing:
    """Route torch's sort, topk and unique through lanesort, in every thread, from now on.

    Args:
        devices: "cuda", "cpu" or both. Those already routed stay so.

    >>> with enable(devices=("cpu",)):
    ...     torch.tensor([3, 1, 2]).sort().values
    tensor([1, 2, 3])
    """
    wanted = frozenset([devices] if isinstance(devices, str) else devices)
    for device in wanted:
        if device not in _DISPATCH_KEYS:
            raise ValueError(f"devices holds {device!r}, but only 'cuda' and 'cpu' can be routed")
    if not hasattr(torch.library, "get_kernel"):
        raise RuntimeError(f"enable() needs torch.library.get_kernel, which torch {torch.__version__} lacks")
    if "cuda" in wanted and torch.version.hip is not None:
        raise RuntimeError("this torch is built for ROCm, but lanesort runs only on NVIDIA GPUs")
    if "cuda" in wanted and not _core.HAS_CUDA and torch.cuda.is_available():
        raise RuntimeError("this lanesort was built without CUDA: reinstall it with nvcc 13 on the PATH")
    with _lock:
        earlier = frozenset(_libraries)
        _route_only(earlier | wanted)
    return Routing(earlier)


def disable() -> None:
    """Give every operator back to torch."""
    with _lock:
        _route_only(frozenset())


def stats(*, reset: bool = False) -> Stats:
    """Count the calls of this module's functions and of the routed operators, since the last reset.

    >>> _ = stats(reset=True)
    >>> with enable(devices=("cpu",)):
    ...     _ = torch.argsort(torch.rand(5))
    >>> stats()
    Stats(served=1, declined=0)
    """
    counts = Stats(**calls)
    if reset:
        calls.update(served=0, declined=0)
    return counts


def _route_only(devices: frozenset[str]) -> None:
    for device in _libraries.keys() - devices:
        _libraries.pop(device)._destroy()
    for device in devices - _libraries.keys():
        _libraries[device] = _replace_kernels(_DISPATCH_KEYS[device])


def _replace_kernels(dispatch_key: str) -> Library:
    library = Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="(?s).*Overriding a previously registered kernel")
        for name, kernel in _KERNELS.items():
            library.impl(name, _with_fallback(kernel, name, dispatch_key), dispatch_key, allow_override=True)
    return library


def _with_fallback(kernel: Callable[..., Any], name: str, dispatch_key: str) -> Callable[..., Any]:
    original: Any = torch.library.get_kernel(f"aten::{name}", dispatch_key)
    # Nothing is dispatched below a device's kernel, so each call need not bring its own set of keys.
    keyset = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, dispatch_key))

    def routed(*arguments: Any, **options: Any) -> Any:
        result = kernel(*arguments, **options)
        if result is not None:
            return result
        calls["declined"] += 1
        return original.call_boxed(keyset, *arguments, **options)

    return routed
