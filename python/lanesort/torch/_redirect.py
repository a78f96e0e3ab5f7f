"""The way into compiled graphs, whose sorts need not pass the kernels that enable() replaces."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from lanesort.torch import _kth, _quantile, _sort, _topk, _unique

_MODULES = {
    _sort: ("sort", "argsort"),
    _topk: ("topk",),
    _unique: ("unique", "unique_consecutive"),
    _kth: ("kthvalue", "median", "nanmedian", "mode"),
    _quantile: ("quantile", "nanquantile"),
}
_OURS = {
    getattr(owner, name): getattr(module, name)
    for module, names in _MODULES.items()
    for name in names
    for owner in (torch, Tensor)
}


class Redirect(TorchFunctionMode):
    """Within this context, torch's functions and methods become those of lanesort.torch.

    torch.compile and torch.export follow it, so their graphs hold lanesort's operators. Enter it inside the
    compiled function or around the export: where nothing is compiled, it slows every call of torch.

    >>> with Redirect():
    ...     torch.tensor([3, 1, 2]).argsort()
    tensor([1, 2, 0])
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        return _OURS.get(func, func)(*args, **(kwargs or {}))
