"""Replaces the kernels of torch's own operators, and puts them back."""

from __future__ import annotations

import contextlib
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, cast

import torch
from torch.utils._contextlib import context_decorator

from lanesort import _core
from lanesort._frameworks.base import Function
from lanesort.torch import _coalesce, _kth, _quantile, _sort, _topk, _unique
from lanesort.torch._operators import Library, calls
from lanesort.torch._tensors import TENSORS

# By overload of an aten operator: a function of its arguments that returns None to decline.
_KERNELS = _sort.KERNELS | _topk.KERNELS | _unique.KERNELS | _kth.KERNELS | _quantile.KERNELS
_DISPATCH_KEYS = {"cuda": "CUDA", "cpu": "CPU"}
_SPARSE_KEYS = {"CUDA": "SparseCUDA"}  # where coalesce is routed too

_lock = threading.Lock()
_libraries: dict[str, Library] = {}  # by routed device type
_enabled: set[str] = set()  # the device types that enable() has asked for
_running: Counter[str] = Counter()  # the calls of decorated functions that are under way, by device type
_unusable_gpus: set[int] = set()


class Stats(NamedTuple):
    """Calls that lanesort ran, and calls that it left to torch."""

    served: int
    declined: int


class Routing:
    """What enable returns: a context manager that restores the earlier routing on exit, and a decorator."""

    def __init__(self, devices: frozenset[str], earlier: frozenset[str]) -> None:
        self._devices, self._earlier = devices, earlier
        self._has_decorated = False

    def __enter__(self) -> Routing:
        return self

    def __exit__(self, *exception: object) -> None:
        with _changing_routes():
            _enabled.clear()
            _enabled.update(self._earlier)

    def __call__(self, function: Function) -> Function:
        """Routes only while the function runs, so it first undoes the call of enable that made it."""
        if not self._has_decorated:
            self._has_decorated = True
            self.__exit__()
        decorate: Any = context_decorator  # which follows generators too, and has no annotations
        return cast(Function, decorate(self._during_call, function))

    @contextlib.contextmanager
    def _during_call(self) -> Iterator[None]:
        """Counted, since calls in several threads need not end in the order in which they began."""
        try:
            with _changing_routes():
                _running.update(self._devices)
            yield
        finally:
            with _changing_routes():
                _running.subtract(self._devices)


def enable(*, devices: Iterable[str] = ("cuda",)) -> Routing:
    """Route torch's operators that this module has through lanesort, in every thread, from now on.

    What lanesort cannot serve still goes to torch's kernels. The result is also a context manager and a
    decorator, which limit the routing to a block or to a function's calls.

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
        warnings.warn(
            f"lanesort routes nothing: that needs torch 2.9, but this is {torch.__version__}",
            RuntimeWarning,
            2,
        )
        wanted = frozenset()
    with _changing_routes():
        earlier = frozenset(_enabled)
        _enabled.update(wanted)
    return Routing(wanted, earlier)


def disable() -> None:
    """Give every operator back to torch."""
    with _changing_routes():
        _enabled.clear()


def is_enabled(device: str | None = None) -> bool:
    """Whether torch's operators are routed on "cuda", on "cpu", or by default on either."""
    return bool(_libraries) if device is None else device in _libraries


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


@contextlib.contextmanager
def _changing_routes() -> Iterator[None]:
    with _lock:
        yield
        devices = _enabled.union(+_running)
        for device in _libraries.keys() - devices:
            _libraries.pop(device)._destroy()
        for device in devices - _libraries.keys():
            _libraries[device] = _replace_kernels(_DISPATCH_KEYS[device])


def _replace_kernels(dispatch_key: str) -> Library:
    library = Library("aten", "IMPL")
    if dispatch_key == "CUDA" and not torch._C._has_cuda:  # such a torch has no kernel to replace
        return library
    is_rocm = dispatch_key == "CUDA" and torch.version.hip is not None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="(?s).*Overriding a previously registered kernel")
        for name, kernel in _KERNELS.items():
            routed = _with_fallback(_refuse_rocm if is_rocm else kernel, name, dispatch_key)
            if name == "topk" and not is_rocm:
                routed = _with_topk_in_front(routed)
            library.impl(name, routed, dispatch_key, allow_override=True)
            if (
                name in _quantile.KERNELS
            ):  # these have no derivatives of their own, so autograd must see inside
                library.impl(name, routed, f"Autograd{dispatch_key}", allow_override=True)
        if (sparse_key := _SPARSE_KEYS.get(dispatch_key)) and not is_rocm:
            # It leaves most calls to torch by design, with the same result, so those are not counted.
            routed = _with_fallback(_coalesce.kernel, "_coalesce", sparse_key, counts_declined=False)
            library.impl("_coalesce", routed, sparse_key, allow_override=True)
    return library


def _refuse_rocm(*arguments: Any, **options: Any) -> None:
    raise _core.UnusableGpu("lanesort: this torch is built for ROCm, but lanesort runs only on NVIDIA GPUs")


def _with_fallback(
    kernel: Callable[..., Any], name: str, dispatch_key: str, counts_declined: bool = True
) -> Callable[..., Any]:
    original: Any = torch.library.get_kernel(f"aten::{name}", dispatch_key)
    # Nothing is dispatched below a device's kernel, so each call need not bring its own set of keys.
    keyset = torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, dispatch_key))

    def routed(*arguments: Any, **options: Any) -> Any:
        # Each of these failures comes before anything is written.
        try:
            if not (_unusable_gpus and arguments[0].get_device() in _unusable_gpus):
                result = kernel(*arguments, **options)
                if result is not None:
                    return result
        except (MemoryError, torch.OutOfMemoryError):
            pass  # torch's kernel may need less
        except _core.UnusableGpu as error:
            _unusable_gpus.add(arguments[0].get_device())
            warnings.warn(f"{error}; torch's own kernels serve {arguments[0].device}", RuntimeWarning, 2)
        calls["declined"] += counts_declined
        return original.call_boxed(keyset, *arguments, **options)

    return routed


def _with_topk_in_front(routed: Callable[..., Any]) -> Callable[..., Any]:
    """torch's topk of a short row is so quick that the common case can afford only one call of Python."""

    def topk(keys: torch.Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
        try:
            flags = _topk.ORDERS[largest][sorted]
            if not _unusable_gpus and (
                done := _core.top_k(TENSORS.hooks, keys, flags, 0, dim, k, True, True)
            ):
                calls["served"] += 1
                return done
        except (MemoryError, torch.OutOfMemoryError, _core.UnusableGpu):
            pass  # `routed` meets the failure again, and has the remedies
        return routed(keys, k, dim, largest, sorted)

    return topk
