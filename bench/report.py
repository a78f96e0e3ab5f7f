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


def figures(row: Result, unit: float = 1) -> list[str]:
    """Our cost, the peer's and their ratio, in bold if it is a loss."""
    if "error" in row:
        return ["", "", "no result"]
    times = number(ratio(row))
    return [
        number(row["cost"] / unit),
        number(row["peer_cost"] / unit),
        f"**{times}**" if float(times) < 1 else times,
    ]


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, ["---", *["--:"] * (len(heading) - 1)], *rows]
    return "\n".join(f"|{'|'.join(cells)}|" for cells in lines)


def costs(results: Results, group: str, peer: str, unit: str = "1", ours: str = "lanesort") -> str:
    rows = ([row["name"], *figures(row, float(unit))] for row in rows_of(results, group))
    return table(["Workload", ours, peer, "Ratio"], rows)


def extremes(results: Results, *groups_and_titles: str) -> str:
    lines = []
    for group, title in zip(groups_and_titles[::2], groups_and_titles[1::2], strict=True):
        rows = sorted(good_rows(results, group), key=ratio)
        if not rows:
            continue
        losses = f"{sum(ratio(row) < 1 for row in rows)}/{len(rows)}"
        median = number(statistics.median(map(ratio, rows)))
        lines.append([title, median, losses, figures(rows[0])[2], rows[0]["name"]])
    return table(["Sort", "Median ratio", "Losses", "Lowest", "Where"], lines)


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
    functions: dict[str, Any] = {f.__name__: f for f in (costs, extremes, by_type, machine)}

    def fill(match: re.Match[str]) -> str:
        function, *arguments = match[2].split("; ")
        return f"{match[1]}\n\n{functions[function](results, *arguments)}\n\n<!-- end -->"

    return re.sub(r"(<!-- (.*?) -->).*?<!-- end -->", fill, page, flags=re.DOTALL)


# A label, a group, and the start of a row's name. Where that fits several rows, the chart shows the worst.
HEADLINE = {
    "Against CUB, from C": [
        ("134 million int32", "cub-arrays", "int32 2^27"),
        ("134 million int64", "cub-arrays", "int64 2^27"),
        ("17 million int32", "cub-arrays", "int32 2^24"),
        ("2 million int32", "cub-arrays", "int32 2^21"),
        ("4 million int32 pairs", "cub-arrays", "int32 pairs 2^22"),
        ("34 million clustered keys", "cub-distributions", "30-bit Morton codes 2^25"),
        ("the worst distribution and length", "cub-distributions", ""),
        ("segments of 1 to 16 pairs", "cub-arrays", "2^21 segments of 1 to 16"),
    ],
    "Against torch, from Python": [
        ("sort of 134 million floats", "torch-sort", "float32 2^27"),
        ("sort of 4 million floats", "torch-sort", "float32 2^22"),
        ("sort of 65,536 rows of 1,024", "torch-sort", "float32 65536x1024"),
        ("the worst distribution and length", "torch-distributions", ""),
        ("top 50 of 256 rows of logits", "torch-selection", "top 50 of logits"),
        ("nine quantiles of 17 million floats", "torch-selection", "nine quantiles"),
        ("unique of 23 million ids", "torch-unique", "Zipf ids"),
    ],
}


def headline_bars(results: Results, title: str) -> Iterable[tuple[str, float]]:
    for label, group, start in HEADLINE[title]:
        if not any(row.name.startswith(start) for row in GROUPS[group].rows):
            raise ValueError(f"the chart asks for `{start}`, which is no row of {group}")
        if ratios := [ratio(row) for row in good_rows(results, group) if row["name"].startswith(start)]:
            yield label, min(ratios)


def chart(results: Results) -> str:
    """Plain SVG, so that equal results give equal bytes."""
    width, left, span, step = 720, 250, 420, 22
    sections = {title: list(headline_bars(results, title)) for title in HEADLINE}
    logs = [0, 1, *(math.log2(times) for bars in sections.values() for _, times in bars)]
    scale = span / (max(logs) - min(logs))
    level = round(left - scale * min(logs))
    card = results["cub-arrays"].machine.get("card", "no card yet")
    shapes, y = [f'<text x="12" y="22">Times as fast, on a logarithmic scale ({card})</text>'], 22
    for title, bars in sections.items():
        top = y = y + step + 8
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{title}</text>')
        for label, times in bars:
            y += step
            end, colour = round(level + scale * math.log2(times)), "#2a6fb0" if times >= 1 else "#c8452f"
            shapes += [
                f'<text x="{left - 8}" y="{y}" text-anchor="end">{label}</text>',
                f'<path d="M{level} {y - 5}H{end}" stroke="{colour}" stroke-width="16"/>',
                f'<text x="{max(end, level) + 6}" y="{y}">{number(times)}</text>',
            ]
        shapes.append(f'<path d="M{level} {top + 5}V{y + 7}" stroke="#222"/>')
    size = f'width="{width}" height="{y + 16}"'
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
