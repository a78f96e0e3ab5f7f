#!/usr/bin/env python3
"""Draws the README's chart from the measured tables in docs/."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parent.parent / "docs"


@dataclass(frozen=True)
class Bar:
    label: str
    row: str  # how its line in a table begins
    column: str = "Ratio"


@dataclass(frozen=True)
class Panel:
    title: str
    page: str
    colour: str
    bars: tuple[Bar, ...]


PANELS = (
    Panel(
        "Against CUB, from C",
        "benchmarks.md",
        "#2a6fb0",
        (
            Bar("2^27 int32", "| int32 uniform 2^27 keys |"),
            Bar("2^27 float32", "| float32 normal 2^27 keys |"),
            Bar("2^27 int64", "| int64 uniform 2^27 keys |"),
            Bar("2^27 int32 with a payload", "| int32 uniform 2^27 keys+payload4 |"),
            Bar("2^20 int32", "| int32 uniform 2^20 keys |"),
            Bar("2^20 ragged segments", "| int32 21-bit"),
            Bar("worst of 615 int32 inputs", "| int32 keys |", "Lowest ratio"),
        ),
    ),
    Panel(
        "Against torch, from Python",
        "pytorch.md",
        "#d9622b",
        (
            Bar("sort 2^27 float32", "| float32 normal | 134217728 |"),
            Bar("sort 2^27 int64", "| int64 uniform | 134217728 |"),
            Bar("sort 1,000 float32", "| float32 normal | 1000 |"),
            Bar("sort rows of 1,024", "| float32 normal | 65536 x 1024 |"),
            Bar("sort 64 x 151,936 logits", "| float32 logits | 64 x 151936 |"),
            Bar("unique of 23 million ids", "| int64 skewed ids | 23000000 |"),
            Bar("top 50 of 256 x 128,256", "| float32 logits, k=50 |"),
        ),
    ),
)


def read_ratio(page: str, bar: Bar) -> float:
    heading: list[str] = []
    for line in (DOCS / page).read_text().splitlines():
        cells = [cell.strip(" *") for cell in line.split("|")]
        if not line.startswith("|"):
            heading = []
        elif not heading:
            heading = cells
        elif line.startswith(bar.row) and bar.column in heading:
            return float(cells[heading.index(bar.column)])
    raise LookupError(f"no table in {page} has a row `{bar.row}` and a column {bar.column}")


def plot() -> Figure:
    figure = Figure(figsize=(10, 2.9), layout="constrained")
    for number, panel in enumerate(PANELS, 1):
        axes = figure.add_subplot(1, len(PANELS), number)
        ratios = [read_ratio(panel.page, bar) for bar in panel.bars]
        drawn = axes.barh([bar.label for bar in panel.bars], ratios, height=0.65, color=panel.colour)
        axes.bar_label(drawn, fmt="%.2f", padding=6)
        axes.axvline(1, color="black", linewidth=0.8, zorder=0)
        axes.set(title=panel.title, xlim=(0, 1.15 * max(ratios)), xticks=[1])
        axes.invert_yaxis()
        axes.tick_params(axis="y", length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.supxlabel("The peer's time over lanesort's on an H100, with synthetic data", fontsize="medium")
    return figure


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, nargs="?", default=DOCS / "figures" / "headline.svg")
    arguments = parser.parse_args()
    # The same data then gives the same bytes, and the labels stay text.
    matplotlib.rcParams["svg.hashsalt"] = "lanesort"
    matplotlib.rcParams["svg.fonttype"] = "none"
    try:
        plot().savefig(arguments.path, metadata={"Date": None})
    except (OSError, LookupError, ValueError) as error:
        parser.error(str(error))
    return 0


if __name__ == "__main__":
    sys.exit(main())
