#!/usr/bin/env python3
"""Plots the sweeps in a CSV of lanesort-bench: one figure for each suite, key type and set of outputs."""

import argparse
import csv
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

LENGTH_LABELS = {"sweep": "keys", "row-sweep": "keys a row"}
LINE_STYLES = ("-", "--", ":")  # with ten colours, enough for every distribution


@dataclass(frozen=True)
class Sweep:
    suite: str
    key_type: str
    outputs: str


@dataclass(frozen=True, order=True)
class Point:
    length: int
    elements: int
    time: float  # microseconds, as are the others
    peer_time: float | None
    copy_time: float | None

    def rate(self, time: float) -> float:
        """Billions of keys a second."""
        return self.elements / time / 1e3


Curves = dict[str, list[Point]]


def read_sweeps(path: Path) -> dict[Sweep, Curves]:
    sweeps: dict[Sweep, Curves] = defaultdict(lambda: defaultdict(list))
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            if row["suite"] not in LENGTH_LABELS:
                continue
            if row["verdict"].startswith(("WRONG", "FAILED")):
                print(f"left out {row['workload']}: {row['verdict']}", file=sys.stderr)
                continue
            point = Point(
                length=int(row["length"]),
                elements=int(row["length"]) * int(row["rows"]),
                time=float(row["time_us"]),
                peer_time=float(row["peer_time_us"]) if row["peer_time_us"] else None,
                copy_time=float(row["copy_time_us"]) if row["copy_time_us"] else None,
            )
            label = f"{row['distribution']} {row['setting']}".strip()
            sweeps[Sweep(row["suite"], row["type"], row["outputs"])][label].append(point)
    return sweeps


def draw(axes: Axes, points: list[tuple[int, float]], label: str, colour: str, line: str) -> None:
    if points:
        lengths, values = zip(*sorted(points), strict=True)
        axes.plot(lengths, values, label=label, color=colour, linestyle=line, linewidth=1.2, marker=".")


def finish_axes(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)


def plot(sweep: Sweep, curves: Curves) -> Figure:
    figure = Figure(figsize=(12, 4.5), layout="constrained")
    ratios, rates = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    for number, (label, points) in enumerate(curves.items()):
        style = (label, f"C{number % 10}", LINE_STYLES[number // 10 % len(LINE_STYLES)])
        draw(ratios, [(p.length, p.peer_time / p.time) for p in points if p.peer_time], *style)
        draw(rates, [(p.length, p.rate(p.time)) for p in points], *style)

    first = next(iter(curves.values()))
    draw(rates, [(p.length, p.rate(p.copy_time)) for p in first if p.copy_time], "device copy", "black", "-.")
    ratios.axhline(1, color="black", linewidth=1)
    finish_axes(ratios, LENGTH_LABELS[sweep.suite], "CUB's time over lanesort's (below 1 is a loss)")
    finish_axes(rates, LENGTH_LABELS[sweep.suite], "billion keys a second")
    rates.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    figure.suptitle(f"{sweep.key_type}, {sweep.outputs}")
    return figure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path, help="written by lanesort-bench --csv")
    parser.add_argument("folder", type=Path, help="where the figures go")
    parser.add_argument("--format", choices=("svg", "png"), default="svg")
    arguments = parser.parse_args()

    try:
        sweeps = read_sweeps(arguments.csv)
    except (OSError, KeyError, ValueError) as error:
        parser.error(f"cannot read {arguments.csv} as the benchmark's CSV: {error}")
    if not sweeps:
        parser.error(f"{arguments.csv} holds no rows of sweep or row-sweep")

    # The same data then gives the same bytes, so that a figure under version control changes only with it.
    matplotlib.rcParams["svg.hashsalt"] = "lanesort"
    matplotlib.rcParams["svg.fonttype"] = "none"
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for sweep, curves in sweeps.items():
        stem = f"{sweep.suite}-{sweep.key_type}-{sweep.outputs.replace('+', '-')}"
        path = arguments.folder / f"{stem}.{arguments.format}"
        plot(sweep, curves).savefig(path, dpi=110, metadata={"Date": None})
        print(path)
    return 0


if __name__ == "__main__":
    sys.exit(main())
