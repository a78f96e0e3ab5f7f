"""Orders a table by shop, day and price, against the library that holds it. Shops and prices have nulls."""

from pathlib import Path
from typing import Any

import lanesort
import numpy as np
import pyarrow  # type: ignore[import-untyped, unused-ignore]
from on_host import Costs, contest
from workloads import Row

COLUMNS = ["shop", "day", "price"]


def make_table(rows: int) -> Any:
    random = np.random.default_rng(1)
    shops = pyarrow.array(random.integers(0, 1000, rows, np.int32), mask=random.random(rows) < 0.05)
    days = (20_000 + random.integers(0, 365, rows)).astype("M8[D]").astype("M8[us]")
    prices = pyarrow.array(100 * random.random(rows), mask=random.random(rows) < 0.05)
    return pyarrow.table([prices, days, shops], COLUMNS[::-1])


def measure(row: Row, build: Path, device: str) -> Costs:
    table = make_table(*row.shape)
    if row.job == "pyarrow":
        order = [(name, "ascending") for name in COLUMNS]
        from pyarrow.compute import sort_indices  # type: ignore[import-untyped, unused-ignore]

        return contest(lambda: lanesort.lexsort(table), lambda: sort_indices(table, order))
    frame = table.to_pandas()
    return contest(lambda: lanesort.lexsort(frame), lambda: frame.sort_values(COLUMNS).index)


def is_sound(device: str) -> bool:
    return True
