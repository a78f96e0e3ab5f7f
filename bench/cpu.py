"""Compare the CPU back end with NumPy 2.

    python bench/cpu.py build/liblanesort.so [large] [lengths] [patterns] [orders] [shapes]

Every result is first checked, bit for bit, against NumPy's stable sort. A ratio is NumPy's median time over
lanesort's. Both sides allocate their outputs and their scratch inside the timed call. The exit status is 1
if a result is wrong; a ratio below its bar is marked with "!".

The suite `patterns` takes the tests' named patterns from tests/cpu/libpattern_keys.so in the library's build.
"""

import argparse
import ctypes
import itertools
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Call = Callable[[], Array]

KEY_TYPES = {
    "bool": 1,
    "int8": 2,
    "uint8": 3,
    "int16": 4,
    "uint16": 5,
    "int32": 6,
    "uint32": 7,
    "int64": 8,
    "uint64": 9,
    "float16": 10,
    "float32": 12,
    "float64": 13,
}
LAYOUT_AXIS = 2
OPERATIONS = ("sort", "argsort")
PATTERN_TYPES = ("uint8", "int16", "int32", "float32", "int64", "float64")
PATTERN_LENGTH = 1 << 20
PATTERN_SEEDS = 3  # a named pattern draws its parameters from the seed
IN_PLACE = "copy and sort in place"  # which is what np.sort does
ROUNDS = 7
CLEAR_WIN = 4  # a named pattern whose first ratio is above this gets no more rounds
SAMPLE_SECONDS = 0.002  # calls shorter than this are timed in batches


class SortArgs(ctypes.Structure):
    """lanesort_sort_args."""

    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("key_type", ctypes.c_int),
        ("index_type", ctypes.c_int),
        ("length", ctypes.c_uint64),
        ("keys", ctypes.c_void_p),
        ("keys_out", ctypes.c_void_p),
        ("indices_out", ctypes.c_void_p),
        ("payloads", ctypes.c_void_p),
        ("payload_count", ctypes.c_size_t),
        ("descending", ctypes.c_bool),
        ("nan_largest", ctypes.c_bool),
        ("unstable", ctypes.c_bool),
        ("algorithm", ctypes.c_int),
        ("layout", ctypes.c_int),
        ("offset_type", ctypes.c_int),
        ("rows", ctypes.c_uint64),
        ("inner", ctypes.c_uint64),
        ("row_stride", ctypes.c_uint64),
        ("out_row_stride", ctypes.c_uint64),
        ("segments", ctypes.c_uint64),
        ("offsets", ctypes.c_void_p),
        ("status_out", ctypes.c_void_p),
    )


class Exec(ctypes.Structure):
    """lanesort_exec."""

    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("backend", ctypes.c_int),
        ("memory", ctypes.c_int),
        ("gpu", ctypes.c_int32),
        ("threads", ctypes.c_uint32),
        ("stream", ctypes.c_void_p),
        ("workspace", ctypes.c_void_p),
        ("workspace_size", ctypes.c_size_t),
        ("gpu_memory_limit", ctypes.c_size_t),
    )


def lanesort_call(library: ctypes.CDLL, operation: str, keys: Array, axis: int, threads: int) -> Call:
    """Return a call that sorts or argsorts `keys`, with its structs filled in beforehand."""
    args = SortArgs(
        struct_size=ctypes.sizeof(SortArgs),
        key_type=KEY_TYPES[keys.dtype.name],
        keys=keys.ctypes.data,
        layout=LAYOUT_AXIS,
        rows=int(np.prod(keys.shape[:axis])),
        length=keys.shape[axis],
        inner=int(np.prod(keys.shape[axis + 1 :])),
    )
    execution = Exec(struct_size=ctypes.sizeof(Exec), threads=threads)
    sort = partial(library.lanesort_sort, ctypes.byref(args), ctypes.byref(execution))
    field, dtype = ("keys_out", keys.dtype) if operation != "argsort" else ("indices_out", np.dtype(np.int64))
    shape = keys.shape
    view = ctypes.c_char.from_buffer  # a microsecond faster than ndarray.ctypes

    def call() -> Array:
        out = np.empty(shape, dtype)
        setattr(args, field, ctypes.addressof(view(out.data)))
        if sort():
            sys.exit(library.lanesort_last_error().decode())
        return out

    def call_in_place() -> Array:
        out = keys.copy()
        args.keys = args.keys_out = out.ctypes.data
        if sort():
            sys.exit(library.lanesort_last_error().decode())
        return out

    return call_in_place if operation == IN_PLACE else call


def median_seconds(calls: Sequence[Call], clock: Callable[[], float], brief: bool) -> list[float]:
    """Time the calls in turn, so that a change in the machine's load reaches all of them."""

    def sample(call: Call, repeats: int) -> float:
        start = clock()
        for _ in range(repeats):
            call()
        return (clock() - start) / repeats

    firsts = [sample(call, 1) for call in calls]
    if brief and firsts[0] > CLEAR_WIN * firsts[1]:
        return firsts
    batches = [max(1, int(SAMPLE_SECONDS / seconds)) for seconds in firsts]
    rounds = [[sample(*pair) for pair in zip(calls, batches, strict=True)] for _ in range(ROUNDS)]
    return [statistics.median(samples) for samples in zip(*rounds, strict=True)]


def compare(
    library: ctypes.CDLL,
    operation: str,
    keys: Array,
    *,
    stable: bool = True,
    axis: int = 0,
    threads: Sequence[int] = (1,),
    brief: bool = False,
) -> list[float]:
    """Return NumPy's time, then lanesort's at each thread count."""
    peer = partial(getattr(np, "sort" if operation == IN_PLACE else operation), keys, axis=axis)
    expected = peer(stable=True).tobytes()
    ours = [lanesort_call(library, operation, keys, axis, count) for count in threads]
    if any(call().tobytes() != expected for call in ours):
        sys.exit(f"wrong {operation} of {keys.dtype} keys of shape {keys.shape}")
    # Where nothing is threaded, CPU time is the same quantity, and other processes disturb it less.
    clock = time.thread_time if max(threads) == 1 else time.perf_counter
    return median_seconds([partial(peer, stable=stable), *ours], clock, brief)


def random_keys(dtype: str, length: int) -> Array:
    """Floats are standard normal, and integers uniform over their type."""
    rng = np.random.default_rng(length)
    if dtype.startswith("float"):
        return rng.standard_normal(length).astype(dtype)
    if dtype == "bool":
        return rng.random(length) < 1 / 2
    limits = np.iinfo(np.dtype(dtype))
    return rng.integers(limits.min, limits.max, length, dtype=np.dtype(dtype), endpoint=True)


def orders(dtype: str, length: int) -> dict[str, Array]:
    """Inputs of long runs that the tests' patterns lack. NumPy's stable sort is at its best on them."""
    rng = np.random.default_rng(length)
    keys = random_keys(dtype, length)
    ascending = np.sort(keys)
    positions = np.arange(length)

    def swapped(pairs: int) -> Array:
        result = ascending.copy()
        first, second = rng.choice(length, (2, pairs), replace=False)
        result[first], result[second] = ascending[second], ascending[first]
        return result

    def runs(count: int) -> Array:
        return np.concatenate([np.sort(part) for part in np.array_split(keys, count)])

    skewed = keys[(length ** rng.random(length)).astype(np.int64) - 1]
    return {
        "10 swaps": swapped(10),
        "locally shuffled": ascending[np.argsort(positions + rng.integers(0, 16, length))],
        "sorted, 1% appended": np.concatenate([np.sort(keys[length // 100 :]), keys[: length // 100]]),
        "rotated": np.roll(ascending, length // 3),
        "rotated, with ties": np.roll(np.sort(skewed), length // 3),
        "organ pipe": np.concatenate([ascending[::2], ascending[1::2][::-1]]),
        "4 runs": runs(4),
        "sawtooth, 16 teeth": np.resize(ascending[::16], length),
        "sawtooth, period 1000": np.resize(ascending[:: length // 1000], length),
    }


def ratio(peer: float, ours: float, bar: float = 1) -> str:
    return f"{peer / ours:.2f}{'!' if peer / ours < bar else ''}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def run_large(library: ctypes.CDLL) -> None:
    bars = {"sort": (1, 1.7), IN_PLACE: (1, 1.7), "argsort": (3, 5)}

    def row(operation: str, dtype: str) -> list[str]:
        peer, *ours = compare(library, operation, random_keys(dtype, 1 << 24), stable=False, threads=(1, 2))
        cells = [f"{operation}, {dtype}", f"{peer * 1e3:.0f}"]
        for seconds, bar in zip(ours, bars[operation], strict=True):
            cells += [f"{seconds * 1e3:.0f}", ratio(peer, seconds, bar), str(bar)]
        return cells

    print_table(
        "2^24 keys against NumPy's default, unstable sort",
        ["Workload", "NumPy, ms", "1 thread, ms", "Ratio", "Bar", "2 threads, ms", "Ratio", "Bar"],
        (row(operation, dtype) for operation in bars for dtype in ("uint32", "float32", "int64")),
    )


def both_ratios(library: ctypes.CDLL, keys: Array, axis: int = 0) -> str:
    return " / ".join(ratio(*compare(library, operation, keys, axis=axis)) for operation in OPERATIONS)


def run_lengths(library: ctypes.CDLL) -> None:
    dtypes = ("bool", "uint8", "int16", "float16", "int32", "float32", "int64", "float64")
    print_table(
        "Random keys, 1 thread, against NumPy's stable sort / argsort (bar: 1)",
        ["Length", *dtypes],
        (
            [str(length), *(both_ratios(library, random_keys(dtype, length)) for dtype in dtypes)]
            for length in (1000, 4000, 16000, 40000, 70000, 250000, 1000000)
        ),
    )


def run_patterns(library: ctypes.CDLL) -> None:
    module = Path(library._name).parent / "tests/cpu/libpattern_keys.so"
    if not module.exists():
        sys.exit(f"{module} is missing: build the tests, or name other suites")
    source = ctypes.CDLL(str(module.resolve()))
    source.pattern_name.argtypes = (ctypes.c_size_t,)
    source.pattern_name.restype = ctypes.c_char_p
    source.pattern_keys.argtypes = (
        ctypes.c_size_t,
        ctypes.c_int,
        ctypes.c_uint64,
        ctypes.c_void_p,
        ctypes.c_size_t,
    )
    source.pattern_keys.restype = ctypes.c_bool

    def cell(pattern: int, dtype: str) -> str:
        bits = np.empty(PATTERN_LENGTH, np.uint64)
        inputs = []
        for seed in range(PATTERN_SEEDS):
            if not source.pattern_keys(pattern, KEY_TYPES[dtype], seed, bits.ctypes.data, len(bits)):
                return ""
            keys = bits.astype(f"u{np.dtype(dtype).itemsize}")
            # NumPy orders true bytes by their value, so they all become 1.
            inputs.append(keys != 0 if dtype == "bool" else keys.view(dtype))
        times = (
            [compare(library, operation, keys, brief=True) for keys in inputs] for operation in OPERATIONS
        )
        return " / ".join(ratio(*min(pairs, key=lambda pair: pair[0] / pair[1])) for pairs in times)

    dtypes = ("bool", *PATTERN_TYPES)
    names = itertools.takewhile(bool, map(source.pattern_name, itertools.count()))
    print_table(
        f"2^20 keys, 1 thread, against NumPy's stable sort / argsort, worst of {PATTERN_SEEDS} (bar: 1)",
        ["Pattern", *dtypes],
        ([name.decode(), *(cell(pattern, dtype) for dtype in dtypes)] for pattern, name in enumerate(names)),
    )


def run_orders(library: ctypes.CDLL) -> None:
    columns = {dtype: orders(dtype, PATTERN_LENGTH) for dtype in PATTERN_TYPES}
    print_table(
        "2^20 keys, 1 thread, against NumPy's stable sort / argsort (bar: 1)",
        ["Order", *columns],
        (
            [name, *(both_ratios(library, column[name]) for column in columns.values())]
            for name in columns["int32"]
        ),
    )


def run_shapes(library: ctypes.CDLL) -> None:
    keys = random_keys("float32", 1 << 20)
    print_table(
        "2^20 float32 keys in lanes, 1 thread, against NumPy's stable sort / argsort",
        ["Lane length", "Last axis", "First axis"],
        (
            [
                str(length),
                both_ratios(library, keys.reshape(-1, length), axis=1),
                both_ratios(library, keys.reshape(length, -1), axis=0),
            ]
            for length in (4, 32, 256, 4096, 65536)
        ),
    )


def main() -> None:
    suites = {
        "large": run_large,
        "lengths": run_lengths,
        "patterns": run_patterns,
        "orders": run_orders,
        "shapes": run_shapes,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("library", help="the path of liblanesort.so")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; all by default")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(suites):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")

    library = ctypes.CDLL(options.library)
    library.lanesort_last_error.restype = ctypes.c_char_p
    print(f"NumPy {np.__version__}")
    for name in options.suites or suites:
        suites[name](library)


if __name__ == "__main__":
    main()
