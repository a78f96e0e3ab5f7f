#!/usr/bin/env python3
"""Measures lanesort beside its peers, and makes the tables and the chart of the docs from the results.

A results file has a line of JSON for each group, which describes the machine, and then one for each row.
"""

import argparse
import dataclasses
import json
import math
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import report
from workers import Worker
from workloads import GROUPS, Row

MOST_CRASHES = 3  # in one group, after which its other rows are not worth a new process each
MOST_PRINTED = 40  # of a longer group only the failures are printed


def output_of(*command: str | Path) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def describe_machine(build: Path) -> dict[str, str]:
    gpus = output_of("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader")
    card, _, driver = gpus.partition("\n")[0].partition(", ")
    processor = dict(re.findall(r"(?m)^(.+?)\t*: (.*)$", Path("/proc/cpuinfo").read_text()))
    version_of = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"
    return {
        "card": card,
        "driver": driver,
        "processor": processor.get("model name", ""),
        "model": f"family {processor.get('cpu family')}, model {processor.get('model')}",
        "cores": str(len(os.sched_getaffinity(0))),
        "CUB": output_of(build / "lanesort-bench", "--cub-version"),
        "torch": output_of(sys.executable, "-c", version_of, "torch"),
        "NumPy": output_of(sys.executable, "-c", version_of, "numpy"),
        "coreutils": output_of("sort", "--version").partition("\n")[0].rpartition(" ")[2],
    }


def shrunk(row: Row) -> Row:
    shape = list(row.shape)
    while math.prod(shape) > 2**12:
        shape[shape.index(max(shape))] //= 2
    options = row.options | {"k": min(row.options["k"], *shape)} if "k" in row.options else row.options
    return dataclasses.replace(row, shape=tuple(shape), options=options)


def chosen_rows(starts: list[str], part: str) -> dict[str, list[Row]]:
    for start in starts:
        if not any(name.startswith(start) for name in GROUPS):
            sys.exit(f"no group starts with `{start}`; there are: {' '.join(GROUPS)}")
    chosen = {
        name: rows
        for name, group in GROUPS.items()
        if name.startswith(tuple(starts or [""])) and (rows := [r for r in group.rows if part in r.name])
    }
    return chosen or sys.exit(f"no row of these groups has `{part}` in its name")


def measure(options: argparse.Namespace) -> int:
    chosen = chosen_rows(options.groups, options.rows)
    build = options.build.resolve()
    machine = describe_machine(build)
    worker = Worker(build, "cpu" if options.rehearse else "cuda")
    failures = 0
    path = os.devnull if options.rehearse else options.out or build / "results.jsonl"
    with open(path, "a", buffering=1) as out:
        for name, rows in chosen.items():
            print(json.dumps({"group": name, "machine": machine}), file=out)
            began, crashes = time.perf_counter(), 0
            for row in rows:
                answer = worker.measure(GROUPS[name], shrunk(row) if options.rehearse else row)
                crashes += answer.pop("fatal", 0)
                failures += "error" in answer
                print(json.dumps({"name": row.name, **answer}), file=out)
                if "error" in answer or len(rows) <= MOST_PRINTED:
                    print(f"  {row.name:48}", answer.get("error") or "  ".join(report.figures(answer)))
                if crashes == MOST_CRASHES:
                    break
            print(f"{name} took {time.perf_counter() - began:.1f} s", flush=True)
    worker.stop()
    print(f"{failures} rows failed; the results went to {path}")
    return failures > 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser(
        "measure", help="check and time rows; prints our cost, the peer's and their ratio"
    )
    command.add_argument(
        "groups", nargs="*", help=f"beginnings of these names (default: all): {' '.join(GROUPS)}"
    )
    command.add_argument("--rows", default="", metavar="TEXT", help="only rows with this in their names")
    command.add_argument(
        "--build", type=Path, default=report.ROOT / "build", help="a build with LANESORT_BENCH on"
    )
    command.add_argument("--out", type=Path, help="append the results here (default: BUILD/results.jsonl)")
    command.add_argument(
        "--rehearse",
        action="store_true",
        help="try the script on tiny arrays and CPU tensors, and keep nothing",
    )
    command.set_defaults(run=measure)

    command = commands.add_parser(
        "report", help="rewrite the docs' tables and chart from bench/results.jsonl"
    )
    command.add_argument("files", nargs="*", type=Path, help="results to merge into that file first")
    command.add_argument(
        "--check", action="store_true", help="write nothing, and fail if anything would change"
    )
    command.set_defaults(run=lambda options: report.update(options.files, options.check))

    options = parser.parse_args()
    try:
        return int(options.run(options))
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    sys.exit(main())
