"""Turns the results into the marked parts of docs/performance.md and the README's chart."""

import json
import math
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workloads import GROUPS

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "bench/results.jsonl"
PAGE = ROOT / "docs/performance.md"
CHART = ROOT / "docs/figures/headline.svg"

Result = dict[str, Any]


@dataclass
class Measured:
    machine: dict[str, str]
    rows: dict[str, Result]


Results = dict[str, Measured]


def read(files: Iterable[Path]) -> Results:
    """A row replaces an earlier one of its name. A group never mixes rows from different machines."""
    results = {name: Measured({}, {}) for name in GROUPS}
    for file in files:
        for line in map(json.loads, file.read_text().splitlines()):
            if "group" in line:
                group = results.setdefault(line["group"], Measured({}, {}))
                if group.machine != line["machine"]:
                    group.machine, group.rows = line["machine"], {}
            else:
                group.rows[line["name"]] = line
    return results


def rows_of(results: Results, group: str) -> list[Result]:
    """Every row of the workloads, with its two costs or an error."""
    measured = results[group].rows
    return [measured.get(row.name, {"name": row.name, "error": "not measured"}) for row in GROUPS[group].rows]


def good_rows(results: Results, group: str) -> list[Result]:
    return [row for row in rows_of(results, group) if "error" not in row]


def ratio(row: Result) -> float:
    return float(row["peer_cost"] / row["cost"])


def number(value: float) -> str:
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def is_loss(times: float) -> bool:
    """As it is printed, so that no 1.00 counts as one."""
    return float(number(times)) < 1


def figures(row: Result, unit: float = 1) -> list[str]:
    """Our cost, the peer's and their ratio, in bold if it is a loss."""
    if "error" in row:
        return ["", "", "no result"]
    times = f"**{number(ratio(row))}**" if is_loss(ratio(row)) else number(ratio(row))
    return [number(row["cost"] / unit), number(row["peer_cost"] / unit), times]


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---", *["--:"] * (len(heading) - 1)], *rows]
    return "\n".join(f"|{'|'.join(cells)}|" for cells in lines)


def costs(results: Results, group: str, peer: str, unit: str = "1", ours: str = "lanesort") -> str:
    rows = ([row["name"], *figures(row, float(unit))] for row in rows_of(results, group))
    return table(["Workload", ours, peer, "Ratio"], rows)


def by_shape(results: Results, group: str) -> str:
    """Rows are named "KEYS SHAPE". A line sums up all keys of one shape."""
    shapes: dict[str, list[Result]] = {}
    for row in good_rows(results, group):
        shapes.setdefault(row["name"].rpartition(" ")[2], []).append(row)
    lines = []
    for shape, rows in shapes.items():
        worst, median = min(rows, key=ratio), number(statistics.median(map(ratio, rows)))
        lines.append([shape, median, figures(worst)[2], worst["name"].rpartition(" ")[0]])
    return table(["Shape", "Median ratio", "Lowest", "Its keys"], lines)


def by_type(results: Results, group: str) -> str:
    """Rows are named "TYPE: JOB". A cell holds our milliseconds and the ratio."""
    jobs: dict[str, dict[str, str]] = {}
    types: dict[str, None] = {}
    for row in good_rows(results, group):
        dtype, job = row["name"].split(": ")
        milliseconds = float(f"{row['cost'] / 1e3:.3g}")
        jobs.setdefault(job, {})[dtype] = f"{milliseconds:g} ({figures(row)[2]})"
        types[dtype] = None
    return table(["Job", *types], ([job, *(cells.get(t, "") for t in types)] for job, cells in jobs.items()))


def machine(results: Results, group: str, sentence: str) -> str:
    facts = results[group].machine
    return sentence.format_map(facts) if facts else "These rows have not been measured."


def fill_page(results: Results, page: str) -> str:
    """Between `<!-- FUNCTION; ARGUMENT; ... -->` and `<!-- end -->` goes what that function returns."""
    functions: dict[str, Any] = {f.__name__: f for f in (costs, by_shape, by_type, machine)}

    def fill(match: re.Match[str]) -> str:
        function, *arguments = match[2].split("; ")
        return f"{match[1]}\n\n{functions[function](results, *arguments)}\n\n<!-- end -->"

    return re.sub(r"(<!-- (.*?) -->).*?<!-- end -->", fill, page, flags=re.DOTALL)


# The chart's columns, their sections, and each bar's label. The patterns are for "GROUP: ROW", and where one
# fits several rows, the bar shows the worst of them.
HEADLINE = [
    {
        "Sort, against CUB": {
            "131,072 floats": "cub-distributions: normal floats 2^17",
            "2 million int32": "cub-arrays: int32 2^21",
            "134 million int32": "cub-arrays: int32 2^27",
            "134 million int64": "cub-arrays: int64 2^27",
            "2 million clustered keys": "cub-distributions: 30-bit Morton codes 2^21",
            "34 million clustered keys": "cub-distributions: 30-bit Morton codes 2^25",
            "segments of 1 to 16 pairs": "cub-arrays: 2^21 segments of 1 to 16",
            # The rows that force an algorithm have its name in backticks.
            "the worst case measured": "cub-distributions: .*|cub-arrays: [^`]*",
        },
        "Sort with indices, against torch": {
            "131,072 floats": "torch-distributions: normal floats 2^17",
            "134 million floats": "torch-sort: float32 2^27",
            "65,536 rows of 1,024": "torch-sort: float32 65536x1024",
            "the worst case measured": "torch-(row-)?distributions: .*|torch-sort: (?!keys alone).*",
        },
    },
    {
        "Selection, against torch": {
            "top 50 of 256 rows of logits": "torch-selection: top 50 of logits .*",
            "top 2,048 of 8 rows with ties": "torch-selection: top 2048 of quantised .*",
            "kth of 131,072, against a sort": "torch-selection: `lanesort.kth`.* middle of 1x2^17",
            "median of 64 rows of 151,936": "torch-selection: `median` of 64x151936",
            "nine quantiles of 17 million": "torch-selection: nine quantiles of 2^24",
            "top-p of one row of logits": "torch-selection: `filter_logits`, top-p 0.9, 1x151936",
            "the worst case measured": "torch-selection: .*|torch-worst-cases: .*(kth|filter).*",
        },
        "Unique, against torch": {
            "23 million ids": "torch-unique: Zipf ids .*",
            "the worst case measured": "torch-unique: (?!`lexsort`).*|torch-worst-cases: `unique.*",
        },
        "Short calls from Python, against torch": {
            "sort of 1,000": "torch-calls: `lanesort.sort` 1000",
            "topk of 8 keys": "torch-calls: routed `topk`, 1 of 8",
        },
    },
]


def worst_ratio(results: Results, pattern: str) -> float | None:
    """None if no row that fits has a result. A ^ between digits is a power, as in the rows' names."""
    fits = re.compile(re.sub(r"(?<=\d)\^", r"\\^", pattern)).fullmatch
    rows = [row for group in GROUPS for row in rows_of(results, group) if fits(f"{group}: {row['name']}")]
    if not rows:
        raise ValueError(f"the chart asks for `{pattern}`, which fits no row")
    return min((ratio(row) for row in rows if "error" not in row), default=None)


Bars = dict[str, float]
COLUMN_WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE_HEIGHT = 430, 210, 175, 21


def draw_column(sections: dict[str, Bars], left: int, least: float, most: float) -> tuple[list[str], int]:
    """Returns the shapes and their lowest line. The scale reaches from `least` to `most` times as fast."""

    def x_of(times: float) -> int:
        return round(left + LABEL_WIDTH + BAR_WIDTH * math.log(times / least, most / least))

    shapes, y, level = [], 22, x_of(1)
    for title, bars in sections.items():
        top = y = y + LINE_HEIGHT + 8
        shapes.append(f'<text x="{left + 12}" y="{y}" font-weight="bold">{title}</text>')
        for label, times in bars.items():
            y += LINE_HEIGHT
            end, colour = x_of(times), "#c8452f" if is_loss(times) else "#2a6fb0"
            shapes += [
                f'<text x="{left + LABEL_WIDTH - 6}" y="{y}" text-anchor="end">{label}</text>',
                f'<path d="M{level} {y - 5}H{end}" stroke="{colour}" stroke-width="15"/>',
                f'<text x="{max(end, level) + 6}" y="{y}" fill="{colour}">{number(times)}</text>',
            ]
        shapes.append(f'<path d="M{level} {top + 6}V{y + 6}" stroke="#222"/>')
    return shapes, y


def chart(results: Results) -> str:
    """Plain SVG, so that equal results give equal bytes."""

    def measure(patterns: dict[str, str]) -> Bars:
        return {label: times for label, rows in patterns.items() if (times := worst_ratio(results, rows))}

    columns = [{title: measure(patterns) for title, patterns in column.items()} for column in HEADLINE]
    ratios = [1, 2, *(times for column in columns for bars in column.values() for times in bars.values())]
    card = results["cub-arrays"].machine.get("card", "no card yet")
    shapes = [f'<text x="12" y="22">Times as fast, on a logarithmic scale; red is slower ({card})</text>']
    bottom = 0
    for i, column in enumerate(columns):
        drawn, y = draw_column(column, i * COLUMN_WIDTH, min(ratios), max(ratios))
        shapes, bottom = shapes + drawn, max(bottom, y)
    size = f'width="{len(columns) * COLUMN_WIDTH}" height="{bottom + 16}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([start, f'<rect {size} fill="white"/>', *shapes, "</svg>", ""])


def update(files: list[Path], check: bool) -> bool:
    """Returns whether it failed."""
    results = read([RESULTS, *files])
    lines: list[Result] = []
    for name in GROUPS:
        rows = rows_of(results, name)
        if lacking := [f"{row['name']}: {row['error']}" for row in rows if "error" in row]:
            print(f"{name}: no result for {len(lacking)} of {len(rows)} rows, such as {lacking[0]}")
        lines.append({"group": name, "machine": results[name].machine})
        lines += (row for row in rows if row["name"] in results[name].rows)
    texts = {
        RESULTS: "".join(json.dumps(line) + "\n" for line in lines),
        PAGE: fill_page(results, PAGE.read_text()),
        CHART: chart(results),
    }
    stale = [path for path, text in texts.items() if path.read_text() != text]
    for path in stale:
        print(
            path.relative_to(ROOT), "is out of date; run `bench/run.py report`" if check else "is rewritten"
        )
        if not check:
            path.write_text(texts[path])
    return check and bool(stale)
