#!/usr/bin/env python3
"""Times the command against `LC_ALL=C sort -n` on random 32-bit integers in text, file to file."""

import argparse
import filecmp
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BATCH = 100_000


def write_integers(path: Path, count: int) -> None:
    generator = random.Random(1)
    with path.open("w") as file:
        for first in range(0, count, BATCH):
            batch = range(min(BATCH, count - first))
            file.write("".join(f"{generator.getrandbits(32) - 2**31}\n" for _ in batch))


def measure(command: list[str]) -> tuple[float, float]:
    """Returns the seconds that passed, and the CPU seconds of all threads."""
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True, env={**os.environ, "LC_ALL": "C"})
    elapsed, after = time.perf_counter() - start, os.times()
    return (
        elapsed,
        after.children_user + after.children_system - before.children_user - before.children_system,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the path of the lanesort command")
    parser.add_argument("--count", type=int, default=10_000_000, help="integers (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts (default: %(default)s)")
    options = parser.parse_args()
    if options.count < 1 or options.runs < 1:
        parser.error("--count and --runs must be at least 1")

    with tempfile.TemporaryDirectory() as folder:
        keys, theirs, ours = (f"{folder}/{name}.txt" for name in ("keys", "theirs", "ours"))
        write_integers(Path(keys), options.count)
        commands = {
            "LC_ALL=C sort -n": ["sort", "-n", keys, "-o", theirs],
            "lanesort sort": [options.binary, "sort", keys, "-o", ours],
        }
        # Taking turns spreads any other load on the machine over both.
        runs = [[measure(command) for command in commands.values()] for _ in range(options.runs)]
        if not filecmp.cmp(theirs, ours, shallow=False):
            sys.exit("the outputs differ")

    best = [min(times) for times in zip(*runs, strict=True)]
    print("| Command | Seconds | CPU seconds | Speed-up |\n|---|---|---|---|")
    for name, (elapsed, cpu) in zip(commands, best, strict=True):
        print(f"| `{name}` | {elapsed:.2f} | {cpu:.2f} | {best[0][0] / elapsed:.1f} |")


if __name__ == "__main__":
    main()
