"""What pytorch.py measures: the data, the calls and the bars."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import lanesort.torch
import torch
from torch import Tensor

Shape = tuple[int, ...]
Call = Callable[[Any], Sequence[Tensor]]

# ---- Data ----


def normal(shape: Shape, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.randn(shape).to(dtype)


def uniform(shape: Shape, dtype: torch.dtype) -> Tensor:
    return torch.empty(shape, dtype=dtype).random_(torch.iinfo(dtype).min, None)


def below(limit: int, dtype: torch.dtype = torch.int64) -> Callable[[Shape], Tensor]:
    return lambda shape: torch.randint(limit, shape, dtype=dtype)


def scattered(count: int) -> Callable[[Shape], Tensor]:
    """At most `count` values, from the whole range of int64."""
    return lambda shape: int64((count,))[torch.randint(count, shape)]


def skewed_ids(shape: Shape) -> Tensor:
    return (10 ** (6 * torch.rand(shape, dtype=torch.float64))).long()


def scores(shape: Shape) -> Tensor:
    return torch.sigmoid(normal(shape) - 3.5).half().float()


def logits(shape: Shape) -> Tensor:
    return (3 * normal(shape)).bfloat16().float()


def probabilities(shape: Shape) -> Tensor:
    return logits(shape).softmax(-1)


def crowded(shape: Shape) -> Tensor:
    return 1 + torch.rand(shape) * 1e-5


def constant(shape: Shape) -> Tensor:
    return torch.ones(shape)


def rising(shape: Shape) -> Tensor:
    return torch.arange(shape[-1]).float().expand(shape).contiguous()


def masked(shape: Shape) -> Tensor:
    return normal(shape).masked_fill(torch.rand(shape) < 0.999, -torch.inf)


def trades(shape: Shape) -> list[Tensor]:
    """Prices in cents, 2526 days and three sides, the leading column last."""
    prices = (100 * normal(shape, torch.float64).exp()).round(decimals=2)
    return [prices, below(2526, torch.int32)(shape), below(3, torch.int8)(shape)]


def tied(shape: Shape) -> Tensor:
    """About 30 values."""
    return (3 * normal(shape)).round() + 0.5


class CountedKeys:
    """Keys at the start of a far larger array, whose number only the device knows."""

    def __init__(self, shape: Shape) -> None:
        self.keys = int32(shape)
        self.array = torch.empty(1 << 27, dtype=torch.int32)
        self.start, self.offsets = self.array[: shape[0]], torch.tensor([0, shape[0]])

    def __iter__(self) -> Iterator[Tensor]:
        yield self.keys

    def restore(self) -> None:
        self.start.copy_(self.keys)

    def sort(self) -> list[Tensor]:
        lanesort.sort(self.array, offsets=self.offsets, out=self.array, check=False)
        return [self.start]


bfloat16 = partial(normal, dtype=torch.bfloat16)
int32 = partial(uniform, dtype=torch.int32)
int64 = partial(uniform, dtype=torch.int64)

# ---- Calls ----


@dataclass(frozen=True)
class Operation:
    theirs: Call
    ours: Call
    exact: Call | None = None  # the right answer, where torch's own call leaves ties open
    is_routed: bool = True  # whether enable() turns `theirs` into one call of lanesort
    restore: Callable[[Any], None] = lambda data: None  # undoes `ours`, untimed
    k: int = 0  # no dimension may shrink below this


def both(name: str, *arguments: Any, exact: Call | None = None, **options: Any) -> Operation:
    theirs, ours = getattr(torch, name), getattr(lanesort.torch, name)
    return Operation(
        lambda x: theirs(x, *arguments, **options), lambda x: ours(x, *arguments, **options), exact
    )


def sort(**options: Any) -> Operation:
    return both("sort", **options, exact=partial(torch.sort, stable=True, **options))


def topk(k: int, dim: int = -1) -> Operation:
    def exact(keys: Tensor) -> list[Tensor]:
        return [each.narrow(dim, 0, k) for each in keys.sort(stable=True, dim=dim, descending=True)]

    return replace(both("topk", k, dim, exact=exact), k=k)


def unique(name: str = "unique", **options: Any) -> Operation:
    return both(name, return_inverse=True, return_counts=True, **options)


def chained_sorts(columns: list[Tensor]) -> list[Tensor]:
    order = columns[0].argsort(stable=True)
    for column in columns[1:]:
        order = order[column[order].argsort(stable=True)]
    return [order]


def route_experts(check: bool) -> Operation:
    def theirs(ids: Tensor) -> list[Tensor]:
        counts = ids.bincount(minlength=256)
        return [ids.argsort(stable=True), counts, counts.cumsum(0)]

    def ours(ids: Tensor) -> list[Tensor]:
        groups = lanesort.group_by(ids, num_groups=256, check=check)
        return [groups.order, groups.counts, groups.offsets[1:]]

    return Operation(theirs, ours, is_routed=False)


SORT, UNIQUE, VALUES_ALONE = sort(), unique(), both("unique")
LEXSORT = Operation(chained_sorts, lambda columns: [lanesort.lexsort(columns)], is_routed=False)
COUNTED = Operation(
    lambda data: [data.keys.sort().values], CountedKeys.sort, is_routed=False, restore=CountedKeys.restore
)

# ---- Suites ----


@dataclass(frozen=True)
class Workload:
    name: str
    make: Callable[[Shape], Any]
    shape: Shape
    operation: Operation = SORT
    bar: float | None = None  # the least ratio, or 0; None: routing may only add a few microseconds


def ever_more_values(length: int) -> dict[str, Callable[[Shape], Tensor]]:
    return {
        "int64 constant": below(1),
        "int64 below 100": below(100),
        "int64, 100 scattered": scattered(100),
        "int64 below the length": below(length),
        "int64 all distinct": int64,
        "float32 normal": normal,
    }


def top(name: str, make: Callable[[Shape], Tensor], shape: Shape, k: int, bar: float | None = 1) -> Workload:
    return Workload(f"{name}, k={k}", make, shape, topk(k), bar)


ROW_BARS = {32: 7, 128: 4, 256: 7, 1024: 3.2, 4096: 3.2, 8192: 7, 32768: 3}
SMALL_SHAPES = [(0,), (1,), (8,), (32,), (128,), (512,), (4096,), (8, 8), (64, 64), (1024, 8), (16, 1024)]
TOP_SHAPES = [(1, 1000), (1, 50257), (1, 1 << 20), (1, 1 << 24), (8, 151936), (64, 32768), (256, 4096)]
TOP_SHAPES += [(4096, 1024), (2048, 16384), (65536, 64), (1 << 20, 8)]
HARD_ROWS = {"crowded": crowded, "constant": constant, "rising": rising, "mostly -inf": masked}
UNIQUE_LENGTHS = [100, 1000, 10**4, 10**5, 10**6, 10**7]

SUITES = {
    "arrays": [
        Workload("float32 normal", normal, (1 << 27,), bar=2.2),
        Workload("int64 uniform", int64, (1 << 27,), bar=2.8),
        Workload("bfloat16 normal", bfloat16, (1 << 27,), bar=1.4),
        Workload("int64 skewed ids", skewed_ids, (1 << 26,), bar=2.5),
        Workload("int64 expert ids", below(256), (131072,), bar=3),
        Workload("float32 scores", scores, (1 << 26,), bar=1.5),
    ],
    "rows": [
        # Up to this length torch has another kernel for a stable sort.
        Workload("float32 normal, stable", normal, (1 << 21, 32), both("sort", stable=True), ROW_BARS[32]),
        *(Workload("float32 normal", normal, ((1 << 26) // n, n), bar=bar) for n, bar in ROW_BARS.items()),
        Workload("float32 logits", logits, (8, 151936), bar=2.5),
        Workload("float32 logits", logits, (64, 151936), bar=3),
        Workload("softmax, descending", probabilities, (256, 151936), sort(descending=True), 3),
        Workload("float32 normal", normal, (64, 1 << 20), bar=3),
        Workload("int32 uniform", int32, (16, 10**6), bar=3),
        Workload("int64 uniform", int64, (16, 10**6), bar=4),
        Workload("bfloat16 normal", bfloat16, (256, 128256), bar=2),
        Workload("float32 normal, dim 0", normal, (65536, 256), sort(dim=0), 2.5),
    ],
    "row-sweep": [
        Workload(f"float32 {make.__name__}", make, ((1 << 26) // length, length), bar=1)
        for bits in range(1, 23)
        for length in (1 << bits, (1 << bits) + 1)
        for make in (normal, tied)
    ],
    "counted": [
        Workload("int32 in an array of 2^27", CountedKeys, (count,), COUNTED, 0)
        for count in (1000, 1 << 16, 1 << 20, 1 << 24, 1 << 27)
    ],
    "calls": [Workload("float32 normal", normal, (length,), bar=1.5) for length in (1000, 65536)],
    "overhead": [
        *(Workload("float32 normal", normal, shape) for shape in SMALL_SHAPES),
        Workload("int64 expert ids", below(256), (2048,)),
        Workload("float32 normal, dim 0", normal, (64, 64), sort(dim=0)),
        Workload("float32, every other", lambda shape: normal(shape)[::2], (2000,)),
        *(top("topk", normal, shape, k, None) for shape, k in [((8,), 0), ((8,), 1), ((4, 64), 2)]),
        *(Workload("unique", below(5), (length,), UNIQUE) for length in (0, 1, 8)),
        Workload("unique_consecutive", below(5), (8,), both("unique_consecutive")),
    ],
    "unique": [
        Workload("int64 below 1000", below(1000), (1 << 26,), UNIQUE, 10),
        Workload("int64 skewed ids", skewed_ids, (23 * 10**6,), UNIQUE, 5),
        Workload("int64 all distinct", int64, (1 << 26,), UNIQUE, 2),
        Workload("int32 rows below 200", below(200, torch.int32), (1 << 22, 3), unique(dim=0), 5),
        Workload("lexsort of trades", trades, (1 << 24,), LEXSORT, 3),
        Workload("group_by of expert ids", below(256), (131072,), route_experts(check=True), 4),
        Workload("the same, unchecked", below(256), (131072,), route_experts(check=False), 4),
    ],
    "unique-sweep": [
        *(
            Workload(name, make, (n,), UNIQUE, 1)
            for n in UNIQUE_LENGTHS
            for name, make in ever_more_values(n).items()
        ),
        *(
            Workload("int32, values alone", below(n, torch.int32), (n,), VALUES_ALONE, 1)
            for n in UNIQUE_LENGTHS
        ),
        *(
            Workload("int64 consecutive", below(2), (n,), unique("unique_consecutive"), 1)
            for n in UNIQUE_LENGTHS
        ),
        *(
            Workload("int64 rows below 50", below(50), shape, unique(dim=0), 1)
            for shape in [(100, 2), (10**4, 4), (10**6, 2), (10**5, 64), (10, 10**5)]
        ),
    ],
    "topk": [
        top("float32 normal", normal, (1 << 27,), 100, 6),
        top("float32 logits", logits, (256, 128256), 50, 4),
        top("float32 normal", normal, (64, 131072), 2048, 3),
        top("float32 normal", normal, (16384, 256), 8, 5),
    ],
    "topk-sweep": [
        *(
            top("float32 normal", normal, shape, k)
            for shape in TOP_SHAPES
            for k in (1, 8, 64, 1024, 16384)
            if k <= shape[1]
        ),
        *(
            top(name, make, shape, k)
            for name, make in HARD_ROWS.items()
            for shape, k in [((1, 1 << 24), 100), ((64, 131072), 50), ((64, 131072), 2048), ((16384, 256), 8)]
        ),
        top("bfloat16 normal", bfloat16, (256, 128256), 50),
        top("int64 uniform", int64, (16, 10**6), 100),
        Workload("float32, dim 0, k=8", normal, (65536, 256), topk(8, 0), 1),
        Workload("float32, dim 0, k=8", normal, (256, 65536), topk(8, 0), 1),
    ],
}

# The bar is the most bytes an element, outputs included. None: fewer than torch.
MEMORY = [
    Workload("sort, float32 normal", normal, (1 << 27,), SORT, 22),
    Workload("unique, int64 below 1000", below(1000), (1 << 26,), UNIQUE),
    Workload("unique, int64 distinct", int64, (1 << 26,), UNIQUE),
    Workload("unique, values alone", int64, (1 << 26,), VALUES_ALONE),
    Workload("unique, float32 normal", normal, (1 << 26,), UNIQUE),
    Workload("unique, int32 rows", below(200, torch.int32), (1 << 22, 3), unique(dim=0)),
    Workload("lexsort of trades", trades, (1 << 24,), LEXSORT),
]
