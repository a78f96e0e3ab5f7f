"""The operator behind lanesort.filter_logits, and a logits processor for transformers."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import torch
from torch import Tensor

from lanesort._filter import filter_logits, is_array, run_filter
from lanesort.torch import _operators as operators
from lanesort.torch._tensors import TENSORS


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class LogitsFilter:
    """A logits processor for transformers' `generate`, in place of its temperature, top_k and top_p.

    It filters as lanesort.filter_logits does, and then divides by the temperature. Turn the model's own off:

        model.generate(..., do_sample=True, temperature=1.0, top_k=0, top_p=1.0, logits_processor=[processor])

    >>> LogitsFilter(top_k=2, temperature=0.5)(None, torch.tensor([[1.0, 3.0, 2.0]]))
    tensor([[-inf, 6., 4.]])
    """

    top_k: int | Tensor | None = None
    top_p: float | Tensor | None = None
    temperature: float | Tensor | None = None

    def __call__(self, input_ids: Tensor | None, scores: Tensor) -> Tensor:
        temperature = self.temperature
        kept: Tensor = filter_logits(scores, top_k=self.top_k, top_p=self.top_p, temperature=temperature)
        if temperature is None:
            return kept
        return kept.div_(temperature.reshape(-1, 1) if isinstance(temperature, Tensor) else temperature)


def traced(logits: Tensor, flags: int, threads: int, parameters: tuple[Any, Any, Any]) -> Tensor:
    """As run_filter."""
    numbers = [
        default if is_array(each) else each for each, default in zip(parameters, (0, 0.0, 0.0), strict=True)
    ]
    arrays = [each.detach() if is_array(each) else None for each in parameters]
    kept: Tensor = torch.ops.lanesort.filter_logits(logits.detach(), flags, threads, *numbers, *arrays)
    return (
        logits.masked_fill(kept == -math.inf, -math.inf) if operators.may_be_differentiated(logits) else kept
    )


def _run(logits: Tensor, flags: int, threads: int, *given: Any) -> Tensor:
    parameters = tuple(
        number if array is None else array for number, array in zip(given[:3], given[3:], strict=True)
    )
    kept: Tensor = run_filter(TENSORS, logits, flags, threads, (parameters[0], parameters[1], parameters[2]))
    return kept


def _allocate(logits: Tensor, *rest: Any) -> Tensor:
    return logits.new_empty(logits.shape)


def _batch(info: Any, dims: Any, logits: Tensor, *rest: Any) -> tuple[Tensor, int]:
    arrays = [
        None if array is None else operators.batch_first(array, dim, info.batch_size).reshape(-1)
        for array, dim in zip(rest[-3:], dims[-3:], strict=True)
    ]
    rows = operators.batch_first(logits, dims[0], info.batch_size)
    return torch.ops.lanesort.filter_logits(rows, *rest[:-3], *arrays), 0


operators.define(
    "filter_logits(Tensor logits, int flags, int threads, SymInt top_k, float top_p, float temperature,"
    " Tensor? row_top_k, Tensor? row_top_p, Tensor? row_temperature) -> Tensor",
    _run,
    _allocate,
    _batch,
)
