"""Compare lanesort with torch.sort from Python, call overhead and allocation included.

    python bench/pytorch.py [arrays] [rows] [calls] [overhead] [memory]

Each result is first checked against torch's stable sort. A time is the median of CUDA event timings of single
calls, in microseconds, and a ratio is torch's time over lanesort's. "direct" is lanesort.torch.sort, and
"routed" is torch.sort under enable(). The exit status is 1 if a result is wrong; a missed bar is marked "!".
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import lanesort.torch
import torch
from torch import Tensor

Shape = tuple[int, ...]

MOST_SLOWDOWN = 5.0  # microseconds that enable() may add to a call
MOST_BYTES_AN_ELEMENT = 22.0


def normal(shape: Shape, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.randn(shape).to(dtype)


def uniform(shape: Shape, dtype: torch.dtype) -> Tensor:
    return torch.empty(shape, dtype=dtype).random_(torch.iinfo(dtype).min, None)


def skewed_ids(shape: Shape) -> Tensor:
    return (10 ** (6 * torch.rand(shape, dtype=torch.float64))).long()


def expert_ids(shape: Shape) -> Tensor:
    return torch.randint(256, shape)


def scores(shape: Shape) -> Tensor:
    return torch.sigmoid(normal(shape) - 3.5).half().float()


def logits(shape: Shape) -> Tensor:
    return (3 * normal(shape)).bfloat16().float()


def probabilities(shape: Shape) -> Tensor:
    return logits(shape).softmax(-1)


@dataclass(frozen=True)
class Workload:
    name: str
    make: Callable[[Shape], Tensor]
    shape: Shape
    bar: float | None = None  # the least ratio; None: routing may only cost MOST_SLOWDOWN
    dim: int = -1
    descending: bool = False


bfloat16 = partial(normal, dtype=torch.bfloat16)
int32 = partial(uniform, dtype=torch.int32)
int64 = partial(uniform, dtype=torch.int64)

ROW_BARS = {32: 7, 128: 4, 256: 7, 1024: 3.2, 4096: 3.2, 8192: 7, 32768: 3}
SMALL_SHAPES = [(0,), (1,), (8,), (32,), (128,), (512,), (4096,), (8, 8), (64, 64), (1024, 8), (16, 1024)]
SUITES = {
    "arrays": [
        Workload("float32 normal", normal, (1 << 27,), 2.2),
        Workload("int64 uniform", int64, (1 << 27,), 2.8),
        Workload("bfloat16 normal", bfloat16, (1 << 27,), 1.4),
        Workload("int64 skewed ids", skewed_ids, (1 << 26,), 2.5),
        Workload("int64 expert ids", expert_ids, (131072,), 3),
        Workload("float32 scores", scores, (1 << 26,), 1.5),
    ],
    "rows": [
        *(Workload("float32 normal", normal, ((1 << 26) // n, n), bar) for n, bar in ROW_BARS.items()),
        Workload("float32 logits", logits, (8, 151936), 2.5),
        Workload("float32 logits", logits, (64, 151936), 3),
        Workload("softmax, descending", probabilities, (256, 151936), 3, descending=True),
        Workload("float32 normal", normal, (64, 1 << 20), 3),
        Workload("int32 uniform", int32, (16, 10**6), 3),
        Workload("int64 uniform", int64, (16, 10**6), 4),
        Workload("bfloat16 normal", bfloat16, (256, 128256), 2),
        Workload("float32 normal, dim 0", normal, (65536, 256), 2.5, dim=0),
    ],
    "calls": [Workload("float32 normal", normal, (length,), 1.5) for length in (1000, 65536)],
    "overhead": [
        *(Workload("float32 normal", normal, shape) for shape in SMALL_SHAPES),
        Workload("int64 expert ids", expert_ids, (2048,)),
        Workload("float32 normal, dim 0", normal, (64, 64), dim=0),
        Workload("float32, every other", lambda shape: normal(shape)[::2], (2000,)),
    ],
}


def time_once(call: Callable[[], object], device: str) -> float:
    if device == "cpu":
        began = time.perf_counter()
        call()
        return (time.perf_counter() - began) * 1e6
    stream = torch.cuda.current_stream()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
    # An event is created when it is first recorded, which must not be timed.
    start.record(stream)
    end.record(stream)
    torch.cuda.synchronize()
    start.record(stream)
    call()
    end.record(stream)
    end.synchronize()
    return float(start.elapsed_time(end)) * 1e3


def median_time(call: Callable[[], object], device: str) -> float:
    warm = min(time_once(call, device) for _ in range(3))
    rounds = max(9, min(301, int(1e5 / max(warm, 1))))
    return statistics.median(time_once(call, device) for _ in range(rounds))


def make_keys(make: Callable[[Shape], Tensor], shape: Shape, device: str, shrink: int) -> Tensor:
    torch.manual_seed(0)
    with torch.device(device):
        return make((-(-shape[0] // shrink), *shape[1:]))


def measure(workload: Workload, device: str, shrink: int) -> bool:
    """Prints one row, and returns whether lanesort's results were right."""
    keys = make_keys(workload.make, workload.shape, device, shrink)
    label = f"{workload.name:22} {' x '.join(map(str, keys.shape)):>15}"
    theirs = partial(torch.sort, keys, dim=workload.dim, descending=workload.descending)
    ours = partial(lanesort.torch.sort, keys, dim=workload.dim, descending=workload.descending)

    expected = theirs(stable=True)
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=(device,)):
        is_right = all(all(map(torch.equal, call(), expected)) for call in (ours, theirs))
        if not is_right or lanesort.torch.stats() != (2, 0):
            print(f"{label}  WRONG, or not served: {lanesort.torch.stats()}")
            return False
        routed = median_time(theirs, device)
    direct, peer = median_time(ours, device), median_time(theirs, device)
    copy = median_time(partial(expected.values.copy_, keys), device)

    if workload.bar is None:
        verdict = f"{routed - peer:+.1f} us" + " !" * (routed - peer > MOST_SLOWDOWN)
    else:
        verdict = f"{workload.bar:g}" + " !" * (peer / max(direct, routed) < workload.bar)
    times = "".join(f"{each:10.1f}" for each in (copy, peer, direct, routed))
    print(f"{label}{times}{peer / direct:8.2f}{peer / routed:8.2f}  {verdict}", flush=True)
    return True


def report_memory(shrink: int) -> None:
    keys = make_keys(normal, (1 << 27,), "cuda", shrink)
    print(f"\nmemory: peak bytes an element for {len(keys)} float32 keys, outputs included")
    sorts: dict[str, Callable[[Tensor], object]] = {"torch": torch.sort, "lanesort": lanesort.torch.sort}
    for name, sort in sorts.items():
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        sort(keys)
        peak = (torch.cuda.max_memory_allocated() - before) / len(keys)
        print(f"{name:10}{peak:6.1f}" + " !" * (name == "lanesort" and peak > MOST_BYTES_AN_ELEMENT))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", help="default: all")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="the bars are for cuda")
    parser.add_argument("--shrink", type=int, default=1, help="divide each first dimension by this")
    options = parser.parse_args()
    known = [*SUITES, "memory"] if options.device == "cuda" else [*SUITES]
    for suite in options.suites:
        if suite not in known:
            parser.error(f"no suite {suite!r} on {options.device}: choose from {', '.join(known)}")
    if options.shrink < 1:
        parser.error("--shrink must be at least 1")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no GPU")

    hardware = torch.cuda.get_device_name() if options.device == "cuda" else "CPU"
    print(f"{hardware}, torch {torch.__version__}, lanesort {lanesort.__version__}")
    is_right = True
    for suite in options.suites or known:
        if suite == "memory":
            report_memory(options.shrink)
            continue
        times = "".join(f"{name:>10}" for name in ("copy", "torch", "direct", "routed"))
        print(f"\n{suite:38}{times}{'direct':>8}{'routed':>8}  bar")
        for workload in SUITES[suite]:
            is_right &= measure(workload, options.device, options.shrink)
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
