"""Measures rows whose keys lie in host memory or in files. All times are wall time, with allocation."""

import dataclasses
import filecmp
import functools
import math
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lanesort
import numpy as np
from numpy.typing import NDArray
from workloads import Row

Array = NDArray[Any]
Call = Callable[[], Any]
Costs = tuple[float, float]

SAMPLES = 7
BUDGET = 0.4  # seconds; no further round of both calls begins after this long
FRESH_KEYS = 2**20  # short sorts take turns over this many keys, lest the processor learn their branches


@functools.lru_cache(maxsize=1)
def make_keys(keys: str, count: int) -> Array:
    recipe, dtype = keys.split()
    random = np.random.default_rng(1)
    if recipe == "few":
        return random.choice(make_keys.__wrapped__(f"uniform {dtype}", 1000), count)
    if recipe == "skewed":
        return np.exp(3 * random.standard_normal(count, np.float32) + 4).clip(max=2**30).astype(dtype)
    if dtype == "float32":
        return random.random(count, np.float32)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, count, np.dtype(dtype), endpoint=True)


def parts(result: Any) -> list[Any]:
    if dataclasses.is_dataclass(result):
        return list(vars(result).values())
    return list(result) if isinstance(result, tuple | list) else [result]


def contest(ours: Call, peer: Call, compared: Callable[[Any], list[Any]] = parts) -> Costs:
    """The two calls take turns, so that a change in the machine's load reaches both."""
    seconds: tuple[list[float], list[float]] = [], []
    while len(seconds[0]) < SAMPLES and sum(map(sum, seconds)) < BUDGET:
        results = []
        for call, samples in zip((ours, peer), seconds, strict=True):
            start = time.perf_counter()
            results.append(call())
            samples.append(time.perf_counter() - start)
        if not all(np.array_equal(a, b) for a, b in zip(*map(compared, results), strict=True)):
            raise AssertionError("wrong result")
    return 1e6 * statistics.median(seconds[0]), 1e6 * statistics.median(seconds[1])


def sort(x: Array) -> Costs:
    arrays = [x, *(np.random.default_rng(seed).permutation(x) for seed in range(1, FRESH_KEYS // x.size))]

    def sort_each(function: Callable[[Array], Array]) -> Array:
        for array in arrays:
            result = function(array)
        return result

    ours, peer = contest(
        lambda: sort_each(lambda a: lanesort.sort(a, threads=1)), lambda: sort_each(lambda a: np.sort(a))
    )
    return ours / len(arrays), peer / len(arrays)


def argsort(x: Array) -> Costs:
    return contest(lambda: lanesort.argsort(x, threads=1), lambda: np.argsort(x, kind="stable"))


def default_argsort(x: Array) -> Costs:
    """NumPy's default orders ties at will, so only the keys in each order are compared."""
    return contest(lambda: lanesort.argsort(x, threads=1), lambda: np.argsort(x), lambda order: [x[order]])


def unique(x: Array) -> Costs:
    return contest(
        lambda: lanesort.unique(x, return_counts=True, threads=1), lambda: np.unique(x, return_counts=True)
    )


def threads(x: Array, function: str, **options: Any) -> Costs:
    call = functools.partial(getattr(lanesort, function), x, **options)
    return contest(call, lambda: call(threads=1))


def through_gpu(x: Array, memory_limit: int | None = None) -> Costs:
    lanesort.sort(x[: 2**24], device="cuda")  # starts the GPU and loads the kernels
    return contest(
        lambda: lanesort.sort(x, device="cuda", memory_limit=memory_limit), lambda: lanesort.sort(x)
    )


def command(x: Array, program: Path) -> Costs:
    with tempfile.TemporaryDirectory() as folder:
        keys, ours, theirs = (Path(folder, f"{name}.txt") for name in ("keys", "ours", "theirs"))
        keys.write_text("\n".join(map(str, x.tolist())) + "\n")

        def run(*words: str | Path) -> None:
            subprocess.run(words, check=True, env=os.environ | {"LC_ALL": "C"})

        costs = contest(
            lambda: run(program, "sort", keys, "-o", ours), lambda: run("sort", "-n", keys, "-o", theirs)
        )
        if not filecmp.cmp(ours, theirs, shallow=False):
            raise AssertionError("wrong result")
    return costs


def measure(row: Row, build: Path, device: str) -> Costs:
    """Checks the row, and returns our microseconds and the peer's."""
    isa = os.environ.get("LANESORT_CPU_ISA", "")
    if isa.startswith("avx") and f" {isa}" not in Path("/proc/cpuinfo").read_text():
        raise RuntimeError(f"this processor has no {isa}")
    if isa == "avx2" and re.search("AVX512|V4", str(np.show_config("dicts")["SIMD Extensions"].get("found"))):
        raise RuntimeError("NumPy still uses AVX-512")
    if row.job == "command":
        row.options["program"] = build / "lanesort"
    costs: Costs = globals()[row.job](
        make_keys(row.keys, math.prod(row.shape)).reshape(row.shape), **row.options
    )
    return costs


def is_sound(device: str) -> bool:
    return True
