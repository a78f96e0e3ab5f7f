"""Measures jitted calls against XLA's own. A time is for one of many in a row, with the host's share."""

import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import lanesort
import numpy as np
from workloads import Row

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

SAMPLES = 7
SAMPLE_SECONDS = 0.03  # long beside the one wait that ends a sample


def seconds(call: Callable[[Any], Any], x: Any, count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        result = call(x)
    jax.block_until_ready(result)  # type: ignore[no-untyped-call]
    return (time.perf_counter() - start) / count


def measure(row: Row, build: Path, device: str) -> tuple[float, float]:
    """Checks the row, and returns our microseconds and the peer's."""
    keys = np.random.default_rng(1).standard_normal(row.shape, np.float32)
    x, k = jax.device_put(keys, jax.devices(device)[0]), row.options.get("k", 0)
    if row.job == "top_k":
        calls = [jax.jit(lambda x: lanesort.top_k(x, k)), jax.jit(lambda x: jax.lax.top_k(x, k))]
    else:
        calls = [jax.jit(lanesort.argsort), jax.jit(jax.numpy.argsort)]
    if not all(map(np.array_equal, *(jax.tree.leaves(call(x)) for call in calls))):
        raise AssertionError("wrong result")
    # The first calls in a row grow XLA's pool, and would make the samples too short.
    counts = [int(SAMPLE_SECONDS / min(seconds(call, x, 8) for _ in range(2))) + 1 for call in calls]
    samples = [[seconds(call, x, n) for call, n in zip(calls, counts, strict=True)] for _ in range(SAMPLES)]
    ours, peer = (1e6 * statistics.median(each) for each in zip(*samples, strict=True))
    return ours, peer


def is_sound(device: str) -> bool:
    return False  # JAX cannot tell, so a failure gets a new process
