"""Compare lanesort with torch from Python, call overhead and allocation included.

    python bench/pytorch.py [SUITE...]

Each result is first checked against torch's. A time is the median of CUDA event timings of single calls, in
microseconds, and a ratio is torch's time over lanesort's. "direct" calls lanesort, and "routed" calls torch
under enable(). The exit status is 1 if a result is wrong; a missed bar is marked "!".
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import lanesort.torch
import torch
from pytorch_workloads import MEMORY, SUITES, Workload
from torch import Tensor

MOST_SLOWDOWN = 5.0  # microseconds that enable() may add to a call
TIMED_MICROSECONDS = 5000  # for each median, within the limits on its rounds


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


def median_time(call: Callable[[], object], device: str, restore: Callable[[], None] = lambda: None) -> float:
    def one_round() -> float:
        restore()
        return time_once(call, device)

    warm = min(one_round(), one_round())
    if warm > TIMED_MICROSECONDS / 2:  # such a call hardly varies
        return statistics.median(one_round() for _ in range(3))
    rounds = max(7, min(101, int(TIMED_MICROSECONDS / max(warm, 1))))
    return statistics.median(one_round() for _ in range(rounds))


def make_input(workload: Workload, device: str, shrink: int) -> tuple[Any, str]:
    """The data, and a label for its row."""
    first, *rest = workload.shape
    shape = (max(-(-first // shrink), min(first, workload.operation.k)), *rest)
    torch.manual_seed(0)
    with torch.device(device):
        return workload.make(shape), f"{workload.name:26} {' x '.join(map(str, shape)):>15}"


def as_list(arrays: Any) -> list[Tensor]:
    return [arrays] if isinstance(arrays, Tensor) else list(arrays)


def is_right(workload: Workload, data: Any, device: str) -> bool:
    operation = workload.operation
    expected = as_list((operation.exact or operation.theirs)(data))

    def matches(results: Any) -> bool:
        return all(torch.equal(*pair) for pair in zip(as_list(results), expected, strict=True))

    operation.restore(data)
    if not operation.is_routed:
        return matches(operation.ours(data))
    lanesort.torch.stats(reset=True)
    with lanesort.torch.enable(devices=(device,)):
        return (
            matches(operation.ours(data))
            and matches(operation.theirs(data))
            and lanesort.torch.stats() == (2, 0)
        )


def measure(workload: Workload, device: str, shrink: int) -> bool:
    """Prints one row, and returns whether lanesort's results were right."""
    data, label = make_input(workload, device, shrink)
    if not is_right(workload, data, device):
        print(f"{label}  WRONG, or not served: {lanesort.torch.stats()}", flush=True)
        return False
    theirs, ours = partial(workload.operation.theirs, data), partial(workload.operation.ours, data)
    times = [median_time(ours, device, partial(workload.operation.restore, data))]
    if workload.operation.is_routed:
        with lanesort.torch.enable(devices=(device,)):
            times.append(median_time(theirs, device))
    peer = median_time(theirs, device)
    copy = sum(median_time(partial(torch.empty_like(each).copy_, each), device) for each in as_list(data))

    if workload.bar is None:
        verdict = f"{times[-1] - peer:+.1f} us" + " !" * (times[-1] - peer > MOST_SLOWDOWN)
    else:
        verdict = f"{workload.bar or ''}" + " !" * (peer / max(times) < workload.bar)
    columns = "".join(f"{each:10.1f}" for each in (copy, peer, *times))
    ratios = "".join(f"{peer / each:8.2f}" for each in times)
    print(f"{label}{columns:40}{ratios:16}  {verdict}", flush=True)
    return True


def peak_bytes(call: Callable[[], object]) -> int:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    call()
    return torch.cuda.max_memory_allocated() - before


def report_memory(shrink: int) -> None:
    print(f"\n{'memory: peak bytes an element or row':42}{'torch':>10}{'lanesort':>10}  bar")
    for workload in MEMORY:
        data, label = make_input(workload, "cuda", shrink)
        calls = workload.operation.theirs, workload.operation.ours
        theirs, ours = (peak_bytes(partial(call, data)) / len(as_list(data)[0]) for call in calls)
        bar = workload.bar or theirs
        print(f"{label}{theirs:10.2f}{ours:10.2f}  {bar:.2f}" + " !" * (ours > bar), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", help=f"some of {', '.join(SUITES)} and memory; default: all")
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
    all_right = True
    for suite in options.suites or known:
        if suite == "memory":
            report_memory(options.shrink)
            continue
        times = "".join(f"{name:>10}" for name in ("copy", "torch", "direct", "routed"))
        print(f"\n{suite:42}{times}{'direct':>8}{'routed':>8}  bar")
        for workload in SUITES[suite]:
            all_right &= measure(workload, options.device, options.shrink)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
