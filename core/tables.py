"""Result tables: named, typed columns. NaN stands for a missing number."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .arrays import Array

Table = dict[str, Array]


def tabulate(columns: dict[str, type], rows: Iterable[Sequence[Any]]) -> Table:
    cells = list(zip(*rows)) or [()] * len(columns)
    return {
        name: np.array(values, object if kind is str else kind)
        for (name, kind), values in zip(columns.items(), cells)
    }


def stacked(tables: Sequence[Table]) -> Table:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def rows_of(table: Table, chosen: Array | slice) -> Table:
    return {name: column[chosen] for name, column in table.items()}


def repeated(text: str, count: int) -> Array:
    return np.full(count, text, object)


def share(part: Any, whole: Any) -> Any:
    """part / whole, and NaN where there is no whole."""
    return np.divide(part, np.where(np.equal(whole, 0), np.nan, whole))
