"""Measures rows against torch. Both sides are called from Python, and allocate their own results."""

import contextlib
import ctypes
import functools
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lanesort
import lanesort.torch
import torch
from torch import Tensor
from workloads import Row

Call = Callable[[], Any]

SAMPLES = 7
IDLE_CYCLES = 2_000_000  # about a millisecond
LONG = 20_000  # microseconds; a call that takes longer is timed only once more


@dataclass
class Contest:
    peer: Call
    ours: Call | None = None  # by default the peer's call under enable()
    expected: Call | None = None  # by default the peer's result
    comparable: Callable[[Any], Any] = lambda result: result  # removes what either side is free to choose


def sort(x: Tensor, dim: int = -1) -> Contest:
    return Contest(lambda: torch.sort(x, dim=dim, stable=True))


def sort_against_copy(x: Tensor) -> Contest:
    return Contest(x.clone, lambda: lanesort.sort(x), lambda: x.sort().values)


def stable_top(x: Tensor, k: int, dim: int = -1) -> list[Tensor]:
    return [part.narrow(dim, 0, k) for part in x.sort(dim=dim, descending=True, stable=True)]


def by_position(result: Any) -> list[Tensor]:
    indices, order = result[1].sort()
    return [result[0].gather(-1, order), indices]


def top_k(x: Tensor, k: int, dim: int = -1, sorted: bool = True) -> Contest:
    contest = Contest(lambda: torch.topk(x, k, dim, sorted=sorted), expected=lambda: stable_top(x, k, dim))
    if not sorted:
        contest.comparable = by_position
    return contest


def causal_top_k(x: Tensor, k: int) -> Contest:
    """Row i has i + 1 keys. torch gets the others masked beforehand. Padded rows are not compared."""
    lengths = torch.arange(1, len(x) + 1, device=x.device).clamp(max=x.shape[1]).int()
    masked = x.where(torch.arange(x.shape[1], device=x.device) < lengths[:, None], -math.inf)
    return Contest(
        lambda: masked.topk(k, sorted=False),
        lambda: lanesort.top_k(x, k, sorted=False, lengths=lengths, check=False),
        lambda: stable_top(masked, k),
        lambda result: by_position([part[k - 1 :] for part in result]),
    )


def stable_at(x: Tensor, rank: int) -> list[Tensor]:
    return [part[..., rank] for part in x.sort(stable=True)]


def kth(x: Tensor) -> Contest:
    rank = x.shape[-1] // 2
    return Contest(x.sort, lambda: lanesort.kth(x, rank), lambda: stable_at(x, rank))


def kthvalue(x: Tensor) -> Contest:
    rank = 3 * x.shape[-1] // 10
    return Contest(lambda: x.kthvalue(rank + 1), expected=lambda: stable_at(x, rank))


def median(x: Tensor) -> Contest:
    return Contest(lambda: x.median(-1), expected=lambda: stable_at(x, (x.shape[-1] - 1) // 2))


def mode(x: Tensor) -> Contest:
    """The index may be that of any occurrence."""
    return Contest(x.mode, comparable=lambda result: [result[0], x.gather(-1, result[1][:, None])])


def filter_logits(x: Tensor, top_k: int | None = None) -> Contest:
    def nucleus(logits: Tensor) -> Tensor:
        values, order = logits.sort(descending=True, stable=True)
        if top_k:
            values[:, top_k:] = -math.inf
        mass = values.softmax(-1)
        return logits.scatter(-1, order, values.masked_fill(mass.cumsum(-1) - mass >= 0.9, -math.inf))

    # Rounding may move a row's cut by one key.
    exact = nucleus(x.double())
    return Contest(
        lambda: nucleus(x),
        lambda: lanesort.filter_logits(x, top_k=top_k, top_p=0.9),
        lambda: exact,
        lambda result: (result != exact).sum(-1) <= 1,
    )


def quantiles(x: Tensor) -> Contest:
    deciles = torch.arange(1, 10, device=x.device) / 10
    return Contest(lambda: x.quantile(deciles, dim=-1))


def unique(x: Tensor, dim: int | None = None) -> Contest:
    return Contest(lambda: torch.unique(x, return_inverse=True, return_counts=True, dim=dim))


def unique_values(x: Tensor) -> Contest:
    return Contest(lambda: torch.unique(x))


def unique_consecutive(x: Tensor) -> Contest:
    return Contest(lambda: torch.unique_consecutive(x))


def lexsort(x: Tensor) -> Contest:
    def one_column_at_a_time() -> Tensor:
        first = x[0].argsort(stable=True)
        return functools.reduce(lambda order, column: order[column[order].argsort(stable=True)], x[1:], first)

    return Contest(one_column_at_a_time, lambda: lanesort.lexsort(x))


def direct_sort(x: Tensor) -> Contest:
    return Contest(lambda: torch.sort(x).values, lambda: lanesort.sort(x))


def direct_sort_by_key(x: Tensor) -> Contest:
    payload = torch.arange(len(x), dtype=torch.int32, device=x.device)

    def sort_and_gather() -> tuple[Tensor, Tensor]:
        values, order = torch.sort(x, stable=True)
        return values, payload[order]

    return Contest(sort_and_gather, lambda: lanesort.sort_by_key(x, payload))


def direct_top_k(x: Tensor, k: int) -> Contest:
    return Contest(lambda: torch.topk(x, k), lambda: lanesort.top_k(x, k), lambda: stable_top(x, k))


def group_by(x: Tensor, groups: int) -> Contest:
    return Contest(
        lambda: x.argsort(stable=True), lambda: lanesort.group_by(x, num_groups=groups, check=False).order
    )


def microseconds(call: Call, repeats: int, x: Tensor, queued: bool) -> float:
    """`queued` calls wait behind an idle kernel, so the host's time to enqueue them does not count."""
    if not x.is_cuda:
        began = time.perf_counter()
        call()
        return 1e6 * (time.perf_counter() - began)
    cuda: Any = torch.cuda  # these parts have no annotations
    start, end = (cuda.Event(enable_timing=True) for _ in range(2))
    if queued:
        cuda._sleep(IDLE_CYCLES)
    start.record()
    for _ in range(repeats):
        call()
    end.record()
    end.synchronize()
    return float(1e3 * start.elapsed_time(end) / repeats)


def cost_of(call: Call, x: Tensor, kind: str) -> float:
    if kind == "memory" and x.is_cuda:
        held = torch.cuda.memory_allocated()
        torch.cuda.reset_peak_memory_stats()
        call()
        return (x.nbytes + torch.cuda.max_memory_allocated() - held) / 2**20
    call()  # loads the kernels and fills the allocator's cache
    once = microseconds(call, 1, x, queued=True)
    if once > LONG:
        return once
    repeats = 200 if kind == "call" else 4
    return statistics.median(microseconds(call, repeats, x, kind != "call") for _ in range(SAMPLES))


class Recipe(ctypes.Structure):
    """The start of KeyRecipe in native/keys.h."""

    _fields_ = (("name", ctypes.c_char_p), ("type", ctypes.c_char_p))


@functools.cache
def key_library(build: Path) -> tuple[ctypes.CDLL, dict[str, str]]:
    """The library that makes keys, and each recipe's usual type."""
    library = ctypes.CDLL(str(build / "liblanesort-bench-keys.so"))
    text, size = ctypes.c_char_p, ctypes.c_uint64
    library.bench_fill.argtypes = text, size, text, size, size, ctypes.c_void_p, ctypes.c_bool
    library.bench_fill.restype = text
    library.bench_recipe.restype = ctypes.POINTER(Recipe)
    types: dict[str, str] = {}
    while recipe := library.bench_recipe(len(types)):
        types[recipe[0].name.decode()] = recipe[0].type.decode()
    return library, types


def make_keys(row: Row, build: Path, device: str) -> Tensor:
    library, types = key_library(build)
    recipe, _, dtype = row.keys.partition(" ")
    recipe, _, parameter = recipe.partition(":")
    dtype = dtype or types[recipe]
    x = torch.empty(row.shape, dtype=getattr(torch, dtype), device=device)
    sizes = x.numel() // x.shape[-1], x.shape[-1]
    error = library.bench_fill(
        recipe.encode(), int(parameter or 0), dtype.encode(), *sizes, x.data_ptr(), x.is_cuda
    )
    if error:
        raise RuntimeError(f"cannot make the keys: {error.decode()}")
    return x


def require_equal(found: Any, expected: Any) -> None:
    parts = ([result] if isinstance(result, Tensor) else result for result in (found, expected))
    if not all(a.dtype == b.dtype and torch.equal(a, b) for a, b in zip(*parts, strict=True)):
        raise AssertionError("wrong result")


def measure(row: Row, build: Path, device: str) -> tuple[float, float]:
    """Checks the row, and returns our cost and the peer's."""
    x = make_keys(row, build, device)
    kind = row.options.pop("cost", "gpu")
    contest: Contest = globals()[row.job](x, **row.options)
    ours = contest.ours or contest.peer

    def routing() -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext() if contest.ours else lanesort.torch.enable(devices=(device,))

    with routing():
        found = ours()
    require_equal(contest.comparable(found), contest.comparable((contest.expected or contest.peer)()))
    del found
    with routing():
        cost = cost_of(ours, x, kind)
    return cost, cost_of(contest.peer, x, kind)


def is_sound(device: str) -> bool:
    """False after a fault that fails all later work of the process."""
    try:
        torch.zeros(1, device=device).item()
    except RuntimeError:
        return False
    return True
